//! Messages that come while a turn runs, or that start none.

use veil_spec::prelude::*;

use super::{Begun, WAITING_COMMAND};
use crate::suite::{framed, ran};

/// Messages that are sent during a model request arrive once each, in order, and the running turn's reply is kept.
#[veil_spec(group = "steering", level = 3, needs = ["script", "resume", "queue"])]
async fn queued_messages_arrive_once_and_in_order() -> Outcome {
    let [prompt, reply, first, second] = ["prompt", "reply", "first", "second"].map(framed);
    let begun = Begun::by(conversation()).await?;
    let gate = begun.hold_a_request(&prompt, &reply).await?;
    // They may share a turn, or have one each.
    begun.talk.send(&first).script([say("Noted.").repeating()]).await?;
    begun.talk.send(&second).await?;
    gate.open();
    let sent = begun.followed_by([&prompt, &first, &second]).and(once_in_order([&reply]));
    begun.talk.wait().expect_history(sent).await?;
    Ok(())
}

/// A message that is sent while a command runs does not disturb the command, and arrives once.
#[veil_spec(group = "steering", level = 4, needs = ["script", "resume", "queue", "tool:bash"])]
async fn queued_message_leaves_a_running_tool_alone() -> Outcome {
    let [prompt, queued] = ["Run it.", "queued"].map(framed);
    let begun = Begun::by(conversation()).await?;
    begun.hold_a_command(&prompt).await?;
    begun.talk.send(&queued).script([say("Noted.").repeating()]).await?;
    write_file("go.txt", "").await?;
    begun
        .talk
        .wait()
        .expect_result_sent(ran(WAITING_COMMAND, contains("7042")))
        .expect_history(begun.followed_by([&prompt, &queued]))
        .expect_file("runs.txt", "once\n")
        .await?;
    Ok(())
}

/// An added message starts no turn, and the model is sent it before the next one.
#[veil_spec(group = "steering", level = 3, needs = ["script", "resume", "add-message"])]
async fn added_message_starts_no_turn() -> Outcome {
    let [added, prompt] = ["For later.", "Now go on."].map(framed);
    let begun = Begun::by(conversation()).await?;
    begun.talk.add(&added).await?;
    begun.talk.wait().expect_requests(0).await?;
    begun.talk.send(&prompt).script([say("Done.")]).await?;
    begun.talk.wait().expect_requests(1).expect_history(begun.followed_by([&added, &prompt])).await?;
    Ok(())
}

/// In each turn, the pieces that the user sees join to that turn's reply.
#[veil_spec(group = "steering", level = 3, needs = ["script", "resume", "stream"])]
async fn streamed_text_belongs_to_its_turn() -> Outcome {
    let reply = framed("It comes in several pieces, and each comes once.");
    let Begun { talk, .. } = Begun::by(conversation().streamed()).await?;
    talk.send("Go on.").script([say(&reply)]).await?;
    talk.wait().expect_reply(contains(&reply)).expect_chunks_join_to_reply().await?;
    Ok(())
}
