//! Snapshots: the structure of a spec's runs, without their prose.

mod assessment;
mod compare;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

pub(crate) use self::assessment::Assessment;
pub(crate) use self::compare::Drift;
use crate::data::findings::{self, Severity};
use crate::data::results::{RunRecord, SpecResult, Status};
use crate::os::stored;

const FORMAT: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Snapshot {
    format: u32,
    spec: String,
    /// The day on which it was taken. The earliest snapshots have none.
    #[serde(default)]
    date: Option<String>,
    /// `None` for a script, or for an agent's own model.
    #[serde(default)]
    model: Option<String>,
    /// The checks that held, which name the patterns that matched.
    held: Vec<String>,
    runs: Vec<Outline>,
}

/// The structure of one chat or task.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Outline {
    tools: Vec<String>,
    findings: BTreeMap<Severity, usize>,
    files: Vec<String>,
    tokens: Option<u64>,
}

impl Snapshot {
    pub(crate) fn of(result: &SpecResult) -> Self {
        let runs = result.outcome.steps.iter().filter_map(|step| step.run.as_deref()).map(Outline::of).collect();
        Self {
            format: FORMAT,
            spec: result.id.clone(),
            date: Some(chrono::Utc::now().format("%Y-%m-%d").to_string()),
            model: result.outcome.model.clone(),
            held: checks(result, Status::Passed),
            runs,
        }
    }

    /// When it was taken, and with which model. `now` is this run's.
    fn origin(&self, now: Option<&str>) -> Option<String> {
        let mut text = format!("the snapshot is from {}", self.date.as_ref()?);
        text.extend(self.model.iter().map(|model| format!(", with the model {model}")));
        text.extend(now.filter(|now| self.model.as_deref() != Some(now)).map(|now| format!("; this run used {now}")));
        Some(text)
    }

    /// `None` when there is none.
    pub(crate) fn read(path: &Path) -> Result<Option<Self>, String> {
        if path.symlink_metadata().is_err() {
            return Ok(None);
        }
        stored::read(path, "snapshot", FORMAT).map(Some)
    }

    pub(crate) fn write(&self, path: &Path) -> Result<(), String> {
        stored::write(path, self)
    }
}

impl Outline {
    fn of(run: &RunRecord) -> Self {
        let mut counts = BTreeMap::new();
        for finding in findings::read(&run.reply).unwrap_or_default() {
            *counts.entry(finding.severity).or_default() += 1;
        }
        let tokens = run.usage.map(|usage| usage.total());
        Self { tools: run.tools.clone(), findings: counts, files: run.files_changed.clone(), tokens }
    }
}

/// The names of the checks that were asked for, and ended so.
fn checks(result: &SpecResult, status: Status) -> Vec<String> {
    let ended_so = result.outcome.checks().filter(|check| check.level > 0 && check.status == status);
    ended_so.map(|check| without_markers(&check.name)).collect()
}

/// A marker, such as `NOTE_k3f9x2ab`, is another word in every run.
fn without_markers(name: &str) -> String {
    static MARKER: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"(?-u)([A-Z0-9]_)[a-z2-9]{8}\b").ok());
    MARKER.as_ref().map_or(name.into(), |marker| marker.replace_all(name, "${1}…")).into_owned()
}
