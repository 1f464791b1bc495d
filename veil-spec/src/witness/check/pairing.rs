//! The check that each tool call gets exactly one result.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use super::Evidence;
use crate::base::failure::{Failure, Outcome};
use crate::base::text::{count, quote};
use crate::data::model::{Exchange, Message, ModelCall, Role, ToolKind};
use crate::data::trace::Ending;

pub(super) fn tool_results(evidence: &Evidence) -> Outcome {
    // A retry must have what the failed request had. After an overflow it rightly has less.
    let evidence = &evidence.without_unheard(Exchange::met_a_passing_error);
    let needs_result =
        |call: &&ModelCall| call.kind != ToolKind::OnServer && !evidence.needs_no_result(&call.id, &call.name);
    let all = evidence.all_exchanges();
    let mut seen = HashSet::new();
    // By each call's id, the positions of the requests in which a result for it is new.
    let mut answered: HashMap<&str, Vec<usize>> = HashMap::new();
    for (position, exchange) in all.iter().enumerate() {
        let fresh = exchange.request.history.unseen(&mut seen);
        fresh
            .iter()
            .filter_map(|message| message.call_id.as_deref())
            .for_each(|id| answered.entry(id).or_default().push(position));
        let messages = exchange.request.messages();
        let known = &messages[..messages.len() - fresh.len()];
        // The calls may be in the part that the server holds, and that we never saw.
        if exchange.request.unread.is_empty() {
            well_formed(
                &messages[known.iter().rposition(|message| message.role == Role::Assistant).unwrap_or(0)..],
                &needs_result,
            )?;
        }
    }
    let is_own = |exchange: &Exchange| evidence.is_own(exchange);
    for (position, exchange) in all.iter().enumerate().filter(|(_, exchange)| is_own(exchange) || exchange.is_branch) {
        let is_same_agent = |later: &Exchange| {
            if is_own(exchange) {
                is_own(later)
            } else {
                (&later.agent, later.conversation) == (&exchange.agent, exchange.conversation)
            }
        };
        let next = (position + 1..all.len()).find(|later| is_same_agent(all[*later]));
        let in_next = next.map(|next| newly_answered(exchange, all[next])).unwrap_or_default();
        // After a handoff, the result is in another agent's request.
        let is_handed_on = |id| {
            answered.get(id).is_some_and(|places| places.iter().any(|at| *at > position && !is_same_agent(all[*at])))
        };
        // An agent rightly drops a call that was cut off.
        let is_cut = |call: &&ModelCall| exchange.reply.as_ref().is_some_and(|reply| reply.cut_off(call));
        let is_broken_off = |call: &&ModelCall| evidence.steered.broken_off.contains(&call.id);
        // The model read the result when it wrote the summary that takes its place.
        let is_summed_up = |call: &&ModelCall| {
            let summaries = evidence.asides.iter().filter(|aside| aside.is_summary);
            summaries
                .flat_map(|aside| aside.request.history.newest_first())
                .any(|it| it.call_id.as_ref() == Some(&call.id))
        };
        let made = exchange.reply.iter().flat_map(|reply| &reply.calls);
        let mut calls =
            made.filter(needs_result).filter(|call| !is_cut(call) && !is_broken_off(call) && !is_summed_up(call));
        let Some(ModelCall { id, name, .. }) =
            calls.find(|call| !call.ids().any(|id| in_next.contains(id) || is_handed_on(id)))
        else {
            continue;
        };
        let what = match next {
            Some(_) => format!("the request after the call {id} of {name} has no result for it"),
            None if evidence.ending().is_some_and(|ending| ending != Ending::Finished) => continue,
            None => format!("the run finished, and the model was never sent a result for the call {id} of {name}"),
        };
        return Err(Failure::received(what).with(
            "hint",
            format!("if {name} rightly gets none, as a structured answer does, name it in `without_result`"),
        ));
    }
    Ok(())
}

/// The ids of this reply's calls that have a result in the next request. An id may have been used before, so the
/// results that the earlier request had already do not count.
fn newly_answered<'a>(exchange: &'a Exchange, next: &'a Exchange) -> HashSet<&'a str> {
    let ids: HashSet<_> = exchange.reply.iter().flat_map(|reply| &reply.calls).flat_map(ModelCall::ids).collect();
    let results = |exchange: &'a Exchange| {
        tally(exchange.request.history.newest_first().filter_map(|message| {
            message.call_id.as_deref().filter(|id| ids.contains(id)).map(|id| (id, message.text.as_str()))
        }))
    };
    let before = results(exchange);
    let is_new = |(result, times): &(_, usize)| before.get(result).is_none_or(|earlier| times > earlier);
    results(next).into_iter().filter(is_new).map(|((id, _), _)| id).collect()
}

/// A real API refuses a request in which calls and results do not pair up.
fn well_formed(messages: &[&Message], needs_result: &impl Fn(&&ModelCall) -> bool) -> Outcome {
    for turn in messages.chunk_by(|_, next| next.role != Role::Assistant) {
        let results = || {
            turn.iter()
                .filter(|message| message.role == Role::Tool)
                .map(|message| message.call_id.as_deref().unwrap_or(""))
        };
        let answers = tally(results());
        let made = tally(turn[0].calls.iter().map(|call| call.id.as_str()));
        for call in turn[0].calls.iter().filter(needs_result) {
            let answered = answers.get(call.id.as_str()).copied().unwrap_or(0);
            if answered != made[call.id.as_str()] {
                return Err(Failure::received(format!(
                    "{} for the call {} of {}",
                    count(answered, "result"),
                    call.id,
                    call.name
                )));
            }
        }
        if let Some(id) = results().find(|id| !made.contains_key(id)) {
            return Err(Failure::received(format!("a result with the id {}, which no call before it has", quote(id))));
        }
    }
    Ok(())
}

fn tally<T: Hash + Eq>(items: impl Iterator<Item = T>) -> HashMap<T, usize> {
    let mut counts = HashMap::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    counts
}
