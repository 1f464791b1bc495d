//! A live conversation: `conversation()`, and what its user can do.

use serde_json::Value;

use super::Step;
use super::kind::{Kind, Plain, Prompted, Seen, Wait, WithRequests, WithResponse, WithRun};
use crate::data::matcher::Matcher;
use crate::data::pending::PendingKind;
use crate::engine::step::{Action, Live, Move, What};
use crate::target::{Session, Steer, SuppliedTool};
use crate::witness::check::{ToolMatch, pending};

/// Sends the agent a first message, and goes on without waiting for its reply. It has the settings of a
/// [`chat`](super::chat), and its expectations belong on a [`wait`](Conversation::wait).
///
/// ```no_run
/// # use veil_spec::prelude::*;
/// # async fn spec() -> Outcome {
/// let gate = Gate::new();
/// let talk = conversation().prompt("Write a poem.").script([say("Roses…").held_by(&gate)]).await?;
/// held_at(&gate, 1).await?;
/// talk.interrupt_with("Make it a haiku.").script([say("An old pond.")]).await?;
/// talk.wait().expect_history(once_in_order(["a poem", "a haiku"])).await?;
/// # Ok(()) }
/// ```
#[track_caller]
pub fn conversation() -> Step<Opening> {
    Conversation(Live::default()).step(What::Open(Box::default()))
}

/// A conversation whose agent runs beside the spec; from [`conversation`].
///
/// Each step but [`wait`](Self::wait) returns once the agent has taken it. Its [script](Step::script) follows the
/// turns that the model has not used yet.
#[derive(Clone)]
pub struct Conversation(Live);

/// From [`conversation`].
#[derive(Debug)]
pub enum Opening {}

impl Kind for Opening {
    type Output = Conversation;

    fn output(seen: Seen) -> Conversation {
        Conversation(if let Action::Converse(made) = seen.1 { made.conversation } else { Live::default() })
    }
}

impl Prompted for Opening {}
impl WithRun for Opening {}
impl WithRequests for Opening {}
impl WithResponse for Opening {}

impl Conversation {
    #[track_caller]
    fn step<K: Kind>(&self, what: What) -> Step<K> {
        Step::new(Action::Converse(Box::new(Move { conversation: self.0.clone(), what, script: None })))
    }

    /// Waits until the agent has nothing left to do, or asks for a decision. Unless told otherwise, it must have
    /// finished. The step sees all that happened since the last wait that found nothing pending.
    #[track_caller]
    pub fn wait(&self) -> Step<Wait> {
        self.step(What::Wait)
    }

    /// Sends a message. During a turn it is queued, which needs `queue`. After a kill or a close, the agent is
    /// started again and resumes its session.
    #[track_caller]
    pub fn send(&self, message: impl Into<String>) -> Step<Plain> {
        self.step(What::Steer(Steer::Send(message.into())))
    }

    /// Adds a message that starts no turn. Needs `add-message`.
    #[track_caller]
    pub fn add(&self, message: impl Into<String>) -> Step<Plain> {
        self.step(What::Steer(Steer::Add(message.into())))
    }

    /// Ends the running turn, as Escape does, and fails if it goes on. Needs `cancel`.
    #[track_caller]
    pub fn interrupt(&self) -> Step<Plain> {
        self.step(What::Steer(Steer::Interrupt))
    }

    /// Ends the running turn, and sends this message at once. Needs `cancel`.
    #[track_caller]
    pub fn interrupt_with(&self, message: impl Into<String>) -> Step<Plain> {
        self.step(What::Steer(Steer::InterruptWith(message.into())))
    }

    /// Lets the pending call go on, past an approval or a hook.
    #[track_caller]
    pub fn approve(&self) -> Step<Plain> {
        self.step(What::Steer(Steer::Approve(None)))
    }

