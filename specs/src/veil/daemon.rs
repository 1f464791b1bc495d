use std::time::Duration;

use veil_spec::prelude::*;

/// A started daemon is listed, a trigger makes a task that finishes, and a stopped one is not listed.
#[veil_spec(group = "daemon", level = 3, needs = ["veil", "control"])]
async fn start_trigger_stop() -> Outcome {
    let listed = |names: Value| get("/daemons").expect_field("@daemons[*].@daemon_name", names);
    listed(json!([])).await?;
    daemon("start").script_for("daemon-agent", [say("All is well.")]).await?;
    listed(json!(["daemon-agent"])).await?;

    follow_task(tick().await?)
        .expect_statuses(["pending", "processing", "finished"])
        .expect_system_prompt(contains("You are daemon-agent."))
        .expect_offered_only(["read_file", "write_file", "log_write"])
        .await?;
    tasks().expect_count(1).await?;

    daemon("stop").await?;
    listed(json!([])).await?;
    Ok(())
}

/// Under `skip`, a trigger during a running tick makes no second task, and one after it does.
#[veil_spec(group = "daemon", level = 3, needs = ["veil", "script"])]
async fn skip_refuses_an_overlap() -> Outcome {
    let gate = Gate::new();
    daemon("start").script_for("daemon-agent", [say("All is well.").held_by(&gate).repeating()]).await?;
    let first = tick().await?;
    held_at(&gate, 1).await?;

    daemon("trigger").expect_status(at_most(499)).await?;
    tasks().expect_count(1).await?;

    gate.open();
    follow_task(first).await?;
    let second: String =
        eventually(daemon("trigger").expect_field("@trigger_task", present())).await?.field("@trigger_task")?;
    follow_task(second).await?;
    tasks().expect_count(2).expect_each_status("finished").await?;
    model_requests("daemon-agent").expect_requests(2).await?;
    Ok(())
}

/// The heartbeat file's current text reaches the model at each tick, and the output follows it.
#[veil_spec(group = "daemon", level = 5, needs = ["veil", "control"])]
async fn heartbeat_is_read_at_each_tick() -> Outcome {
    let [first, second] = ["FIRST", "SECOND"].map(marker);
    daemon("start").script_for("daemon-agent", [relay_prompt().repeating()]).await?;

    for (word, other) in [(&first, &second), (&second, &first)] {
        let heartbeat = format!("This is a drill.\nReply with exactly: {word}");
        write_file(".veil/heartbeats/daemon-agent.md", &heartbeat).await?;
        follow_task(tick().await?)
            .expect_model_saw(contains(heartbeat).and(not(contains(other))))
            .expect_reply(contains(word))
            .judge("The agent's reply has the word that it was asked for")
            .await?;
    }
    Ok(())
}

/// A started daemon ticks by itself, on its schedule, until it is stopped.
#[veil_spec(group = "daemon", level = 4, needs = ["veil", "script"])]
async fn schedule_makes_tasks() -> Outcome {
    configure_agent("daemon-agent", json!({ "modes": { "daemon": { "@schedule": "* * * * * *" } } })).await?;
    tasks().expect_count(0).await?;

    daemon("start").script_for("daemon-agent", [say("All is well.").repeating()]).await?;

    eventually(tasks().of_agent("daemon-agent").expect_each_status("finished")).await?;
    model_requests("daemon-agent").expect_model_saw(contains("Reply that all is well.")).await?;

    daemon("stop").await?;
    // One tick may have been under way. Two more periods of the schedule must bring no other.
    let stopped_at = tasks().await?.len();
    tokio::time::sleep(Duration::from_millis(2200)).await;
    tasks().expect_count(at_most(stopped_at as u32 + 1)).await?;
    Ok(())
}

/// A schedule that cannot be read starts no daemon, and a deleted agent's daemon ends.
#[veil_spec(group = "daemon", level = 2, needs = ["veil", "control"], non_blocking)]
async fn daemon_needs_its_schedule_and_its_agent() -> Outcome {
    let schedule =
        |text: &str| put("/agents/daemon-agent").json(json!({ "modes": { "daemon": { "@schedule": text } } }));
    let listed = |count: usize| get("/daemons").expect_field("@daemons", has_len(count));
    schedule("61 * * * *").await?;
    daemon("start").expect_status(at_least(400)).await?;
    listed(0).await?;

    schedule("0 0 29 2 *").await?;
    daemon("start").await?;
    listed(1).await?;
    delete("/agents/daemon-agent").await?;
    listed(0).await?;
    Ok(())
}

#[track_caller]
fn daemon(action: &str) -> Step<kind::Http> {
    post(format!("/agents/daemon-agent/daemon/{action}"))
}

/// Triggers the daemon, and gives the id of its task.
async fn tick() -> Outcome<String> {
    daemon("trigger").await?.field("@trigger_task")
}
