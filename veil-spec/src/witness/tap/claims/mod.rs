//! Deciding whose a request is, and which turn answers it: by conversation, never by arrival.

use std::collections::HashMap;

use crate::base::failure::Failure;
use crate::base::place::Place;
use crate::base::text::{self, count};
use crate::data::model::ModelRequest;
use crate::data::script::Turn;

#[derive(Clone, Debug, Default)]
pub(crate) struct Script {
    pub(crate) turns: Vec<Turn>,
    pub(crate) place: Place,
}

/// An agent whose requests are expected.
#[derive(Default)]
pub(crate) struct Claim {
    pub(crate) agent: String,
    /// Set for a step's own agent, which has one conversation. Any other agent starts its script
    /// anew with each conversation.
    pub(crate) prompt: Option<String>,
    /// `None` when a model or a recording answers.
    pub(crate) script: Option<Script>,
    /// The most tokens that one live reply may have.
    pub(crate) max_reply_tokens: Option<u64>,
    pub(crate) max_requests: Option<u32>,
}

/// A turn that had to be used and was not.
pub(crate) struct Unused {
    pub(crate) place: Place,
    pub(crate) failure: Failure,
}

/// Who sent a request, as far as the target can tell.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Sender {
    Main,
    Named(String),
    /// With the name that the model gave when it asked for one, if that is known.
    SubAgent(Option<String>),
}

#[derive(Default)]
pub(super) struct Claims(Vec<Open>);

struct Open {
    claim: Claim,
    released: bool,
    /// How many requests each conversation has made.
    requests: HashMap<u64, usize>,
}

/// The routing rule: a request goes to the claim with the greatest fit. The fields count in their order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    /// The claim has a turn left for this conversation, or needs none.
    has_turn: bool,
    closeness: Closeness,
}

/// What ties a request to a claim, from the weakest tie to the strongest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Closeness {
    /// A second conversation of a step's own agent, without the step's prompt.
    Stray,
    /// A new conversation, which this script for another agent could serve.
    OtherAgent,
    /// The step has had no request yet, or the model asked for a sub-agent of this name.
    Awaited,
    /// The claim has served this conversation before.
    Continues,
    /// The step's first request, with the step's prompt in it.
    OpensWithPrompt,
    /// The claim has served this conversation before, and the step's prompt is still in it.
    ContinuesWithPrompt,
}

pub(super) struct Assigned {
    pub(super) agent: String,
    pub(super) owner: Option<usize>,
    pub(super) turn: Result<Turn, Failure>,
    pub(super) max_reply_tokens: Option<u64>,
}

impl Claims {
    pub(super) fn add(&mut self, claim: Claim) -> usize {
        self.0.push(Open { claim, released: false, requests: HashMap::new() });
        self.0.len() - 1
    }

    pub(super) fn release(&mut self, claim: usize) -> Option<Unused> {
        let open = self.0.get_mut(claim)?;
        open.released = true;
        open.unused()
    }

    pub(super) fn unused(&self) -> Option<Unused> {
        self.0.iter().filter(|open| !open.released).find_map(Open::unused)
    }

    /// Fails once the agent of this claim has made more requests than its step allows.
    pub(super) fn within_limit(&self, claim: usize) -> crate::base::failure::Outcome {
        let open = &self.0[claim];
        let limit = open.claim.max_requests.map(|limit| limit as usize).filter(|limit| open.position(0) > *limit);
        limit.map_or(Ok(()), |limit| {
            Err(Failure::failed(format!(
                "the agent went past the limit of {}, and was stopped",
                count(limit, "model request")
            )))
        })
    }

    pub(super) fn scripted_turns(&self) -> usize {
        self.0.iter().filter_map(|open| open.claim.script.as_ref()).map(|script| script.turns.len()).sum()
    }

    /// Whether this request is part of some step's own conversation.
    pub(super) fn is_prompted(&self, request: &ModelRequest) -> bool {
        self.0.iter().any(|open| {
            !open.released && open.claim.prompt.as_ref().is_some_and(|prompt| request.has_user_text(prompt))
        })
    }

    pub(super) fn has_prompt_with(&self, pattern: &regex::Regex) -> bool {
        self.0
            .iter()
            .any(|open| !open.released && open.claim.prompt.as_ref().is_some_and(|prompt| pattern.is_match(prompt)))
    }

