//! `--strict`: a skipped spec, a skipped check and a warning are each an error.

use crate::base::failure::Failure;
use crate::data::results::{Attempt, Status};

pub(super) fn apply(attempt: Attempt) -> Attempt {
    let why = |problem: &Option<Failure>| problem.as_ref().map(|problem| problem.message.clone()).unwrap_or_default();
    let skipped_check = attempt.checks().find(|check| check.status == Status::Skipped);
    let mut problem_place = None;
    let refusal = match (attempt.status, skipped_check, attempt.warnings.first()) {
        (Status::Skipped, ..) => format!("no skip: {}", why(&attempt.problem)),
        (Status::Passed, Some(check), _) => {
            problem_place = Some(check.place.clone());
            format!("no skip: the check \"{}\" was skipped: {}", check.name, why(&check.problem))
        }
        (Status::Passed, None, Some(warning)) => format!("no warning: {warning}"),
        _ => return attempt,
    };
    let problem = Some(Failure::error(format!("--strict allows {refusal}")));
    Attempt { status: Status::Error, problem, problem_place, ..attempt }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_warning_turns_a_pass_into_an_error_and_leaves_a_failure_alone() {
        let warned = |status| apply(Attempt { status, warnings: vec!["no agent".into()], ..Attempt::default() });
        assert_eq!(warned(Status::Passed).status, Status::Error);
        assert_eq!(warned(Status::Passed).problem.unwrap().message, "--strict allows no warning: no agent");
        assert_eq!(warned(Status::Failed).status, Status::Failed);
        assert_eq!(apply(Attempt { status: Status::Passed, ..Attempt::default() }).status, Status::Passed);
    }
}
