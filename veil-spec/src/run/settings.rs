//! What the user asks of a run, as plain values.

use std::path::PathBuf;
use std::time::Duration;

use crate::data::config::Mode;
use crate::run::plan::Selection;

#[derive(Clone, Default)]
pub(crate) struct Settings {
    pub(crate) selection: Selection,
    /// The one spec to run, by its name as a test of Rust's own harness.
    pub(crate) test: Option<String>,
    /// Case files and folders, which take the place of the Rust specs.
    pub(crate) case_paths: Vec<PathBuf>,
    /// Keeps only the cases of this agent.
    pub(crate) agent: Option<String>,

    /// With none, the default target is used.
    pub(crate) targets: Vec<String>,
    pub(crate) config_file: Option<PathBuf>,
    pub(crate) mode: Mode,
    /// In place of the name under `[model]`.
    pub(crate) model: Option<String>,
    pub(crate) no_judge: bool,
    pub(crate) judge_if_needed: bool,
    /// One of the target's own bugs, to switch on.
    pub(crate) fault: Option<String>,

    pub(crate) jobs: Option<usize>,
    pub(crate) timeout: Option<Duration>,
    pub(crate) runs: Option<u32>,
    /// In US dollars.
    pub(crate) max_budget: Option<f64>,
    pub(crate) strict: bool,
    pub(crate) fail_fast: bool,
    pub(crate) keeps_passed: bool,
    pub(crate) runs_ignored: bool,
    pub(crate) updates_prompts: bool,
    /// Names the folder of evidence, where several runs share one.
    pub(crate) run_name: Option<String>,
}

impl Settings {
    /// Whether some specs of a group may have been left out.
    pub(crate) fn narrows(&self) -> bool {
        self.selection.narrows() || self.agent.is_some()
    }
}
