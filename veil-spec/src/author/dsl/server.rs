//! A service's process and its command line.

use super::Step;
use super::kind::{Cli, Server};
use crate::data::matcher::Matcher;
use crate::engine::step::{Action, ServerAction};
use crate::witness::check::{command, value};

/// Looks whether the server answers `/health`. The first step that needs a server starts it.
///
/// ```no_run
/// # use veil_spec::prelude::*;
/// # async fn spec() -> Outcome {
/// cli(["stop"]).await?;
/// eventually(server().expect_down()).await?;
/// # Ok(()) }
/// ```
#[track_caller]
pub fn server() -> Step<Server> {
    Step::new(Action::Server(ServerAction::Look))
}

/// Starts a server that was stopped, and waits until it is healthy. Needs `control`.
///
/// ```no_run
/// # use veil_spec::prelude::*;
/// # async fn spec() -> Outcome {
/// start_server().expect_up().await?;
/// # Ok(()) }
/// ```
#[track_caller]
pub fn start_server() -> Step<Server> {
    Step::new(Action::Server(ServerAction::Start))
}

/// Stops the server and starts it again in the same workspace. Needs `control`.
///
/// ```no_run
/// # use veil_spec::prelude::*;
/// # async fn spec() -> Outcome {
/// restart_server().await?;
/// # Ok(()) }
/// ```
#[track_caller]
pub fn restart_server() -> Step<Server> {
    Step::new(Action::Server(ServerAction::Restart))
}

/// Runs the service's program, such as `veil`, in the workspace. Unless told otherwise, it must exit 0. Needs `control`.
///
/// ```no_run
/// # use veil_spec::prelude::*;
/// # async fn spec() -> Outcome {
/// cli(["agents"]).expect_output(contains("worker")).await?;
/// # Ok(()) }
/// ```
#[track_caller]
pub fn cli(arguments: impl IntoIterator<Item = impl Into<String>>) -> Step<Cli> {
    Step::new(Action::Cli { arguments: arguments.into_iter().map(Into::into).collect(), input: String::new() })
}

impl Step<Server> {
    /// It answers `/health` (level 1).
    #[track_caller]
    pub fn expect_up(self) -> Self {
        self.with(value::server_is_up(true))
    }

    /// It does not answer `/health` (level 1).
    #[track_caller]
    pub fn expect_down(self) -> Self {
        self.with(value::server_is_up(false))
    }
}

impl Step<Cli> {
    /// Pipes this text to the command.
    pub fn input(mut self, text: impl Into<String>) -> Self {
        if let Action::Cli { input, .. } = &mut self.step.action {
            *input = text.into();
        }
        self
    }

    /// The exit code matches, in place of being 0 (level 1).
    #[track_caller]
    pub fn expect_exit_code(self, wanted: impl Into<Matcher>) -> Self {
        self.ending_with(command::exit_code(wanted.into()))
    }

    /// Standard output matches (level 2).
    #[track_caller]
    pub fn expect_output(self, wanted: impl Into<Matcher>) -> Self {
        self.with(command::stdout(wanted.into()))
    }
}
