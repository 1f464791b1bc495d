//! Writing a case file, which reads back as just the data that it was made from.

use std::fmt::Write;

use serde_json::{Map, Value};

/// These keys come first, in this order, so that a case reads from top to bottom. Any other comes before `script`.
const ORDER: [&str; 31] = [
    "group",
    "name",
    "description",
    "rules",
    "patience",
    "agent",
    "env",
    "stubs",
    "files",
    "memory",
    "chat",
    "task",
    "send",
    "post",
    "put",
    "patch",
    "delete",
    "method",
    "path",
    "say",
    "call",
    "http_error",
    "overflow",
    "file_path",
    "old_string",
    "args",
    "fault",
    "at",
    "give",
    "status",
    "system_prompt",
];
const LAST: [&str; 7] = ["must", "and_call", "script", "script_for", "script_when", "expect", "cases"];
/// A list or a map that is no longer than this goes on one line.
const LONGEST_INLINE: usize = 90;

pub(crate) fn as_yaml(value: &Value) -> String {
    let mut text = String::new();
    block(value, 0, &mut text);
    text
}

fn block(value: &Value, indent: usize, text: &mut String) {
    let margin = " ".repeat(indent);
    match value {
        Value::Object(fields) if !fields.is_empty() => {
            for (key, field) in in_order(fields) {
                let _ = write!(text, "{margin}{}:", scalar(key));
                match short(field) {
                    Some(line) => drop(writeln!(text, " {line}")),
                    None => {
                        text.push('\n');
                        block(field, indent + 2, text);
                    }
                }
            }
        }
        Value::Array(items) if !items.is_empty() => {
            for item in items {
                let mut inner = String::new();
                match short(item) {
                    Some(line) => drop(writeln!(inner, "{margin}  {line}")),
                    None => block(item, indent + 2, &mut inner),
                }
                let _ = write!(text, "{margin}- {}", &inner[indent + 2..]);
            }
        }
        _ => drop(writeln!(text, "{margin}{}", inline(value))),
    }
}

fn short(value: &Value) -> Option<String> {
    let is_nested =
        value.as_object().is_some_and(|it| !it.is_empty()) || value.as_array().is_some_and(|it| !it.is_empty());
    // A first look, so that a large part is not written once for each level above it.
    (!is_nested || weight(value) <= LONGEST_INLINE)
        .then(|| inline(value))
        .filter(|it| !is_nested || it.len() <= LONGEST_INLINE)
}

fn weight(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(weight).sum(),
        Value::Object(fields) => fields.iter().map(|(key, field)| key.len() + weight(field)).sum(),
        _ => 1,
    }
}

fn inline(value: &Value) -> String {
    match value {
        Value::String(text) => scalar(text),
        Value::Array(items) => format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", ")),
        Value::Object(fields) if !fields.is_empty() => {
            let pairs: Vec<_> =
                in_order(fields).map(|(key, field)| format!("{}: {}", scalar(key), inline(field))).collect();
            format!("{{ {} }}", pairs.join(", "))
        }
        other => other.to_string(),
    }
}

fn in_order(fields: &Map<String, Value>) -> impl Iterator<Item = (&String, &Value)> {
    let rank = |key: &str| {
        let place = |list: &[&str]| list.iter().position(|known| *known == key);
        place(&ORDER).unwrap_or_else(|| ORDER.len() + place(&LAST).map_or(0, |at| at + 1))
    };
    let mut pairs: Vec<_> = fields.iter().collect();
    pairs.sort_by_key(|(key, _)| (rank(key), *key));
    pairs.into_iter()
}

fn scalar(text: &str) -> String {
    let is_word = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c));
    let means_more = ["true", "false", "null", "yes", "no", "on", "off", "y", "n"]
        .iter()
        .any(|word| word.eq_ignore_ascii_case(text));
    if is_word && !means_more {
        return text.to_owned();
    }
    let mut quoted = String::with_capacity(text.len() + 2);
    quoted.push('"');
    for c in text.chars() {
        match c {
            '"' | '\\' | '\n' | '\r' | '\t' => quoted.extend(c.escape_default()),
            '\u{a0}' | '\u{2028}'..='\u{202f}' | '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
                let _ = write!(quoted, "\\u{:04x}", u32::from(c));
            }
            _ if c.is_control() => drop(write!(quoted, "\\u{:04x}", u32::from(c))),
            _ => quoted.push(c),
        }
    }
    quoted + "\""
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::author::case::as_json;

    fn any_json() -> impl Strategy<Value = Value> {
        let text = || {
            prop_oneof![any::<String>(), "[a-z0-9.:#<\\- \n\u{0}\u{85}\u{2028}\u{feff}]{0,8}", Just("null".to_owned())]
        };
        let leaf = prop_oneof![
            Just(Value::Null),
            any::<bool>().prop_map(Value::from),
            any::<i64>().prop_map(Value::from),
            text().prop_map(Value::from)
        ];
        leaf.prop_recursive(4, 40, 5, move |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..5).prop_map(Value::from),
                prop::collection::btree_map(text(), inner, 0..5).prop_map(|fields| fields.into_iter().collect()),
            ]
        })
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn what_is_written_reads_back_the_same(value in any_json()) {
            let whole = json!({ "cases": value });
            prop_assert_eq!(as_json(&as_yaml(&whole)), Ok(whole));
        }
    }
}
