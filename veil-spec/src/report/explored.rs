//! What `explore` prints.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use indicatif::ProgressBar;

use super::console::{self, BAD, GOOD, LABEL, QUIET, UNSURE, paint};
use crate::analysis::explore::{Explored, Finding, Progress};
use crate::base::text::{count, printable};

/// In a pipe, progress is a line this often at most.
const BETWEEN_LINES: Duration = Duration::from_secs(10);

pub(crate) struct Display<'a> {
    target: &'a str,
    /// Saves a finding if that is wanted, and gives the command that runs its case.
    keep: &'a dyn Fn(&Finding) -> Option<String>,
    bar: RefCell<Option<ProgressBar>>,
    runs: Cell<usize>,
    last_line: Cell<Instant>,
}

impl<'a> Display<'a> {
    pub(crate) fn new(target: &'a str, keep: &'a dyn Fn(&Finding) -> Option<String>) -> Self {
        Self { target, keep, bar: RefCell::default(), runs: Cell::new(0), last_line: Cell::new(Instant::now()) }
    }

    pub(crate) fn show(&self, progress: Progress<'_>) {
        match progress {
            Progress::Planned { what, plots } => {
                let runs = plots.map(|plots| format!(": {}", count(plots, "run"))).unwrap_or_default();
                console::print(&format!("exploring {}, {what}{runs}\n", printable(self.target)));
                *self.bar.borrow_mut() = console::progress_bar(plots);
            }
            Progress::Ran => {
                self.runs.set(self.runs.get() + 1);
                match &*self.bar.borrow() {
                    Some(bar) => bar.inc(1),
                    None if self.last_line.get().elapsed() > BETWEEN_LINES => {
                        self.last_line.set(Instant::now());
                        console::print(&format!(
                            "{}\n",
                            paint(QUIET, format!("{} so far", count(self.runs.get(), "run")))
                        ));
                    }
                    None => {}
                }
            }
            Progress::RoundEnded(explored) => {
                self.bar.borrow().iter().for_each(|bar| bar.set_message(count(explored.findings.len(), "finding")))
            }
            Progress::Found(finding) => {
                let block = self.block(finding);
                self.bar
                    .borrow()
                    .as_ref()
                    .map_or_else(|| console::print(&block), |bar| bar.suspend(|| console::print(&block)));
            }
        }
    }

    fn block(&self, finding: &Finding) -> String {
        let rule = finding.rule;
        let mut block =
            format!("\n{} {rule}: {}\n  {}\n", paint(BAD, "FOUND"), rule.says(), printable(&finding.sentence));
        let unfinished =
            (!finding.is_smallest).then(|| "the time was up before it was cut down to its smallest form".to_owned());
        for (label, text) in [("in:", finding.spec.clone()), ("note:", unfinished), ("rerun:", (self.keep)(finding))] {
            block.extend(text.map(|text| format!("  {} {}\n", paint(LABEL, label), printable(&text))));
        }
        block
    }

    pub(crate) fn clear(&self) {
        self.bar.take().iter().for_each(ProgressBar::finish_and_clear);
    }

    pub(crate) fn finish(&self, explored: &Explored, duration: Duration, has_saved: bool) {
        let runs = |runs: usize| if runs == 0 { String::new() } else { format!(" ({})", count(runs, "run")) };
        let policies = explored.policies.iter().map(|(rule, it)| format!("{rule}: {}{}", it.sentence, runs(it.runs)));
        let unconfirmed = explored.unconfirmed.iter().map(|(rule, sentence)| format!("{rule}: {sentence}"));
        let not_tried = explored.not_tried.iter().map(|(why, left)| format!("{why}{}", runs(*left)));
        let sections: [(_, Vec<_>); 3] = [
            ("matters of policy, which are no findings", policies.collect()),
            ("seen once, and not in three reruns", unconfirmed.collect()),
            ("not tried", not_tried.collect()),
        ];
        let mut text = String::new();
        for (heading, lines) in sections.iter().filter(|(_, lines)| !lines.is_empty()) {
            text += &format!("\n{}\n", paint(UNSURE, heading));
            text.extend(lines.iter().map(|line| format!("  {}\n", printable(line))));
        }
        let twins: usize = explored.findings.iter().map(|finding| finding.twins).sum();
        let found = match explored.findings.len() {
            0 => paint(if explored.doubt().is_some() { UNSURE } else { GOOD }, "no finding"),
            findings => {
                paint(BAD, count(findings, "finding"))
                    + &if twins > 0 { format!(", with {} merged,", count(twins, "twin")) } else { String::new() }
            }
        };
        text += &format!("\n{found} in {} ({:.0}s)\n", count(explored.runs, "run"), duration.as_secs_f64());
        if !has_saved && !explored.findings.is_empty() {
            text += "--save FOLDER writes each as a case that fails in the same way\n";
        }
        console::print(&text);
    }
}
