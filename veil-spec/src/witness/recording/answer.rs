//! A provider's answer as a recording has it: readable, and with nothing lost that a client could see.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use super::volatile::each_string_as_written;
use crate::api::codec;
use crate::data::model::{Answer, Api, BodyEnd, Payload};
use crate::os::sse::Event;

/// Stands for an event's position in its stream, so that events which differ only in that are written once.
const POSITION: (&str, &str) = ("sequence_number", "{{position}}");

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct StoredAnswer {
    status: u16,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    headers: BTreeMap<String, String>,
    /// An unstreamed body. One that is not JSON is a string.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    body: Option<Value>,
    /// The texts that the events spread out. The pieces of the first stand in them as `{{text:1}}`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    texts: Vec<Text>,
    #[serde(default, skip_serializing_if = "Vec::is_empty", serialize_with = "one_per_line")]
    events: Vec<StoredEvent>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) end: BodyEnd,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Text {
    text: String,
    /// The number of characters in each piece. The last piece takes what is left.
    #[serde(serialize_with = "on_one_line")]
    cuts: Vec<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredEvent {
    /// How many more events just like it follow.
    #[serde(default, skip_serializing_if = "is_default")]
    repeats: u16,
    /// Where that is not its data's `type`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    data: Value,
}

impl StoredAnswer {
    pub(super) fn new(api: Api, answer: &Answer, hide: &mut impl FnMut(&str) -> String) -> Self {
        let headers = answer.headers.iter().cloned().collect();
        let mut stored = Self { status: answer.status, headers, end: answer.end, ..Self::default() };
        match &answer.payload {
            Payload::Whole(body) => stored.body = Some(parsed(body)),
            Payload::Events(events) => stored.add_events(api, events),
        }
        stored.change_texts(hide);
        stored
    }

    fn add_events(&mut self, api: Api, events: &[Event]) {
        let mut positions = HashMap::new();
        for (position, event) in events.iter().enumerate() {
            let mut data = parsed(&event.data);
            for piece in codec(api).pieces_in(&data) {
                let Some(Value::String(words)) = data.pointer_mut(&piece.pointer) else { continue };
                let index = *positions.entry(piece.text_id).or_insert(self.texts.len());
                self.texts.resize_with(self.texts.len().max(index + 1), Text::default);
                self.texts[index].cuts.push(words.chars().count());
                self.texts[index].text += &std::mem::replace(words, format!("{{{{text:{}}}}}", index + 1));
            }
            if let Some(fields) = data.as_object_mut() {
                // Random padding, which OpenAI adds to hide the lengths of the pieces.
                fields.retain(|key, _| key != "obfuscation");
                fields
                    .get_mut(POSITION.0)
                    .filter(|number| **number == position)
                    .into_iter()
                    .for_each(|number| *number = POSITION.1.into());
            }
            let name = Some(event.name.clone()).filter(|name| name != data["type"].as_str().unwrap_or_default());
            match self
                .events
                .last_mut()
                .filter(|last| (&last.name, &last.data) == (&name, &data) && last.repeats < u16::MAX)
            {
                Some(last) => last.repeats += 1,
                None => self.events.push(StoredEvent { repeats: 0, name, data }),
            }
        }
    }

    fn change_texts(&mut self, change: &mut impl FnMut(&str) -> String) {
        self.texts.iter_mut().for_each(|text| text.text = change(&text.text));
        for value in self.body.iter_mut().chain(self.events.iter_mut().map(|event| &mut event.data)) {
            each_string_as_written(value, change);
        }
    }

    pub(super) fn into_answer(mut self, fill: &mut impl FnMut(&str) -> String) -> Answer {
        self.change_texts(fill);
        let mut pieces: Vec<_> = self.texts.iter().map(Text::pieces).collect();
        let mut events = Vec::new();
        for stored in &self.events {
            for _ in 0..=stored.repeats {
                let mut data = stored.data.clone();
                each_string_as_written(&mut data, &mut |text| {
                    let number =
                        text.strip_prefix("{{text:").and_then(|rest| rest.strip_suffix("}}")?.parse::<usize>().ok());
                    let piece = number.and_then(|number| pieces.get_mut(number.checked_sub(1)?)?.next());
                    piece.unwrap_or_else(|| text.to_owned())
                });
                if data[POSITION.0] == POSITION.1 {
                    data[POSITION.0] = events.len().into();
                }
                let name = stored.name.as_deref().or(data["type"].as_str()).unwrap_or_default().to_owned();
                events.push(Event { name, data: written(data) });
            }
        }
        let payload = self.body.map_or(Payload::Events(events), |body| Payload::Whole(written(body)));
        Answer { status: self.status, headers: self.headers.into_iter().collect(), payload, end: self.end }
    }
}

impl Text {
    fn pieces(&self) -> impl Iterator<Item = String> {
        let mut rest = self.text.chars();
        let last = self.cuts.len().saturating_sub(1);
        self.cuts
            .iter()
            .enumerate()
            .map(move |(at, size)| rest.by_ref().take(if at == last { usize::MAX } else { *size }).collect())
    }
}

pub(super) fn parsed(text: &str) -> Value {
    serde_json::from_str(text)
        .ok()
        .filter(|value: &Value| value.is_object() || value.is_array())
        .unwrap_or_else(|| text.into())
}

fn written(value: Value) -> String {
    if let Value::String(text) = value { text } else { value.to_string() }
}

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

pub(super) fn on_one_line<S: Serializer>(value: &impl Serialize, serializer: S) -> Result<S::Ok, S::Error> {
    serde_json::value::to_raw_value(value).map_err(serde::ser::Error::custom)?.serialize(serializer)
}

fn one_per_line<S: Serializer>(events: &[StoredEvent], serializer: S) -> Result<S::Ok, S::Error> {
    let lines: Result<Vec<_>, _> = events.iter().map(serde_json::value::to_raw_value).collect();
    lines.map_err(serde::ser::Error::custom)?.serialize(serializer)
}
