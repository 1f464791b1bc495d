use veil_spec::prelude::*;

use super::{bash, new_session, post_to, session};

/// The prompt, a call with the text beside it, its result and the reply are stored in order.
#[veil_spec(group = "claude-engine", level = 3, needs = ["claude-engine", "script"])]
async fn messages_calls_and_results_are_stored() -> Outcome {
    let command = "echo SUM_$((40+2))";
    let run = chat()
        .agent("tool-tester")
        .prompt("Add the numbers.")
        .script([say("Adding.").and_call("bash", json!({ "command": command })), say("Added.")])
        .await?;

    messages(run.session_id()?)
        .expect_field("@messages[*].role", json!(["user", "assistant", "tool", "assistant"]))
        .expect_field("@messages[0].@message_content", "Add the numbers.")
        .expect_field("@messages[1].@message_content", "Adding.")
        .expect_field("@messages[1]", matcher("has the call", move |message| message.to_string().contains(command)))
        .expect_field("@messages[2].@message_content", contains("SUM_42"))
        .expect_field("@messages[3].@message_content", "Added.")
        .await?;
    Ok(())
}

/// Over two turns, a session's tokens, cached tokens and cost are Claude's figures, each counted once.
#[veil_spec(group = "claude-engine", level = 2, needs = ["claude-engine", "script"])]
async fn tokens_and_cost_are_claudes_figures() -> Outcome {
    // Claude Code goes by the family in a model's name, and the tap by its last part.
    let id = new_session("tool-tester").await?;
    post_to(&id, "@change_route", json!({ "@session_model": "tap/claude-sonnet-4-5/tool-tester" })).await?;
    let turn = |prompt: &str| chat().agent("tool-tester").resume(&id).prompt(prompt);
    turn("One?").script([bash("true").usage(Usage::new(1009, 31)), say("Yes.").usage(Usage::new(2003, 47))]).await?;
    turn("Two?").script([say("Yes.").usage(Usage::new(3001, 59).cached(1999))]).await?;

    let input = 1009 + 2003 + 3001;
    let cached = 1999;
    let output = 31 + 47 + 59;
    // That model's list prices, in US dollars per million tokens.
    let cost = (f64::from(input - cached) * 3.0 + f64::from(cached) * 0.3 + f64::from(output) * 15.0) / 1e6;
    session(&id)
        .expect_field("token_input", input)
        .expect_field("@session_cached", cached)
        .expect_field("token_output", output)
        .expect_field("cost", about(cost))
        .await?;
    Ok(())
}
