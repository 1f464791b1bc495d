//! Part of the group `basic-api`: a wrong request is refused with its cause, and changes nothing.

use veil_spec::prelude::*;

use super::support::{chat_saying, client_error};

/// A bad route, query or body gets an error in JSON, which says what is wrong in plain words.
#[veil_spec(group = "basic-api", level = 2, needs = "veil", non_blocking)]
async fn errors_are_json_and_name_their_cause() -> Outcome {
    let session: String = post("/sessions").json(json!({ "@session_agent": "basic-chat" })).await?.field("id")?;
    let refusals = [
        (get("/no-such-route"), non_empty()),
        (get("/agents/nobody"), contains("nobody")),
        (get(format!("/sessions/{session}/messages?limit=many")), contains("limit")),
        (post("/agents/basic-chat/chat").header("content-type", "application/json").body("{"), non_empty()),
    ];
    for (request, cause) in refusals {
        request.expect_status(client_error()).expect_field("@error", cause.and(not(starts_with("{")))).await?;
    }
    Ok(())
}

/// No name of a memory file or of an agent leads out of its folder, to the keys or over them.
#[veil_spec(group = "basic-api", level = 4, needs = ["veil", "workspace"], non_blocking)]
async fn names_stay_in_their_folder() -> Outcome {
    get("/memory/..%2Fsettings.json").expect_status(client_error()).await?;
    put("/memory/..%2Fstray.md").json(json!({ "@memory_content": "x" })).expect_status(client_error()).await?;
    file(".veil/stray.md").expect_absent().await?;
    for name in ["..", "../stray"] {
        post("/agents").json(json!({ "name": name })).expect_status(client_error()).await?;
    }
    file(".veil/agent.json").expect_absent().await?;
    get("/agents/nobody/memory/@memory_file").expect_status(client_error()).await?;
    Ok(())
}

/// Neither a new agent nor a renamed one takes the place of one that exists.
#[veil_spec(group = "basic-api", level = 2, needs = ["veil", "control"], non_blocking)]
async fn no_agent_is_overwritten() -> Outcome {
    let worker: Value = get("/agents/worker").await?.json()?;
    post("/agents").json(json!({ "name": "worker", "temperature": 0.9 })).expect_status(client_error()).await?;
    put("/agents/basic-chat").json(json!({ "name": "worker" })).expect_status(client_error()).await?;
    get("/agents/worker").expect_body(includes(worker)).await?;
    Ok(())
}

/// A chat cannot go on in another agent's session, nor in a closed one.
#[veil_spec(group = "basic-api", level = 3, needs = ["veil", "script"], non_blocking)]
async fn session_is_for_its_own_open_chat() -> Outcome {
    let first = chat_saying("one").await?;
    let session = first.session_id()?;
    let refused = |agent: &str| {
        let resumed = chat().agent(agent).resume(session).prompt("Hello");
        resumed.expect_ending(Ending::Failed).expect_status(client_error()).expect_requests(0)
    };
    refused("memory-agent").await?;
    delete(format!("/sessions/{session}")).await?;
    refused("basic-chat").await?;
    Ok(())
}

/// The session of a running task cannot be reset or removed under it, while that of an ended one can.
#[veil_spec(group = "basic-api", level = 3, needs = ["veil", "script", "control", "own-loop"], non_blocking)]
async fn running_task_keeps_its_session() -> Outcome {
    let gate = Gate::new();
    let work = |turn: Turn| task().agent("task-runner").prompt("Work.").script([turn]);
    work(say("Done.")).await?;
    let ended: String = get("/sessions").await?.field("@sessions[0].id")?;
    let running = work(say("Done too.").held_by(&gate)).in_background().await?;
    held_at(&gate, 1).await?;
    let sessions: Vec<String> = get("/sessions").await?.field("@sessions[*].id")?;
    for busy in sessions.iter().filter(|id| **id != ended) {
        post(format!("/sessions/{busy}/reset")).expect_status(client_error()).await?;
        delete(format!("/sessions/{busy}?hard=true")).expect_status(client_error()).await?;
    }
    verify("the sessions", sessions, has_len(2)).await?;
    reset_session(ended).await?;

    gate.open();
    follow_task(running.task_id()?).expect_reply("Done too.").expect_requests(1).await?;
    Ok(())
}
