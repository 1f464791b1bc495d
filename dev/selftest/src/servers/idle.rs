//! A runtime that answers 200 to everything, and does nothing.

use std::ffi::OsString;
use std::process::ExitCode;

use serde_json::{Value, json};

/// The first word picks its one answer: `empty`, `list` or `plausible`.
pub fn idle(words: Vec<OsString>) -> ExitCode {
    let answer = match words[0].to_str() {
        Some("empty") => json!({}),
        Some("list") => json!([]),
        _ => plausible(),
    };
    if words[1] == "start" {
        super::serve(&super::settings()["port"], axum::Router::new().fallback(async move || axum::Json(answer)));
    }
    ExitCode::SUCCESS
}

fn plausible() -> Value {
    json!({
        "id": "1", "taskId": "1", "sessionId": "1", "name": "agent", "agent": "agent", "status": "finished",
        "message": "Done.", "output": "Done.", "content": "Done.", "uptime": 1, "cwd": "/workspace",
        "agents": 1, "sessions": 1, "tasks": 1, "iterations": 1, "token_input": 1, "token_output": 1, "cost": 1,
    })
}
