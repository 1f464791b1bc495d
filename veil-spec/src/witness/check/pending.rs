//! Checks on what an agent waits for.

use super::evidence::unobservable;
use super::{Check, Evidence, ToolMatch, proves_nothing, quote_if_any, require};
use crate::base::failure::{Failure, Outcome};
use crate::data::matcher::{Matcher, Subject};
use crate::data::pending::{Pending, PendingKind};
use crate::data::trace::ToolCall;

#[track_caller]
pub(crate) fn call(kind: PendingKind, wanted: ToolMatch) -> Check {
    Check::new(format!("the agent waits for {kind} {wanted}"), 2, move |evidence| {
        wanted.sound()?;
        if wanted.says_outcome() {
            return Err(proves_nothing("a pending call has no outcome or count; give its name, arguments and result"));
        }
        let pending = of_kind(evidence, kind)?;
        if pending.tool.is_empty() {
            return Err(unobservable("which call it waits with")
                .with("hint", "script one call at a time, or decide without this check"));
        }
        let result = (kind == PendingKind::AfterTool).then(|| pending.text.clone());
        let call = ToolCall { result, ..ToolCall::asked(&pending.id, &pending.tool, &pending.arguments) };
        require(wanted.clone().asked().describes(&call, evidence)?, || format!("it waits for {pending}"))
    })
}

#[track_caller]
pub(crate) fn question(wanted: Matcher) -> Check {
    Check::matching("the agent's question", 2, wanted, |evidence, wanted| {
        wanted.verify(Subject::Text(&of_kind(evidence, PendingKind::Question)?.text), "")
    })
}

fn of_kind(evidence: &Evidence, kind: PendingKind) -> Outcome<&Pending> {
    let trace = &evidence.run()?.trace;
    match &trace.pending {
        Some(pending) if pending.kind == kind => Ok(pending),
        Some(other) => Err(Failure::received(format!("it waits for {other}"))),
        None => Err(Failure::received(format!("it asked for nothing, and its run ended as {}", trace.ending))
            .with("error", quote_if_any(trace.error.as_deref().unwrap_or_default()))
            .with("reply", quote_if_any(&trace.reply))),
    }
}
