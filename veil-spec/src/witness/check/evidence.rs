//! What one step saw, from each of the three witnesses.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::base::failure::{Failure, Outcome};
use crate::data::model::{Exchange, ModelReply, SideExchange};
use crate::data::response::Response;
use crate::data::trace::{Ending, ToolCall, Trace};
use crate::os::process::Output;
use crate::os::workspace::Workspace;
use crate::target::Capability;

/// By each stub's variable: the requests that it got, or why it could not have got any.
pub(crate) type StubEvidence = BTreeMap<String, Outcome<Vec<Value>>>;

/// A step fills in the parts that it has.
#[derive(Clone, Default)]
pub(crate) struct Evidence {
    pub(crate) response: Option<Response>,
    pub(crate) run: Option<RunEvidence>,
    /// What the step's own agent sent to its model; `None` when there is no tap.
    pub(crate) exchanges: Option<Vec<Exchange>>,
    /// What other agents sent in the meantime.
    pub(crate) others: Vec<Exchange>,
    /// The requests beside the conversations, such as for a title.
    pub(crate) asides: Vec<Exchange>,
    /// The requests to the tap's other routes, such as for embeddings.
    pub(crate) side_exchanges: Vec<SideExchange>,
    /// The calls that the model made in earlier steps, and that had no result when this one began.
    pub(crate) carried_calls: Vec<ToolCall>,
    /// The tools that the target maps, the step names, or an earlier request offered.
    pub(crate) known_tools: BTreeSet<String>,
    /// Those that the target lists. They are the same for every step, and so are shared.
    pub(crate) tools_of_target: Arc<BTreeSet<String>>,
    /// The tools, and the ids of single calls, that are declared to get no result.
    pub(crate) without_result: HashSet<String>,
    pub(crate) steered: Steered,
    /// The step saw all of its agent's work, though it is no chat or task.
    pub(crate) is_over: bool,
    /// A negation may pass over an attachment that is not text.
    pub(crate) ignores_attachments: bool,
    pub(crate) workspace: Option<Arc<Workspace>>,
    pub(crate) stubs: StubEvidence,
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
    /// What the spec put in this agent's memory.
    pub(crate) memory: Vec<String>,
    /// The step did not see the run start, so its time and its file changes are unknown.
    pub(crate) is_followed: bool,
    /// The exchanges may include those of another task.
    pub(crate) is_ambiguous: bool,
    /// The commands that were still running afterwards, where that was looked for and can be told.
    pub(crate) left_running: Option<Vec<String>>,
}

/// What the user did in the midst of a conversation. Calls are known by their ids.
#[derive(Clone, Default)]
pub(crate) struct Steered {
    /// The calls that were open at a refusal, an interrupt or a kill. An agent may leave them without a result.
    pub(crate) broken_off: HashSet<String>,
    pub(crate) refused: HashSet<String>,
    /// The arguments with which a call was approved, in place of its own.
    pub(crate) changed: HashMap<String, Value>,
    /// Each message after the one that set the agent going, and when it was sent.
    pub(crate) later_messages: Vec<(String, Instant)>,
    /// What the agent waited for each time, and what the user decided, in words.
    pub(crate) decisions: Vec<(String, String)>,
}

impl Evidence {
    pub(super) fn is_known_tool(&self, name: &str) -> bool {
        self.known_tools.contains(name) || self.tools_of_target.contains(name)
    }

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

    /// The whole replies that the step's own agent got.
    pub(super) fn replies(&self) -> impl DoubleEndedIterator<Item = &ModelReply> {
        self.exchanges.iter().flatten().filter_map(|exchange| exchange.reply.as_deref())
    }

    /// The requests of the step's own agent and of all the others, in the order in which they came.
    pub(super) fn all_exchanges(&self) -> Vec<&Exchange> {
        let mut all: Vec<_> = self.exchanges.iter().flatten().chain(&self.others).collect();
        all.sort_by_key(|exchange| exchange.at);
        all
    }

    /// Without the requests of this kind that got no reply, and were followed by another. No model acted on those.
    pub(super) fn without_unheard(&self, is_meant: impl Fn(&Exchange) -> bool) -> Self {
        let mut heard = self.clone();
        let last = self.exchanges.as_ref().map_or(0, Vec::len);
        let is_kept = |(index, exchange): &(usize, Exchange)| {
            exchange.reply.is_some() || index + 1 == last || !is_meant(exchange)
        };
        heard.exchanges = heard
            .exchanges
            .map(|all| all.into_iter().enumerate().filter(is_kept).map(|(_, exchange)| exchange).collect());
        heard
    }

    /// What reached a model, as against what was sent and turned down.
    pub(super) fn as_heard(&self) -> Self {
        self.without_unheard(|exchange| exchange.breakage.is_some())
    }

    pub(super) fn shows(&self, capability: Capability) -> bool {
        self.run.as_ref().is_some_and(|run| run.shows.contains(&capability))
    }

    pub(super) fn ending(&self) -> Option<Ending> {
        self.run.as_ref().map(|run| run.trace.ending)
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
