//! Checks on the one value that a step read.

use serde_json::Value;

use super::{Check, require};
use crate::base::failure::Failure;
use crate::data::matcher::{Matcher, Subject};

/// A missing file is null here, and fails whatever the matcher.
#[track_caller]
pub(crate) fn matches(subject: &str, level: u8, missing: &'static str, wanted: Matcher) -> Check {
    Check::on_optional(subject, level, wanted, move |evidence, wanted| match &evidence.value {
        None | Some(Value::Null) if !missing.is_empty() => Err(Failure::received(missing)),
        value => wanted.verify(Subject::Json(value.as_ref().unwrap_or(&Value::Null)), ""),
    })
}

#[track_caller]
pub(crate) fn absent(name: &str, level: u8) -> Check {
    Check::new(name, level, |evidence| match &evidence.value {
        None | Some(Value::Null) => Ok(()),
        Some(value) => Err(Failure::received(crate::base::text::clip(&value.to_string(), 300))),
    })
}

#[track_caller]
pub(crate) fn server_is_up(wanted: bool) -> Check {
    Check::new(format!("/health {}", if wanted { "answers" } else { "does not answer" }), 1, move |evidence| {
        let is_up = evidence.value.as_ref().is_some_and(|value| value["up"] == true);
        require(is_up == wanted, || if is_up { "200" } else { "no healthy answer" }.to_owned())
    })
}
