//! The model traffic of a spec, for its kept folder.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::data::model::Exchange;

const FORMAT: u32 = 1;

/// Each request has only the messages that no earlier one had, and its tools only when they changed.
pub(crate) fn transcript(exchanges: &[Exchange]) -> Value {
    let mut seen = HashSet::new();
    let mut tool_lists = HashSet::new();
    let requests = exchanges.iter().map(|exchange| {
        let request = &exchange.request;
        let new_messages = request.history.unseen(&mut seen);
        let mut entry = json!({
            "agent": exchange.agent,
            "api": request.api,
            "aside": exchange.aside,
            "settings": request.settings,
            "earlier_messages": request.history.newest_first().count() - new_messages.len(),
            "messages": new_messages,
            "reply": exchange.reply,
            "fault": exchange.breakage,
        });
        if tool_lists.insert(std::sync::Arc::as_ptr(&request.tools)) {
            let tool = |tool: &crate::data::model::OfferedTool| json!({ "name": tool.name, "own_name": tool.own_name, "description": tool.description, "parameters": tool.parameters });
            entry["tools"] = request.tools.iter().map(tool).collect();
        }
        entry
    });
    json!({ "format": FORMAT, "requests": requests.collect::<Value>() })
}
