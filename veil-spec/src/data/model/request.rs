//! A request to a model.

use std::sync::Arc;

use serde_json::Value;

use super::{Api, Attachment, History, Message, OfferedTool, Role};

/// The large parts of a request, each as the JSON text that was sent. The rest is in its settings.
#[derive(Clone, Debug, Default)]
pub(crate) struct Wire {
    /// Its tools and its system prompt by their keys, and its conversation if that is no list.
    pub(crate) parts: Vec<(&'static str, Arc<str>)>,
    /// The key of its conversation, if that is a list.
    pub(crate) entries_key: Option<&'static str>,
    pub(crate) entries: History<str>,
    /// The whole conversation, with what the server holds put back in.
    pub(crate) context: History<str>,
}

/// One request that an agent sent to its model.
#[derive(Clone, Debug, Default)]
pub struct ModelRequest {
    pub(crate) api: Api,
    pub(crate) history: History,
    pub(crate) wire: Wire,
    /// What the model can read in it and we cannot, such as a history that the server holds.
    pub(crate) unread: Vec<String>,
    pub(crate) tools: Arc<Vec<OfferedTool>>,
    /// The body without its messages and tools.
    pub(crate) settings: Arc<Value>,
    pub(crate) headers: Arc<Vec<(String, String)>>,
}

impl ModelRequest {
    /// Every message, oldest first, the system prompt included.
    pub fn messages(&self) -> Vec<&Message> {
        self.history.oldest_first()
    }

    /// All the system messages, joined by line breaks.
    pub fn system_prompt(&self) -> String {
        let system = self.messages().into_iter().filter(|message| message.role == Role::System);
        system.map(|message| message.text.as_str()).collect::<Vec<_>>().join("\n")
    }

    /// The latest user message, or an empty text.
    pub fn prompt(&self) -> &str {
        self.history.newest_first().find(|message| message.role == Role::User).map_or("", |message| &message.text)
    }

    /// The results of the model's latest turn of tool calls, in the order sent.
    pub fn tool_results(&self) -> Vec<&str> {
        let since_reply = self.history.newest_first().take_while(|message| message.role != Role::Assistant);
        let mut results: Vec<_> =
            since_reply.filter(|message| message.role == Role::Tool).map(|message| message.text.as_str()).collect();
        results.reverse();
        results
    }

    /// The portable names of the tools on offer.
    pub fn tool_names(&self) -> Vec<&str> {
        self.tools.iter().map(|tool| tool.name.as_str()).collect()
    }

    /// The model that was asked for.
    pub fn model(&self) -> &str {
        self.settings["model"].as_str().unwrap_or_default()
    }

    /// The body's other fields, such as `temperature`.
    pub fn settings(&self) -> &Value {
        &self.settings
    }

    /// A header's value. Headers that carry a key are never kept.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    /// The JSON Schema of an offered tool's arguments, by the tool's portable name.
    pub fn tool_schema(&self, tool: &str) -> Option<&Value> {
        self.tools.iter().find(|offered| offered.name == tool).map(|offered| &offered.parameters)
    }

    /// The images, sounds and documents in all of its messages.
    pub fn attachments(&self) -> Vec<&Attachment> {
        self.messages().into_iter().flat_map(|message| &message.attachments).collect()
    }

    /// The body as the agent sent it. For Gemini it also has the `model` and `stream` of the URL.
    pub fn body(&self) -> Value {
        let mut body = Value::clone(&self.settings);
        let parse = |raw: &str| serde_json::from_str(raw).unwrap_or(Value::Null);
        if let Some(fields) = body.as_object_mut() {
            fields.extend(self.wire.parts.iter().map(|(key, raw)| ((*key).to_owned(), parse(raw))));
            let entries = || self.wire.entries.oldest_first().into_iter().map(parse).collect();
            fields.extend(self.wire.entries_key.map(|key| (key.to_owned(), entries())));
        }
        body
    }

    /// Whether the reply was asked for as a stream.
    pub fn is_streamed(&self) -> bool {
        self.settings["stream"] == true
    }

    pub(crate) fn has_user_text(&self, text: &str) -> bool {
        self.history.newest_first().any(|message| message.role == Role::User && message.text.contains(text))
    }
}
