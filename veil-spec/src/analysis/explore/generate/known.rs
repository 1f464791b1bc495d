//! What one plain run shows of an agent.

use std::sync::Arc;

use serde_json::Value;

use crate::analysis::explore::stage::{Played, Stage};
use crate::analysis::explore::upsets;
use crate::data::model::{ModelRequest, ToolMap};
use crate::target::{Capability, ConfiguredTarget};

pub(in crate::analysis::explore) struct Known {
    /// The one that opens a conversation.
    request: ModelRequest,
    tool_map: ToolMap,
    target: Arc<ConfiguredTarget>,
}

impl Known {
    pub(in crate::analysis::explore) fn from(played: &Played, stage: &Stage) -> Result<Self, String> {
        let journal = played.journal.lock();
        let exchanges = journal.tap.as_ref().map(|tap| tap.exchanges_from(0)).unwrap_or_default();
        let own = exchanges.into_iter().filter(|exchange| !exchange.aside);
        let (Some(first), Some(tap)) = (own.rev().max_by_key(|exchange| exchange.request.tools.len()), &journal.tap)
        else {
            let run =
                journal.entries.iter().flat_map(|entry| entry.seen.iter().flatten()).find_map(|seen| seen.run.as_ref());
            let why = run
                .and_then(|run| run.trace.error.clone())
                .map_or_else(|| played.problem(), |error| played.redactor.text(&error));
            return Err(format!(
                "the agent did not ask the tap for a reply to a plain prompt; `doctor` finds out why\n{why}"
            ));
        };
        Ok(Self { request: first.request, tool_map: tap.tool_map(), target: stage.entry.target.clone() })
    }

    pub(super) fn has(&self, capability: Capability) -> bool {
        self.target.profile.has(capability)
    }

    pub(in crate::analysis::explore) fn tool_names(&self) -> Vec<&str> {
        self.request.tool_names()
    }

    pub(in crate::analysis::explore) fn schema_of(&self, tool: &str) -> Option<&Value> {
        self.request.tool_schema(tool)
    }

    /// Whether a portable tool is on offer, in a form that takes these arguments, and in a workspace of ours.
    pub(super) fn can_call(&self, tool: &str, arguments: &Value) -> bool {
        let call =
            crate::data::model::ModelCall { name: tool.to_owned(), arguments: arguments.clone(), ..Default::default() };
        self.has(Capability::Workspace)
            && self.schema_of(tool).is_some()
            && self.tool_map.ensure_fit(&call, &self.request.tools).is_ok()
    }

    pub(super) fn request_for(&self, has_calls: bool) -> upsets::Target {
        let resumes = self.has(Capability::Resume);
        upsets::Target {
            api: self.request.api,
            is_streamed: self.request.is_streamed(),
            has_calls,
            can_interrupt: resumes && self.has(Capability::Cancel),
            can_kill: resumes && self.target.profile.is_started_by_us(),
        }
    }
}
