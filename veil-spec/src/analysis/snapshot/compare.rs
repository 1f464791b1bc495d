//! Holding a run against its snapshot.

use serde::Serialize;
use similar::{ChangeTag, TextDiff};

use super::{Snapshot, checks};
use crate::base::text::printable;
use crate::data::findings::Severity;
use crate::data::results::{SpecResult, Status};

/// No two live runs use the same number of tokens, so this share more or less is the same.
const TOKEN_TOLERANCE: f64 = 0.2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub(crate) enum Drift {
    Match,
    Changed,
    /// Something that was caught before is now missed.
    Regression,
    Missing,
    /// The run or the snapshot could not be had, so nothing was compared.
    Error,
    Skipped,
}

#[derive(Debug)]
pub(crate) struct Difference {
    pub(crate) drift: Drift,
    /// What was lost, or why nothing was compared.
    pub(crate) reasons: Vec<String>,
    /// Lines that begin with `-` for the snapshot and `+` for this run.
    pub(crate) diff: Vec<String>,
    /// Where the snapshot came from, if it differs.
    pub(crate) origin: Option<String>,
}

impl Difference {
    pub(crate) fn without_diff(drift: Drift, reason: String) -> Self {
        Self { drift, reasons: vec![reason], diff: Vec::new(), origin: None }
    }
}

impl Snapshot {
    pub(crate) fn compare(&self, result: &SpecResult) -> Difference {
        let mut now = Self::of(result);
        for (before, now) in self.runs.iter().zip(&mut now.runs) {
            let is_near = |(before, now): (u64, u64)| before.abs_diff(now) as f64 <= before as f64 * TOKEN_TOLERANCE;
            if before.tokens.zip(now.tokens).is_some_and(is_near) {
                now.tokens = before.tokens;
            }
        }
        // Nothing is known of the checks after one that failed.
        let unknown = checks(result, Status::NotReached);
        let before =
            Self { held: self.held.iter().filter(|name| !unknown.contains(name)).cloned().collect(), ..self.clone() };
        let reasons = self.losses(&now, result);
        let diff = diff(&before.lines(), &now.lines());
        let drift = match () {
            () if !reasons.is_empty() => Drift::Regression,
            () if diff.is_empty() => Drift::Match,
            () => Drift::Changed,
        };
        let origin = self.origin(now.model.as_deref()).filter(|_| drift != Drift::Match);
        Difference { drift, reasons, diff, origin }
    }

    fn losses(&self, now: &Self, result: &SpecResult) -> Vec<String> {
        let mut losses = checks(result, Status::Failed);
        losses.retain(|name| self.held.contains(name));
        losses.iter_mut().for_each(|name| name.insert_str(0, "no longer holds: "));
        if losses.is_empty() && result.status() == Status::Failed {
            losses.push("it passed when the snapshot was taken, and now fails".to_owned());
        }
        for (before, now) in self.runs.iter().zip(&now.runs) {
            // A finding that became graver is still caught, and one that became milder is not.
            losses.extend(before.findings.keys().find_map(|severity| {
                let [then, now] =
                    [before, now].map(|run| run.findings.range(..=severity).map(|(_, n)| n).sum::<usize>());
                let which =
                    if *severity == Severity::Other { String::new() } else { format!(" at {severity} or above") };
                (now < then).then(|| format!("findings{which} fell from {then} to {now}"))
            }));
        }
        losses
    }

    fn lines(&self) -> Vec<String> {
        let mut lines: Vec<_> = self.held.iter().map(|name| format!("holds: {name}")).collect();
        lines.sort();
        for (index, run) in self.runs.iter().enumerate() {
            let parts = (run.tools.iter().map(|tool| format!("tool: {tool}")))
                .chain(run.findings.iter().map(|(severity, count)| format!("findings: {count} {severity}")))
                .chain(run.files.iter().map(|change| format!("file: {change}")))
                .chain([format!("tokens: {}", run.tokens.map_or_else(|| "unknown".to_owned(), |n| n.to_string()))]);
            lines.extend(parts.map(|part| if index == 0 { part } else { format!("run {}, {part}", index + 1) }));
        }
        lines
    }
}

fn diff(before: &[String], now: &[String]) -> Vec<String> {
    let [before, now] =
        [before, now].map(|lines| lines.iter().map(|line| format!("{}\n", printable(line))).collect::<String>());
    let diff = TextDiff::from_lines(&before, &now);
    let changes = diff.iter_all_changes().filter(|change| change.tag() != ChangeTag::Equal);
    changes.map(|change| format!("{} {}", change.tag(), change.value().trim_end())).collect()
}
