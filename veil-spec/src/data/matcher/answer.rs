//! The three answers of a matcher: yes, no, and no telling.

use serde_json::Value;

use crate::base::failure::{Failure, Outcome};

/// The failure says why a value cannot be cleared of what is forbidden. No negation turns it into a pass.
pub(super) type Answer = Outcome<bool>;

/// Which answer would let the check pass. Only that one must be beyond doubt.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stance {
    Wanted,
    Forbidden,
}

impl Stance {
    pub(super) fn negated(self) -> Self {
        if self == Self::Wanted { Self::Forbidden } else { Self::Wanted }
    }

    /// "No", unless that would let the check pass and there is a doubt about it.
    pub(super) fn no_unless(self, doubt: impl FnOnce() -> Option<Failure>) -> Answer {
        if self == Self::Wanted { Ok(false) } else { doubt().map_or(Ok(false), Err) }
    }

    /// The answer of a condition that applies only to another kind of value.
    pub(super) fn wrong_kind(self, found: &Value, needed: &str) -> Answer {
        self.no_unless(|| {
            let hint = match found {
                Value::Array(items) if !items.is_empty() => "look into a list with `has_item`",
                Value::Object(_) => "name the field to look at",
                Value::String(_) => "look into a text with `contains` or `matches`",
                _ => "",
            };
            let message = format!("the condition is for {needed}, and met {}, so there is no telling", kind_of(found));
            Some(Failure::error(message).with("hint", hint))
        })
    }
}

pub(super) fn kind_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "true or false",
        Value::Number(_) => "a number",
        Value::String(_) => "a text",
        Value::Array(items) if items.is_empty() => "an empty list",
        Value::Array(_) => "a list",
        Value::Object(_) => "a record",
    }
}

pub(super) fn either(answers: impl Iterator<Item = Answer>) -> Answer {
    let mut result = Ok(false);
    for answer in answers {
        match answer {
            Ok(true) => return Ok(true),
            Ok(false) => {}
            // What was seen to be there says more than what could not be told.
            Err(doubt) if result.is_ok() || doubt.is_failed() => result = Err(doubt),
            Err(_) => {}
        }
    }
    result
}

pub(super) fn both(answers: impl Iterator<Item = Answer>) -> Answer {
    either(answers.map(|answer| answer.map(|held| !held))).map(|broken| !broken)
}
