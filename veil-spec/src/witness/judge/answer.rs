//! Taking the wrapping off a judge's answer.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::Value;

/// Markdown that may stand around a verdict or a name.
pub(super) const DECORATION: [char; 7] = ['*', '_', '`', '#', ' ', '\t', '\r'];

const REASONING_TAGS: [&str; 3] = ["think", "thinking", "reasoning"];

/// The lines that say something, each with whether it is in a fence that is less than the whole.
pub(super) fn lines_of(answer: &str) -> Vec<(&str, bool)> {
    let is_fence = |line: &str| line.trim_start().starts_with("```") && !line.contains("TEST_");
    let is_one_block = answer.starts_with("```") && answer.ends_with("```") && answer.matches("```").count() == 2;
    let mut is_fenced = false;
    let marked = answer.lines().filter_map(|line| {
        is_fenced ^= is_fence(line);
        (!is_fence(line) && !line.trim().is_empty()).then_some((line, is_fenced && !is_one_block))
    });
    marked.collect()
}

/// Drops a leading reasoning block, in which a model weighs both verdicts. A tag that the judge
/// may have quoted from the evidence ends no block.
pub(super) fn without_reasoning<'a>(answer: &'a str, evidence: &str) -> Result<&'a str, String> {
    let answer = answer.trim_start_matches('\u{feff}').trim();
    for tag in REASONING_TAGS {
        if let Some(inside) = answer.strip_prefix(&format!("<{tag}>")) {
            return inside
                .split_once(&format!("</{tag}>"))
                .map(|(_, after)| after.trim())
                .ok_or_else(|| "its reasoning never ends".to_owned());
        }
    }
    // Some servers put the opening tag in the prompt.
    let own_end = answer.split_once("</think>").filter(|_| !evidence.to_lowercase().contains("think>"));
    Ok(own_end.map_or(answer, |(_, after)| after.trim()))
}

/// Whether reasoning ends somewhere in a text, which may then be no more than a draft.
pub(super) fn has_end_of_reasoning(text: &str) -> bool {
    REASONING_TAGS.iter().any(|tag| text.contains(&format!("</{tag}>")))
}

pub(super) fn unfenced(answer: &str) -> &str {
    answer
        .strip_prefix("```")
        .and_then(|inside| inside.trim_start_matches("json").strip_suffix("```"))
        .unwrap_or(answer)
}

pub(super) fn as_json(answer: &str) -> Option<Fields> {
    serde_json::from_str(unfenced(answer)).ok()
}

/// A JSON object with its repeated keys, which a map would hide.
pub(super) struct Fields(pub(super) Vec<(String, Value)>);

impl<'de> Deserialize<'de> for Fields {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Entries;
        impl<'de> Visitor<'de> for Entries {
            type Value = Fields;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Fields, A::Error> {
                std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>().map(Fields)
            }
        }
        deserializer.deserialize_map(Entries)
    }
}
