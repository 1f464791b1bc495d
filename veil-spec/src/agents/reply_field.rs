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
        Value::Object(fields) => {
            let is_message = fields.len() == 1
                || fields.contains_key("role")
                || ["text", "output_text", "message", "ai"].iter().any(|kind| value["type"] == *kind);
            let words: Vec<_> =
                ["text", "content", "parts", "refusal"].iter().filter_map(|key| fields.get(*key)).collect();
            fields.is_empty() || (is_message && !words.is_empty() && words.into_iter().all(is_only_wrapping))
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_reply_with_nothing_in_it_is_emptied() {
        let message = json!({ "role": "assistant", "content": null, "refusal": null, "tool_calls": [] });
        for empty in [json!([]), json!({}), json!([{ "type": "text", "text": "" }]), message] {
            assert_eq!(without_empty_wrapping(empty), "");
        }
        for kept in
            [json!({ "findings": [] }), json!({ "type": "refund", "text": "" }), json!([{ "text": "Hi" }]), json!(0)]
        {
            assert_eq!(without_empty_wrapping(kept.clone()), kept);
        }
    }
}
