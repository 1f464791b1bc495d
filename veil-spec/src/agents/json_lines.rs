//! Agents that run once per prompt, and print one JSON event a line.

use std::collections::HashMap;

use serde_json::Value;
use tokio::process::Command;

use crate::base::failure::{Failure, Outcome};
use crate::base::shared::Shared;
use crate::base::text;
use crate::data::model::Usage;
use crate::data::trace::{Ending, Trace};
use crate::os::process::Output;
use crate::target::{Capability, Job, Session, Site};

/// Makes a trace of the events. Its ending is `Running` when no event says how the run ended.
pub(super) type Reader = fn(&[Value]) -> Trace;

/// `input` has the prompt. It goes to standard input, where it has no size limit and cannot be taken for a flag.
pub(super) async fn run(site: &Site, job: &Job, command: Command, input: &str, read: Reader) -> Outcome<Trace> {
    let mut process = site.spawn(command, input)?;
    let was_canceled = tokio::select! {
        () = process.ended() => false,
        () = job.canceled() => true,
    };
    if was_canceled {
        process.interrupt();
    }
    let mut trace = conclude(&process.finish().await?, was_canceled, read)?;
    site.state::<Totals>().leave_out_the_past(&job.session, &mut trace);
    Ok(trace)
}

fn conclude(output: &Output, was_canceled: bool, read: Reader) -> Outcome<Trace> {
    let (events, unreadable) = parse(&output.stdout);
    let mut trace = read(&events);
    trace.cut = output.cut_notice().or(unreadable.filter(|_| !was_canceled));
    match trace.ending {
        Ending::Running | Ending::Failed if was_canceled => trace.ending = Ending::Canceled,
        Ending::Running if output.succeeded() => {
            let why = trace.cut.unwrap_or_else(|| "the agent ended with no event that says how its run went".into());
            return Err(Failure::error(why).with("its last output", output.summary()));
        }
        Ending::Running | Ending::Finished if !output.succeeded() && !was_canceled => {
            trace.fail_with(output);
        }
        _ => {}
    }
    Ok(trace)
}

/// Other lines, such as a wrapper's notices, are passed over. A broken event is missing evidence.
pub(super) fn parse(stdout: &str) -> (Vec<Value>, Option<String>) {
    let mut events = Vec::new();
    let mut unreadable = None;
    let lines = stdout.trim_start_matches('\u{feff}').lines().enumerate();
    for (index, line) in lines.filter(|(_, line)| line.trim_start().starts_with('{')) {
        match serde_json::from_str(line) {
            Ok(event) => events.push(event),
            // It may be the start of a part of some value over several lines.
            Err(_) if !line.starts_with('{') => {}
            Err(error) => {
                let number = index + 1;
                let line = text::quote(line);
                unreadable.get_or_insert(format!("line {number} of the agent's output is not JSON ({error}): {line}"));
            }
        }
    }
    (events, unreadable)
}

/// The JSON value on each line that has one. The last value may go over several lines.
pub(crate) fn json_in(printed: &str) -> (Vec<Value>, Option<String>) {
    let (before, last) = printed.split_at(printed.find("\n{\n").or_else(|| printed.find("\n{\r\n")).unwrap_or(0));
    match last.trim_start_matches('\u{feff}').parse() {
        Ok(whole) => {
            let (mut values, unreadable) = parse(before);
            values.push(whole);
            (values, unreadable)
        }
        Err(_) => parse(printed),
    }
}

/// What each conversation has spent so far. These agents report running totals.
#[derive(Default)]
pub(super) struct Totals(Shared<HashMap<String, Spent>>);

#[derive(Clone, Copy, Default)]
struct Spent {
    usage: Usage,
    cost: f64,
    /// A run since then reported nothing, as an interrupted one may, so the next total has its share too.
    has_a_gap: bool,
}

