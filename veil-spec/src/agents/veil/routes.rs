//! What all of Veil's routes have in common.

use serde_json::Value;

use crate::agents::failed_with;
use crate::base::failure::Outcome;
use crate::base::field::Names;
use crate::data::response::Response;
use crate::data::trace::Trace;

/// A 400 may mean that the server spells the request's assumed field differently.
pub(super) fn refused(response: Response, assumed: &str) -> Trace {
    let hint = if [400, 422].contains(&response.status) { response.names.hint(assumed) } else { String::new() };
    let error = format!("{}\n{hint}", response.summary()).trim_end().to_owned();
    Trace { error: Some(error), ..failed_with(response) }
}

/// An id, which a server may give as a number.
pub(super) fn id_at(names: &Names, json: &Value, path: &str) -> Outcome<String> {
    match names.require(json, path)? {
        Value::String(id) if !id.is_empty() => Ok(id),
        Value::Number(id) => Ok(id.to_string()),
        _ => Err(names.missing(json, path)),
    }
}

pub(super) fn text_at(names: &Names, json: &Value, path: &str) -> Outcome<String> {
    match names.require(json, path)? {
        Value::String(text) => Ok(text),
        _ => Err(names.missing(json, path)),
    }
}
