//! The results of checks, steps, specs and runs. They are also the JSON report, so a field that is
//! added here needs a default, and none is ever removed.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::base::failure::{Failure, Kind};
use crate::base::place::Place;
use crate::base::redact::Redactor;
use crate::data::budget::Spend;
use crate::data::config::Mode;
use crate::data::model::Usage;

pub(crate) const REPORT_FORMAT: u32 = 1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Status {
    Passed,
    Failed,
    Error,
    #[default]
    Skipped,
    /// For a step or a check only: something before it failed.
    NotReached,
}

impl Status {
    pub(crate) fn of(failure: Option<&Failure>) -> Self {
        failure.map_or(Self::Passed, |failure| match failure.kind {
            Kind::Failed => Self::Failed,
            Kind::Error => Self::Error,
            Kind::Skipped => Self::Skipped,
        })
    }

    pub(crate) fn is_bad(self) -> bool {
        matches!(self, Self::Failed | Self::Error)
    }

    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Error => "error",
            Self::Skipped => "skipped",
            Self::NotReached => "not reached",
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct CheckResult {
    pub(crate) name: String,
    pub(crate) status: Status,
    /// 0 for a check that was made unasked.
    pub(crate) level: u8,
    pub(crate) place: Place,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) problem: Option<Failure>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) judgement: Option<Box<Judgement>>,
}

/// What a judge said.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Judgement {
    pub(crate) passed: bool,
    pub(crate) reason: String,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) scores: BTreeMap<String, u8>,
    pub(crate) spend: Spend,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct StepResult {
    pub(crate) name: String,
    pub(crate) status: Status,
    pub(crate) place: Place,
    pub(crate) duration_ms: u64,
    pub(crate) checks: Vec<CheckResult>,
    /// What went wrong outside any check.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) problem: Option<Failure>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) run: Option<Box<RunRecord>>,
    /// What the stubs were asked during the step. A line's kind is the stub's variable.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) stub_requests: Vec<Line>,
}

/// The three witnesses of one chat or task. Long texts are shortened, except the reply.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct RunRecord {
    pub(crate) agent: String,
    pub(crate) prompt: String,
    pub(crate) reply: String,
    pub(crate) ending: crate::data::trace::Ending,
    /// The tools called, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) tools: Vec<String>,
    /// What the runtime says.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) events: Vec<Line>,
    /// What the model was sent, sub-agents' requests among the rest in order of arrival.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) requests: Vec<RequestRecord>,
    /// Each path with `+`, `~` or `-` before it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) files_changed: Vec<String>,
    /// Why the reply or the list of files is not whole.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) cut: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) usage: Option<Usage>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) cost: Option<f64>,
}

/// One event or message: its kind or role, and its text.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Line {
    pub(crate) kind: String,
    pub(crate) text: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct RequestRecord {
    pub(crate) agent: String,
    /// Numbers the conversations of a step; 0 is the step's own.
    pub(crate) conversation: usize,
    /// Only the messages that no earlier request of the step had.
    pub(crate) sent: Vec<Line>,
    pub(crate) answered: Vec<Line>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) usage: Option<Usage>,
}

/// One run of a spec.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Attempt {
    pub(crate) status: Status,
    /// The deepest check that held.
    pub(crate) level_reached: u8,
    pub(crate) duration_ms: u64,
    pub(crate) spend: Spend,
    pub(crate) steps: Vec<StepResult>,
    /// What went wrong outside any step, or why the spec was skipped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) problem: Option<Failure>,
    /// Where that was, if not at the spec itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) problem_place: Option<Place>,
    /// A program ended, and left a process behind that held its output open.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) leaked: bool,
    /// What the spec asked for and did not get, although it could go on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) warnings: Vec<String>,
    /// The live or recorded model behind the tap.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) model: Option<String>,
    pub(crate) kept: Option<PathBuf>,
    /// For what a report adds, such as a line of the spec's source.
    #[serde(skip)]
    pub(crate) redactor: Redactor,
}

impl Attempt {
    /// An attempt that was decided before it started.
    pub(crate) fn unstarted(why: Failure) -> Self {
        Self { status: Status::of(Some(&why)), problem: Some(why), ..Self::default() }
    }

    pub(crate) fn checks(&self) -> impl Iterator<Item = &CheckResult> {
        self.steps.iter().flat_map(|step| &step.checks)
    }

    /// The first thing that went wrong: its name, its place and its evidence.
    pub(crate) fn first_problem(&self) -> Option<(String, Option<&Place>, &Failure)> {
        let in_steps = self.steps.iter().filter(|step| step.status.is_bad()).find_map(|step| {
            let check = step.checks.iter().find(|check| check.status.is_bad());
            let of_check = check.and_then(|check| {
                Some((format!("{} › {}", step.name, check.name), Some(&check.place), check.problem.as_ref()?))
            });
            of_check.or_else(|| Some((step.name.clone(), Some(&step.place), step.problem.as_ref()?)))
        });
        in_steps.or_else(|| self.problem.as_ref().map(|problem| (String::new(), self.problem_place.as_ref(), problem)))
    }
}