impl Totals {
    pub(super) fn leave_out_the_past(&self, session: &Session, trace: &mut Trace) {
        let mut totals = self.0.lock();
        let Spent { usage: past, cost: past_cost, has_a_gap } = match session {
            Session::Resume(id) | Session::Fork(id) => totals.get(id).copied().unwrap_or_default(),
            Session::New => Default::default(),
        };
        if let Some(id) = trace.session_id.clone() {
            let spent = match trace.usage {
                Some(usage) => Spent { usage, cost: trace.cost.unwrap_or_default(), has_a_gap: false },
                None => Spent { usage: past, cost: past_cost, has_a_gap: true },
            };
            totals.insert(id, spent);
        }
        if has_a_gap {
            trace.lacks.extend([Capability::Usage, Capability::Cost].map(Capability::name));
        }
        trace.usage = trace.usage.map(|total| {
            Usage::new(total.input.saturating_sub(past.input), total.output.saturating_sub(past.output))
                .cached(total.cached.saturating_sub(past.cached))
        });
        trace.cost = trace.cost.map(|total| (total - past_cost).max(0.0));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn ended(code: i32, stdout: &str) -> Output {
        Output { code: Some(code), stdout: stdout.into(), ..Output::default() }
    }

    fn finished_if_any(events: &[Value]) -> Trace {
        Trace { ending: if events.is_empty() { Ending::Running } else { Ending::Finished }, ..Trace::default() }
    }

    #[test]
    fn only_a_final_event_with_a_clean_exit_is_a_finished_run() {
        let ending = |output, canceled| conclude(&output, canceled, finished_if_any).map(|trace| trace.ending).ok();
        assert_eq!(ending(ended(0, "\u{feff}{}\r\na notice\n"), false), Some(Ending::Finished));
        assert_eq!(ending(ended(1, "{}"), false), Some(Ending::Failed));
        assert_eq!(ending(ended(1, ""), false), Some(Ending::Failed));
        assert_eq!(ending(ended(0, "Hello"), false), None);
        assert_eq!(ending(ended(0, ""), true), Some(Ending::Canceled));
        assert_eq!(ending(ended(0, "{}"), true), Some(Ending::Finished));
    }

    #[test]
    fn a_broken_event_marks_the_trace_as_cut() {
        let trace = conclude(&ended(0, "{}\n{\"type\":"), false, finished_if_any).unwrap();
        assert!(trace.cut.unwrap().starts_with("line 2 "));
    }

    #[test]
    fn events_are_kept_if_they_are_indented_or_come_before_a_value_over_several_lines() {
        let (values, unreadable) = json_in("{\"a\":1}\n  {\"a\":2}\n{\n\"a\": 3\n}\n");
        assert_eq!((values, unreadable), ([1, 2, 3].map(|a| serde_json::json!({ "a": a })).to_vec(), None));
    }

    #[test]
    fn a_continued_conversation_reports_only_its_new_spending() {
        let totals = Totals::default();
        let id = || "a".to_owned();
        let spent = |session, input, cost| {
            let usage = Some(Usage::new(input, 0));
            let cost = Some(cost);
            let mut trace = Trace { session_id: Some(id()), usage, cost, ..Trace::default() };
            totals.leave_out_the_past(&session, &mut trace);
            (trace.usage.unwrap().input, trace.cost.unwrap())
        };
        assert_eq!(spent(Session::New, 100, 1.0), (100, 1.0));
        assert_eq!(spent(Session::Resume(id()), 250, 3.0), (150, 2.0));
        assert_eq!(spent(Session::Fork(id()), 260, 3.5), (10, 0.5));
    }

    #[test]
    fn the_run_after_one_that_reported_nothing_has_no_usage_of_its_own() {
        let totals = Totals::default();
        let lacks_usage = |usage| {
            let mut trace = Trace { session_id: Some("a".into()), usage, ..Trace::default() };
            totals.leave_out_the_past(&Session::Resume("a".into()), &mut trace);
            trace.lacks.contains(&"usage")
        };
        let some = Some(Usage::new(9, 0));
        assert_eq!([some, None, some, some].map(lacks_usage), [false, false, true, false]);
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn every_event_is_read_among_other_lines(lines in prop::collection::vec((any::<String>(), "[a-z ]*"), 0..6)) {
            let events: Vec<_> = lines.iter().map(|(text, _)| serde_json::json!({ "text": text })).collect();
            let stdout: String = events.iter().zip(&lines).map(|(event, (_, noise))| format!("{noise}\n{event}\n")).collect();
            prop_assert_eq!(parse(&stdout), (events, None));
        }
    }
}
