//! Checks on what the runtime says of a run.

use super::{Check, Evidence, Need, listed, quote_if_any, require};
use crate::base::failure::{Failure, Outcome};
use crate::base::text;
use crate::data::matcher::{Matcher, Subject};
use crate::data::model::Usage;
use crate::data::trace::{Ending, Event};
use crate::target::Capability;

#[track_caller]
pub(crate) fn reply(wanted: Matcher) -> Check {
    let only_forbids = wanted.holds_on_nothing();
    let need = if only_forbids { Need::Reply } else { Need::Run };
    Check::matching("the reply", 2, wanted, move |evidence, wanted| {
        let trace = &evidence.settled()?.run()?.trace;
        wanted.verify(Subject::Text(&trace.reply), "")?;
        // A filter may clean the whole reply after its chunks have gone out.
        trace.chunks.as_ref().filter(|_| only_forbids).map_or(Ok(()), |chunks| {
            let streamed = wanted.verify(Subject::Text(&chunks.concat()), "");
            streamed.map_err(|failure| failure.with("note", "these are the streamed chunks; the whole reply differs"))
        })
    })
    .needing([need])
}

/// Passes on any of these endings.
#[track_caller]
pub(crate) fn ending(wanted: Vec<Ending>) -> Check {
    Check::new(format!("the run ends as {}", listed(&wanted, " or ", "nothing")), 2, move |evidence| {
        let trace = &evidence.run()?.trace;
        if wanted.contains(&trace.ending) {
            return Ok(());
        }
        Err(Failure::received(trace.ending.to_string())
            .with("it waits for", trace.pending.as_ref().map(ToString::to_string).unwrap_or_default())
            .with("error", text::clip(trace.error.as_deref().unwrap_or_default(), 2000))
            .with("reply", quote_if_any(&trace.reply)))
    })
}

#[track_caller]
pub(crate) fn error(wanted: Matcher) -> Check {
    Check::on_optional("the run's error", 2, wanted, |evidence, wanted| {
        let trace = &evidence.run()?.trace;
        let words = match &trace.whole_error {
            Some(whole) => whole.as_deref().map_err(Failure::error)?,
            None => trace.error.as_deref().ok_or_else(|| Failure::received("no error"))?,
        };
        wanted.verify(Subject::Text(words), "")
    })
}

#[track_caller]
pub(crate) fn session(wanted: Matcher) -> Check {
    Check::on_optional("the session id", 2, wanted, |evidence, wanted| {
        wanted.verify(
            Subject::Text(
                evidence.run()?.trace.session_id.as_deref().ok_or_else(|| Failure::received("no session id"))?,
            ),
            "",
        )
    })
}

#[track_caller]
pub(crate) fn chunks_join() -> Check {
    Check::new("the streamed chunks join to the reply", 3, |evidence| {
        let trace = &evidence.run()?.trace;
        let chunks = trace.chunks.as_ref().ok_or_else(|| super::evidence::unobservable("the chunks of a stream"))?;
        require(!chunks.is_empty(), || "no chunk".to_owned())?;
        if trace.is_reply_joined {
            return is_what_the_model_said(&trace.reply, evidence);
        }
        crate::data::matcher::equals(trace.reply.as_str())
            .verify(Subject::Text(&chunks.concat()), "")
            .map_err(|failure| failure.with("reply", text::quote_up_to(&trace.reply, 300)))
    })
    .needing([Need::Reply])
}

/// With no whole reply to hold the chunks against, only the model's answer can show that none was lost.
fn is_what_the_model_said(joined: &str, evidence: &Evidence) -> Outcome {
    let said: Vec<_> = evidence.replies().map(|reply| reply.text.as_str()).collect();
    if said.last().is_some_and(|last| [last.trim(), said.concat().trim()].contains(&joined.trim())) {
        return Ok(());
    }
    Err(Failure::error("the service sends no whole reply, and its chunks are not just what the model said")
        .with("joined", text::quote_up_to(joined, 300))
        .with("hint", "if the service is meant to change the text, say what the `reply` must be"))
}

