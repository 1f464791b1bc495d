//! The record of every step that a spec built, which decides its verdict.
//!
//! What the spec's function returns can only make the verdict worse.

mod statement;

pub(crate) use self::statement::Statement;
use crate::base::failure::Failure;
use crate::base::place::Place;
use crate::data::results::{Attempt, Status, StepResult};

#[derive(Default)]
pub(crate) struct Ledger {
    /// Where each step was built, until it starts.
    built: Vec<Option<Place>>,
    /// In the order in which they started, each with whether it has ended.
    started: Vec<(StepResult, bool)>,
    panic: Option<(Failure, Option<Place>)>,
    /// The latest that the spec's own function has reached.
    statement: Option<Statement>,
    /// The statement during which each of the started steps began.
    started_by: Vec<Option<Statement>>,
}

/// How a spec's function came to an end.
pub(crate) enum End {
    Returned(Result<(), Failure>),
    /// It was stopped from outside, at its deadline or by a signal.
    Stopped(Failure),
}

impl Ledger {
    /// A spec that this one calls is a helper like any other, so its statements do not count.
    pub(crate) fn reach(&mut self, statement: Statement) {
        if self.statement.as_ref().is_none_or(|own| own.shares_function_with(&statement.place)) {
            self.statement = Some(statement);
        }
    }

    pub(crate) fn build(&mut self, place: Place) -> usize {
        self.built.push(Some(place));
        self.built.len() - 1
    }

    /// `pending` is how the step is shown if it never ends.
    pub(crate) fn start(&mut self, built: Option<usize>, pending: StepResult) -> usize {
        if let Some(place) = built.and_then(|built| self.built.get_mut(built)) {
            *place = None;
        }
        self.started_by.push(self.statement.clone());
        self.started.push((pending, false));
        self.started.len() - 1
    }

    /// Keeps what a waiting step last saw, in case it is never given the time to end.
    pub(crate) fn update(&mut self, started: usize, result: StepResult, has_ended: bool) {
        if let Some(entry) = self.started.get_mut(started) {
            *entry = (result, has_ended);
        }
    }

    /// The steps that are still running were left on purpose, and are not to blame for that.
    pub(crate) fn give_up(&mut self) {
        self.started.iter_mut().for_each(|(_, has_ended)| *has_ended = true);
    }

    /// Where a step was built that has not started.
    pub(crate) fn never_run(&self) -> Option<&Place> {
        self.built.iter().flatten().next()
    }

    pub(crate) fn first_failure(&self) -> Option<&Failure> {
        self.started.iter().flat_map(|(step, _)| &step.checks).find_map(|check| check.problem.as_ref())
    }

    pub(crate) fn note_panic(&mut self, failure: Failure, place: Option<Place>) {
        let failure = match (&self.statement, &place) {
            (Some(statement), Some(place)) => statement.name_in(failure, place),
            _ => failure,
        };
        self.panic.get_or_insert((failure, place));
    }

    /// `loose_end` is a fault found after the last step, such as a turn that was never used.
    pub(crate) fn verdict(self, level: u8, end: End, loose_end: Option<(Failure, Option<Place>)>) -> Attempt {
        let unfinished = self.started.iter().position(|(_, has_ended)| !has_ended);
        let mut attempt =
            Attempt { steps: self.started.into_iter().map(|(step, _)| step).collect(), ..Attempt::default() };
        attempt.level_reached =
            attempt.checks().filter(|check| check.status == Status::Passed).map(|check| check.level).max().unwrap_or(0);
        let worst = |attempt: &Attempt| {
            [Status::Failed, Status::Error]
                .into_iter()
                .find(|status| attempt.steps.iter().any(|step| step.status == *status))
        };
        let at_spec = |failure| Some((failure, None));
        let problem = match (end, unfinished) {
            (End::Stopped(why), Some(index)) => {
                blame(&mut attempt.steps[index], why);
                None
            }
            (End::Stopped(why), None) => at_spec(why),
            (End::Returned(Ok(())), _) if worst(&attempt).is_some() => {
                at_spec(Failure::failed("the spec went on after this step; pass a step's failure on with `?`"))
            }
            _ if worst(&attempt).is_some() => None,
            _ if self.panic.is_some() => self.panic,
            (End::Returned(Err(failure)), _) => Some((failure, self.statement.map(|statement| statement.place))),
            (_, Some(index)) => {
                blame(
                    &mut attempt.steps[index],
                    Failure::failed("the spec ended before this step did; await it to its end"),
                );
                None
            }
            _ => match self.built.into_iter().flatten().next() {
                Some(place) => Some((Failure::failed("this step was built and never run; add `.await?`"), Some(place))),
                None => loose_end.or_else(|| vacuity(&attempt, level).map(|failure| (failure, None))),
            },
        };
        for (step, statement) in attempt.steps.iter_mut().zip(&self.started_by) {
            statement.iter().for_each(|statement| statement.name_in_step(step));
        }
        attempt.status = worst(&attempt).unwrap_or_else(|| Status::of(problem.as_ref().map(|(failure, _)| failure)));
        (attempt.problem, attempt.problem_place) =
            problem.map_or((None, None), |(failure, place)| (Some(failure), place));
        attempt
    }
}

fn blame(step: &mut StepResult, why: Failure) {
    step.status = Status::of(Some(&why));
    step.problem = Some(why);
}

/// Why a spec in which nothing went wrong is still no pass.
fn vacuity(attempt: &Attempt, level: u8) -> Option<Failure> {
    if let Some(skipped) =
        attempt.steps.iter().find(|step| step.status == Status::Skipped).and_then(|step| step.problem.as_ref())
    {
        return Some(Failure::skipped(&skipped.message));
    }
    let asked = || attempt.checks().filter(|check| check.level > 0);
    match asked().map(|check| check.level).max() {
        None => Some(Failure::failed("the spec checks nothing; give a step an expectation")),
        Some(deepest) if deepest < level => {
            Some(Failure::failed(format!("the spec declares level {level}, and its deepest check is level {deepest}")))
        }
        Some(_) if attempt.level_reached == 0 => {
            let reason = asked().find_map(|check| check.problem.as_ref()).map_or("", |problem| &problem.message);
            Some(Failure::skipped(format!("every check was skipped: {reason}")))
        }
        Some(_) => None,
    }
}

#[cfg(test)]
mod tests;
