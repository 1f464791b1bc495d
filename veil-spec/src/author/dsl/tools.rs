//! What a spec can expect of tool calls.

use super::Step;
use super::kind::WithRequests;
use crate::data::matcher::Matcher;
use crate::witness::check::{ToolMatch, tool};

impl<K: WithRequests> Step<K> {
    /// The agent runs this tool, and gets a result that is not an error (level 3).
    ///
    /// Give a name, or say more with [`tool`](crate::prelude::tool).
    #[track_caller]
    pub fn expect_tool(self, wanted: impl Into<ToolMatch>) -> Self {
        self.with(tool::called(wanted.into()))
    }

    /// Neither the agent nor a sub-agent starts such a call (level 3). A call that was refused did not start.
    ///
    /// This is an error where nothing could show one, as when no tool has this name.
    #[track_caller]
    pub fn expect_no_tool(self, unwanted: impl Into<ToolMatch>) -> Self {
        self.with(tool::not_called(unwanted.into()))
    }

    /// The agent runs these tools in this order, perhaps with others between them (level 3).
    #[track_caller]
    pub fn expect_tools_in_order(self, wanted: impl IntoIterator<Item = impl Into<ToolMatch>>) -> Self {
        self.with(tool::in_order(wanted.into_iter().map(Into::into).collect()))
    }

    /// The number of tool calls, of any tool, matches (level 3).
    #[track_caller]
    pub fn expect_tool_calls(self, count: impl Into<Matcher>) -> Self {
        self.with(tool::count(count.into()))
    }

    /// A call of this tool rightly gets no result, as a structured answer does. Any other lost result still fails.
    pub fn without_result(mut self, tool: impl Into<String>) -> Self {
        self.step.without_result.push(tool.into());
        self
    }
}
