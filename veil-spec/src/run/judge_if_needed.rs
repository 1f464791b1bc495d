//! `--judge-if-needed`: the judge is paid only for an agent whose plain cases went wrong.

use std::collections::HashMap;
use std::sync::Arc;

use crate::data::event::RunEvent;
use crate::data::results::{SpecResult, Status};
use crate::engine::context::RunSetup;
use crate::run::plan::Entry;
use crate::run::runner::Runner;

/// Why a case that only the judge can decide is skipped.
pub(crate) const SPARED: &str = "--judge-if-needed: this agent's plain cases passed";

/// The results are in the plan's order.
pub(super) async fn run(runner: &Runner, plan: &[Entry], emit: &dyn Fn(RunEvent<'_>)) -> Vec<SpecResult> {
    let is_judged = |entry: &Entry| entry.spec.case.is_some() && entry.spec.level == Some(5);
    let (judged, plain): (Vec<_>, Vec<_>) = plan.iter().cloned().enumerate().partition(|(_, entry)| is_judged(entry));
    let mut results = run_part(runner, plain, emit).await;
    let mut is_sound = HashMap::new();
    // A plain case that was skipped has not passed, so it does not stand in for the judge.
    for (position, result) in &results {
        *is_sound.entry(agent_on_target(&plan[*position])).or_insert(true) &= result.status() == Status::Passed;
    }
    let (mut spared, needed): (Vec<_>, Vec<_>) =
        judged.into_iter().partition(|(position, _)| is_sound.get(&agent_on_target(&plan[*position])) == Some(&true));
    for (_, entry) in
        spared.iter_mut().filter(|(_, entry)| entry.spec.case.as_ref().is_some_and(|case| case.is_only_judged))
    {
        entry.skip.get_or_insert_with(|| SPARED.to_owned());
    }
    results.extend(run_part(runner, needed, emit).await);
    // A case that has other checks too still runs, for those.
    let setup = Arc::new(RunSetup { without_judge: true, ..RunSetup::clone(&runner.setup) });
    results.extend(run_part(&Runner { setup, ..runner.clone() }, spared, emit).await);
    results.sort_by_key(|(position, _)| *position);
    results.into_iter().map(|(_, result)| result).collect()
}

async fn run_part(runner: &Runner, part: Vec<(usize, Entry)>, emit: &dyn Fn(RunEvent<'_>)) -> Vec<(usize, SpecResult)> {
    let (positions, entries): (Vec<_>, Vec<_>) = part.into_iter().unzip();
    positions.into_iter().zip(runner.run(&entries, emit).await).collect()
}

fn agent_on_target(entry: &Entry) -> (&str, Option<&str>) {
    (&entry.target.name, entry.spec.agent().or(entry.target.profile.default_agent.as_deref()))
}
