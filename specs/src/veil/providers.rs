//! Part of the group `flows`: the runtime's own client, on providers that differ from OpenAI's.

use veil_spec::prelude::*;
use veil_spec::{Quirk, Role};

use super::support::task_calling_each;

/// A provider whose settings have no key is sent the one in `auth.json`. A stub plays it, since the tap keeps no key.
#[veil_spec(group = "flows", level = 4, needs = ["veil", "script", "workspace", "control", "own-loop"])]
async fn key_comes_from_the_auth_file() -> Outcome {
    let key = marker("KEY");
    write_file(".veil/auth.json", json!({ "spare": { "api_key": key } }).to_string()).await?;
    let answer =
        json!({ "choices": [{ "message": { "role": "assistant", "content": "Hello." }, "finish_reason": "stop" }] });
    stub("SPARE_URL").on("POST", "/chat/completions").returns(answer).await?;
    stub("SPARE_URL").on("GET", "/models").returns(json!({ "data": [] })).await?;
    task_calling_each("task-runner", [("bash", json!({ "command": "printf %s \"$SPARE_URL\" > url.txt" }))]).await?;
    let keyless = json!({ "type": "openai", "base_url": file("url.txt").await?.as_str() });
    put("/settings").json(json!({ "providers": { "spare": keyless } })).await?;
    put("/agents/basic-chat").json(json!({ "@agent_model": "spare/basic-chat" })).await?;

    post("/agents/basic-chat/chat").json(json!({ "@chat_message": "Say hello." })).await?;
    stub_requests("SPARE_URL").expect(has_item(has_field("headers.authorization", contains(key)))).await?;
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