    pub(super) fn assign(&mut self, sender: &Sender, conversation: u64, request: &ModelRequest) -> Assigned {
        let candidates = self.0.iter_mut().enumerate().filter(|(_, open)| !open.released);
        // Of equals, the last is the newest.
        let best = candidates
            .filter_map(|(index, open)| Some((open.fit(sender, conversation, request)?, index, open)))
            .max_by_key(|(fit, ..)| *fit);
        let Some((_, index, open)) = best else {
            let agent = if let Sender::Named(name) = sender { name.clone() } else { String::new() };
            let hint = format!(
                "give the turns of {} with `script_for`",
                if agent.is_empty() { "a sub-agent" } else { &agent }
            );
            let failure =
                Failure::failed(format!("{} asked the model, and has no script", who(&agent))).with("hint", hint);
            return Assigned { agent, owner: None, turn: Err(with_request(failure, request)), max_reply_tokens: None };
        };
        let position = open.position(conversation);
        *open.requests.entry(conversation).or_default() += 1;
        let turn = open.turn(position).cloned().ok_or_else(|| with_request(open.exhausted(position), request));
        let owner = open.claim.prompt.is_some().then_some(index);
        Assigned { agent: open.claim.agent.clone(), owner, turn, max_reply_tokens: open.claim.max_reply_tokens }
    }
}

impl Open {
    /// How well a request fits this claim; `None` when it cannot be its.
    fn fit(&self, sender: &Sender, conversation: u64, request: &ModelRequest) -> Option<Fit> {
        let has_turn = self.claim.script.is_none() || self.turn(self.position(conversation)).is_some();
        Some(Fit { has_turn, closeness: self.closeness(sender, conversation, request)? })
    }

    fn closeness(&self, sender: &Sender, conversation: u64, request: &ModelRequest) -> Option<Closeness> {
        let is_known = self.requests.contains_key(&conversation);
        let is_waiting = self.requests.is_empty();
        Some(match (&self.claim.prompt, sender) {
            (_, Sender::Named(name)) if *name != self.claim.agent => return None,
            (Some(_), Sender::SubAgent(_)) | (None, Sender::Main) => return None,
            (Some(prompt), _) if is_known && request.has_user_text(prompt) => Closeness::ContinuesWithPrompt,
            (Some(prompt), _) if is_waiting && request.has_user_text(prompt) => Closeness::OpensWithPrompt,
            _ if is_known => Closeness::Continues,
            (Some(_), _) if is_waiting => Closeness::Awaited,
            (None, Sender::SubAgent(Some(name))) if *name == self.claim.agent => Closeness::Awaited,
            (None, _) => Closeness::OtherAgent,
            // Without a script to be strict with, another conversation is somebody else's.
            (Some(_), Sender::Named(_)) if self.claim.script.is_none() => return None,
            (Some(_), _) => Closeness::Stray,
        })
    }

    fn position(&self, conversation: u64) -> usize {
        if self.claim.prompt.is_some() {
            self.requests.values().sum()
        } else {
            self.requests.get(&conversation).copied().unwrap_or(0)
        }
    }

    fn turn(&self, position: usize) -> Option<&Turn> {
        let turns = &self.claim.script.as_ref()?.turns;
        turns.iter().take(position).find(|turn| turn.repeating).or(turns.get(position))
    }

    fn exhausted(&self, position: usize) -> Failure {
        let agent = who(&self.claim.agent);
        match self.claim.script.as_ref().map_or(0, |script| script.turns.len()) {
            0 => Failure::failed(format!("{agent} asked the model, and this step has no script"))
                .with("hint", "say what the model does with a script, or run with --mode live"),
            turns => Failure::failed(format!(
                "{agent} sent the model request {}, and its script has {}",
                position + 1,
                count(turns, "turn")
            )),
        }
    }

    fn unused(&self) -> Option<Unused> {
        let script = self.claim.script.as_ref()?;
        let requests = if self.claim.prompt.is_some() {
            self.position(0)
        } else {
            self.requests.values().copied().max().unwrap_or(0)
        };
        let reached = script
            .turns
            .iter()
            .position(|turn| turn.repeating)
            .map_or(requests, |repeating| requests.min(repeating + 1));
        let (index, turn) = script.turns.iter().enumerate().skip(reached).find(|(_, turn)| !turn.optional)?;
        let failure = Failure::failed(format!(
            "turn {} of the script for {} was never used: {}",
            index + 1,
            who(&self.claim.agent),
            turn.label
        ))
        .with("received", count(requests, "request"))
        .with("hint", "if the agent may stop before this turn, mark it `optional`");
        Some(Unused { place: script.place.clone(), failure })
    }
}

fn who(agent: &str) -> &str {
    if agent.is_empty() { "the agent" } else { agent }
}

fn with_request(failure: Failure, request: &ModelRequest) -> Failure {
    let last = request.history.newest_first().next();
    failure.with(
        "it ends with",
        last.map(|last| format!("{} {}", last.role, text::quote_up_to(&last.text, 300))).unwrap_or_default(),
    )
}

#[cfg(test)]
mod tests;
