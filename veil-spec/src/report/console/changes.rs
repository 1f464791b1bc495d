//! The lines that `--baseline` adds.

use super::{BAD, GOOD, QUIET, UNSURE, paint};
use crate::base::text::count;
use crate::report::baseline::{Comparison, Shift};

pub(crate) fn render(comparison: &Comparison) -> String {
    let mut text = match comparison.changes.len() {
        0 => "\nno change since the baseline\n".to_owned(),
        changes => format!("\n{} since the baseline\n", count(changes, "change")),
    };
    for change in &comparison.changes {
        let style = match change.shift {
            Shift::NewlyFails => BAD,
            Shift::NewlyPasses => GOOD,
            Shift::NoLongerRuns | Shift::CostsMore => UNSURE,
        };
        let words = paint(style, format!("{:14}", change.shift.words()));
        text += &format!("  {words} {}  {}\n", change.title, paint(QUIET, &change.detail));
    }
    comparison.notes.iter().fold(text, |text, note| format!("{text}  {}\n", paint(QUIET, format!("note: {note}"))))
}
