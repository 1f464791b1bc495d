//! From the flags and the configuration to a plan and a runner. Bad input is found here, before
//! any spec starts.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use regex::Regex;
use tokio::runtime::Handle;

use super::args::RunArgs;
use super::{App, targets};
use crate::base::limits;
use crate::data::budget::{Budget, Meter};
use crate::data::config::{Config, Endpoint, Mode};
use crate::data::results::{ModelInfo, RunInfo, TargetInfo};
use crate::engine::context::RunSetup;
use crate::engine::spec::Spec;
use crate::run::plan::{self, Entry, Offer, Selection};
use crate::run::runner::{Keeper, Options, Runner, Stopper, Sweeper};
use crate::target::ConfiguredTarget;

/// All that can be known without starting anything.
pub(super) struct Request<'a> {
    pub(super) app: &'a App,
    pub(super) args: &'a RunArgs,
    pub(super) config: Config,
    pub(super) specs: Vec<Arc<Spec>>,
    pub(super) targets: Vec<ConfiguredTarget>,
}

/// A run that is ready to start.
pub(super) struct Prepared {
    pub(super) runner: Runner,
    pub(super) plan: Vec<Entry>,
    pub(super) info: RunInfo,
}

impl<'a> Request<'a> {
    pub(super) fn read(app: &'a App, args: &'a RunArgs) -> Result<Self, String> {
        let config = Config::load(args.config.as_deref())?;
        let targets = targets::choose(app, args, &config)?;
        let selection = Selection {
            filters: &args.filters,
            exact: args.harness.exact,
            skips: &args.skips,
            groups: &args.groups,
            level: args.level,
            max_level: args.max_level,
            may_be_empty: app.build.is_test,
        };
        let specs = selection.apply(args.cases.specs(app, &targets)?)?;
        Ok(Self { app, args, config, specs, targets })
    }

    /// Each selected spec on this target.
    pub(super) fn entries(&self, target: &Arc<ConfiguredTarget>) -> Vec<Entry> {
        let mode = self.args.mode;
        let config = &self.config;
        let has_judge = !self.args.no_judge && (config.judge.is_some() || mode == Mode::Replay);
        let offer = Offer { target, config, mode, has_tap: target.is_tapped(mode, config.model.is_some()), has_judge };
        plan::entries(&self.specs, &offer, config)
    }

    pub(super) async fn prepare(&self, runtime: Handle, stopper: Stopper) -> Result<Prepared, String> {
        if self.targets.is_empty() {
            return Err(targets::none_chosen(self.app, &self.config));
        }
        let run = Arc::new(self.setup(runtime)?);
        let plan = tokio::select! {
            plan = self.vet(&run) => plan.map_err(|problem| run.redactor.text(&problem))?,
            () = stopper.interrupted() => self.targets.iter().flat_map(|target| self.entries(&Arc::new(target.clone()))).collect(),
        };
        self.refuse_named_case(&plan)?;
        let info = self.info(&run, &plan);
        let runner = Runner { setup: run, options: self.options(), stopper, sweeper: Sweeper::new() };
        Ok(Prepared { runner, plan, info })
    }

