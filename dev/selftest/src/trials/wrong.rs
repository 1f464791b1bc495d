//! Each kind of check, on evidence that must fail it.

use std::time::Duration;

use veil_spec::prelude::*;

use super::{errand, greeting};

#[track_caller]
fn broken_errand() -> Step<kind::Task> {
    task()
        .prompt("Work.")
        .script([call("bash", json!({ "command": "echo NO_SUCH_$(echo THING) >&2; exit 1" })), say("Done.")])
}

/// failed: received: 200
#[veil_spec(group = "wrong", level = 1)]
async fn status() -> Outcome {
    get("/health").expect_status(404).await?;
    Ok(())
}

/// failed: received: "worker"
#[veil_spec(group = "wrong", level = 2)]
async fn field() -> Outcome {
    get("/agents/worker").expect_field("name", "other").await?;
    Ok(())
}

/// failed: `name` is absent
#[veil_spec(group = "wrong", level = 1)]
async fn no_field() -> Outcome {
    get("/agents/worker").expect_no_field("name").await?;
    Ok(())
}

/// failed: the body contains
#[veil_spec(group = "wrong", level = 2)]
async fn body() -> Outcome {
    get("/agents/worker").expect_body(contains("other")).await?;
    Ok(())
}

/// failed: application/json
#[veil_spec(group = "wrong", level = 2)]
async fn header() -> Outcome {
    get("/agents").expect_header("content-type", "text/html").await?;
    Ok(())
}

/// failed: received: "Hi."
#[veil_spec(group = "wrong", level = 2)]
async fn reply() -> Outcome {
    greeting().expect_reply("Bye.").await?;
    Ok(())
}

/// failed: received: finished
#[veil_spec(group = "wrong", level = 2)]
async fn ending() -> Outcome {
    greeting().expect_ending(Ending::Failed).await?;
    Ok(())
}

/// failed: the run's error contains
#[veil_spec(group = "wrong", level = 2)]
async fn error() -> Outcome {
    chat().prompt("Hi").script([http_error(400)]).expect_error(contains("teapot")).await?;
    Ok(())
}

/// failed: the session id is "x"
#[veil_spec(group = "wrong", level = 2)]
async fn session() -> Outcome {
    greeting().expect_session("x").await?;
    Ok(())
}

/// failed: received: bash(
#[veil_spec(group = "wrong", level = 3)]
async fn tool_name() -> Outcome {
    errand().expect_tool("grep").await?;
    Ok(())
}

/// failed: command is "ls"
#[veil_spec(group = "wrong", level = 3)]
async fn tool_argument() -> Outcome {
    errand().expect_tool(tool("bash").arg("command", "ls")).await?;
    Ok(())
}

/// failed: its result contains "43"
#[veil_spec(group = "wrong", level = 3)]
async fn tool_result() -> Outcome {
    errand().expect_tool(tool("bash").result(contains("43"))).await?;
    Ok(())
}

/// failed: it fails
#[veil_spec(group = "wrong", level = 3)]
async fn tool_must_fail() -> Outcome {
    errand().expect_tool(tool("bash").fails()).await?;
    Ok(())
}

/// failed: 2 times
#[veil_spec(group = "wrong", level = 3)]
async fn tool_times() -> Outcome {
    errand().expect_tool(tool("bash").times(2)).await?;
    Ok(())
}

/// failed: NO_SUCH_THING
#[veil_spec(group = "wrong", level = 3)]
async fn tool_that_failed() -> Outcome {
    broken_errand().expect_tool("bash").await?;
    Ok(())
}

/// failed: tool error: bash
#[veil_spec(group = "wrong", level = 4)]
async fn file_after_a_tool_failed() -> Outcome {
    broken_errand().expect_file("out.txt", "42").await?;
    Ok(())
}

/// failed: does not run bash
#[veil_spec(group = "wrong", level = 3)]
async fn no_tool() -> Outcome {
    errand().expect_no_tool("bash").await?;
    Ok(())
}

/// failed: does not run bash
#[veil_spec(group = "wrong", level = 3)]
async fn no_tool_that_failed() -> Outcome {
    broken_errand().expect_no_tool("bash").await?;
    Ok(())
}

