use veil_spec::prelude::*;

use super::{claude_session, post_to, session};
use crate::veil::support::chat_saying;

/// A session stores Claude's id as `external_session_id`, and resumes by it after a restart.
#[veil_spec(group = "claude-engine", level = 3, needs = ["claude-engine", "tap", "control"])]
async fn session_resumes_by_claudes_id() -> Outcome {
    let word = marker("WORD");
    let first = chat_saying(&word).await?;
    let id = first.session_id()?;
    session(id).expect_field("external_session_id", claude_session(&first)?).await?;

    restart_server().await?;

    let second = chat_saying("again")
        .resume(id)
        .expect_history(once_in_order([format!("exactly: {word}"), format!("assistant: {word}"), "again".into()]))
        .await?;
    verify("Claude's session on resume", claude_session(&second)?, claude_session(&first)?).await?;
    Ok(())
}

/// A fork is a new session, in Veil and in Claude, whose past ends with the given message. Its origin is untouched.
#[veil_spec(group = "claude-engine", level = 3, needs = ["claude-engine", "tap"])]
async fn fork_ends_at_the_given_message() -> Outcome {
    let [kept, dropped, forked] = ["KEPT", "DROPPED", "FORKED"].map(marker);
    let first = chat_saying(&kept).await?;
    let origin = first.session_id()?;
    chat_saying(&dropped).resume(origin).await?;
    let first_reply: Value = messages(origin).await?.field("@messages[1].@message_id")?;

    let fork: String = post_to(origin, "@fork_route", json!({ "@fork_message": first_reply }))
        .expect_field("id", not(equals(origin)))
        .await?
        .field("id")?;

    let run = chat_saying(&forked)
        .resume(&fork)
        .expect_history(contains(format!("assistant: {kept}")))
        .expect_model_saw(not(contains(&dropped)))
        .await?;
    verify("the fork's Claude session", claude_session(&run)?, not(equals(claude_session(&first)?))).await?;
    session(&fork).expect_field("external_session_id", claude_session(&run)?).await?;
    messages(&fork).expect_body(all_of([contains(&kept), contains(&forked), not(contains(&dropped))])).await?;
    session(origin).expect_field("external_session_id", claude_session(&first)?).await?;
    messages(origin).expect_body(contains(&dropped).and(not(contains(&forked)))).await?;
    Ok(())
}

/// After a reset the model is sent none of the past, in a new Claude session, and the old messages still show.
#[veil_spec(group = "claude-engine", level = 3, needs = ["claude-engine", "tap"])]
async fn reset_starts_anew_and_keeps_the_messages() -> Outcome {
    let [old, new] = ["OLD", "NEW"].map(marker);
    let first = chat_saying(&old).await?;
    let id = first.session_id()?;

    reset_session(id).await?;

    let second = chat_saying(&new).resume(id).expect_session(id).expect_model_saw(not(contains(&old))).await?;
    verify("the new Claude session", claude_session(&second)?, not(equals(claude_session(&first)?))).await?;
    session(id).expect_field("external_session_id", claude_session(&second)?).await?;
    messages(id)
        .expect_field("@messages[*].@message_content", has_item(first.reply()).and(has_item(second.reply())))
        .await?;
    Ok(())
}
