//! The tool calls of a step, and what became of each.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};

use super::Evidence;
use super::result_words::{reads_like_a_refusal, reads_like_an_error, refuses_the_call};
use crate::api::{Forced, codec};
use crate::base::failure::Outcome;
use crate::data::model::{Exchange, Message, ModelCall, ModelRequest, Role, ToolKind};
use crate::data::trace::{CallState, Ending, Event, ToolCall};
use crate::target::Capability;

impl Evidence {
    /// The tool calls as the runtime tells them, else as the tap saw them.
    pub(crate) fn tool_calls(&self) -> Outcome<Vec<ToolCall>> {
        self.settled()?;
        if self.run.is_some() {
            self.run()?;
        }
        let Some(run) = self.run.as_ref().filter(|_| self.shows(Capability::ToolEvents)) else {
            return self.calls_on_the_wire();
        };
        let mut calls = run.trace.tool_calls();
        // No event tells of what the provider ran.
        let untold = self.calls_on_server().filter(|call| run.trace.events.iter().all(|event| !tells_of(event, call)));
        calls.extend(untold.map(made));
        calls.extend(self.untold_calls_of_branches(&calls));
        Ok(self.with_states(calls))
    }

    /// A program's events may leave out its other agents. They may also give a call an id of their own, so a call
    /// counts as untold only while the tap saw more of its tool than the events did.
    fn untold_calls_of_branches(&self, told: &[ToolCall]) -> Vec<ToolCall> {
        let of_branches = pair_up(&self.all_exchanges(), &[], |exchange| exchange.is_branch);
        let mut untold = self.not_among(told, of_branches, |exchange| self.is_own(exchange) && !exchange.is_branch);
        if !untold.is_empty() {
            let mut surplus: HashMap<String, isize> = HashMap::new();
            let on_the_wire = self.calls_on_the_wire().unwrap_or_default();
            on_the_wire.into_iter().for_each(|call| *surplus.entry(call.name).or_default() += 1);
            told.iter().for_each(|call| *surplus.entry(call.name.clone()).or_default() -= 1);
            untold.retain(|call| take_one(&mut surplus, &call.name));
        }
        untold
    }

    /// Each call that the step's own model made, with the result that any model was sent.
    pub(crate) fn calls_on_the_wire(&self) -> Outcome<Vec<ToolCall>> {
        self.exchanges()?;
        let is_own = |exchange: &Exchange| exchange.is_branch || self.is_own(exchange);
        Ok(self.with_states(pair_up(&self.all_exchanges(), &self.carried_calls, is_own)))
    }

    /// Whether this is one of the exchanges of the step's own agent.
    pub(super) fn is_own(&self, exchange: &Exchange) -> bool {
        self.exchanges.as_deref().is_some_and(|own| own.as_ptr_range().contains(&std::ptr::from_ref(exchange)))
    }

    /// Every call that any witness saw any agent make.
    pub(super) fn calls_of_every_agent(&self) -> Outcome<Vec<ToolCall>> {
        let mut calls = self.tool_calls()?;
        let others: HashSet<_> = self.others.iter().filter(|other| !other.is_branch).map(std::ptr::from_ref).collect();
        let of_others = pair_up(&self.all_exchanges(), &[], |exchange| others.contains(&std::ptr::from_ref(exchange)));
        calls.extend(self.not_among(&calls, of_others, |exchange| self.is_own(exchange) || exchange.is_branch));
        Ok(calls)
    }

    /// The `others` that `told` lacks. Two agents may use one id, so a told call stands for one call only, and first
    /// of all for one in an exchange that `is_told`.
    fn not_among(
        &self,
        told: &[ToolCall],
        mut others: Vec<ToolCall>,
        is_told: impl Fn(&Exchange) -> bool,
    ) -> Vec<ToolCall> {
        let known = self.all_exchanges().into_iter().filter(|exchange| is_told(exchange));
        let mut spare: HashMap<String, isize> = HashMap::new();
        told.iter().for_each(|call| *spare.entry(call.id.clone()).or_default() += 1);
        for call in known.filter_map(|exchange| exchange.reply.as_ref()).flat_map(|reply| &reply.calls) {
            *spare.entry(call.id.clone()).or_default() -= 1;
        }
        others.retain(|call| !take_one(&mut spare, &call.id));
        others
    }

