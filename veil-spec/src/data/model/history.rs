//! Conversations that share their past, so that a long one costs its length and not its square.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::Arc;

use foldhash::fast::RandomState;
use serde_json::Value;

use super::{Message, OfferedTool};

/// The messages of one request: its last one, linked to those before. As `History<str>`, they are JSON texts.
pub(crate) struct History<T: ?Sized = Message>(Option<Arc<Link<T>>>);

struct Link<T: ?Sized> {
    item: Arc<T>,
    before: History<T>,
}

impl<T: ?Sized> History<T> {
    pub(crate) fn newest_first(&self) -> impl Iterator<Item = &T> {
        self.links().map(|link| &*link.item)
    }

    pub(crate) fn oldest_first(&self) -> Vec<&T> {
        let mut items: Vec<_> = self.newest_first().collect();
        items.reverse();
        items
    }

    /// The messages that no history given with the same `seen` has had, oldest first.
    pub(crate) fn unseen(&self, seen: &mut HashSet<usize>) -> Vec<&T> {
        let fresh = self.links().take_while(|link| seen.insert(std::ptr::from_ref(*link).addr()));
        let mut items: Vec<_> = fresh.map(|link| &*link.item).collect();
        items.reverse();
        items
    }

    fn links(&self) -> impl Iterator<Item = &Link<T>> {
        std::iter::successors(self.0.as_deref(), |link| link.before.0.as_deref())
    }

    fn address(&self) -> usize {
        self.0.as_ref().map_or(0, |link| Arc::as_ptr(link).addr())
    }
}

impl<T: ?Sized> Clone for History<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: ?Sized> Default for History<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: ?Sized> Drop for Link<T> {
    /// The derived drop would recurse once per message and overflow the stack.
    fn drop(&mut self) {
        let mut next = self.before.0.take();
        while let Some(mut link) = next.and_then(Arc::into_inner) {
            next = link.before.0.take();
        }
    }
}

impl<T: ?Sized + fmt::Debug> fmt::Debug for History<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.newest_first()).finish()
    }
}

/// Each link so far, by the addresses of what is before it and of its item.
type Links<T> = HashMap<(usize, usize), History<T>, RandomState>;
/// Every request's texts are hashed whole, so the hasher is a quick one.
type Distinct<T> = HashSet<Arc<T>, RandomState>;

/// Holds each distinct text, message, tool list and set of settings once.
#[derive(Default)]
pub(crate) struct Store {
    texts: Distinct<str>,
    text_links: Links<str>,
    messages: Distinct<Message>,
    message_links: Links<Message>,
    tools: Distinct<Vec<OfferedTool>>,
    settings: Distinct<Value>,
    /// Roughly how much came over the wire, counting each text once. The view of it takes as much again.
    pub(crate) bytes: usize,
}

impl Store {
    pub(crate) fn text(&mut self, text: &str) -> Arc<str> {
        self.texts.get(text).cloned().unwrap_or_else(|| {
            self.bytes += 64 + text.len();
            let text = Arc::<str>::from(text);
            self.texts.insert(text.clone());
            text
        })
    }

    pub(crate) fn entries(&mut self, entries: impl IntoIterator<Item = impl AsRef<str>>) -> History<str> {
        entries.into_iter().fold(History::default(), |before, entry| {
            let entry = self.text(entry.as_ref());
            link(&mut self.text_links, before, entry, &mut self.bytes)
        })
    }

    pub(crate) fn history(&mut self, messages: Vec<Message>) -> History {
        messages.into_iter().fold(History::default(), |before, message| {
            link(&mut self.message_links, before, intern(&mut self.messages, message), &mut self.bytes)
        })
    }

    pub(crate) fn tools(&mut self, tools: Vec<OfferedTool>) -> Arc<Vec<OfferedTool>> {
        intern(&mut self.tools, tools)
    }

    pub(crate) fn settings(&mut self, settings: Value) -> Arc<Value> {
        if !self.settings.contains(&settings) {
            self.bytes += 64 + settings.to_string().len();
        }
        intern(&mut self.settings, settings)
    }
}

fn link<T: ?Sized>(links: &mut Links<T>, before: History<T>, item: Arc<T>, bytes: &mut usize) -> History<T> {
    let link = links.entry((before.address(), Arc::as_ptr(&item).addr())).or_insert_with(|| {
        *bytes += 48;
        History(Some(Arc::new(Link { item, before })))
    });
    link.clone()
}

fn intern<T: Eq + std::hash::Hash>(known: &mut Distinct<T>, value: T) -> Arc<T> {
    known.get(&value).cloned().unwrap_or_else(|| {
        let value = Arc::new(value);
        known.insert(value.clone());
        value
    })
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
