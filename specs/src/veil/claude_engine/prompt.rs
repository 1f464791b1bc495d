use veil_spec::prelude::*;

use crate::veil::support::{chat_saying, long_text};

/// The agent's instructions and both memories come whole, after Claude's own prompt.
#[veil_spec(group = "claude-engine", level = 3, needs = ["claude-engine", "tap", "workspace"])]
async fn veils_prompt_is_appended_to_claudes() -> Outcome {
    let [instructions, shared, own] = ["RULES", "SHARED", "OWN"].map(long_text);
    write_file(".veil/agents/memory-agent/AGENT.md", &instructions).await?;
    seed_global_memory(&shared).await?;
    seed_memory("memory-agent", &own).await?;
    // Claude Code names itself in one line even when its prompt is replaced, so only the length tells.
    let after_claudes_own = format!(r"(?s)Claude.{{1000,}}{}", instructions.lines().next().unwrap_or_default());

    chat_saying("hello")
        .agent("memory-agent")
        .expect_system_prompt(all_of([&instructions, &shared, &own].map(|part| once_in_order([part]))))
        .expect_system_prompt(matches(after_claudes_own))
        .await?;
    Ok(())
}

/// No `CLAUDE.md` of the workspace reaches the model.
#[veil_spec(group = "claude-engine", level = 3, needs = ["claude-engine", "tap", "workspace"])]
async fn claude_md_is_not_loaded() -> Outcome {
    let note = marker("NOTE");
    for path in ["CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md"] {
        write_file(path, format!("The code word is {note}.")).await?;
    }

    chat_saying("hello")
        .expect_system_prompt(contains("You are basic-chat."))
        .expect_model_saw(not(contains(&note)))
        .await?;
    Ok(())
}
