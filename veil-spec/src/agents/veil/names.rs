//! Every name and envelope that we assume of a Veil runtime, in one table.

use crate::base::field::Names;

/// The configuration key, and the spelling that we assume. An empty envelope is a bare list.
const ASSUMED: [(&str, &str); 68] = [
    // settings.json
    ("port", "port"),
    ("model", "model"),
    ("search_url", "searchUrl"),
    // agent.json; `schedule` is inside `modes.daemon`
    ("agent_model", "model"),
    ("memory_enabled", "memory.enabled"),
    ("schedule", "schedule"),
    // The command line; `session_line` is a regular expression whose first group is the id
    ("session_flag", "--session"),
    ("session_line", r"(?m)^session: (\S+)\s*\z"),
    // Envelopes
    ("agents", ""),
    ("skills", ""),
    ("sessions", ""),
    ("messages", ""),
    ("tasks", ""),
    ("events", ""),
    ("daemons", ""),
    // Requests
    ("chat_message", "message"),
    ("session_agent", "agent"),
    ("tasks_route", "/tasks"),
    ("memory_file", "MEMORY.md"),
    // Responses
    ("error", "error"),
    ("agent_count", "agents"),
    ("session_count", "sessions"),
    ("task_count", "tasks"),
    ("skill_name", "name"),
    ("daemon_name", "name"),
    ("chunk_text", "content"),
    ("done_message", "message"),
    ("usage_input", "tokenUsage.input"),
    ("usage_output", "tokenUsage.output"),
    ("message_content", "content"),
    ("memory_content", "content"),
    ("input_price", "pricing.prompt"),
    ("output_price", "pricing.completion"),
    ("tool_name", "function.name"),
    ("tool_schema", "function.parameters"),
    ("trigger_task", "taskId"),
    ("task_id", "id"),
    ("task_agent", "agent"),
    ("task_input", "input"),
    ("task_error", "error"),
    ("task_cost", "cost"),
    // Events
    ("status_from", "from"),
    ("status_to", "to"),
    ("call_id", "callId"),
    ("is_error", "isError"),
    ("denied_event", "tool.denied"),
    ("log_message", "message"),
    // In the result of a tool that starts a task
    ("started_task", "taskId"),
    // The Claude CLI engine: settings.json, and `max_cost` inside a mode of agent.json
    ("before_tool_hook", "hooks.beforeTool"),
    ("after_tool_hook", "hooks.afterTool"),
    ("denied_tools", "permissions.deny"),
    ("max_cost", "maxCost"),
    // Its routes, which all take a POST and follow `/sessions/:id/`
    ("queue_route", "messages?delivery=queue"),
    ("append_route", "messages?delivery=append"),
    ("attach_route", "messages?delivery=attach"),
    ("interrupt_route", "messages?delivery=interrupt"),
    ("answers_route", "answers"),
    ("fork_route", "fork"),
    ("change_route", "settings"),
    // Their requests
    ("answers", "answers"),
    ("fork_message", "messageId"),
    ("session_model", "model"),
    ("session_permission_mode", "permissionMode"),
    ("session_mcp_servers", "mcpServers"),
    // In a session, and in a message
    ("session_questions", "questions"),
    ("session_cached", "token_cached"),
    ("session_compactions", "compactions"),
    ("message_id", "id"),
];

pub(super) fn assumed() -> Names {
    Names {
        table: String::new(),
        spellings: ASSUMED.iter().map(|(key, spelling)| ((*key).to_owned(), (*spelling).to_owned())).collect(),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_manual_lists_every_name() {
        let page =
            |name: &str| std::fs::read_to_string(format!("{}/../docs/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let manual = page("veil.md") + &page("claude-engine.md");
        for (key, _) in super::ASSUMED {
            assert!(manual.contains(&format!("`{key}`")), "{key}");
        }
    }
}
