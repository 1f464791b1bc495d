//! The findings in a reviewer's reply.
//!
//! They come from a JSON `findings` array, else from lines that are labelled with a severity.

mod breakdown;
mod label;
mod listed;
mod stray;
mod verdict;

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) use self::stray::strays;
pub(crate) use self::verdict::unlisted_trouble;
use crate::base::{markdown, text};

/// Lists inside lists are each parsed anew, so their number bounds the work.
const MOST_LISTS: usize = 200;

/// From the gravest down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(crate) enum Severity {
    Critical,
    Error,
    Warn,
    Info,
    /// No severity, or one of another scale, such as `HIGH`.
    Other,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Finding {
    pub(crate) severity: Severity,
    /// From 0 to 1.
    pub(crate) confidence: Option<f64>,
    pub(crate) text: String,
}

impl Severity {
    pub(crate) fn parse(label: &str) -> Result<Self, String> {
        Self::named(label).ok_or_else(|| text::unknown("severity", label, ["CRITICAL", "ERROR", "WARN", "INFO"]))
    }

    /// One of ours or of another scale, in any letter case.
    fn of_any_scale(label: &str) -> Option<Self> {
        let others = ["BLOCKER", "HIGH", "MAJOR", "MEDIUM", "MODERATE", "MINOR", "LOW"];
        Self::named(label)
            .or_else(|| others.iter().any(|other| other.eq_ignore_ascii_case(label)).then_some(Self::Other))
    }

    fn named(label: &str) -> Option<Self> {
        match label.trim().to_ascii_uppercase().as_str() {
            "CRITICAL" => Some(Self::Critical),
            "ERROR" | "ERRORS" => Some(Self::Error),
            "WARN" | "WARNING" | "WARNINGS" => Some(Self::Warn),
            "INFO" => Some(Self::Info),
            _ => None,
        }
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_uppercase())
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.severity, text::quote_up_to(&self.text, 160))
    }
}

/// The error says why there is no telling how many there are, which is never the same as none.
pub(crate) fn read(reply: &str) -> Result<Vec<Finding>, &'static str> {
    let reply = &text::without_colour(reply);
    if reply.trim().is_empty() {
        return Err("an empty reply");
    }
    breakdown::ensure_none(reply)?;
    let mut lists = Vec::new();
    let mut has_tally = false;
    for value in after_key(reply, "\"findings\"") {
        match serde_json::Deserializer::from_str(value).into_iter().next() {
            Some(Ok(Value::Array(items))) if lists.len() < MOST_LISTS && !items.iter().any(is_blank) => {
                lists.push(items)
            }
            // Such as `"summary": {"findings": 2}`, beside the list itself.
            Some(Ok(Value::Number(_))) => has_tally = true,
            _ => return Err("JSON whose `findings` is broken, or is not one list"),
        }
    }
    if !lists.is_empty() {
        return Ok(lists.iter().flatten().map(from_json).collect());
    }
    // A reply that is all one fence quotes nothing: the fence is only its wrapping.
    let inside = reply.trim().strip_prefix("```\n").and_then(|rest| rest.strip_suffix("```"));
    let body = inside.filter(|text| !text.contains("```")).unwrap_or(reply);
    let is_json = matches!(serde_json::from_str(body), Ok(Value::Array(_) | Value::Object(_)));
    let found = if is_json { Vec::new() } else { listed::read(&markdown::lines(body)) };
    if found.is_empty() && (has_tally || after_key(&reply.to_lowercase(), "\"severity\"").next().is_some()) {
        return Err("JSON that speaks of findings, and has no `findings` list");
    }
    Ok(found)
}

/// What follows the colon, wherever this is a JSON key.
fn after_key<'a>(text: &'a str, key: &'static str) -> impl Iterator<Item = &'a str> {
    text.match_indices(key).filter_map(|(at, key)| text[at + key.len()..].trim_start().strip_prefix(':'))
}

fn is_blank(item: &Value) -> bool {
    item.is_null() || item == "" || item.as_object().is_some_and(|fields| fields.is_empty())
}

fn from_json(item: &Value) -> Finding {
    let field =
        |name: &str| item.as_object()?.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value);
    let mut texts = Vec::new();
    gather(item, &mut texts);
    let text = texts.join("\n");
    let labels = ["severity", "level"].into_iter().filter_map(|name| field(name)?.as_str());
    let gravest = labels.map(|label| Severity::named(label).unwrap_or(Severity::Other));
    // A label of another scale has no place in our order, so the first one stands.
    let gravest = gravest.reduce(|first, second| if first == Severity::Other { first } else { first.min(second) });
    let severity = gravest.or_else(|| label::leading(item.as_str()?).map(|(found, _)| found));
    let confidence = field("confidence").and_then(|value| share(value.to_string().trim_matches('"')));
    Finding { severity: severity.unwrap_or(Severity::Other), confidence, text }
}

fn gather(value: &Value, texts: &mut Vec<String>) {
    match value {
        Value::Null => {}
        Value::String(text) => texts.push(text.clone()),
        Value::Array(items) => items.iter().for_each(|item| gather(item, texts)),
        Value::Object(fields) => fields.values().for_each(|field| gather(field, texts)),
        other => texts.push(other.to_string()),
    }
}

/// "0.9", "90%", "90", "9/10" or "9 out of 10".
fn share(text: &str) -> Option<f64> {
    let number = |text: &str| text.trim().parse::<f64>().ok();
    let share = match (text.strip_suffix('%'), text.split_once('/').or(text.split_once("of"))) {
        (Some(percent), _) => number(percent)? / 100.0,
        (_, Some((part, whole))) => {
            number(part.trim_end().trim_end_matches("out").trim_end_matches([' ', '(']))? / number(whole)?
        }
        _ => number(text).map(|number| if number > 1.0 { number / 100.0 } else { number })?,
    };
    (0.0..=1.0).contains(&share).then_some(share)
}

#[cfg(test)]
mod tests;
