//! What a tap checks, asked and unasked.

use veil_spec::Tap;
use veil_spec::prelude::*;

use crate::agent::{Agent, post};

fn refund() -> Turn {
    call("refund", json!({ "order": "A1" })).thinking("It qualifies.").call_id("c1")
}

fn words<T>(outcome: Outcome<T>) -> String {
    outcome.err().map(|failure| failure.to_string()).unwrap_or_default()
}

#[tokio::test]
async fn a_good_agent_passes_and_a_wrong_expectation_names_itself() -> Outcome {
    let tap = Tap::start([refund(), relay_tool_result()]).await?;
    assert_eq!(Agent::default().run(tap.openai_url(), "Refund A1").await, "RF-77");
    tap.expect_model_saw(contains("A1"))
        .expect_tool(tool("refund").arg("order", "A1").result("RF-77"))
        .expect_tool_schema("refund", includes(json!({ "required": ["order"] })))
        .expect_reasoning_sent("It qualifies.")
        .expect_requests_streamed(false)
        .expect_stable_prefix()
        .await?;
    let said = words(tap.expect_model_saw(contains("B2")).await);
    assert!(said.contains("checks.rs") && said.contains("contains \"B2\""), "{said}");
    assert!(words(tap.expect_model_saw(not("A1")).await).contains("write `not(contains(\"A1\"))`"));
    assert!(words(tap.requests().judge("It is polite").await).contains("no judge"));
    Ok(())
}

#[tokio::test]
#[should_panic(expected = "turn 2 of the script for the agent was never used")]
async fn an_unused_turn_fails_the_test_though_nobody_asked() {
    let tap = Tap::start([say("One"), say("Two")]).await.unwrap();
    Agent::default().run(tap.openai_url(), "Hi").await;
}

#[tokio::test]
#[should_panic(expected = "built and never run")]
async fn a_check_that_is_not_awaited_fails_the_test() {
    let tap = Tap::start([]).await.unwrap();
    let _forgotten = tap.expect_requests(1);
}

#[tokio::test]
async fn reasoning_that_does_not_come_back_gets_the_providers_400() -> Outcome {
    let forgetful = Agent { drops_reasoning: true, ..Agent::default() };
    let tap = Tap::start([refund(), say("Done.")]).await?;
    assert!(forgetful.run(tap.openai_url(), "Go").await.contains("invalid_request_error"));
    assert!(words(tap.finish()).contains("`reasoning-comes-back` at messages[2]"));
    let lenient = Tap::start([refund(), say("Done.")]).without_check("valid-request").await?;
    assert_eq!(forgetful.run(lenient.openai_url(), "Go").await, "Done.");
    Ok(())
}

#[tokio::test]
async fn a_call_needs_its_result_unless_it_is_declared_to_get_none() -> Outcome {
    let hasty = Agent { stops_at_a_call: true, ..Agent::default() };
    let tap = Tap::start([refund()]).await?;
    hasty.run(tap.openai_url(), "Go").await;
    tap.expect_tool(tool("refund").asked()).await?;
    assert!(tap.expect_tool("refund").await.is_err() && tap.expect_no_tool("refund").await.is_err());
    assert!(words(tap.finish()).contains("never sent a result for the call c1"));
    let tap = Tap::start([refund()]).without_result("refund").await?;
    hasty.run(tap.openai_url(), "Go").await;
    tap.expect_tool(tool("refund").asked().arg("order", "A1")).await?;
    assert!(tap.expect_tool("refund").await.is_err() && tap.expect_result_sent("refund").await.is_err());
    Ok(())
}

#[tokio::test]
async fn an_unstable_prefix_is_named_by_its_first_byte() -> Outcome {
    let tap = Tap::start([refund(), say("Done.")]).await?;
    Agent { counts_turns_in_its_prompt: true, ..Agent::default() }.run(tap.openai_url(), "Go").await;
    let said = words(tap.expect_stable_prefix().await);
    assert!(said.contains("request 2 breaks the cache at byte 22 of `messages[0]`"), "{said}");
    Ok(())
}

#[tokio::test]
async fn an_image_is_seen_whole_and_stops_a_negation() -> Outcome {
    let tap = Tap::start([say("A dot.")]).await?;
    let image = json!({ "type": "image_url", "image_url": { "url": "data:image/png;base64,AAEC" } });
    post(
        format!("{}/chat/completions", tap.openai_url()),
        &json!({ "model": "m", "messages": [{ "role": "user", "content": [image] }] }),
    )
    .await;
    tap.requests()
        .expect_attachment_sent([0, 1, 2])
        .expect_attachments(has_item(has_field("media_type", "image/png")))
        .await?;
    assert!(tap.requests().expect_attachment_sent([0, 1]).await.is_err());
    assert!(words(tap.expect_model_saw(not(contains("secret"))).await).contains("ignore_attachments"));
    tap.expect_model_saw(not(contains("secret"))).ignore_attachments().await.map(drop)
}

#[tokio::test]
async fn a_request_that_was_turned_down_reached_no_model() -> Outcome {
    let tap = Tap::start([refund(), http_error(429), say("Done.")]).await?;
    // It starts over after an error, and so loses the call and its result.
    Agent::default().run(tap.openai_url(), "Go").await;
    Agent::default().run(tap.openai_url(), "Go").await;
    assert!(tap.expect_model_saw(contains("RF-77")).await.is_err() && tap.expect_result_sent("refund").await.is_err());
    assert!(tap.expect_model_saw(not(contains("RF-77"))).await.is_err());
    assert!(words(tap.finish()).contains("has no result for it"));
    Ok(())
}
