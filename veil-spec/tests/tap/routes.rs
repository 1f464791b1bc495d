//! The routes beside a conversation.

use veil_spec::Tap;
use veil_spec::prelude::*;

use crate::agent::post;

#[tokio::test]
async fn like_texts_get_embeddings_that_are_close_and_the_same_each_time() -> Outcome {
    let tap = Tap::start([]).await?;
    let request = json!({ "model": "e", "input": ["refund my order", "Refund the order", "sunny weather today"] });
    let (_, first) = post(format!("{}/embeddings", tap.openai_url()), &request).await;
    assert_eq!(post(format!("{}/embeddings", tap.openai_url()), &request).await.1, first);
    let vector =
        |index: usize| first["data"][index]["embedding"].as_array().unwrap().iter().map(|part| part.as_f64().unwrap());
    let likeness = |other| vector(0).zip(vector(other)).map(|(a, b)| a * b).sum::<f64>();
    assert!(likeness(1) > 0.5 && likeness(2) < 0.3, "{} {}", likeness(1), likeness(2));
    Ok(())
}

#[tokio::test]
async fn tokens_are_counted_and_an_unknown_route_is_named() -> Outcome {
    let tap = Tap::start([]).await?;
    let request = json!({ "model": "m", "messages": [{ "role": "user", "content": "word ".repeat(80) }] });
    let (_, counted) = post(format!("{}/v1/messages/count_tokens", tap.anthropic_url()), &request).await;
    assert!((100..120).contains(&counted["input_tokens"].as_u64().unwrap()));
    assert_eq!(post(format!("{}/moderations", tap.openai_url()), &json!({})).await.0, 404);
    assert!(tap.finish().unwrap_err().to_string().contains("does not serve POST /v1/moderations"));
    Ok(())
}

#[tokio::test]
async fn a_thread_that_the_server_holds_is_part_of_the_request() -> Outcome {
    let tap = Tap::start([call("refund", json!({})), relay_tool_result()]).await?;
    let ask = async |thread: Value, content: Value| {
        let tools = json!([{ "name": "refund", "input_schema": { "type": "object" } }]);
        let messages = json!([{ "role": "user", "content": content }]);
        let body = json!({ "model": "m", "max_tokens": 99, "tools": tools, "thread": thread, "messages": messages });
        let client = reqwest::Client::builder().no_proxy().build().unwrap();
        let request =
            client.post(format!("{}/v1/messages", tap.anthropic_url())).header("anthropic-version", "2023-06-01");
        request.json(&body).send().await.unwrap().json::<Value>().await.unwrap()
    };
    let first = ask(json!({ "type": "create" }), json!("Refund A1")).await;
    let result = json!([{ "type": "tool_result", "tool_use_id": first["content"][0]["id"], "content": "RF-77" }]);
    let second = ask(json!({ "type": "continue", "previous_message_id": first["id"] }), result).await;
    assert_eq!(second["content"][0]["text"], "RF-77", "{second}");
    tap.expect_tool("refund").expect_history(once_in_order(["Refund A1", "RF-77"])).await?;
    Ok(())
}

#[tokio::test]
async fn the_items_that_a_conversation_was_made_with_are_part_of_its_requests() -> Outcome {
    let tap = Tap::start([say("Hello.")]).await?;
    let items = json!({ "items": [{ "role": "user", "content": "My PIN is 4711." }] });
    let (_, made) = post(format!("{}/conversations", tap.openai_url()), &items).await;
    post(format!("{}/responses", tap.openai_url()), &json!({ "conversation": made["id"], "input": "Hi" })).await;
    tap.requests().expect_history(once_in_order(["4711", "Hi"]).and(not(contains("0815")))).await?;
    Ok(())
}
