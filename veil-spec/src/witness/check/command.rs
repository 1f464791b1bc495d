//! Checks on how a command ended, and what it printed.

use super::{Check, Evidence, Need, require};
use crate::base::failure::Outcome;
use crate::data::matcher::{Matcher, Subject};
use crate::os::process::Output;

#[track_caller]
pub(crate) fn exit_code(wanted: Matcher) -> Check {
    Check::matching("the exit code", 1, wanted, |evidence, wanted| {
        let output = output(evidence)?;
        require(output.code.is_some_and(|code| wanted.accepts(code)), || output.summary())
    })
}

#[track_caller]
pub(crate) fn stdout(wanted: Matcher) -> Check {
    let need = wanted.holds_on_nothing().then_some(Need::Output);
    Check::matching("the output", 2, wanted, |evidence, wanted| {
        wanted.verify(Subject::Text(&output(evidence)?.stdout), "")
    })
    .needing(need)
}

fn output(evidence: &Evidence) -> Outcome<&Output> {
    evidence.output.as_ref().ok_or_else(|| super::evidence::unobservable("a command's output"))
}
