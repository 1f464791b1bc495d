//! Each way to pass without proving anything.

use veil_spec::prelude::*;

use super::{errand, greeting};

/// failed: the spec checks nothing
#[veil_spec(group = "vacuous", level = 1)]
async fn no_step() -> Outcome {
    Ok(())
}

/// failed: the spec checks nothing
#[veil_spec(group = "vacuous", level = 1)]
async fn no_check() -> Outcome {
    greeting().await?;
    get("/health").await?;
    Ok(())
}

/// failed: built and never run
#[veil_spec(group = "vacuous", level = 1)]
async fn step_never_run() -> Outcome {
    let _forgotten = get("/status").expect_status(500);
    get("/health").expect_status(200).await?;
    Ok(())
}

/// failed: built and never run
#[veil_spec(group = "vacuous", level = 1)]
async fn future_never_polled() -> Outcome {
    drop(get("/status").expect_status(500).into_future());
    get("/health").expect_status(200).await?;
    Ok(())
}

/// failed: the spec went on after this step
#[veil_spec(group = "vacuous", level = 1)]
async fn swallowed_failure() -> Outcome {
    let _ = get("/health").expect_status(500).await;
    get("/health").expect_status(200).await?;
    Ok(())
}

/// error: the spec went on after this step
#[veil_spec(group = "vacuous", level = 1)]
async fn swallowed_error() -> Outcome {
    let _ = write_file("../outside", "x").await;
    get("/health").expect_status(200).await?;
    Ok(())
}

/// failed: the spec ended before this step did
#[veil_spec(group = "vacuous", level = 1)]
async fn abandoned_step() -> Outcome {
    get("/health").expect_status(200).await?;
    let never = eventually(file("never.txt").expect("x"));
    let _ = tokio::time::timeout(std::time::Duration::from_millis(30), never).await;
    Ok(())
}

/// failed: declares level 4, and its deepest check is level 2
#[veil_spec(group = "vacuous", level = 4)]
async fn too_shallow() -> Outcome {
    greeting().expect_reply("Hi.").await?;
    Ok(())
}

/// failed: its deepest check is level 1
#[veil_spec(group = "vacuous", level = 2)]
async fn presence_is_level_one() -> Outcome {
    get("/status").expect_field("cwd", present()).await?;
    Ok(())
}

/// failed: turn 2 of the script for basic-chat was never used
#[veil_spec(group = "vacuous", level = 2)]
async fn unused_turn() -> Outcome {
    greeting().script([say("More.")]).expect_reply("Hi.").await?;
    Ok(())
}

/// failed: was never used
#[veil_spec(group = "vacuous", level = 2)]
async fn unused_repeating_turn() -> Outcome {
    greeting().script([say("More.").repeating()]).expect_reply("Hi.").await?;
    Ok(())
}

/// failed: the script for worker was never used
#[veil_spec(group = "vacuous", level = 2)]
async fn unused_script_of_another() -> Outcome {
    greeting().script_for("worker", [say("Here.")]).expect_reply("Hi.").await?;
    Ok(())
}

/// failed: was never used
#[veil_spec(group = "vacuous", level = 1)]
async fn unused_turn_in_background() -> Outcome {
    let gate = Gate::new();
    task().prompt("Work.").script([say("One.").held_by(&gate), say("Two.")]).in_background().expect_status(202).await?;
    Ok(())
}

/// passed: level 2
#[veil_spec(group = "vacuous", level = 2)]
async fn optional_turn() -> Outcome {
    greeting().script([say("More.").optional()]).expect_reply("Hi.").await?;
    Ok(())
}

/// failed: request 2, and its script has 1 turn
#[veil_spec(group = "vacuous", level = 3)]
async fn script_too_short() -> Outcome {
    task()
        .prompt("Work.")
        .script([call("list_dir", json!({ "path": "." }))])
        .expect_ending(Ending::Failed)
        .expect_tool("list_dir")
        .await?;
    Ok(())
}

/// failed: this step has no script
#[veil_spec(group = "vacuous", level = 2)]
async fn no_script() -> Outcome {
    chat().prompt("Hello").expect_reply(not(contains("x"))).await?;
    Ok(())
}

