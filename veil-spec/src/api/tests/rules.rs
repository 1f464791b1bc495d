//! For each API, a conversation that it takes, and a change to it for each rule.

use serde_json::{Value, json};

use crate::api::fuzz::take_request;
use crate::api::past::{Past, Served};
use crate::api::{Envelope, codec};
use crate::data::model::{Api, ModelCall, ModelReply};
use crate::data::script::CallOrder;

/// A scripted reply with reasoning and the call `c1`, and a past that has it.
fn served(api: Api, settings: Value) -> (Value, Past) {
    let call = ModelCall { id: "c1".into(), name: "t".into(), arguments: json!({}), ..ModelCall::default() };
    let reply = ModelReply { reasoning: Some("Hm.".into()), calls: vec![call], ..ModelReply::default() };
    let envelope = Envelope { id: "1".into(), settings: &settings, order: CallOrder::OneByOne };
    let whole = codec(api).write_reply(&reply, &envelope).unwrap();
    let mut past = Past::default();
    let keys = codec(api).keys_of(&whole, &settings);
    past.remember(
        keys,
        Served { whole: whole.clone(), settings: settings.into(), is_scripted: true, ..Served::seeded(Value::Null) },
    );
    (whole, past)
}

/// Each row has a rule, a place in the request, and what to put there. `null` takes the place away.
fn assert_rules(api: Api, good: &Value, past: &Past, rows: &[(&str, &str, Value)]) {
    let broken_rule =
        |body: &Value| take_request(codec(api), body, past).unwrap().1.err().map(|violation| violation.rule.name);
    assert_eq!(broken_rule(good), None);
    for (rule, pointer, value) in rows {
        let mut body = good.clone();
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        match (body.pointer_mut(parent).unwrap(), value) {
            (Value::Array(items), Value::Null) => drop(items.remove(key.parse().unwrap())),
            (Value::Array(items), value) => items.insert(key.parse().unwrap(), value.clone()),
            (Value::Object(fields), Value::Null) => drop(fields.remove(key)),
            (parent, value) => parent[key] = value.clone(),
        }
        assert_eq!(broken_rule(&body), Some(*rule), "{pointer}");
    }
}

fn schema() -> Value {
    json!({ "type": "object", "properties": { "x": { "type": "array", "items": { "type": "string" } } } })
}

#[test]
fn chat_completions() {
    let (whole, past) = served(Api::OpenAiChat, json!({}));
    let good = json!({ "model": "m", "tool_choice": "auto", "tools": [{ "type": "function", "function": { "name": "t", "parameters": schema() } }], "messages": [
        { "role": "user", "content": "Hi" }, whole["choices"][0]["message"], { "role": "tool", "tool_call_id": "c1", "content": "out" },
    ] });
    assert_rules(
        Api::OpenAiChat,
        &good,
        &past,
        &[
            ("call-has-result", "/messages/2", Value::Null),
            ("call-has-result", "/messages/2", json!({ "role": "user", "content": "in between" })),
            ("result-has-call", "/messages/1", Value::Null),
            ("field-type", "/messages/2/content", json!({ "a": 1 })),
            ("field-type", "/messages/1/tool_calls/0/function/arguments", json!({})),
            (
                "no-empty-list-of-calls",
                "/messages/1",
                json!({ "role": "assistant", "content": "So", "tool_calls": [] }),
            ),
            ("field-type", "/messages/0/content", json!([{ "type": "input_text", "text": "Hi" }])),
            ("tool-form", "/tools/0/type", Value::Null),
            ("tool-form", "/tools/0", json!({ "type": "function", "name": "flat" })),
            ("choice-needs-tools", "/tools", Value::Null),
            ("call-id", "/messages/1/tool_calls/0/id", "x".repeat(41).into()),
            ("tool-name", "/tools/0/function/name", json!("files.read")),
            ("array-schema-has-items", "/tools/0/function/parameters/properties/x/items", Value::Null),
            ("strict-schema", "/tools/0/function/strict", json!(true)),
            ("reasoning-comes-back", "/messages/1/reasoning_content", Value::Null),
            ("reasoning-comes-back", "/messages/1/reasoning_content", json!("Other.")),
        ],
    );
}