    /// Lets the pending call run with these arguments in place of all its own. Needs `changed-calls`.
    #[track_caller]
    pub fn approve_with(&self, arguments: Value) -> Step<Plain> {
        self.step(What::Steer(Steer::Approve(Some(arguments))))
    }

    /// Turns down the pending call or question. The reason is passed on where the target has a way to.
    #[track_caller]
    pub fn refuse(&self, reason: impl Into<String>) -> Step<Plain> {
        self.step(What::Steer(Steer::Refuse(reason.into())))
    }

    /// Answers the agent's question, or has the hook after a tool add this for the model.
    #[track_caller]
    pub fn answer(&self, text: impl Into<String>) -> Step<Plain> {
        self.step(What::Steer(Steer::Answer(text.into())))
    }

    /// Changes the model. Needs `model-switch`.
    #[track_caller]
    pub fn set_model(&self, name: impl Into<String>) -> Step<Plain> {
        self.step(What::SetModel(name.into()))
    }

    /// Changes the permission mode. Needs `permission-mode`.
    #[track_caller]
    pub fn set_permission_mode(&self, mode: impl Into<String>) -> Step<Plain> {
        self.step(What::SetPermissionMode(mode.into()))
    }

    /// Supplies these tools in place of those before. Needs `supplied-tools`.
    #[track_caller]
    pub fn set_tools<'a>(&self, tools: impl IntoIterator<Item = &'a SuppliedTool>) -> Step<Plain> {
        self.step(What::SetTools(tools.into_iter().cloned().collect()))
    }

    /// Kills the agent and every other process of the spec, with no warning. To go on needs `resume`.
    #[track_caller]
    pub fn kill(&self) -> Step<Plain> {
        self.step(What::Kill)
    }

    /// Lets an agent that is at rest end in its own way. To go on needs `resume`.
    #[track_caller]
    pub fn close(&self) -> Step<Plain> {
        self.step(What::Close)
    }
}

impl std::fmt::Debug for Conversation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Conversation").finish_non_exhaustive()
    }
}

impl Step<Opening> {
    /// Goes on with the conversation that has this id. Needs `resume`.
    pub fn resume(self, session_id: impl Into<String>) -> Self {
        self.set(|job| job.session = Session::Resume(session_id.into()))
    }

    /// Asks for each reply in pieces. Needs `stream`.
    pub fn streamed(self) -> Self {
        self.set(|job| job.streamed = true)
    }

    /// Nothing is approved in advance: the agent's requests and questions wait for the spec. Needs `approvals`.
    pub fn with_approvals(self) -> Self {
        self.set(|job| job.with_approvals = true)
    }

    /// The agent waits for the spec before and after each tool. Needs `tool-hooks`.
    pub fn with_hooks(self) -> Self {
        self.set(|job| job.with_hooks = true)
    }
}

impl Step<Wait> {
    /// The agent waits for approval of this call (level 2).
    #[track_caller]
    pub fn expect_approval(self, call: impl Into<ToolMatch>) -> Self {
        self.ending_with(pending::call(PendingKind::Approval, call.into()))
    }

    /// The agent waits in the hook before this call (level 2).
    #[track_caller]
    pub fn expect_before_tool(self, call: impl Into<ToolMatch>) -> Self {
        self.ending_with(pending::call(PendingKind::BeforeTool, call.into()))
    }

    /// The agent waits in the hook after this call, which is also told its result (level 2).
    #[track_caller]
    pub fn expect_after_tool(self, call: impl Into<ToolMatch>) -> Self {
        self.ending_with(pending::call(PendingKind::AfterTool, call.into()))
    }

    /// The agent waits for the answer to such a question (level 2).
    #[track_caller]
    pub fn expect_question(self, wanted: impl Into<Matcher>) -> Self {
        self.ending_with(pending::question(wanted.into()))
    }

    /// The last reply came in pieces, which join to it (level 3).
    #[track_caller]
    pub fn expect_chunks_join_to_reply(self) -> Self {
        self.with(crate::witness::check::run::chunks_join())
    }
}
