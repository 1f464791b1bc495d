//! From ACP's `session/update` notifications to a trace.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::api::{items, string, text_of};
use crate::base::limits;
use crate::data::trace::{Event, Trace};

#[derive(Default)]
pub(in crate::agents) struct Updates {
    trace: Trace,
    /// The message that the reply so far belongs to.
    message: Option<Value>,
    running: HashMap<String, Running>,
    bytes: usize,
}

/// A call that has not ended.
struct Running {
    /// The place of its start among the events.
    start: usize,
    /// Its fields so far. An update has only those that changed.
    fields: Value,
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
                let content = &update["content"];
                self.trace.reply += content.get("resource").unwrap_or(content)["text"].as_str().unwrap_or_default();
            }
            "tool_call" => {
                let id = string(&update["toolCallId"]);
                if !self.running.contains_key(&id) {
                    self.trace.reply.clear();
                    self.running.insert(id.clone(), Running { start: self.trace.events.len(), fields: json!({}) });
                    // Later titles describe the call; only the first can stand for the tool's name.
                    self.trace.tool_started(id, string(&update["title"]), Value::Null);
                }
                self.note_progress(update);
            }
            "tool_call_update" => self.note_progress(update),
            _ => {}
        }
    }

    fn note_progress(&mut self, update: &Value) {
        let id = string(&update["toolCallId"]);
        let Some(Running { start, fields }) = self.running.get_mut(&id) else { return };
        for (key, value) in update.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
            fields[key] = value.clone();
        }
        if let Some(Event::ToolStart { name, arguments, .. }) = self.trace.events.get_mut(*start) {
            arguments.clone_from(&fields["rawInput"]);
            if let Some(own) = fields["name"].as_str() {
                own.clone_into(name);
            }
        }
        if fields["status"] == "completed" || fields["status"] == "failed" {
            let blocks = items(&fields["content"]).iter().filter_map(|part| part.get("content")).cloned().collect();
            let exit_code = fields["rawOutput"]["metadata"]["exit"].as_i64().unwrap_or(0);
            self.trace.tool_ended(&id, text_of(&blocks), fields["status"] == "failed" || exit_code != 0);
            self.running.remove(&id);
        }
    }

    pub(in crate::agents) fn so_far(&self) -> Trace {
        self.trace.clone()
    }

    pub(in crate::agents) fn into_trace(self) -> Trace {
        self.trace
    }
}
