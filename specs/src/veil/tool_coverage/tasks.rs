use veil_spec::prelude::*;

use crate::veil::support::{
    instruction, read, respond_to, subscriber_to, task_calling, task_calling_each, turns, waiting_task,
};

/// The task that `task_create` names exists, gets its whole input, and finishes.
#[veil_spec(group = "tool-coverage", level = 4, needs = "veil")]
async fn task_create_starts_a_task() -> Outcome {
    let calls = [read("files/sample.txt")];
    let input = format!("{}\n{}\n{}", marker("START"), instruction(&calls), marker("END"));
    let parent = task_calling("orchestrator", "task_create", json!({ "agent": "worker", "input": input }))
        .script_for("worker", turns(&calls))
        .expect_tool(tool("task_create").arg("agent", "worker").succeeds())
        .await?;

    follow_task(parent.result_field::<String>("task_create", "@started_task")?)
        .expect_prompt_sent(contains(&input))
        .expect_reply(contains("The last line of the sample."))
        .await?;
    tasks().children_of(parent.task_id()?).of_agent("worker").expect_count(1).expect_each_status("finished").await?;
    Ok(())
}

/// `task_status` gives the real status of the task that it is asked about.
#[veil_spec(group = "tool-coverage", level = 3, needs = "veil")]
async fn task_status_is_the_real_one() -> Outcome {
    let done = task_calling_each("task-runner", [read("files/grep-target.txt")]).await?;
    let waiting = waiting_task("files/sample.txt").await?;
    let (done, waiting) = (done.task_id()?, waiting.task_id()?);
    let says = |id: &str, status: &str, other: &str| {
        tool("task_status").arg("taskId", id).succeeds().result(contains(status).and(not(contains(other))))
    };

    task_calling_each("orchestrator", [done, waiting].map(|id| ("task_status", json!({ "taskId": id }))))
        .expect_tool(says(done, "finished", "waiting"))
        .expect_tool(says(waiting, "waiting", "finished"))
        .await?;
    respond_to(waiting, "Go on.").await?;
    eventually(follow_task(waiting)).await?;
    Ok(())
}

/// After `task_respond` a waiting task resumes, and its model is sent the response after all that went before.
#[veil_spec(group = "tool-coverage", level = 4, needs = ["veil", "workspace"])]
async fn task_respond_resumes_a_task() -> Outcome {
    let response = format!("{} Go on. {}", marker("START"), marker("END"));
    let waiting = waiting_task("files/sample.txt").await?;

    respond_to(waiting.task_id()?, &response).await?;

    eventually(follow_task(waiting.task_id()?))
        .expect_history(once_in_order(["The last line of the sample.", &response]))
        .expect_statuses(["pending", "processing", "waiting", "processing", "finished"])
        .await?;
    tasks().of_agent("task-runner").expect_count(1).expect_each_status("finished").await?;
    Ok(())
}

/// A subscriber hears, once, when the task ends, and not before.
#[veil_spec(group = "tool-coverage", level = 3, needs = ["veil", "workspace"])]
async fn task_subscribe_hears_the_end() -> Outcome {
    let result = marker("RESULT");
    write_file("result.txt", &result).await?;
    let watched = waiting_task("result.txt").await?;
    let subscriber = subscriber_to(watched.task_id()?).expect_requests(2).await?;

    respond_to(watched.task_id()?, "Report what you read.").await?;

    eventually(follow_task(subscriber.task_id()?)).expect_history(once_in_order([&result])).expect_requests(3).await?;
    Ok(())
}

/// A task that has ended takes no response. To subscribe twice to a failed one brings one notice, which says so.
#[veil_spec(group = "tool-coverage", level = 3, needs = ["veil", "script", "own-loop"], non_blocking)]
async fn ended_task_is_told_of_once_and_stays_ended() -> Outcome {
    let doomed = task().agent("task-runner").prompt("Work.").script([http_error(400).repeating()]);
    let failed = doomed.expect_ending(Ending::Failed).await?;
    let id = json!({ "taskId": failed.task_id()? });
    task_calling("orchestrator", "task_respond", json!({ "taskId": failed.task_id()?, "message": "Go on." }))
        .expect_tool(tool("task_respond").fails())
        .await?;

    task()
        .agent("orchestrator")
        .prompt("Watch the task.")
        .script([call("task_subscribe", id.clone()).and_call("task_subscribe", id), say("Noted.")])
        .expect_history(once_in_order(["failed"]))
        .await?;
    Ok(())
}
