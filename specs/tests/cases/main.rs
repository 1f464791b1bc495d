//! Case files and the persona author's commands, through the real binary and the reference runtime.

#![cfg(unix)]

mod checks;
mod conversations;
mod explore;
mod formats;
mod ignored;
mod input;
mod mutate;
mod prompt_snapshots;
mod review;
mod running;
mod slips;
mod snapshots;
mod unseen;

use testkit::{Project, Ran, Request};

fn project() -> Project {
    Project::new(env!("CARGO_BIN_EXE_specs"))
}

/// A project whose agent replies with its prompt.
fn parrot() -> Project {
    project().config(PARROT)
}

const PARROT: &str = "default_target = \"parrot\"\n[targets.parrot]\nkind = \"command\"\ncommand = [\"cat\"]\n";

/// Each case's name and status.
fn statuses(ran: &Ran) -> Vec<(&str, &str)> {
    let both = |spec| (text(spec, "id").split_once("::").unwrap().1, text(spec, "status"));
    ran.specs().iter().map(both).collect()
}

fn text<'a>(json: &'a serde_json::Value, key: &str) -> &'a str {
    json[key].as_str().unwrap()
}

/// The text of a stand-in model's first message with this role.
fn message<'a>(request: &'a Request, role: &str) -> &'a str {
    let messages = request.body["messages"].as_array().unwrap();
    messages.iter().find(|message| message["role"] == role).map_or("", |message| text(message, "content"))
}
