//! Running a plan. It emits events and never prints.

mod attempt;
mod body;
mod keep;
mod known_failure;
pub(crate) mod preflight;
mod record;
mod repeat;
mod stopper;
mod strict;
mod sweeper;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use tokio::sync::Semaphore;

pub(crate) use self::body::catch_spec_panics;
pub(crate) use self::keep::{Keeper, evidence_root};
pub(crate) use self::stopper::Stopper;
pub(crate) use self::sweeper::Sweeper;
use crate::base::failure::Failure;
use crate::data::budget::{Balance, Budget};
use crate::data::event::RunEvent;
use crate::data::results::{Attempt, SpecResult, Stop};
use crate::engine::context::RunSetup;
use crate::run::plan::Entry;

#[derive(Clone, Default)]
pub(crate) struct Options {
    /// The most specs that run at once.
    pub(crate) jobs: usize,
    /// How many of those may be specs that run side by side within their groups.
    pub(crate) side_by_side: usize,
    /// In place of each spec's own.
    pub(crate) timeout: Option<Duration>,
    /// In place of each spec's own number of attempts.
    pub(crate) runs: Option<u32>,
    pub(crate) strict: bool,
    pub(crate) fail_fast: bool,
    /// For a spec that sets none.
    pub(crate) spec_budget: Budget,
    pub(crate) recordings: PathBuf,
    /// The configuration's folder.
    pub(crate) project: PathBuf,
    pub(crate) updates_prompts: bool,
    /// `None` keeps no evidence.
    pub(crate) keeper: Option<Arc<Keeper>>,
    pub(crate) keeps_passed: bool,
}

#[derive(Clone)]
pub(crate) struct Runner {
    pub(crate) setup: Arc<RunSetup>,
    pub(crate) options: Options,
    pub(crate) stopper: Stopper,
    pub(crate) sweeper: Sweeper,
}

impl Runner {
    /// Groups run side by side, and a group's specs in order unless they say otherwise. The results are in the
    /// plan's order.
    pub(crate) async fn run(&self, plan: &[Entry], emit: &dyn Fn(RunEvent<'_>)) -> Vec<SpecResult> {
        let jobs = Semaphore::new(self.options.jobs.max(1));
        let width = self.options.side_by_side.clamp(1, self.options.jobs.max(1));
        let room_side_by_side = Semaphore::new(width);
        let run_in_turn = async |(position, entry): (usize, &Entry)| {
            let _room = if entry.spec.side_by_side { Some(room_side_by_side.acquire().await) } else { None };
            let _job = jobs.acquire().await;
            (position, self.run_spec(entry, emit).await)
        };
        let groups = plan.chunk_by(|a, b| a.spec.group == b.spec.group && Arc::ptr_eq(&a.target, &b.target));
        let run_group = async |(position, entries): (usize, &[Entry])| {
            let mut results = Vec::with_capacity(entries.len());
            for together in entries.chunk_by(|a, b| a.spec.side_by_side && b.spec.side_by_side) {
                let started = futures::stream::iter(together.iter().enumerate()).map(|entry| run_in_turn(entry));
                let mut ended: Vec<_> = started.buffer_unordered(width).collect().await;
                ended.sort_by_key(|(position, _)| *position);
                results.extend(ended.into_iter().map(|(_, result)| result));
            }
            (position, results)
        };
        let mut groups: Vec<_> = futures::stream::iter(groups.enumerate())
            .map(|group| run_group(group))
            .buffer_unordered(self.options.jobs.max(1))
            .collect()
            .await;
        self.sweeper.finished().await;
        if let Balance::Exceeded(why) | Balance::Unenforceable(why) = self.setup.meter.balance() {
            self.stopper.stop(Stop::Budget(why));
        }
        groups.sort_by_key(|(position, _)| *position);
        groups.into_iter().flat_map(|(_, results)| results).collect()
    }

    async fn run_spec(&self, entry: &Entry, emit: &dyn Fn(RunEvent<'_>)) -> SpecResult {
        let spec = &entry.spec;
        let mut result = SpecResult {
            id: spec.id(),
            group: spec.group.clone(),
            level: spec.level.unwrap_or(1),
            target: entry.target.name.clone(),
            description: spec.description.clone(),
            place: spec.place.clone(),
            non_blocking: spec.non_blocking,
            known_failure: entry.known_failure.as_ref().map(|known| known.reason.clone()),
            source_folder: spec.source_folder,
            ..SpecResult::default()
        };
        if let Some(reason) = &entry.skip {
            result.outcome = self.strictly(Attempt::unstarted(Failure::skipped(reason)));
        } else if let Some(reason) = self.reason_to_stop() {
            (result.outcome, result.not_run) =
                (Attempt::unstarted(Failure::skipped(format!("not run: {reason}"))), true);
        } else {
            emit(RunEvent::Started { id: &result.id });
            self.repeat(entry, &mut result).await;
            result.description = result.outcome.redactor.text(&result.description);
            if spec.level.is_none() {
                result.level = result.outcome.checks().map(|check| check.level).fold(1, u8::max);
            }
            if let Some(step) = entry.known_failure.as_ref().and_then(|known| known.step.as_ref()) {
                known_failure::hold_to_step(&mut result, step);
            }
        }
        if self.options.fail_fast && result.blocks() {
            self.stopper.stop(Stop::FailFast);
        }
        emit(RunEvent::Finished(&result));
        result
    }

    fn reason_to_stop(&self) -> Option<Stop> {
        if let Some(why) = self.setup.meter.exhausted() {
            self.stopper.stop(Stop::Budget(why));
        }
        self.stopper.reason()
    }

    fn strictly(&self, attempt: Attempt) -> Attempt {
        if self.options.strict { strict::apply(attempt) } else { attempt }
    }
}
