//! A fresh word with which the judge opens its answer. No evidence can have it, so what follows is the judge's own.

use super::answer::DECORATION;
use crate::base::text;

/// Stands for the seal in a recording, which is replayed under another.
const PLACEHOLDER: &str = "ANSWER-<seal>";

pub(super) struct Seal(String);

impl Seal {
    pub(super) fn fresh() -> Self {
        Self(format!("ANSWER-{}", text::random(8)))
    }

    pub(super) fn instruction(&self) -> String {
        format!("Open your answer with a line that has only {} on it.", self.0)
    }

    /// What follows the last line that begins with the seal.
    pub(super) fn opened<'a>(&self, answer: &'a str) -> Option<&'a str> {
        let begins_line = |at: &usize| {
            let before = answer[..*at].trim_end_matches(DECORATION);
            before.is_empty() || before.ends_with(['\n', '>'])
        };
        let at = answer.rmatch_indices(&self.0).map(|(at, _)| at).find(begins_line)?;
        let rest = answer[at + self.0.len()..].trim_start_matches(['*', '_', '`', ':', '.']).trim();
        Some(rest).filter(|rest| !rest.is_empty())
    }

    pub(super) fn remove(&self, answer: &str) -> String {
        answer.replace(&self.0, "")
    }

    pub(super) fn hide(&self, answer: &str) -> String {
        answer.replace(&self.0, PLACEHOLDER)
    }

    pub(super) fn restore(&self, recorded: &str) -> String {
        recorded.replace(PLACEHOLDER, &self.0)
    }
}
