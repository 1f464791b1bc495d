//! The tap's count of tokens: one for every four bytes of text, and a flat number for an attachment.

use serde_json::Value;

use crate::api::blocks::attachment;

pub(super) const BYTES_PER_TOKEN: u64 = 4;
/// What an image or a document counts as, whatever its size.
const ATTACHMENT_TOKENS: u64 = 1_500;

pub(super) fn tokens_in(value: &Value) -> u64 {
    counted_bytes(value).div_ceil(BYTES_PER_TOKEN)
}

pub(super) fn counted_bytes(value: &Value) -> u64 {
    match value {
        Value::String(text) => text.len() as u64,
        Value::Array(items) => items.iter().map(counted_bytes).sum(),
        Value::Object(_) if attachment(value).is_some_and(|found| !found.media_type.starts_with("text/")) => {
            BYTES_PER_TOKEN * ATTACHMENT_TOKENS
        }
        Value::Object(fields) => fields.iter().map(|(key, inner)| key.len() as u64 + counted_bytes(inner)).sum(),
        _ => 4,
    }
}
