//! How far a spec's own function has come, so that a failure in a helper can name the line that called it.

use std::ops::RangeInclusive;

use crate::base::failure::Failure;
use crate::base::place::Place;
use crate::data::results::StepResult;

#[derive(Clone)]
pub(crate) struct Statement {
    pub(crate) place: Place,
    /// The lines of the function that it is in.
    pub(crate) function: RangeInclusive<u32>,
}

impl Statement {
    pub(super) fn shares_function_with(&self, place: &Place) -> bool {
        place.file == self.place.file && self.function.contains(&place.line)
    }

    /// Adds this statement to a failure that happened outside its function.
    pub(super) fn name_in(&self, failure: Failure, failed_at: &Place) -> Failure {
        if self.shares_function_with(failed_at) { failure } else { failure.with("in the spec", self.place.to_string()) }
    }

    pub(super) fn name_in_step(&self, step: &mut StepResult) {
        if !step.status.is_bad() {
            return;
        }
        step.problem = step.problem.take().map(|failure| self.name_in(failure, &step.place));
        for check in step.checks.iter_mut().filter(|check| check.status.is_bad()) {
            check.problem = check.problem.take().map(|failure| self.name_in(failure, &check.place));
        }
    }
}