    /// The ids of the calls that were cut off, and that the agent went on without.
    pub(super) fn dropped_calls(&self) -> HashSet<&str> {
        let own = self.exchanges.as_deref().unwrap_or_default();
        let followed = own.iter().rev().skip(1).filter_map(|exchange| exchange.reply.as_ref());
        followed.flat_map(|reply| reply.calls.iter().filter(|call| reply.cut_off(call))).map(|call| &*call.id).collect()
    }

    /// Whether the spec or the target has said that this call gets no result.
    pub(super) fn needs_no_result(&self, id: &str, name: &str) -> bool {
        self.without_result.contains(name) || self.without_result.contains(id)
    }

    /// The calls that the provider ran itself.
    pub(super) fn calls_on_server(&self) -> impl Iterator<Item = &ModelCall> {
        self.replies().flat_map(|reply| &reply.calls).filter(|call| call.kind == ToolKind::OnServer)
    }

    /// By each tool's name, how often the runtime says that it denied it.
    pub(super) fn denials(&self) -> HashMap<&str, usize> {
        let mut denials: HashMap<&str, usize> = HashMap::new();
        for event in self.run.iter().flat_map(|run| &run.trace.events) {
            if let Event::ToolDenied { name } = event {
                *denials.entry(name).or_default() += 1;
            }
        }
        denials
    }

    fn with_states(&self, mut calls: Vec<ToolCall>) -> Vec<ToolCall> {
        let mut denials = self.denials();
        // A denial has only the tool's name, so it says which calls were refused only if it covers all that failed.
        let has_failed = |call: &ToolCall| {
            call.is_error != Some(false)
                && (call.result.is_none()
                    || call.is_error.is_some()
                    || call.is_unfit
                    || call.result.as_deref().is_some_and(reads_like_a_refusal))
        };
        denials.retain(|name, denied| {
            calls.iter().filter(|call| call.name == *name && has_failed(call)).count() <= *denied
        });
        for call in &mut calls {
            if denials.contains_key(call.name.as_str()) && has_failed(call) {
                call.state = CallState::Refused;
            } else if call.state == CallState::Asked && self.ending() == Some(Ending::Waiting) {
                call.state = CallState::Waiting;
            }
        }
        calls
    }
}

/// The tools that a request offers, unless it also forbids calls.
pub(super) fn callable(request: &ModelRequest) -> HashSet<&str> {
    let is_allowed = codec(request.api).forced_tool(&request.settings) != Forced::Forbidden;
    request.tools.iter().filter(|_| is_allowed).map(|tool| tool.name.as_str()).collect()
}

/// Whether there was one left.
fn take_one(stock: &mut HashMap<String, isize>, key: &str) -> bool {
    stock.get_mut(key).filter(|left| **left > 0).map(|left| *left -= 1).is_some()
}

fn tells_of(event: &Event, call: &ModelCall) -> bool {
    matches!(event, Event::ToolStart { id, name, .. } if *id == call.id || *name == call.name)
}

fn made(call: &ModelCall) -> ToolCall {
    let mut made = ToolCall::asked(&call.id, &call.name, &call.arguments);
    if call.kind == ToolKind::OnServer {
        made.end(call.result.as_deref().unwrap_or_default(), None);
    }
    made
}

/// The calls in the replies that are meant, and those carried over that get their result now.
fn pair_up(exchanges: &[&Exchange], carried: &[ToolCall], is_meant: impl Fn(&Exchange) -> bool) -> Vec<ToolCall> {
    let mut pairs = Pairs::default();
    for call in carried {
        pairs.add(call.clone(), [call.id.as_str()], true);
    }
    exchanges.iter().for_each(|exchange| pairs.take(exchange, is_meant(exchange)));
    let calls = pairs.calls.into_iter().map(|(call, _)| call).enumerate();
    calls.filter(|(index, call)| *index >= carried.len() || call.result.is_some()).map(|(_, call)| call).collect()
}

