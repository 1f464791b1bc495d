//! One request to a live provider: what its answer was, what it cost, and whose fault a bad one is.

use std::sync::Arc;

use super::key_filter::without_key;
use crate::api::{self, Assembled, codec, data_of, upstream};
use crate::base::failure::{Failure, with_causes};
use crate::base::text::clip;
use crate::data::config::Endpoint;
use crate::data::model::{Answer, BodyEnd, ModelReply, Payload, ProviderError, Usage};
use crate::witness::tap::intake::Taken;
use crate::witness::tap::{Core, Retry, deliver};

/// Phrases by which providers say that a request is too long.
const OVERFLOW: [&str; 8] = [
    "context_length_exceeded",
    "context length",
    "context window",
    "context size",
    "prompt is too long",
    "input token count",
    "maximum prompt length",
    "request_too_large",
];
/// Phrases of a 400 that is about the account, and not about the request.
const ACCOUNT: [&str; 8] = [
    "usage limit",
    "spend limit",
    "spending limit",
    "credit balance",
    "quota",
    "billing",
    "api key",
    "location is not supported",
];

pub(super) struct Call {
    pub(super) core: Arc<Core>,
    pub(super) endpoint: Arc<Endpoint>,
    pub(super) taken: Taken,
    /// What has come so far.
    pub(super) answer: Answer,
    is_settled: bool,
}

/// The error says why the provider gave nothing.
pub(super) async fn within_time<T, E: std::error::Error>(
    endpoint: &Endpoint,
    work: impl Future<Output = Result<T, E>>,
) -> Result<T, String> {
    let silent = |_| format!("it was silent for {:?}", endpoint.timeout);
    let done = tokio::time::timeout(endpoint.timeout, work).await.map_err(silent)?;
    done.map_err(|error| without_key(endpoint).text(&with_causes(&error)))
}

pub(super) fn outage(cause: &str) -> Failure {
    Failure::error(format!("the model's provider failed, which is not the agent's fault: {cause}"))
}

impl Call {
    pub(super) fn new(core: Arc<Core>, endpoint: Arc<Endpoint>, taken: Taken) -> Self {
        let answer = Answer { end: BodyEnd::Open, ..Answer::new(200, Payload::Whole(String::new())) };
        Self { core, endpoint, taken, answer, is_settled: false }
    }

    /// The provider could not be reached. Gives what the agent is told.
    pub(super) fn unanswered(mut self, cause: &str) -> Answer {
        self.answer = deliver::error(self.endpoint.api, &ProviderError::new(502, cause));
        self.settle(BodyEnd::Closed, Some(cause.to_owned()));
        self.answer.clone()
    }

    /// Notes the answer, once. `trouble` is what went wrong with the connection.
    pub(super) fn settle(&mut self, end: BodyEnd, trouble: Option<String>) {
        if std::mem::replace(&mut self.is_settled, true) {
            return;
        }
        let Assembled { whole, flaw } = api::assemble(self.endpoint.api, &self.answer.payload);
        let partial = codec(self.endpoint.api).read_reply(&whole);
        let reply = match (trouble.or(flaw), partial.clone()) {
            (Some(cause), _) => Err(cause),
            _ if !self.answer.is_success() => Err(self.said()),
            (None, read) => read.map_err(|cause| format!("{cause} ({})", self.said())),
        };
        // A reply that was whole when the agent hung up still counts.
        self.answer.end = if reply.is_ok() { BodyEnd::Closed } else { end };
        self.core.note_answer(&self.taken, Arc::new(self.answer.clone()), whole);
        let meter = &self.core.settings.meter;
        match reply {
            Ok(reply) => {
                meter.add(upstream::spend(&self.endpoint, &reply));
                self.core.note_reply(&self.taken, reply);
            }
            Err(_) if end == BodyEnd::Open => {
                meter.add(upstream::spend(&self.endpoint, &self.estimated(partial.unwrap_or_default())));
                self.core.note_breakage(&self.taken, "a reply that the agent did not read to its end");
            }
            Err(cause) => {
                if let Some(billed) = partial.ok().filter(|partial| partial.usage.is_some()) {
                    meter.add(upstream::spend(&self.endpoint, &self.estimated(billed)));
                }
                self.core.note_breakage(&self.taken, &cause);
                self.blame(&cause);
            }
        }
    }

    fn said(&self) -> String {
        let body = if let Payload::Whole(body) = &self.answer.payload { body.trim() } else { "" };
        format!("HTTP {} {}", self.answer.status, clip(body, 400))
    }

    /// A reply that was never finished is billed all the same. What it has not stated is taken from its length.
    fn estimated(&self, partial: ModelReply) -> ModelReply {
        let events = if let Payload::Events(events) = &self.answer.payload { &events[..] } else { &[] };
        let written = events.iter().map(data_of).map(|event| {
            let pieces = codec(self.endpoint.api).pieces_in(&event).into_iter();
            pieces.filter_map(|piece| Some(event.pointer(&piece.pointer)?.as_str()?.len() as u64)).sum::<u64>()
        });
        let stated = partial.usage.unwrap_or(Usage::new(self.taken.tokens, 0));
        ModelReply {
            usage: Some(Usage { output: stated.output.max(written.sum::<u64>().div_ceil(4)), ..stated }),
            ..partial
        }
    }

    fn blame(&self, cause: &str) {
        let has = |phrases: &[&str]| phrases.iter().any(|phrase| cause.to_lowercase().contains(phrase));
        let is_refused = matches!(self.answer.status, 400 | 413 | 422);
        // Before the provider has answered this spec, what it refuses may as well be the model's name.
        let has_answered = self.core.state.lock().exchanges.iter().any(|exchange| exchange.reply.is_some());
        let mut retry = Retry::InConversation(self.taken.conversation);
        let failure = if (is_refused || self.answer.is_success()) && has(&OVERFLOW) {
            retry = Retry::Anywhere;
            Failure::failed(format!("the agent's request was too long, and it sent no shorter one: {cause}"))
        } else if !is_refused || has(&ACCOUNT) {
            outage(cause)
        } else if has_answered {
            Failure::failed(format!("the provider refused the agent's request: {cause}"))
        } else {
            Failure::error(format!("the provider refused the first request: {cause}"))
                .with("hint", format!("check that it has the model `{}`", self.endpoint.name))
        };
        if self.taken.assigned.is_some() {
            self.core.note_outage(retry, failure.with("endpoint", &self.endpoint.base_url));
        }
    }
}

impl Drop for Call {
    /// The agent hung up.
    fn drop(&mut self) {
        self.settle(BodyEnd::Open, None);
    }
}
