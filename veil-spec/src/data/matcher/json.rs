//! Matchers on values, numbers, lists and records.

use serde_json::Value;

use super::compare::{fits_64_bits, same, within};
use super::{Answer, Matcher, Stance, Subject, Wanted, all_of, both, disguise, either, missing};
use crate::base::failure::Failure;
use crate::base::field::{self, Segment};
use crate::base::text;

/// From here on, a float cannot tell a whole number from the next.
const FLOATS_SKIP_FROM: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
const TOO_LARGE: &str =
    "a number past 64 bits is rounded, and would equal its neighbours; look for its digits as text, or use `about`";

/// The value is exactly this. `1` and `1.0` are the same number. A number past 64 bits is refused.
pub fn equals(wanted: impl Into<Value>) -> Matcher {
    let wanted = wanted.into();
    if has_rounded_number(&wanted) {
        return Matcher::flawed(TOO_LARGE);
    }
    let whole = wanted.as_str().map(|text| Wanted::Whole(text.to_owned()));
    let matcher = is(shown(&wanted), move |subject, stance| {
        let found = match subject {
            Subject::Text(text) if wanted.is_string() => return Ok(wanted == text),
            Subject::Text(_) => subject.structure(),
            Subject::Json(_) => Some(subject.value()),
        };
        let Some(found) = found else { return stance.wrong_kind(&subject.value(), "JSON") };
        Ok(same(&wanted, &found) || stance.no_unless(|| disguise::of_another_kind(&wanted, &found))?)
    });
    whole.into_iter().fold(matcher, Matcher::wanting)
}

/// The field is there and is not null. On its own this is a level 1 check.
///
/// It is refused for what is always there, such as a reply; use [`non_empty`] for that.
pub fn present() -> Matcher {
    is("present".to_owned(), |subject, _| Ok(!matches!(subject, Subject::Json(Value::Null)))).wanting(Wanted::Presence)
}

/// A text that is not blank, or a list or record with something in it.
pub fn non_empty() -> Matcher {
    Matcher::leaf("is not empty".to_owned(), "is empty".to_owned(), |subject, stance| match (subject.text(), subject) {
        (Some(text), _) => Ok(!text::without_colour(text).replace(['\u{200b}', '\u{feff}'], "").trim().is_empty()),
        (_, Subject::Json(Value::Array(items))) => Ok(!items.is_empty()),
        (_, Subject::Json(Value::Object(fields))) => Ok(!fields.is_empty()),
        _ => stance.wrong_kind(&subject.value(), "a text, a list or a record"),
    })
}

/// A number that is this or more.
pub fn at_least(bound: impl Into<f64>) -> Matcher {
    compared("at least", bound.into(), |number, bound| can_be_ordered(number, bound).then_some(number >= bound))
}

/// A number that is this or less.
pub fn at_most(bound: impl Into<f64>) -> Matcher {
    compared("at most", bound.into(), |number, bound| can_be_ordered(number, bound).then_some(number <= bound))
}

/// A number that is more than this.
pub fn above(bound: impl Into<f64>) -> Matcher {
    compared("above", bound.into(), |number, bound| can_be_ordered(number, bound).then_some(number > bound))
}

/// A number within a millionth part of this one, for sums of prices.
pub fn about(wanted: impl Into<f64>) -> Matcher {
    compared("about", wanted.into(), |number, wanted| Some((number - wanted).abs() <= wanted.abs() * 1e-6))
}

/// A list whose number of items matches.
pub fn has_len(length: impl Into<Matcher>) -> Matcher {
    length.into().wrapped(|length| {
        has(format!("a length that {length}"), move |list, stance| match list.as_array() {
            Some(items) => length.0.decide(&[Subject::Json(&items.len().into())], stance),
            None => stance.wrong_kind(list, "a list"),
        })
    })
}

/// A list in which some item matches.
pub fn has_item(item: impl Into<Matcher>) -> Matcher {
    item.into().into_item().wrapped(|item| {
        let sought = Wanted::Inside(item.sought());
        has(format!("an item that {item}"), move |list, stance| match list.as_array() {
            Some(items) => either(answers(&item, items, stance)),
            None => stance.wrong_kind(list, "a list"),
        })
        .wanting(sought)
    })
}

/// A list with at least one item, in which every item matches.
pub fn each(item: impl Into<Matcher>) -> Matcher {
    item.into().into_item().wrapped(|item| {
        let sought = Wanted::Inside(item.sought());
        has(format!("only items of which each {item}"), move |list, stance| match list.as_array() {
            Some(items) if !items.is_empty() => both(answers(&item, items, stance)),
            _ => stance.wrong_kind(list, "a list with items"),
        })
        .wanting(sought)
    })
}

/// A record whose value at a path, such as `pricing.prompt`, matches.
///
/// Its negation holds of a record that lacks the field, unless there is a sign that the path is wrong.
pub fn has_field(path: &str, value: impl Into<Matcher>) -> Matcher {
    field::parse(path).map_or_else(Matcher::flawed, |segments| at_path(path.to_owned(), segments, value.into()))
}

