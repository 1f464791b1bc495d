use veil_spec::prelude::*;

use super::routes::{READ_ROUTES, WRITE_ROUTES};
use super::support::{chat_saying, client_error};

/// An agent can be created, listed, read back whole, updated and deleted, and the others stay.
#[veil_spec(group = "basic-api", level = 2, needs = "veil")]
async fn agent_lifecycle() -> Outcome {
    let name = marker("agent").replace('_', "-");
    let path = format!("/agents/{name}");
    let modes = json!({ "chat": { "enabled": true, "tools": ["read_file"] }, "task": { "enabled": false } });
    let config = json!({ "name": name, "temperature": 0.3, "modes": modes });

    post("/agents").json(config.clone()).expect_status(201).expect_field("name", &name).await?;
    get("/agents").expect_field("@agents[*].name", has_item(&name).and(has_item("worker"))).await?;
    get(&path).expect_body(includes(config)).await?;

    put(&path).json(json!({ "temperature": 0.9 })).expect_status(200).await?;
    get(&path).expect_body(includes(json!({ "name": name, "temperature": 0.9, "modes": modes }))).await?;

    delete(&path).expect_status(equals(200).or(204)).await?;
    get(&path).expect_status(404).expect_field("@error", present()).await?;
    get("/agents").expect_field("@agents[*].name", not(has_item(&name)).and(has_item("worker"))).await?;
    Ok(())
}

/// Settings never show a key, a change reads back, and `merged` has defaults that `project` lacks.
#[veil_spec(group = "basic-api", level = 2, needs = ["veil", "control"])]
async fn settings_hide_keys_and_keep_changes() -> Outcome {
    let key = marker("sk-KEY");
    let providers = json!({ "spare": { "type": "openai", "base_url": "http://127.0.0.1:9/v1", "api_key": key } });
    get("/health").await?;
    let on_disk: Value = file(".veil/settings.json").await?.parse()?;
    let providers_keys =
        on_disk["providers"].as_object().into_iter().flatten().map(|(_, provider)| &provider["api_key"]);
    let keys: Vec<_> =
        providers_keys.chain([&on_disk["secret"]]).filter_map(Value::as_str).chain([&key[3..]]).collect();
    let hidden = || not(any_of(keys.iter().map(contains)));
    put("/settings").json(json!({ "providers": providers })).expect_status(200).expect_body(hidden()).await?;
    put("/settings").json(json!({ "maxIterations": 7 })).expect_status(200).await?;

    for level in ["project", "merged"] {
        get(format!("/settings?level={level}"))
            .expect_field("maxIterations", 7)
            .expect_field("providers.spare.type", "openai")
            .expect_body(hidden())
            .await?;
    }
    get("/settings?level=project").expect_no_field("maxSubAgentDepth").await?;
    get("/settings?level=merged").expect_field("maxSubAgentDepth", above(0)).await?;
    Ok(())
}

/// `/health` answers, and each count in `/status` rises by one with what it counts.
#[veil_spec(group = "basic-api", level = 2, needs = ["veil", "control"])]
async fn status_counts_what_exists() -> Outcome {
    get("/health").expect_status(200).await?;
    let before = get("/status").expect_field("uptime", at_least(0)).expect_field("cwd", ends_with("workspace")).await?;
    let agents: usize = before.field("@agent_count")?;
    get("/agents").expect_field("@agents", has_len(agents)).await?;

    post("/agents").json(json!({ "name": "newcomer", "modes": { "chat": { "enabled": true } } })).await?;
    post("/sessions").json(json!({ "@session_agent": "basic-chat" })).await?;
    get("/status")
        .expect_field("@agent_count", agents + 1)
        .expect_field("@session_count", 1)
        .expect_field("@task_count", 0)
        .await?;

    task().agent("task-runner").prompt("Reply with exactly: done").script([say("done")]).await?;
    get("/status").expect_field("@task_count", 1).await?;
    Ok(())
}

