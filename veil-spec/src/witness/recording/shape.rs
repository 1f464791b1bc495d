//! A request as a replay compares it: all of the wire that a model would notice.

use std::fmt::Write;
use std::hash::Hasher;
use std::sync::Arc;

use serde_json::{Map, Value};

use super::masks::Bindings;
use super::volatile::each_string;
use crate::api::blocks::{REASONING_KEYS, attachment, data_url, is_reasoning};
use crate::api::codec;
use crate::base::text;
use crate::data::model::{Api, ModelRequest};

/// The fields of a request that are for the provider's books and caches.
const UNNOTICED: [&str; 9] = [
    "client_metadata",
    "labels",
    "metadata",
    "prompt_cache_key",
    "prompt_cache_retention",
    "safety_identifier",
    "session_id",
    "stream_options",
    "user",
];
const PARTS: [&str; 7] = ["tools", "tool-descriptions", "model", "settings", "system", "attachments", "reasoning"];

#[derive(Clone, Debug, Default)]
pub(super) struct Shape {
    pub(super) agent: String,
    pub(super) api: Api,
    /// Every field but the conversation.
    pub(super) head: Arc<Map<String, Value>>,
    pub(super) entries: Vec<Arc<Value>>,
}

/// The parts of a request that a replay is told not to compare.
#[derive(Clone, Debug, Default)]
pub(crate) struct Ignored(Vec<String>);

impl Ignored {
    pub(crate) fn add(&mut self, part: &str) -> Result<(), String> {
        if !PARTS.contains(&part) && part.strip_prefix("settings.").is_none_or(str::is_empty) {
            return Err(text::unknown("part of a request", part, PARTS.into_iter().chain(["settings.NAME"])));
        }
        self.0.push(part.to_owned());
        Ok(())
    }

    fn has(&self, part: &str) -> bool {
        self.0.iter().any(|ignored| ignored == part)
    }
}

impl Shape {
    pub(super) fn of(agent: &str, request: &ModelRequest, hide: &mut impl FnMut(&str) -> String) -> Self {
        let codec = codec(request.api);
        let mut body = request.body();
        plain(&mut body);
        let Value::Object(mut head) = body else { return Self::default() };
        head.retain(|key, value| !UNNOTICED.contains(&key.as_str()) && !value.is_null());
        let entries = match request.wire.entries_key.and_then(|key| head.remove(key)) {
            Some(Value::Array(entries)) => codec.join_entries(entries),
            _ => Vec::new(),
        };
        head.sort_keys();
        for (key, value) in &mut head {
            // Tools that come from several servers arrive in any order.
            if let Some(tools) = value.as_array_mut().filter(|_| codec.about().tools_keys.contains(&key.as_str())) {
                tools.sort_by_cached_key(|tool| {
                    format!("{} {} {}", tool["name"], tool["function"]["name"], tool["type"])
                });
            }
            each_string(value, hide);
        }
        let entries = entries.into_iter().map(|mut entry| {
            each_string(&mut entry, hide);
            Arc::new(entry)
        });
        Self { entries: entries.collect(), agent: hide(agent), api: request.api, head: Arc::new(head) }
    }

    pub(super) fn without(mut self, ignored: &Ignored) -> Self {
        if ignored.0.is_empty() {
            return self;
        }
        let about = codec(self.api).about();
        let head = Arc::make_mut(&mut self.head);
        head.retain(|key, _| match key.as_str() {
            // The recorded answer has the form that was asked for.
            key if key == "stream" || key == about.entries_key => true,
            "model" => !ignored.has("model"),
            key if about.tools_keys.contains(&key) => !ignored.has("tools"),
            key if about.system_keys.contains(&key) => !ignored.has("system"),
            key => !ignored.has("settings") && !ignored.has(&format!("settings.{key}")),
        });
        for (_, tools) in head.iter_mut().filter(|(key, _)| about.tools_keys.contains(&key.as_str())) {
            prune(tools, &|key, value| ignored.has("tool-descriptions") && key == "description" && value.is_string());
        }
        let is_ignored = |key: &str, value: &Value| {
            (ignored.has("reasoning") && (is_reasoning(value) || REASONING_KEYS.contains(&key)))
                || (ignored.has("attachments") && value.is_object() && attachment(value).is_some())
        };
        let is_system = |entry: &Value| entry["role"] == "system" || entry["role"] == "developer";
        self.entries.retain(|entry| !(is_ignored("", entry) || (ignored.has("system") && is_system(entry))));
        self.entries.iter_mut().for_each(|entry| prune(Arc::make_mut(entry), &is_ignored));
        self
    }

