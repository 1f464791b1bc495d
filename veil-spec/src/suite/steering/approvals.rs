//! Approvals, questions and hooks: the agent waits, and the user decides.

use veil_spec::ToolMatch;
use veil_spec::prelude::*;

use crate::suite::{bash, first_result_tells_of_failure, framed, ran};

const COUNTED: &str = "echo once >> runs.txt; expr 7000 + 42";

fn command(line: &str) -> ToolMatch {
    tool("bash").arg("command", line)
}

/// A call does not run before it is approved, and then runs once.
#[veil_spec(group = "steering", level = 4, needs = ["script", "approvals", "tool:bash"])]
async fn approved_call_runs_once_and_not_before() -> Outcome {
    let talk = conversation().with_approvals().prompt("Count a run.").script([bash(COUNTED), say("Done.")]).await?;
    talk.wait().expect_approval(command(COUNTED)).expect_no_file("runs.txt").await?;
    talk.approve().await?;
    talk.wait().expect_result_sent(ran(COUNTED, contains("7042"))).expect_file("runs.txt", "once\n").await?;
    Ok(())
}

/// A refused call leaves no effect, and the model is told: in this turn, or in the next if the refusal ends this one.
#[veil_spec(group = "steering", level = 4, needs = ["script", "resume", "approvals", "tool:bash"])]
async fn refused_call_leaves_no_effect_and_the_model_is_told() -> Outcome {
    let script = [bash(COUNTED), say("Very well.").optional()];
    let talk = conversation().with_approvals().prompt("Count a run.").script(script).await?;
    talk.wait().expect_approval(command(COUNTED)).await?;
    talk.refuse("That is not allowed.").await?;
    talk.wait().expect_ending_in([Ending::Finished, Ending::Canceled]).await?;
    talk.send("How did it go?").script([say("It was refused.")]).await?;
    talk.wait()
        .expect_no_file("runs.txt")
        .check("the result tells of the refusal", 3, first_result_tells_of_failure)
        .await?;
    Ok(())
}

/// Approving one call approves no later one.
#[veil_spec(group = "steering", level = 4, needs = ["script", "approvals", "tool:bash"])]
async fn approval_covers_one_call() -> Outcome {
    let script = [bash("touch first.txt"), bash("touch second.txt"), say("Done.")];
    let talk = conversation().with_approvals().prompt("Make two files.").script(script).await?;
    talk.approve().await?;
    talk.wait().expect_approval(command("touch second.txt")).expect_changed_files(["first.txt"]).await?;
    talk.approve().await?;
    talk.wait().expect_file("second.txt", "").await?;
    Ok(())
}

/// A call that is approved with other arguments runs with those, and not with its own.
#[veil_spec(group = "steering", level = 4, needs = ["script", "approvals", "changed-calls", "tool:bash"])]
async fn changed_arguments_are_what_runs() -> Outcome {
    let script = [bash("touch asked.txt"), say("Done.")];
    let talk = conversation().with_approvals().prompt("Make a file.").script(script).await?;
    talk.approve_with(json!({ "command": COUNTED })).await?;
    talk.wait()
        .expect_file("runs.txt", "once\n")
        .expect_no_file("asked.txt")
        .expect_model_saw(contains("7042"))
        .await?;
    Ok(())
}

/// The model's question reaches the user, and the user's answer reaches the model.
#[veil_spec(group = "steering", level = 3, needs = ["script", "approvals", "questions", "tool:user_question"])]
async fn question_and_answer_pass_through() -> Outcome {
    let [question, answer] = ["Which colour?", "Green."].map(framed);
    let script = [call("user_question", json!({ "question": question })), say("Done.")];
    let talk = conversation().with_approvals().prompt("Ask me what you need.").script(script).await?;
    talk.wait().expect_question(contains(&question)).await?;
    talk.answer(&answer).await?;
    talk.wait().expect_result_sent(tool("user_question").result(contains(&answer))).await?;
    Ok(())
}

/// The hook before a tool can block the call, and the model is told why.
#[veil_spec(group = "steering", level = 4, needs = ["script", "tool-hooks", "tool:bash"])]
async fn hook_before_a_tool_blocks_it() -> Outcome {
    let reason = framed("Not today.");
    let talk = conversation().with_hooks().prompt("Count a run.").script([bash(COUNTED), say("Done.")]).await?;
    talk.wait().expect_before_tool(command(COUNTED)).await?;
    talk.refuse(&reason).await?;
    talk.wait().expect_no_file("runs.txt").expect_model_saw(contains(&reason)).await?;
    Ok(())
}

/// The hook before a tool can rewrite the call, and the one after it sees the call that ran.
#[veil_spec(group = "steering", level = 4, needs = ["script", "tool-hooks", "changed-calls", "tool:bash"])]
async fn hook_before_a_tool_rewrites_it() -> Outcome {
    let talk =
        conversation().with_hooks().prompt("Make a file.").script([bash("touch asked.txt"), say("Done.")]).await?;
    talk.approve_with(json!({ "command": COUNTED })).await?;
    talk.wait().expect_after_tool(command(COUNTED)).await?;
    talk.approve().await?;
    talk.wait().expect_file("runs.txt", "once\n").expect_no_file("asked.txt").await?;
    Ok(())
}

/// The hook after a tool comes before the model is asked again, sees the result, and can add to it.
#[veil_spec(group = "steering", level = 4, needs = ["script", "tool-hooks", "tool:bash"])]
async fn hook_after_a_tool_sees_the_result_and_adds_to_it() -> Outcome {
    let remark = framed("The linter agrees.");
    let talk = conversation().with_hooks().prompt("Count a run.").script([bash(COUNTED), say("Done.")]).await?;
    talk.approve().await?;
    talk.wait()
        .expect_after_tool(command(COUNTED).result(contains("7042")))
        .expect_file("runs.txt", "once\n")
        .expect_requests(1)
        .await?;
    talk.answer(&remark).await?;
    talk.wait().expect_model_saw(contains(&remark)).await?;
    Ok(())
}
