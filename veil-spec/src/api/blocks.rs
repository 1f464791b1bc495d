//! Reading the parts of a body that look alike in every API.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use serde_json::Value;

use crate::data::model::{Attachment, Message, OfferedTool, Role};

pub(crate) fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn kind_of(block: &Value) -> &str {
    block["type"].as_str().unwrap_or_default()
}

/// The first of these fields that is there.
pub(super) fn any_of<'a>(value: &'a Value, keys: &[&str]) -> &'a Value {
    keys.iter().map(|key| &value[*key]).find(|found| !found.is_null()).unwrap_or(&Value::Null)
}

/// The text of a string, or of a list of content blocks.
pub(crate) fn text_of(content: &Value) -> String {
    match content {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(blocks) => text_of_blocks(blocks),
        other => other.to_string(),
    }
}

/// A block with no text stands as its kind in brackets.
pub(super) fn text_of_blocks<'a>(blocks: impl IntoIterator<Item = &'a Value>) -> String {
    let text = |block: &Value| match block.as_str().or(any_of(block, &["text", "refusal"]).as_str()) {
        Some(text) => text.to_owned(),
        None if kind_of(block) == "search_result" || matches!(kind_of(&block["source"]), "text" | "content") => {
            let source = &block["source"];
            let parts = [&block["title"], &block["context"], any_of(source, &["data", "content"]), &block["content"]];
            let parts = source.is_string().then_some(source).into_iter().chain(parts);
            parts.filter(|part| !part.is_null()).map(text_of).collect::<Vec<_>>().join("\n")
        }
        None => format!("[{}]", block["type"].as_str().unwrap_or("content")),
    };
    blocks.into_iter().map(text).collect::<Vec<_>>().join("\n")
}

/// A message with the text and the attachments of this content.
pub(super) fn message(role: Role, content: &Value) -> Message {
    Message {
        attachments: items(content).iter().filter_map(attachment).collect(),
        ..Message::new(role, text_of(content))
    }
}

pub(super) fn unknown_role(message: &Value) -> String {
    format!("a message has the role {}, which the API does not know", message["role"])
}

/// The image, sound or document in a block of any API.
pub(crate) fn attachment(block: &Value) -> Option<Attachment> {
    let source = match kind_of(block) {
        "image" | "document" => &block["source"],
        kind @ ("image_url" | "video_url" | "input_audio" | "file") => &block[kind],
        "input_image" | "input_file" | "computer_screenshot" | "container_upload" => block,
        "" => {
            Some(any_of(block, &["inlineData", "inline_data", "fileData", "file_data"])).filter(|it| it.is_object())?
        }
        _ => return None,
    };
    let keys = ["data", "file_data", "url", "image_url", "file_url", "fileUri", "file_uri", "file_id", "content"];
    let given = if source.is_string() { string(source) } else { text_of(any_of(source, &keys)) };
    let mut media_type = string(any_of(source, &["media_type", "mimeType", "mime_type"]));
    let is_inline = !any_of(source, &["data", "file_data", "content"]).is_null();
    let bytes = match data_url(&given) {
        Some((kind, data)) => {
            kind.clone_into(&mut media_type);
            decode(data)
        }
        None if matches!(kind_of(source), "text" | "content") => None,
        None => decode(&given).filter(|_| is_inline),
    };
    Some(match bytes {
        Some(bytes) => Attachment { media_type, bytes, reference: None },
        None if is_inline => Attachment { media_type: "text/plain".to_owned(), bytes: given.into(), reference: None },
        None => Attachment { media_type, bytes: Vec::new(), reference: Some(given) },
    })
}

/// The media type and the data of a `data:` URL in base64.
pub(crate) fn data_url(text: &str) -> Option<(&str, &str)> {
    let (kind, data) = text.strip_prefix("data:")?.split_once(',')?;
    Some((kind.strip_suffix(";base64")?, data))
}

/// Google's clients use the URL-safe alphabet, and the others the standard one.
pub(super) fn decode(base64: &str) -> Option<Vec<u8>> {
    STANDARD_NO_PAD.decode(base64.trim_end_matches('=').replace('-', "+").replace('_', "/")).ok()
}

/// Whether a block is the model's reasoning.
pub(crate) fn is_reasoning(block: &Value) -> bool {
    matches!(kind_of(block), "thinking" | "redacted_thinking" | "reasoning") || block["thought"] == true
}

/// The fields of a message, a part or a call that carry reasoning.
pub(crate) const REASONING_KEYS: [&str; 6] =
    ["reasoning_content", "reasoning", "reasoning_details", "extra_content", "thoughtSignature", "thought_signature"];

pub(super) fn offered(tool: &Value, schema: &Value) -> OfferedTool {
    let own_name = string(any_of(tool, &["name", "type"]));
    let description = string(&tool["description"]);
    OfferedTool { name: own_name.clone(), own_name, description, parameters: schema.clone(), ..OfferedTool::default() }
}

/// The error in a body or an event, which may have come under status 200.
pub(super) fn error_in(body: &Value) -> Option<String> {
    let error = Some(&body["error"]).filter(|error| !error.is_null())?;
    Some(format!("the provider reported an error: {}", text_of(error.get("message").unwrap_or(error))))
}

/// Every text in a part of a request that the model can read, beside its calls, its attachments and the
/// API's own bookkeeping.
pub(crate) fn texts_in(value: &Value) -> Vec<&str> {
    const BOOKKEEPING: [&str; 13] = [
        "call_id",
        "encrypted_content",
        "id",
        "media_type",
        "model",
        "role",
        "signature",
        "status",
        "thoughtSignature",
        "thought_signature",
        "tool_call_id",
        "tool_use_id",
        "type",
    ];
    const CALLS: [&str; 3] = ["tool_calls", "function_call", "functionCall"];
    const PASSED_OVER: [&str; 5] = ["base64", "custom_tool_call", "function_call", "redacted_thinking", "tool_use"];
    let mut texts = Vec::new();
    let mut open = vec![value];
    while let Some(value) = open.pop() {
        match value {
            Value::String(text) if !text.is_empty() && data_url(text).is_none() => texts.push(text.as_str()),
            Value::Array(values) => open.extend(values),
            Value::Object(fields) if !PASSED_OVER.contains(&kind_of(value)) => {
                let is_read = |key: &str, inner: &Value| {
                    !(CALLS.contains(&key) || (inner.is_string() && BOOKKEEPING.contains(&key)))
                };
                open.extend(fields.iter().filter(|(key, inner)| is_read(key, inner)).map(|(_, inner)| inner));
            }
            _ => {}
        }
    }
    texts
}
