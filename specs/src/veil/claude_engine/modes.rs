use std::path::Path;

use veil_spec::prelude::*;

use super::{PATIENCE, bash, change_provider, claude_session, session};
use crate::veil::support::{chat_saying, long_text, task_calling};

/// A task and the sub-agent that it spawns each run in a Claude session of their own, and the result comes back.
#[veil_spec(group = "claude-engine", level = 4, needs = ["claude-engine", "script"])]
async fn task_and_sub_agent_run_on_claude() -> Outcome {
    let order = long_text("ORDER");
    let parent =
        task_calling("orchestrator", "agent_spawn", json!({ "agent": "worker", "instruction": order, "wait": true }))
            .script_for("worker", [bash("echo CHILD_$((6*7))"), relay_tool_result()])
            .expect_statuses(["pending", "processing", "finished"])
            .expect_reply(contains("CHILD_42"))
            .expect_field("iterations", 2)
            .await?;

    let children = tasks().children_of(parent.task_id()?).expect_count(1).await?;
    let child = follow_task(&children[0].id)
        .expect_prompt_sent(contains(&order))
        .expect_system_prompt(contains("You are worker.").and(not(contains("You are orchestrator."))))
        .await?;
    verify("the worker's Claude session", claude_session(&child)?, not(equals(claude_session(&parent)?))).await?;
    Ok(())
}

/// Two sub-agents that are spawned in one turn run at the same time, and each result comes back whole to its call.
#[veil_spec(group = "claude-engine", level = 3, needs = ["claude-engine", "script"])]
async fn sub_agents_run_side_by_side() -> Outcome {
    let [left, right] = ["LEFT", "RIGHT"].map(long_text);
    let gate = Gate::new();
    let spawn = |side: &str| json!({ "agent": "worker", "instruction": side, "wait": true });
    let reports = [left.clone(), right.clone()];
    let report = say_with(move |request| reports[usize::from(request.prompt().contains("go-right"))].clone());

    let parent = task()
        .agent("orchestrator")
        .prompt("Send one worker each way.")
        .script([call("agent_spawn", spawn("go-left")).and_call("agent_spawn", spawn("go-right")), say("Done.")])
        .script_for("worker", [report.held_by(&gate)])
        .in_background()
        .await?;
    model_requests("worker").expect_requests(2).within(PATIENCE).await?;
    gate.open();

    follow_task(parent.task_id()?)
        .expect_result_sent(tool("agent_spawn").arg("instruction", "go-left").result(contains(&left)))
        .expect_result_sent(tool("agent_spawn").arg("instruction", "go-right").result(contains(&right)))
        .await?;
    Ok(())
}

/// A daemon's tick runs on Claude Code and leaves no saved session there, though a chat leaves one.
#[veil_spec(group = "claude-engine", level = 4, needs = ["claude-engine", "script", "control"])]
async fn daemon_keeps_no_claude_session() -> Outcome {
    let folder = workspace()?.join(".veil/claude");
    change_provider(json!({ "env": { "CLAUDE_CONFIG_DIR": folder } })).await?;
    post("/agents/daemon-agent/daemon/start").script_for("daemon-agent", [say("All is well.")]).await?;

    let task: String = post("/agents/daemon-agent/daemon/trigger").await?.field("@trigger_task")?;
    let tick = follow_task(task).expect_reply("All is well.").await?;
    let chat = chat_saying("hello").await?;

    let saved = saved_sessions(&folder);
    verify("Claude's saved sessions", json!(saved), has_item(claude_session(&chat)?)).level(4).await?;
    verify("Claude's saved sessions", json!(saved), not(has_item(claude_session(&tick)?))).level(4).await?;
    Ok(())
}

/// With `maxIterations: 2` the model is asked exactly twice, and `onExhausted` decides the ending.
#[veil_spec(group = "claude-engine", level = 3, needs = ["claude-engine", "script"])]
async fn max_iterations_is_the_turn_limit() -> Outcome {
    let endless = |prompt: &str| task().agent("task-runner").prompt(prompt).script([bash("true").repeating()]);
    for (limited, ending) in [
        (endless("Go on, then fail.").fail_when_exhausted(), Ending::Failed),
        (endless("Go on, then wait.").wait_when_exhausted(), Ending::Waiting),
    ] {
        limited.max_turns(2).expect_ending(ending).expect_requests(2).expect_field("iterations", 2).await?;
    }
    Ok(())
}

/// A task fails at the reply that takes it over its cost limit, and not before.
#[veil_spec(group = "claude-engine", level = 3, needs = ["claude-engine", "script"])]
async fn cost_limit_is_passed_on() -> Outcome {
    task()
        .agent("task-runner")
        .max_cost(0.05)
        .prompt("Keep working.")
        .script([
            bash("true").usage(Usage::new(100, 10)),
            bash("true").usage(Usage::new(200, 30_000)),
            say("Past the limit.").optional(),
        ])
        .expect_error(matches("(?i)budget|cost"))
        .expect_requests(2)
        .expect_cost(above(0.05))
        .await?;
    Ok(())
}

/// When the model refuses a history as too long, Claude replaces it by a summary, and the session shows that.
#[veil_spec(group = "claude-engine", level = 3, needs = ["claude-engine", "script"])]
async fn compaction_can_be_observed() -> Outcome {
    let [old, summary] = ["OLD", "SUMMARY"].map(marker);
    let run = chat()
        .agent("tool-tester")
        .prompt(format!("Run two commands ({old})."))
        .script([
            bash("echo one"),
            bash("echo two"),
            context_overflow(),
            say(format!("<summary>{summary}</summary>")),
            say("Done."),
        ])
        .expect_history(contains(&summary).and(not(contains(&old))))
        .expect_reply("Done.")
        .await?;

    session(run.session_id()?).expect_field("@session_compactions", 1).await?;
    messages(run.session_id()?).expect_field("@messages[0].@message_content", contains(&old)).await?;
    Ok(())
}

/// Claude Code saves each as `projects/FOLDER/ID.jsonl`.
fn saved_sessions(config: &Path) -> Vec<String> {
    let inside = |folder: &Path| std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let files = inside(&config.join("projects")).flat_map(|project| inside(&project));
    files.filter_map(|file| Some(file.file_stem()?.to_string_lossy().into_owned())).collect()
}
