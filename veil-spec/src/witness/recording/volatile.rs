//! The values that are known to differ from run to run: those that we issue, and those that a pattern names.

use std::sync::Arc;

use regex::Regex;
use serde_json::Value;

use crate::base::redact::Redactor;
use crate::base::shared::Shared;
use crate::data::model::ModelReply;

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

    /// Replaces keys, and the values that we issued.
    pub(crate) fn hide_known(&self, text: &str) -> String {
        let mut known = self.known();
        known.sort_by_key(|(_, value)| std::cmp::Reverse(value.len()));
        known.iter().fold(self.redactor.text(text), |text, (name, value)| text.replace(value, name))
    }

    /// Replaces those, and what the patterns name.
    pub(super) fn hide(&self, text: &str) -> String {
        self.hide_patterns(self.hide_known(text))
    }

    pub(super) fn hide_patterns(&self, text: String) -> String {
        self.patterns.iter().fold(text, |text, pattern| pattern.replace_all(&text, "{{volatile}}").into_owned())
    }

    /// Each placeholder with its value.
    pub(super) fn known(&self) -> Vec<(String, String)> {
        self.known.lock().clone()
    }
}

/// Sorts a value's keys and changes every text, so that numbering does not depend on the order that a build keeps.
pub(super) fn each_string(value: &mut Value, change: &mut impl FnMut(&str) -> String) {
    value.sort_all_objects();
    each_string_as_written(value, change);
}

/// Changes every text, and keeps the order of the keys, which a client may pass on.
pub(super) fn each_string_as_written(value: &mut Value, change: &mut impl FnMut(&str) -> String) {
    match value {
        Value::String(text) => *text = change(text),
        Value::Array(items) => items.iter_mut().for_each(|item| each_string_as_written(item, change)),
        Value::Object(fields) => fields.values_mut().for_each(|field| each_string_as_written(field, change)),
        _ => {}
    }
}

/// Changes every text in a reply.
pub(super) fn map_reply(reply: &ModelReply, change: &mut impl FnMut(&str) -> String) -> ModelReply {
    let mut changed = ModelReply { text: change(&reply.text), ..reply.clone() };
    changed.calls.iter_mut().for_each(|call| each_string(&mut call.arguments, change));
    changed
}
