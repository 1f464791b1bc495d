//! Checks on a list of tasks.

use super::{Check, Evidence, listed, require};
use crate::base::failure::Outcome;
use crate::data::matcher::Matcher;

#[track_caller]
pub(crate) fn count(wanted: Matcher) -> Check {
    Check::matching("the number of tasks", 4, wanted, |evidence, wanted| {
        of_tasks(evidence, |statuses| wanted.accepts(statuses.len()))
    })
}

#[track_caller]
pub(crate) fn statuses(wanted: Matcher) -> Check {
    Check::matching("the status of each", 4, wanted, |evidence, wanted| {
        of_tasks(evidence, |statuses| !statuses.is_empty() && statuses.iter().all(|status| wanted.accepts(*status)))
    })
}

fn of_tasks(evidence: &Evidence, holds: impl Fn(&[&str]) -> bool) -> Outcome {
    let tasks = evidence.tasks.as_ref().ok_or_else(|| super::evidence::unobservable("its tasks"))?;
    let statuses: Vec<_> = tasks.iter().map(|task| task.status.as_str()).collect();
    require(holds(&statuses), || {
        listed(tasks.iter().map(|task| format!("{} of {}: {}", task.id, task.agent, task.status)), "\n", "no task")
    })
}
