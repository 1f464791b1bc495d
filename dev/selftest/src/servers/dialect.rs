//! The reference runtime behind a proxy that spells the assumed names differently, and detaches.

use std::ffi::OsString;
use std::process::{Command, ExitCode, Stdio};

use axum::body::Bytes;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

pub fn dialect(words: Vec<OsString>) -> ExitCode {
    match words[0].to_str() {
        Some("start") => {
            let mut detached = Command::new(std::env::current_exe().unwrap());
            detached.args(["__dialect", "serve"]).stdout(Stdio::null()).stderr(Stdio::null());
            #[cfg(unix)]
            std::os::unix::process::CommandExt::process_group(&mut detached, 0);
            detached.spawn().map_or(ExitCode::FAILURE, |_| ExitCode::SUCCESS)
        }
        Some("serve") => {
            let mut settings = super::settings();
            settings["port"] = 0.into();
            std::fs::write(super::SETTINGS, settings.to_string()).unwrap();
            std::thread::spawn(move || super::serve(&settings["http"]["listen"], axum::Router::new().fallback(proxy)));
            veil_reference::main(["start".into()])
        }
        _ => veil_reference::main(
            words.into_iter().map(|word| if word == "--resume" { "--session".into() } else { word }),
        ),
    }
}

async fn proxy(method: Method, uri: Uri, headers: HeaderMap, body: Bytes) -> Response {
    let port = std::fs::read_to_string(".veil/runtime.port").unwrap_or_default();
    let (path, mut body) = (uri.path(), serde_json::from_slice(&body).unwrap_or(Value::Null));
    let expected = [("/chat", "text", "message"), ("/sessions", "who", "agent"), (".md", "text", "content")];
    for (_, theirs, ours) in expected.iter().filter(|(end, ..)| path.ends_with(end) && method != Method::GET) {
        body.as_object_mut().map(|fields| fields.remove(*ours));
        rename(&mut body, &[(theirs, ours)]);
    }
    let inner = match path {
        "/jobs" => "/tasks".to_owned(),
        "/tasks" => "/nowhere".to_owned(),
        _ => uri.to_string(),
    };
    let client = reqwest::Client::builder().no_proxy();
    let request = client.build().unwrap().request(method, format!("http://127.0.0.1:{}{inner}", port.trim()));
    let request = headers
        .get("x-veil-secret")
        .into_iter()
        .fold(request, |request, secret| request.header("x-veil-secret", secret));
    let Ok(answer) = if body.is_null() { request } else { request.json(&body) }.send().await else {
        return StatusCode::SERVICE_UNAVAILABLE.into_response();
    };
    let (status, text) = (answer.status(), answer.text().await.unwrap_or_default());
    match serde_json::from_str(&text) {
        Ok(json) => (status, axum::Json(respell(path, json))).into_response(),
        Err(_) => {
            let names = [
                ("{\"content\":", "{\"delta\":"),
                ("\"message\":", "\"whole\":"),
                ("\"input\":", "\"prompt\":"),
                ("\"output\":", "\"completion\":"),
            ];
            (
                status,
                [("content-type", "text/event-stream")],
                names.iter().fold(text, |text, (ours, theirs)| text.replace(ours, theirs)),
            )
                .into_response()
        }
    }
}

fn respell(path: &str, mut json: Value) -> Value {
    let names: &[_] = match path.rsplit('/').next().unwrap_or_default() {
        "events" => &[("callId", "call"), ("isError", "failed"), ("from", "old"), ("to", "new"), ("message", "line")],
        "messages" | "MEMORY.md" => &[("content", "text")],
        "skills" | "daemons" => &[("name", "title")],
        "trigger" => &[("taskId", "job")],
        "status" => &[("agents", "agentCount"), ("sessions", "sessionCount"), ("tasks", "taskCount")],
        _ if path == "/jobs" || path.starts_with("/tasks/") => {
            &[("id", "uuid"), ("agent", "owner"), ("input", "order"), ("cost", "usd")]
        }
        _ => &[],
    };
    rename(&mut json, &[("error", "problem")]);
    rename(&mut json, names);
    json.get_mut("messages").into_iter().for_each(|context| rename(context, &[("content", "text")]));
    let json: Value = serde_json::from_str(
        &json.to_string().replace("\"tool.denied\"", "\"tool.refused\"").replace("\"tool.end\"", "\"tool.result\""),
    )
    .unwrap();
    if json.is_array() { json!({ "data": { "items": json } }) } else { json }
}

/// Renames the keys of an object, or of each object in a list.
fn rename(json: &mut Value, names: &[(&str, &str)]) {
    match json {
        Value::Array(items) => items.iter_mut().for_each(|item| rename(item, names)),
        Value::Object(fields) => {
            for (old, new) in names {
                fields.remove(*old).map(|value| fields.insert((*new).to_owned(), value));
            }
        }
        _ => {}
    }
}
