//! What the Veil specs share.

use veil_spec::prelude::*;

/// A task that calls one tool and reports its result.
#[track_caller]
pub fn task_calling(agent: &str, tool: &str, arguments: Value) -> Step<kind::Task> {
    task_calling_each(agent, [(tool, arguments)])
}

/// A task that makes these calls, one per turn, and reports the last result. The prompt tells a
/// live model to do just what the script does.
#[track_caller]
pub fn task_calling_each<const N: usize>(agent: &str, calls: [(&str, Value); N]) -> Step<kind::Task> {
    task().agent(agent).prompt(instruction(&calls)).script(turns(&calls))
}

/// The words that ask for these calls.
pub fn instruction(calls: &[(&str, Value)]) -> String {
    let lines =
        calls.iter().map(|(tool, arguments)| format!("Call the tool `{tool}` with these arguments: {arguments}\n"));
    lines.collect::<String>() + "Make one call at a time, then reply with the last result, word for word."
}

/// The script that follows [`instruction`].
pub fn turns(calls: &[(&str, Value)]) -> Vec<Turn> {
    calls.iter().map(|(tool, arguments)| call(*tool, arguments.clone())).chain([relay_tool_result()]).collect()
}

/// The call that reads a file.
pub fn read(path: &str) -> (&'static str, Value) {
    ("read_file", json!({ "file_path": path }))
}

/// A text of a few thousand bytes with a fresh marker at each end, so that any cut or re-encoding shows.
pub fn long_text(label: &str) -> String {
    let middle: String =
        (1..=40).map(|line| format!("  line {line}: \"naïve\" <b>日本語</b> & a \\ backslash 🦀\n")).collect();
    format!("{}\n{middle}\n{}", marker(&format!("{label}_START")), marker(&format!("{label}_END")))
}

/// A chat in which the agent says a given word.
#[track_caller]
pub fn chat_saying(word: &str) -> Step<kind::Chat> {
    chat().agent("basic-chat").prompt(format!("Reply with exactly: {word}")).script([say(word)])
}

/// A task that has read a file and is waiting. Once answered, it reports what it read.
#[track_caller]
pub fn waiting_task(path: &str) -> Step<kind::Task> {
    task_calling_each("task-runner", [read(path)]).max_turns(1).wait_when_exhausted().expect_ending(Ending::Waiting)
}

/// A task of the orchestrator that subscribes to another, and waits to hear of its end.
#[track_caller]
pub fn subscriber_to(task_id: &str) -> Step<kind::Task> {
    task_calling("orchestrator", "task_subscribe", json!({ "taskId": task_id }))
        .script([say("Noted.")])
        .expect_tool(tool("task_subscribe").arg("taskId", task_id).succeeds())
        .expect_ending(Ending::Waiting)
}

/// A task that lets a waiting one go on.
#[track_caller]
pub fn respond_to(task_id: &str, message: &str) -> Step<kind::Task> {
    task_calling("tool-tester", "task_respond", json!({ "taskId": task_id, "message": message }))
        .expect_tool(tool("task_respond").arg("taskId", task_id).arg("message", message).succeeds())
}

/// The URL that the runtime was given in this variable.
pub async fn url_of_stub(variable: &str) -> Outcome<String> {
    task_calling("task-runner", "bash", json!({ "command": format!("printf %s \"${variable}\" > url.txt") })).await?;
    file("url.txt").await
}

/// A status that blames the request.
pub fn client_error() -> Matcher {
    at_least(400).and(at_most(499))
}
