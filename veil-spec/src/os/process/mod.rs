//! Child processes that cannot outlive their spec, block it, or fill its memory.

mod bridge;
mod capture;
mod family;
mod port;
mod signal;
mod stray;
mod table;
mod watchdog;

use std::process::{ExitStatus, Stdio};
use std::time::{Duration, Instant};

use tokio::io::AsyncWriteExt;
use tokio::process::{Child, ChildStdin, ChildStdout, Command};

pub(crate) use self::bridge::{Bridge, serve_as_bridge};
pub(crate) use self::capture::Capture;
pub(crate) use self::family::Family;
pub(crate) use self::port::Port;
use self::signal::{Signal, signal, signal_group};
pub(crate) use self::stray::run_tag;
pub(crate) use self::watchdog::{arm_watchdog, serve_as_watchdog};
use crate::base::failure::{Doing, Failure, Outcome};
use crate::base::shared::{Background, Backoff};
use crate::base::{limits, text};

/// How long the rest of an interrupted group may take to end.
const GROUP_GRACE: Duration = Duration::from_secs(6);
/// How long a pipe is still read after its process has gone. Only a leftover child keeps it open.
const PIPE_GRACE: Duration = Duration::from_millis(500);

/// A running program, from [`Site::spawn`](crate::Site::spawn). It cannot outlive its spec.
pub struct Process {
    child: Child,
    pub(crate) stdout: Capture,
    pub(crate) stderr: Capture,
    id: u32,
    family: Family,
    readers: Vec<Background>,
}

/// What a program printed, and how it ended.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Output {
    /// The exit code; `None` when a signal ended it, or it is still running.
    pub code: Option<i32>,
    /// Its standard output.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
    /// Standard output passed the limit, so its end is missing.
    pub(crate) cut: bool,
    pub(crate) stderr_cut: bool,
    pub(crate) status: String,
}

impl Output {
    /// Whether it exited with 0.
    pub fn succeeded(&self) -> bool {
        self.code == Some(0)
    }

    /// How it ended, and its last words.
    pub fn summary(&self) -> String {
        format!("{}\n{}", self.status, text::last_lines(self.complaint(), 12)).trim_end().to_owned()
    }

    /// What [`summary`](Self::summary) is an excerpt of.
    pub(crate) fn whole_error(&self) -> Result<String, String> {
        if self.cut || self.stderr_cut {
            return Err(too_much());
        }
        Ok(format!("{}\n{}", self.status, self.complaint()).trim_end().to_owned())
    }

    fn complaint(&self) -> &str {
        if self.stderr.trim().is_empty() { &self.stdout } else { &self.stderr }
    }

    pub(crate) fn cut_notice(&self) -> Option<String> {
        self.cut.then(too_much)
    }

    /// For a spec, which may check either stream in any way.
    pub(crate) fn whole(self) -> Outcome<Self> {
        if self.cut || self.stderr_cut { Err(Failure::error(too_much())) } else { Ok(self) }
    }
}

fn too_much() -> String {
    format!("the program printed more than {}, so its output was cut", limits::size(limits::OUTPUT))
}

impl Process {
    /// Starts a program, gives it `input`, and closes its standard input.
    pub(crate) fn spawn(command: Command, input: &str, family: &Family) -> Outcome<Self> {
        let mut process = Self::spawn_piped(command, family)?;
        process.readers.extend(process.child.stdout.take().map(|pipe| process.stdout.drain(pipe)));
        if let Some(mut stdin) = process.child.stdin.take().filter(|_| !input.is_empty()) {
            let input = input.to_owned();
            // A program may end without reading it, which is for the checks to judge.
            tokio::spawn(async move { stdin.write_all(input.as_bytes()).await });
        }
        Ok(process)
    }

