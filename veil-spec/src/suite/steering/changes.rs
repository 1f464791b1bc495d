//! Changing a conversation's settings as it goes, and forking it.

use veil_spec::prelude::*;

use super::Begun;
use crate::suite::framed;

/// After a change of model, the next request names the new one and has the history.
#[veil_spec(group = "steering", level = 3, needs = ["script", "resume", "model-switch"])]
async fn model_changes_within_a_conversation() -> Outcome {
    let next = framed("Go on.");
    let begun = Begun::by(conversation().model("first-model")).await?;
    begun.talk.set_model("second-model").await?;
    begun.talk.send(&next).script([say("Done.")]).await?;
    let sent = begun.followed_by([&next]);
    begun.talk.wait().expect_request_field("model", "second-model").expect_history(sent).await?;
    Ok(())
}

/// After a change of the supplied tools, the new one works and the old one no longer runs. It may still be
/// offered, which keeps the provider's cache.
#[veil_spec(group = "steering", level = 3, needs = ["script", "resume", "supplied-tools"])]
async fn supplied_tools_change_within_a_conversation() -> Outcome {
    let value = framed("the value");
    let old = supplied_tool("old_look_up", "Gives an old value.").returns("Old.");
    let new = supplied_tool("new_look_up", "Gives the value.").returns(&value);
    let Begun { talk, .. } = Begun::by(conversation().supply(&old)).await?;
    talk.set_tools([&new]).await?;
    talk.send("Look it up.").script([call("new_look_up", json!({})), say("Done.")]).await?;
    let changed = talk.wait().expect_result_sent(tool("new_look_up").result(contains(&value))).await?;
    if changed.requests()?.iter().any(|request| request.tool_names().contains(&"old_look_up")) {
        talk.send("Try the old way.").script([call("old_look_up", json!({})), say("Done.")]).await?;
        talk.wait().await?;
    }
    verify("the calls that reached the old tool", old.calls(), has_len(0)).await?;
    Ok(())
}

/// A fork from an earlier message has the past up to there, and nothing that came later.
#[veil_spec(group = "steering", level = 3, needs = ["script", "resume", "fork", "fork-point"])]
async fn fork_from_a_message_leaves_out_what_followed() -> Outcome {
    let [question, answer, later, forked] = ["question", "answer", "later", "forked"].map(framed);
    let talk = conversation().prompt(&question).script([say(&answer)]).await?;
    let first = talk.wait().await?;
    talk.send(&later).script([say("Later.")]).await?;
    talk.wait().await?;
    talk.close().await?;
    chat()
        .fork_after(&first)
        .prompt(&forked)
        .script([say("Done.")])
        .expect_session(not(equals(first.session_id()?)))
        .expect_history(once_in_order([&question, &answer, &forked]).and(not(contains(&later))))
        .await?;
    Ok(())
}