#[test]
fn responses() {
    let (whole, past) =
        served(Api::OpenAiResponses, json!({ "store": false, "include": ["reasoning.encrypted_content"] }));
    let result = json!({ "type": "function_call_output", "call_id": "c1", "output": "out" });
    let good = json!({ "model": "m", "store": false, "tools": [{ "type": "function", "name": "t", "parameters": schema() }],
        "input": [{ "role": "user", "content": "Hi" }, whole["output"][0], whole["output"][1], result] });
    assert_rules(
        Api::OpenAiResponses,
        &good,
        &past,
        &[
            ("call-has-result", "/input/3", Value::Null),
            ("result-has-call", "/input/1", json!({ "type": "function_call_output", "call_id": "c9", "output": "" })),
            ("field-type", "/input/3/output", json!({ "a": 1 })),
            ("field-type", "/input/3/output", json!([{ "row": 1 }])),
            ("field-type", "/input/3/call_id", Value::Null),
            ("field-type", "/input/0/content", json!([{ "type": "image_url" }])),
            ("unique-ids", "/input/3", whole["output"][1].clone()),
            ("tool-name", "/tools/0/name", json!("a b")),
            ("response-is-stored", "/previous_response_id", whole["id"].clone()),
            ("item-is-stored", "/input/1/encrypted_content", Value::Null),
            ("reasoning-comes-back", "/input/1", Value::Null),
            ("reasoning-is-unchanged", "/input/1/encrypted_content", json!("AAAA")),
            ("reasoning-has-its-successor", "/input/2", json!({ "role": "user", "content": "in between" })),
        ],
    );
    let in_conversation = json!({ "model": "m", "input": "Hi", "conversation": "conv_1" });
    assert_rules(
        Api::OpenAiResponses,
        &in_conversation,
        &past,
        &[("one-held-history", "/previous_response_id", json!("resp_1"))],
    );
}

#[test]
fn anthropic() {
    let thinking = json!({ "type": "enabled", "budget_tokens": 1024 });
    let (whole, past) = served(Api::Anthropic, json!({ "thinking": thinking }));
    let good = json!({ "model": "m", "max_tokens": 2000, "thinking": thinking, "tools": [{ "name": "t", "input_schema": schema() }], "messages": [
        { "role": "user", "content": "Hi" },
        { "role": "assistant", "content": whole["content"] },
        { "role": "user", "content": [{ "type": "tool_result", "tool_use_id": "c1", "content": "out" }] },
    ] });
    assert_rules(
        Api::Anthropic,
        &good,
        &past,
        &[
            ("max-tokens", "/max_tokens", Value::Null),
            ("temperature", "/temperature", json!(1.5)),
            ("thinking-budget", "/max_tokens", json!(1000)),
            ("tool-name", "/tools/0/name", json!("files.read")),
            ("unique-tool-names", "/tools/1", good["tools"][0].clone()),
            ("schema-root", "/tools/0/input_schema/anyOf", json!([])),
            ("strict-schema", "/tools/0/strict", json!(true)),
            ("field-type", "/messages/1/content/1/input", json!("{}")),
            ("field-type", "/messages/2/content/0/content", json!(["out"])),
            ("block-type", "/messages/0/content", json!([{ "type": "image_url" }])),
            (
                "bare-base64",
                "/messages/2/content/0/content",
                json!([{ "type": "image", "source": { "type": "base64", "data": "data:,AA" } }]),
            ),
            ("system-prompt-apart", "/messages/0/role", json!("system")),
            ("no-empty-text", "/messages/1/content/1", json!({ "type": "text", "text": "" })),
            ("no-empty-message", "/messages/0/content", json!("")),
            ("unique-ids", "/messages/1/content/2", whole["content"][1].clone()),
            ("call-has-result", "/messages/2/content", json!("Go on")),
            ("call-has-result", "/messages/2/content/0", json!({ "type": "text", "text": "first" })),
            ("result-has-call", "/messages/1", Value::Null),
            ("reasoning-comes-back", "/messages/1/content/0", Value::Null),
            ("reasoning-comes-back", "/messages/1/content/0/thinking", json!("Other.")),
        ],
    );
}

#[test]
fn gemini() {
    let (whole, past) = served(Api::Gemini, json!({}));
    let result = json!({ "functionResponse": { "id": "c1", "name": "t", "response": { "output": "out" } } });
    let good = json!({ "tools": [{ "functionDeclarations": [{ "name": "t", "parameters": schema() }] }], "contents": [
        { "role": "user", "parts": [{ "text": "Hi" }] }, whole["candidates"][0]["content"], { "role": "user", "parts": [result] },
    ] });
    assert_rules(
        Api::Gemini,
        &good,
        &past,
        &[
            ("tool-name", "/tools/0/functionDeclarations/0/name", json!("1st")),
            ("schema-keys", "/tools/0/functionDeclarations/0/parameters/$schema", json!("x")),
            ("schema-keys", "/tools/0/functionDeclarations/0/parameters/exclusiveMinimum", json!(0)),
            ("no-empty-message", "/contents/0/parts/0", Value::Null),
            ("field-type", "/contents/2/parts/0/functionResponse/response", json!("out")),
            ("field-type", "/contents/0/parts/0/type", json!("text")),
            ("bare-base64", "/contents/0/parts/1", json!({ "inlineData": { "data": "data:,AA" } })),
            ("call-follows-user", "/contents/0", Value::Null),
            ("call-has-result", "/contents/2/parts", json!([{ "text": "Go on" }])),
            ("result-has-call", "/contents/1", Value::Null),
            ("result-name", "/contents/2/parts/0/functionResponse/name", json!("other")),
            ("ends-with-user", "/contents/3", json!({ "role": "model", "parts": [{ "text": "So" }] })),
            ("reasoning-comes-back", "/contents/1/parts/1/thoughtSignature", Value::Null),
            ("reasoning-comes-back", "/contents/1/parts/1/thoughtSignature", json!("AAAA")),
        ],
    );
}
