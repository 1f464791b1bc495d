//! The checks made on every run, unasked, which hold the witnesses against each other.
//!
//! Each is skipped where the target does not declare what it needs. None counts towards a level.

use std::collections::{HashMap, VecDeque};

use super::{Evidence, RunEvidence};
use crate::base::failure::{Failure, Outcome};
use crate::base::text::{self, quote, quote_up_to};
use crate::data::matcher::{Subject, equals, same};
use crate::data::model::{Exchange, Message, ModelCall, Role, Usage, served};
use crate::data::trace::{Ending, Event};
use crate::target::Capability;

pub(crate) struct StandingCheck {
    /// What a spec turns it off by.
    pub(crate) name: &'static str,
    pub(crate) says: &'static str,
    test: StandingTest,
}

enum StandingTest {
    /// It needs only the tap.
    OnTheWire(fn(&Evidence) -> Outcome),
    /// It holds a run against the tap, on a target that has these.
    OnARun(&'static [Capability], fn(&Evidence, &RunEvidence, &[Exchange]) -> Outcome),
}

/// The tap applies this one itself, as each request comes.
pub(crate) const VALID_REQUEST: (&str, &str) =
    (crate::witness::tap::VALID_REQUEST, "each request keeps its API's rules");

pub(crate) fn names() -> Vec<&'static str> {
    ALL.iter().map(|check| check.name).chain([VALID_REQUEST.0]).collect()
}

pub(crate) fn ensure_known(name: &str) -> Result<(), String> {
    if names().contains(&name) { Ok(()) } else { Err(text::unknown("standing check", name, names())) }
}

pub(crate) const ALL: [StandingCheck; 5] = [
    StandingCheck {
        name: "tool-results",
        says: "each tool call gets exactly one result",
        test: StandingTest::OnTheWire(super::pairing::tool_results),
    },
    StandingCheck {
        name: "history",
        says: "the model is sent back what was said",
        test: StandingTest::OnARun(&[Capability::ExactHistory], history),
    },
    StandingCheck {
        name: "reply",
        says: "the prompt and the reply pass through unchanged",
        test: StandingTest::OnARun(&[Capability::ExactHistory], reply),
    },
    StandingCheck {
        name: "events",
        says: "the events agree with what the model was sent",
        test: StandingTest::OnARun(&[Capability::ToolEvents, Capability::ExactEvents], events),
    },
    StandingCheck {
        name: "usage",
        says: "the reported usage is the usage served",
        test: StandingTest::OnARun(&[Capability::Usage], usage),
    },
];

impl StandingCheck {
    /// `None` where this check does not apply.
    pub(crate) fn apply(&self, evidence: &Evidence) -> Option<Outcome> {
        let exchanges = evidence.exchanges.as_deref()?;
        let run = evidence.run().ok().filter(|run| run.trace.ending != Ending::Running && !run.is_ambiguous);
        match self.test {
            StandingTest::OnTheWire(test) => (run.is_some() || evidence.is_over).then(|| test(evidence)),
            StandingTest::OnARun(needs, test) => {
                run.filter(|_| needs.iter().all(|need| evidence.shows(*need))).map(|run| test(evidence, run, exchanges))
            }
        }
    }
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
                let is_kept = |(made, sent): (&ModelCall, &ModelCall)| {
                    made.ids().any(|id| id == sent.id)
                        && made.name == sent.name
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

fn reply(evidence: &Evidence, run: &RunEvidence, own: &[Exchange]) -> Outcome {
    let has_prompt = |message: &Message| message.text.contains(run.prompt.trim());
    if let Some(first) = own.first().filter(|first| !first.request.history.newest_first().any(has_prompt)) {
        let failure = Failure::failed("").with("the prompt", quote_up_to(&run.prompt, 300));
        return Err(failure.with("the model was sent", quote_up_to(first.request.prompt(), 300)));
    }
    match own.last().map(|last| &last.reply) {
        // With branches, any of their models may have had the last word.
        _ if run.trace.ending != Ending::Finished || evidence.others.iter().any(|other| other.is_branch) => Ok(()),
        Some(Some(last)) if last.calls.iter().any(|call| evidence.needs_no_result(&call.id, &call.name)) => Ok(()),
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
    let mut denials = evidence.denials();
    let mut unmatched: HashMap<&str, VecDeque<_>> = HashMap::new();
    told.iter().for_each(|told| unmatched.entry(&told.id).or_default().push_back(told));
    let on_server: Vec<_> = evidence.calls_on_server().collect();
    for made in on_the_wire.iter().filter(|made| on_server.iter().all(|call| call.id != made.id)) {
        let Some(told) = unmatched.get_mut(made.id.as_str()).and_then(VecDeque::pop_front) else {
            match denials.get_mut(made.name.as_str()).filter(|left| **left > 0) {
                Some(left) => *left -= 1,
                None if made.result.is_some() => return wrong(format!("no event for the call {} of {made}", made.id)),
                None => {}
            }
            continue;
        };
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
    let extra = told.iter().find(|told| unmatched.get(told.id.as_str()).is_some_and(|left| !left.is_empty()));
    extra.map_or(Ok(()), |extra| wrong(format!("an event for {extra}, a call that the model did not make")))
}

/// A result that is JSON may be laid out differently in the two places.
fn is_same_result(told: &str, sent: &str) -> bool {
    let json = |text| serde_json::from_str::<serde_json::Value>(text).ok();
    told == sent || json(told).is_some_and(|told| Some(told) == json(sent))
}

fn usage(evidence: &Evidence, run: &RunEvidence, own: &[Exchange]) -> Outcome {
    let others = run.shows.contains(&Capability::TotalUsage);
    let exchanges = || own.iter().chain(evidence.others.iter().filter(move |other| others || other.is_branch));
    // Whether a broken reply's tokens count is the runtime's choice, and so it is with a summary after an overflow.
    let has_broken = |it: &Exchange| it.reply.is_none() && !it.met_a_passing_error();
    if run.trace.ending != Ending::Finished || exchanges().any(has_broken) {
        return Ok(());
    }
    let Some(served) = served(exchanges()) else { return Ok(()) };
    let served = if run.shows.contains(&Capability::CachedUsage) { served } else { Usage { cached: 0, ..served } };
    let unlisted = exchanges().filter_map(|exchange| exchange.reply.as_ref()).map(|reply| reply.bill.unlisted).sum();
    match run.trace.usage {
        // A runtime may leave out the tokens that its provider counts in the total alone.
        Some(reported)
            if reported == served
                || reported == (Usage { output: served.output.saturating_sub(unlisted), ..served }) =>
        {
            Ok(())
        }
        reported => Err(Failure::failed("")
            .with("served", served.to_string())
            .with("reported", reported.map_or_else(|| "nothing".to_owned(), |usage| usage.to_string()))),
    }
}
