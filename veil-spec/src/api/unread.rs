//! The texts of a request that no message shows, such as a document's. The model reads them all the same.

use serde_json::Value;

use super::Parsed;
use crate::data::model::Message;

/// Keys whose text is the API's own bookkeeping.
const STRUCTURE: [&str; 11] = [
    "call_id",
    "encrypted_content",
    "id",
    "media_type",
    "model",
    "role",
    "signature",
    "status",
    "tool_call_id",
    "tool_use_id",
    "type",
];

/// Calls and tools are read as such, and encoded bytes have no text to match.
const PASSED_OVER: [&str; 7] =
    ["additional_tools", "base64", "custom_tool_call", "function_call", "input_audio", "redacted_thinking", "tool_use"];

impl Parsed {
    /// Adds the messages that `read` finds in an entry, and keeps whatever text they leave out.
    pub(super) fn add(
        &mut self,
        entry: &Value,
        read: impl FnOnce(&Value, &mut Self) -> Result<(), String>,
    ) -> Result<(), String> {
        let known = self.messages.len();
        read(entry, self)?;
        let is_read = |text: &str| self.messages[known..].iter().any(|message| message.text.contains(text));
        let left = texts_in(entry).into_iter().filter(|text| !is_read(text));
        self.unread.extend(left.map(|text| Message { text: text.to_owned(), ..Message::default() }));
        Ok(())
    }
}

/// Every text in a part of a request.
pub(crate) fn texts_in(value: &Value) -> Vec<&str> {
    let mut texts = Vec::new();
    let mut open = vec![value];
    while let Some(value) = open.pop() {
        match value {
            Value::String(text) if !text.is_empty() && !is_encoded(text) => texts.push(text.as_str()),
            Value::Array(values) => open.extend(values),
            Value::Object(fields) if !value["type"].as_str().is_some_and(|kind| PASSED_OVER.contains(&kind)) => {
                let is_structure =
                    |key: &str, inner: &Value| key == "tool_calls" || (inner.is_string() && STRUCTURE.contains(&key));
                open.extend(fields.iter().filter(|(key, inner)| !is_structure(key, inner)).map(|(_, inner)| inner));
            }
            _ => {}
        }
    }
    texts
}

fn is_encoded(text: &str) -> bool {
    text.starts_with("data:") && text.split_once(',').is_some_and(|(kind, _)| kind.ends_with(";base64"))
}
