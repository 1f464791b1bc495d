//! Checks on a command's output, a list of tasks, and a plain value.

use serde_json::Value;

use super::{Check, Evidence, listed, require};
use crate::failure::{Failure, Outcome};
use crate::matcher::{Matcher, Subject};
use crate::process::Output;

#[track_caller]
pub(crate) fn exit_code(wanted: Matcher) -> Check {
    Check::matching("the exit code", 1, wanted, |evidence, wanted| {
        let output = output(evidence)?;
        require(output.code.is_some_and(|code| wanted.accepts(code)), || output.summary())
    })
}

#[track_caller]
pub(crate) fn stdout(wanted: Matcher) -> Check {
    Check::matching("the output", 2, wanted, |evidence, wanted| {
        let output = output(evidence)?;
        output
            .cut_notice()
            .map_or_else(|| wanted.verify(Subject::Text(&output.stdout), ""), |why| Err(Failure::error(why)))
    })
}

fn output(evidence: &Evidence) -> Outcome<&Output> {
    evidence.output.as_ref().ok_or_else(|| super::evidence::unobservable("a command's output"))
}

/// A missing file is null here, and fails whatever the matcher.
#[track_caller]
pub(crate) fn value(subject: &str, level: u8, missing: &'static str, wanted: Matcher) -> Check {
    Check::matching(subject, level, wanted, move |evidence, wanted| match &evidence.value {
        None | Some(Value::Null) if !missing.is_empty() => Err(Failure::received(missing)),
        value => wanted.verify(Subject::Json(value.as_ref().unwrap_or(&Value::Null)), ""),
    })
}

#[track_caller]
pub(crate) fn no_value(name: &str, level: u8) -> Check {
    Check::new(name, level, |evidence| match &evidence.value {
        None | Some(Value::Null) => Ok(()),
        Some(value) => Err(Failure::received(crate::text::clip(&value.to_string(), 300))),
    })
}

#[track_caller]
pub(crate) fn server_is_up(wanted: bool) -> Check {
    Check::new(format!("/health {}", if wanted { "answers" } else { "does not answer" }), 1, move |evidence| {
        let is_up = evidence.value.as_ref().is_some_and(|value| value["up"] == true);
        require(is_up == wanted, || if is_up { "200" } else { "no healthy answer" }.to_owned())
    })
}

#[track_caller]
pub(crate) fn task_count(wanted: Matcher) -> Check {
    Check::matching("the number of tasks", 4, wanted, |evidence, wanted| {
        of_tasks(evidence, |statuses| wanted.accepts(statuses.len()))
    })
}

#[track_caller]
pub(crate) fn task_statuses(wanted: Matcher) -> Check {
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
