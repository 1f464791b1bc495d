//! The checks made on every run, unasked, which hold the witnesses against each other.
//!
//! Each is skipped where the target does not declare what it needs. None counts towards a level.

use std::collections::{HashMap, HashSet};

use super::{Evidence, RunEvidence};
use crate::base::failure::{Failure, Outcome};
use crate::base::text::{count, quote, quote_up_to};
use crate::data::matcher::{Subject, equals, same};
use crate::data::model::{Exchange, Message, Role, Usage, served};
use crate::data::trace::{Ending, Event};
use crate::target::Capability;

pub(crate) struct StandingCheck {
    /// What a spec turns it off by.
    pub(crate) name: &'static str,
    pub(crate) says: &'static str,
    needs: &'static [Capability],
    test: fn(&Evidence, &RunEvidence, &[Exchange]) -> Outcome,
}

pub(crate) const ALL: [StandingCheck; 5] = [
    StandingCheck {
        name: "tool-results",
        says: "each tool call gets exactly one result",
        needs: &[],
        test: tool_results,
    },
    StandingCheck {
        name: "history",
        says: "the model is sent back what was said",
        needs: &[Capability::ExactHistory],
        test: history,
    },
    StandingCheck {
        name: "reply",
        says: "the prompt and the reply pass through unchanged",
        needs: &[Capability::ExactHistory],
        test: reply,
    },
    StandingCheck {
        name: "events",
        says: "the events agree with what the model was sent",
        needs: &[Capability::ToolEvents, Capability::ExactEvents],
        test: events,
    },
    StandingCheck {
        name: "usage",
        says: "the reported usage is the usage served",
        needs: &[Capability::Usage],
        test: usage,
    },
];

impl StandingCheck {
    /// `None` where this check does not apply.
    pub(crate) fn apply(&self, evidence: &Evidence) -> Option<Outcome> {
        let run = evidence.run().ok()?;
        let exchanges = evidence.exchanges.as_deref()?;
        let applies = run.trace.ending != Ending::Running
            && !run.is_ambiguous
            && self.needs.iter().all(|capability| run.shows.contains(capability));
        applies.then(|| (self.test)(evidence, run, exchanges))
    }
}

fn tool_results(evidence: &Evidence, run: &RunEvidence, own: &[Exchange]) -> Outcome {
    let mut seen = HashSet::new();
    for exchange in own.iter().chain(&evidence.others) {
        let fresh = exchange.request.history.unseen(&mut seen).len();
        let messages = exchange.request.messages();
        let known = &messages[..messages.len() - fresh];
        well_formed(&messages[known.iter().rposition(|message| message.role == Role::Assistant).unwrap_or(0)..])?;
    }
    let mut unanswered = Vec::new();
    for exchange in own {
        for (id, name) in unanswered.drain(..) {
            let is_answered =
                exchange.request.history.newest_first().any(|message| message.call_id.as_ref() == Some(id));
            if !is_answered {
                return Err(Failure::received(format!(
                    "the request after the call {id} of {name} has no result for it"
                )));
            }
        }
        unanswered.extend(exchange.reply.iter().flat_map(|reply| &reply.calls).map(|call| (&call.id, &call.name)));
    }
    match unanswered.first() {
        Some((id, name)) if run.trace.ending == Ending::Finished => Err(Failure::received(format!(
            "the run finished, and the model was never sent a result for the call {id} of {name}"
        ))),
        _ => Ok(()),
    }
}

/// A real API refuses a request in which calls and results do not pair up.
fn well_formed(messages: &[&Message]) -> Outcome {
    for turn in messages.chunk_by(|_, next| next.role != Role::Assistant) {
        let results: Vec<_> = turn
            .iter()
            .filter(|message| message.role == Role::Tool)
            .map(|message| message.call_id.as_deref().unwrap_or(""))
            .collect();
        for call in &turn[0].calls {
            let made = turn[0].calls.iter().filter(|other| other.id == call.id).count();
            let answered = results.iter().filter(|id| **id == call.id).count();
            if answered != made {
                return Err(Failure::received(format!(
                    "{} for the call {} of {}",
                    count(answered, "result"),
                    call.id,
                    call.name
                )));
            }
        }
        if let Some(id) = results.iter().find(|id| !turn[0].calls.iter().any(|call| call.id == **id)) {
            return Err(Failure::received(format!("a result with the id {}, which no call before it has", quote(id))));
        }
    }
    Ok(())
}

