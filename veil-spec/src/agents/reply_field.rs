//! The field of an agent's JSON that has its reply.

use serde_json::Value;

/// An empty list of blocks, or a message with nothing in it, is an empty reply and not the text of its JSON.
pub(super) fn without_empty_wrapping(reply: Value) -> Value {
    if is_only_wrapping(&reply) { "".into() } else { reply }
}

fn is_only_wrapping(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.iter().all(is_only_wrapping),
        Value::Object(fields) => fields.iter().all(|(key, inner)| match key.as_str() {
            "role" => fields.len() > 1,
            "type" => inner == "text" || inner == "output_text",
            "text" | "content" | "parts" => is_only_wrapping(inner),
            _ => false,
        }),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_reply_with_nothing_in_it_is_emptied() {
        let message = json!({ "role": "assistant", "content": null });
        for empty in [json!([]), json!({}), json!([{ "type": "text", "text": "" }]), message] {
            assert_eq!(without_empty_wrapping(empty), "");
        }
        for kept in [json!({ "findings": [] }), json!({ "type": "refund" }), json!([{ "text": "Hi" }]), json!(0)] {
            assert_eq!(without_empty_wrapping(kept.clone()), kept);
        }
    }
}