/// The calls in these exchanges that have no result in them.
pub(crate) fn unanswered_calls(exchanges: &[Exchange]) -> Vec<ToolCall> {
    let mut pairs = Pairs::default();
    exchanges.iter().for_each(|exchange| pairs.take(exchange, true));
    pairs.unanswered()
}

/// Calls and their results, as they turn up in one exchange after another.
#[derive(Default)]
pub(super) struct Pairs {
    /// Each with whether its tool was offered.
    calls: Vec<(ToolCall, bool)>,
    /// By each id, the calls that may still lack a result.
    open: HashMap<String, VecDeque<usize>>,
    unanswered: BTreeSet<usize>,
    /// The addresses of the messages that have been read.
    seen: HashSet<usize>,
    follows_a_breakage: bool,
}

impl Pairs {
    /// Reads the results in a request and, if it is meant, the calls in its reply.
    pub(super) fn take(&mut self, exchange: &Exchange, is_meant: bool) {
        for message in exchange.request.history.unseen(&mut self.seen) {
            self.read(message, self.follows_a_breakage && is_meant);
        }
        self.follows_a_breakage = exchange.reply.is_none();
        let offered = callable(&exchange.request);
        for call in exchange.reply.iter().filter(|_| is_meant).flat_map(|reply| &reply.calls) {
            let takes_json = matches!(call.kind, ToolKind::Function | ToolKind::OlderFunction);
            let is_offered = !takes_json || offered.contains(call.name.as_str());
            let is_unfit = !is_offered || (takes_json && !call.arguments.is_object() && call.arguments != "");
            self.add(ToolCall { is_unfit, ..made(call) }, call.ids(), is_offered);
        }
    }

    pub(super) fn unanswered(&self) -> Vec<ToolCall> {
        self.unanswered.iter().map(|index| self.calls[*index].0.clone()).collect()
    }

    fn add<'a>(&mut self, call: ToolCall, ids: impl IntoIterator<Item = &'a str>, is_offered: bool) {
        for id in ids {
            self.open.entry(id.to_owned()).or_default().push_back(self.calls.len());
        }
        if call.result.is_none() {
            self.unanswered.insert(self.calls.len());
        }
        self.calls.push((call, is_offered));
    }

    /// With `takes_calls`, a call that no whole reply had counts too: the agent took it from a broken one.
    fn read(&mut self, message: &Message, takes_calls: bool) {
        for call in &message.calls {
            if takes_calls && !self.open.contains_key(call.id.as_str()) {
                self.add(made(call), call.ids(), true);
            }
            let open = self.open.entry(call.id.clone()).or_default();
            // An agent that has repaired a call's JSON sends it back whole, and may well have run it.
            let is_whole = call.arguments.as_object().is_some_and(|arguments| !arguments.is_empty());
            if let Some((made, true)) = open.front().map(|index| &mut self.calls[*index])
                && is_whole
                && made.arguments.is_string()
            {
                made.arguments = call.arguments.clone();
                made.is_unfit = false;
            }
        }
        let Some(open) =
            message.call_id.as_deref().filter(|_| message.role == Role::Tool).and_then(|id| self.open.get_mut(id))
        else {
            return;
        };
        let Some(index) = std::iter::from_fn(|| open.pop_front()).find(|index| self.unanswered.remove(index)) else {
            return;
        };
        let (call, is_offered) = &mut self.calls[index];
        // The answer to a call that should not have run needs no flag to be an error, but it does need the words.
        let is_turned_down = call.is_unfit && reads_like_an_error(&message.text);
        call.end(&message.text, if is_turned_down { Some(true) } else { message.is_error });
        if !*is_offered && refuses_the_call(&message.text, &call.name) {
            call.state = CallState::Refused;
        }
    }
}
