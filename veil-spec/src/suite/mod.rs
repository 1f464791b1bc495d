//! The portable suite. It uses no route or wording of one runtime, so it runs on every target.
//!
//! Its steps are tasks unless they continue a conversation: some runtimes stream only in a task.
//! Its commands have no `$(`, which some shells refuse, and never contain their output: `echo 'OUT_'42` prints `OUT_42`.

mod accounting;
mod agent_loop;
mod context;
mod permissions;
mod resilience;
mod sessions;
mod steering;

use regex::Regex;
use veil_spec::prelude::*;
use veil_spec::{Message, ModelRequest, Role};

veil_spec::side_by_side!("accounting", "context", "loop", "permissions", "resilience", "sessions", "steering");

/// The model runs this in the shell.
fn bash(command: &str) -> Turn {
    call("bash", json!({ "command": command }))
}

/// The model hands this to the sub-agent `worker`, and waits.
fn delegate(instruction: &str) -> Turn {
    call("agent_spawn", json!({ "agent": "worker", "instruction": instruction, "wait": true }))
}

/// This text between two fresh markers, so that a cut at either end shows.
fn framed(text: &str) -> String {
    format!("{} {text} {}", marker("BEGIN"), marker("END"))
}

/// The model was sent a result for this command, and the result matches.
fn ran(command: &str, result: Matcher) -> veil_spec::ToolMatch {
    tool("bash").arg("command", command).result(result).times(1)
}

fn requests(run: &Run) -> Result<Vec<&ModelRequest>, String> {
    run.requests().map_err(|failure| failure.to_string())
}

/// The messages of one role in the run's last request.
fn last_sent(run: &Run, role: Role) -> Result<Vec<&Message>, String> {
    let last = requests(run)?.pop().ok_or("no request to the model")?;
    Ok(last.messages().into_iter().filter(|message| message.role == role).collect())
}

/// Holds when the run failed, or its reply is right.
fn failed_or(run: &Run, is_reply_right: bool) -> Result<(), String> {
    let is_sound = run.trace().ending == Ending::Failed || is_reply_right;
    if is_sound { Ok(()) } else { Err(format!("a finished run with the reply {:?}", run.reply())) }
}

/// Holds when the model could tell that its first call went wrong.
fn first_result_tells_of_failure(run: &Run) -> Result<(), String> {
    result_tells_of_failure(run, 0)
}

/// Many agents wrap every result in the same fields, as in `{"output": "", "error": null}`.
fn without_empty_errors(result: &str) -> String {
    let empty =
        Regex::new(r#"(?i)\b(no|without) (output|errors?)\b|\w*errors?["']?\s*[:=]\s*(null|false|\(?none\)?|""|\[\])"#);
    empty.map_or_else(|_| result.to_owned(), |empty| empty.replace_all(result, "").into_owned())
}

/// Holds when the model could tell that its call at this position went wrong: by the API's flag where there
/// is one, or else by any of the usual words.
fn result_tells_of_failure(run: &Run, position: usize) -> Result<(), String> {
    let words = matches(
        r"(?i)error|fail|exception|invalid|unknown|unsupported|unavailable|malformed|missing|denied|declined|refused|reject|blocked|forbidden|disabled|unable|already exists|\b(no|not|cannot)\b|n't\b|\b(exit\w*|status|code|returncode|rc)\b\D{0,20}\b[1-9]",
    );
    let call = last_sent(run, Role::Assistant)?.into_iter().flat_map(|message| &message.calls).nth(position);
    let id = &call.ok_or("no such tool call in the history")?.id;
    match last_sent(run, Role::Tool)?.into_iter().find(|result| result.call_id.as_ref() == Some(id)) {
        Some(result) if result.is_error == Some(true) || words.accepts(without_empty_errors(&result.text).as_str()) => {
            Ok(())
        }
        Some(result) => Err(format!("the result {:?}, with no sign of a failure", result.text)),
        None => Err("no tool result".to_owned()),
    }
}