    pub(super) fn setup(&self, runtime: Handle) -> Result<RunSetup, String> {
        let args = self.args;
        let config = &self.config;
        let model =
            match (&config.model, args.mode) {
                (Some(model), Mode::Live | Mode::Record) => {
                    Some(Arc::new(config.endpoint("model", model, args.model.as_deref())?))
                }
                (None, Mode::Record) => return Err(
                    "--mode record needs a model to record: add [model], with `base_url` and `name`, to veil-spec.toml"
                        .to_owned(),
                ),
                (None, Mode::Live) if args.model.is_some() => {
                    return Err("--model needs [model], with a `base_url`, in veil-spec.toml".to_owned());
                }
                (_, Mode::Scripted) if args.model.is_some() => {
                    return Err("--model names a live model; add --mode live or --mode record".to_owned());
                }
                _ => None,
            };
        let judge = config
            .judge
            .as_ref()
            .filter(|_| !args.no_judge && args.mode != Mode::Replay)
            .map(|judge| config.endpoint("judge", judge, None));
        let judge = judge
            .transpose()
            .map_err(|problem| format!("{problem}\n(--no-judge runs without the judge)"))?
            .map(Arc::new);
        let pattern = |pattern: &toml::Spanned<String>| {
            Regex::new(pattern.get_ref()).map_err(|error| config.problem(pattern.span(), error))
        };
        Ok(RunSetup {
            mode: args.mode,
            redactor: self.redactor(model.is_some()),
            model,
            judge,
            without_judge: args.no_judge,
            meter: Meter::new(self.run_budget()),
            max_requests: config.max_requests.unwrap_or(limits::REQUESTS),
            volatile: config.volatile.iter().map(pattern).collect::<Result<_, _>>()?,
            hidden_variables: config.key_variables().into_iter().map(str::to_owned).collect(),
            runtime,
        })
    }

    pub(super) fn run_budget(&self) -> Budget {
        let configured = self.config.budget.as_ref().map(|budget| *budget.get_ref()).unwrap_or_default();
        Budget { cost: self.args.max_budget.or(configured.run_usd), tokens: configured.run_tokens }
    }

    pub(super) fn spec_budget(&self) -> Budget {
        self.config
            .budget
            .as_ref()
            .map(|budget| Budget { cost: budget.get_ref().spec_usd, tokens: budget.get_ref().spec_tokens })
            .unwrap_or_default()
    }

    fn options(&self) -> Options {
        let args = self.args;
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Options {
            jobs: args.jobs.map_or((2 * cores).max(8), usize::from),
            timeout: args.timeout,
            runs: args.runs,
            strict: args.strict,
            fail_fast: args.fail_fast,
            spec_budget: self.spec_budget(),
            recordings: self.config.folder().join(self.config.recordings.as_deref().unwrap_or(Path::new("recordings"))),
            keeper: Some(Arc::new(Keeper::new(&evidence_root(), std::env::var("NEXTEST_RUN_ID").ok().as_deref()))),
            keeps_passed: args.keep,
        }
    }

    fn info(&self, run: &RunSetup, plan: &[Entry]) -> RunInfo {
        let model = |endpoint: &Arc<Endpoint>| ModelInfo {
            name: endpoint.name.clone(),
            api: endpoint.api,
            endpoint: endpoint.base_url.clone(),
        };
        let describe = |entries: &[Entry]| {
            let target = &entries[0].target;
            TargetInfo {
                name: target.name.clone(),
                version: target.version.clone(),
                fault: target.fault.clone(),
                tapped: run.taps(target),
            }
        };
        RunInfo {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            started: jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string(),
            git_revision: None,
            mode: run.mode,
            targets: plan.chunk_by(|a, b| a.target.name == b.target.name).map(describe).collect(),
            model: run.model.as_ref().map(model),
            judge: run.judge.as_ref().map(model),
            runs: self.args.runs,
        }
    }
}

/// `veil-spec` in Cargo's target folder, or in `target` here when Cargo did not start us.
pub(super) fn evidence_root() -> PathBuf {
    let of_binary = || {
        let binary = std::env::current_exe().ok().filter(|_| std::env::var_os("CARGO_MANIFEST_DIR").is_some())?;
        let target = binary.ancestors().find(|folder| folder.join("CACHEDIR.TAG").is_file())?;
        std::env::current_dir().ok()?.starts_with(target.parent()?).then(|| target.to_owned())
    };
    let root = std::env::var_os("VEIL_SPEC_EVIDENCE")
        .map(PathBuf::from)
        .unwrap_or_else(|| of_binary().unwrap_or_else(|| "target".into()).join("veil-spec"));
    std::path::absolute(&root).unwrap_or(root)
}