fn history(_: &Evidence, _: &RunEvidence, own: &[Exchange]) -> Outcome {
    for (index, pair) in own.windows(2).enumerate() {
        let [before, after] = [&pair[0], &pair[1]].map(|exchange| exchange.request.messages());
        let wrong = |what: String| Err(Failure::received(format!("request {} {what}", index + 2)));
        let spoken = |messages: Vec<&'_ Message>| {
            messages.into_iter().filter(|message| message.role != Role::System).cloned().collect::<Vec<_>>()
        };
        let is_same_past = after.len() >= before.len()
            && before
                .iter()
                .zip(&after)
                .all(|(a, b)| std::ptr::eq(*a, *b) || (a.role, b.role) == (Role::System, Role::System));
        if !is_same_past {
            let before = spoken(before);
            let after = spoken(after);
            let lost = before.iter().enumerate().find(|(at, message)| after.get(*at) != Some(message));
            return wrong(lost.map_or_else(
                || "has other system messages".to_owned(),
                |(_, lost)| format!("has lost or changed the {} message {}", lost.role, quote(&lost.text)),
            ));
        }
        match (&pair[0].reply, after.get(before.len())) {
            (None, Some(extra)) if extra.role == Role::Assistant => {
                return wrong(format!("keeps {} from a reply that broke off", quote(&extra.text)));
            }
            (None, _) => {}
            (Some(reply), Some(sent)) if sent.role == Role::Assistant => {
                if sent.text.trim() != reply.text.trim() {
                    return wrong(format!(
                        "has the model saying {}, and it said {}",
                        quote(&sent.text),
                        quote(&reply.text)
                    ));
                }
                let is_kept = |(made, sent): (&crate::data::model::ModelCall, &crate::data::model::ModelCall)| {
                    (&made.id, &made.name) == (&sent.id, &sent.name)
                        && (!made.arguments.is_object() || same(&made.arguments, &sent.arguments))
                };
                if sent.calls.len() != reply.calls.len() || !reply.calls.iter().zip(&sent.calls).all(is_kept) {
                    return wrong("has other tool calls than the model made".to_owned());
                }
            }
            (Some(_), _) => return wrong("lacks the model's last reply".to_owned()),
        }
    }
    Ok(())
}

fn reply(_: &Evidence, run: &RunEvidence, own: &[Exchange]) -> Outcome {
    let has_prompt = |message: &Message| message.text.contains(run.prompt.trim());
    if let Some(first) = own.first().filter(|first| !first.request.history.newest_first().any(has_prompt)) {
        let failure = Failure::failed("").with("the prompt", quote_up_to(&run.prompt, 300));
        return Err(failure.with("the model was sent", quote_up_to(first.request.prompt(), 300)));
    }
    match own.last().map(|last| &last.reply) {
        _ if run.trace.ending != Ending::Finished => Ok(()),
        None => Err(Failure::received("a finished run, with no request to the model")),
        Some(None) => Err(Failure::received("a finished run, though the model's last reply never came whole")),
        Some(Some(last)) => equals(last.text.trim())
            .verify(Subject::Text(run.trace.reply.trim()), "")
            .map_err(|failure| failure.with("the model said", quote_up_to(&last.text, 300))),
    }
}

fn events(evidence: &Evidence, run: &RunEvidence, _: &[Exchange]) -> Outcome {
    let wrong = |what: String| Err(Failure::received(what));
    let told = run.trace.tool_calls();
    let on_the_wire = evidence.calls_on_the_wire()?;
    let ends = run.trace.events.iter().filter(|event| matches!(event, Event::ToolEnd { .. })).count();
    if ends != told.iter().filter(|call| call.result.is_some()).count() {
        return wrong("a tool's end event with no start of its own before it".to_owned());
    }
    let mut denials: HashMap<&str, usize> = HashMap::new();
    for event in &run.trace.events {
        if let Event::ToolDenied { name } = event {
            *denials.entry(name).or_default() += 1;
        }
    }
    let mut unmatched: Vec<_> = told.iter().collect();
    for made in &on_the_wire {
        let Some(position) = unmatched.iter().position(|told| told.id == made.id) else {
            match denials.get_mut(made.name.as_str()).filter(|left| **left > 0) {
                Some(left) => *left -= 1,
                None if made.result.is_some() => return wrong(format!("no event for the call {} of {made}", made.id)),
                None => {}
            }
            continue;
        };
        let told = unmatched.remove(position);
        if told.name != made.name || (made.arguments.is_object() && !same(&told.arguments, &made.arguments)) {
            return Err(Failure::failed("")
                .with("the model's call", made.to_string())
                .with("the event", told.to_string()));
        }
        if let Some(sent) =
            made.result.as_ref().filter(|sent| !told.result.as_ref().is_some_and(|told| is_same_result(told, sent)))
        {
            return Err(Failure::failed("")
                .with("the event", told.to_string())
                .with("the model was sent", quote_up_to(sent, 300)));
        }
    }
    unmatched.first().map_or(Ok(()), |extra| wrong(format!("an event for {extra}, a call that the model did not make")))
}

/// A result that is JSON may be laid out differently in the two places.
fn is_same_result(told: &str, sent: &str) -> bool {
    let json = |text| serde_json::from_str::<serde_json::Value>(text).ok();
    told == sent || json(told).is_some_and(|told| Some(told) == json(sent))
}

fn usage(evidence: &Evidence, run: &RunEvidence, own: &[Exchange]) -> Outcome {
    let others = if run.shows.contains(&Capability::TotalUsage) { &evidence.others[..] } else { &[] };
    let exchanges = || own.iter().chain(others);
    // Whether a broken reply's tokens count is the runtime's choice.
    if run.trace.ending != Ending::Finished || exchanges().any(|exchange| exchange.reply.is_none()) {
        return Ok(());
    }
    let Some(served) = served(exchanges()) else { return Ok(()) };
    let served = if run.shows.contains(&Capability::CachedUsage) { served } else { Usage { cached: 0, ..served } };
    match run.trace.usage {
        Some(reported) if reported == served => Ok(()),
        reported => Err(Failure::failed("")
            .with("served", served.to_string())
            .with("reported", reported.map_or_else(|| "nothing".to_owned(), |usage| usage.to_string()))),
    }
}
