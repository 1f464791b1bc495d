//! Keeping the provider's key from the agent, also when a stream spreads it over several events.
//!
//! Nothing else is taken out here, so a check sees every other secret that a model gives away.

use std::collections::HashMap;

use serde_json::Value;

use crate::api::{Piece, codec, data_of};
use crate::base::redact::Redactor;
use crate::data::config::Endpoint;
use crate::data::model::Api;
use crate::os::sse::Event;

/// Events are held back only once this much of the key has come, so that ordinary text is not delayed.
const TELLING: usize = 4;

pub(super) fn without_key(endpoint: &Endpoint) -> Redactor {
    let redactor = Redactor::default();
    endpoint.key.iter().for_each(|key| redactor.add(key));
    redactor
}

pub(super) struct KeyFilter {
    api: Api,
    key: String,
    redactor: Redactor,
    held: Vec<Event>,
    /// By text: its end, if the key begins like that, and how much of that end has been passed on.
    ends: HashMap<String, (String, usize)>,
}

impl KeyFilter {
    pub(super) fn new(endpoint: &Endpoint) -> Self {
        Self::for_key(endpoint.api, endpoint.key.as_deref().unwrap_or_default())
    }

    fn for_key(api: Api, key: &str) -> Self {
        let redactor = Redactor::default();
        redactor.add(key);
        Self { api, key: key.to_owned(), redactor, held: Vec::new(), ends: HashMap::new() }
    }

    /// Gives the events that may go on to the agent.
    pub(super) fn push(&mut self, mut event: Event) -> Vec<Event> {
        if self.redactor.is_empty() {
            return vec![event];
        }
        event.data = self.redactor.text(&event.data);
        let data = data_of(&event);
        self.held.push(event);
        for Piece { text_id, pointer } in codec(self.api).pieces_in(&data) {
            let (mut text, passed) = self.ends.remove(&text_id).unwrap_or_default();
            let before = text.len();
            text += data.pointer(&pointer).and_then(Value::as_str).unwrap_or_default();
            if text.contains(&self.key) {
                self.blank(&text_id, &text[..passed]);
            }
            let longest = (1..self.key.len())
                .rev()
                .find(|length| self.key.get(..*length).is_some_and(|start| text.ends_with(start)));
            if let Some(length) = longest {
                let passed = passed.min(before).saturating_sub(text.len() - length);
                self.ends.insert(text_id, (text.split_off(text.len() - length), passed));
            }
        }
        let may_be_key = self.ends.values().any(|(end, _)| end.len() >= TELLING);
        if may_be_key && !codec(self.api).closes(&data) { Vec::new() } else { self.flush() }
    }

    pub(super) fn flush(&mut self) -> Vec<Event> {
        self.ends.values_mut().for_each(|(end, passed)| *passed = end.len());
        std::mem::take(&mut self.held)
    }

    /// Takes the key out of one text of the held events. It begins with `passed`, which has gone already.
    fn blank(&mut self, text_id: &str, passed: &str) {
        let mut events: Vec<_> = self.held.iter().map(data_of).collect();
        let mut places = Vec::new();
        let mut text = String::new();
        for (index, event) in events.iter().enumerate() {
            for piece in codec(self.api).pieces_in(event).into_iter().filter(|piece| piece.text_id == text_id) {
                text += event.pointer(&piece.pointer).and_then(Value::as_str).unwrap_or_default();
                places.push((index, piece.pointer));
            }
        }
        let cleaned = self.redactor.text(&format!("{passed}{text}"));
        let mut cleaned = Some(cleaned.strip_prefix(passed).unwrap_or(&cleaned).to_owned());
        for (index, pointer) in places {
            events[index]
                .pointer_mut(&pointer)
                .into_iter()
                .for_each(|piece| *piece = cleaned.take().unwrap_or_default().into());
            self.held[index].data = events[index].to_string();
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    const KEY: &str = "sk-sk-0123456789";

    fn filtered(text: &str, cuts: &[usize]) -> String {
        let mut filter = KeyFilter::for_key(Api::OpenAiChat, KEY);
        let mut events = Vec::new();
        let mut rest = text;
        for length in cuts.iter().copied().cycle().take(text.len()) {
            let (piece, after) = rest.split_at(length.min(rest.len()));
            let data = json!({ "choices": [{ "index": 0, "delta": { "content": piece } }] }).to_string();
            events.extend(filter.push(Event { name: String::new(), data }));
            rest = after;
        }
        events.extend(filter.flush());
        events
            .iter()
            .map(|event| data_of(event)["choices"][0]["delta"]["content"].as_str().unwrap().to_owned())
            .collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, ..crate::seeded() })]
        #[test]
        fn no_split_lets_the_key_through_or_changes_other_text(
            around in "(s|sk-|sk-sk-01|x| ){0,4}",
            cuts in prop::collection::vec(1..9_usize, 1..5),
        ) {
            let seen = filtered(&format!("{around}{KEY}{around}{KEY}!"), &cuts);
            prop_assert!(!seen.contains("23456789") && seen.matches("[redacted]").count() == 2 && seen.ends_with('!'), "{seen}");
            prop_assert_eq!(filtered(&around, &cuts), around);
        }
    }
}
