//! How a user's moves in a conversation change what the evidence can show.

use super::evidence::unobservable;
use super::{Evidence, ToolMatch};
use crate::base::failure::Outcome;
use crate::data::matcher::same;
use crate::data::trace::ToolCall;
use crate::target::Capability;

impl Evidence {
    /// As heard, with the messages of no request before the user's last message. What an agent sent only then, it has
    /// since lost.
    pub(super) fn as_last_heard(&self) -> Self {
        let mut heard = self.as_heard();
        if let Some(((message, sent), exchanges)) = self.steered.later_messages.last().zip(heard.exchanges.as_mut()) {
            let first = exchanges.iter().position(|it| it.at >= *sent && it.request.has_user_text(message));
            // An agent may have lost that message too.
            let first = first.or_else(|| exchanges.iter().rposition(|it| it.at >= *sent));
            exchanges[..first.unwrap_or(0)].iter_mut().for_each(|it| it.request.history = Default::default());
        }
        heard
    }

    /// Takes out the calls that may have run otherwise than they are told. If there are any, the error says why.
    pub(super) fn set_aside_steered(&self, wanted: &ToolMatch, calls: &mut Vec<ToolCall>) -> Outcome {
        let mut doubt = Ok(());
        calls.retain(|call| {
            let Some(hidden) = self.hidden_by_steering(wanted, call) else { return true };
            doubt = Err(unobservable(hidden).with("call", call.to_string()).with("hint", "check the tool's effect"));
            false
        });
        doubt
    }

    /// What is wanted of this call that no witness can show.
    fn hidden_by_steering(&self, wanted: &ToolMatch, call: &ToolCall) -> Option<&'static str> {
        if call.name != wanted.name || wanted.is_about_asking() {
            return None;
        }
        let is_changed = self.steered.changed.get(&call.id).is_some_and(|new| !same(new, &call.arguments));
        if is_changed && wanted.says_arguments() {
            return Some("with which arguments a changed call ran");
        }
        let is_counted_at_the_tap = wanted.times.is_some() && !self.shows(Capability::ToolEvents);
        (is_counted_at_the_tap && self.steered.broken_off.contains(&call.id))
            .then_some("how often a call ran that was broken off")
    }
}
