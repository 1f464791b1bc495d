use veil_spec::prelude::*;

use crate::veil::support::long_text;

/// Tool events have Veil's names and arguments and a result that is text, for Claude's tools and for Veil's.
#[veil_spec(group = "claude-engine", level = 3, needs = ["claude-engine", "script"])]
async fn events_have_veils_names_and_shapes() -> Outcome {
    let command = "echo SUM_$((40+2)); exit 3";
    let run = task()
        .agent("task-runner")
        .prompt("Run a command, and read your todos.")
        .script([
            // Only Claude's shell takes a description.
            call("bash", json!({ "command": command, "description": "Add two numbers" })),
            call("todo_read", json!({})),
            say("Done."),
        ])
        .expect_statuses(["pending", "processing", "finished"])
        .expect_tools_in_order([tool("bash").fails().result(contains("SUM_42")), tool("todo_read").succeeds()])
        .await?;

    // The checks above take Claude's names for Veil's, so the names are read here as they were sent.
    get(format!("/tasks/{}/events", run.task_id()?))
        .expect_field("@events[*].type", has_len(6))
        .expect_field("@events[1].toolName", "bash")
        .expect_field("@events[1].toolInput", json!({ "command": command }))
        .expect_field("@events[2].toolName", "bash")
        .expect_field("@events[3].toolName", "todo_read")
        .expect_field("@events[4].toolName", "todo_read")
        .expect_field("@events[4].result", matcher("is text", Value::is_string))
        .await?;
    Ok(())
}

/// A streamed reply comes in several chunks that join to it, with none of the model's thinking.
#[veil_spec(group = "claude-engine", level = 3, needs = ["claude-engine", "script"])]
async fn text_is_streamed_in_chunks() -> Outcome {
    let text = long_text("SEA");
    chat()
        .agent("basic-chat")
        .streamed()
        .prompt("Write about the sea.")
        .script([say(&text).thinking("Let me see.")])
        .expect_events(["chunk", "done"])
        .expect_body(matches(r"(?s)\bchunk\b.*\bchunk\b"))
        .expect_reply(&text)
        .expect_chunks_join_to_reply()
        .await?;
    Ok(())
}