/// skipped: every check was skipped: no judge
#[veil_spec(group = "vacuous", level = 5)]
async fn only_a_skipped_judge() -> Outcome {
    greeting().judge("It greets").await?;
    Ok(())
}

/// failed: proves nothing
#[veil_spec(group = "vacuous", level = 2)]
async fn empty_needle() -> Outcome {
    greeting().expect_reply(contains("")).await?;
    Ok(())
}

/// failed: this is always present
#[veil_spec(group = "vacuous", level = 2)]
async fn presence_of_a_reply() -> Outcome {
    greeting().expect_reply(present()).await?;
    Ok(())
}

/// failed: the criterion is empty
#[veil_spec(group = "vacuous", level = 5)]
async fn empty_criterion() -> Outcome {
    greeting().expect_reply("Hi.").judge(" ").await?;
    Ok(())
}

/// failed: every score would pass
#[veil_spec(group = "vacuous", level = 5)]
async fn rubric_that_cannot_fail() -> Outcome {
    greeting().rubric(rubric().dimension("tone", "Kind", 1)).await?;
    Ok(())
}

/// failed: a level from 1 to 4
#[veil_spec(group = "vacuous", level = 4)]
async fn own_check_claims_level_five() -> Outcome {
    greeting().check("it is fine", 5, |_| Ok(())).await?;
    Ok(())
}

/// failed: did you mean `bash`?
#[veil_spec(group = "vacuous", level = 3)]
async fn misspelt_absent_tool() -> Outcome {
    errand().expect_no_tool("Bash").await?;
    Ok(())
}

/// failed: no usable field `cdw`
#[veil_spec(group = "vacuous", level = 2)]
async fn absent_field_under_not() -> Outcome {
    get("/status").expect_field("cdw", not(contains("x"))).await?;
    Ok(())
}

/// failed: no such file
#[veil_spec(group = "vacuous", level = 4)]
async fn absent_file_under_not() -> Outcome {
    errand().expect_file("missing.txt", not(contains("x"))).await?;
    Ok(())
}

/// failed: what the model was sent contains "PLANTED"
#[veil_spec(group = "vacuous", level = 3)]
async fn script_says_the_expected_text() -> Outcome {
    task()
        .prompt("Work.")
        .script([say("PLANTED").and_call("list_dir", json!({ "path": "." })), say("Done.")])
        .expect_model_saw(contains("PLANTED"))
        .await?;
    Ok(())
}

/// failed: no request to the model
#[veil_spec(group = "vacuous", level = 3)]
async fn no_request_under_not() -> Outcome {
    model_requests("worker").expect_model_saw(not(contains("x"))).await?;
    Ok(())
}

/// error: still running
#[veil_spec(group = "vacuous", level = 3)]
async fn no_tool_in_a_running_task() -> Outcome {
    errand().in_background().expect_no_tool("bash").await?;
    Ok(())
}

/// failed: the run ends as finished
#[veil_spec(group = "vacuous", level = 2)]
async fn failed_run_with_empty_reply() -> Outcome {
    chat().prompt("Hello").script([http_error(400)]).expect_reply(not(contains("x"))).await?;
    Ok(())
}

/// failed: the status is a success
#[veil_spec(group = "vacuous", level = 2)]
async fn error_response_under_not() -> Outcome {
    get("/agents/nobody").expect_body(not(contains("key"))).await?;
    Ok(())
}

/// error: did you mean `usage`?
#[veil_spec(group = "vacuous", level = 2)]
async fn unknown_standing_check() -> Outcome {
    greeting().without_check("usages").expect_reply("Hi.").await?;
    Ok(())
}

/// error: still running
#[veil_spec(group = "vacuous", level = 2)]
async fn reply_of_a_running_task() -> Outcome {
    errand().in_background().expect_reply(not(contains("Done"))).await?;
    Ok(())
}

/// error: still running
#[veil_spec(group = "vacuous", level = 4)]
async fn no_file_in_a_running_task() -> Outcome {
    errand().in_background().expect_no_file("out.txt").await?;
    Ok(())
}

/// failed: write_file has an unknown argument `path`
#[veil_spec(group = "vacuous", level = 3)]
async fn misspelt_absent_argument() -> Outcome {
    errand().expect_no_tool(tool("write_file").arg("path", "x")).await?;
    Ok(())
}
