//! The part of `[targets.NAME]` that says how to chat with an HTTP service.

use std::collections::BTreeMap;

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
    /// The field that an answer has only while a call waits for approval.
    pub(crate) waiting: Option<String>,
    /// The field that an answer has only while the service asks its user something.
    pub(crate) question: Option<String>,
    #[serde(default)]
    pub(crate) routes: BTreeMap<RouteName, RouteConfig>,
}

/// What the user of a live conversation can do beside chatting.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum RouteName {
    Queue,
    Add,
    Interrupt,
    Approve,
    Refuse,
    Answer,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct RouteConfig {
    pub(crate) path: String,
    pub(crate) body: Option<Value>,
}

impl std::fmt::Display for RouteName {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}