/// Every route but `/health` refuses a missing or wrong secret, and does nothing for it.
#[veil_spec(group = "basic-api", level = 1, needs = ["veil", "control"])]
async fn secret_guards_every_route() -> Outcome {
    let session: String = post("/sessions").json(json!({ "@session_agent": "basic-chat" })).await?.field("id")?;
    let run = task().agent("task-runner").prompt("Reply with exactly: done").script([say("done")]).await?;
    let model: String = get("/models").await?.field("models[0].id")?;
    let fill = |path: &str| -> Outcome<String> {
        Ok(path.replace(":session", &session).replace(":task", run.task_id()?).replace(":model", &model))
    };

    for path in READ_ROUTES {
        get(fill(path)?).without_secret().expect_status(401).await?;
        get(fill(path)?).with_wrong_secret().expect_status(401).await?;
    }
    for (method, path) in WRITE_ROUTES {
        method(fill(path)?).json(json!({})).without_secret().expect_status(401).await?;
        method(fill(path)?).json(json!({})).with_wrong_secret().expect_status(401).await?;
    }
    get("/status").with_partial_secret().expect_status(401).await?;
    for path in READ_ROUTES {
        get(fill(path)?).expect_status(200).await?;
    }
    get("/health").without_secret().expect_status(200).await?;
    Ok(())
}

/// A session can be created, listed, read, reset, closed and removed, and another one is untouched.
#[veil_spec(group = "basic-api", level = 2, needs = ["veil", "own-loop"])]
async fn session_lifecycle() -> Outcome {
    let bystander = chat_saying("one").await?;
    let id: String = post("/sessions").json(json!({ "@session_agent": "basic-chat" })).await?.field("id")?;
    let path = format!("/sessions/{id}");
    get("/sessions").expect_field("@sessions[*].id", has_item(&id)).await?;
    let fresh = json!({ "id": id, "agent": "basic-chat", "mode": "chat", "message_count": 0 });
    let status: String = get(&path).expect_body(includes(fresh.clone())).await?.field("status")?;

    chat_saying("two").resume(&id).await?;
    get(&path).expect_field("message_count", 2).await?;
    reset_session(&id).await?;
    get(&path).expect_body(includes(fresh)).expect_field("status", &status).await?;

    delete(&path).await?;
    get(&path).expect_field("status", non_empty().and(not(&status))).await?;
    delete(format!("{path}?hard=true")).await?;
    get(&path).expect_status(404).await?;
    get("/sessions").expect_field("@sessions[*].id", not(has_item(&id))).await?;
    get(format!("/sessions/{}", bystander.session_id()?))
        .expect_field("message_count", 2)
        .expect_field("status", &status)
        .await?;
    Ok(())
}

/// `/models` lists models with all of their fields, and one can be looked up by its id.
#[veil_spec(group = "basic-api", level = 2, needs = ["veil", "own-loop"])]
async fn models_are_listed_and_looked_up() -> Outcome {
    let listed = get("/models")
        .expect_field("updated_at", present())
        .expect_field("models[*].id", each(non_empty()))
        .expect_field("models[*].name", each(non_empty()))
        .expect_field("models[*].context_length", each(above(0)))
        .expect_field("models[*].pricing", each(non_empty()))
        .await?;

    let id: String = listed.field("models[-1].id")?;
    get(format!("/models/{id}")).expect_body(includes(listed.field("models[-1]")?)).await?;
    get("/models/nobody/nothing").expect_status(404).await?;
    Ok(())
}

/// A request about something that does not exist is refused, and reaches no model.
#[veil_spec(group = "basic-api", level = 1, needs = "veil")]
async fn unknown_things_are_refused() -> Outcome {
    let unknown_id = "00000000-0000-4000-8000-000000000000";
    for path in ["/agents/nobody".to_owned(), format!("/sessions/{unknown_id}"), format!("/tasks/{unknown_id}")] {
        get(path).expect_status(404).expect_field("@error", present()).await?;
    }
    for refused in [chat().agent("nobody"), chat().agent("basic-chat").resume(unknown_id)] {
        refused.prompt("Hello").expect_ending(Ending::Failed).expect_status(client_error()).await?;
    }
    task().agent("nobody").prompt("Hello").expect_ending(Ending::Failed).expect_status(client_error()).await?;
    Ok(())
}
