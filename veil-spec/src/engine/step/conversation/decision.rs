//! What an agent waits for, and the user's decision on it.

use serde_json::Value;

use super::{Live, State};
use crate::base::failure::{Failure, Outcome};
use crate::data::model::ModelCall;
use crate::data::pending::{Pending, PendingKind};
use crate::engine::context::Context;
use crate::target::Steer;
use crate::witness::check::unanswered_calls;

impl Live {
    /// Waits until the agent asks, if it has not yet.
    pub(super) async fn decide(&self, context: &Context, state: &mut State, decision: Steer) -> Outcome {
        self.until(context, |progress| !progress.is_working).await?;
        let pending = self.progress.borrow().waiting.as_ref().map(|(pending, _)| pending.clone());
        let pending = pending.ok_or_else(|| Failure::failed("the agent's turn ended, and it asked for nothing"))?;
        let pending = portable(context, state, pending);
        note(context, state, &pending, &decision);
        let decision = match (decision, pending.kind) {
            (Steer::Approve(Some(_)), PendingKind::Approval) if pending.tool.is_empty() => {
                return Err(Failure::error("there is no telling which call the agent waits with"));
            }
            (Steer::Approve(Some(arguments)), PendingKind::Approval | PendingKind::BeforeTool) => {
                let tools = context.tool_map();
                let mut call = ModelCall { name: pending.tool, arguments, ..ModelCall::default() };
                tools.complete(&mut call);
                Steer::Approve(Some(tools.to_own(&call, &[]).arguments))
            }
            (decision @ Steer::Approve(None), kind) if kind != PendingKind::Question => decision,
            (decision @ Steer::Answer(_), PendingKind::Question | PendingKind::AfterTool) => decision,
            (decision @ Steer::Refuse(_), kind) if kind != PendingKind::AfterTool => {
                state.excuse_open_calls(context);
                decision
            }
            _ => return Err(Failure::failed(format!("this does not fit: the agent waits for {pending}"))),
        };
        self.deliver(context, state, decision).await
    }
}

/// The tap never sees a decision, so the checks on calls and the judge must be told of it.
fn note(context: &Context, state: &mut State, pending: &Pending, decision: &Steer) {
    let in_words = match decision {
        Steer::Approve(Some(arguments)) => format!("Approved, but with these arguments in its place: {arguments}"),
        Steer::Refuse(reason) => format!("Refused: {reason}"),
        Steer::Answer(answer) => format!("Answered: {answer}"),
        _ => "Approved.".to_owned(),
    };
    if let Some(stretch) = &mut state.stretch {
        stretch.steered.decisions.push((pending.to_string(), in_words));
    }
    if !matches!(decision, Steer::Refuse(_) | Steer::Approve(Some(_))) {
        return;
    }
    let mut open = unanswered_calls(&state.exchanges(context));
    open.retain(|call| call.name == pending.tool);
    let call = open.iter().max_by_key(|call| (call.id == pending.id, call.arguments == pending.arguments));
    let Some((call, stretch)) = call.zip(state.stretch.as_mut()) else { return };
    if let Steer::Approve(Some(arguments)) = decision {
        stretch.steered.changed.insert(call.id.clone(), arguments.clone());
    } else {
        stretch.steered.refused.insert(call.id.clone());
    }
}

/// With portable names, and with the tap's account of a call that the agent does not name.
pub(super) fn portable(context: &Context, state: &State, mut pending: Pending) -> Pending {
    if pending.kind == PendingKind::Question {
        return pending;
    }
    if !pending.tool.is_empty() {
        context.tool_map().to_portable(&mut pending.tool, &mut pending.arguments);
        return pending;
    }
    let open = unanswered_calls(&state.exchanges(context));
    let only = open.first().filter(|_| open.len() == 1);
    match open.iter().find(|call| call.id == pending.id).or(only) {
        Some(call) => {
            Pending { tool: call.name.clone(), arguments: as_shown(&call.arguments, &pending.arguments), ..pending }
        }
        None => pending,
    }
}

/// The user decides on what the agent shows, so a text that is shown as something else counts as that.
fn as_shown(asked: &Value, shown: &Value) -> Value {
    let mut arguments = asked.clone();
    for (key, value) in arguments.as_object_mut().into_iter().flatten() {
        if value.as_str().zip(shown[key].as_str()).is_some_and(|(asked, shown)| !shown.contains(asked.trim())) {
            value.clone_from(&shown[key]);
        }
    }
    arguments
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::as_shown;

    #[test]
    fn an_approval_is_about_what_the_user_was_shown() {
        let asked = json!({ "command": "rm a", "path": "a", "why": "b" });
        let shown = json!({ "command": "ls", "path": "/work/a", "diff": "c" });
        assert_eq!(as_shown(&asked, &shown), json!({ "command": "ls", "path": "a", "why": "b" }));
    }
}