/// failed: does not run list_dir
#[veil_spec(group = "wrong", level = 3)]
async fn no_tool_in_a_chat() -> Outcome {
    chat()
        .prompt("Look.")
        .script([call("list_dir", json!({ "path": "." })), say("Seen.")])
        .expect_no_tool("list_dir")
        .await?;
    Ok(())
}

/// failed: runs glob, then list_dir
#[veil_spec(group = "wrong", level = 3)]
async fn tool_order() -> Outcome {
    task()
        .prompt("Look.")
        .script([call("list_dir", json!({ "path": "." })), call("glob", json!({ "pattern": "*" })), say("Seen.")])
        .expect_tools_in_order(["glob", "list_dir"])
        .await?;
    Ok(())
}

/// failed: the number of tool calls is 0
#[veil_spec(group = "wrong", level = 3)]
async fn tool_calls() -> Outcome {
    errand().expect_tool_calls(0).await?;
    Ok(())
}

/// failed: no such event
#[veil_spec(group = "wrong", level = 3)]
async fn denied() -> Outcome {
    errand().expect_denied("bash").await?;
    Ok(())
}

/// failed: processing → finished
#[veil_spec(group = "wrong", level = 3)]
async fn statuses() -> Outcome {
    errand().expect_statuses(["pending", "processing", "failed"]).await?;
    Ok(())
}

/// failed: no log event
#[veil_spec(group = "wrong", level = 3)]
async fn log() -> Outcome {
    errand().expect_log(contains("x")).await?;
    Ok(())
}

/// failed: the reported usage is 1 in, 1 out
#[veil_spec(group = "wrong", level = 2)]
async fn usage() -> Outcome {
    errand().expect_usage(Usage::new(1, 1)).await?;
    Ok(())
}

/// failed: the number of tokens
#[veil_spec(group = "wrong", level = 2)]
async fn tokens() -> Outcome {
    errand().expect_tokens(at_most(1)).await?;
    Ok(())
}

/// failed: the reported cost
#[veil_spec(group = "wrong", level = 2)]
async fn cost() -> Outcome {
    errand().expect_cost(at_most(0)).await?;
    Ok(())
}

/// failed: time in seconds
#[veil_spec(group = "wrong", level = 2)]
async fn seconds() -> Outcome {
    errand().expect_seconds(at_least(3600)).await?;
    Ok(())
}

/// failed: received: "42\n"
#[veil_spec(group = "wrong", level = 4)]
async fn file_content() -> Outcome {
    errand().expect_file("out.txt", "42").await?;
    Ok(())
}

/// failed: a file with "42
#[veil_spec(group = "wrong", level = 4)]
async fn no_file() -> Outcome {
    errand().expect_no_file("out.txt").await?;
    Ok(())
}

/// failed: +out.txt
#[veil_spec(group = "wrong", level = 4)]
async fn changed_files() -> Outcome {
    errand().expect_changed_files([]).await?;
    Ok(())
}

/// failed: tool "42
#[veil_spec(group = "wrong", level = 3)]
async fn model_saw() -> Outcome {
    errand().expect_model_saw(contains("43")).await?;
    Ok(())
}

/// failed: user "Work."
#[veil_spec(group = "wrong", level = 3)]
async fn model_did_not_see() -> Outcome {
    errand().expect_model_saw(not(contains("Work"))).await?;
    Ok(())
}

/// failed: request 1 of 2
#[veil_spec(group = "wrong", level = 3)]
async fn system_prompt() -> Outcome {
    errand().expect_system_prompt(contains("Work.")).await?;
    Ok(())
}

/// failed: received: "Work."
#[veil_spec(group = "wrong", level = 3)]
async fn prompt_sent() -> Outcome {
    errand().expect_prompt_sent("Rest.").await?;
    Ok(())
}

/// failed: received: "user: Hello"
#[veil_spec(group = "wrong", level = 3)]
async fn history() -> Outcome {
    greeting().expect_history(contains("assistant")).await?;
    Ok(())
}

/// failed: is sent the result of bash
#[veil_spec(group = "wrong", level = 3)]
async fn result_sent() -> Outcome {
    errand().expect_result_sent(tool("bash").result("43")).await?;
    Ok(())
}

/// failed: received: 2 requests
#[veil_spec(group = "wrong", level = 3)]
async fn requests() -> Outcome {
    errand().expect_requests(1).await?;
    Ok(())
}

