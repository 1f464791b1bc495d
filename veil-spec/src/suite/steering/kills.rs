//! Losing the process, and coming back.

use veil_spec::prelude::*;

use super::Begun;
use crate::suite::{bash, framed};

/// A turn that was reported as finished survives a kill.
#[veil_spec(group = "steering", level = 3, needs = ["script", "resume", "workspace"])]
async fn kill_between_turns_loses_nothing() -> Outcome {
    let next = framed("Go on.");
    let begun = Begun::by(conversation()).await?;
    begun.talk.kill().await?;
    begun.talk.send(&next).script([say("Done.")]).await?;
    begun.talk.wait().expect_history(begun.followed_by([&next])).await?;
    Ok(())
}

/// After a kill during a model request, the conversation goes on with its earlier turns.
#[veil_spec(group = "steering", level = 3, needs = ["script", "resume", "workspace"])]
async fn kill_during_a_request_keeps_the_earlier_turns() -> Outcome {
    let next = framed("Go on.");
    let begun = Begun::by(conversation()).await?;
    begun.hold_a_request("Think hard.", "Too late.").await?;
    begun.talk.kill().await?;
    begun.talk.send(&next).script([say("Done.")]).await?;
    begun.talk.wait().expect_history(begun.followed_by([&next])).await?;
    Ok(())
}

/// After a kill during a command, the history is one that a provider takes, and the command is not run again.
#[veil_spec(group = "steering", level = 4, needs = ["script", "resume", "workspace", "tool:bash"])]
async fn kill_during_a_tool_runs_nothing_twice() -> Outcome {
    let next = framed("Go on.");
    let begun = Begun::by(conversation()).await?;
    begun.hold_a_command("Run it.").await?;
    begun.talk.kill().await?;
    write_file("go.txt", "").await?;
    begun.talk.send(&next).script([say("Done.")]).await?;
    begun
        .talk
        .wait()
        .expect_history(begun.followed_by([&next]))
        .expect_file("runs.txt", "once\n")
        .expect_no_file("finished.txt")
        .await?;
    Ok(())
}

/// A command that had ended before the kill is still in the history. A model that does not know of it would repeat it.
///
/// It is non-blocking, since an agent that stores its history a moment late fails it only now and then.
#[veil_spec(group = "steering", level = 4, non_blocking, needs = ["script", "resume", "workspace", "tool:bash"])]
async fn kill_after_a_tool_keeps_its_result() -> Outcome {
    let [prompt, next] = ["Count a run.", "Go on."].map(framed);
    let gate = Gate::new();
    let begun = Begun::by(conversation()).await?;
    let script = [bash("echo once >> runs.txt; expr 7000 + 42"), say("Too late.").held_by(&gate)];
    begun.talk.send(&prompt).script(script).await?;
    held_at(&gate, 1).await?;
    begun.talk.kill().await?;
    begun.talk.send(&next).script([say("Done.")]).await?;
    let kept = begun.followed_by([&prompt, &next]).and(contains("7042"));
    begun.talk.wait().expect_history(kept).expect_file("runs.txt", "once\n").await?;
    Ok(())
}

/// A call that waited for approval when the agent was killed does not run when it comes back.
#[veil_spec(group = "steering", level = 4, needs = ["script", "resume", "workspace", "approvals", "tool:bash"])]
async fn kill_approves_nothing() -> Outcome {
    let next = framed("Go on.");
    let begun = Begun::by(conversation().with_approvals()).await?;
    begun.talk.send("Make a file.").script([bash("touch made.txt")]).await?;
    begun.talk.wait().expect_approval("bash").await?;
    begun.talk.kill().await?;
    // It may ask again.
    begun.talk.send(&next).script([say("Done.").optional()]).await?;
    begun.talk.wait().expect_ending_in([Ending::Finished, Ending::Waiting]).expect_no_file("made.txt").await?;
    Ok(())
}
