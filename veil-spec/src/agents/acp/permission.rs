//! Answering `session/request_permission`.

use agent_client_protocol::v1::Responder;
use serde_json::{Value, json};

use crate::api::{items, string};
use crate::base::failure::{Failure, Outcome};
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

impl Verdict {
    /// The kinds of option that say this: for one call, and then lastingly.
    fn kinds(self) -> &'static [&'static str] {
        match self {
            Self::Approved => &["allow_once", "allow_always"],
            Self::Refused => &["reject_once", "reject_always"],
            Self::Canceled => &[],
        }
    }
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

    fn option_for(&self, verdict: Verdict) -> Option<&Value> {
        let options = items(&self.params["options"]);
        verdict.kinds().iter().find_map(|kind| options.iter().find(|option| option["kind"] == *kind))
    }

    /// Answers for a spec's user, who can only pick what the agent offers.
    pub(super) fn decide(self, verdict: Verdict) -> Outcome {
        if self.option_for(verdict).is_none() {
            let words = format!("the request for permission has no option {}", verdict.kinds().join(" or "));
            return Err(Failure::failed(words).with("it offers", self.params["options"].to_string()));
        }
        self.answer(verdict);
        Ok(())
    }

    /// What cannot be approved is refused.
    pub(super) fn answer(self, verdict: Verdict) {
        let refusal = || self.option_for(Verdict::Refused).filter(|_| matches!(verdict, Verdict::Approved));
        let outcome = match self.option_for(verdict).or_else(refusal) {
            Some(option) => json!({ "outcome": "selected", "optionId": option["optionId"] }),
            None => json!({ "outcome": "cancelled" }),
        };
        // An agent that has gone shows in the answer to its prompt.
        let _ = self.responder.respond(json!({ "outcome": outcome }));
    }
}
