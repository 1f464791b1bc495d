//! The findings in a reviewer's reply.
//!
//! They come from a JSON `findings` array, else from lines that begin with a severity.

mod listed;

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{markdown, text};

/// From the gravest down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(crate) enum Severity {
    Critical,
    Error,
    Warn,
    Info,
    /// A JSON finding with no severity, or with one that is none of the above.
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
    if reply.trim().is_empty() {
        return Err("an empty reply");
    }
    let mut lists = Vec::new();
    for (at, key) in reply.match_indices("\"findings\"") {
        if let Some(rest) = reply[at + key.len()..].trim_start().strip_prefix(':') {
            match serde_json::Deserializer::from_str(rest).into_iter().next() {
                Some(Ok(Value::Array(items))) => lists.push(items),
                // A tally, such as `"summary": {"findings": 2}`, beside the list itself.
                Some(Ok(Value::Number(_))) if reply.matches(key).nth(1).is_some() => {}
                _ => return Err("JSON whose `findings` is broken, or is not a list"),
            }
        }
        if lists.len() > 1000 {
            return Err("more than 1000 lists of findings");
        }
    }
    Ok(match &lists[..] {
        [] => listed::read(&markdown::lines(reply)),
        _ => lists.iter().flatten().map(from_json).collect(),
    })
}

fn from_json(item: &Value) -> Finding {
    let field =
        |name: &str| item.as_object()?.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value);
    let mut texts = Vec::new();
    gather(item, &mut texts);
    let text = texts.join("\n");
    let label = field("severity").or(field("level")).and_then(Value::as_str);
    let severity = label.and_then(Severity::named).or_else(|| listed::label(item.as_str()?).map(|(found, _)| found));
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

/// "0.9", "90%", "90" or "9/10".
fn share(text: &str) -> Option<f64> {
    let number = |text: &str| text.trim().parse::<f64>().ok();
    let share = match (text.strip_suffix('%'), text.split_once('/')) {
        (Some(percent), _) => number(percent)? / 100.0,
        (_, Some((part, whole))) => number(part)? / number(whole)?,
        _ => number(text).map(|number| if number > 1.0 { number / 100.0 } else { number })?,
    };
    (0.0..=1.0).contains(&share).then_some(share)
}

#[cfg(test)]
mod tests;
