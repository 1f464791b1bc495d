//! Part of the group `flows`: what a restart keeps, and what it ends.

use veil_spec::prelude::*;

/// Agents and settings that were changed through the API are so after a restart, and a broken agent stops no other.
#[veil_spec(group = "flows", level = 2, needs = ["veil", "control", "workspace"], non_blocking)]
async fn changes_survive_a_restart() -> Outcome {
    post("/agents").json(json!({ "name": "newcomer", "temperature": 0.3 })).await?;
    delete("/agents/worker").await?;
    put("/settings").json(json!({ "maxIterations": 7 })).await?;
    write_file(".veil/agents/broken/agent.json", "{").await?;

    restart_server().await?;

    get("/agents/newcomer").expect_field("temperature", 0.3).await?;
    get("/agents/worker").expect_status(404).await?;
    get("/settings?level=project").expect_field("maxIterations", 7).await?;
    Ok(())
}

/// A task that a restart broke off is not left `processing`, and its command does not run again.
#[veil_spec(group = "flows", level = 4, needs = ["veil", "control", "script", "workspace", "own-loop"], non_blocking)]
async fn restart_fails_the_task_that_it_broke_off() -> Outcome {
    let gate = Gate::new();
    let script = [call("bash", json!({ "command": "echo once >> runs.txt" })), say("Done.").held_by(&gate)];
    let running = task().agent("task-runner").prompt("Run a command.").script(script).in_background().await?;
    held_at(&gate, 1).await?;

    restart_server().await?;
    gate.open();

    follow_task(running.task_id()?).expect_ending(Ending::Failed).await?;
    file("runs.txt").expect("once\n").await?;
    Ok(())
}
