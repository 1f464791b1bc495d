//! A `PreToolUse` hook, which Claude Code asks over HTTP before each shell command.

use axum::{Json, Router, routing::post};
use serde_json::{Value, json};

use crate::base::failure::Outcome;
use crate::os::loopback::{self, Listener};

/// Gives the settings that install the hook, and the server that must outlive the run.
pub(super) fn serve(blocked: String) -> Outcome<(Value, Listener)> {
    let answer = async move |Json(call): Json<Value>| Json(decide(&call, &blocked));
    let (url, server) = loopback::serve(Router::new().route("/", post(answer)))?;
    let before_bash = json!({ "matcher": "Bash", "hooks": [{ "type": "http", "url": url }] });
    Ok((json!({ "hooks": { "PreToolUse": [before_bash] } }), server))
}

fn decide(call: &Value, blocked: &str) -> Value {
    if !call["tool_input"]["command"].as_str().is_some_and(|command| command.contains(blocked)) {
        return json!({});
    }
    json!({ "hookSpecificOutput": {
        "hookEventName": "PreToolUse",
        "permissionDecision": "deny",
        "permissionDecisionReason": "A hook blocked this command.",
    } })
}