/// How often a spec passed, when it ran a fixed number of times.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Rate {
    pub(crate) passes: u32,
    pub(crate) attempts: u32,
    pub(crate) rate: f64,
    /// The Wilson score interval, at 95%.
    pub(crate) interval: [f64; 2],
    /// The chance that k attempts all pass, for k from 1 up.
    pub(crate) pass_k: Vec<f64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct SpecResult {
    pub(crate) id: String,
    pub(crate) group: String,
    pub(crate) level: u8,
    pub(crate) target: String,
    pub(crate) description: String,
    pub(crate) place: Place,
    /// The verdict, with the steps of the attempt that explains it and the time and spend of all.
    #[serde(flatten)]
    pub(crate) outcome: Attempt,
    /// Each attempt, when there were several.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) attempts: Vec<Attempt>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) rate: Option<Box<Rate>>,
    /// Some attempts passed and some failed.
    #[serde(default)]
    pub(crate) flaky: bool,
    #[serde(default)]
    pub(crate) non_blocking: bool,
    /// The configuration's reason for expecting this spec to fail.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) known_failure: Option<String>,
    /// The run was stopped before this spec could start or end.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) not_run: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) rerun: Option<String>,
    /// Where to start looking for `place.file`.
    #[serde(skip)]
    pub(crate) source_folder: Option<&'static str>,
}

impl SpecResult {
    pub(crate) fn status(&self) -> Status {
        self.outcome.status
    }

    /// Whether a report should draw the eye to it, even if it leaves the run green.
    pub(crate) fn is_notable(&self) -> bool {
        self.status().is_bad() || self.flaky || !self.outcome.warnings.is_empty()
    }

    /// Whether it makes the run red.
    pub(crate) fn blocks(&self) -> bool {
        self.counts_as().is_some_and(Status::is_bad)
    }

    /// What this result means for the exit code; `None` when it does not bear on it.
    pub(crate) fn counts_as(&self) -> Option<Status> {
        match (self.status(), self.known_failure.is_some()) {
            (Status::Skipped | Status::NotReached, _) | (Status::Failed, true) => None,
            (Status::Passed, true) => Some(Status::Failed),
            (Status::Failed | Status::Error, _) if self.non_blocking => None,
            (status, _) => Some(status),
        }
    }
}

/// What is needed to compare two runs.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct RunInfo {
    pub(crate) version: String,
    pub(crate) started: String,
    pub(crate) git_revision: Option<String>,
    pub(crate) mode: Mode,
    pub(crate) targets: Vec<TargetInfo>,
    pub(crate) model: Option<ModelInfo>,
    pub(crate) judge: Option<ModelInfo>,
    /// `--runs`; null when each spec had its own number of attempts.
    pub(crate) runs: Option<u32>,
    /// About the run as a whole. A spec has its own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) warnings: Vec<String>,
}

impl RunInfo {
    pub(crate) fn calls_a_real_model(&self) -> bool {
        self.mode.is_live() || self.judge.is_some()
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct TargetInfo {
    pub(crate) name: String,
    pub(crate) version: Option<String>,
    pub(crate) fault: Option<String>,
    /// Whether the agent's model was the tap, and not its own.
    pub(crate) tapped: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct ModelInfo {
    pub(crate) name: String,
    pub(crate) api: crate::data::model::Api,
    pub(crate) endpoint: String,
}

/// Why a run ended before all of its specs had.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Stop {
    Interrupted,
    Terminated,
    FailFast,
    Budget(String),
}

impl std::fmt::Display for Stop {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Interrupted => f.write_str("the run was interrupted"),
            Self::Terminated => f.write_str("the run was told to terminate"),
            Self::FailFast => f.write_str("--fail-fast ended the run"),
            Self::Budget(why) => write!(f, "the run's budget ended it: {why}"),
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct RunResult {
    pub(crate) format: u32,
    #[serde(flatten)]
    pub(crate) info: RunInfo,
    pub(crate) duration_ms: u64,
    pub(crate) spend: Spend,
    pub(crate) stopped: Option<Stop>,
    pub(crate) exit_code: u8,
    pub(crate) specs: Vec<SpecResult>,
}

impl RunResult {
    /// Why the run is red although no spec counts against it.
    pub(crate) fn lack_of_passes(&self) -> Option<&'static str> {
        let is_excused = |spec: &SpecResult| spec.counts_as().is_none();
        let has_run = self.specs.iter().any(|spec| spec.status() == Status::Failed);
        let why =
            if has_run { "no spec passed, which --strict does not allow" } else { "nothing ran, so nothing passed" };
        (self.exit_code != 0 && self.specs.iter().all(is_excused) && (self.stopped.is_none() || !has_run))
            .then_some(why)
    }
}

/// The exit code for bad usage or input, and for anything else that is neither a pass nor a failure.
pub(crate) const TROUBLE: u8 = 2;

/// The one place where results become an exit code.
pub(crate) fn exit_code(specs: &[SpecResult], stopped: Option<&Stop>) -> u8 {
    let any = |status| specs.iter().any(|spec| spec.counts_as() == Some(status));
    let something_ran = specs.iter().any(|spec| matches!(spec.status(), Status::Passed | Status::Failed));
    match stopped {
        Some(Stop::Interrupted) => 130,
        Some(Stop::Terminated) => 143,
        Some(Stop::Budget(_)) => TROUBLE,
        _ if any(Status::Failed) => 1,
        _ if any(Status::Error) || !something_ran => TROUBLE,
        _ => 0,
    }
}
