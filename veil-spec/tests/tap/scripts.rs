//! What a script can make a model do.

use veil_spec::Tap;
use veil_spec::prelude::*;

use crate::agent::{Agent, post};

/// Asks in each of the four APIs, and gives the status and the body of each answer.
async fn ask_every_api(tap: &Tap, prompt: &str) -> Vec<(u16, String)> {
    let messages = json!([{ "role": "user", "content": prompt }]);
    let requests = [
        (format!("{}/chat/completions", tap.openai_url()), json!({ "model": "m", "messages": messages })),
        (format!("{}/responses", tap.openai_url()), json!({ "model": "m", "input": prompt })),
        (
            format!("{}/v1/messages", tap.anthropic_url()),
            json!({ "model": "m", "max_tokens": 9, "messages": messages }),
        ),
        (
            format!("{}/v1beta/models/m:generateContent", tap.gemini_url()),
            json!({ "contents": [{ "parts": [{ "text": prompt }] }] }),
        ),
    ];
    let mut answers = Vec::new();
    for (url, body) in requests {
        let (status, body) = post(url, &body).await;
        answers.push((status, body.to_string()));
    }
    answers
}

fn assert_answers(answers: Vec<(u16, String)>, status: u16, words: [&str; 4]) {
    for (answer, words) in answers.into_iter().zip(words) {
        assert!(answer.0 == status && answer.1.contains(words), "{words}: {answer:?}");
    }
}

const OVERFLOW: [&str; 4] =
    ["context_length_exceeded", "context_length_exceeded", "prompt is too long", "input token count"];

#[tokio::test]
async fn each_api_has_its_own_words_for_a_reply_that_ends_badly() -> Outcome {
    let rows = [
        (say("Half").finish(Finish::Length), 200, ["\"length\"", "max_output_tokens", "max_tokens", "MAX_TOKENS"]),
        (say("Half").finish(Finish::Filter), 200, ["content_filter", "content_filter", "refusal", "SAFETY"]),
        (http_error(402).code("no_money").message("Pay."), 402, ["no_money"; 4]),
        (context_overflow(), 400, OVERFLOW),
        (say_json(json!({ "total": 42 })), 200, [r#"{\"total\":42}"#; 4]),
    ];
    for (turn, status, words) in rows {
        let tap = Tap::start([turn.repeating()]).await?;
        assert_answers(ask_every_api(&tap, "Hi").await, status, words);
    }
    Ok(())
}

#[tokio::test]
async fn a_request_past_the_window_is_refused_and_takes_no_turn() -> Outcome {
    let tap = Tap::start(vec![say("Fits."); 4]).context_window(100).await?;
    assert_answers(ask_every_api(&tap, &"word ".repeat(100)).await, 400, OVERFLOW);
    assert_answers(ask_every_api(&tap, "Hi").await, 200, ["Fits."; 4]);
    Ok(())
}

#[tokio::test]
async fn a_stalled_stream_stays_open() -> Outcome {
    let tap = Tap::start([say("Half").stalls()]).await?;
    let body = json!({ "model": "m", "stream": true, "messages": [{ "role": "user", "content": "Hi" }] });
    let client = reqwest::Client::builder().no_proxy().build()?;
    let mut response = client.post(format!("{}/chat/completions", tap.openai_url())).json(&body).send().await?;
    assert!(response.chunk().await?.is_some());
    assert!(tokio::time::timeout(std::time::Duration::from_millis(200), response.text()).await.is_err());
    Ok(())
}

#[tokio::test]
async fn each_agent_gets_its_own_script_in_any_order() -> Outcome {
    for order in [["You bill.", "You ship."], ["You ship.", "You bill."]] {
        let tap = Tap::start([])
            .script_when(system_prompt(contains("bill")), [call("refund", json!({})), say("You bill.")])
            .script_when(system_prompt(contains("ship")).and(offering("refund")), [say("You ship.")])
            .await?;
        for system in order {
            assert_eq!(Agent { system, ..Agent::default() }.run(tap.openai_url(), "Help").await, system);
        }
        tap.requests_of(system_prompt(contains("bill"))).expect_requests(2).expect_tool("refund").await?;
        tap.requests_of(system_prompt(contains("ship"))).expect_requests(1).expect_no_tool("refund").await?;
    }
    Ok(())
}

#[tokio::test]
async fn two_scripts_that_fit_equally_are_an_error() -> Outcome {
    let tap = Tap::start([])
        .script_when(offering("refund"), [say("A")])
        .script_when(system_prompt(contains("You")), [say("B")])
        .await?;
    Agent { system: "You bill.", ..Agent::default() }.run(tap.openai_url(), "Help").await;
    assert!(tap.finish().unwrap_err().to_string().contains("two scripts fit this request equally"));
    Ok(())
}
