//! What an agent waits for its user to decide.

use std::fmt;

use serde_json::Value;

use crate::base::text::{clip, quote_up_to};

/// What an agent waits for its user to decide. A target reports it with
/// [`Steering::waits_for`](crate::Steering::waits_for).
///
/// Use the target's own names for a tool and its arguments; they are made portable later.
#[derive(Clone, Debug, PartialEq)]
pub struct Pending {
    pub(crate) kind: PendingKind,
    /// The call's id, where the agent gives one.
    pub(crate) id: String,
    /// Empty where the agent does not say.
    pub(crate) tool: String,
    pub(crate) arguments: Value,
    /// The question, or the tool's result.
    pub(crate) text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PendingKind {
    Approval,
    BeforeTool,
    AfterTool,
    Question,
}

impl Pending {
    /// A call needs approval.
    pub fn approval(tool: impl Into<String>, arguments: Value) -> Self {
        Self { kind: PendingKind::Approval, id: String::new(), tool: tool.into(), arguments, text: String::new() }
    }

    /// A call needs approval, and the agent does not name its tool. It is looked up at the tap: by this id, or as
    /// the only call that has no result.
    pub fn approval_of(call_id: impl Into<String>) -> Self {
        Self { id: call_id.into(), ..Self::approval("", Value::Null) }
    }

    /// The hook before a tool.
    pub fn before_tool(tool: impl Into<String>, arguments: Value) -> Self {
        Self { kind: PendingKind::BeforeTool, ..Self::approval(tool, arguments) }
    }

    /// The hook after a tool.
    pub fn after_tool(tool: impl Into<String>, arguments: Value, result: impl Into<String>) -> Self {
        Self { kind: PendingKind::AfterTool, text: result.into(), ..Self::approval(tool, arguments) }
    }

    /// A question to the user.
    pub fn question(text: impl Into<String>) -> Self {
        Self { kind: PendingKind::Question, text: text.into(), ..Self::approval("", Value::Null) }
    }
}

impl fmt::Display for PendingKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Approval => "approval of",
            Self::BeforeTool => "the hook before",
            Self::AfterTool => "the hook after",
            Self::Question => "an answer to",
        })
    }
}

impl fmt::Display for Pending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let arguments = self.arguments.to_string();
        let call = format!("{}({})", self.tool, clip(&arguments, 200));
        let text = quote_up_to(&self.text, 300);
        match self.kind {
            PendingKind::Question => write!(f, "{} {text}", self.kind),
            _ if self.tool.is_empty() => write!(f, "{} a call", self.kind),
            PendingKind::AfterTool => write!(f, "{} {call}, which gave {text}", self.kind),
            _ => write!(f, "{} {call}", self.kind),
        }
    }
}
