//! Matchers on text.

use regex::Regex;

use super::{Matcher, Wanted};
use crate::base::failure::Failure;
use crate::base::text::quote;

/// The text has this in it.
pub fn contains(part: impl AsRef<str>) -> Matcher {
    on_text(("contains", "does not contain"), part.as_ref(), |text, part| text.contains(part))
}

/// The text has this in it, in any letter case.
pub fn contains_ignoring_case(part: impl AsRef<str>) -> Matcher {
    let verbs = ("contains, in any case,", "does not contain, in any case,");
    on_text(verbs, part.as_ref(), |text, part| text.to_lowercase().contains(&part.to_lowercase()))
}

/// The text begins with this.
pub fn starts_with(start: impl AsRef<str>) -> Matcher {
    on_text(("starts with", "does not start with"), start.as_ref(), |text, start| text.starts_with(start))
}

/// The text ends with this.
pub fn ends_with(end: impl AsRef<str>) -> Matcher {
    on_text(("ends with", "does not end with"), end.as_ref(), |text, end| text.ends_with(end))
}

/// The text has each of these exactly once, and in this order.
pub fn once_in_order(parts: impl IntoIterator<Item = impl AsRef<str>>) -> Matcher {
    let parts: Vec<String> = parts.into_iter().map(|part| part.as_ref().to_owned()).collect();
    if parts.is_empty() || parts.iter().any(String::is_empty) {
        return Matcher::flawed("it looks for nothing");
    }
    let listed = parts.iter().map(|part| quote(part)).collect::<Vec<_>>().join(", ");
    let what = if parts.len() == 1 { format!("{listed} once") } else { format!("{listed} once each, in order") };
    let first = Wanted::Part(parts[0].clone());
    let matcher = text_leaf(format!("has {what}"), format!("does not have {what}"), move |text| {
        let only_place = |part: &String| text.find(part).filter(|at| text.rfind(part) == Some(*at));
        parts
            .iter()
            .try_fold(0, |end, part| only_place(part).filter(|at| *at >= end).map(|at| at + part.len()))
            .is_some()
    });
    matcher.wanting(first)
}

/// Some part of the text matches this regular expression.
pub fn matches(pattern: impl AsRef<str>) -> Matcher {
    let pattern = pattern.as_ref();
    match Regex::new(pattern) {
        Err(error) => Matcher::flawed(format!("the regular expression is not valid: {error}")),
        Ok(regex) if seems_to_match_all(&regex) => Matcher::flawed(format!("/{pattern}/ matches every text")),
        Ok(regex) => text_leaf(format!("matches /{pattern}/"), format!("does not match /{pattern}/"), move |text| {
            regex.is_match(text)
        })
        .wanting(Wanted::Pattern(pattern.to_owned())),
    }
}

/// The last sample is long and has every character, for a pattern that limits a length or forbids a class.
fn seems_to_match_all(regex: &Regex) -> bool {
    ["", "x", "\u{1}9\n é"].iter().all(|text| regex.is_match(text))
        && regex.as_str().chars().all(|own| regex.is_match(&own.to_string()))
        && regex.is_match(&('\0'..'\u{20000}').collect::<String>())
}

fn on_text((says, denies): (&str, &str), part: &str, test: fn(&str, &str) -> bool) -> Matcher {
    if part.is_empty() {
        return Matcher::flawed("every text has the empty text in it");
    }
    let quoted = quote(part);
    let owned = part.to_owned();
    let retyped = super::disguise::retyped(part);
    Matcher::leaf(format!("{says} {quoted}"), format!("{denies} {quoted}"), move |subject, stance| {
        let Some(text) = subject.text() else { return stance.wrong_kind(&subject.value(), "a text") };
        let in_plain_letters = || {
            let is_there = retyped.as_ref().is_some_and(|part| test(text, part));
            is_there.then(|| Failure::failed("").with("note", "it is there, with plain quotes, spaces or accents"))
        };
        Ok(test(text, &owned) || stance.no_unless(in_plain_letters)?)
    })
    .wanting(Wanted::Part(part.to_owned()))
}

fn text_leaf(says: String, denies: String, test: impl Fn(&str) -> bool + Send + Sync + 'static) -> Matcher {
    Matcher::leaf(says, denies, move |subject, stance| match subject.text() {
        Some(text) => Ok(test(text)),
        None => stance.wrong_kind(&subject.value(), "a text"),
    })
}
