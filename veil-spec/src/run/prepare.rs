//! From a draft to a plan and a runner.

use std::path::Path;
use std::sync::Arc;

use tokio::runtime::Handle;

use super::draft::Draft;
use super::plan::Entry;
use super::runner::{Keeper, Options, Runner, Stopper, Sweeper, evidence_root};
use super::vetting::{self, Vetted};
use super::{judge_if_needed, targets};
use crate::data::config::Endpoint;
use crate::data::event::RunEvent;
use crate::data::results::{ModelInfo, RunInfo, SpecResult, Status, TROUBLE, TargetInfo, exit_code};
use crate::engine::context::RunSetup;
use crate::witness::judge::calibration::Calibration;

/// A run that is ready to start.
pub(crate) struct Prepared {
    pub(crate) runner: Runner,
    pub(crate) plan: Vec<Entry>,
    pub(crate) info: RunInfo,
    /// How the judge did on known answers, if it was tested.
    pub(crate) calibration: Option<Calibration>,
    judge_if_needed: bool,
}

impl Prepared {
    pub(crate) async fn new(draft: &Draft<'_>, runtime: Handle, stopper: Stopper) -> Result<Self, String> {
        if draft.targets.is_empty() {
            return Err(targets::none_chosen(draft.app, &draft.config));
        }
        let setup = Arc::new(draft.setup(runtime)?);
        let Vetted { plan, calibration } = tokio::select! {
            vetted = vetting::vet(draft, &setup) => vetted.map_err(|problem| setup.redactor.text(&problem))?,
            // The report still lists each spec, as not run.
            () = stopper.interrupted() => Vetted {
                plan: draft.targets.iter().flat_map(|target| draft.entries(target)).collect(),
                calibration: None,
            },
        };
        vetting::refuse_named_case(draft, &plan)?;
        let info = info(draft, &setup, &plan);
        let runner = Runner { setup, options: options(draft), stopper, sweeper: Sweeper::new() };
        Ok(Self { runner, plan, info, calibration, judge_if_needed: draft.settings.judge_if_needed })
    }

    pub(crate) fn exit_code(&self, results: &[SpecResult]) -> u8 {
        let has_pass = results.iter().any(|result| result.status() == Status::Passed);
        match exit_code(results, self.runner.stopper.reason().as_ref()) {
            // Every spec failed, and each was excused.
            0 if self.runner.options.strict && !has_pass => TROUBLE,
            code => code,
        }
    }

    /// The results are in the plan's order.
    pub(crate) async fn run(&self, emit: &dyn Fn(RunEvent<'_>)) -> Vec<SpecResult> {
        if self.judge_if_needed {
            judge_if_needed::run(&self.runner, &self.plan, emit).await
        } else {
            self.runner.run(&self.plan, emit).await
        }
    }
}

fn options(draft: &Draft<'_>) -> Options {
    let settings = &draft.settings;
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let run_name = std::env::var("NEXTEST_RUN_ID").ok().or_else(|| settings.run_name.clone());
    Options {
        jobs: settings.jobs.unwrap_or((2 * cores).max(8)),
        // More would only make a heavy agent slow enough to time out.
        side_by_side: settings.jobs.unwrap_or(2 * cores),
        timeout: settings.timeout,
        runs: settings.runs,
        strict: settings.strict,
        fail_fast: settings.fail_fast,
        spec_budget: draft.spec_budget(),
        recordings: draft.config.folder().join(draft.config.recordings.as_deref().unwrap_or(Path::new("recordings"))),
        keeper: Some(Arc::new(Keeper::new(&evidence_root(), run_name.as_deref()))),
        project: draft.config.folder(),
        updates_prompts: settings.updates_prompts,
        keeps_passed: settings.keeps_passed,
    }
}

fn info(draft: &Draft<'_>, run: &RunSetup, plan: &[Entry]) -> RunInfo {
    let model = |endpoint: &Arc<Endpoint>| ModelInfo {
        name: endpoint.name.clone(),
        api: endpoint.api,
        endpoint: run.redactor.text(&endpoint.base_url),
    };
    let describe = |entries: &[Entry]| {
        let target = &entries[0].target;
        TargetInfo {
            name: target.name.clone(),
            version: target.version.as_deref().map(|version| run.redactor.text(version)),
            fault: target.fault.clone(),
            tapped: run.taps(target),
        }
    };
    RunInfo {
        version: env!("CARGO_PKG_VERSION").to_owned(),
        started: chrono::Utc::now().format("%Y-%m-%dT%H:%M:%SZ").to_string(),
        git_revision: None,
        mode: run.mode,
        targets: plan.chunk_by(|a, b| a.target.name == b.target.name).map(describe).collect(),
        model: run.model.as_ref().map(model),
        judge: run.judge.as_ref().map(model),
        runs: draft.settings.runs,
        warnings: draft.warnings.clone(),
    }
}

/// The commit that the working directory is on.
pub(crate) fn git_revision() -> Option<String> {
    let output = std::process::Command::new("git")
        .args(["rev-parse", "HEAD"])
        .stdin(std::process::Stdio::null())
        .output()
        .ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
