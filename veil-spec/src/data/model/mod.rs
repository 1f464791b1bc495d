//! Talk with a model: as it was on the wire, and in one form for every API, which is the view that checks look at.

mod alias;
mod exchange;
mod fit;
mod history;
mod reply;
mod request;
mod tools;

use std::fmt;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) use self::exchange::{Answer, BodyEnd, Exchange, Payload, ProviderError, SideExchange, served};
pub(crate) use self::history::{History, Store};
pub(crate) use self::reply::{Bill, ModelReply};
pub use self::reply::{Finish, Usage};
pub use self::request::ModelRequest;
pub(crate) use self::request::Wire;
pub(crate) use self::tools::{PORTABLE_TOOLS, ToolMap, portable_arguments};

/// A model API that the tap and the judge speak.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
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
    /// Google's Gemini API.
    #[serde(rename = "gemini")]
    Gemini,
}

impl fmt::Display for Api {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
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
    /// The model's reasoning that came back with an assistant's message, as far as it is readable.
    #[serde(skip)]
    pub reasoning: String,
    /// Its images, sounds and documents.
    #[serde(skip)]
    pub attachments: Vec<Attachment>,
}

/// An image, a sound or a document that a model was sent.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Attachment {
    /// Such as `image/png`; empty when the request does not say.
    pub media_type: String,
    /// Its content, decoded; empty when the request only refers to it.
    pub bytes: Vec<u8>,
    /// The URL or the id by which the request refers to it.
    pub reference: Option<String>,
}

impl fmt::Debug for Attachment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if self.media_type.is_empty() { "an attachment" } else { &self.media_type };
        match &self.reference {
            Some(reference) => write!(f, "{kind} at {}", crate::base::text::clip(reference, 120)),
            None => write!(f, "{kind} of {}", crate::base::text::count(self.bytes.len(), "byte")),
        }
    }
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
    #[serde(default, rename = "freeform", with = "as_freeform", skip_serializing_if = "ToolKind::takes_json")]
    pub(crate) kind: ToolKind,
    /// The id that it gets in a later request, if the agent drops its own.
    #[serde(skip)]
    pub(crate) alias: Option<String>,
    /// What it gave, if the provider ran it.
    #[serde(skip)]
    pub(crate) result: Option<String>,
}

/// How a tool is called, and who runs it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum ToolKind {
    #[default]
    Function,
    /// A function in Chat Completions' older `functions` form.
    OlderFunction,
    /// It takes free text, as a custom tool does.
    Freeform,
    /// The provider defines it, and the agent runs it.
    BuiltIn,
    /// The provider runs it, so the agent sends no result.
    OnServer,
}

impl ToolKind {
    fn takes_json(&self) -> bool {
        *self != Self::Freeform
    }
}

/// Stored files have only a flag for a call that takes free text.
mod as_freeform {
    use serde::{Deserialize, Deserializer, Serializer};

    use super::ToolKind;

    pub(super) fn serialize<S: Serializer>(kind: &ToolKind, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bool(!kind.takes_json())
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<ToolKind, D::Error> {
        Ok(if bool::deserialize(deserializer)? { ToolKind::Freeform } else { ToolKind::Function })
    }
}

impl ModelCall {
    pub(crate) fn on_server(name: impl Into<String>, arguments: Value, result: String) -> Self {
        Self { name: name.into(), arguments, kind: ToolKind::OnServer, result: Some(result), ..Self::default() }
    }

    /// An id for a call that has none. `earlier` counts the calls just like it in the same reply.
    pub(crate) fn fingerprint(&self, earlier: usize) -> String {
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(&self.arguments);
        format!("{}-{:08x}-{earlier}", self.name, hash >> 32)
    }

    /// The ids by which a result may answer it.
    pub(crate) fn ids(&self) -> impl Iterator<Item = &str> {
        std::iter::once(self.id.as_str()).chain(self.alias.as_deref())
    }

    pub(crate) fn parse_arguments(text: &str) -> Value {
        serde_json::from_str(text).ok().filter(Value::is_object).unwrap_or_else(|| text.into())
    }

    pub(crate) fn argument_text(&self) -> String {
        crate::base::text::text_or_json(&self.arguments)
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
    pub(crate) kind: ToolKind,
}
