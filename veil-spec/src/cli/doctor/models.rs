//! The layers that call a real model: the one behind the agent, and the judge.

use std::sync::Arc;
use std::time::Duration;

use super::{Broken, Examined, Health, broken, exchange};
use crate::agents::veil::doctor as veil;
use crate::base::failure::{Failure, Outcome};
use crate::data::budget::{Budget, Meter};
use crate::data::config::{Config, Mode};
use crate::engine::context::{Context, RunSetup};
use crate::target::{ConfiguredTarget, Job};
use crate::witness::judge::{self, Judge, calibration};

const PATIENCE: Duration = Duration::from_secs(300);
const UNSET: &str = "set what the message names";

/// Asks the model directly first, so that its outage is not blamed on the agent.
pub(super) async fn live(config: &Config, run: &RunSetup, target: &ConfiguredTarget) -> Examined {
    let Some(table) = &config.model else { return Ok(Health::Skipped("there is no [model]")) };
    let endpoint = config.endpoint("model", table, None).map_err(broken("[model] lacks its name or its key", UNSET))?;
    let greeting = judge::greet(&endpoint).await.map_err(hidden(
        run,
        "it does not answer",
        "the fault is with the provider or [model]: check `api`, `base_url`, `name` and the key",
    ))?;
    let name = endpoint.name.clone();
    let api = endpoint.api;
    if !run.taps(target) {
        return Ok(Health::Sound(format!("{name} answers, and the target does not use it; {greeting}")));
    }
    if let Some(own) = target.profile.api.filter(|own| *own != api) {
        let mismatch =
            broken("it speaks another API than the agent", "point [model] at an endpoint with the agent's API");
        return Err(mismatch(format!("the agent speaks {own}, and [model] speaks {api}")));
    }
    let run = RunSetup { mode: Mode::Live, model: Some(Arc::new(endpoint)), ..run.clone() };
    through_agent(&run, target).await.map_err(hidden(
        &run,
        "it answers, but not through the agent",
        "the agent and this model do not get on: see that the model takes tools and streams, or try another",
    ))?;
    Ok(Health::Sound(format!("{name} answers, alone and through the agent; {}", greeting.plus(run.meter.spent()))))
}

async fn through_agent(run: &RunSetup, target: &ConfiguredTarget) -> Outcome {
    let target = Arc::new(veil::with_plain_agent(target.clone()));
    let context = Context::new(Arc::new(run.clone()), target, Budget::default(), None);
    let job = Job { prompt: "Say OK, and use no tool.".to_owned(), ..Job::default() };
    let answered = tokio::time::timeout(PATIENCE, exchange::converse(&context, job, Vec::new())).await;
    context.shut_down().await;
    context.release();
    match answered {
        Ok(Ok((reply, _))) if reply.trim().is_empty() => Err(Failure::failed("the agent's reply is empty")),
        Ok(Ok(_)) => Ok(()),
        Ok(Err(failure)) => Err(Failure::error(context.site.redactor().text(&failure.to_string()))),
        Err(_) => Err(Failure::error(format!("no answer came within {PATIENCE:?}"))),
    }
}

pub(super) async fn judge(config: &Config, run: &RunSetup) -> Examined {
    let Some(table) = &config.judge else { return Ok(Health::Skipped("there is no [judge]")) };
    let endpoint = config.endpoint("judge", table, None).map_err(broken("[judge] lacks its name or its key", UNSET))?;
    let name = endpoint.name.clone();
    let meter = Meter::default();
    let source = judge::Source::Live(Arc::new(endpoint));
    let judge = Judge { source, meter: meter.clone(), run_meter: run.meter.clone(), ..Judge::default() };
    let calibration = calibration::calibrate(&judge).await.map_err(hidden(
        run,
        "it does not answer",
        "the fault is with the provider or [judge]: check `api`, `base_url`, `name` and the key",
    ))?;
    calibration.verdict().map_err(|mut refusal| {
        refusal.details.retain(|detail| detail.label != "fix");
        broken("it gets known answers wrong", "set `name` under [judge] to a stronger model")(refusal)
    })?;
    Ok(Health::Sound(format!("{name}: {calibration}; {}", meter.spent())))
}

/// A provider may quote the key in its refusal.
fn hidden(run: &RunSetup, cause: &'static str, fix: &'static str) -> impl Fn(Failure) -> Broken {
    move |failure| broken(cause, fix)(run.redactor.text(&failure.to_string()))
}
