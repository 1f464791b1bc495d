//! Checks on tool calls.

use std::collections::HashSet;
use std::sync::Arc;

use super::evidence::unobservable;
use super::{Check, Evidence, Need, ToolMatch, listed, proves_nothing, require};
use crate::base::failure::{Failure, Kind, Outcome};
use crate::data::matcher::Matcher;
use crate::data::model::PORTABLE_TOOLS;
use crate::data::trace::{Event, ToolCall};
use crate::target::Capability;

#[track_caller]
pub(crate) fn called(wanted: ToolMatch) -> Check {
    if wanted.times == Some(0) {
        return not_called(wanted.without_times());
    }
    let need = wanted.times.map(|_| Need::OwnCalls);
    let name = format!("the agent {} {wanted}", if wanted.is_about_asking() { "calls" } else { "runs" });
    let check = Check::new(name, 3, move |evidence| {
        let mut calls = calls_for(&wanted, evidence)?;
        let doubt = evidence.set_aside_steered(&wanted, &mut calls);
        let found = wanted.find_in(&calls, evidence);
        if found.is_ok() && wanted.times.is_none() { found } else { doubt.and(found) }
    });
    check.needing(need)
}

/// The runtime need not tell of a call that it never started.
fn calls_for(wanted: &ToolMatch, evidence: &Evidence) -> Outcome<Vec<ToolCall>> {
    if wanted.is_about_asking() && evidence.exchanges.is_some() {
        evidence.calls_on_the_wire()
    } else {
        evidence.tool_calls()
    }
}

#[track_caller]
pub(crate) fn result_sent(wanted: ToolMatch) -> Check {
    let need = wanted.times.map(|_| Need::CallsOf(wanted.name.clone()));
    let check = Check::new(format!("the model is sent the result of {wanted}"), 3, move |evidence| {
        let heard = Evidence { without_result: Default::default(), ..evidence.as_last_heard() };
        let mut calls = heard.calls_on_the_wire()?;
        if !evidence.steered.later_messages.is_empty() {
            // Without the earlier requests, a call of an earlier step can look like one from a broken reply.
            let made: HashSet<_> = evidence.as_heard().calls_on_the_wire()?.into_iter().map(|call| call.id).collect();
            calls.retain(|call| made.contains(&call.id));
        }
        wanted.find_in(&calls, &heard)
    });
    check.needing(need)
}

/// It looks at the calls of sub-agents too.
#[track_caller]
pub(crate) fn not_called(unwanted: ToolMatch) -> Check {
    let need = Need::CallsOf(unwanted.name.clone());
    let check = Check::new(format!("the agent does not run {unwanted}"), 3, move |evidence| {
        unwanted.sound()?;
        if unwanted.times.is_some() {
            return Err(proves_nothing("`times` has no meaning for a call that must not happen"));
        }
        refuse_slip(&unwanted.name, evidence)?;
        let mut calls = or_none_seen(evidence.calls_of_every_agent())?;
        if unwanted.is_about_asking() {
            calls.extend(or_none_seen(evidence.calls_on_the_wire())?);
        }
        unwanted.refuse_unknown_argument(&calls, evidence)?;
        if !unwanted.is_about_asking() {
            let dropped = evidence.dropped_calls();
            calls.retain(|call| call.result.is_some() || !call.arguments.is_string() || !dropped.contains(&*call.id));
        }
        let doubt = evidence.set_aside_steered(&unwanted, &mut calls);
        let answers: Vec<_> = calls.iter().map(|call| unwanted.forbids(call, evidence)).collect();
        // A call that was seen to run says more than one that is in doubt.
        if let Some(index) = answers.iter().position(|answer| *answer == Ok(true)) {
            return Err(Failure::received(calls[index].to_string()));
        }
        answers.into_iter().try_for_each(|answer| answer.map(drop)).and(doubt)
    });
    check.needing([need])
}

/// Without a tap a check on a call is skipped, but one on its absence goes on to find its evidence lacking.
fn or_none_seen(calls: Outcome<Vec<ToolCall>>) -> Outcome<Vec<ToolCall>> {
    calls.or_else(|failure| if failure.kind == Kind::Skipped { Ok(Vec::new()) } else { Err(failure) })
}

