//! Getting to know the agent, and choosing the plots for it.

use std::time::{Duration, Instant};

use serde_json::json;
use tokio::sync::Semaphore;

use super::generate::{Generator, Known};
use super::plot::Plot;
use super::stage::Stage;
use super::{Explored, Explorer, Progress, Wishes, sweep};
use crate::author::case;
use crate::base::text::count;
use crate::engine::spec::Spec;
use crate::run::prepare::Prepared;
use crate::target::Capability;

const LEAST_PATIENCE: Duration = Duration::from_secs(10);
/// The agent may be silent for this many times as long as its undisturbed run took.
const PATIENCE_FACTOR: u32 = 8;
/// With no limit given, this many mixed plots follow those in which each variation comes once.
const USUAL_MIXES: usize = 100;
const USUAL_TIME: Duration = Duration::from_secs(600);

/// What stands in the plan when no spec is swept.
pub(crate) fn greeting() -> Result<Spec, String> {
    case::from_text("cases: [{ name: greeting, chat: Say hello., rules: all }]")
}

/// Sweeps the plan's specs if `sweeps`, and else makes conversations up.
pub(crate) async fn explore(
    prepared: &Prepared,
    wishes: &Wishes,
    sweeps: bool,
    show: &dyn Fn(Progress<'_>),
) -> Result<Explored, String> {
    let mut runner = prepared.runner.clone();
    runner.options.keeper = None;
    runner.options.timeout = None;
    let entry = prepared.plan.first().ok_or("no spec is selected")?.clone();
    if !runner.setup.plays_scripts(&entry.target) {
        return Err(format!(
            "{} has a model of its own, and `explore` must be its model; give it a `tap_port`",
            entry.target.name
        ));
    }
    let streams = entry.target.profile.has(Capability::Stream);
    let usual = json!({ "agent": wishes.agent, "streamed": streams.then_some(true) });
    let patience = wishes.patience.unwrap_or(runner.setup.probe_timeout);
    let room = Semaphore::new(runner.options.side_by_side.max(1));
    let time = wishes.time.or(wishes.runs.is_none().then_some(USUAL_TIME));
    let stage = Stage { runner, entry, usual, patience, room };
    let deadline = time.map(|time| Instant::now() + time);
    let mut explorer = Explorer { stage, wishes, deadline, explored: Explored::default(), show };
    let outcome = if sweeps { explorer.sweep(prepared).await } else { explorer.generate().await };
    explorer.stage.runner.sweeper.finished().await;
    outcome.map(|()| explorer.explored)
}

impl Explorer<'_> {
    async fn sweep(&mut self, prepared: &Prepared) -> Result<(), String> {
        let prepare = async |entry| (entry, sweep::prepare(&self.stage, entry).await);
        let mut plots = Vec::new();
        let (mut specs, mut slowest) = (0, Duration::ZERO);
        let all = futures::future::join_all(prepared.plan.iter().map(prepare)).await;
        for (entry, swept) in all {
            match swept {
                Ok(swept) => {
                    specs += 1;
                    slowest = slowest.max(swept.duration);
                    swept
                        .left_out
                        .iter()
                        .for_each(|why| self.explored.leave_out(format!("{}: {why}", entry.spec.id()), 0));
                    plots.extend(swept.plots);
                }
                Err(sweep::Refusal::Unfit(why)) => self.explored.leave_out(format!("{}: {why}", entry.spec.id()), 0),
                Err(sweep::Refusal::Broken(why)) => {
                    return Err(format!(
                        "nothing was explored, as {} does not pass undisturbed: {why}",
                        entry.spec.id()
                    ));
                }
            }
        }
        let has = |plot: &Plot, name: &String| plot.has_all(std::slice::from_ref(name));
        let only = &self.wishes.only;
        plots.retain(|plot| only.is_empty() || only.iter().any(|name| has(plot, name)));
        for name in only.iter().filter(|name| !plots.iter().any(|plot| has(plot, name))) {
            self.explored.leave_out(format!("--vary {name} fits no point of these specs"), 0);
        }
        // So that a sweep which is cut short has tried some of everything.
        fastrand::Rng::with_seed(self.wishes.seed).shuffle(&mut plots);
        self.set_pace(slowest);
        (self.show)(Progress::Planned {
            what: &format!("sweeping {}", count(specs, "spec")),
            plots: Some(plots.len()),
        });
        let mut plots = plots.into_iter();
        let left = self.run(&mut plots).await + plots.len();
        self.note_cut_short(left);
        Ok(())
    }

    async fn generate(&mut self) -> Result<(), String> {
        let first = self.stage.play_plot(&Plot::default(), false).await?;
        let known = Known::from(&first, &self.stage).map_err(|why| format!("nothing was explored: {why}"))?;
        self.set_pace(Duration::from_millis(first.attempt.duration_ms));
        let mut generator = Generator::new(known, self.wishes)?;
        generator.left_out().into_iter().for_each(|why| self.explored.leave_out(why, 0));
        let mut once = generator.each_once().into_iter();
        let is_open_ended = self.wishes.time.is_some() || self.wishes.runs.is_some();
        let mixes = if !self.wishes.only.is_empty() && !is_open_ended { 0 } else { USUAL_MIXES };
        let plots = self.wishes.runs.or((!is_open_ended).then_some(once.len() + mixes));
        (self.show)(Progress::Planned {
            what: &format!("making up conversations from the seed {}", self.wishes.seed),
            plots,
        });
        let left = self.run(&mut once).await + once.len();
        self.note_cut_short(left);
        // A plot that the target skips is no run, so `--runs` alone would not always end it.
        let most = match (self.wishes.time, self.wishes.runs) {
            (Some(_), _) => usize::MAX,
            (None, Some(runs)) => runs.saturating_mul(10).max(USUAL_MIXES),
            (None, None) => mixes,
        };
        let mut mixed = std::iter::from_fn(|| generator.mixed()).take(most);
        self.run(&mut mixed).await;
        Ok(())
    }

    /// A light agent can have more runs at once, since some of them only wait.
    fn set_pace(&mut self, undisturbed: Duration) {
        let options = &self.stage.runner.options;
        let is_light = undisturbed < Duration::from_secs(1);
        self.stage.room = Semaphore::new(
            self.wishes.jobs.unwrap_or(if is_light { options.jobs } else { options.side_by_side }).max(1),
        );
        // In steps of ten seconds, so that a saved case is the same from run to run.
        let steps = (undisturbed * PATIENCE_FACTOR).as_secs() / LEAST_PATIENCE.as_secs() + 1;
        self.stage.patience = self.wishes.patience.unwrap_or(LEAST_PATIENCE * steps as u32);
    }

    fn note_cut_short(&mut self, left: usize) {
        let why = match () {
            () if self.has_enough() => "--fail-fast ended it",
            () if self.stage.runner.stopper.reason().is_some() => "it was stopped",
            () if self.wishes.runs.is_some_and(|most| self.explored.runs >= most) => "--runs ended it",
            () => "the time was up; give it more with --minutes",
        };
        if left > 0 {
            self.explored.leave_out(why, left);
        }
    }
}
