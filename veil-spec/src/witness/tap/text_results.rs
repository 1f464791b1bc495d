//! Reading calls and results out of a history that has them only as text.

use crate::data::model::{Exchange, Message, ModelCall, Role};

/// A message of the model's that names the ids of earlier calls gets those calls, and the user's message after it
/// becomes the result of each.
pub(super) fn restore(messages: Vec<Message>, earlier: &[Exchange]) -> Vec<Message> {
    let made =
        Vec::from_iter(earlier.iter().filter_map(|exchange| exchange.reply.as_ref()).flat_map(|reply| &reply.calls));
    let mut restored = Vec::with_capacity(messages.len());
    let mut unanswered: Vec<ModelCall> = Vec::new();
    for mut message in messages {
        if message.role == Role::User && !unanswered.is_empty() {
            let result = |call: ModelCall| Message { role: Role::Tool, call_id: Some(call.id), ..message.clone() };
            restored.extend(unanswered.drain(..).map(result));
            continue;
        }
        unanswered.clear();
        if message.role == Role::Assistant && message.calls.is_empty() {
            unanswered.extend(made.iter().filter(|call| message.text.contains(&call.id)).map(|call| (*call).clone()));
            message.calls.clone_from(&unanswered);
        }
        restored.push(message);
    }
    restored
}
