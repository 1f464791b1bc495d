//! Deciding whose a request is, and which turn answers it: by conversation, never by arrival.

mod fit;

use std::collections::HashMap;

pub(super) use self::fit::Sender;
use self::fit::{Progress, fit, is_shadowed};
use crate::base::failure::Failure;
use crate::base::place::Place;
use crate::base::text::{self, count};
use crate::data::model::ModelRequest;
use crate::data::script::{Asker, Turn};

#[derive(Clone, Debug, Default)]
pub(crate) struct Script {
    pub(crate) turns: Vec<Turn>,
    pub(crate) place: Place,
}

/// Requests that are expected, and how to answer them.
#[derive(Clone, Default)]
pub(crate) struct Claim {
    pub(crate) agent: String,
    pub(crate) whose: Whose,
    /// What its step gave the agent, by which two steps that run at once are told apart.
    pub(crate) prompt: Option<String>,
    /// `None` when a model or a recording answers.
    pub(crate) script: Option<Script>,
    /// The most tokens that one live reply may have.
    pub(crate) max_reply_tokens: Option<u64>,
    pub(crate) max_requests: Option<u32>,
    /// The tap refuses a request with more tokens.
    pub(crate) context_window: Option<u64>,
    /// The answer to any request for a summary of the conversation.
    pub(crate) summary: Option<String>,
    /// Its step has turned off the provider's rules.
    pub(crate) is_lenient: bool,
}

/// A step's own script runs through once. Any other starts anew with each conversation.
#[derive(Clone, Debug, Default)]
pub(crate) enum Whose {
    /// Of the agent that the step prompts.
    #[default]
    StepsAgent,
    /// Of whichever agent the step sets going, as a request to a service does.
    Anyone,
    /// Of another agent, by its name.
    Named,
    /// Of another agent, by what it sends.
    Described(Asker),
}

/// A turn that had to be used and was not.
pub(crate) struct Unused {
    pub(crate) place: Place,
    pub(crate) failure: Failure,
}

#[derive(Default)]
pub(super) struct Claims(Vec<Open>);

struct Open {
    claim: Claim,
    released: bool,
    /// How many requests each conversation has made.
    requests: HashMap<u64, usize>,
}

pub(super) struct Assigned {
    pub(super) agent: String,
    pub(super) owner: Option<usize>,
    pub(super) is_branch: bool,
    pub(super) turn: Result<Turn, Failure>,
    /// No turn that must be used comes after it.
    pub(super) is_last: bool,
    pub(super) max_reply_tokens: Option<u64>,
}

impl Claims {
    pub(super) fn add(&mut self, claim: Claim) -> usize {
        self.0.push(Open { claim, released: false, requests: HashMap::new() });
        self.0.len() - 1
    }

    pub(super) fn extend(&mut self, claim: usize, more: Script) {
        let script = self.0[claim].claim.script.get_or_insert_default();
        if !more.turns.is_empty() {
            script.place = more.place;
        }
        script.turns.extend(more.turns);
    }

    pub(super) fn release(&mut self, claim: usize) -> Option<Unused> {
        let open = self.0.get_mut(claim)?;
        open.released = true;
        open.unused()
    }

