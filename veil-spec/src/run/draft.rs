//! A run as far as it can be known without starting anything. Bad input is found here.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use regex::Regex;
use tokio::runtime::Handle;

use super::app::App;
use super::plan::{self, Entry, Offer, slips};
use super::settings::Settings;
use super::{registry, secrets, targets};
use crate::author::case;
use crate::base::{limits, text};
use crate::data::budget::{Budget, Meter};
use crate::data::config::{Config, Mode};
use crate::engine::context::RunSetup;
use crate::engine::spec::Spec;
use crate::target::ConfiguredTarget;
use crate::witness::recording::Ignored;

const PROBE_TIMEOUT: Duration = Duration::from_secs(120);

pub(crate) struct Draft<'a> {
    pub(crate) app: &'a App,
    pub(crate) settings: Settings,
    pub(crate) config: Config,
    /// The selected specs.
    pub(crate) specs: Vec<Arc<Spec>>,
    pub(crate) targets: Vec<ConfiguredTarget>,
    /// What is odd about the run as a whole, and does not stop it.
    pub(crate) warnings: Vec<String>,
}

impl<'a> Draft<'a> {
    pub(crate) fn read(app: &'a App, settings: Settings) -> Result<Self, String> {
        let config = Config::load(settings.config_file.as_deref())?;
        let targets = targets::choose(app, &settings, &config)?;
        let mut specs = if let Some(test) = &settings.test {
            registry::of_test(app.build.crate_name, test)
        } else if settings.case_paths.is_empty() {
            registry::collect(app.build.packs)?
        } else {
            case::load(&settings.case_paths)?
        };
        let has_whole_groups = settings.case_paths.iter().all(|path| path.is_dir());
        let mut warnings = match settings.test {
            // The other specs are other tests, and an entry may be for any of them.
            Some(_) => Vec::new(),
            None => slips::in_known_failures(&config, &targets, &specs, has_whole_groups),
        };
        warnings.extend(settings.selection.without_level(&specs));
        warnings.extend(targets.iter().flat_map(|target| target.slips.clone()));
        if settings.strict && !warnings.is_empty() {
            return Err(format!("--strict allows no warning: {}", warnings.join("\n")));
        }
        if let Some(agent) = &settings.agent {
            keep_cases_of(agent, &mut specs, &targets)?;
        }
        let specs = settings.selection.apply(specs)?;
        slips::refuse_in_needs(&specs, &targets)?;
        Ok(Self { app, settings, config, specs, targets, warnings })
    }

    /// A run of one spec that the user did not write.
    pub(crate) fn of_spec(app: &'a App, settings: Settings, spec: Spec) -> Result<Self, String> {
        let config = Config::load(settings.config_file.as_deref())?;
        let targets = targets::choose(app, &settings, &config)?;
        let warnings = targets.iter().flat_map(|target| target.slips.clone()).collect();
        Ok(Self { app, settings, config, specs: vec![Arc::new(spec)], targets, warnings })
    }

    /// Each selected spec on this target.
    pub(crate) fn entries(&self, target: &ConfiguredTarget) -> Vec<Entry> {
        let mode = self.settings.mode;
        let config = &self.config;
        let has_judge = !self.settings.no_judge && (config.judge.is_some() || mode == Mode::Replay);
        let has_tap = target.is_tapped(mode, config.model.is_some());
        let mut entries =
            plan::entries(&self.specs, &Offer { target: &Arc::new(target.clone()), config, mode, has_tap, has_judge });
        for entry in entries.iter_mut().filter(|_| !self.settings.runs_ignored) {
            entry.skip = entry.spec.ignored.as_ref().map(|reason| format!("ignored: {reason}")).or(entry.skip.take());
        }
        entries
    }

    /// The models, the budget and the secrets that all the specs share.
    pub(crate) fn setup(&self, runtime: Handle) -> Result<RunSetup, String> {
        let settings = &self.settings;
        let config = &self.config;
        let model =
            match (&config.model, settings.mode) {
                (Some(model), Mode::Live | Mode::Record) => {
                    Some(Arc::new(config.endpoint("model", model, settings.model.as_deref())?))
                }
                (None, Mode::Record) => return Err(
                    "--mode record needs a model to record: add [model], with `base_url` and `name`, to veil-spec.toml"
                        .to_owned(),
                ),
                (None, Mode::Live) if settings.model.is_some() => {
                    return Err("--model needs [model], with a `base_url`, in veil-spec.toml".to_owned());
                }
                (_, Mode::Scripted) if settings.model.is_some() => {
                    return Err("--model names a live model; add --mode live or --mode record".to_owned());
                }
                _ => None,
            };
        let judge = config
            .judge
            .as_ref()
            .filter(|_| !settings.no_judge && settings.mode != Mode::Replay)
            .map(|judge| config.endpoint("judge", judge, None));
        let judge = judge
            .transpose()
            .map_err(|problem| format!("{problem}\n(--no-judge runs without the judge)"))?
            .map(Arc::new);
        let pattern = |pattern: &toml::Spanned<String>| {
            Regex::new(pattern.get_ref()).map_err(|error| config.problem(pattern.span(), error))
        };
        let mut replay_ignores = Ignored::default();
        for part in &config.replay_ignores {
            replay_ignores.add(part.get_ref()).map_err(|unknown| config.problem(part.span(), unknown))?;
        }
        Ok(RunSetup {
            replay_ignores,
            is_in_a_test: false,
            mode: settings.mode,
            redactor: secrets::redactor(config, &self.targets, settings.mode, model.is_some()),
            model,
            judge,
            without_judge: settings.no_judge,
            meter: Meter::new(self.run_budget()),
            max_requests: config.max_requests.unwrap_or(limits::REQUESTS),
            probe_timeout: settings.timeout.unwrap_or_default().max(PROBE_TIMEOUT),
            volatile: config.volatile.iter().map(pattern).collect::<Result<_, _>>()?,
            hidden_variables: config.key_variables().into_iter().map(str::to_owned).collect(),
            runtime,
        })
    }

    pub(crate) fn run_budget(&self) -> Budget {
        let configured = self.config.budget.as_ref().map(|budget| *budget.get_ref()).unwrap_or_default();
        Budget { cost: self.settings.max_budget.or(configured.run_usd), tokens: configured.run_tokens }
    }

    pub(crate) fn spec_budget(&self) -> Budget {
        self.config
            .budget
            .as_ref()
            .map(|budget| Budget { cost: budget.get_ref().spec_usd, tokens: budget.get_ref().spec_tokens })
            .unwrap_or_default()
    }
}

fn keep_cases_of(wanted: &str, specs: &mut Vec<Spec>, targets: &[ConfiguredTarget]) -> Result<(), String> {
    let default = targets.first().and_then(|target| target.profile.default_agent.as_deref());
    let agents: BTreeSet<_> = specs.iter().filter_map(|spec| spec.agent().or(default)).collect();
    if !agents.contains(wanted) {
        return Err(format!("no case is for that agent: {}", text::unknown("agent", wanted, agents)));
    }
    specs.retain(|spec| spec.agent().or(default) == Some(wanted));
    Ok(())
}
