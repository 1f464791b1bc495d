//! One request to the tap, and what became of it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{ModelReply, ModelRequest, Usage};
use crate::os::sse::Event;

#[derive(Clone, Debug)]
pub(crate) struct Exchange {
    /// Whose request it was; empty for a target's only agent.
    pub(crate) agent: String,
    /// Equal for the requests of one conversation.
    pub(crate) conversation: u64,
    /// The step whose own agent sent it.
    pub(crate) owner: Option<usize>,
    /// The spec told its sender from the program's other agents by what it sent.
    pub(crate) is_branch: bool,
    /// Beside the conversation, such as a request for a title.
    pub(crate) aside: bool,
    /// It is aside, and asks for a summary of the conversation.
    pub(crate) is_summary: bool,
    pub(crate) request: ModelRequest,
    /// What a provider, a script or a recording answered; `None` until then, and when the tap itself refused.
    pub(crate) answer: Option<Arc<Answer>>,
    /// The view of an answer that was delivered whole.
    pub(crate) reply: Option<Arc<ModelReply>>,
    /// What was sent in place of a whole reply.
    pub(crate) breakage: Option<String>,
    pub(crate) at: Instant,
    /// How long the script kept the agent waiting for the answer.
    pub(crate) delay: Duration,
}

impl Exchange {
    /// How long the agent itself waited before its next request.
    pub(crate) fn pause_before(&self, next: &Self) -> Duration {
        next.at.saturating_duration_since(self.at).saturating_sub(self.delay)
    }

    /// Whether it was answered with an HTTP error that is worth a retry.
    pub(crate) fn met_a_passing_error(&self) -> bool {
        self.answer.as_ref().is_some_and(|answer| matches!(answer.status, 408 | 429 | 500..))
    }

    /// A request that has just come, and is nobody's yet.
    pub(crate) fn new(request: ModelRequest) -> Self {
        Self {
            agent: String::new(),
            conversation: 0,
            owner: None,
            is_branch: false,
            aside: false,
            is_summary: false,
            request,
            answer: None,
            reply: None,
            breakage: None,
            at: Instant::now(),
            delay: Duration::ZERO,
        }
    }
}

/// A request to any route but a conversation's, such as one for embeddings.
#[derive(Clone, Debug)]
pub(crate) struct SideExchange {
    /// Such as `POST /v1/embeddings`. A query may hold a key, so it is left out.
    pub(crate) route: String,
    pub(crate) body: Arc<str>,
    /// What the provider answered, if that is worth keeping.
    pub(crate) answer: Option<Arc<Answer>>,
}

/// An HTTP response as it was on the wire.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Answer {
    pub(crate) status: u16,
    /// Those that tell a client whether and when to try again.
    pub(crate) headers: Vec<(String, String)>,
    pub(crate) payload: Payload,
    pub(crate) end: BodyEnd,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Payload {
    Whole(String),
    Events(Vec<Event>),
}

/// What comes after the last byte of a payload.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum BodyEnd {
    #[default]
    Closed,
    Reset,
    /// Nothing, until the client hangs up.
    Open,
}

impl Answer {
    pub(crate) fn new(status: u16, payload: Payload) -> Self {
        Self { status, headers: Vec::new(), payload, end: BodyEnd::Closed }
    }

    pub(crate) fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub(crate) fn size(&self) -> usize {
        match &self.payload {
            Payload::Whole(body) => body.len(),
            Payload::Events(events) => events.iter().map(|event| event.data.len()).sum(),
        }
    }
}

/// An error that a provider answers with. Each codec writes it in its API's own form.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct ProviderError {
    pub(crate) status: u16,
    pub(crate) message: String,
    pub(crate) code: Option<String>,
    /// The part of the request that it is about.
    pub(crate) place: Option<String>,
    pub(crate) retry_after: Option<Duration>,
}

impl ProviderError {
    pub(crate) fn new(status: u16, message: impl Into<String>) -> Self {
        Self { status, message: message.into(), ..Self::default() }
    }

    pub(crate) fn code(self, code: &str) -> Self {
        Self { code: Some(code.to_owned()), ..self }
    }
}

/// The usage of all these replies, unless one of them had none.
pub(crate) fn served<'a>(exchanges: impl IntoIterator<Item = &'a Exchange>) -> Option<Usage> {
    let mut total = Usage::default();
    for reply in exchanges.into_iter().filter_map(|exchange| exchange.reply.as_ref()) {
        total += reply.usage?;
    }
    Some(total)
}
