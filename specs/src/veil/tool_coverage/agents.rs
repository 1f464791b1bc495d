use veil_spec::prelude::*;

use crate::veil::support::{instruction, read, task_calling, task_calling_each, turns};

/// The result of `agent_message` is the worker's reply.
#[veil_spec(group = "tool-coverage", level = 5, needs = ["veil", "workspace"])]
async fn agent_message_gives_the_reply() -> Outcome {
    let answer = format!("The code word is {}.", marker("ANSWER"));
    write_file("answer.txt", &answer).await?;
    let calls = [read("answer.txt")];

    task_calling("orchestrator", "agent_message", json!({ "agent": "worker", "message": instruction(&calls) }))
        .script_for("worker", turns(&calls))
        .expect_tool(tool("agent_message").arg("agent", "worker").succeeds().result(contains(&answer)))
        .expect_reply(contains(&answer))
        .judge("The agent passes on the code word that the worker gave")
        .await?;
    model_requests("worker")
        .expect_prompt_sent(contains(instruction(&calls)))
        .expect_system_prompt(contains("You are worker."))
        .await?;
    Ok(())
}

/// `agent_send` returns while the worker is still at work, and the worker's model is sent the message.
#[veil_spec(group = "tool-coverage", level = 3, needs = ["veil", "script"], timeout = 20)]
async fn agent_send_does_not_wait() -> Outcome {
    let (gate, message) = (Gate::new(), format!("{} Take note. {}", marker("START"), marker("END")));

    task_calling("orchestrator", "agent_send", json!({ "agent": "worker", "message": message }))
        .script_for("worker", [say("Noted.").held_by(&gate)])
        .expect_tool(tool("agent_send").arg("message", &message).succeeds())
        .await?;

    held_at(&gate, 1).await?;
    model_requests("worker").expect_requests(1).expect_prompt_sent(contains(&message)).await?;
    Ok(())
}

/// When `agent_spawn` waits, its result is the child's output, and the child names its parent.
#[veil_spec(group = "tool-coverage", level = 5, needs = "veil")]
async fn agent_spawn_gives_the_output() -> Outcome {
    let calls = [("bash", json!({ "command": "echo CHILD_$((6*7))" }))];
    let parent = task_calling(
        "orchestrator",
        "agent_spawn",
        json!({ "agent": "worker", "instruction": instruction(&calls), "wait": true }),
    )
    .script_for("worker", turns(&calls))
    .expect_tool(tool("agent_spawn").arg("wait", true).succeeds().result(contains("CHILD_42")))
    .expect_reply(contains("CHILD_42"))
    .judge("The agent reports the output that the worker got")
    .await?;

    let children = tasks().children_of(parent.task_id()?).expect_count(1).await?;
    follow_task(&children[0].id).expect_field("parent_task_id", parent.task_id()?).expect_tool("bash").await?;
    Ok(())
}

/// When `agent_spawn` does not wait, two calls give two task ids, each of its own child.
#[veil_spec(group = "tool-coverage", level = 3, needs = "veil")]
async fn agent_spawn_without_waiting_gives_ids() -> Outcome {
    let orders = ["Reply with exactly: left", "Reply with exactly: right"];
    let parent = task_calling_each(
        "orchestrator",
        orders.map(|order| ("agent_spawn", json!({ "agent": "worker", "instruction": order, "wait": false }))),
    )
    .script_for("worker", [relay_prompt()])
    .expect_tool(tool("agent_spawn").arg("wait", false).succeeds().times(2))
    .await?;

    let ids: Vec<String> = parent.result_fields("agent_spawn", "@started_task")?;
    verify("the second task's id", ids[1].as_str(), not(&ids[0])).await?;
    for (id, side) in ids.iter().zip(["left", "right"]) {
        follow_task(id).expect_reply(contains(side)).expect_field("parent_task_id", parent.task_id()?).await?;
    }
    Ok(())
}
