//! From a step's job to a request, through the target's template.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use serde_json::{Value, json};
use uuid::Uuid;

use super::reply::Reader;
use crate::base::failure::{Failure, Outcome};
use crate::base::field;
use crate::base::placeholders::Placeholders;
use crate::base::shared::Shared;
use crate::data::config::ChatConfig;
use crate::data::trace::{Ending, Trace};
use crate::os::http::segment;
use crate::target::service::{Client, HttpRequest};
use crate::target::{Capability, Job, Session};

/// Those that a plain HTTP step has no value for.
pub(super) const PLACEHOLDERS: [&str; 8] =
    ["{prompt}", "{messages}", "{session}", "{stream}", "{agent}", "{instructions}", "{max_turns}", "{model}"];

/// A template that has the placeholder declares the capability.
const DECLARED: [(&str, Capability); 7] = [
    ("{session}", Capability::Resume),
    ("{messages}", Capability::Resume),
    ("{messages}", Capability::Fork),
    ("{user}", Capability::Users),
    ("{instructions}", Capability::Instructions),
    ("{max_turns}", Capability::TurnLimit),
    ("{model}", Capability::ModelSwitch),
];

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
            reader: Reader {
                reply: reply.or(is_openai.then_some("choices[0].message.content")),
                piece: reply.or(is_openai.then_some("choices[0].delta.content")),
                event: config.event.as_deref(),
                session: config.session.as_deref(),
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
        declared.map(|(_, capability)| capability).chain([Capability::Stream])
    }

    pub(super) fn flaw(&self) -> Option<String> {
        if !self.path.starts_with('/') {
            return Some("the chat's `path` must start with `/`".to_owned());
        }
        if !self.uses("{prompt}") && !self.uses("{messages}") {
            return Some("the chat's `body` has no `{prompt}`, so the service would never get one".to_owned());
        }
        [self.reader.reply, self.reader.session].into_iter().flatten().find_map(|path| field::parse(path).err())
    }

    pub(super) async fn chat(&self, client: &Client<'_>, job: &Job) -> Outcome<Trace> {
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
        messages.push(json!({ "role": "user", "content": job.prompt }));
        let session = match &job.session {
            Session::Resume(id) => Some(id.clone()),
            _ if self.reader.session.is_some() => None,
            _ => Some(Uuid::new_v4().to_string()),
        };
        let response = client.send(&self.request(job, session.as_deref(), &messages)?).await?;
        let mut trace = self.reader.read(response, job.streamed, session)?;
        if trace.ending == Ending::Failed {
            tokio::time::sleep(LOG_LAG).await;
            // Shown with the error. No check sees it, since checks read the whole error.
            let output = client.last_output();
            trace.error = trace.error.map(|error| format!("{error}\n{output}").trim_end().to_owned());
        } else {
            messages.push(json!({ "role": "assistant", "content": trace.reply }));
        }
        if let Some(id) = &trace.session_id {
            conversations.0.lock().insert(id.clone(), messages);
        }
        Ok(trace)
    }

    fn request(&self, job: &Job, session: Option<&str>, messages: &[Value]) -> Outcome<HttpRequest> {
        let values: [(&str, Value); 9] = [
            ("prompt", job.prompt.as_str().into()),
            ("messages", messages.into()),
            ("session", session.into()),
            ("stream", job.streamed.into()),
            ("user", job.user.as_deref().into()),
            ("agent", job.agent.as_deref().or(self.is_openai.then_some("default")).into()),
            ("instructions", job.instructions.as_deref().into()),
            ("max_turns", job.max_turns.into()),
            ("model", job.model.as_deref().into()),
        ];
        let placeholders = Placeholders(values.into());
        let path = placeholders.escaped_text(self.path, segment);
        let path = path.ok_or_else(|| {
            Failure::error(format!("this step has no value for a placeholder in the chat's path, `{}`", self.path))
        })?;
        let mut headers: Vec<_> =
            self.headers.iter().filter_map(|(name, value)| Some((name.clone(), placeholders.text(value)?))).collect();
        if job.streamed {
            headers.push(("accept".to_owned(), "text/event-stream".to_owned()));
        }
        Ok(HttpRequest {
            body: placeholders.json(&self.body),
            headers,
            user: job.user.clone(),
            names_user: self.uses("{user}"),
            ..HttpRequest::post(path)
        })
    }
}
