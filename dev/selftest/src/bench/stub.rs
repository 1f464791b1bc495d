//! The least that an agent or a model can do, so that a benchmark measures its client.

use std::convert::Infallible;
use std::ffi::OsString;
use std::process::ExitCode;
use std::time::Duration;

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use futures::StreamExt;
use serde_json::{Value, json};

/// The one word is the port.
pub fn serve(words: Vec<OsString>) -> ExitCode {
    let pong = async |Json(body): Json<Value>| {
        Json(
            json!({ "message": body["message"].as_str().unwrap_or_default().replace("ping", "pong"), "sessionId": "1" }),
        )
    };
    let router = Router::new()
        .route("/health", get(async || "{}"))
        .route("/agents/basic-chat/chat", post(pong))
        .route(
            "/v1/models",
            get(async || Json(json!({ "data": [{ "id": "m", "pricing": { "prompt": "0", "completion": "0" } }] }))),
        )
        .route("/v1/chat/completions", post(chat_completion))
        .route("/v1/messages", post(anthropic_message));
    crate::servers::serve(&words[0].to_string_lossy().parse::<u16>().unwrap_or_default().into(), router);
    ExitCode::SUCCESS
}

/// Calls `bash` once if it is offered, and else says twenty words.
async fn chat_completion(Json(body): Json<Value>) -> Response {
    let last = body["messages"].as_array().and_then(|messages| messages.last()).cloned().unwrap_or_default();
    let function = json!({ "name": "bash", "arguments": "{\"command\":\"echo 42\"}" });
    let (deltas, finish) = match body["tools"].is_array() && last["role"] != "tool" {
        true => (vec![json!({ "tool_calls": [{ "index": 0, "id": "call_1", "function": function }] })], "tool_calls"),
        false => (vec![json!({ "content": "word " }); 20], "stop"),
    };
    let end = json!({ "choices": [{ "delta": {}, "finish_reason": finish }], "usage": { "prompt_tokens": 1, "completion_tokens": 1 } });
    let chunks = deltas
        .into_iter()
        .map(|delta| json!({ "choices": [{ "delta": delta }] }).to_string())
        .chain([end.to_string(), "[DONE]".to_owned()]);
    stream(chunks.map(|chunk| format!("data: {chunk}\n\n")).collect(), last["content"] == "slow")
}

async fn anthropic_message(Json(body): Json<Value>) -> Response {
    let (block, delta, stop) = match body["messages"].to_string().contains("\"tool_result\"") {
        false => {
            let block = json!({ "type": "tool_use", "id": "toolu_1", "name": "Bash", "input": {} });
            (block, json!({ "type": "input_json_delta", "partial_json": "{\"command\":\"echo 42\"}" }), "tool_use")
        }
        true => (json!({ "type": "text", "text": "" }), json!({ "type": "text_delta", "text": "Done." }), "end_turn"),
    };
    let usage = json!({ "input_tokens": 1, "output_tokens": 1 });
    let events = [
        json!({ "type": "message_start", "message": { "id": format!("msg_{stop}"), "role": "assistant", "model": body["model"], "content": [], "usage": usage } }),
        json!({ "type": "content_block_start", "index": 0, "content_block": block }),
        json!({ "type": "content_block_delta", "index": 0, "delta": delta }),
        json!({ "type": "content_block_stop", "index": 0 }),
        json!({ "type": "message_delta", "delta": { "stop_reason": stop }, "usage": usage }),
        json!({ "type": "message_stop" }),
    ];
    stream(
        events
            .iter()
            .map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap_or_default()))
            .collect(),
        false,
    )
}

fn stream(frames: Vec<String>, is_slow: bool) -> Response {
    let paced = futures::stream::iter(frames).enumerate().then(move |(index, frame)| async move {
        if is_slow && index > 0 {
            tokio::time::sleep(Duration::from_millis(25)).await;
        }
        Ok::<_, Infallible>(frame)
    });
    ([("content-type", "text/event-stream")], Body::from_stream(paced)).into_response()
}