#[track_caller]
pub(crate) fn statuses(wanted: Vec<String>) -> Check {
    Check::new(format!("the status goes {}", wanted.join(" → ")), 3, move |evidence| {
        let changes = events(evidence)?
            .iter()
            .filter_map(|event| if let Event::Status { from, to } = event { Some((from, to)) } else { None });
        // A first event may say how the task came to be pending.
        let changes: Vec<_> = changes.skip_while(|(from, _)| from.is_empty()).collect();
        if wanted.len() < 2 {
            return Err(super::proves_nothing("a change needs two statuses"));
        }
        let shown = || listed(changes.iter().map(|(from, to)| format!("{from} → {to}")), ", ", "no status event");
        require(changes.iter().copied().eq(wanted.iter().zip(&wanted[1..])), shown)
    })
}

#[track_caller]
pub(crate) fn log(wanted: Matcher) -> Check {
    let need = wanted.has_negation().then_some(Need::Run);
    Check::on_optional("the log", 3, wanted, |evidence, wanted| {
        let lines: Vec<_> = events(evidence)?
            .iter()
            .filter_map(|event| if let Event::Log(line) = event { Some(line) } else { None })
            .collect();
        let subjects: Vec<_> = lines.iter().map(|line| Subject::Text(line)).collect();
        wanted.verify_among(&subjects, || listed(lines.iter().map(|line| text::quote(line)), "\n", "no log event"))
    })
    .needing(need)
}

fn events(evidence: &Evidence) -> Outcome<&[Event]> {
    let run = evidence.run()?;
    run.must_show(Capability::StatusEvents, "status and log events")?;
    run.must_show(Capability::ToolEvents, "events")?;
    Ok(&run.trace.events)
}

#[track_caller]
pub(crate) fn duration(wanted: Matcher) -> Check {
    Check::matching("the run's time in seconds", 2, wanted, |evidence, wanted| {
        let duration = evidence.run()?.watched_from_start("how long the run took")?.duration;
        require(wanted.accepts(duration.as_secs_f64()), || format!("{duration:.2?}"))
    })
}

#[track_caller]
pub(crate) fn tokens(wanted: Matcher) -> Check {
    counted_tokens("the number of tokens", Usage::total, wanted)
}

#[track_caller]
pub(crate) fn output_tokens(wanted: Matcher) -> Check {
    counted_tokens("the number of output tokens", |usage| usage.output, wanted)
}

/// The runtime's own count, else the tap's.
#[track_caller]
fn counted_tokens(subject: &'static str, count: fn(Usage) -> u64, wanted: Matcher) -> Check {
    Check::on_optional(subject, 2, wanted, move |evidence, wanted| {
        let served = || {
            crate::data::model::served(
                evidence.exchanges.as_ref().filter(|own| !own.is_empty())?.iter().chain(&evidence.others),
            )
        };
        let usage = evidence
            .run()?
            .trace
            .usage
            .or_else(served)
            .ok_or_else(|| super::evidence::unobservable("its token usage"))?;
        require(wanted.accepts(count(usage)), || format!("{} ({usage})", count(usage)))
    })
    .needing([Need::Run])
}

#[track_caller]
pub(crate) fn usage(wanted: Usage) -> Check {
    Check::new(format!("the reported usage is {wanted}"), 2, move |evidence| {
        let run = evidence.run()?;
        run.must_show(if wanted.cached > 0 { Capability::CachedUsage } else { Capability::Usage }, "its token usage")?;
        require(run.trace.usage == Some(wanted), || {
            run.trace.usage.map_or_else(|| "no usage".to_owned(), |usage| usage.to_string())
        })
    })
    .needing([Need::Run])
}

#[track_caller]
pub(crate) fn cost(wanted: Matcher) -> Check {
    Check::on_optional("the reported cost", 2, wanted, |evidence, wanted| {
        let run = evidence.run()?;
        run.must_show(Capability::Cost, "its cost")?;
        let cost = run.trace.cost.ok_or_else(|| Failure::received("no cost"))?;
        require(wanted.accepts(cost), || cost.to_string())
    })
    .needing([Need::Run])
}
