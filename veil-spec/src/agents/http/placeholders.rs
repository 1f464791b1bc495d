//! The placeholders in a service's paths, bodies and headers.

use serde_json::Value;

use crate::target::{Capability, Job};

/// Beside those [`of_job`], a chat has `messages`, a conversation's routes have `arguments` and `waiting`, and the
/// headers in a configuration have `secret`.
pub(in crate::agents) const PLACEHOLDER_NAMES: [&str; 12] = [
    "prompt",
    "messages",
    "session",
    "stream",
    "user",
    "agent",
    "instructions",
    "max_turns",
    "model",
    "arguments",
    "waiting",
    "secret",
];

/// Those that a plain HTTP step has no value for.
pub(super) const ONLY_IN_CHATS: [&str; 8] =
    ["{prompt}", "{messages}", "{session}", "{stream}", "{agent}", "{instructions}", "{max_turns}", "{model}"];

/// A template that has the placeholder declares the capability.
pub(super) const DECLARED: [(&str, Capability); 8] = [
    ("{session}", Capability::Resume),
    ("{messages}", Capability::Resume),
    ("{messages}", Capability::Fork),
    ("{messages}", Capability::ForkPoint),
    ("{user}", Capability::Users),
    ("{instructions}", Capability::Instructions),
    ("{max_turns}", Capability::TurnLimit),
    ("{model}", Capability::ModelSwitch),
];

/// The values that a chat and each of its routes have.
pub(super) fn of_job(job: &Job, session: Option<&str>, default_agent: Option<&str>) -> [(&'static str, Value); 8] {
    [
        ("prompt", job.prompt.as_str().into()),
        ("session", session.into()),
        ("stream", job.streamed.into()),
        ("user", job.user.as_deref().into()),
        ("agent", job.agent.as_deref().or(default_agent).into()),
        ("instructions", job.instructions.as_deref().into()),
        ("max_turns", job.max_turns.into()),
        ("model", job.model.as_deref().into()),
    ]
}
