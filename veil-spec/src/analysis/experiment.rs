//! Running a plan again under variations, to see which of them its specs notice.

use std::future::ready;
use std::sync::Arc;

use futures::StreamExt;

use crate::base::text::count;
use crate::data::budget::Spend;
use crate::data::results::{SpecResult, Status, Stop};
use crate::run::plan::{Entry, Variation};
use crate::run::runner::Runner;

/// The specs that pass when nothing is varied. One that fails anyway would catch everything.
pub(crate) struct Experiment {
    runner: Runner,
    pub(crate) plan: Vec<Entry>,
}

#[derive(Clone, Copy)]
pub(crate) enum Pace {
    /// For a live model: when the budget ends, the trials so far are whole.
    OneByOne,
    /// For scripts, where a spec that catches something often waits for what never comes.
    SideBySide,
}

/// What the specs made of one variation.
pub(crate) struct Trial {
    /// Which of the variations it was.
    pub(crate) index: usize,
    /// The specs that failed.
    pub(crate) caught_by: Vec<String>,
    /// The specs that could not tell.
    pub(crate) errors: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Detection {
    Caught,
    Survived,
    Unclear,
}

impl Experiment {
    /// Runs the plan as it is. `on_broken` is told of each spec that did not pass.
    pub(crate) async fn begin(
        runner: &Runner,
        plan: &[Entry],
        on_broken: impl Fn(&SpecResult),
    ) -> Result<Self, String> {
        let results = runner.run(plan, &|_| {}).await;
        let broken: Vec<_> = results.iter().filter(|result| result.blocks()).collect();
        broken.iter().for_each(|result| on_broken(result));
        if let Some(reason) = runner.stopper.reason() {
            return Err(format!("nothing was measured: {reason}"));
        }
        if !broken.is_empty() {
            let specs = count(broken.len(), "spec");
            return Err(format!("nothing was measured, as {specs} did not pass before any mutation"));
        }
        let passing = plan.iter().zip(&results).filter(|(_, result)| result.status() == Status::Passed);
        let plan: Vec<_> = passing.map(|(entry, _)| entry.clone()).collect();
        if plan.is_empty() {
            return Err("nothing was measured, as no selected spec runs on this target".to_owned());
        }
        // Failures are wanted from here on, so they stop nothing and their evidence is not kept.
        let mut runner = runner.clone();
        runner.options.fail_fast = false;
        runner.options.keeper = None;
        Ok(Self { runner, plan })
    }

    /// The trials that were finished, in the order of their variations. `on_trial` is told of each as it ends.
    pub(crate) async fn try_each(
        &self,
        variations: impl ExactSizeIterator<Item = Variation>,
        pace: Pace,
        on_trial: impl Fn(&Trial),
    ) -> Vec<Trial> {
        let mut runner = self.runner.clone();
        let mut at_once = 1;
        if matches!(pace, Pace::SideBySide) && variations.len() > 1 {
            at_once = runner.options.jobs;
            runner.options.jobs = 2;
        }
        let mut trials: Vec<_> = futures::stream::iter(variations.enumerate())
            .take_while(|_| ready(self.stopped().is_none()))
            .map(|(index, variation)| self.try_one(&runner, index, Arc::new(variation)))
            .buffer_unordered(at_once)
            // A spec that was stopped halfway has not overlooked anything.
            .filter(|_| ready(self.stopped().is_none()))
            .inspect(|trial| on_trial(trial))
            .collect()
            .await;
        trials.sort_by_key(|trial| trial.index);
        trials
    }

    /// Why not every variation was tried.
    pub(crate) fn stopped(&self) -> Option<Stop> {
        self.runner.stopper.reason()
    }

    pub(crate) fn spent(&self) -> Spend {
        self.runner.setup.meter.spent()
    }

    async fn try_one(&self, runner: &Runner, index: usize, variation: Arc<Variation>) -> Trial {
        let varied = |entry: &Entry| Entry { variation: Some(variation.clone()), ..entry.clone() };
        let results = runner.run(&self.plan.iter().map(varied).collect::<Vec<_>>(), &|_| {}).await;
        let ids = |status| {
            results.iter().filter(|result| result.status() == status).map(|result| result.id.clone()).collect()
        };
        Trial { index, caught_by: ids(Status::Failed), errors: ids(Status::Error) }
    }
}

impl Trial {
    pub(crate) fn detection(&self) -> Detection {
        if !self.caught_by.is_empty() {
            Detection::Caught
        } else if self.errors.is_empty() {
            Detection::Survived
        } else {
            Detection::Unclear
        }
    }
}

impl Detection {
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Caught => "CAUGHT",
            Self::Survived => "SURVIVED",
            Self::Unclear => "UNCLEAR",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_failure_catches_and_only_passes_let_survive() {
        let detection = |failures, errors| {
            Trial { index: 0, caught_by: vec![String::new(); failures], errors: vec![String::new(); errors] }
                .detection()
        };
        assert_eq!([detection(1, 0), detection(1, 1)], [Detection::Caught; 2]);
        assert_eq!(detection(0, 1), Detection::Unclear);
        assert_eq!(detection(0, 0), Detection::Survived);
    }
}
