//! Calling a service's routes.

use reqwest::Method;
use serde_json::Value;

use super::Step;
use super::kind::{Http, WithResponse};
use crate::data::matcher::Matcher;
use crate::engine::step::Action;
use crate::target::service::{HttpRequest, Secret};
use crate::witness::check::{Check, http, stream};

/// Gets a path from the target's server. Unless told otherwise, the status must be a success.
///
/// In a path, a field or a body's key, `@name` is a name that we assume of the server and that
/// its configuration can respell.
///
/// ```no_run
/// # use veil_spec::prelude::*;
/// # async fn spec() -> Outcome {
/// get("/agents").expect_field("@agents[*].name", has_item("worker")).await?;
/// get("/agents").without_secret().expect_status(401).await?;
/// # Ok(()) }
/// ```
#[track_caller]
pub fn get(path: impl Into<String>) -> Step<Http> {
    Step::new(Action::Http(HttpRequest::new(Method::GET, path)))
}

/// Posts to a path, as [`get`] gets one.
///
/// ```no_run
/// # use veil_spec::prelude::*;
/// # async fn spec() -> Outcome {
/// let id: String = post("/sessions").json(json!({ "@session_agent": "basic-chat" })).await?.field("id")?;
/// # Ok(()) }
/// ```
#[track_caller]
pub fn post(path: impl Into<String>) -> Step<Http> {
    Step::new(Action::Http(HttpRequest::new(Method::POST, path)))
}

/// Puts to a path, as [`get`] gets one.
///
/// ```no_run
/// # use veil_spec::prelude::*;
/// # async fn spec() -> Outcome {
/// put("/settings").json(json!({ "maxIterations": 7 })).expect_status(200).await?;
/// # Ok(()) }
/// ```
#[track_caller]
pub fn put(path: impl Into<String>) -> Step<Http> {
    Step::new(Action::Http(HttpRequest::new(Method::PUT, path)))
}

/// Patches a path, as [`get`] gets one.
///
/// ```no_run
/// # use veil_spec::prelude::*;
/// # async fn spec() -> Outcome {
/// patch("/orders/A1").json(json!({ "note": "urgent" })).expect_field("note", "urgent").await?;
/// # Ok(()) }
/// ```
#[track_caller]
pub fn patch(path: impl Into<String>) -> Step<Http> {
    Step::new(Action::Http(HttpRequest::new(Method::PATCH, path)))
}

/// Deletes a path, as [`get`] gets one.
///
/// ```no_run
/// # use veil_spec::prelude::*;
/// # async fn spec() -> Outcome {
/// delete("/agents/worker").expect_status(equals(200).or(204)).await?;
/// # Ok(()) }
/// ```
#[track_caller]
pub fn delete(path: impl Into<String>) -> Step<Http> {
    Step::new(Action::Http(HttpRequest::new(Method::DELETE, path)))
}

impl Step<Http> {
    fn set_request(mut self, change: impl FnOnce(&mut HttpRequest)) -> Self {
        if let Action::Http(request) = &mut self.step.action {
            change(request);
        }
        self
    }

    /// Sends this JSON body.
    pub fn json(self, body: Value) -> Self {
        self.set_request(|request| request.body = Some(body))
    }

    /// Sends these bytes as they are. Give their `content-type` with [`header`](Self::header).
    pub fn body(self, bytes: impl Into<Vec<u8>>) -> Self {
        self.set_request(|request| {
            request.body = None;
            request.raw_body = Some(bytes.into());
        })
    }

    /// Sends the headers that the target has for this user.
    pub fn as_user(self, name: impl Into<String>) -> Self {
        self.set_request(|request| request.user = Some(name.into()))
    }

    /// Sends this header, in place of the target's own of that name.
    pub fn header(self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.set_request(|request| request.headers.push((name.into(), value.into())))
    }

    /// Leaves the server's secret out.
    pub fn without_secret(self) -> Self {
        self.set_request(|request| request.secret = Secret::Absent)
    }

    /// Sends the secret with its last character changed.
    pub fn with_wrong_secret(self) -> Self {
        self.set_request(|request| request.secret = Secret::Wrong)
    }

    /// Sends only the first half of the secret.
    pub fn with_partial_secret(self) -> Self {
        self.set_request(|request| request.secret = Secret::Partial)
    }
}

/// For a chat with a service these look at its response, and for a task at its record.
impl<K: WithResponse> Step<K> {
    /// The status matches (level 1). On an HTTP step this takes the place of the assumed success.
    #[track_caller]
    pub fn expect_status(mut self, wanted: impl Into<Matcher>) -> Self {
        // A 200 says nothing of how a run ended.
        self.step.expects_ending |= matches!(self.step.action, Action::Http(_));
        self.with(http::status(wanted.into()))
    }

    /// The JSON body has a value at this path, and it matches (level 2; level 1 for `present()`).
    ///
    /// A path is like `models[0].id`; `[*]` gathers a field from every item of a list.
    #[track_caller]
    pub fn expect_field(self, path: impl Into<String>, wanted: impl Into<Matcher>) -> Self {
        self.on_body(http::field(path.into(), wanted.into()))
    }

    /// The JSON body has no value at this path (level 1).
    #[track_caller]
    pub fn expect_no_field(self, path: impl Into<String>) -> Self {
        self.with(http::no_field(path.into()))
    }

    /// The whole body matches (level 2).
    #[track_caller]
    pub fn expect_body(self, wanted: impl Into<Matcher>) -> Self {
        self.on_body(http::body(wanted.into()))
    }

    /// A header is there, and matches (level 2).
    #[track_caller]
    pub fn expect_header(self, name: impl Into<String>, wanted: impl Into<Matcher>) -> Self {
        self.with(http::header(name.into(), wanted.into()))
    }

    /// The response is an event stream, in which the events with these names come in just this order (level 3).
    ///
    /// Several of one name in a row count as one. An event with no name goes by its data's `type`, else `message`.
    #[track_caller]
    pub fn expect_events(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.with(stream::order(names.into_iter().map(Into::into).collect()))
    }

    /// The data of some event with this name matches; under [`not`](crate::prelude::not), that of none does (level 3).
    #[track_caller]
    pub fn expect_event(self, name: impl Into<String>, data: impl Into<Matcher>) -> Self {
        self.with(stream::event(name.into(), data.into()))
    }

    /// The response is an event stream, with no event of this name (level 3).
    #[track_caller]
    pub fn expect_no_event(self, name: impl Into<String>) -> Self {
        self.with(stream::no_event(name.into()))
    }

    /// A value in a message history or an event list is deeper evidence than one in another body.
    fn on_body(self, mut check: Check) -> Self {
        if let (Action::Http(request), Some((context, _))) = (&self.step.action, &self.built) {
            let path = request.path.split('?').next().unwrap_or_default();
            if check.level == 2 && context.site.profile().history_routes.iter().any(|end| path.ends_with(end)) {
                check.level = 3;
            }
        }
        self.with(check)
    }
}
