//! What an awaited chat or task gives back.

use serde::de::DeserializeOwned;

use crate::base::failure::{Failure, Outcome};
use crate::base::text;
use crate::data::model::ModelRequest;
use crate::data::trace::{ToolCall, Trace};
use crate::witness::check::Evidence;

/// What a chat or a task saw, for the next step to use.
///
/// ```no_run
/// # use veil_spec::prelude::*;
/// # async fn spec() -> Outcome {
/// let parent = task().prompt("Start a task for the worker.").expect_tool("task_create").await?;
/// let child: String = parent.result_field("task_create", "@started_task")?;
/// follow_task(child).expect_field("parent_task_id", parent.task_id()?).await?;
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Run {
    trace: Trace,
    evidence: Evidence,
}

impl Run {
    pub(super) fn new(evidence: Evidence) -> Self {
        Self { trace: evidence.run.as_ref().map(|run| run.trace.clone()).unwrap_or_default(), evidence }
    }

    /// The agent's final answer.
    pub fn reply(&self) -> &str {
        &self.trace.reply
    }

    /// All that the runtime said of the run.
    pub fn trace(&self) -> &Trace {
        &self.trace
    }

    /// The id to [resume](super::Step::resume) the conversation by.
    pub fn session_id(&self) -> Outcome<&str> {
        self.trace.session_id.as_deref().ok_or_else(|| Failure::failed("the runtime gave no session id"))
    }

    /// The id to [follow](crate::prelude::follow_task) the task by.
    pub fn task_id(&self) -> Outcome<&str> {
        self.trace.task_id.as_deref().ok_or_else(|| Failure::failed("the runtime gave no task id"))
    }

    /// The tool calls in order, as the runtime tells them or else as the tap saw them.
    pub fn tool_calls(&self) -> Outcome<Vec<ToolCall>> {
        self.evidence.tool_calls()
    }

    /// What the step's own agent sent to its model. Without a tap, `?` on this skips the spec.
    pub fn requests(&self) -> Outcome<Vec<&ModelRequest>> {
        Ok(self.evidence.exchanges()?.iter().map(|exchange| &exchange.request).collect())
    }

    /// A field of the JSON result of this tool's first call.
    pub fn result_field<T: DeserializeOwned>(&self, tool: &str, path: &str) -> Outcome<T> {
        self.result_fields(tool, path)?
            .into_iter()
            .next()
            .ok_or_else(|| Failure::failed(format!("the agent never ran {tool}")))
    }

    /// A field of the JSON result of each of this tool's calls.
    pub fn result_fields<T: DeserializeOwned>(&self, tool: &str, path: &str) -> Outcome<Vec<T>> {
        let names = self.trace.response.as_ref().map(|response| response.names.clone()).unwrap_or_default();
        let field = |call: ToolCall| {
            let result = call.result.unwrap_or_default();
            let not_json = |_| {
                Failure::failed(format!("the result of {tool} is not JSON"))
                    .with("received", text::quote_up_to(&result, 300))
            };
            let json = serde_json::from_str(&result).map_err(not_json)?;
            serde_json::from_value(names.require(&json, path)?).map_err(|_| names.missing(&json, path))
        };
        self.tool_calls()?.into_iter().filter(|call| call.name == tool).map(field).collect()
    }
}

impl std::fmt::Debug for Run {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Run").field(&self.trace).finish()
    }
}
