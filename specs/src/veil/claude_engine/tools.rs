use veil_spec::prelude::*;

use super::bash;
use crate::veil::support::task_calling_each;

const CLAUDES_OWN: [&str; 8] = ["Read", "Write", "Edit", "Bash", "Grep", "Glob", "WebSearch", "WebFetch"];

const OVER_MCP: [&str; 13] = [
    "agent_spawn",
    "agent_message",
    "agent_send",
    "task_create",
    "task_status",
    "task_respond",
    "task_subscribe",
    "memory_write",
    "memory_read",
    "memory_search",
    "todo_write",
    "todo_read",
    "log_write",
];

/// Files, the shell, search and the web are offered as Claude's own tools, and those work in the workspace.
#[veil_spec(group = "claude-engine", level = 4, needs = ["claude-engine", "script"])]
async fn files_shell_search_and_web_are_claudes() -> Outcome {
    let word = marker("WORD");
    write_file("notes.txt", format!("needle {word}\n")).await?;

    let run = task()
        .agent("tool-tester")
        .prompt("Copy notes.txt, change the copy, and find the change.")
        .script([
            bash("cp notes.txt copy.txt"),
            call("read_file", json!({ "file_path": "copy.txt" })),
            call("edit_file", json!({ "file_path": "copy.txt", "old_string": "needle", "new_string": "thread" })),
            call("grep", json!({ "pattern": "^thread" })),
            relay_tool_result(),
        ])
        .expect_tool(tool("read_file").result(contains(&word)))
        .expect_file("copy.txt", format!("thread {word}\n"))
        .expect_reply(contains("copy.txt"))
        .await?;
    verify("the tools on offer", offered(&run)?, all_of(CLAUDES_OWN.map(has_item))).await?;
    Ok(())
}

/// Veil's agent, task, memory, todo and log tools are offered over MCP, and act on Veil's own state.
#[veil_spec(group = "claude-engine", level = 4, needs = ["claude-engine", "script"])]
async fn veils_tools_come_over_mcp() -> Outcome {
    let [note, todo, line] = ["NOTE", "TODO", "LINE"].map(marker);
    let calls = [
        ("memory_write", json!({ "content": note })),
        ("log_write", json!({ "message": line })),
        ("todo_write", json!({ "todos": [{ "content": todo, "status": "pending" }] })),
        ("task_status", json!({ "taskId": "no-such-task" })),
        ("todo_read", json!({})),
    ];

    let run = task_calling_each("tool-tester", calls)
        .expect_log(&line)
        .expect_tool(tool("task_status").fails())
        .expect_result_sent(tool("todo_read").result(contains(&todo)))
        .await?;

    memory("tool-tester").expect(contains(&note)).await?;
    let over_mcp = OVER_MCP.map(|tool| has_item(matches(format!("^mcp__.+__{tool}$"))));
    verify("the tools on offer", offered(&run)?, all_of(over_mcp)).await?;
    Ok(())
}

/// `tool_search`, `sleep` and `list_dir` are not offered, even to an agent that lists them.
#[veil_spec(group = "claude-engine", level = 3, needs = ["claude-engine", "script"])]
async fn three_tools_are_dropped() -> Outcome {
    task()
        .agent("task-runner")
        .prompt("Reply with exactly: done")
        .script([say("done")])
        .expect_offered_only([
            "read_file",
            "write_file",
            "bash",
            "glob",
            "grep",
            "log_write",
            "todo_write",
            "todo_read",
        ])
        .await?;
    Ok(())
}

/// The names in the first request, as Claude Code spelled them.
fn offered(run: &Run) -> Outcome<Value> {
    let body = run.requests()?.first().map(|request| request.body()).unwrap_or_default();
    Ok(body["tools"].as_array().into_iter().flatten().map(|tool| tool["name"].clone()).collect())
}
