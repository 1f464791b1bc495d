//! What differs from run to run, and the placeholders that stand for it in a recording.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use regex::{Captures, Regex};
use serde_json::Value;

use crate::base::redact::Redactor;
use crate::base::shared::Shared;
use crate::data::model::{Message, ModelCall, ModelReply};

/// Recognised by their look. Each id is numbered, so that two that swap places are a difference.
/// Two readings of a clock may be equal in one run and not in the next, so those are not.
const PATTERNS: &str = r"(?x-u)
    (?<id> \b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b | \b[0-9a-f]{16,}\b | \b[0-9A-HJKMNP-TV-Z]{26}\b
         | \b(?:ses|msg|task|agent|thread|run|req)[_-][0-9A-Za-z]{16,}\b )
  | (?<date> \b\d{4}[-/]\d{2}[-/]\d{2}(?:[T\x20]\d{2}:\d{2}(?::\d{2}(?:\.\d+)?)?(?:Z|[+-]\d{2}:?\d{2})?)?
         | \b(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,?\x20)?
           (?:(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\x20+\d{1,2},?|\d{1,2}\x20(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*)
           (?:\x20\d{2}:\d{2}:\d{2}\x20[A-Z]+)?\x20\d{4}\b
         | \b\d{2}:\d{2}:\d{2}(?:\.\d+)?\b | \b[12]\d{9}(?:\d{3}|\.\d+)?\b )
  | (?<port> \b(?:127\.0\.0\.1|localhost):\d{4,5}\b )";

/// The values of one spec that another run of it will not have.
#[derive(Clone, Default)]
pub(crate) struct Volatile {
    /// Placeholder and value.
    known: Shared<Vec<(String, String)>>,
    /// From the target and the configuration.
    patterns: Arc<[Regex]>,
    redactor: Redactor,
}

impl Volatile {
    pub(crate) fn new(patterns: Arc<[Regex]>, redactor: Redactor) -> Self {
        Self { known: Shared::default(), patterns, redactor }
    }

    /// Notes a value that stands in the same place in every run, such as the spec's second marker.
    pub(crate) fn add(&self, kind: &str, value: &str) {
        let mut known = self.known.lock();
        if !known.iter().any(|(_, other)| other == value) {
            let earlier = known.iter().filter(|(name, _)| name.starts_with(&format!("{{{{{kind}:"))).count();
            known.push((format!("{{{{{kind}:{}}}}}", earlier + 1), value.to_owned()));
        }
    }

    /// A fresh table, for one request and its reply.
    pub(super) fn placeholders(&self) -> Placeholders {
        let mut known = self.known.lock().clone();
        known.sort_by_key(|(_, value)| std::cmp::Reverse(value.len()));
        Placeholders { volatile: self.clone(), known, found: HashMap::new(), calls: Vec::new() }
    }
}

pub(super) struct Placeholders {
    volatile: Volatile,
    known: Vec<(String, String)>,
    /// By kind, each value with its number: from 1, in order of first appearance.
    found: HashMap<&'static str, HashMap<String, usize>>,
    calls: Vec<String>,
}

impl Placeholders {
    /// Replaces all that varies in a request's text.
    pub(super) fn hide(&mut self, text: &str) -> String {
        let mut text = self.replace(text, |names, kind, value| {
            let of_kind = names.found.entry(kind).or_default();
            let next = of_kind.len() + 1;
            let position = *of_kind.entry(value.to_owned()).or_insert(next);
            if kind == "id" { format!("{{{{id:{position}}}}}") } else { format!("{{{{{kind}}}}}") }
        });
        for pattern in self.volatile.patterns.iter() {
            text = pattern.replace_all(&text, "{{volatile}}").into_owned();
        }
        text
    }

    pub(super) fn hide_in_message(&mut self, message: &Message) -> Message {
        let mut hidden = Message { text: self.hide(&message.text), ..message.clone() };
        for call in &mut hidden.calls {
            call.id = self.call_name(&call.id);
            each_string(&mut call.arguments, &mut |text| self.hide(text));
        }
        hidden.call_id = hidden.call_id.map(|id| self.call_name(&id));
        hidden
    }

    /// Replaces only what the request had. The rest is the model's own, and is replayed as it is.
    pub(super) fn hide_in_reply(&mut self, reply: &ModelReply) -> ModelReply {
        map_reply(reply, &mut |text| {
            self.replace(text, |names, kind, value| {
                names
                    .found
                    .get(kind)
                    .and_then(|of_kind| of_kind.get(value))
                    .map_or_else(|| value.to_owned(), |position| format!("{{{{{kind}:{position}}}}}"))
            })
        })
    }

    /// Puts this run's values into a recorded reply.
    pub(super) fn fill(&self, reply: &ModelReply) -> ModelReply {
        let mut table: HashMap<String, &str> =
            self.known.iter().map(|(name, value)| (name.clone(), &**value)).collect();
        for (kind, values) in &self.found {
            table.extend(values.iter().map(|(value, position)| (format!("{{{{{kind}:{position}}}}}"), &**value)));
        }
        // Where several readings of a clock have become one, the last stands for the rest.
        let last_date = self.found.get("date").and_then(|dates| dates.iter().max_by_key(|(_, position)| **position));
        let fill_last = |piece: &str| {
            let (before, name) = piece.split_at(piece.rfind("{{")?);
            let is_date = name
                .strip_prefix("{{date:")
                .and_then(|rest| rest.strip_suffix("}}"))
                .is_some_and(|number| number.parse::<u32>().is_ok());
            let value = table.get(name).copied().or(last_date.filter(|_| is_date).map(|(date, _)| &**date))?;
            Some(format!("{before}{value}"))
        };
        map_reply(reply, &mut |text| {
            text.split_inclusive("}}").map(|piece| fill_last(piece).unwrap_or_else(|| piece.to_owned())).collect()
        })
    }

    fn replace(&mut self, text: &str, mut name: impl FnMut(&mut Self, &'static str, &str) -> String) -> String {
        static PATTERN: LazyLock<Result<Regex, regex::Error>> = LazyLock::new(|| Regex::new(PATTERNS));
        let text =
            self.known.iter().fold(self.volatile.redactor.text(text), |text, (name, value)| text.replace(value, name));
        let Ok(pattern) = &*PATTERN else { return text };
        let replaced = pattern.replace_all(&text, |found: &Captures<'_>| {
            let kind = ["id", "date", "port"].into_iter().find(|kind| found.name(kind).is_some()).unwrap_or("id");
            if is_plain_number(&found[0]) { found[0].to_owned() } else { name(self, kind, &found[0]) }
        });
        replaced.into_owned()
    }

    fn call_name(&mut self, id: &str) -> String {
        let position = self.calls.iter().rposition(|known| known == id).unwrap_or_else(|| {
            self.calls.push(id.to_owned());
            self.calls.len() - 1
        });
        format!("{{{{call:{}}}}}", position + 1)
    }
}

/// An amount or an account number, and neither a long hexadecimal id nor the time in seconds or milliseconds.
fn is_plain_number(text: &str) -> bool {
    let now = jiff::Timestamp::now().as_second() as f64;
    let is_now = |number: f64| [number, number / 1e3].iter().any(|seconds| (seconds - now).abs() < 86_400.0);
    text.len() < 20
        && text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
        && text.parse().is_ok_and(|number| !is_now(number))
}

fn map_reply(reply: &ModelReply, change: &mut impl FnMut(&str) -> String) -> ModelReply {
    let mut changed = ModelReply { text: change(&reply.text), ..reply.clone() };
    changed.calls.iter_mut().for_each(|ModelCall { arguments, .. }| each_string(arguments, change));
    changed
}

fn each_string(value: &mut Value, change: &mut impl FnMut(&str) -> String) {
    match value {
        Value::String(text) => *text = change(text),
        Value::Array(items) => items.iter_mut().for_each(|item| each_string(item, change)),
        Value::Object(fields) => {
            // Numbering must not depend on whether this build keeps the keys in their written order.
            fields.sort_keys();
            fields.values_mut().for_each(|field| each_string(field, change));
        }
        _ => {}
    }
}