    pub(super) fn release_if_used(&mut self, claim: usize) -> bool {
        let open = &mut self.0[claim];
        open.released = open.unused().is_none();
        open.released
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

    /// The agents whose scripts have only optional turns, none of which was asked for.
    pub(super) fn never_asked(&self) -> Vec<String> {
        let has_turns = |open: &&Open| open.claim.script.as_ref().is_some_and(|script| !script.turns.is_empty());
        let idle = self
            .open()
            .filter(has_turns)
            .filter(|open| !open.is_own() && open.requests.is_empty() && open.unused().is_none());
        idle.map(|open| open.claim.agent.clone()).collect()
    }

    pub(super) fn is_lenient(&self) -> bool {
        self.open().any(|open| open.claim.is_lenient)
    }

    pub(super) fn context_window(&self) -> Option<u64> {
        self.open().filter_map(|open| open.claim.context_window).min()
    }

    pub(super) fn summary(&self) -> Option<&str> {
        self.open().find_map(|open| open.claim.summary.as_deref())
    }

    pub(super) fn has_prompt_in(&self, words: &str) -> bool {
        self.prompts().any(|prompt| words.contains(prompt))
    }

    /// Whether a spec has described the sender of this request.
    pub(super) fn describes(&self, request: &ModelRequest) -> bool {
        self.open().any(|open| matches!(&open.claim.whose, Whose::Described(asker) if asker.sent(request)))
    }

    /// Whether this request is part of some step's own conversation.
    pub(super) fn is_prompted(&self, request: &ModelRequest) -> bool {
        self.prompts().any(|prompt| request.has_user_text(prompt))
    }

    pub(super) fn has_prompt_with(&self, pattern: &regex::Regex) -> bool {
        self.prompts().any(|prompt| pattern.is_match(prompt))
    }

    /// A request that the tap refuses is assigned too, and `takes_turn` is then false.
    pub(super) fn assign(
        &mut self,
        sender: &Sender,
        conversation: u64,
        request: &ModelRequest,
        takes_turn: bool,
    ) -> Assigned {
        let named = if let Sender::Named(name) = sender { name.clone() } else { String::new() };
        let best = self.best(sender, conversation, request);
        // Of equals, the newest.
        let Some(&index) = best.last() else {
            let turn = Err(with_request(unscripted(&named), request));
            return Assigned {
                agent: named,
                owner: None,
                is_branch: false,
                turn,
                is_last: false,
                max_reply_tokens: None,
            };
        };
        let open = &self.0[index];
        let position = open.position(conversation);
        let turn = match best
            .iter()
            .map(|rival| &self.0[*rival])
            .find(|rival| open.is_at_odds_with(rival, conversation, request))
        {
            Some(rival) => Err(tie(open, rival)),
            None => open.turn(position).cloned().ok_or_else(|| open.exhausted(position)),
        };
        let assigned = Assigned {
            agent: if matches!(open.claim.whose, Whose::Anyone) || !named.is_empty() {
                named
            } else {
                open.claim.agent.clone()
            },
            owner: open.is_own().then_some(index),
            is_branch: matches!(open.claim.whose, Whose::Described(_)),
            turn: turn.map_err(|failure| with_request(failure, request)),
            is_last: open
                .claim
                .script
                .iter()
                .flat_map(|script| &script.turns)
                .skip(position + 1)
                .all(|turn| turn.optional),
            max_reply_tokens: open.claim.max_reply_tokens,
        };
        if takes_turn {
            *self.0[index].requests.entry(conversation).or_default() += 1;
        }
        assigned
    }

    /// The claims that fit a request best, oldest first.
    fn best(&self, sender: &Sender, conversation: u64, request: &ModelRequest) -> Vec<usize> {
        let fit_of = |open: &Open| fit(&open.claim, &open.progress(conversation), sender, request);
        let open = self.0.iter().enumerate().filter(|(_, open)| !open.released);
        let fits: Vec<_> = open.filter_map(|(index, open)| Some((index, fit_of(open)?))).collect();
        let greatest = fits.iter().map(|(_, fit)| *fit).max();
        let best = || fits.iter().filter(|(_, fit)| Some(*fit) == greatest).map(|(index, _)| *index);
        best()
            .filter(|index| !best().any(|other| is_shadowed(&self.0[*index].claim, &self.0[other].claim, request)))
            .collect()
    }

    fn open(&self) -> impl Iterator<Item = &Open> {
        self.0.iter().filter(|open| !open.released)
    }

    fn prompts(&self) -> impl Iterator<Item = &str> {
        self.open().filter(|open| open.is_own()).filter_map(|open| open.claim.prompt.as_deref())
    }
}

impl Open {
    fn is_own(&self) -> bool {
        matches!(self.claim.whose, Whose::StepsAgent | Whose::Anyone)
    }

    fn progress(&self, conversation: u64) -> Progress {
        Progress {
            knows_conversation: self.requests.contains_key(&conversation),
            is_waiting: self.requests.is_empty(),
            has_turn: self.claim.script.is_none() || self.turn(self.position(conversation)).is_some(),
        }
    }

    /// Whether the two would answer differently. A later script for the same agent replaces an earlier one.
    fn is_at_odds_with(&self, rival: &Self, conversation: u64, request: &ModelRequest) -> bool {
        let is_replaced = !self.is_own() && !rival.is_own() && self.claim.agent == rival.claim.agent;
        let turns = self.turn(self.position(conversation)).zip(rival.turn(rival.position(conversation)));
        !is_replaced && !std::ptr::eq(self, rival) && turns.is_some_and(|(own, other)| !own.is_like(other, request))
    }

    fn position(&self, conversation: u64) -> usize {
        if self.is_own() {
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
            ))
            .with("hint", "if another agent of the same program sent it, give that one a script with `script_when`"),
        }
    }

    fn unused(&self) -> Option<Unused> {
        let script = self.claim.script.as_ref()?;
        let requests =
            if self.is_own() { self.position(0) } else { self.requests.values().copied().max().unwrap_or(0) };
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

fn unscripted(agent: &str) -> Failure {
    let hint = match agent {
        "" => "give a sub-agent's turns with `script_for`, or any agent's with `script_when`".to_owned(),
        _ => format!("give the turns of {agent} with `script_for`"),
    };
    Failure::failed(format!("{} asked the model, and has no script", who(agent))).with("hint", hint)
}

fn tie(a: &Open, b: &Open) -> Failure {
    let describe = |open: &Open| {
        let place = open.claim.script.as_ref().map(|script| script.place.to_string()).unwrap_or_default();
        format!("for {}, at {place}", who(&open.claim.agent))
    };
    Failure::error("two scripts fit this request equally, so there is no telling which must answer it")
        .with("one", describe(b))
        .with("the other", describe(a))
        .with("hint", "give steps that run at once different prompts, or pick each agent with `script_when`")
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
