//! Talk with a model, in one form for every API.

mod history;
mod tools;

use std::fmt;
use std::ops::AddAssign;
use std::sync::Arc;
use std::time::Instant;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) use self::history::{History, Store};
pub(crate) use self::tools::{PORTABLE_TOOLS, ToolMap};

/// A model API that the tap and the judge speak.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Api {
    /// OpenAI Chat Completions, which most providers offer.
    #[default]
    #[serde(rename = "openai-chat")]
    OpenAiChat,
    /// OpenAI Responses.
    #[serde(rename = "openai-responses")]
    OpenAiResponses,
    /// Anthropic Messages.
    #[serde(rename = "anthropic")]
    Anthropic,
}

impl fmt::Display for Api {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::OpenAiChat => "openai-chat",
            Self::OpenAiResponses => "openai-responses",
            Self::Anthropic => "anthropic",
        })
    }
}

/// Who a message is from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Role {
    /// Instructions, whether the API calls them system or developer.
    System,
    /// The user.
    #[default]
    User,
    /// The model.
    Assistant,
    /// A tool's result.
    Tool,
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// One message that a model was sent.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Message {
    /// Who it is from.
    pub role: Role,
    /// Its text blocks, joined by line breaks.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub text: String,
    /// The tool calls in an assistant's message.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<ModelCall>,
    /// The call that a tool's message answers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call_id: Option<String>,
    /// Whether a tool's message is flagged as a failure, where the API has such a flag.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub is_error: Option<bool>,
}

impl Message {
    pub(crate) fn new(role: Role, text: impl Into<String>) -> Self {
        Self { role, text: text.into(), ..Self::default() }
    }
}

/// A tool call as the model made it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ModelCall {
    /// The id that its result must carry.
    pub id: String,
    /// The tool's portable name.
    pub name: String,
    /// The arguments. A string here is text that was not a JSON object.
    pub arguments: Value,
    #[serde(skip)]
    pub(crate) namespace: Option<String>,
    /// The tool takes free text, as a custom tool of the Responses API does.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) freeform: bool,
}

impl ModelCall {
    pub(crate) fn parse_arguments(text: &str) -> Value {
        serde_json::from_str(text).ok().filter(Value::is_object).unwrap_or_else(|| text.into())
    }

    pub(crate) fn argument_text(&self) -> String {
        self.arguments.as_str().map_or_else(|| self.arguments.to_string(), str::to_owned)
    }
}

/// A tool that the model was offered.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct OfferedTool {
    pub(crate) name: String,
    pub(crate) own_name: String,
    pub(crate) namespace: Option<String>,
    pub(crate) description: String,
    pub(crate) parameters: Value,
}

/// One request that an agent sent to its model.
#[derive(Clone, Debug, Default)]
pub struct ModelRequest {
    pub(crate) api: Api,
    pub(crate) history: History,
    /// The texts in its entries that no message shows, such as a document's.
    pub(crate) unread: History,
    pub(crate) tools: Arc<Vec<OfferedTool>>,
    /// The body without its messages and tools.
    pub(crate) settings: Arc<Value>,
    pub(crate) headers: Arc<Vec<(String, String)>>,
}

impl ModelRequest {
    /// Every message, oldest first, the system prompt included.
    pub fn messages(&self) -> Vec<&Message> {
        let mut messages: Vec<_> = self.history.newest_first().collect();
        messages.reverse();
        messages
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

    pub(crate) fn is_streamed(&self) -> bool {
        self.settings["stream"] == true
    }

    pub(crate) fn has_user_text(&self, text: &str) -> bool {
        self.history.newest_first().any(|message| message.role == Role::User && message.text.contains(text))
    }
}

/// What a model answered.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ModelReply {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) text: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) calls: Vec<ModelCall>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) usage: Option<Usage>,
    /// In US dollars, when the provider says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) cost: Option<f64>,
    /// It was cut off, at the token limit or by a filter.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) truncated: bool,
}

/// Token counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Usage {
    /// Everything that the model read, cached tokens included.
    pub input: u64,
    /// Everything that the model wrote.
    pub output: u64,
    /// The part of `input` that came from a cache.
    #[serde(default)]
    pub cached: u64,
}

impl Usage {
    /// Counts with nothing cached.
    pub fn new(input: u64, output: u64) -> Self {
        Self { input, output, cached: 0 }
    }

    /// Says how much of the input came from a cache.
    #[must_use]
    pub fn cached(self, cached: u64) -> Self {
        Self { cached, ..self }
    }

    pub(crate) fn total(self) -> u64 {
        self.input.saturating_add(self.output)
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.input = self.input.saturating_add(other.input);
        self.output = self.output.saturating_add(other.output);
        self.cached = self.cached.saturating_add(other.cached);
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in", self.input)?;
        if self.cached > 0 {
            write!(f, " ({} cached)", self.cached)?;
        }
        write!(f, ", {} out", self.output)
    }
}

/// One request to the tap, and what became of it.
#[derive(Clone, Debug)]
pub(crate) struct Exchange {
    /// Whose request it was; empty for a target's only agent.
    pub(crate) agent: String,
    /// Equal for the requests of one conversation.
    pub(crate) conversation: u64,
    /// The step whose own agent sent it.
    pub(crate) owner: Option<usize>,
    /// Beside the conversation, such as a request for a title.
    pub(crate) aside: bool,
    pub(crate) request: ModelRequest,
    /// A reply that was delivered whole.
    pub(crate) reply: Option<Arc<ModelReply>>,
    /// What was sent in place of a whole reply.
    pub(crate) breakage: Option<String>,
    pub(crate) at: Instant,
}

/// The usage of all these replies, unless one of them had none.
pub(crate) fn served<'a>(exchanges: impl IntoIterator<Item = &'a Exchange>) -> Option<Usage> {
    let mut total = Usage::default();
    for reply in exchanges.into_iter().filter_map(|exchange| exchange.reply.as_ref()) {
        total += reply.usage?;
    }
    Some(total)
}
