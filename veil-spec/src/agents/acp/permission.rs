//! Answering `session/request_permission`.

use serde_json::{Value, json};

use crate::api::items;

pub(super) const METHOD: &str = "session/request_permission";

#[derive(Clone, Copy)]
pub(super) enum Verdict {
    Approved,
    /// The turn was cancelled, after which the protocol allows no other answer.
    Canceled,
}

/// Picks the option that says this for one call, and a lasting one only if there is no other.
pub(super) fn response(request: &Value, verdict: Verdict) -> Value {
    let kinds: &[&str] = match verdict {
        Verdict::Approved => &["allow_once", "allow_always", "reject_once", "reject_always"],
        Verdict::Canceled => &[],
    };
    let option = kinds.iter().find_map(|kind| items(&request["options"]).iter().find(|option| option["kind"] == *kind));
    match option {
        Some(option) => json!({ "outcome": { "outcome": "selected", "optionId": option["optionId"] } }),
        None => json!({ "outcome": { "outcome": "cancelled" } }),
    }
}
