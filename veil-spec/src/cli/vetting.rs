//! What must be true of the targets, the models and the budget before any spec starts.

use std::sync::Arc;

use super::prepare::Request;
use crate::data::budget::{Budget, Meter};
use crate::data::config::{Endpoint, Mode};
use crate::engine::context::RunSetup;
use crate::report::console;
use crate::run::plan::{self, Entry};
use crate::run::runner::preflight;
use crate::target::{Capability, ConfiguredTarget};
use crate::witness::judge::{self, Judge, calibration};

impl Request<'_> {
    /// The plan, once each target has shown what it has.
    pub(super) async fn vet(&self, run: &RunSetup) -> Result<Vec<Entry>, String> {
        let mut plan = Vec::new();
        for target in &self.targets {
            self.refuse_early(run, target)?;
        }
        for target in &self.targets {
            let target = self
                .get_to_know(run, target.clone())
                .await
                .map_err(|problem| format!("the target {}: {problem}", target.name))?;
            plan.extend(self.entries(&Arc::new(target)));
        }
        if self.has_budget(|budget| budget.cost.is_some()) {
            for (table, endpoint) in [("model", &run.model), ("judge", &run.judge)] {
                if let Some(endpoint) = endpoint {
                    refuse_unpriced(table, endpoint, &run.meter).await?;
                }
            }
        }
        let calibrates =
            self.config.calibrate || self.config.judge.as_ref().is_some_and(|judge| judge.get_ref().calibrate);
        if let Some(endpoint) = run.judge.as_ref().filter(|_| calibrates) {
            let judge = Judge {
                source: judge::Source::Live(endpoint.clone()),
                meter: run.meter.child(Budget::default()),
                run_meter: run.meter.clone(),
                ..Judge::default()
            };
            let calibration = calibration::calibrate(&judge).await.map_err(|failure| failure.to_string())?;
            calibration.verdict().map_err(|failure| failure.to_string())?;
            console::print(&format!("the judge is calibrated: {calibration}\n"));
        }
        Ok(plan)
    }

    fn refuse_early(&self, run: &RunSetup, target: &ConfiguredTarget) -> Result<(), String> {
        let name = &target.name;
        let profile = &target.profile;
        let is_tapped = run.taps(target);
        if !is_tapped && matches!(run.mode, Mode::Record | Mode::Replay) {
            return Err(format!(
                "--mode {} needs the tap, and {name} is an attached server with a model of its own",
                run.mode
            ));
        }
        if !is_tapped && !profile.has_own_model {
            return Err(format!(
                "{name} has no model of its own: add [model], with `base_url` and `name`, to veil-spec.toml"
            ));
        }
        let is_judged = |entry: &Entry| entry.spec.level == 5 && entry.skip.is_none();
        if run.mode.is_live()
            && run.judge.is_none()
            && !self.args.no_judge
            && self.entries(&Arc::new(target.clone())).iter().any(is_judged)
        {
            return Err(
                "this live run has level 5 specs and no judge; add [judge] to veil-spec.toml, or pass --no-judge"
                    .to_owned(),
            );
        }
        let unreported = [
            (Capability::Cost, self.has_budget(|budget| budget.cost.is_some())),
            (Capability::Usage, self.has_budget(|budget| budget.tokens.is_some())),
        ];
        match unreported
            .into_iter()
            .find(|(capability, is_limited)| *is_limited && !is_tapped && !profile.has(*capability))
        {
            Some((capability, _)) => Err(format!(
                "the budget cannot be enforced: {name} uses its own model and does not report its {capability}; set [model], so that the tap can count"
            )),
            None => Ok(()),
        }
    }

    async fn get_to_know(&self, run: &RunSetup, mut target: ConfiguredTarget) -> Result<ConfiguredTarget, String> {
        target.version = preflight::version(run, &target).await.map_err(|failure| failure.message)?;
        let model = run.model.as_ref().filter(|_| run.taps(&target));
        let wants_tools = target.profile.tools.is_none()
            && self
                .entries(&Arc::new(target.clone()))
                .iter()
                .any(|entry| entry.skip.is_none() && plan::needs_tools(&entry.spec));
        if wants_tools || (model.is_some() && target.profile.api.is_none()) {
            let probed = preflight::probe(run, &target).await.map_err(|failure| {
                format!("it failed when it was asked to say hello, to find its tools and its API\n{failure}")
            })?;
            target.profile.api = target.profile.api.or(probed.api);
            target.profile.tools.get_or_insert(probed.tools);
        }
        match (target.profile.api, model) {
            (Some(own), Some(model)) if own != model.api => Err(format!(
                "it speaks {own}, and [model] speaks {}. The tap does not translate between APIs: point [model] at an endpoint with `api = \"{own}\"`",
                model.api
            )),
            _ => Ok(target),
        }
    }

    fn has_budget(&self, is_set: fn(&Budget) -> bool) -> bool {
        [self.run_budget(), self.spec_budget()].iter().chain(self.specs.iter().map(|spec| &spec.budget)).any(is_set)
    }
}

/// With no prices set, one tiny request shows whether the provider states its costs.
async fn refuse_unpriced(table: &str, endpoint: &Endpoint, meter: &Meter) -> Result<(), String> {
    if endpoint.prices.is_some() {
        return Ok(());
    }
    let spend = judge::greet(endpoint).await.map_err(|failure| format!("[{table}]: {failure}"))?;
    meter.add(spend);
    let unpriced = || {
        format!(
            "the budget cannot be enforced: the price of {} is unknown. Set `input_price` and `output_price` under [{table}], in US dollars per million tokens",
            endpoint.name
        )
    };
    spend.cost.map(drop).ok_or_else(unpriced)
}
