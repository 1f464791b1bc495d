//! Giving an agent a prompt: `chat()` and `task()`.

use super::kind::{Chat, Plain, Prompted, Task};
use super::{Run, Step};
use crate::engine::step::{Action, Prompting};
use crate::target::{Job, JobKind, Session};

/// Sends the agent a message, and waits for its reply. Unless told otherwise, it must finish.
///
/// ```no_run
/// # use veil_spec::prelude::*;
/// # async fn spec() -> Outcome {
/// let first = chat().prompt("My name is Ada.").script([say("Hello.")]).await?;
/// chat()
///     .resume(first.session_id()?)
///     .prompt("Who am I?")
///     .script([quote_earlier_line("My name")])
///     .expect_reply(contains("Ada"))
///     .await?;
/// # Ok(()) }
/// ```
#[track_caller]
pub fn chat() -> Step<Chat> {
    Step::new(Action::Prompt(Box::default()))
}

/// Gives the agent a job, and waits for its end. Unless told otherwise, it must finish.
///
/// On a target that has no tasks of its own, it is a new conversation.
///
/// ```no_run
/// # use veil_spec::prelude::*;
/// # async fn spec() -> Outcome {
/// task()
///     .prompt("Write 42 to answer.txt.")
///     .script([call("bash", json!({ "command": "echo $((6*7)) > answer.txt" })), say("Done.")])
///     .expect_tool("bash")
///     .expect_file("answer.txt", "42\n")
///     .await?;
/// # Ok(()) }
/// ```
#[track_caller]
pub fn task() -> Step<Task> {
    Step::new(Action::Prompt(Box::new(Prompting {
        job: Job { kind: JobKind::Task, ..Job::default() },
        ..Prompting::default()
    })))
}

/// Empties a conversation, and keeps its id.
///
/// ```no_run
/// # use veil_spec::prelude::*;
/// # async fn spec(first: Run) -> Outcome {
/// reset_session(first.session_id()?).await?;
/// # Ok(()) }
/// ```
#[track_caller]
pub fn reset_session(id: impl Into<String>) -> Step<Plain> {
    Step::new(Action::ResetSession(id.into()))
}

impl<K: Prompted> Step<K> {
    pub(super) fn set_run(mut self, change: impl FnOnce(&mut Prompting)) -> Self {
        if let Some(run) = self.step.action.prompting() {
            change(run);
        }
        self
    }

    pub(crate) fn set(self, change: impl FnOnce(&mut Job)) -> Self {
        self.set_run(|run| change(&mut run.job))
    }

    /// The agent to ask, in place of the target's default.
    pub fn agent(self, name: impl Into<String>) -> Self {
        self.set(|job| job.agent = Some(name.into()))
    }

    /// Asks as this user. Needs `users`.
    pub fn as_user(self, name: impl Into<String>) -> Self {
        self.set(|job| job.user = Some(name.into()))
    }

    /// The user's message. Write it so that a live model could follow it.
    pub fn prompt(self, prompt: impl Into<String>) -> Self {
        self.set(|job| job.prompt = prompt.into())
    }

    /// Gives the prompt a file, whose name's ending says what it is. Needs `attachments`.
    pub fn attach(self, name: impl Into<String>, content: impl AsRef<[u8]>) -> Self {
        self.set_run(|run| run.attachments.push((name.into(), content.as_ref().into())))
    }

    /// Appends to the agent's instructions. Needs `instructions`.
    pub fn append_instructions(self, text: impl Into<String>) -> Self {
        self.set(|job| job.instructions = Some(text.into()))
    }

    /// The agent may use only these tools. Needs `allow-list`.
    pub fn allow_tools(self, tools: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.set(|job| job.allowed_tools.get_or_insert_default().extend(tools.into_iter().map(Into::into)))
    }

    /// The agent may not use these tools. Needs `deny-list`.
    pub fn deny_tools(self, tools: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.set(|job| job.denied_tools.extend(tools.into_iter().map(Into::into)))
    }

    /// Installs a pre-tool hook that blocks any shell command with this text in it. Needs `hook`.
    pub fn block_command(self, containing: impl Into<String>) -> Self {
        self.set(|job| job.blocked_command = Some(containing.into()))
    }

    /// Sets a permission mode, by the target's own name for it. Needs `permission-mode`.
    pub fn permission_mode(self, mode: impl Into<String>) -> Self {
        self.set(|job| job.permission_mode = Some(mode.into()))
    }

    /// Tells the agent to stop after this many model turns. Needs `turn-limit`.
    pub fn max_turns(self, turns: u32) -> Self {
        self.set(|job| job.max_turns = Some(turns))
    }

    /// Tells the agent to stop after spending this many US dollars. Needs `cost-limit`.
    pub fn max_cost(self, dollars: f64) -> Self {
        self.set(|job| job.max_cost = Some(dollars))
    }

    /// Tells the agent which model to ask for. Needs `model-switch`.
    pub fn model(self, name: impl Into<String>) -> Self {
        self.set(|job| job.model = Some(name.into()))
    }

    /// Cancels the run once this file is in the workspace; it must then end as cancelled. Needs `cancel`.
    pub fn cancel_when_file_exists(self, path: impl Into<String>) -> Self {
        self.set_run(|run| run.cancel_on_file = Some(path.into()))
    }

    /// When the run has ended, none of the processes that it started is left (level 4; skipped on Windows).
    #[track_caller]
    pub fn expect_nothing_left_running(self) -> Self {
        self.set_run(|run| run.looks_for_processes = true).with(crate::witness::check::file::nothing_left_running())
    }
}

impl Step<Chat> {
    /// Continues the conversation with this id. Needs `resume`.
    pub fn resume(self, session_id: impl Into<String>) -> Self {
        self.set(|job| job.session = Session::Resume(session_id.into()))
    }

    /// Starts a new conversation with the past of this one. Needs `fork`.
    pub fn fork(self, session_id: impl Into<String>) -> Self {
        self.set(|job| job.session = Session::Fork(session_id.into()))
    }

    /// Starts a new conversation with the past of another, up to the end of this run. Needs `fork-point`.
    pub fn fork_after(self, run: &Run) -> Self {
        self.set(|job| job.fork_after(run.trace()))
    }

    /// Asks for the reply in pieces. Needs `stream`.
    pub fn streamed(self) -> Self {
        self.set(|job| job.streamed = true)
    }

    /// Sends the message through the service's command line, in place of its HTTP route. Needs `control`.
    pub fn through_cli(self) -> Self {
        self.set(|job| job.through_cli = true)
    }

    /// The reply came in pieces, which join to it (level 3).
    #[track_caller]
    pub fn expect_chunks_join_to_reply(self) -> Self {
        self.with(crate::witness::check::run::chunks_join())
    }
}
