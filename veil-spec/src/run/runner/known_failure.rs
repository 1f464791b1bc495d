//! Telling a known failure from a new one in the same spec.

use crate::base::text::quote;
use crate::data::config::FailingStep;
use crate::data::results::{Attempt, SpecResult, Status};

/// Takes the excuse away from a spec that failed anywhere but at `step`.
pub(super) fn hold_to_step(result: &mut SpecResult, step: &FailingStep) {
    let fails_elsewhere = |attempt: &Attempt| attempt.status == Status::Failed && !fails_at(attempt, step);
    if result.status() == Status::Failed && result.attempts.iter().chain([&result.outcome]).any(fails_elsewhere) {
        let known = match step {
            FailingStep::Number(number) => format!("step {number}"),
            FailingStep::Name(name) => quote(name),
        };
        result.known_failure = None;
        result.outcome.warnings.push(format!("it is known to fail at {known}, and this failure is another"));
    }
}

fn fails_at(attempt: &Attempt, step: &FailingStep) -> bool {
    match (step, attempt.first_problem()) {
        (FailingStep::Number(number), _) => {
            attempt.steps.iter().position(|step| step.status.is_bad()) == Some(number.get() - 1)
        }
        // A problem outside any step, such as a timeout, is shown by its message.
        (FailingStep::Name(part), Some((name, _, problem))) if name.is_empty() => problem.message.contains(part),
        (FailingStep::Name(part), Some((name, ..))) => name.contains(part),
        (FailingStep::Name(_), None) => false,
    }
}
