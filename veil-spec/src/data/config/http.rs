//! The part of `[targets.NAME]` that says how to chat with an HTTP service.

use serde::Deserialize;
use serde_json::Value;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ChatConfig {
    /// OpenAI's by default.
    pub(crate) path: Option<String>,
    /// OpenAI's by default.
    pub(crate) body: Option<Value>,
    /// The field with the reply, or with a piece of it.
    pub(crate) reply: Option<String>,
    /// The field in which the service names a new session.
    pub(crate) session: Option<String>,
    /// The only events that carry pieces of the reply.
    pub(crate) event: Option<String>,
}
