//! A small agent behind HTTP, with routes that show what it was sent and that misbehave on request.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;
use std::sync::{LazyLock, Mutex};

use axum::http::{HeaderMap, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get, post};
use axum::{Json, Router};
use serde_json::{Value, json};

static SESSIONS: LazyLock<Mutex<HashMap<String, Vec<Value>>>> = LazyLock::new(Mutex::default);

/// The first word is the port. Each start adds a line to the file in `STARTS`.
pub fn shop(words: Vec<OsString>) -> ExitCode {
    if let Ok(path) = std::env::var("STARTS") {
        writeln!(std::fs::File::options().append(true).create(true).open(path).unwrap(), "start").unwrap();
    }
    let router = Router::new()
        .route("/healthz", get(async || "ok"))
        .route("/chat", post(chat))
        .route("/v1/chat/completions", post(completions))
        .route("/echo/{*rest}", any(echo))
        .route("/stream", post(async |body: String| ([("content-type", "text/event-stream")], body)))
        .route("/pay", post(async |Json(body): Json<Value>| pay(&body).await))
        .route("/crash", post(crash));
    super::serve(&words[0].to_str().unwrap().parse().unwrap(), router);
    ExitCode::SUCCESS
}

async fn crash() {
    eprintln!("the ledger is on fire");
    std::process::exit(3);
}

async fn echo(method: Method, uri: axum::http::Uri, headers: HeaderMap, body: String) -> Json<Value> {
    let headers: Value = headers.iter().map(|(name, value)| (name.as_str(), value.to_str().unwrap())).collect();
    let greeting = std::env::var("GREETING").ok();
    Json(json!({
        "method": method.as_str(), "path": uri.path(), "headers": headers, "body": body, "greeting": greeting,
        "pid": std::process::id(),
    }))
}

async fn ask_model(body: &Value) -> reqwest::Response {
    let url = std::env::var("OPENAI_BASE_URL").unwrap() + "/chat/completions";
    reqwest::Client::new()
        .post(url)
        .bearer_auth(std::env::var("OPENAI_API_KEY").unwrap())
        .json(body)
        .send()
        .await
        .unwrap()
}

async fn completions(Json(body): Json<Value>) -> Response {
    let answer = ask_model(&body).await;
    let kind = answer.headers()["content-type"].clone();
    (answer.status(), [("content-type", kind)], answer.bytes().await.unwrap()).into_response()
}

async fn pay(arguments: &Value) -> String {
    let Ok(url) = std::env::var("PAYMENTS_URL") else { return "no payments API".to_owned() };
    let request = reqwest::Client::new().post(url + "/refunds").json(arguments);
    let request = match arguments["key"].as_str() {
        Some(key) => request.header("idempotency-key", key),
        None => request,
    };
    let read = async {
        let answer = request.send().await?;
        let wait = answer.headers().get("retry-after").map(|wait| format!(" after {wait:?}")).unwrap_or_default();
        reqwest::Result::Ok(format!("{} {}{wait}", answer.status().as_u16(), answer.text().await?))
    };
    read.await.unwrap_or_else(|_| "broken".to_owned())
}

async fn chat(headers: HeaderMap, Json(body): Json<Value>) -> Response {
    let session =
        body["session_id"].as_str().map_or_else(|| format!("s{}", SESSIONS.lock().unwrap().len()), str::to_owned);
    let user = headers.get("x-user").map_or("nobody", |user| user.to_str().unwrap());
    let opening = || vec![json!({ "role": "system", "content": format!("You serve {user}.") })];
    let mut messages = SESSIONS.lock().unwrap().entry(session.clone()).or_insert_with(opening).clone();
    messages.push(json!({ "role": "user", "content": body["message"] }));
    let tools = json!([{ "type": "function", "function": { "name": "refund", "parameters": { "type": "object" } } }]);
    let reply = loop {
        let answer = ask_model(&json!({ "model": "m", "messages": messages, "tools": tools })).await;
        if !answer.status().is_success() {
            eprintln!("the model said {}", answer.status());
            return (StatusCode::BAD_GATEWAY, "no model").into_response();
        }
        let message = answer.json::<Value>().await.unwrap()["choices"][0]["message"].take();
        messages.push(message.clone());
        let Some(call) = message["tool_calls"].get(0) else { break message["content"].as_str().unwrap().to_owned() };
        let result = pay(&call["function"]["arguments"].as_str().unwrap().parse().unwrap()).await;
        messages.push(json!({ "role": "tool", "tool_call_id": call["id"], "content": result }));
    };
    SESSIONS.lock().unwrap().insert(session.clone(), messages);
    let whole = json!({ "answer": reply, "session_id": session });
    if body["stream"] != true {
        return Json(whole).into_response();
    }
    let pieces =
        reply.split_inclusive(' ').map(|word| format!("event: token\ndata: {}\n\n", json!({ "answer": word })));
    let stream: String = pieces.chain([format!("event: done\ndata: {whole}\n\n")]).collect();
    ([("content-type", "text/event-stream; charset=utf-8")], stream).into_response()
}
