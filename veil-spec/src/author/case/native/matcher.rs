//! Matchers and descriptions of tool calls, as data.

use super::keys::{MATCHER, OUTCOMES, TOOL};
use super::script::takes_text;
use crate::author::case::common;
use crate::author::case::reader::Item;
use crate::data::matcher::{self as m, Matcher};
use crate::witness::check::tool_match::{ToolMatch, tool};

const EVERY_COUNT: &str = "every count is at least 0, so this could not fail";
const CONDITION_AS_VALUE: &str = "`includes` takes plain values; for a condition on a field, use `fields`";
const NOT_AROUND_A_LIST: &str =
    "`not` around a list passes when only one is missing; write `not: [a, b]` for none of them, or use `all_of`";

/// What is matched, which decides what a value with no matcher around it means.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Bare {
    /// A text, of which the value is a part.
    Part,
    /// A text, of which the value is all.
    Whole,
    /// A number, which equals the value.
    Number,
    /// Any JSON, which equals the value.
    Json,
}

pub(super) fn matcher(item: Item<'_>, bare: Bare) -> Option<Matcher> {
    if !item.is_map() {
        return if bare == Bare::Part { common::part(item) } else { exactly(item, bare).map(Matcher::bare) };
    }
    if item.node.pairs().is_empty() {
        return item.refuse(format!("`{}` has no condition", item.key));
    }
    let conditions: Vec<_> =
        item.record(MATCHER.names())?.fields.into_iter().map(|field| condition(field, bare)).collect();
    all(conditions.into_iter().collect::<Option<_>>()?)
}

fn exactly(item: Item<'_>, bare: Bare) -> Option<Matcher> {
    match bare {
        Bare::Part | Bare::Whole => item.equality(),
        Bare::Number => {
            let number = item.number(0.0..=f64::MAX)?;
            Some(if number.fract() == 0.0 { m::equals(number as u64) } else { m::equals(number) })
        }
        Bare::Json => Some(m::equals(item.json())),
    }
}

fn condition(field: Item<'_>, bare: Bare) -> Option<Matcher> {
    let number = || field.number(f64::MIN..=f64::MAX);
    let inner = || field.each(|item| matcher(item, bare));
    let flagged = |wanted: Matcher| Some(if field.flag()? { wanted } else { m::not(wanted) });
    field.sound(match field.key {
        "equals" => exactly(field, bare)?,
        "contains" => all(field.each(common::part))?,
        "contains_ignoring_case" => all(field.each(|part| part.sought().map(m::contains_ignoring_case)))?,
        "starts_with" => m::starts_with(field.text()?),
        "ends_with" => m::ends_with(field.text()?),
        "matches" => all(field.each(|pattern| pattern.pattern("")))?,
        "once_in_order" => m::once_in_order(field.each(Item::text)),
        "non_empty" => flagged(m::non_empty())?,
        "present" => flagged(m::present())?,
        "at_least" if bare == Bare::Number && number()? <= 0.0 => return field.refuse(EVERY_COUNT),
        "above" if bare == Bare::Number && number()? < 0.0 => return field.refuse(EVERY_COUNT),
        "at_least" => m::at_least(number()?),
        "at_most" => m::at_most(number()?),
        "above" => m::above(number()?),
        "about" => m::about(number()?),
        "includes" if field.is_map() && has_a_condition(field) => return field.refuse(CONDITION_AS_VALUE),
        "includes" => m::includes(field.json()),
        "fields" => {
            let has = |entry: Item<'_>| Some(m::has_field(entry.key, matcher(entry, Bare::Json)?));
            m::all_of(field.entries().into_iter().filter_map(has))
        }
        "has_len" => m::has_len(matcher(field, Bare::Number)?),
        "has_item" => m::has_item(matcher(field, Bare::Json)?),
        "each" => m::each(matcher(field, Bare::Json)?),
        "not" if field.list().into_iter().any(lists_several_texts) => return field.refuse(NOT_AROUND_A_LIST),
        "not" => all(field.forbidden().each(|item| matcher(item, bare).map(m::not)))?,
        "any_of" => m::any_of(Some(inner()).filter(|matchers| !matchers.is_empty())?),
        "all_of" => all(inner())?,
        other => return field.refuse(format!("`{other}` is not a condition")),
    })
}

/// Whether a value in a map looks like a matcher. `not` and the like are left alone, as a JSON Schema has them.
fn has_a_condition(map: Item<'_>) -> bool {
    const CONDITIONS: [&str; 12] = [
        "contains_ignoring_case",
        "starts_with",
        "ends_with",
        "at_least",
        "at_most",
        "above",
        "matches",
        "any_of",
        "all_of",
        "has_item",
        "has_len",
        "non_empty",
    ];
    let is_condition =
        |inner: &Item<'_>| CONDITIONS.contains(&inner.key) || (inner.key == "contains" && !inner.is_map());
    let mut values = map.entries().into_iter().filter(|value| value.is_map());
    values.any(|value| matches!(&value.entries()[..], [only] if is_condition(only)) || has_a_condition(value))
}

fn lists_several_texts(matcher: Item<'_>) -> bool {
    let is_long_list = |field: Item<'_>| {
        ["contains", "contains_ignoring_case", "matches"].contains(&field.key) && field.list().len() > 1
    };
    matcher.is_map() && matcher.entries().into_iter().any(is_long_list)
}

/// `None` for no matcher, whose cause has been reported.
fn all(mut matchers: Vec<Matcher>) -> Option<Matcher> {
    if matchers.len() > 1 { Some(m::all_of(matchers)) } else { matchers.pop() }
}

/// A tool's name, or a map that says more.
pub(super) fn call(item: Item<'_>) -> Option<ToolMatch> {
    if !item.is_map() {
        return item.name().map(tool);
    }
    let fields = item.record(TOOL.names())?;
    let name = fields.need("name").and_then(Item::name).unwrap_or_default();
    let mut call = tool(&name);
    for argument in fields.entries("args") {
        if let Some(wanted) = matcher(argument, if takes_text(&name, argument.key) { Bare::Whole } else { Bare::Json })
        {
            call = call.arg(argument.key, wanted);
        }
    }
    call = fields.each("result", |item| matcher(item, Bare::Part)).into_iter().fold(call, ToolMatch::result);
    call = fields.read("times", common::count).into_iter().fold(call, |call, times| call.times(times as usize));
    Some(match fields.read("outcome", |outcome| outcome.choice(&OUTCOMES)) {
        Some("succeeds") => call.succeeds(),
        Some("fails") => call.fails(),
        Some("asked") => call.asked(),
        Some("refused") => call.refused(),
        Some("waiting") => call.waiting(),
        Some(_) => call.any_outcome(),
        None => call,
    })
}
