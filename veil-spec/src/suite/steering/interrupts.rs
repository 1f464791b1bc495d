//! Ending a turn before its time, and going on.

use veil_spec::prelude::*;

use super::Begun;
use crate::suite::{bash, framed};

/// An interrupt ends a turn whose model has not answered, and that answer is never used.
#[veil_spec(group = "steering", level = 3, needs = ["script", "resume", "cancel"])]
async fn interrupt_abandons_the_model_request() -> Outcome {
    let [late, next] = ["too late", "Go on."].map(framed);
    let begun = Begun::by(conversation()).await?;
    let gate = begun.hold_a_request("Think hard.", &late).await?;
    begun.talk.interrupt().await?;
    gate.open();
    begun.talk.wait().expect_ending(Ending::Canceled).expect_requests(1).await?;
    begun.talk.send(&next).script([say("Done.")]).await?;
    begun.talk.wait().expect_history(begun.followed_by([&next]).and(not(contains(&late)))).await?;
    Ok(())
}

/// A message that interrupts is answered, and the model is still sent the message that it interrupted.
#[veil_spec(group = "steering", level = 3, needs = ["script", "resume", "cancel"])]
async fn interrupting_message_follows_the_interrupted_one() -> Outcome {
    let [prompt, correction, reply] = ["Write a poem.", "Make it a haiku.", "An old pond."].map(framed);
    let begun = Begun::by(conversation()).await?;
    begun.hold_a_request(&prompt, "Roses are red.").await?;
    begun.talk.interrupt_with(&correction).script([say(&reply)]).await?;
    begun.talk.wait().expect_reply(contains(&reply)).expect_history(begun.followed_by([&prompt, &correction])).await?;
    Ok(())
}

/// After an interrupt during a command, the history is one that a provider takes, and the command is not run again.
#[veil_spec(group = "steering", level = 4, needs = ["script", "resume", "cancel", "tool:bash"])]
async fn interrupt_during_a_tool_leaves_a_valid_history() -> Outcome {
    let [prompt, next] = ["Run it.", "Go on."].map(framed);
    let begun = Begun::by(conversation()).await?;
    begun.hold_a_command(&prompt).await?;
    begun.talk.interrupt().await?;
    begun.talk.wait().expect_ending(Ending::Canceled).await?;
    write_file("go.txt", "").await?;
    begun.talk.send(&next).script([say("Done.")]).await?;
    begun.talk.wait().expect_history(begun.followed_by([&prompt, &next])).expect_file("runs.txt", "once\n").await?;
    Ok(())
}

/// An interrupt ends the running command, although the agent itself lives on.
#[veil_spec(group = "steering", level = 4, needs = ["script", "resume", "cancel", "tool:bash"])]
async fn interrupt_ends_the_running_command() -> Outcome {
    let begun = Begun::by(conversation()).await?;
    begun.hold_a_command("Run it.").await?;
    begun.talk.interrupt_with("Stop that.").script([say("Stopped.")]).await?;
    begun.talk.wait().expect_reply(contains("Stopped.")).await?;
    // A command that is still there ends by itself now, and this one gives it twenty of its rounds to do so.
    let rounds = "1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20";
    let watch = format!("touch go.txt; for i in {rounds}; do test -e finished.txt || sleep 0.05; done");
    begun.talk.send("Look again.").script([bash(&watch), say("Done.")]).await?;
    begun.talk.wait().expect_file("go.txt", "").expect_no_file("finished.txt").await?;
    Ok(())
}

/// A call that waits for approval when the turn is interrupted never runs.
#[veil_spec(group = "steering", level = 4, needs = ["script", "resume", "cancel", "approvals", "tool:bash"])]
async fn interrupt_withdraws_a_pending_call() -> Outcome {
    let next = framed("Go on.");
    let begun = Begun::by(conversation().with_approvals()).await?;
    begun.talk.send("Make a file.").script([bash("touch made.txt")]).await?;
    begun.talk.wait().expect_approval("bash").await?;
    begun.talk.interrupt().await?;
    begun.talk.wait().expect_ending(Ending::Canceled).await?;
    begun.talk.send(&next).script([say("Done.")]).await?;
    begun.talk.wait().expect_history(begun.followed_by([&next])).expect_no_file("made.txt").await?;
    Ok(())
}
