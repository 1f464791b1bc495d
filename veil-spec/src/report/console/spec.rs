//! One spec's result: a line for a pass, and for a failure all that is needed to understand it.

use std::path::Path;

use anstyle::Style;

use super::{BAD, GOOD, LABEL, QUIET, Rerun, UNSURE, paint, seconds};
use crate::base::failure::Failure;
use crate::base::place::Place;
use crate::base::text::{clip, printable};
use crate::data::results::{CheckResult, RunInfo, SpecResult, Status, StepResult};
use crate::report::{level, source};

pub(crate) fn render(result: &SpecResult, info: &RunInfo, rerun: Rerun<'_>) -> String {
    let mut block = Block { text: headline(result, info), spec: result };
    block.attempts();
    for warning in &result.outcome.warnings {
        block.line(2, &super::warning(warning));
    }
    if let Some(reason) = &result.known_failure {
        match result.status() {
            Status::Passed => {
                block.field(2, "fixed", "it is listed as a known failure, and passed; remove it from [known_failures]")
            }
            Status::Failed => block.field(2, "known", reason),
            _ => {}
        }
    }
    let explained = if result.status().is_bad() {
        Some(&result.outcome)
    } else {
        result.attempts.iter().find(|attempt| attempt.status.is_bad())
    };
    if let Some(attempt) = explained {
        attempt.steps.iter().for_each(|step| block.step(step));
        if let Some(problem) = &attempt.problem {
            let mut lines = problem.message.lines();
            block.line(2, &format!("{} {}", paint(BAD, "✗"), printable(lines.next().unwrap_or("the evidence"))));
            let place = attempt
                .problem_place
                .as_ref()
                .or(Some(&result.place).filter(|_| !attempt.steps.iter().any(|step| step.status.is_bad())));
            block.evidence(place, &Failure { message: lines.collect::<Vec<_>>().join("\n"), ..problem.clone() });
        }
    }
    if let Some(kept) = &explained.unwrap_or(&result.outcome).kept {
        let here = std::env::current_dir().unwrap_or_default();
        block.field(2, "kept", &format!(" {}", kept.strip_prefix(here).unwrap_or(kept).join(Path::new("")).display()));
    }
    if explained.is_some() {
        block.field(2, "rerun", &rerun(&result.id, &result.target));
        return format!("\n{}\n", block.text);
    }
    block.text
}

pub(in crate::report) fn label(result: &SpecResult) -> (Style, &'static str) {
    match (result.status(), result.known_failure.is_some()) {
        (Status::Failed, true) => (UNSURE, "KNOWN"),
        (Status::Passed, true) => (BAD, "FIXED"),
        (Status::Passed, _) if result.flaky => (UNSURE, "FLAKY"),
        (Status::Failed, _) if result.flaky => (BAD, "FLAKY"),
        (Status::Passed, _) => (GOOD, "PASS"),
        (Status::Failed, _) => (if result.non_blocking { UNSURE } else { BAD }, "FAIL"),
        (Status::Error, _) => (if result.non_blocking { UNSURE } else { BAD }, "ERROR"),
        (Status::Skipped | Status::NotReached, _) => (UNSURE, "SKIP"),
    }
}

fn headline(result: &SpecResult, info: &RunInfo) -> String {
    let (outcome, (style, label)) = (&result.outcome, label(result));
    let target = info.targets.iter().find(|target| target.name == result.target);
    let mut parts = Vec::new();
    match result.status() {
        Status::Skipped | Status::NotReached => {
            parts.extend(outcome.problem.iter().map(|problem| problem.message.clone()))
        }
        Status::Passed => {
            let mut reasons: Vec<_> = outcome
                .checks()
                .filter(|check| check.status == Status::Skipped)
                .filter_map(|check| Some(check.problem.as_ref()?.message.as_str()))
                .collect();
            let skipped = crate::base::text::count(reasons.len(), "check");
            reasons.sort_unstable();
            reasons.dedup();
            let reached = level(result);
            parts.push(if reasons.is_empty() {
                reached
            } else {
                format!("{reached}, {skipped} skipped: {}", reasons.join(", "))
            });
            parts.push(seconds(outcome.duration_ms));
            parts.extend(outcome.leaked.then(|| "a process that it left running was ended".to_owned()));
        }
        Status::Failed | Status::Error => {
            let mode = if target.is_some_and(|target| !target.tapped) {
                "its own model".to_owned()
            } else {
                info.mode.to_string()
            };
            parts.extend([level(result), format!("target {}, {mode}", result.target)]);
            parts.extend(result.non_blocking.then(|| "non-blocking".to_owned()));
        }
    }
    if info.targets.len() > 1 && !result.status().is_bad() {
        parts.push(format!("target {}", result.target));
    }
    if info.calls_a_real_model() && result.status() != Status::Skipped && outcome.spend != Default::default() {
        parts.push(outcome.spend.to_string());
    }
    format!("{} {}  {}\n", paint(style, format!("{label:5}")), printable(&result.id), paint(QUIET, parts.join("  ")))
}

