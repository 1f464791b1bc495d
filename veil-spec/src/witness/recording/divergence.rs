//! Showing how an agent has left its recording.

use std::path::Path;

use crate::base::failure::Failure;
use crate::base::text;

pub(super) const DIFFERS: &str = "the agent's request differs from the recorded one";
pub(super) const TOO_MANY: &str = "the agent made more requests than were recorded";
pub(super) const NEVER_MADE: &str = "the agent never made a request that was recorded";
pub(super) const NO_VERDICT: &str = "no verdict was recorded on this evidence";

pub(super) struct Divergence {
    message: &'static str,
    diff: String,
}

impl Divergence {
    pub(super) fn new(message: &'static str, recorded: &str, now: &str) -> Self {
        Self { message, diff: diff(recorded, now) }
    }

    pub(super) fn in_file(self, path: &Path) -> Failure {
        Failure::failed(self.message).with("diff", self.diff).with("recording", path.display().to_string()).with(
            "hint",
            "if the change is meant, record again with --mode record; if it differs in every run, set `volatile`",
        )
    }
}

/// `-` is what was recorded and `+` what came now. A long line is shown from near where it differs.
fn diff(recorded: &str, now: &str) -> String {
    let diff = similar::TextDiff::configure().timeout(std::time::Duration::from_secs(1)).diff_lines(recorded, now);
    let mut lines = vec!["- recorded, + now".to_owned()];
    for group in diff.grouped_ops(2) {
        for operation in &group {
            let changes: Vec<_> = diff.iter_changes(operation).collect();
            let first = |tag| changes.iter().find(|change| change.tag() == tag).map_or("", |change| change.value());
            let common = first(similar::ChangeTag::Delete)
                .chars()
                .zip(first(similar::ChangeTag::Insert).chars())
                .take_while(|(a, b)| a == b)
                .count();
            let skipped = if common > 160 { common - 60 } else { 0 };
            lines.extend(changes.iter().take(20).map(|change| {
                let rest: String = change.value().trim_end_matches('\n').chars().skip(skipped).collect();
                format!("{} {}{}", change.tag(), if skipped > 0 { "…" } else { "" }, text::clip(&rest, 240))
            }));
        }
    }
    lines.truncate(40);
    lines.join("\n")
}
