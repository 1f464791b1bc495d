//! From a step's job to a request, through the target's template.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use serde_json::{Value, json};
use uuid::Uuid;

use super::placeholders::{self, DECLARED};
use super::reply::{OPENAI_PIECE, Reader, filled_field};
use crate::base::failure::{Failure, Outcome};
use crate::base::field;
use crate::base::placeholders::Placeholders;
use crate::base::shared::Shared;
use crate::data::config::{ChatConfig, RouteConfig, RouteName};
use crate::data::trace::{Ending, Trace};
use crate::os::http::segment;
use crate::target::service::{Client, HttpRequest};
use crate::target::{Capability, Job, Session};

/// A service's account of a failure can reach its log later than its answer reaches us.
const LOG_LAG: Duration = Duration::from_millis(300);

/// What was said so far, by session, for a service that is sent the whole conversation.
#[derive(Default)]
struct Conversations(Shared<HashMap<String, Vec<Value>>>);

pub(super) struct Template<'a> {
    path: &'a str,
    body: Value,
    headers: &'a BTreeMap<String, String>,
    is_openai: bool,
    routes: &'a BTreeMap<RouteName, RouteConfig>,
    reader: Reader<'a>,
}

impl<'a> Template<'a> {
    /// `url_has_version` says that the base URL ends in `/v1`.
    pub(super) fn new(config: &'a ChatConfig, headers: &'a BTreeMap<String, String>, url_has_version: bool) -> Self {
        let is_openai = config.body.is_none();
        let openai_path = if url_has_version { "/chat/completions" } else { "/v1/chat/completions" };
        let openai_body =
            || json!({ "model": "{agent}", "messages": "{messages}", "stream": "{stream}", "user": "{user}" });
        let reply = config.reply.as_deref();
        Self {
            path: config.path.as_deref().unwrap_or(openai_path),
            body: config.body.clone().unwrap_or_else(openai_body),
            headers,
            is_openai,
            routes: &config.routes,
            reader: Reader {
                reply: reply.or(is_openai.then_some("choices[0].message.content")),
                piece: reply.or(is_openai.then_some(OPENAI_PIECE)),
                event: config.event.as_deref(),
                session: config.session.as_deref(),
                waiting: config.waiting.as_deref(),
                question: config.question.as_deref(),
            },
        }
    }

    pub(super) fn uses(&self, placeholder: &str) -> bool {
        self.path.contains(placeholder)
            || self.body.to_string().contains(placeholder)
            || self.headers.values().any(|value| value.contains(placeholder))
    }

    pub(super) fn capabilities(&self) -> impl Iterator<Item = Capability> {
        let declared = DECLARED.into_iter().filter(|(placeholder, _)| self.uses(placeholder));
        let of_route = |(name, route): (&RouteName, &RouteConfig)| match name {
            RouteName::Queue => Some(Capability::Queue),
            RouteName::Add => Some(Capability::AddMessage),
            RouteName::Interrupt => Some(Capability::Cancel),
            RouteName::Refuse => Some(Capability::Approvals),
            RouteName::Answer => Some(Capability::Questions),
            RouteName::Approve => {
                json!(route.body).to_string().contains("{arguments}").then_some(Capability::ChangedCalls)
            }
        };
        declared
            .map(|(_, capability)| capability)
            .chain(self.routes.iter().filter_map(of_route))
            .chain([Capability::Stream])
    }

    pub(super) fn flaw(&self) -> Option<String> {
        if !self.path.starts_with('/') {
            return Some("the chat's `path` must start with `/`".to_owned());
        }
        if !self.uses("{prompt}") && !self.uses("{messages}") {
            return Some("the chat's `body` has no `{prompt}`, so the service would never get one".to_owned());
        }
        if let Some((name, _)) = self.routes.iter().find(|(_, route)| !route.path.starts_with('/')) {
            return Some(format!("the `path` of the route `{name}` must start with `/`"));
        }
        let has = |name| self.routes.contains_key(&name);
        let Reader { reply, session, waiting, question, .. } = self.reader;
        if has(RouteName::Approve) != has(RouteName::Refuse) || (has(RouteName::Approve) && waiting.is_none()) {
            return Some("the routes `approve` and `refuse` go together, and with the chat's `waiting`".to_owned());
        }
        if has(RouteName::Answer) && question.is_none() {
            return Some("the route `answer` goes with the chat's `question`".to_owned());
        }
        [reply, session, waiting, question].into_iter().flatten().find_map(|path| field::parse(path).err())
    }

