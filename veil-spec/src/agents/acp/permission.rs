//! Answering `session/request_permission`.

use agent_client_protocol::v1::Responder;
use serde_json::{Value, json};

use crate::api::{items, string};
use crate::data::pending::Pending;

pub(super) const METHOD: &str = "session/request_permission";

/// One that has no answer yet.
pub(super) struct Request {
    pub(super) params: Value,
    pub(super) responder: Responder<Value>,
}

#[derive(Clone, Copy)]
pub(super) enum Verdict {
    Approved,
    Refused,
    /// The turn was cancelled, after which the protocol allows no other answer.
    Canceled,
}

impl Request {
    /// A call need not have a name, and its title is none.
    pub(super) fn pending(&self) -> Pending {
        let call = &self.params["toolCall"];
        match call["name"].as_str().filter(|_| call["rawInput"].is_object()) {
            Some(name) => Pending::approval(name, call["rawInput"].clone()),
            None => {
                Pending { arguments: call["rawInput"].clone(), ..Pending::approval_of(string(&call["toolCallId"])) }
            }
        }
    }

    /// Picks the option that says this for one call, and a lasting one only if there is no other.
    pub(super) fn answer(self, verdict: Verdict) {
        let kinds: &[&str] = match verdict {
            Verdict::Approved => &["allow_once", "allow_always", "reject_once", "reject_always"],
            Verdict::Refused => &["reject_once", "reject_always"],
            Verdict::Canceled => &[],
        };
        let options = items(&self.params["options"]);
        let outcome = match kinds.iter().find_map(|kind| options.iter().find(|option| option["kind"] == *kind)) {
            Some(option) => json!({ "outcome": "selected", "optionId": option["optionId"] }),
            None => json!({ "outcome": "cancelled" }),
        };
        // An agent that has gone shows in the answer to its prompt.
        let _ = self.responder.respond(json!({ "outcome": outcome }));
    }
}
