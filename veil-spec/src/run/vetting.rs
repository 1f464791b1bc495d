//! What must be true of the targets, the models and the budget before any spec starts.

use std::sync::Arc;

use super::connect::{self, Probe};
use super::draft::Draft;
use crate::data::budget::{Budget, Meter};
use crate::data::config::{Endpoint, Mode};
use crate::engine::context::RunSetup;
use crate::engine::spec::Spec;
use crate::run::plan::{self, Entry, slips};
use crate::run::runner::preflight;
use crate::target::{Capability, ConfiguredTarget};
use crate::witness::judge::calibration::{self, Calibration};
use crate::witness::judge::{self, Judge};

pub(super) struct Vetted {
    pub(super) plan: Vec<Entry>,
    pub(super) calibration: Option<Calibration>,
}

/// Makes the plan, once each target has shown what it has.
pub(super) async fn vet(draft: &Draft<'_>, run: &RunSetup) -> Result<Vetted, String> {
    for target in &draft.targets {
        refuse_early(draft, run, target)?;
    }
    let mut targets = Vec::new();
    for target in &draft.targets {
        let target = get_to_know(draft, run, target.clone())
            .await
            .map_err(|problem| format!("the target {}: {problem}", target.name))?;
        targets.push(target);
    }
    slips::refuse_in_needs(&draft.specs, &targets)?;
    let plan = targets.iter().flat_map(|target| draft.entries(target)).collect();
    if has_budget(draft, |budget| budget.cost.is_some()) {
        for (table, endpoint) in [("model", &run.model), ("judge", &run.judge)] {
            if let Some(endpoint) = endpoint {
                refuse_unpriced(table, endpoint, &run.meter).await?;
            }
        }
    }
    Ok(Vetted { plan, calibration: calibrate(draft, run).await? })
}

/// A case for another provider is skipped, unless it was asked for by name and can run nowhere.
pub(super) fn refuse_named_case(draft: &Draft<'_>, plan: &[Entry]) -> Result<(), String> {
    let filters = &draft.settings.selection.filters;
    let is_named = |spec: &Spec| filters.iter().any(|name| *name == spec.name || *name == spec.id());
    for spec in draft.specs.iter().filter(|spec| spec.case.is_some() && is_named(spec)) {
        let entries = plan.iter().filter(|entry| Arc::ptr_eq(&entry.spec, spec));
        let reasons: Option<Vec<_>> =
            entries.map(|entry| entry.skip.as_ref().filter(|_| entry.has_other_api())).collect();
        if let Some(reason) = reasons.as_ref().and_then(|reasons| reasons.first()) {
            return Err(format!("{}: {} was asked for by name, and {reason}", spec.place, spec.id()));
        }
    }
    Ok(())
}

/// Learns each target's tools and API, for a list of the specs that would be skipped. Whatever
/// goes wrong here goes wrong again when a spec runs, and is reported there.
pub(crate) async fn learn_tools(targets: &mut [ConfiguredTarget], run: &RunSetup) {
    for target in targets.iter_mut().filter(|target| target.profile.tools.is_none()) {
        if let Ok(probed) = Probe::hello(run, target).await {
            probed.fill_in(&mut target.profile);
        }
    }
}

/// Tests the judge on known answers, if the configuration asks for that.
async fn calibrate(draft: &Draft<'_>, run: &RunSetup) -> Result<Option<Calibration>, String> {
    let config = &draft.config;
    let is_wanted = config.calibrate || config.judge.as_ref().is_some_and(|judge| judge.get_ref().calibrate);
    let Some(endpoint) = run.judge.as_ref().filter(|_| is_wanted) else { return Ok(None) };
    let judge = Judge {
        source: judge::Source::Live(endpoint.clone()),
        meter: run.meter.child(Budget::default()),
        run_meter: run.meter.clone(),
        ..Judge::default()
    };
    let calibration = calibration::calibrate(&judge).await.map_err(|failure| failure.to_string())?;
    calibration.verdict().map_err(|failure| failure.to_string())?;
    Ok(Some(calibration))
}

fn refuse_early(draft: &Draft<'_>, run: &RunSetup, target: &ConfiguredTarget) -> Result<(), String> {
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
    let is_judged = |entry: &Entry| entry.spec.level == Some(5) && entry.skip.is_none();
    if run.mode.is_live()
        && run.judge.is_none()
        && !draft.settings.no_judge
        && draft.entries(target).iter().any(is_judged)
    {
        return Err("this live run has level 5 specs and no judge; add [judge] to veil-spec.toml, or pass --no-judge"
            .to_owned());
    }
    let unreported = [
        (Capability::Cost, has_budget(draft, |budget| budget.cost.is_some())),
        (Capability::Usage, has_budget(draft, |budget| budget.tokens.is_some())),
    ];
    match unreported.into_iter().find(|(capability, is_limited)| *is_limited && !is_tapped && !profile.has(*capability))
    {
        Some((capability, _)) => Err(format!(
            "the budget cannot be enforced: {name} uses its own model and does not report its {capability}; set [model], so that the tap can count"
        )),
        None => Ok(()),
    }
}

async fn get_to_know(
    draft: &Draft<'_>,
    run: &RunSetup,
    mut target: ConfiguredTarget,
) -> Result<ConfiguredTarget, String> {
    target.version = preflight::version(run, &target).await.map_err(|failure| failure.message)?;
    let model = run.model.as_ref().filter(|_| run.taps(&target));
    let wants_tools = target.profile.tools.is_none()
        && draft.entries(&target).iter().any(|entry| entry.skip.is_none() && plan::needs_tools(&entry.spec));
    if wants_tools || (model.is_some() && target.profile.api.is_none()) {
        let probed = Probe::hello(run, &target).await.map_err(|failure| {
            let hint = "no spec's stubs or variables are set then; give it defaults under `env`, or set its `api`";
            format!("it failed when it was asked to say hello, to find its tools and its API\n{failure}\nhint: {hint}")
        })?;
        probed.fill_in(&mut target.profile);
        refuse_mismatch(draft, &target, &probed)?;
    }
    match (target.profile.api, model) {
        (Some(own), Some(model)) if own != model.api => Err(format!(
            "it speaks {own}, and [model] speaks {}. The tap does not translate between APIs: point [model] at an endpoint with `api = \"{own}\"`",
            model.api
        )),
        _ => Ok(target),
    }
}

/// One missing setting would fail most of the portable suite, and bury what it finds. A few specs still run, for their
/// evidence, and so does a target whose failures are on purpose or known.
fn refuse_mismatch(draft: &Draft<'_>, target: &ConfiguredTarget, hello: &Probe) -> Result<(), String> {
    let has_known_failures = draft.config.known_failures.keys().any(|name| *name.get_ref() == target.name);
    let is_the_suite = draft.specs.iter().filter(|spec| spec.is_portable).count() >= 10;
    let mismatches = connect::mismatches(hello, target);
    if mismatches.iter().all(|setting| setting.line.is_empty())
        || !is_the_suite
        || has_known_failures
        || target.fault.is_some()
    {
        return Ok(());
    }
    Err(format!(
        "most of the portable suite would fail for one reason, so it was not run. Under [targets.{}], set:\n\n{}\n\
         `doctor` finds all that it needs. If this is a bug of the agent, run one spec to see the evidence.",
        target.name,
        connect::as_toml(&mismatches)
    ))
}

fn has_budget(draft: &Draft<'_>, is_set: fn(&Budget) -> bool) -> bool {
    [draft.run_budget(), draft.spec_budget()].iter().chain(draft.specs.iter().map(|spec| &spec.budget)).any(is_set)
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