    /// Starts a program and leaves its standard input and output to the caller.
    pub(crate) fn spawn_piped(mut command: Command, family: &Family) -> Outcome<Self> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        let program = command.as_std().get_program().to_string_lossy().into_owned();
        let mut child = family.spawn(&mut command).doing(format_args!("start `{program}`"))?;
        let stdout = Capture::default();
        let stderr = Capture::default();
        let readers = child.stderr.take().map(|pipe| stderr.drain(pipe)).into_iter().collect();
        Ok(Self { id: child.id().unwrap_or_default(), child, stdout, stderr, family: family.clone(), readers })
    }

    /// Waits for the program to end. What it left running lives on until the spec ends.
    pub async fn finish(&mut self) -> Outcome<Output> {
        let status = self.child.wait().await.doing("wait for a child process")?;
        let drained = futures::future::join_all(
            self.readers.iter_mut().filter(|reader| !reader.0.is_finished()).map(|reader| &mut reader.0),
        );
        let _ = tokio::time::timeout(PIPE_GRACE, drained).await;
        self.family.keep_draining(std::mem::take(&mut self.readers));
        self.family.forget_if_empty(self.id);
        Ok(self.output(Some(status)))
    }

    /// Its standard input and output, once, if it came from [`Site::spawn_piped`](crate::Site::spawn_piped).
    pub fn take_pipes(&mut self) -> Option<(ChildStdin, ChildStdout)> {
        self.child.stdin.take().zip(self.child.stdout.take())
    }

    /// Completes when the program has ended. Unlike [`finish`](Self::finish), it can be raced in a `select!`.
    pub async fn ended(&mut self) {
        let _ = self.child.wait().await;
    }

    /// How the program ended, if it has.
    pub(crate) fn status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().ok().flatten()
    }

    /// What it has printed so far.
    pub(crate) fn output(&self, status: Option<ExitStatus>) -> Output {
        Output {
            code: status.and_then(|status| status.code()),
            stdout: self.stdout.text(),
            stderr: self.stderr.text(),
            cut: self.stdout.is_cut(),
            stderr_cut: self.stderr.is_cut(),
            status: status.map_or_else(|| "still running".to_owned(), |status| status.to_string()),
        }
    }

    /// Sends the program alone what Ctrl-C would, so that stopping its children is left to it.
    pub fn interrupt(&mut self) {
        if self.status().is_none() {
            signal(self.id, Signal::Interrupt);
        }
    }

    /// Sends the program and its process group what Ctrl-C would, as a terminal does, and gives them time to end.
    /// A launcher can end well before the child that does its work.
    pub async fn interrupt_group(&mut self) {
        if self.status().is_some() {
            return;
        }
        signal_group(self.id, Signal::Interrupt);
        self.ended().await;
        let began = Instant::now();
        let mut backoff = Backoff::new();
        while signal::group_exists(self.id) && began.elapsed() < GROUP_GRACE {
            backoff.pause().await;
        }
    }

    /// Ends the program alone, at once.
    pub fn kill(&mut self) {
        let _ = self.child.start_kill();
    }

    /// The program and all that it has started so far.
    #[cfg(feature = "acp")]
    pub(crate) fn with_descendants(&self) -> stray::Snapshot {
        stray::Snapshot::of_group(self.id)
    }

    /// Asks the program's group to end, and insists after `patience`.
    pub async fn stop(&mut self, patience: Duration) -> Outcome<Output> {
        if self.status().is_none() {
            signal_group(self.id, Signal::Terminate);
            if tokio::time::timeout(patience, self.child.wait()).await.is_err() {
                signal_group(self.id, Signal::Kill);
                let _ = self.child.start_kill();
            }
        }
        self.finish().await
    }
}

/// Finds a program on `PATH`, or as a path. The error says how to fix it.
pub(crate) fn find_program(program: &str) -> Outcome<std::path::PathBuf> {
    which::which(program).map_err(|_| {
        let place =
            if program.contains(std::path::is_separator) { "is not an executable file" } else { "is not on PATH" };
        Failure::error(format!(
            "the program `{program}` {place}; install it, or set the target's `command` in veil-spec.toml"
        ))
    })
}
