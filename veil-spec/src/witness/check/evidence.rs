//! What one step saw, from each of the three witnesses.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use crate::base::failure::{Failure, Outcome};
use crate::data::model::{Exchange, Role};
use crate::data::response::Response;
use crate::data::trace::{Ending, ToolCall, Trace};
use crate::os::process::Output;
use crate::os::workspace::Workspace;
use crate::target::Capability;

/// A step fills in the parts that it has.
#[derive(Clone, Default)]
pub(crate) struct Evidence {
    pub(crate) response: Option<Response>,
    pub(crate) run: Option<RunEvidence>,
    /// What the step's own agent sent to its model; `None` when there is no tap.
    pub(crate) exchanges: Option<Vec<Exchange>>,
    /// What other agents sent in the meantime.
    pub(crate) others: Vec<Exchange>,
    pub(crate) workspace: Option<Arc<Workspace>>,
    pub(crate) output: Option<Output>,
    /// A file's text, a memory, or a value of the spec's own.
    pub(crate) value: Option<Value>,
}

#[derive(Clone, Default)]
pub(crate) struct RunEvidence {
    pub(crate) agent: String,
    pub(crate) prompt: String,
    pub(crate) trace: Trace,
    /// What this trace can be trusted to show.
    pub(crate) shows: BTreeSet<Capability>,
    pub(crate) duration: Duration,
    /// Each path with `+`, `~` or `-` before it.
    pub(crate) files_changed: Vec<String>,
    /// Why other files may have changed too.
    pub(crate) unlisted: Option<String>,
    /// Its requests beside the conversation, such as for a title.
    pub(crate) asides: Vec<Exchange>,
    /// What the spec put in this agent's memory.
    pub(crate) memory: Vec<String>,
    /// The step did not see the run start, so its time and its file changes are unknown.
    pub(crate) is_followed: bool,
    /// The exchanges may include those of another task.
    pub(crate) is_ambiguous: bool,
    /// The commands that were still running afterwards, where that was looked for and can be told.
    pub(crate) left_running: Option<Vec<String>>,
}

impl Evidence {
    pub(crate) fn response(&self) -> Outcome<&Response> {
        let of_run = || self.run.as_ref()?.trace.response.as_ref();
        self.response.as_ref().or_else(of_run).ok_or_else(|| unobservable("an HTTP response"))
    }

    pub(crate) fn run(&self) -> Outcome<&RunEvidence> {
        let run = self.run.as_ref().ok_or_else(|| unobservable("a run"))?;
        run.trace.cut.as_ref().map_or(Ok(run), |why| Err(Failure::error(why.clone())))
    }

    /// Nothing can be said yet of a task that was only just started, least of all what it did not do.
    pub(crate) fn settled(&self) -> Outcome<&Self> {
        if self.run.as_ref().is_some_and(|run| run.trace.ending == Ending::Running) {
            return Err(Failure::error("the task is still running").with("hint", "check this in a `follow_task` step"));
        }
        Ok(self)
    }

    pub(crate) fn workspace(&self) -> Outcome<&Workspace> {
        self.settled()?;
        self.workspace.as_deref().ok_or_else(|| unobservable("its workspace"))
    }

    pub(crate) fn exchanges(&self) -> Outcome<&[Exchange]> {
        self.settled()?.exchanges.as_deref().ok_or_else(|| Failure::skipped("no tap"))
    }

    /// The exchanges, of which there must be one for a check on them to mean anything.
    pub(crate) fn some_exchanges(&self) -> Outcome<&[Exchange]> {
        Some(self.exchanges()?)
            .filter(|exchanges| !exchanges.is_empty())
            .ok_or_else(|| Failure::received("no request to the model"))
    }

    /// The tool calls as the runtime tells them, else as the tap saw them.
    pub(crate) fn tool_calls(&self) -> Outcome<Vec<ToolCall>> {
        let run = self.settled()?.run()?;
        if run.shows.contains(&Capability::ToolEvents) { Ok(run.trace.tool_calls()) } else { self.calls_on_the_wire() }
    }

    /// Each call that the model made, with the result that it was sent.
    pub(crate) fn calls_on_the_wire(&self) -> Outcome<Vec<ToolCall>> {
        let mut calls: Vec<ToolCall> = Vec::new();
        let mut seen = HashSet::new();
        for exchange in self.exchanges()? {
            for message in
                exchange.request.history.unseen(&mut seen).into_iter().filter(|message| message.role == Role::Tool)
            {
                if let Some(call) =
                    calls.iter_mut().rfind(|call| call.result.is_none() && message.call_id.as_ref() == Some(&call.id))
                {
                    call.result = Some(message.text.clone());
                    call.is_error = call.is_error.or(message.is_error);
                }
            }
            for call in exchange.reply.iter().flat_map(|reply| &reply.calls) {
                // Whatever answers a call that could not have run is an error, flagged or not.
                let is_offered = exchange.request.tools.iter().any(|tool| tool.name == call.name);
                let is_error = (!is_offered || !(call.freeform || call.arguments.is_object() || call.arguments == ""))
                    .then_some(true);
                calls.push(ToolCall {
                    id: call.id.clone(),
                    name: call.name.clone(),
                    arguments: call.arguments.clone(),
                    result: None,
                    is_error,
                });
            }
        }
        Ok(calls)
    }
}

impl RunEvidence {
    pub(crate) fn watched_from_start(&self, what: &str) -> Outcome<&Self> {
        if self.is_followed || self.trace.ending == Ending::Running { Err(unobservable(what)) } else { Ok(self) }
    }

    pub(crate) fn must_show(&self, capability: Capability, what: &str) -> Outcome {
        if self.shows.contains(&capability) {
            return Ok(());
        }
        Err(unobservable(what)
            .with("hint", format!("a spec with `needs = \"{capability}\"` is skipped on a target that lacks this")))
    }
}

pub(super) fn unobservable(what: &str) -> Failure {
    Failure::error(format!("this target does not show {what} here, so there is no telling"))
}
