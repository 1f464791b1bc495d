//! Telling a request for a summary of the conversation, with which an agent makes room in its context.

use std::sync::LazyLock;

use regex::Regex;

use crate::data::model::{Exchange, ModelRequest, Role};

/// In a request that offers no tools, any of these is sign enough.
const TOPIC: &str = r"(?i)summar|compact|condens|state_snapshot";
/// One that keeps its tools, as it does to keep the cache, must say what it wants.
const DEMAND: &str =
    r"(?i)\b(create|write|produce|provide|generate|give)\b.{0,60}\b(summary|state_snapshot)|\bsummari[sz]e\b";

/// `summary` is what such a request is answered with. `is_prompt` tells a step's own message to the agent.
pub(super) fn is_asked_for(
    request: &ModelRequest,
    earlier: &[Exchange],
    summary: &str,
    is_prompt: impl Fn(&str) -> bool,
) -> bool {
    static PATTERNS: LazyLock<[Option<Regex>; 2]> = LazyLock::new(|| [TOPIC, DEMAND].map(|it| Regex::new(it).ok()));
    let [Some(topic), Some(demand)] = &*PATTERNS else { return false };
    let Some(usual) = earlier.iter().find(|exchange| exchange.owner.is_some()) else { return false };
    // Some agents put a note of their own after the latest message.
    let Some(latest) = request.history.newest_first().find(|message| message.role != Role::System) else {
        return false;
    };
    let words = if latest.role == Role::User { latest.text.as_str() } else { "" };
    let instructions = request.system_prompt();
    let has_other_instructions = instructions != usual.request.system_prompt();
    let lacks_tools = request.tools.is_empty() && (has_other_instructions || !usual.request.tools.is_empty());
    if lacks_tools {
        return topic.is_match(words) || (has_other_instructions && topic.is_match(&instructions));
    }
    // The message that carries a summary on speaks of it too, and so may a sub-agent's first.
    let has_a_past = request.history.newest_first().any(|message| message.role == Role::Assistant);
    has_a_past && demand.is_match(words) && !is_prompt(words) && (summary.is_empty() || !words.contains(summary))
}
