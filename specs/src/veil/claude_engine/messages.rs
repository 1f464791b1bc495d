use veil_spec::prelude::*;

use super::{PATIENCE, bash, new_session, replied, send};
use crate::veil::support::chat_saying;

/// Messages that come during a turn wait for its end, and reach the model once each, in order.
#[veil_spec(group = "claude-engine", level = 3, needs = ["claude-engine", "script"])]
async fn queued_messages_arrive_once_and_in_order() -> Outcome {
    let [first, reply, second, third] = ["FIRST", "REPLY", "SECOND", "THIRD"].map(marker);
    let gate = Gate::new();
    let id = new_session("basic-chat").await?;
    // A runtime may give the two that wait one turn, or one each.
    let awaited = [second.clone(), third.clone()];
    let count = say_with(move |request| {
        let has = |word: &&String| request.messages().iter().any(|message| message.text.contains(*word));
        format!("I have {} of 2.", awaited.iter().filter(has).count())
    });
    send(&id, "@queue_route", &first).script([say(&reply).held_by(&gate), count.repeating()]).await?;
    first_request().await?;

    send(&id, "@queue_route", &second).await?;
    send(&id, "@queue_route", &third).await?;
    gate.open();

    replied(&id, "I have 2 of 2.").await?;
    model_requests("basic-chat").expect_history(once_in_order([&first, &reply, &second, &third])).await?;
    messages(&id).expect_body(once_in_order([&first, &second, &third])).await?;
    Ok(())
}

/// A chat that comes during a turn is not refused: it goes through the same queue, and gets its own reply.
#[veil_spec(group = "claude-engine", level = 3, needs = ["claude-engine", "script"])]
async fn chat_during_a_turn_waits_for_it() -> Outcome {
    let [first, reply, second] = ["FIRST", "REPLY", "SECOND"].map(marker);
    let id = new_session("basic-chat").await?;

    // Claude Code is still starting when the chat comes.
    send(&id, "@queue_route", &first).script([say(&reply)]).await?;
    chat_saying(&second)
        .resume(&id)
        .expect_reply(&second)
        .expect_history(once_in_order([&first, &reply, &second]))
        .await?;
    Ok(())
}

/// An appended message is stored at once, starts no turn, and reaches the model with the next one.
#[veil_spec(group = "claude-engine", level = 3, needs = ["claude-engine", "script"])]
async fn appended_message_starts_no_turn() -> Outcome {
    let [note, word] = ["NOTE", "WORD"].map(marker);
    let id = new_session("basic-chat").await?;

    send(&id, "@append_route", &note).await?;
    messages(&id).expect_field("@messages[*].@message_content", json!([note])).await?;

    chat_saying(&word).resume(&id).expect_history(once_in_order([&note, &word])).await?;
    model_requests("basic-chat").expect_requests(1).await?;
    Ok(())
}

/// An attached message reaches the model within the running turn, after the tool that was running.
#[veil_spec(group = "claude-engine", level = 3, needs = ["claude-engine", "script"])]
async fn attached_message_joins_the_running_turn() -> Outcome {
    let note = marker("NOTE");
    let id = new_session("tool-tester").await?;
    // Claude Code tells nobody when it has read a message, so the turn goes on for one more call.
    let waits = "touch started; until [ -e attached ]; do sleep 0.05; done; echo SUM_$((40+2))";
    let wanted = note.clone();
    let report = say_with(move |request| {
        format!("Attached: {}", request.messages().iter().any(|message| message.text.contains(&wanted)))
    });
    send(&id, "@queue_route", "Run the commands.").script([bash(waits), bash("true"), report]).await?;
    file("started").expect("").within(PATIENCE).await?;

    send(&id, "@attach_route", &note).await?;
    write_file("attached", "").await?;

    replied(&id, "Attached: true").await?;
    model_requests("tool-tester").expect_requests(3).expect_model_saw(contains("SUM_42")).await?;
    messages(&id).expect_body(once_in_order([&note])).await?;
    Ok(())
}

/// An interrupting message is answered while the model still holds back its reply to the turn before.
#[veil_spec(group = "claude-engine", level = 3, needs = ["claude-engine", "script"])]
async fn interrupting_message_is_answered_at_once() -> Outcome {
    let [first, urgent] = ["FIRST", "URGENT"].map(marker);
    let never_opened = Gate::new();
    let id = new_session("basic-chat").await?;
    send(&id, "@queue_route", &first).script([say("Too late.").held_by(&never_opened), say("At once.")]).await?;
    first_request().await?;

    send(&id, "@interrupt_route", &urgent).await?;

    replied(&id, "At once.").await?;
    model_requests("basic-chat").expect_requests(2).expect_history(once_in_order([&first, &urgent])).await?;
    messages(&id).expect_body(once_in_order([&first, &urgent])).await?;
    Ok(())
}

/// Waits until the model has been asked.
#[track_caller]
fn first_request() -> Step<kind::Requests> {
    model_requests("basic-chat").expect_requests(1).within(PATIENCE)
}
