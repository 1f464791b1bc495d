//! `mutate`: run the specs under each of a target's faults, to measure what they catch.

use std::collections::BTreeSet;
use std::sync::Arc;

use futures::{FutureExt, StreamExt};
use serde_json::json;

use super::args::RunArgs;
use super::prepare::{Prepared, Request};
use super::{App, engine};
use crate::base::text::{count, printable};
use crate::data::results::{SpecResult, Status};
use crate::os::stored;
use crate::report::console::{self, BAD, GOOD, QUIET, paint};
use crate::run::plan::Entry;
use crate::run::runner::Runner;
use crate::target::ConfiguredTarget;
use crate::witness::check::listed;

const FORMAT: u32 = 1;

#[derive(clap::Args)]
pub(super) struct MutateArgs {
    /// With --agent: the file of its instructions, as a path in the workspace
    #[arg(long, value_name = "PATH", requires = "agent")]
    instructions: Option<String>,
    #[command(flatten)]
    run: RunArgs,
}

/// What the specs made of one fault, or of one change to an agent's instructions.
pub(super) struct Notice {
    /// Only a failure counts. An error says that the spec could not tell.
    pub(super) caught_by: Vec<String>,
    pub(super) errors: Vec<String>,
}

pub(super) fn mutate(app: &App, MutateArgs { instructions, run: args }: &MutateArgs) -> Result<u8, String> {
    if let Some(agent) = &args.cases.agent {
        return super::cases::mutate(app, args, agent, instructions.as_deref());
    }
    let mut request = Request::read(app, args)?;
    let [target] = &mut request.targets[..] else {
        return Err("`mutate` works on exactly one target; name it with --target".to_owned());
    };
    let only = target.fault.take();
    let mut faults = target.profile.faults.clone();
    faults.retain(|(name, _)| only.as_ref().is_none_or(|only| only == name));
    if faults.is_empty() {
        return Err(format!("the target {} has no faults to switch on", target.name));
    }
    if args.list {
        let width = faults.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
        faults.iter().for_each(|(name, description)| {
            console::print(&format!("{}\n", printable(&format!("{name:width$}  {description}"))))
        });
        return Ok(0);
    }
    args.json.iter().try_for_each(|path| stored::check_writable(path))?;
    engine::drive(async |runtime, stopper| {
        let mut prepared = request.prepare(runtime, stopper).await?;
        let plan = baseline(&request, &prepared).await?;
        console::print(&format!(
            "{} pass with no fault; trying {}\n",
            count(plan.len(), "spec"),
            count(faults.len(), "fault")
        ));
        prepared.runner.options.keeper = None;
        // Several faults at once, since a spec that catches one often waits for something that never comes.
        let at_once = prepared.runner.options.jobs;
        prepared.runner.options.jobs = if faults.len() > 1 { 2 } else { at_once };
        let hunts = futures::stream::iter(&faults).map(|(fault, description)| {
            hunt(&prepared.runner, &plan, fault, description).map(move |hunt| (fault, hunt))
        });
        let mut hunts: Vec<_> = hunts.buffer_unordered(at_once).collect().await;
        if let Some(reason) = prepared.runner.stopper.reason() {
            return Err(format!("the measurement is incomplete: {reason}"));
        }
        hunts.sort_by_key(|(fault, _)| *fault);
        let catchers: BTreeSet<_> = hunts.iter().flat_map(|(_, hunt)| &hunt.caught_by).collect();
        let survivors: Vec<_> =
            hunts.iter().filter(|(_, hunt)| hunt.caught_by.is_empty()).map(|(fault, _)| *fault).collect();
        // With one fault, most specs rightly catch nothing.
        let idle: Vec<_> =
            plan.iter().map(|entry| entry.spec.id()).filter(|id| only.is_none() && !catchers.contains(id)).collect();
        let mut summary = format!("\n{} of {} caught\n", hunts.len() - survivors.len(), count(hunts.len(), "fault"));
        summary += &format!("faults that survived: {}\n", all(survivors.iter().copied()));
        summary.extend(only.is_none().then(|| format!("specs that caught nothing: {}\n", all(&idle))));
        console::print(&summary);
        if let Some(path) = &args.json {
            let faults: Vec<_> = hunts
                .iter()
                .map(|(fault, hunt)| json!({ "name": fault, "caught_by": hunt.caught_by, "errors": hunt.errors }))
                .collect();
            let report = json!({ "format": FORMAT, "faults": faults, "survived": survivors, "caught_nothing": idle });
            stored::write(path, &report)?;
        }
        Ok(u8::from(!survivors.is_empty() || !idle.is_empty()))
    })
}

/// The specs that pass when nothing is mutated. One that fails anyway would catch everything.
pub(super) async fn baseline(
    request: &Request<'_>,
    Prepared { runner, plan, info }: &Prepared,
) -> Result<Vec<Entry>, String> {
    let results = runner.run(plan, &|_| {}).await;
    let broken: Vec<_> = results.iter().filter(|result| result.counts_as().is_some_and(Status::is_bad)).collect();
    for result in &broken {
        console::print(&console::render_spec(result, info, &|id, target| request.rerun_command(id, target)));
    }
    let passing: Vec<_> = plan
        .iter()
        .zip(&results)
        .filter(|(_, result)| result.status() == Status::Passed)
        .map(|(entry, _)| entry.clone())
        .collect();
    match runner.stopper.reason() {
        Some(reason) => Err(format!("nothing was measured: {reason}")),
        None if !broken.is_empty() => {
            Err(format!("nothing was measured, as {} did not pass before any mutation", count(broken.len(), "spec")))
        }
        None if passing.is_empty() => Err("nothing was measured, as no selected spec runs on this target".to_owned()),
        None => Ok(passing),
    }
}

/// Runs the plan on a target that has something wrong with it.
pub(super) async fn rerun_on(runner: &Runner, plan: &[Entry], target: Arc<ConfiguredTarget>) -> Notice {
    let faulty: Vec<_> = plan.iter().map(|entry| Entry { target: target.clone(), ..entry.clone() }).collect();
    let results = runner.run(&faulty, &|_| {}).await;
    let with = |status| {
        results.iter().filter(|result| result.status() == status).map(|result: &SpecResult| result.id.clone()).collect()
    };
    Notice { caught_by: with(Status::Failed), errors: with(Status::Error) }
}

async fn hunt(runner: &Runner, plan: &[Entry], fault: &str, description: &str) -> Notice {
    let target =
        Arc::new(ConfiguredTarget { fault: Some(fault.to_owned()), ..ConfiguredTarget::clone(&plan[0].target) });
    let hunt = rerun_on(runner, plan, target).await;
    let errors =
        if hunt.errors.is_empty() { String::new() } else { format!("; errors in {}", listed(&hunt.errors, ", ", "")) };
    console::print(&match &hunt.caught_by[..] {
        _ if runner.stopper.reason().is_some() => String::new(),
        [] => format!(
            "{} {}  {}\n",
            paint(BAD, "SURVIVED"),
            printable(fault),
            printable(&format!("{description}{errors}"))
        ),
        specs => format!(
            "{}   {}  {}\n",
            paint(GOOD, "CAUGHT"),
            printable(fault),
            paint(QUIET, format!("by {}{errors}", listed(specs, ", ", "")))
        ),
    });
    hunt
}

fn all<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    let lines: String = names.into_iter().map(|name| format!("\n  {}", printable(name))).collect();
    if lines.is_empty() { "none".to_owned() } else { lines }
}
