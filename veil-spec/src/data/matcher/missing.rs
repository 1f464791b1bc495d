//! A forbidden field that a record lacks. It may be optional, or its path may be wrong.

use serde_json::Value;

use super::answer::kind_of;
use super::{Matcher, Subject};
use crate::base::failure::Failure;
use crate::base::field::{self, Segment};
use crate::base::text::{clip, json_or_text};

/// The sign, if there is one, that the record has what is forbidden where the path does not lead.
pub(super) fn doubt(record: &Value, path: &str, segments: &[Segment], forbidden: &Matcher) -> Option<Failure> {
    let (depth, reached) =
        (0..segments.len()).rev().find_map(|depth| Some((depth, field::walk(record, &segments[..depth])?)))?;
    let name = segments.iter().rev().find_map(Segment::key).unwrap_or_default();
    let mentions_name = || letters(&reached.to_string()).contains(&letters(name));
    let (is_hidden, hint) = match (&reached, &segments[depth]) {
        (Value::Array(_), Segment::Every) => (mentions_name(), "not every item has it; use `has_item`"),
        (Value::Array(_), Segment::Key(key)) => (
            mentions_name() || key == "*" || key.parse::<isize>().is_ok(),
            "name an item, as in `users[0].name`, or use `has_item`",
        ),
        (Value::String(_), _) => (mentions_name(), "look into a text with `contains` or `matches`"),
        _ => (false, ""),
    };
    if is_hidden {
        let message = format!("`{path}` leads into {}, so there is no telling", kind_of(&reached));
        return Some(Failure::error(message).with("hint", hint));
    }
    let beside = || reached.as_object().into_iter().flatten();
    let other = if forbidden.is_about_presence() {
        // Any value is forbidden then, so only the path itself can give a sign.
        let next = segments[depth].key()?;
        let rest = &segments[depth + 1..];
        let is_there = |value: &Value, path: &[Segment]| field::walk(value, path).is_some_and(|found| !found.is_null());
        let is_respelt = |key: &str, value: &Value| {
            let is_slip = !rest.is_empty() && key.len() > 3 && strsim::osa_distance(key, next) == 1;
            ((letters(key) == letters(next) || is_slip) && is_there(value, rest)) || (key == path && !value.is_null())
        };
        let meant = match next {
            "body" | "json" | "response" => rest.to_vec(),
            _ => next.split('/').filter(|key| !key.is_empty()).map(|key| Segment::Key(key.to_owned())).collect(),
        };
        let is_meant =
            |key: &str| meant.first().and_then(Segment::key) == Some(key) && key != next && is_there(&reached, &meant);
        beside().find(|(key, value)| is_respelt(key, value) || is_meant(key)).map(|(key, _)| key)
    } else {
        let is_forbidden = |value: &Value| {
            forbidden.holds(Subject::Json(value))
                || value.as_str().is_some_and(|text| forbidden.accepts(json_or_text(text)))
        };
        let has_the_text = |value: &Value| value.is_string() && forbidden.is_equality() && is_forbidden(value);
        find_key(record, &|key, value| is_like(key, name) && is_forbidden(value))
            .or_else(|| beside().find(|(_, value)| has_the_text(value)).map(|(key, _)| key))
    };
    Some(
        Failure::error(format!(
            "the path `{path}` leads nowhere, but a field `{}` has what is forbidden",
            clip(other?, 80)
        ))
        .with("hint", "correct the path; if the field is optional, say that it is `present` too"),
    )
}

fn find_key<'a>(value: &'a Value, is_meant: &impl Fn(&str, &Value) -> bool) -> Option<&'a String> {
    match value {
        Value::Array(items) => items.iter().find_map(|item| find_key(item, is_meant)),
        Value::Object(fields) => fields
            .iter()
            .find_map(|(key, inner)| if is_meant(key, inner) { Some(key) } else { find_key(inner, is_meant) }),
        _ => None,
    }
}

/// The same name, a slip for it, or a longer or shorter form of it. Short names, such as `cc` and `bcc`, are all alike.
fn is_like(key: &str, name: &str) -> bool {
    let key = letters(&clip(key, 200));
    let name = letters(name);
    let is_extended = |long: &str, short: &str| long.starts_with(short) || long.ends_with(short);
    let is_near = || is_extended(&key, &name) || is_extended(&name, &key) || strsim::osa_distance(&key, &name) <= 1;
    key == name || (key.len().min(name.len()) >= 4 && is_near())
}

/// What `orderId` and `order_id` have in common.
fn letters(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
