//! What a run does differently on GitHub Actions, and under nextest.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::reports::cannot_write;
use crate::base::text;
use crate::data::results::RunResult;
use crate::report::baseline::Comparison;
use crate::report::{console, github};

/// A run on GitHub Actions, which obeys commands in the log. It is told not to while the console
/// prints, since an agent's words may look like one.
pub(super) struct Workflow {
    resume: String,
}

impl Workflow {
    pub(super) fn detect() -> Option<Self> {
        let resume = std::env::var("GITHUB_ACTIONS").is_ok_and(|value| value == "true").then(|| text::random(24))?;
        console::print(&format!("::stop-commands::{resume}\n"));
        Some(Self { resume })
    }

    pub(super) fn refused(self, problem: &str) {
        console::print(&format!("::{}::\n{}", self.resume, github::trouble(problem)));
    }

    pub(super) fn finish(self, run: &RunResult, comparison: Option<&Comparison>) {
        let root = std::env::var_os("GITHUB_WORKSPACE").map(PathBuf::from);
        console::print(&format!("::{}::\n{}", self.resume, github::annotations(run, root.as_deref())));
        let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()) else { return };
        // Under nextest each spec is a run of its own, and a table for each would bury the failures.
        let summary = if is_under_nextest() { github::problems(run) } else { github::summary(run, comparison) };
        let file = std::fs::File::options().create(true).append(true).open(&path);
        if let Err(cause) = file.and_then(|mut file| file.write_all(summary.as_bytes())) {
            console::complain(&cannot_write(Path::new(&path), &cause));
        }
    }
}

pub(super) fn is_under_nextest() -> bool {
    std::env::var_os("NEXTEST_RUN_ID").is_some()
}