/// failed: received: 0.2
#[veil_spec(group = "wrong", level = 3)]
async fn request_field() -> Outcome {
    greeting().expect_request_field("temperature", 1).await?;
    Ok(())
}

/// failed: no tools
#[veil_spec(group = "wrong", level = 3)]
async fn offered() -> Outcome {
    greeting().expect_offered("bash").await?;
    Ok(())
}

/// failed: is not offered bash
#[veil_spec(group = "wrong", level = 3)]
async fn not_offered() -> Outcome {
    errand().expect_not_offered("bash").await?;
    Ok(())
}

/// failed: offered exactly bash
#[veil_spec(group = "wrong", level = 3)]
async fn offered_only() -> Outcome {
    errand().expect_offered_only(["bash"]).await?;
    Ok(())
}

/// failed: a pause of
#[veil_spec(group = "wrong", level = 3)]
async fn pause() -> Outcome {
    errand().expect_pause_between_requests(Duration::from_secs(3600)).await?;
    Ok(())
}

/// failed: short answers
#[veil_spec(group = "wrong", level = 4)]
async fn memory_text() -> Outcome {
    memory("memory-agent").expect(contains("long answers")).await?;
    Ok(())
}

/// failed: it does not exist
#[veil_spec(group = "wrong", level = 4)]
async fn file_absent() -> Outcome {
    file("files/sample.txt").expect_absent().await?;
    Ok(())
}

/// failed: read never.txt, for 50ms
#[veil_spec(group = "wrong", level = 4)]
async fn never_appears() -> Outcome {
    eventually(file("never.txt").expect("x")).within(Duration::from_millis(50)).await?;
    Ok(())
}

/// failed: no task
#[veil_spec(group = "wrong", level = 4)]
async fn task_count() -> Outcome {
    tasks().expect_count(1).await?;
    Ok(())
}

/// failed: no task
#[veil_spec(group = "wrong", level = 4)]
async fn status_of_no_task() -> Outcome {
    tasks().expect_each_status("finished").await?;
    Ok(())
}

/// failed: exit status: 0
#[veil_spec(group = "wrong", level = 1)]
async fn exit_code() -> Outcome {
    cli(["agents"]).expect_exit_code(1).await?;
    Ok(())
}

/// failed: the output contains
#[veil_spec(group = "wrong", level = 2)]
async fn output() -> Outcome {
    cli(["agents"]).expect_output(contains("nobody")).await?;
    Ok(())
}

/// failed: does not answer
#[veil_spec(group = "wrong", level = 1)]
async fn server_down() -> Outcome {
    server().expect_down().await?;
    Ok(())
}

/// failed: received: 3
#[veil_spec(group = "wrong", level = 2)]
async fn own_value() -> Outcome {
    verify("the sum", 3, 4).await?;
    Ok(())
}

/// failed: 3 letters
#[veil_spec(group = "wrong", level = 2)]
async fn own_check() -> Outcome {
    greeting().check("the reply is long", 2, |run| Err(format!("{} letters", run.reply().len()))).await?;
    Ok(())
}

/// failed: the reply is shouted
#[veil_spec(group = "wrong", level = 2)]
async fn own_matcher() -> Outcome {
    greeting().expect_reply(matcher("is shouted", |reply| reply == "HI.")).await?;
    Ok(())
}

/// failed: a name of my own › the status
#[veil_spec(group = "wrong", level = 1)]
async fn own_name() -> Outcome {
    get("/health").named("a name of my own").expect_status(404).await?;
    Ok(())
}

/// failed: \u{1b}[2J
#[veil_spec(group = "wrong", level = 2)]
async fn escapes_in_the_reply() -> Outcome {
    chat().prompt("Hi").script([say("\x1b[2J\x07")]).expect_reply("x").await?;
    Ok(())
}

/// failed: model requests, and was stopped
#[veil_spec(group = "wrong", level = 3)]
async fn runaway_agent() -> Outcome {
    task()
        .prompt("Go.")
        .max_turns(100_000)
        .script([call("todo_read", json!({})).repeating()])
        .expect_tool("todo_read")
        .await?;
    Ok(())
}

/// failed: a tool's description
#[veil_spec(group = "wrong", level = 3)]
async fn model_saw_it_in_a_tool() -> Outcome {
    errand().expect_model_saw(not(contains("file_path"))).await?;
    Ok(())
}
