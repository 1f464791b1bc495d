//! What the user asks of a run, as plain values.

use std::path::PathBuf;
use std::time::Duration;

use crate::data::config::Mode;
use crate::run::plan::Selection;

#[derive(Clone, Default)]
pub(crate) struct Settings {
    pub(crate) selection: Selection,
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
}

impl Settings {
    /// Whether some specs of a group may have been left out.
    pub(crate) fn narrows(&self) -> bool {
        self.selection.narrows() || self.agent.is_some()
    }
}
