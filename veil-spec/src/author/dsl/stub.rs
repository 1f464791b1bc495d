//! Stubs for the APIs that an agent's tools call, and the variables that point to them.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::Step;
use super::kind::{Plain, Stub, StubRequests, WithResponse};
use crate::base::failure::{Failure, Outcome};
use crate::data::matcher::Matcher;
use crate::engine::context::Context;
use crate::engine::step::Action;
use crate::engine::step::environment::{self, ServeStub, SetVariable};
use crate::engine::stubs::{Answer, Content, Pattern, Rule};
use crate::witness::check::stub::requests;

/// Serves a stand-in for an API until the spec ends, and puts its base URL in this variable of the agent.
///
/// Requests get their route's answers in order, and the last one repeats. A request that no route
/// answers is an error. A second `stub` of the same variable puts its routes before the first one's.
///
/// ```no_run
/// # use veil_spec::prelude::*;
/// # async fn spec() -> Outcome {
/// stub("PAYMENTS_URL").on("POST", "/refunds").responds(503, "busy").returns(json!({ "id": "RF-77" })).await?;
/// chat().prompt("Refund A1").expect_reply(contains("RF-77")).expect_stub_requests("PAYMENTS_URL", has_len(2)).await?;
/// # Ok(()) }
/// ```
#[track_caller]
pub fn stub(variable: impl Into<String>) -> Step<Stub> {
    Step::new(Action::own(ServeStub { variable: variable.into(), rules: Vec::new() }))
}

/// Every request that a [`stub`] has got since the spec began, each as `{method, path, body}`. One with
/// a query, or with headers that not every client sends, also has `query` and `headers`.
///
/// ```no_run
/// # use veil_spec::prelude::*;
/// # async fn spec() -> Outcome {
/// eventually(stub_requests("MAIL_URL").expect(has_item(has_field("body.to", "ada@example.com")))).await?;
/// # Ok(()) }
/// ```
#[track_caller]
pub fn stub_requests(variable: impl Into<String>) -> Step<StubRequests> {
    Step::new(Action::own(environment::StubRequests(variable.into())))
}

/// Sets an environment variable for each program of the agent that starts from now on.
///
/// ```no_run
/// # use veil_spec::prelude::*;
/// # async fn spec() -> Outcome {
/// set_env("REFUND_LIMIT", "50").await?;
/// # Ok(()) }
/// ```
#[track_caller]
pub fn set_env(name: impl Into<String>, value: impl Into<String>) -> Step<Plain> {
    Step::new(Action::own(SetVariable { name: name.into(), value: value.into() }))
}

/// The folder that this spec's agent works in, for a check of your own on what is there.
///
/// ```no_run
/// # use veil_spec::prelude::*;
/// # async fn spec() -> Outcome {
/// let database = workspace()?.join("orders.db");
/// # Ok(()) }
/// ```
pub fn workspace() -> Outcome<PathBuf> {
    let outside = || Failure::error("only a `#[veil_spec]` function has a workspace, on that function's thread");
    Context::current().ok_or_else(outside)?.site.workspace()
}

impl Step<Stub> {
    /// Begins a route: the answers that follow are for these requests. In the path, `*` is any one segment.
    ///
    /// Answers that come before any route are for every request.
    pub fn on(self, method: &str, path: impl Into<String>) -> Self {
        let pattern = Pattern { method: Some(method.to_uppercase()), path: Some(path.into()) };
        self.set_own(|stub: &mut ServeStub| stub.rules.push(Rule { pattern, answers: Vec::new() }))
    }

    /// Adds this JSON, with the status 200, as the next answer.
    pub fn returns(self, body: Value) -> Self {
        self.answer(Content::Json(200, body))
    }

    /// Adds an answer with this status. A string is sent as plain text, and any other body as JSON.
    pub fn responds(self, status: u16, body: impl Into<Value>) -> Self {
        self.answer(match body.into() {
            Value::String(text) => Content::Text(status, text),
            json => Content::Json(status, json),
        })
    }

    /// Adds an answer whose status and JSON are computed from the request, which is as [`stub_requests`] gives it.
    pub fn computes(self, answer: impl Fn(&Value) -> (u16, Value) + Send + Sync + 'static) -> Self {
        self.answer(Content::Computed(Arc::new(answer)))
    }

    /// Adds a broken connection as the next answer.
    pub fn connection_reset(self) -> Self {
        self.answer(Content::ConnectionReset)
    }

    /// The answer before this comes only after this long.
    pub fn delayed(self, delay: Duration) -> Self {
        self.set_answer(|answer| answer.delay = delay)
    }

    /// The answer before this has this header.
    pub fn with_header(self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.set_answer(|answer| answer.headers.push((name.into(), value.into())))
    }

    fn answer(self, content: Content) -> Self {
        self.set_own(|stub: &mut ServeStub| match stub.rules.last_mut() {
            Some(rule) => rule.answers.push(content.into()),
            None => stub.rules.push(Rule { answers: vec![content.into()], ..Rule::default() }),
        })
    }

    fn set_answer(self, change: impl FnOnce(&mut Answer)) -> Self {
        self.set_own(|stub: &mut ServeStub| {
            let route = stub.rules.last_mut();
            let pattern = route.as_ref().map(|rule| rule.pattern.clone()).unwrap_or_default();
            match route.and_then(|rule| rule.answers.last_mut()) {
                Some(answer) => change(answer),
                // A route with no answer is refused when the step runs, so the setting is not lost in silence.
                None => stub.rules.push(Rule { pattern, answers: Vec::new() }),
            }
        })
    }
}

impl Step<StubRequests> {
    /// The list of requests matches (level 4).
    #[track_caller]
    pub fn expect(self, wanted: impl Into<Matcher>) -> Self {
        let mut variable = String::new();
        let step = self.set_own(|action: &mut environment::StubRequests| variable.clone_from(&action.0));
        step.with(requests(variable, wanted.into()))
    }
}

impl<K: WithResponse> Step<K> {
    /// The list of requests that this [`stub`] got during the step matches (level 4). See [`stub_requests`].
    ///
    /// It is an error if the stub's address has not reached the agent.
    #[track_caller]
    pub fn expect_stub_requests(self, variable: impl Into<String>, wanted: impl Into<Matcher>) -> Self {
        self.with(requests(variable.into(), wanted.into()))
    }
}
