//! One attempt, step by step, with the three witnesses of each chat or task side by side.

use askama::Template;

use crate::base::place::Place;
use crate::base::text::clip;
use crate::data::budget::dollars;
use crate::data::model::Usage;
use crate::data::results::{Attempt, RequestRecord, RunRecord, SpecResult, Status};
use crate::report::{console, source};

#[derive(Template)]
#[template(path = "report/timeline.html")]
pub(super) struct Timeline<'a> {
    spec: &'a SpecResult,
    attempt: &'a Attempt,
}

impl askama::filters::HtmlSafe for Timeline<'_> {}

/// Requests of one conversation, each with its number in order of arrival.
struct Thread<'a> {
    /// The sub-agent's name; `None` for the step's own agent.
    sub_agent: Option<&'a str>,
    requests: Vec<(usize, &'a RequestRecord)>,
}

pub(super) fn of<'a>(spec: &'a SpecResult, attempt: &'a Attempt) -> Timeline<'a> {
    Timeline { spec, attempt }
}

impl Timeline<'_> {
    fn source_line(&self, place: &Place) -> Option<String> {
        source::line(place, self.spec).map(|line| clip(line.trim(), 200).into_owned())
    }
}

/// A sub-agent's whole conversation stands where it began, although others may have run beside it.
fn threads(run: &RunRecord) -> Vec<Thread<'_>> {
    let mut threads: Vec<Thread<'_>> = Vec::new();
    for (number, request) in (1..).zip(&run.requests) {
        let is_same = |thread: &&mut Thread<'_>| thread.requests[0].1.conversation == request.conversation;
        let sub_agent = (request.conversation != 0).then_some(request.agent.as_str());
        match threads.iter_mut().find(is_same).filter(|_| sub_agent.is_some()) {
            Some(thread) => thread.requests.push((number, request)),
            None => threads.push(Thread { sub_agent, requests: vec![(number, request)] }),
        }
    }
    threads
}

/// The start of a text that is too long to show unasked.
fn preview(text: &str) -> Option<String> {
    let is_long = text.chars().nth(240).is_some() || text.lines().nth(5).is_some();
    is_long.then(|| clip(&text.lines().take(3).collect::<Vec<_>>().join("\n"), 140).into_owned())
}

/// What happened to a file, and its path.
fn file_change(change: &str) -> (&'static str, &str) {
    let kinds = [('+', "added"), ('-', "removed"), ('~', "changed")];
    kinds.into_iter().find_map(|(sign, word)| Some((word, change.strip_prefix(sign)?))).unwrap_or(("changed", change))
}

fn tokens(usage: &Usage) -> String {
    let cached = if usage.cached > 0 { format!(" ({} cached)", usage.cached) } else { String::new() };
    format!("{} tokens in{cached}, {} out", usage.input, usage.output)
}

fn class(status: &Status) -> String {
    status.word().replace(' ', "-")
}

fn mark(status: &Status) -> char {
    match status {
        Status::Passed => '✓',
        Status::Failed => '✗',
        Status::Error => '!',
        Status::Skipped | Status::NotReached => '·',
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sub_agents_that_ran_side_by_side_are_each_shown_whole() {
        let request = |conversation| RequestRecord { conversation, agent: "w".into(), ..RequestRecord::default() };
        let run = RunRecord { requests: [0, 1, 2, 1, 0, 2].map(request).to_vec(), ..RunRecord::default() };
        let shape =
            |thread: &Thread<'_>| (thread.sub_agent.is_some(), thread.requests.iter().map(|(n, _)| *n).collect());
        let shapes: Vec<(bool, Vec<_>)> = threads(&run).iter().map(shape).collect();
        assert_eq!(shapes, [(false, vec![1]), (true, vec![2, 4]), (true, vec![3, 6]), (false, vec![5])]);
    }
}