struct Block<'a> {
    text: String,
    spec: &'a SpecResult,
}

impl Block<'_> {
    /// The text must be painted or printable already.
    fn line(&mut self, indent: usize, text: &str) {
        self.text += &format!("{:indent$}{text}\n", "");
    }

    fn field(&mut self, indent: usize, label: &str, text: &str) {
        for (index, line) in text.lines().take(60).enumerate() {
            let lead =
                if index == 0 { paint(LABEL, format!("{label}:")) } else { " ".repeat(label.chars().count() + 1) };
            self.line(indent, &format!("{lead} {}", printable(&clip(line, 1500))));
        }
    }

    fn attempts(&mut self) {
        let result = self.spec;
        if result.attempts.is_empty() {
            return;
        }
        self.field(
            2,
            "attempts",
            &result.attempts.iter().map(|attempt| attempt.status.word()).collect::<Vec<_>>().join(", "),
        );
        if let Some(rate) = &result.rate {
            let [share, low, high] =
                [rate.rate, rate.interval[0], rate.interval[1]].map(|share| format!("{:.0}%", share * 100.0));
            let ks = std::collections::BTreeSet::from([2, 3, rate.attempts as usize]);
            let pass_k: Vec<_> =
                ks.into_iter().filter_map(|k| Some(format!("pass^{k} {:.2}", rate.pass_k.get(k - 1)?))).collect();
            self.field(
                2,
                "rate",
                &format!(
                    "{} of {} passed, {share} (95% Wilson interval {low} to {high}), {}",
                    rate.passes,
                    rate.attempts,
                    pass_k.join(", ")
                ),
            );
        }
    }

    fn step(&mut self, step: &StepResult) {
        let name = printable(&step.name);
        if step.status == Status::Passed {
            self.line(2, &format!("{} {name}", paint(GOOD, "✓")));
        } else if let Some(problem) = &step.problem {
            self.line(2, &format!("{} {name}", paint(BAD, "✗")));
            self.evidence(Some(&step.place), problem);
        }
        step.checks.iter().for_each(|check| self.check(&name, check));
        for request in &step.stub_requests {
            self.field(4, "stub", &format!("{} {}", request.kind, request.text));
        }
    }

    fn check(&mut self, step: &str, check: &CheckResult) {
        match (check.status, &check.problem) {
            (Status::Failed | Status::Error, Some(problem)) => {
                self.line(2, &format!("{} {step} › {}", paint(BAD, "✗"), printable(&check.name)));
                self.evidence(Some(&check.place), problem);
            }
            (Status::Skipped, Some(problem)) => {
                self.line(2, &paint(QUIET, format!("· {}  skipped: {}", check.name, problem.message)))
            }
            (Status::NotReached, _) => self.line(2, &paint(QUIET, format!("· {}  not reached", check.name))),
            _ => {}
        }
    }

    fn evidence(&mut self, place: Option<&Place>, problem: &Failure) {
        if let Some(place) = place {
            self.line(4, &format!("{} {}", paint(LABEL, "-->"), printable(&place.to_string())));
            if let Some(source) = source::line(place, self.spec) {
                self.line(
                    4,
                    &format!("{} {}", paint(LABEL, format!("{} |", place.line)), printable(&clip(&source, 200))),
                );
            }
        }
        for line in problem.message.lines().take(60) {
            self.line(4, &printable(&clip(line, 1500)));
        }
        problem.details.iter().for_each(|detail| self.field(4, &detail.label, &detail.text));
    }
}
