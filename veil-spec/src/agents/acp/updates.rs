//! From ACP's `session/update` notifications to a trace.

use std::collections::HashMap;

use serde_json::Value;

use crate::api::{items, string, text_of};
use crate::base::limits;
use crate::data::trace::{Event, Trace};

#[derive(Default)]
pub(in crate::agents) struct Updates {
    trace: Trace,
    /// The message that the reply so far belongs to; `None` after a tool call.
    message: Option<Value>,
    /// Each call that has not ended, with the place of its start among the events.
    running: HashMap<String, usize>,
    bytes: usize,
}

impl Updates {
    /// What came before this is the history that a loaded session replays.
    pub(in crate::agents) fn begin(&mut self, session_id: String) {
        self.trace.session_id = Some(session_id);
    }

    pub(in crate::agents) fn note(&mut self, notification: &Value) {
        if self.trace.session_id.as_deref().is_none_or(|own| notification["sessionId"] != own) {
            return;
        }
        let update = &notification["update"];
        self.bytes = self.bytes.saturating_add(update.to_string().len());
        if self.bytes > limits::TRAFFIC {
            self.trace.cut = Some(format!("the agent sent more than {} of updates", limits::size(limits::TRAFFIC)));
            return;
        }
        match update["sessionUpdate"].as_str().unwrap_or_default() {
            "agent_message_chunk" => {
                if self.message.replace(update["messageId"].clone()).as_ref() != Some(&update["messageId"]) {
                    self.trace.reply.clear();
                }
                self.trace.reply += update["content"]["text"].as_str().unwrap_or_default();
            }
            "tool_call" => {
                let id = string(&update["toolCallId"]);
                self.message = None;
                self.running.insert(id.clone(), self.trace.events.len());
                // Later titles describe the call; only the first is the tool's name.
                self.trace.tool_started(id, string(&update["title"]), Value::Null);
                self.note_progress(update);
            }
            "tool_call_update" => self.note_progress(update),
            _ => {}
        }
    }

    fn note_progress(&mut self, update: &Value) {
        let id = string(&update["toolCallId"]);
        let Some(start) = self.running.get(&id).and_then(|at| self.trace.events.get_mut(*at)) else { return };
        if let (Event::ToolStart { arguments, .. }, Some(input)) = (start, update.get("rawInput")) {
            arguments.clone_from(input);
        }
        if update["status"] == "completed" || update["status"] == "failed" {
            let blocks = items(&update["content"]).iter().filter_map(|part| part.get("content")).cloned().collect();
            let exit_code = update["rawOutput"]["metadata"]["exit"].as_i64().unwrap_or(0);
            self.running.remove(&id);
            self.trace.tool_ended(id, text_of(&blocks), update["status"] == "failed" || exit_code != 0);
        }
    }

    pub(in crate::agents) fn into_trace(self) -> Trace {
        self.trace
    }
}
