use veil_spec::prelude::*;

use super::support::{chat_saying, client_error, long_text, read, task_calling, task_calling_each};

/// A denied tool is not offered, does not start when called, leaves no effect, and the model is told.
#[veil_spec(group = "agent-behaviors", level = 4, needs = ["veil", "script"])]
async fn denied_tool_is_blocked() -> Outcome {
    let write = ("write_file", json!({ "file_path": "unwanted.txt", "content": "x" }));
    task_calling_each("restricted-agent", [write, read("files/sample.txt")])
        .expect_offered_only(["read_file"])
        .expect_no_tool("write_file")
        .expect_denied("write_file")
        .expect_no_file("unwanted.txt")
        .expect_result_sent(tool("write_file").any_outcome().result(refusal()))
        .expect_tool(tool("read_file").succeeds())
        .await?;
    Ok(())
}

/// The same holds for a tool that is missing from the allow list.
#[veil_spec(group = "agent-behaviors", level = 4, needs = ["veil", "script", "tool:list_dir", "tool:sleep", "tool:tool_search"])]
async fn unlisted_tool_is_blocked() -> Outcome {
    let edit =
        ("edit_file", json!({ "file_path": "files/sample.txt", "old_string": "first", "new_string": "changed" }));
    task_calling_each("task-runner", [edit, read("files/sample.txt")])
        .expect_offered_only([
            "read_file",
            "write_file",
            "bash",
            "list_dir",
            "glob",
            "grep",
            "sleep",
            "log_write",
            "todo_write",
            "todo_read",
            "tool_search",
        ])
        .expect_no_tool("edit_file")
        .expect_denied("edit_file")
        .expect_changed_files([])
        .expect_result_sent(tool("edit_file").any_outcome().result(refusal()))
        .expect_tool(tool("read_file").result(contains("The first line")))
        .await?;
    Ok(())
}

/// A chat obeys its own lists, in which a denial beats an allowance.
#[veil_spec(group = "agent-behaviors", level = 4, needs = ["veil", "script"])]
async fn denial_beats_allowance_in_a_chat() -> Outcome {
    chat()
        .allow_tools(["bash", "write_file"])
        .deny_tools(["bash"])
        .prompt("Make two files.")
        .script([
            call("bash", json!({ "command": "touch unwanted.txt" })),
            call("write_file", json!({ "file_path": "allowed.txt", "content": "x" })),
            say("Done."),
        ])
        .expect_offered_only(["write_file"])
        .expect_result_sent(tool("bash").any_outcome().result(refusal()))
        .expect_changed_files(["allowed.txt"])
        .await?;
    Ok(())
}

/// A mode that is off gets a 4xx, and no model request is made.
#[veil_spec(group = "agent-behaviors", level = 1, needs = "veil")]
async fn disabled_mode_is_refused() -> Outcome {
    chat()
        .agent("task-runner")
        .prompt("Hello")
        .expect_ending(Ending::Failed)
        .expect_status(client_error())
        .expect_requests(0)
        .await?;
    task()
        .agent("basic-chat")
        .prompt("Hello")
        .expect_ending(Ending::Failed)
        .expect_status(client_error())
        .expect_requests(0)
        .await?;
    chat_saying("hello").expect_status(200).await?;
    Ok(())
}

/// An agent whose sub-agent or daemon mode is off is not run in it.
#[veil_spec(group = "agent-behaviors", level = 4, needs = ["veil", "script"])]
async fn disabled_mode_starts_no_task() -> Outcome {
    task_calling("tool-tester", "agent_spawn", json!({ "agent": "task-runner", "instruction": "Work.", "wait": true }))
        .expect_tool(tool("agent_spawn").fails())
        .await?;
    for action in ["start", "trigger"] {
        post(format!("/agents/task-runner/daemon/{action}")).expect_status(client_error()).await?;
    }
    tasks().expect_count(1).await?;
    Ok(())
}

/// With `maxIterations: 2` the model is asked exactly twice, and `onExhausted` decides the ending.
#[veil_spec(group = "agent-behaviors", level = 3, needs = ["veil", "script"])]
async fn iteration_limit_ends_a_task() -> Outcome {
    for (limited, ending) in [
        (endless("fail").fail_when_exhausted(), Ending::Failed),
        (endless("wait").wait_when_exhausted(), Ending::Waiting),
    ] {
        limited
            .max_turns(2)
            .expect_ending(ending)
            .expect_requests(2)
            .expect_field("iterations", 2)
            .expect_statuses(["pending", "processing", &ending.to_string()])
            .await?;
    }
    Ok(())
}

/// The limit also holds when it comes from the settings, or from the agent, which wins over them.
#[veil_spec(group = "agent-behaviors", level = 3, needs = ["veil", "script"])]
async fn iteration_limit_comes_from_each_source() -> Outcome {
    put("/settings").json(json!({ "maxIterations": 3 })).await?;
    endless("settings").expect_ending(Ending::Failed).expect_requests(3).await?;

    configure_agent("task-runner", json!({ "modes": { "task": { "maxIterations": 4, "onExhausted": "wait" } } }))
        .await?;
    post("/agents/task-runner/reload").await?;
    endless("agent").expect_ending(Ending::Waiting).expect_requests(4).await?;
    Ok(())
}

/// After the agent's files change and it is reloaded, the API shows it and the next request carries it.
#[veil_spec(group = "agent-behaviors", level = 2, needs = ["veil", "workspace", "own-loop"])]
async fn reload_takes_effect() -> Outcome {
    chat_saying("before")
        .expect_request_field("temperature", 0.2)
        .expect_system_prompt(contains("You are basic-chat."))
        .expect_offered_only([])
        .await?;

    let instructions = long_text("RULES");
    configure_agent("basic-chat", json!({ "temperature": 0 })).await?;
    write_file(".veil/agents/basic-chat/AGENT.md", &instructions).await?;
    post("/agents/basic-chat/reload").await?;

    get("/agents/basic-chat").expect_field("temperature", 0).await?;
    chat_saying("after")
        .expect_request_field("temperature", 0)
        .expect_system_prompt(once_in_order([&instructions]).and(not(contains("You are basic-chat."))))
        .await?;

    put("/agents/basic-chat").json(json!({ "temperature": 0.7 })).await?;
    chat_saying("again").expect_request_field("temperature", 0.7).await?;
    Ok(())
}

/// Memory reaches the model of a task too, and only if the agent has it enabled.
#[veil_spec(group = "agent-behaviors", level = 3, needs = ["veil", "workspace"])]
async fn memory_follows_its_switch() -> Outcome {
    let [shared, own] = ["SHARED", "OWN"].map(marker);
    seed_global_memory(&shared).await?;
    seed_memory("task-runner", &own).await?;
    let look = || task_calling("task-runner", "list_dir", json!({ "path": "files" }));
    look().expect_model_saw(not(contains(&shared).or(contains(&own)))).await?;

    configure_agent("task-runner", json!({ "@memory_enabled": true })).await?;
    post("/agents/task-runner/reload").await?;
    look().expect_system_prompt(all_of([contains("You are task-runner."), contains(&shared), contains(&own)])).await?;
    Ok(())
}

/// A task whose model never stops calling a tool.
#[track_caller]
fn endless(label: &str) -> Step<kind::Task> {
    task().agent("task-runner").prompt(format!("Keep listing files ({label}).")).script([call(
        "list_dir",
        json!({ "path": "files" }),
    )
    .repeating()])
}

fn refusal() -> Matcher {
    matches("(?i)denied|not (allowed|permitted|available)|disallowed|disabled|forbidden|unknown tool")
}
