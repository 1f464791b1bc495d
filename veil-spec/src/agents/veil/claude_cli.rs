//! A Veil runtime whose provider is Claude Code, which then is what asks the tap.

use serde_json::{Value, json};

use crate::agents::claude::{TOOLS, default_variables};
use crate::base::failure::Outcome;
use crate::data::model::Api;
use crate::target::{Capability, ModelAccess, Profile, Program, Site};

const PROGRAM: &str = "claude";
/// Veil's tools that this engine does without.
const DROPPED: [&str; 3] = ["tool_search", "sleep", "list_dir"];

/// Changes the profile of a Veil runtime to that of one on this engine.
pub(in crate::agents) fn profile(mut profile: Profile) -> Profile {
    use Capability as C;
    if let Some(tools) = profile.tools.as_mut().map(std::sync::Arc::make_mut) {
        tools.retain(|tool| !DROPPED.contains(&tool.as_str()));
    }
    // Sub-agents are Veil's, and come over MCP.
    for (portable, own) in TOOLS.into_iter().filter(|(portable, _)| *portable != "agent_spawn") {
        profile = profile.tool(portable, own);
    }
    // A limit is written into the agent's files.
    let cost_limit = profile.has(C::Workspace).then_some(C::CostLimit);
    profile
        .api(Api::Anthropic)
        .can([C::ClaudeEngine])
        .can(cost_limit)
        // Claude Code adds words of its own to prompts and results.
        .cannot([C::OwnLoop, C::ExactHistory, C::ExactEvents])
        .default_argument("web_fetch", "prompt", "Give the text of the page.")
        .conversation_header("x-claude-code-session-id")
        .volatile(r"x-anthropic-billing-header:.*")
        .volatile(r"OS Version: .*")
}

/// Without this, every spec would fail on the runtime's own complaint.
pub(super) fn ensure_installed(site: &Site) -> Outcome {
    let profile = site.profile();
    let is_on_our_path = profile.has(Capability::ClaudeEngine) && !profile.env.contains_key("PATH");
    if is_on_our_path { Program::new([PROGRAM]).ensure_installed() } else { Ok(()) }
}

/// Its entry in `settings.json`.
pub(super) fn provider(site: &Site, model: &ModelAccess) -> Value {
    let mut variables: Vec<(&str, &str)> = default_variables(site);
    // The target's own `env` reaches Claude Code through the runtime.
    variables.retain(|(name, _)| !site.profile().env.contains_key(*name));
    variables.extend([("ANTHROPIC_BASE_URL", model.anthropic_url.as_str()), ("ANTHROPIC_API_KEY", &model.api_key)]);
    let env: Value = variables.into_iter().collect();
    json!({ "type": "claude-cli", "path": PROGRAM, "permission_mode": "acceptEdits", "env": env })
}

/// A job names a tool as the model is offered it. An agent's lists keep Veil's names on this engine too.
pub(super) fn name_in_lists<'a>(profile: &'a Profile, tool: &'a str) -> &'a str {
    if profile.has(Capability::ClaudeEngine) { profile.tool_map.portable_name(tool) } else { tool }
}
