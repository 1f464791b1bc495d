use veil_spec::prelude::*;

use super::support::{
    instruction, long_text, read, respond_to, subscriber_to, task_calling, task_calling_each, turns, waiting_task,
};

/// The worker's model is sent the whole instruction and nothing of its parent's, and the parent's the whole result.
#[veil_spec(group = "multi-agent", level = 5, needs = ["veil", "workspace", "own-loop"])]
async fn instruction_and_result_arrive_whole() -> Outcome {
    let (calls, report) = ([read("report.txt")], long_text("REPORT"));
    let order = format!("{}\n{}", long_text("ORDER"), instruction(&calls));
    write_file("report.txt", &report).await?;

    task_calling("orchestrator", "agent_spawn", json!({ "agent": "worker", "instruction": order, "wait": true }))
        .script_for("worker", turns(&calls))
        .expect_result_sent(tool("agent_spawn").result(once_in_order([&report])))
        .judge("The agent's reply is the report that the worker read")
        .await?;

    model_requests("worker")
        .expect_prompt_sent(once_in_order([&order]))
        .expect_system_prompt(contains("You are worker."))
        .expect_model_saw(not(contains("You are orchestrator.")))
        .expect_offered_only(["read_file", "write_file", "bash", "memory_read", "memory_write"])
        .await?;
    Ok(())
}

/// Two workers overlap in time, both finish under the same parent, and their results come back unswapped.
#[veil_spec(group = "multi-agent", level = 5, needs = ["veil", "script", "own-loop"])]
async fn two_workers_run_side_by_side() -> Outcome {
    let ([left, right], gate) = (["LEFT", "RIGHT"].map(marker), Gate::new());
    write_file("left.txt", &left).await?;
    write_file("right.txt", &right).await?;
    let spawn = |file: &str| json!({ "agent": "worker", "instruction": file, "wait": true });
    let read_named_file = call_with("read_file", |request| json!({ "file_path": request.prompt() }));

    let parent = task()
        .agent("orchestrator")
        .prompt("Have two workers read left.txt and right.txt at the same time, and report both.")
        .script([
            call("agent_spawn", spawn("left.txt")).and_call("agent_spawn", spawn("right.txt")),
            relay_tool_result(),
        ])
        .script_for("worker", [read_named_file.held_by(&gate), relay_tool_result()])
        .in_background()
        .await?;
    held_at(&gate, 2).await?;
    gate.open();

    follow_task(parent.task_id()?)
        .expect_result_sent(tool("agent_spawn").arg("instruction", "left.txt").result(&left))
        .expect_result_sent(tool("agent_spawn").arg("instruction", "right.txt").result(&right))
        .judge("The agent reports what each of its two workers found")
        .await?;
    tasks().children_of(parent.task_id()?).expect_count(2).expect_each_status("finished").await?;
    Ok(())
}

/// The answer to a message passes through unchanged.
#[veil_spec(group = "multi-agent", level = 5, needs = ["veil", "workspace", "own-loop"])]
async fn answer_passes_through_unchanged() -> Outcome {
    let (calls, answer) = ([read("answer.txt")], long_text("ANSWER"));
    write_file("answer.txt", &answer).await?;

    task_calling("orchestrator", "agent_message", json!({ "agent": "worker", "message": instruction(&calls) }))
        .script_for("worker", turns(&calls))
        .expect_result_sent(tool("agent_message").result(&answer))
        .expect_reply(contains(&answer))
        .judge("The agent's reply repeats the worker's answer")
        .await?;
    Ok(())
}

/// A subscription survives a restart, and its notice arrives once, even after another restart.
#[veil_spec(group = "multi-agent", level = 4, needs = ["veil", "control"])]
async fn subscription_survives_a_restart() -> Outcome {
    let result = marker("RESULT");
    write_file("result.txt", &result).await?;
    let watched = waiting_task("result.txt").await?;
    let subscriber = subscriber_to(watched.task_id()?).await?;

    restart_server().await?;
    respond_to(watched.task_id()?, "Report what you read.").await?;
    eventually(follow_task(subscriber.task_id()?)).expect_history(once_in_order([&result])).await?;

    restart_server().await?;
    tasks().expect_count(3).expect_each_status("finished").await?;
    model_requests("orchestrator").expect_requests(3).await?;
    Ok(())
}

/// With `maxSubAgentDepth: 2` the spawn past the limit gets an error, and no such task exists.
#[veil_spec(group = "multi-agent", level = 3, needs = ["veil", "script"])]
async fn depth_limit_stops_nesting() -> Outcome {
    configure_agent(
        "worker",
        json!({ "modes": { "subagent": { "tools": ["agent_spawn"], "allowedAgents": ["worker"] } } }),
    )
    .await?;
    put("/settings").json(json!({ "maxSubAgentDepth": 2 })).await?;
    let spawn = |instruction: &str| json!({ "agent": "worker", "instruction": instruction, "wait": true });
    let go_deeper = call_with("agent_spawn", move |request| spawn(&format!("{}, and deeper", request.prompt())));

    let root = task_calling("orchestrator", "agent_spawn", spawn("Go deep"))
        .script_for("worker", [go_deeper, relay_tool_result()])
        .await?;

    let first = tasks().children_of(root.task_id()?).expect_count(1).await?;
    let second = tasks().children_of(&first[0].id).expect_count(1).await?;
    follow_task(&second[0].id).expect_tool(tool("agent_spawn").fails().times(1)).await?;
    tasks().expect_count(3).await?;
    Ok(())
}

/// No tool reaches an agent that `allowedAgents` leaves out.
#[veil_spec(group = "multi-agent", level = 4, needs = ["veil", "script"])]
async fn only_allowed_agents_are_reached() -> Outcome {
    configure_agent("task-runner", json!({ "modes": { "subagent": { "enabled": true } } })).await?;
    let calls = [
        ("agent_spawn", "instruction"),
        ("agent_message", "message"),
        ("agent_send", "message"),
        ("task_create", "input"),
    ];

    task_calling_each(
        "orchestrator",
        calls.map(|(tool, text)| (tool, json!({ "agent": "task-runner", text: "Hello" }))),
    )
    .expect_tools_in_order(calls.map(|(name, _)| tool(name).fails()))
    .await?;

    tasks().expect_count(1).await?;
    Ok(())
}

/// A worker whose model fails reaches its parent as a failure, not as an empty success.
#[veil_spec(group = "multi-agent", level = 4, needs = ["veil", "script"])]
async fn worker_failure_reaches_the_parent() -> Outcome {
    let spawn = ("agent_spawn", json!({ "agent": "worker", "instruction": "Work.", "wait": true }));
    let message = ("agent_message", json!({ "agent": "worker", "message": "Answer." }));

    let parent = task_calling_each("orchestrator", [spawn, message])
        .script_for("worker", [http_error(400).repeating()])
        .expect_tools_in_order(["agent_spawn", "agent_message"].map(|name| tool(name).fails().result(non_empty())))
        .await?;

    tasks().children_of(parent.task_id()?).expect_each_status("failed").await?;
    Ok(())
}
