use veil_spec::prelude::*;

use super::{bash, change_provider, claude_session};
use crate::veil::support::chat_saying;

const MISSING: &str = "/nowhere/claude";

/// When Claude Code is missing, a chat and a task fail with its path, and no other engine answers.
#[veil_spec(group = "claude-engine", level = 3, needs = ["claude-engine", "script", "control"])]
async fn missing_program_is_a_clear_error() -> Outcome {
    add_spare_provider().await?;
    change_provider(json!({ "path": MISSING })).await?;

    chat().agent("basic-chat").prompt("Hello").expect_error(contains(MISSING)).expect_requests(0).await?;
    task().agent("task-runner").prompt("Hello").expect_error(contains(MISSING)).expect_requests(0).await?;
    Ok(())
}

/// A session that began on Claude Code does not resume on the engine that its agent has since been given.
#[veil_spec(group = "claude-engine", level = 3, needs = ["claude-engine", "script", "control"])]
async fn resumed_session_keeps_its_engine() -> Outcome {
    let first = chat_saying("one").await?;
    claude_session(&first)?;
    add_spare_provider().await?;
    put("/agents/basic-chat").json(json!({ "@agent_model": "spare/basic-chat" })).await?;
    change_provider(json!({ "path": MISSING })).await?;
    restart_server().await?;

    chat()
        .agent("basic-chat")
        .resume(first.session_id()?)
        .prompt("Go on.")
        .script([say("From another engine.").optional()])
        .expect_error(contains(MISSING))
        .expect_requests(0)
        .await?;
    // The other engine does work, for a new session.
    chat_saying("two").await?;
    Ok(())
}

/// The provider's `env` reaches Claude Code, and a key in it never shows in the settings.
#[veil_spec(group = "claude-engine", level = 3, needs = ["claude-engine", "script", "control"])]
async fn provider_env_is_passed_and_hidden() -> Outcome {
    let [key, word] = ["KEY", "WORD"].map(marker);
    change_provider(json!({ "env": { "SERVICE_API_KEY": key, "SPEC_WORD": word } })).await?;
    get("/settings").expect_field("providers.tap.type", "claude-cli").expect_body(not(contains(&key))).await?;

    task()
        .agent("task-runner")
        .prompt("Print SPEC_WORD.")
        .script([bash("printenv SPEC_WORD"), relay_tool_result()])
        .expect_result_sent(tool("bash").result(contains(&word)))
        .await?;
    Ok(())
}

/// Makes a working provider of the other kind the default, so that a runtime has something to fall back to.
async fn add_spare_provider() -> Outcome {
    get("/health").await?;
    let settings: Value = file(".veil/settings.json").await?.parse()?;
    let env = &settings["providers"]["tap"]["env"];
    let tap =
        env["ANTHROPIC_BASE_URL"].as_str().ok_or_else(|| Failure::error("the provider has no ANTHROPIC_BASE_URL"))?;
    let spare = json!({ "type": "openai", "base_url": format!("{tap}/v1"), "api_key": env["ANTHROPIC_API_KEY"] });
    put("/settings").json(json!({ "@model": "spare/default", "providers": { "spare": spare } })).await?;
    Ok(())
}