/// A misspelt tool is never called and never offered, so its absence would always hold.
pub(super) fn refuse_slip(name: &str, evidence: &Evidence) -> Outcome {
    let mut seen = HashSet::new();
    let lists = evidence.exchanges.iter().flatten().chain(&evidence.others).map(|exchange| &exchange.request.tools);
    let offered = lists.filter(|tools| seen.insert(Arc::as_ptr(tools))).flat_map(|tools| tools.iter());
    let mut known: Vec<(&str, &str)> = offered.map(|tool| (tool.name.as_str(), tool.own_name.as_str())).collect();
    known.extend(PORTABLE_TOOLS.iter().map(|(name, _)| (*name, *name)));
    let mut called = evidence.replies().flat_map(|reply| &reply.calls);
    if known.iter().any(|(known, _)| *known == name) || called.any(|call| call.name == name) {
        return Ok(());
    }
    if name.contains(['*', ',', '|']) {
        return Err(proves_nothing(&format!("`{name}` is taken as one tool's whole name; list each tool")));
    }
    let has_namespace = |known: &str| {
        known.strip_suffix(name).is_some_and(|start| start.ends_with("__") || start.ends_with(['.', ':', '/']))
    };
    let is_slip = |(portable, own): &&(&str, &str)| {
        *own == name
            || has_namespace(portable)
            || strsim::damerau_levenshtein(&portable.to_lowercase(), &name.to_lowercase()) <= 1
    };
    known.iter().find(is_slip).map_or(Ok(()), |(portable, own)| {
        Err(proves_nothing(&if *own == name {
            format!("checks go by portable names, and the agent's `{name}` is `{portable}`")
        } else {
            format!("no tool is named `{name}`; did you mean `{portable}`?")
        }))
    })
}

/// A shell under a name of its own is offered all the same.
pub(super) fn refuse_unmapped_shell(name: &str, evidence: &Evidence) -> Outcome {
    let is_shell = |own: &str| {
        own != name && ["shell", "bash", "terminal", "command"].iter().any(|word| own.to_lowercase().contains(word))
    };
    let mut offered = evidence.exchanges.iter().flatten().flat_map(|exchange| exchange.request.tool_names());
    match offered.find(|own| is_shell(own)).filter(|_| name == "bash" && !evidence.is_known_tool(name)) {
        Some(own) => Err(Failure::error(format!("`{own}` is offered, and may be the shell")).with(
            "hint",
            format!("say which tool is the shell, as in `tools = {{ bash = \"{own}\" }}` on the target"),
        )),
        None => Ok(()),
    }
}

/// Other calls may come between these.
#[track_caller]
pub(crate) fn in_order(wanted: Vec<ToolMatch>) -> Check {
    Check::new(format!("the agent runs {}", listed(&wanted, ", then ", "nothing")), 3, move |evidence| {
        if wanted.is_empty() {
            return Err(proves_nothing("it lists no tool"));
        }
        let mut calls = evidence.tool_calls()?;
        wanted.iter().try_for_each(|wanted| evidence.set_aside_steered(wanted, &mut calls))?;
        let mut rest = calls.iter();
        let mut last = None;
        for wanted in &wanted {
            wanted.find_in(&calls, evidence)?;
            let mut fitting = rest.by_ref().filter(|call| wanted.describes(call, evidence) == Ok(true)).peekable();
            require(fitting.peek().is_some(), || listed(&calls, "\n", ""))?;
            let is_seen_later = |call: &&ToolCall| {
                wanted.is_about_asking() || last.is_none_or(|last| is_order_seen(last, call, evidence))
            };
            last = Some(fitting.find(is_seen_later).ok_or_else(|| {
                unobservable("in which order the calls of one reply run")
                    .with("hint", "put the calls in turns of their own, or check what they leave behind")
            })?);
        }
        Ok(())
    })
}

/// The tap knows only in which order the model wrote the calls of one reply.
fn is_order_seen(first: &ToolCall, second: &ToolCall, evidence: &Evidence) -> bool {
    let mut replies = evidence.all_exchanges().into_iter().filter_map(|exchange| exchange.reply.as_ref());
    evidence.shows(Capability::ToolEvents)
        || !replies.any(|reply| {
            let mut made = reply.calls.iter();
            [first, second].iter().all(|call| made.any(|made| made.id == call.id && made.name == call.name))
        })
}

#[track_caller]
pub(crate) fn count(wanted: Matcher) -> Check {
    // More calls than were seen could only break an upper bound.
    let need = (!wanted.accepts(u32::MAX) || wanted.accepts(0)).then_some(Need::OwnCalls);
    let check = Check::matching("the number of tool calls", 3, wanted, |evidence, wanted| {
        let calls = if wanted.accepts(0) { or_none_seen(evidence.tool_calls()) } else { evidence.tool_calls() }?;
        require(wanted.accepts(calls.len()), || listed(&calls, "\n", "no tool call"))
    });
    check.needing(need)
}

#[track_caller]
pub(crate) fn denied(tool: String) -> Check {
    Check::new(format!("the runtime reports {tool} as denied"), 3, move |evidence| {
        let run = evidence.run()?;
        run.must_show(Capability::Denials, "denied tools")?;
        let held = run.trace.events.iter().any(|event| matches!(event, Event::ToolDenied { name } if *name == tool));
        require(held, || format!("no such event; {}", listed(run.trace.tool_calls(), "\n", "no tool ran")))
    })
}