fn at_path(path: String, segments: Vec<Segment>, value: Matcher) -> Matcher {
    let mut sought = value.sought();
    for inner in &mut sought {
        inner.keys.splice(..0, segments.iter().filter_map(Segment::key).map(str::to_owned));
    }
    value.wrapped(|value| {
        has(format!("`{path}` that {value}"), move |record, stance| match field::walk(record, &segments) {
            // Null is how an optional field is left out, so it hides nothing.
            Some(Value::Null) => Ok(value.accepts(Value::Null)),
            Some(found) => value.0.decide(&[Subject::Json(&found)], stance),
            None if record.is_object() || record.is_array() => {
                stance.no_unless(|| missing::doubt(record, &path, &segments, &value))
            }
            None => stance.wrong_kind(record, "a record"),
        })
        .wanting(Wanted::Inside(sought))
    })
}

/// A record that has these fields with these values, at any depth, and perhaps others.
pub fn includes(wanted: Value) -> Matcher {
    if wanted.as_object().is_none_or(|fields| fields.is_empty()) {
        return Matcher::flawed("`includes` needs a record with at least one field");
    }
    if has_rounded_number(&wanted) {
        return Matcher::flawed(TOO_LARGE);
    }
    let one_by_one = all_of(plain_fields(&wanted, &[]));
    let sought = Wanted::Inside(one_by_one.sought());
    has(format!("the fields {}", shown(&wanted)), move |found, stance| {
        if !found.is_object() {
            return stance.wrong_kind(found, "a record");
        }
        let has_more = || {
            Failure::error("a list is forbidden only as a whole, and this one has its items and more")
                .with("hint", "say which is meant, with `has_item` or `equals` on that field")
        };
        let doubt = || one_by_one.forbids(Subject::Json(found)).map_or_else(Some, |is_there| is_there.then(has_more));
        Ok(within(&wanted, found) || stance.no_unless(doubt)?)
    })
    .wanting(sought)
}

/// A matcher for each value in a record, at any depth, as loosely as it may have been meant.
fn plain_fields(value: &Value, keys: &[&str]) -> Vec<Matcher> {
    match value.as_object().filter(|fields| !fields.is_empty()) {
        Some(fields) => fields.iter().flat_map(|(key, inner)| plain_fields(inner, &[keys, &[key]].concat())).collect(),
        None => {
            let segments = keys.iter().map(|key| Segment::Key((*key).to_owned())).collect();
            let wanted = match value.as_array().filter(|items| !items.is_empty()) {
                Some(items) => all_of(items.iter().cloned().map(has_item)),
                None => value.clone().into(),
            };
            vec![at_path(keys.join("."), segments, wanted)]
        }
    }
}

fn answers<'a>(matcher: &'a Matcher, items: &'a [Value], stance: Stance) -> impl Iterator<Item = Answer> + 'a {
    items.iter().map(move |item| matcher.0.decide(&[Subject::Json(item)], stance))
}

fn is(what: String, test: impl Fn(Subject<'_>, Stance) -> Answer + Send + Sync + 'static) -> Matcher {
    Matcher::leaf(format!("is {what}"), format!("is not {what}"), test)
}

fn has(what: String, test: impl Fn(&Value, Stance) -> Answer + Send + Sync + 'static) -> Matcher {
    Matcher::leaf(format!("has {what}"), format!("does not have {what}"), move |subject, stance| {
        test(&subject.structure().unwrap_or_else(|| subject.value()), stance)
    })
}

fn compared(relation: &str, bound: f64, test: fn(f64, f64) -> Option<bool>) -> Matcher {
    if !bound.is_finite() {
        return Matcher::flawed(format!("{bound} is no bound"));
    }
    is(format!("{relation} {bound}"), move |subject, stance| {
        let number = match subject {
            Subject::Json(json) => json.as_f64(),
            Subject::Text(text) => text.trim().parse().ok().filter(|number: &f64| number.is_finite()),
        };
        let Some(number) = number else { return stance.wrong_kind(&subject.value(), "a number") };
        let too_large = || Some(Failure::error("numbers this large are rounded, so there is no telling"));
        test(number, bound).map_or_else(|| stance.no_unless(too_large), Ok)
    })
}

/// Large numbers that round to one float may have stood in either order.
fn can_be_ordered(number: f64, bound: f64) -> bool {
    number != bound || bound.abs() < FLOATS_SKIP_FROM
}

fn has_rounded_number(value: &Value) -> bool {
    match value {
        Value::Number(number) => number.is_f64() && !number.as_f64().is_some_and(fits_64_bits),
        Value::Array(items) => items.iter().any(has_rounded_number),
        Value::Object(fields) => fields.values().any(has_rounded_number),
        _ => false,
    }
}

fn shown(value: &Value) -> String {
    value.as_str().map_or_else(|| text::clip(&value.to_string(), 160).into_owned(), text::quote)
}

macro_rules! means_equals {
    ($($type:ty),*) => {$(
        impl From<$type> for Matcher {
            fn from(wanted: $type) -> Self {
                equals(wanted).bare()
            }
        }
    )*};
}
means_equals!(&str, String, bool, i32, i64, u16, u32, u64, usize, f64);

impl From<Value> for Matcher {
    fn from(wanted: Value) -> Self {
        let record = wanted.is_object().then(|| Wanted::BareRecord(wanted.clone()));
        record.into_iter().fold(equals(wanted).bare(), Matcher::wanting)
    }
}

impl From<&String> for Matcher {
    fn from(wanted: &String) -> Self {
        equals(wanted.as_str()).bare()
    }
}
