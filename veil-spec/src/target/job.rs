//! One prompt for an agent, with the settings of its step.

use super::{Capability, Site, SuppliedTool};
use crate::base::failure::{Failure, Outcome};
use crate::base::shared::Signal;
use crate::data::model::Attachment;

/// What a `chat()` or `task()` step asks of the agent.
///
/// A setting is only ever given to a target that declares the [`Capability`] for it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Job {
    /// The user's message.
    pub prompt: String,
    /// The agent that the step named, else the target's default.
    pub agent: Option<String>,
    /// Who is asking.
    pub user: Option<String>,
    /// The conversation that it belongs to.
    pub session: Session,
    /// With [`Session::Fork`]: the [last message](crate::Trace::message_id) that the fork has.
    pub fork_point: Option<String>,
    /// In a live conversation: nothing is approved in advance, and the agent's requests go to the spec.
    pub with_approvals: bool,
    /// In a live conversation: the agent waits for the spec before and after each tool.
    pub with_hooks: bool,
    /// Text to append to the agent's instructions.
    pub instructions: Option<String>,
    /// The only tools that it may use, by the target's own names.
    pub allowed_tools: Option<Vec<String>>,
    /// Tools that it may not use, by the target's own names.
    pub denied_tools: Vec<String>,
    /// A hook must block any shell command that has this text in it.
    pub blocked_command: Option<String>,
    /// A permission mode, by the target's own name for it.
    pub permission_mode: Option<String>,
    /// The most model turns that it may take.
    pub max_turns: Option<u32>,
    /// The most that it may spend, in US dollars.
    pub max_cost: Option<f64>,
    /// The model that it must ask for.
    pub model: Option<String>,
    /// Where the agent starts in the file root `env`, as a path relative to that root.
    pub working_directory: Option<String>,
    /// The reply is wanted in pieces, each reported with [`Trace::chunk_received`](crate::Trace::chunk_received).
    pub streamed: bool,
    /// The run is only to be started, and reported as [`Ending::Running`](crate::Ending::Running).
    pub in_background: bool,
    /// The message must go through the service's command line, and not over HTTP.
    pub through_cli: bool,
    /// At its turn limit a task must wait for an answer, or with `false` fail. `None` leaves it to the agent.
    pub waits_when_exhausted: Option<bool>,
    /// The files that go with the prompt. Each has its absolute path as its `reference`.
    pub attachments: Vec<Attachment>,
    pub(crate) kind: JobKind,
    pub(crate) supplied: Vec<SuppliedTool>,
    pub(crate) supply_url: Option<String>,
    pub(crate) supply_command: Option<Vec<String>>,
    pub(crate) cancel: Option<Signal>,
}

/// Which conversation a [`Job`] belongs to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Session {
    /// A new one.
    #[default]
    New,
    /// The one with this id.
    Resume(String),
    /// A new one, that starts with the past of the one with this id.
    Fork(String),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum JobKind {
    #[default]
    Chat,
    Task,
}

impl Job {
    /// Completes when the spec cancels this job, which may be never.
    pub async fn canceled(&self) {
        match &self.cancel {
            Some(signal) => signal.raised().await,
            None => std::future::pending().await,
        }
    }

    /// The URL of the MCP server, over streamable HTTP, that has the tools which the spec supplies.
    pub fn mcp_url(&self) -> Option<&str> {
        self.supply_url.as_deref()
    }

    /// A program and its arguments, which serve the same tools as [`mcp_url`](Self::mcp_url) over standard input
    /// and output. It needs no environment variable.
    pub fn mcp_command(&self) -> Option<&[String]> {
        self.supply_command.as_deref()
    }

    /// The names of the tools at [`mcp_url`](Self::mcp_url).
    pub fn supplied_tools(&self) -> impl Iterator<Item = &str> {
        self.supplied.iter().map(|tool| tool.name.as_str())
    }

    /// Whether it comes from `task()`, and not from `chat()`.
    pub fn is_task(&self) -> bool {
        self.kind == JobKind::Task
    }

    pub(crate) fn fork_after(&mut self, run: &crate::data::trace::Trace) {
        self.session = Session::Fork(run.session_id.clone().unwrap_or_default());
        self.fork_point = Some(run.message_id.clone().unwrap_or_default());
    }

    /// The same settings, for the next message of a conversation.
    pub(crate) fn continued(&self, site: &Site, session_id: Option<String>, prompt: String) -> Outcome<Self> {
        site.require(Capability::Resume)?;
        let id = session_id.ok_or_else(|| Failure::failed("the runtime gave no session id to go on with"))?;
        Ok(Self { prompt, session: Session::Resume(id), fork_point: None, attachments: Vec::new(), ..self.clone() })
    }

    pub(crate) fn supplies(&self, tool: &str) -> bool {
        self.supplied.iter().any(|supplied| supplied.name == tool)
    }

    /// What a target must be able to do, so that no setting is silently ignored.
    pub(crate) fn needs(&self) -> Vec<Capability> {
        let wanted = [
            (matches!(self.session, Session::Resume(_)), Capability::Resume),
            (matches!(self.session, Session::Fork(_)), Capability::Fork),
            (self.fork_point.is_some(), Capability::ForkPoint),
            (self.with_approvals, Capability::Approvals),
            (self.with_hooks, Capability::ToolHooks),
            (self.instructions.is_some(), Capability::Instructions),
            (self.allowed_tools.is_some(), Capability::AllowList),
            (!self.denied_tools.is_empty(), Capability::DenyList),
            (self.blocked_command.is_some(), Capability::Hook),
            (self.permission_mode.is_some(), Capability::PermissionMode),
            (self.max_turns.is_some(), Capability::TurnLimit),
            (self.max_cost.is_some(), Capability::CostLimit),
            (self.model.is_some(), Capability::ModelSwitch),
            (self.working_directory.is_some(), Capability::FileRoots),
            (!self.attachments.is_empty(), Capability::Attachments),
            (self.user.is_some(), Capability::Users),
            (self.streamed, Capability::Stream),
            (self.through_cli, Capability::Control),
            (!self.supplied.is_empty(), Capability::SuppliedTools),
            (self.cancel.is_some(), Capability::Cancel),
        ];
        wanted.into_iter().filter_map(|(wanted, capability)| wanted.then_some(capability)).collect()
    }
}
