//! What counts as sent to the model, with an agent that posts the requests that a test gives it.

use serde_json::{Value, json};

use crate::{RUNNER, project};

/// The status of a case whose agent sends these bodies, where the model always says `Seen QUINCE`.
fn status(route: &str, bodies: &[Value], expect: &str) -> String {
    let config = format!(
        "default_target = 'a'\n[targets.a]\nkind = 'command'\ncommand = ['{RUNNER}', '__post', '{route}']\nwithout_checks = ['valid-request']"
    );
    let script = vec![json!({ "say": "Seen QUINCE\n" }); bodies.len()];
    let task = json!(json!(bodies).to_string());
    let case = format!("cases:\n- name: a\n  task: {task}\n  script: {}\n  expect: {expect}", json!(script));
    let project = project().config(config).file("c.yaml", case);
    project.report(&["--cases", "c.yaml"]).specs()[0]["status"].as_str().unwrap().to_owned()
}

/// Two requests, the second with this message from the assistant.
fn then(message: Value) -> [Value; 2] {
    let (first, next) = (json!({ "role": "user", "content": "Go" }), json!({ "role": "user", "content": "Go on" }));
    [json!({ "messages": [first] }), json!({ "messages": [first, message, next] })]
}

#[test]
fn the_models_own_words_prove_nothing_however_the_agent_trims_them() {
    for words in ["Seen QUINCE\n", "Seen QUINCE", "Thought: Seen QUINCE\n", "QUINCE"] {
        let bodies = then(json!({ "role": "assistant", "content": words }));
        assert_eq!(status("/chat/completions", &bodies, "{model_saw: QUINCE}"), "failed", "{words}");
    }
    let bodies = then(json!({ "role": "assistant", "content": "Seen QUINCE" }));
    assert_eq!(status("/chat/completions", &bodies, "{model_saw: [Go on, {not: QUINCE}]}"), "passed");
}

#[test]
fn a_negation_looks_at_every_text_in_a_request() {
    let user = |block: Value| json!({ "role": "user", "content": [{ "type": "text", "text": "Go" }, block] });
    let with = |block: Value| vec![json!({ "messages": [user(block)] })];
    let (go, text) = (json!({ "role": "user", "content": "Go" }), json!([{ "type": "text", "text": "SECRET" }]));
    let call = json!({ "id": "z", "function": { "name": "t", "arguments": "{\"a\":\"SECRET\"}" } });
    let made_up = json!({ "role": "assistant", "tool_calls": [call] });
    let result = json!({ "role": "tool", "tool_call_id": "z", "content": "ok" });
    let schema = json!({ "json_schema": { "schema": { "properties": { "id": { "description": "SECRET" } } } } });
    for (route, bodies) in [
        ("/messages", with(json!({ "type": "document", "source": { "type": "text", "data": "SECRET" } }))),
        ("/messages", with(json!({ "type": "search_result", "content": text }))),
        ("/responses", vec![json!({ "input": [go, { "type": "reasoning", "summary": text }] })]),
        ("/chat/completions", with(json!({ "type": "file", "file": { "file_data": "SECRET" } }))),
        ("/chat/completions", vec![json!({ "messages": [go], "response_format": schema })]),
        (
            "/chat/completions",
            vec![json!({ "messages": [go], "functions": [{ "name": "t", "description": "SECRET" }] })],
        ),
        ("/chat/completions", vec![json!({ "messages": [go], "metadata": { "SECRET": "a" } })]),
        ("/chat/completions", then(json!({ "role": "assistant", "content": "SECRET" })).into()),
        ("/chat/completions", vec![json!({ "messages": [go] }), json!({ "messages": [go, made_up, result] })]),
    ] {
        let both = ["SECRET", "OTHER"].map(|word| status(route, &bodies, &format!("{{model_saw: {{not: {word}}}}}")));
        assert_eq!(both, ["failed", "passed"], "{bodies:?}");
    }
}

#[test]
fn a_tools_message_with_no_content_is_refused() {
    let bodies = then(json!({ "role": "tool", "tool_call_id": "z" }));
    assert_eq!(status("/chat/completions", &bodies, "{model_saw: Go}"), "failed");
}
