//! Specs that try the runner. In the groups `vacuous`, `wrong` and `unruly`, each description is
//! the status that the spec must get, a colon, and words that its report must have.

pub mod blocker;
pub mod caller;
mod findings;
mod models;
mod ordinary;
pub mod pairs;
pub mod service;
mod shell;
pub mod titler;
mod unruly;
mod vacuous;
mod wrong;

use veil_spec::prelude::*;

/// A chat that works, and replies "Hi."
#[track_caller]
fn greeting() -> Step<kind::Chat> {
    chat().agent("basic-chat").prompt("Hello").script([say("Hi.")])
}

/// A task that works, runs `bash` once, and writes `out.txt`.
#[track_caller]
fn errand() -> Step<kind::Task> {
    task()
        .agent("task-runner")
        .prompt("Work.")
        .script([call("bash", json!({ "command": "echo 42 | tee out.txt" })), say("Done.")])
}
