//! Conversations that share their past, so that a long one costs its length and not its square.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::Arc;

use serde_json::Value;

use super::{Message, OfferedTool};

/// The messages of one request: its last one, linked to those before.
#[derive(Clone, Default)]
pub(crate) struct History(Option<Arc<Link>>);

struct Link {
    message: Arc<Message>,
    before: History,
}

impl History {
    pub(crate) fn newest_first(&self) -> impl Iterator<Item = &Message> {
        self.links().map(|link| &*link.message)
    }

    /// The messages that no history given with the same `seen` has had, oldest first.
    pub(crate) fn unseen(&self, seen: &mut HashSet<usize>) -> Vec<&Message> {
        let fresh = self.links().take_while(|link| seen.insert(std::ptr::from_ref(*link).addr()));
        let mut messages: Vec<_> = fresh.map(|link| &*link.message).collect();
        messages.reverse();
        messages
    }

    fn links(&self) -> impl Iterator<Item = &Link> {
        std::iter::successors(self.0.as_deref(), |link| link.before.0.as_deref())
    }

    fn address(&self) -> usize {
        self.0.as_ref().map_or(0, |link| Arc::as_ptr(link).addr())
    }
}

impl Drop for Link {
    /// The derived drop would recurse once per message and overflow the stack.
    fn drop(&mut self) {
        let mut next = self.before.0.take();
        while let Some(mut link) = next.and_then(Arc::into_inner) {
            next = link.before.0.take();
        }
    }
}

impl fmt::Debug for History {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.newest_first()).finish()
    }
}

/// Holds each distinct message, tool list and set of settings once.
#[derive(Default)]
pub(crate) struct Store {
    messages: HashSet<Arc<Message>>,
    links: HashMap<(usize, usize), History>,
    tools: HashSet<Arc<Vec<OfferedTool>>>,
    settings: HashSet<Arc<Value>>,
    /// Roughly how much is held.
    pub(crate) bytes: usize,
}

impl Store {
    pub(crate) fn history(&mut self, messages: Vec<Message>) -> History {
        let mut history = History::default();
        for message in messages {
            let weigh = |message: &Message| {
                message.text.len() + message.calls.iter().map(|call| call.argument_text().len()).sum::<usize>()
            };
            let message = intern(&mut self.messages, message, &mut self.bytes, weigh);
            let link = self.links.entry((history.address(), Arc::as_ptr(&message).addr())).or_insert_with(|| {
                self.bytes += 96;
                History(Some(Arc::new(Link { message, before: history })))
            });
            history = link.clone();
        }
        history
    }

    pub(crate) fn tools(&mut self, tools: Vec<OfferedTool>) -> Arc<Vec<OfferedTool>> {
        let weigh = |tool: &OfferedTool| tool.description.len() + tool.parameters.to_string().len();
        intern(&mut self.tools, tools, &mut self.bytes, |tools| tools.iter().map(weigh).sum())
    }

    pub(crate) fn settings(&mut self, settings: Value) -> Arc<Value> {
        intern(&mut self.settings, settings, &mut self.bytes, |settings| settings.to_string().len())
    }
}

fn intern<T: Eq + std::hash::Hash>(
    known: &mut HashSet<Arc<T>>,
    value: T,
    bytes: &mut usize,
    weigh: impl Fn(&T) -> usize,
) -> Arc<T> {
    if let Some(found) = known.get(&value) {
        return found.clone();
    }
    *bytes += 128 + weigh(&value);
    let value = Arc::new(value);
    known.insert(value.clone());
    value
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::model::Role;

    fn conversation(turns: usize) -> Vec<Message> {
        (0..turns).map(|turn| Message::new(Role::User, format!("{turn:0100}"))).collect()
    }

    #[test]
    fn resending_a_history_stores_each_message_once() {
        let mut resent = Store::default();
        let mut once = Store::default();
        let histories: Vec<_> = (1..=300).map(|turns| resent.history(conversation(turns))).collect();
        once.history(conversation(300));
        assert_eq!(resent.bytes, once.bytes);
        let mut seen = HashSet::new();
        assert!(histories.iter().all(|history| history.unseen(&mut seen).len() == 1));
    }

    #[test]
    fn a_long_history_drops_without_overflowing_the_stack() {
        let history = Store::default().history(conversation(100_000));
        assert_eq!(history.newest_first().count(), 100_000);
    }
}