    /// The session that a job's request names, unless it is for the service to name.
    pub(super) fn session_of(&self, job: &Job) -> Option<String> {
        match &job.session {
            Session::Resume(id) => Some(id.clone()),
            _ if self.reader.session.is_some() => None,
            _ => Some(Uuid::new_v4().to_string()),
        }
    }

    /// What the service's answer has in the field by which it says that it waits.
    pub(super) fn waiting_value(&self, trace: &Trace) -> Value {
        trace.response.as_ref().and_then(|response| filled_field(response, self.reader.waiting)).into()
    }

    pub(super) async fn chat(&self, client: &Client<'_>, job: &Job, session: Option<String>) -> Outcome<Trace> {
        if job.through_cli {
            return Err(Failure::error("a target of the kind `http` cannot chat through a command line"));
        }
        let conversations = client.site.state::<Conversations>();
        let mut messages = match &job.session {
            Session::Resume(id) | Session::Fork(id) if self.uses("{messages}") => {
                let unknown = || Failure::error(format!("no chat of this spec had the session `{id}`"));
                conversations.0.lock().get(id).cloned().ok_or_else(unknown)?
            }
            _ => Vec::new(),
        };
        messages.truncate(job.fork_point.as_ref().and_then(|count| count.parse().ok()).unwrap_or(usize::MAX));
        messages.push(json!({ "role": "user", "content": job.prompt }));
        let more = [("messages", messages.clone().into())];
        let request = self.request(self.path, Some(&self.body), job, session.as_deref(), more)?;
        let mut trace = self.turn(client, &request, job.streamed, session).await?;
        if trace.ending != Ending::Failed {
            messages.push(json!({ "role": "assistant", "content": trace.reply }));
        }
        trace.message_id = Some(messages.len().to_string());
        if let Some(id) = &trace.session_id {
            conversations.0.lock().insert(id.clone(), messages);
        }
        Ok(trace)
    }

    /// Sends a request that the service answers as it does a chat.
    pub(super) async fn turn(
        &self,
        client: &Client<'_>,
        request: &HttpRequest,
        is_streamed: bool,
        session: Option<String>,
    ) -> Outcome<Trace> {
        let mut trace = self.reader.read(client.send(request).await?, is_streamed, session)?;
        if trace.ending == Ending::Failed {
            tokio::time::sleep(LOG_LAG).await;
            // Shown with the error. No check sees it, since checks read the whole error.
            let output = client.last_output();
            trace.error = trace.error.map(|error| format!("{error}\n{output}").trim_end().to_owned());
        }
        Ok(trace)
    }

    pub(super) fn request_to(
        &self,
        name: RouteName,
        job: &Job,
        session: Option<&str>,
        more: impl IntoIterator<Item = (&'static str, Value)>,
    ) -> Outcome<HttpRequest> {
        let missing = || Failure::error(format!("the target's `chat` names no route `{name}`"));
        let route = self.routes.get(&name).ok_or_else(missing)?;
        if session.is_none() && self.uses("{session}") {
            return Err(Failure::error(format!("the service has named no session yet, and `{name}` needs one"))
                .with("hint", "let one turn end first"));
        }
        self.request(&route.path, route.body.as_ref(), job, session, more)
    }

    /// `more` has the placeholders that only this route has.
    fn request(
        &self,
        path: &str,
        body: Option<&Value>,
        job: &Job,
        session: Option<&str>,
        more: impl IntoIterator<Item = (&'static str, Value)>,
    ) -> Outcome<HttpRequest> {
        let values = placeholders::of_job(job, session, self.is_openai.then_some("default"));
        let placeholders = Placeholders(values.into_iter().chain(more).collect());
        let path = placeholders.escaped_text(path, segment).ok_or_else(|| {
            Failure::error(format!("this step has no value for a placeholder in the chat's path, `{path}`"))
        })?;
        let mut headers: Vec<_> =
            self.headers.iter().filter_map(|(name, value)| Some((name.clone(), placeholders.text(value)?))).collect();
        if job.streamed {
            headers.push(("accept".to_owned(), "text/event-stream".to_owned()));
        }
        Ok(HttpRequest {
            body: body.and_then(|body| placeholders.json(body)),
            headers,
            user: job.user.clone(),
            names_user: self.uses("{user}"),
            ..HttpRequest::post(path)
        })
    }
}
