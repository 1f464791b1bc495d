//! Noting what became of a request. This comes before the last byte of its answer is sent, so the agent can
//! never be ahead of the evidence.

use std::sync::Arc;

use serde_json::Value;

use super::intake::Taken;
use super::{Backend, Core, Retry};
use crate::api::codec;
use crate::api::past::Served;
use crate::api::rules::Violation;
use crate::base::failure::Failure;
use crate::data::model::{Answer, ModelReply};

impl Core {
    /// `whole` is the reply that the answer was, or was meant to be.
    pub(super) fn note_answer(&self, taken: &Taken, answer: Arc<Answer>, whole: Value) {
        let request = &taken.request;
        let keys = codec(request.api).keys_of(&whole, &request.settings);
        let is_scripted = matches!(self.settings.backend, Backend::Scripted);
        let served = Served {
            whole,
            settings: request.settings.clone(),
            context: request.wire.context.clone(),
            is_scripted,
            unread: request.unread.first().cloned(),
        };
        let mut state = self.state.lock();
        state.store.bytes += answer.size() / 4;
        state.past.remember(keys, served);
        state.exchanges[taken.index].answer = Some(answer);
    }

    /// Notes the view of an answer that is whole. Its calls have the target's own names.
    pub(super) fn note_reply(&self, taken: &Taken, mut reply: ModelReply) {
        let state = &mut *self.state.lock();
        for call in &mut reply.calls {
            state.tool_map.to_portable(&mut call.name, &mut call.arguments);
            call.namespace = None;
            let instruction = call.arguments["instruction"].as_str().filter(|text| !text.is_empty());
            if let Some(instruction) = instruction.filter(|_| call.name == "agent_spawn") {
                let agent = call.arguments["agent"].as_str().unwrap_or_default();
                state.spawned.push((instruction.to_owned(), agent.to_owned()));
            }
        }
        state.exchanges[taken.index].reply = Some(Arc::new(reply));
        let is_mended = |retry: &Retry| {
            *retry == Retry::InConversation(taken.conversation)
                || (*retry == Retry::Anywhere && taken.assigned.is_some())
        };
        state.outages.retain(|(retry, _)| !is_mended(retry));
    }

    pub(super) fn note_breakage(&self, taken: &Taken, what: impl Into<String>) {
        self.state.lock().exchanges[taken.index].breakage = Some(what.into());
    }

    /// The failure stands as the spec's, whatever the agent makes of it, unless such a retry is answered.
    pub(super) fn note_outage(&self, retry: Retry, failure: Failure) {
        let mut state = self.state.lock();
        state.outages.retain(|(earlier, _)| *earlier != retry);
        state.outages.push((retry, failure));
    }

    pub(super) fn note_violation(&self, taken: &Taken, violation: &Violation) {
        self.note_breakage(taken, format!("HTTP {} {}", violation.error.status, violation.error.message));
        // An agent that the tap has turned away may try anything, and the first problem is the cause.
        if self.halted.is_raised() {
            return;
        }
        let failure = violation.to_failure();
        let message =
            format!("the {} API would refuse request {}: {}", taken.request.api, taken.index + 1, failure.message);
        self.state.lock().violation.get_or_insert(Failure { message, ..failure }.with("the agent", &taken.agent));
    }
}
