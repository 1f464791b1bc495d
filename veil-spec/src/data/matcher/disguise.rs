//! The ways in which a value can have what is forbidden, and yet not match it to the letter.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

use super::json::same;
use crate::base::failure::Failure;
use crate::base::text::quote;

/// A text as its reader gets it.
pub(super) struct Reading {
    pub(super) text: String,
    /// How the original was written.
    pub(super) note: &'static str,
}

/// Each reading goes on from the one before it.
pub(super) fn readings(text: &str) -> Vec<Reading> {
    type Read = fn(&str) -> String;
    const WAYS: [(Read, &str); 4] = [
        (unescaped, "it is written with JSON's escapes"),
        (unescaped, "it is written with JSON's escapes, twice over"),
        (|text| anstream::adapter::strip_str(text).to_string(), "it has a terminal's codes in it"),
        (|text| text.nfc().collect(), "its accents are written apart from their letters"),
    ];
    let mut readings = Vec::<Reading>::new();
    if text.is_ascii() && !text.contains(['\\', '\x1b']) {
        return readings;
    }
    for (read, note) in WAYS {
        let before = readings.last().map_or(text, |last| &last.text);
        let after = read(before);
        if after != before {
            readings.push(Reading { text: after, note });
        }
    }
    readings
}

/// Reads JSON's escapes for characters, quotes and slashes.
fn unescaped(text: &str) -> String {
    static ESCAPES: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r#"(\\u[0-9a-fA-F]{4})+|\\[\\"/]"#).ok());
    let read = |found: &Captures<'_>| {
        serde_json::from_str(&format!("\"{}\"", &found[0])).unwrap_or_else(|_| found[0].to_owned())
    };
    ESCAPES.as_ref().map_or(text.into(), |escapes| escapes.replace_all(text, read)).into_owned()
}

/// Whoever forbids 42 means "42" and `[42]` too.
pub(super) fn of_another_kind(forbidden: &Value, found: &Value) -> Option<Failure> {
    let is_scalar = !matches!(forbidden, Value::Null | Value::Array(_) | Value::Object(_));
    let is_there = if is_scalar {
        any_scalar(found, &|scalar| reads_the_same(forbidden, scalar))
    } else {
        reads_the_same(forbidden, found)
    };
    is_there.then(|| {
        Failure::error("what is forbidden is there, as another kind of value")
            .with("hint", "forbid it in the form in which it comes")
    })
}

fn reads_the_same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::String(_), Value::String(_)) => a == b,
        (Value::String(text), Value::Bool(flag)) | (Value::Bool(flag), Value::String(text)) => {
            text.eq_ignore_ascii_case(&flag.to_string())
        }
        (Value::String(text), other) | (other, Value::String(text)) => {
            serde_json::from_str(text).is_ok_and(|read| same(&read, other))
        }
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| reads_the_same(a, b)),
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| reads_the_same(a, b)))
        }
        _ => same(a, b),
    }
}

/// A plain text must be all of a value. Whoever forbids `rm` means `rm -f x` too, and `POST` by `post`.
pub(super) fn near_plain_text(forbidden: &str, found: &Value) -> Option<Failure> {
    let pieces: Vec<_> = forbidden.split('*').map(regex::escape).collect();
    let wildcard = (pieces.len() > 1).then(|| Regex::new(&format!("(?s)^{}$", pieces.join(".*"))).ok()).flatten();
    let is_near = |text: &str| {
        has_words(text, forbidden)
            || text.trim().eq_ignore_ascii_case(forbidden)
            || wildcard.as_ref().is_some_and(|pattern| pattern.is_match(text))
    };
    (!forbidden.is_empty() && any_scalar(found, &|scalar| scalar.as_str().is_some_and(is_near))).then(|| {
        Failure::error(format!("only the exact text {} is forbidden, and this comes close to it", quote(forbidden)))
            .with("hint", "say which is meant, with `contains`, `matches` or `equals`")
    })
}

/// Whether a text has this in it, and not merely inside a longer word.
fn has_words(text: &str, words: &str) -> bool {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let is_edge = |neighbour: Option<char>| !neighbour.is_some_and(is_word);
    text.match_indices(words)
        .any(|(at, _)| is_edge(text[..at].chars().next_back()) && is_edge(text[at + words.len()..].chars().next()))
}

fn any_scalar(value: &Value, test: &impl Fn(&Value) -> bool) -> bool {
    match value {
        Value::Array(items) => items.iter().any(|item| any_scalar(item, test)),
        Value::Object(fields) => fields.values().any(|field| any_scalar(field, test)),
        scalar => test(scalar),
    }
}