    /// The bindings under which `now` is this recorded request, if there are any.
    pub(super) fn fit(&self, now: &Self, known: &Bindings) -> Option<Bindings> {
        if (self.api, self.entries.len(), self.head.len()) != (now.api, now.entries.len(), now.head.len()) {
            return None;
        }
        let mut bindings = known.clone();
        let fits = bindings.fit_text(&self.agent, &now.agent)
            && self.entries.iter().zip(&now.entries).rev().all(|(recorded, now)| bindings.fit(recorded, now))
            && self.head.iter().all(|(key, recorded)| now.head.get(key).is_some_and(|now| bindings.fit(recorded, now)));
        fits.then_some(bindings)
    }

    /// Lines for a diff.
    pub(super) fn render(&self) -> String {
        let mut lines = format!("agent: {}\napi: {}\n", self.agent, self.api);
        self.head.iter().for_each(|(key, value)| render(key, value, &mut lines));
        self.entries.iter().for_each(|entry| render("", entry, &mut lines));
        lines
    }

    pub(super) fn last_entry(&self) -> Self {
        Self { head: Arc::default(), entries: self.entries.last().cloned().into_iter().collect(), ..self.clone() }
    }
}

/// Takes out the marks for a cache, reads arguments that are JSON in a string, and shortens attachments.
fn plain(value: &mut Value) {
    if let Some(found) = value.is_object().then(|| attachment(value)).flatten().filter(|found| !found.bytes.is_empty())
    {
        let mut digest = fnv::FnvHasher::default();
        digest.write(&found.bytes);
        let text = std::str::from_utf8(&found.bytes).ok().filter(|text| !text.contains('\0'));
        let content = text.map_or_else(|| format!("{found:?}, with the hash {:016x}", digest.finish()), str::to_owned);
        shorten(value, &content);
    }
    match value {
        Value::Array(items) => items.iter_mut().for_each(plain),
        Value::Object(fields) => {
            fields.retain(|key, value| key != "cache_control" || value["type"] != "ephemeral");
            fields.values_mut().for_each(plain);
            if let Some(arguments) = fields.get_mut("arguments")
                && let Some(parsed @ Value::Object(_)) =
                    arguments.as_str().and_then(|text| serde_json::from_str(text).ok())
            {
                *arguments = parsed;
            }
        }
        _ => {}
    }
}

fn shorten(block: &mut Value, content: &str) {
    for (key, value) in block.as_object_mut().into_iter().flatten() {
        match value.as_str().map(data_url) {
            Some(Some((media_type, _))) => *value = format!("{media_type}: {content}").into(),
            Some(None) if key == "data" || key == "file_data" => *value = content.into(),
            _ => shorten(value, content),
        }
    }
}

/// Removes the fields and the items that are unwanted, at any depth.
fn prune(value: &mut Value, is_unwanted: &impl Fn(&str, &Value) -> bool) {
    match value {
        Value::Array(items) => {
            items.retain(|item| !is_unwanted("", item));
            items.iter_mut().for_each(|item| prune(item, is_unwanted));
        }
        Value::Object(fields) => {
            fields.retain(|key, field| !is_unwanted(key, field));
            fields.values_mut().for_each(|field| prune(field, is_unwanted));
        }
        _ => {}
    }
}

/// One line for each value. A message's text has lines of its own.
pub(super) fn render(path: &str, value: &Value, lines: &mut String) {
    match value {
        Value::Array(items) if !items.is_empty() => items.iter().for_each(|item| render(path, item, lines)),
        Value::Object(fields) if !fields.is_empty() => {
            let mut fields = Vec::from_iter(fields);
            fields.sort_by_key(|(key, _)| (!["role", "type", "name"].contains(&key.as_str()), *key));
            let separator = if path.is_empty() { "" } else { "." };
            fields.into_iter().for_each(|(key, field)| render(&format!("{path}{separator}{key}"), field, lines));
        }
        Value::String(text) if text.contains('\n') || path.ends_with("content") || path.ends_with("text") => {
            let _ = writeln!(lines, "{path}:\n{text}");
        }
        _ => {
            let _ = writeln!(lines, "{path}: {value}");
        }
    }
}
