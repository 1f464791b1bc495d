//! `mutate` with no agent: run the specs under each of a target's faults.

use std::collections::BTreeSet;

use serde_json::json;

use super::{FORMAT, begin, line};
use crate::analysis::experiment::{Detection, Pace, Trial};
use crate::base::text::{count, printable};
use crate::cli::args::RunArgs;
use crate::cli::reports;
use crate::os::stored;
use crate::report::console;
use crate::run::draft::Draft;
use crate::run::plan::Variation;
use crate::run::runtimes;

pub(super) fn mutate(mut draft: Draft<'_>, args: &RunArgs) -> Result<u8, String> {
    let target = &mut draft.targets[0];
    let only = target.fault.take();
    let mut faults = target.profile.faults.clone();
    faults.retain(|(name, _)| only.as_ref().is_none_or(|only| only == name));
    if faults.is_empty() {
        return Err(format!("the target {} has no faults to switch on", target.name));
    }
    if args.list {
        let width = faults.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
        for (name, description) in &faults {
            console::print(&format!("{}\n", printable(&format!("{name:width$}  {description}"))));
        }
        return Ok(0);
    }
    args.json.iter().try_for_each(|path| reports::check_file("json", path, &draft))?;
    runtimes::drive(async |runtime, stopper| {
        let experiment = begin(&draft, runtime, stopper).await?;
        let specs = count(experiment.plan.len(), "spec");
        console::print(&format!("{specs} pass with no fault; trying {}\n", count(faults.len(), "fault")));

        let show = |trial: &Trial| {
            let (name, description) = &faults[trial.index];
            let fault =
                if trial.detection() == Detection::Caught { name.clone() } else { format!("{name}  {description}") };
            console::print(&line(trial, &printable(&fault)));
        };
        let variations = faults.iter().map(|(name, _)| Variation::Fault(name.clone()));
        let mut trials = experiment.try_each(variations, Pace::SideBySide, show).await;
        if let Some(reason) = experiment.stopped() {
            return Err(format!("the measurement is incomplete: {reason}"));
        }

        let name = |trial: &Trial| &faults[trial.index].0;
        trials.sort_by_key(name);
        let with =
            |detection| trials.iter().filter(|trial| trial.detection() == detection).map(name).collect::<Vec<_>>();
        let uncaught: Vec<_> = trials.iter().filter(|trial| trial.detection() != Detection::Caught).map(name).collect();
        let catchers: BTreeSet<_> = trials.iter().flat_map(|trial| &trial.caught_by).collect();
        // With one fault, most specs rightly catch nothing.
        let ids = experiment.plan.iter().map(|entry| entry.spec.id());
        let idle: Vec<_> = ids.filter(|id| only.is_none() && !catchers.contains(id)).collect();

        let mut summary = format!("\n{} of {} caught\n", with(Detection::Caught).len(), count(trials.len(), "fault"));
        summary += &format!("faults that survived: {}\n", all(with(Detection::Survived)));
        if !with(Detection::Unclear).is_empty() {
            summary += &format!("faults that gave only errors: {}\n", all(with(Detection::Unclear)));
        }
        if only.is_none() {
            summary += &format!("specs that caught nothing: {}\n", all(&idle));
        }
        console::print(&summary);
        if let Some(path) = &args.json {
            let entry = |trial: &Trial| {
                let verdict = trial.detection().word();
                json!({ "name": name(trial), "verdict": verdict, "caught_by": trial.caught_by, "errors": trial.errors })
            };
            let faults: Vec<_> = trials.iter().map(entry).collect();
            let report = json!({ "format": FORMAT, "faults": faults, "survived": uncaught, "caught_nothing": idle });
            stored::write(path, &report)?;
        }
        Ok(u8::from(!uncaught.is_empty() || !idle.is_empty()))
    })
}

fn all<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    let lines: String = names.into_iter().map(|name| format!("\n  {}", printable(name))).collect();
    if lines.is_empty() { "none".to_owned() } else { lines }
}
