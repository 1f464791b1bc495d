//! Veil with Claude Code as its provider: one file for each area of Veil's plan for that engine.
//!
//! Each turn may start Claude Code anew, which is slow, so these specs have few turns.

mod changes;
mod events;
mod messages;
mod modes;
mod permissions;
mod prompt;
mod provider;
mod records;
mod sessions;
mod tools;

use std::time::Duration;

use veil_spec::prelude::*;

/// How long to wait for something that needs Claude Code to start, on a busy machine.
const PATIENCE: Duration = Duration::from_secs(20);

/// The header in which Claude Code tells the model which of its sessions is asking.
const SESSION_HEADER: &str = "x-claude-code-session-id";

/// A chat with no turn yet.
async fn new_session(agent: &str) -> Outcome<String> {
    post("/sessions").json(json!({ "@session_agent": agent })).await?.field("id")
}

#[track_caller]
fn session(id: &str) -> Step<kind::Http> {
    get(format!("/sessions/{id}"))
}

/// Posts to one of a session's routes.
#[track_caller]
fn post_to(session: &str, route: &str, body: Value) -> Step<kind::Http> {
    post(format!("/sessions/{session}/{route}")).json(body)
}

/// Hands a session a message, and does not wait for the reply.
#[track_caller]
fn send(session: &str, route: &str, message: &str) -> Step<kind::Http> {
    post_to(session, route, json!({ "@chat_message": message }))
}

/// Waits until the session's last message is this reply.
#[track_caller]
fn replied(session: &str, reply: impl Into<Matcher>) -> Step<kind::Http> {
    messages(session)
        .expect_field("@messages[-1].role", "assistant")
        .expect_field("@messages[-1].@message_content", reply)
        .within(PATIENCE)
}

/// Claude's id for the session in which it made this run's first request.
fn claude_session(run: &Run) -> Outcome<String> {
    let id = run.requests()?.first().and_then(|request| request.header(SESSION_HEADER));
    id.map(str::to_owned).ok_or_else(|| Failure::failed("the model was not asked by Claude Code"))
}

/// Changes the provider that is Claude Code.
#[track_caller]
fn change_provider(changes: Value) -> Step<kind::Http> {
    put("/settings").json(json!({ "providers": { "tap": changes } }))
}

fn bash(command: &str) -> Turn {
    call("bash", json!({ "command": command }))
}

fn write(path: &str) -> Turn {
    call("write_file", json!({ "file_path": path, "content": "x" }))
}
