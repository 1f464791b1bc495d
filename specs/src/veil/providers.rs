//! Part of the group `flows`: the runtime's own client, on providers that differ from OpenAI's.

use std::time::Duration;

use veil_spec::prelude::*;
use veil_spec::{Finish, Quirk, Role};

use super::support::url_of_stub;

/// Puts `basic-chat` on a provider with this key, which a stub plays since the tap keeps no key.
async fn use_spare_provider(key: Option<&str>, status: u16, answer: Value) -> Outcome {
    stub("SPARE_URL").on("POST", "/chat/completions").responds(status, answer).await?;
    stub("SPARE_URL").on("GET", "/models").returns(json!({ "data": [] })).await?;
    let provider = json!({ "type": "openai", "base_url": url_of_stub("SPARE_URL").await?, "api_key": key });
    put("/settings").json(json!({ "providers": { "spare": provider } })).await?;
    put("/agents/basic-chat").json(json!({ "@agent_model": "spare/basic-chat" })).await?;
    Ok(())
}

fn greeting() -> Value {
    json!({ "choices": [{ "message": { "role": "assistant", "content": "Hello." }, "finish_reason": "stop" }] })
}

#[track_caller]
fn plain_chat() -> Step<kind::Http> {
    post("/agents/basic-chat/chat").json(json!({ "@chat_message": "Say hello." }))
}

/// A provider whose settings have no key is sent the one in `auth.json`.
#[veil_spec(group = "flows", level = 4, needs = ["veil", "script", "workspace", "control", "own-loop"])]
async fn key_comes_from_the_auth_file() -> Outcome {
    let key = marker("KEY");
    write_file(".veil/auth.json", json!({ "spare": { "api_key": key } }).to_string()).await?;
    use_spare_provider(None, 200, greeting()).await?;

    plain_chat().await?;
    stub_requests("SPARE_URL").expect(has_item(has_field("headers.authorization", contains(key)))).await?;
    Ok(())
}

/// The key in the settings is sent, also after a client has put back the settings that it was shown.
#[veil_spec(group = "flows", level = 4, needs = ["veil", "script", "workspace", "control", "own-loop"], non_blocking)]
async fn key_survives_a_round_trip_of_the_settings() -> Outcome {
    let key = marker("KEY");
    use_spare_provider(Some(&key), 200, greeting()).await?;
    put("/settings").json(get("/settings?level=project").await?.json()?).await?;

    plain_chat().expect_body(contains("Hello.")).await?;
    stub_requests("SPARE_URL").expect(each(has_field("headers.authorization", contains(key)))).await?;
    Ok(())
}

/// A provider may quote the key that it refuses. The client is told the cause, and not the key.
#[veil_spec(group = "flows", level = 2, needs = ["veil", "script", "workspace", "control", "own-loop"], non_blocking)]
async fn refused_key_is_not_shown() -> Outcome {
    let key = marker("KEY");
    use_spare_provider(Some(&key), 401, json!({ "error": { "message": format!("Incorrect key: {key}") } })).await?;
    plain_chat().expect_status(at_least(400)).expect_body(contains("Incorrect key").and(not(contains(key)))).await?;
    Ok(())
}

/// A reply that was cut at the limit on tokens, or by a filter, is no answer, and is not paid for again.
#[veil_spec(group = "flows", level = 3, needs = ["veil", "script", "own-loop"], non_blocking)]
async fn cut_reply_is_no_answer() -> Outcome {
    for finish in [Finish::Length, Finish::Filter] {
        task()
            .agent("task-runner")
            .prompt(format!("Write a long text ({finish})."))
            .script([say("The first half").finish(finish).repeating()])
            .expect_ending(Ending::Failed)
            .expect_requests(1)
            .await?;
    }
    Ok(())
}

/// A provider may give the time of the next try as a date.
#[veil_spec(group = "flows", level = 3, needs = ["veil", "script", "own-loop"], non_blocking)]
async fn retry_date_is_waited_for() -> Outcome {
    let wait = Duration::from_millis(500);
    task()
        .agent("task-runner")
        .prompt("Say hello.")
        .script([http_error(429).retry_after(wait).quirk(Quirk::RetryDate), say("Hello.")])
        .expect_pause_between_requests(wait)
        .expect_reply("Hello.")
        .await?;
    Ok(())
}

/// A call that is streamed in this way runs once, and is answered under its own id.
async fn call_is_answered(quirk: Quirk) -> Outcome {
    let command = json!({ "command": "echo once >> runs.txt; echo RESULT_$((6*7))" });
    task()
        .agent("task-runner")
        .prompt("Run a command.")
        .script([call("bash", command).call_id("call_own").quirk(quirk), say("Done.")])
        .expect_file("runs.txt", "once\n")
        .expect_history(once_in_order(["RESULT_42"]))
        .check("the one result has the call's id", 3, |run| {
            let requests = run.requests().map_err(|failure| failure.to_string())?;
            let sent = requests.last().map(|last| last.messages()).unwrap_or_default();
            let ids: Vec<_> = sent.iter().filter(|it| it.role == Role::Tool).map(|it| it.call_id.as_deref()).collect();
            if ids == [Some("call_own")] { Ok(()) } else { Err(format!("results for {ids:?}")) }
        })
        .await?;
    Ok(())
}

/// Some servers repeat a call's id and name in each of its pieces.
#[veil_spec(group = "flows", level = 4, needs = ["veil", "script", "workspace", "own-loop"], non_blocking)]
async fn repeated_id_is_one_call() -> Outcome {
    call_is_answered(Quirk::RepeatedId).await
}

/// Some servers send a call's id only with its second piece.
#[veil_spec(group = "flows", level = 4, needs = ["veil", "script", "workspace", "own-loop"], non_blocking)]
async fn late_id_is_kept() -> Outcome {
    call_is_answered(Quirk::LateId).await
}

/// A stream's lines may end in CR LF.
#[veil_spec(group = "flows", level = 4, needs = ["veil", "script", "workspace", "own-loop"], non_blocking)]
async fn stream_with_crlf_is_read() -> Outcome {
    call_is_answered(Quirk::Crlf).await
}

/// A request that the provider refuses as invalid is not sent again, since no retry can mend it.
#[veil_spec(group = "flows", level = 3, needs = ["veil", "script", "own-loop"], non_blocking)]
async fn hopeless_request_is_not_tried_again() -> Outcome {
    task()
        .agent("task-runner")
        .prompt("Say hello.")
        .script([http_error(400).repeating()])
        .expect_ending(Ending::Failed)
        .expect_requests(1)
        .await?;
    Ok(())
}
