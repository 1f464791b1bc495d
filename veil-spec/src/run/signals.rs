//! The signals that stop a run.

use std::time::Duration;

use tokio::runtime::Builder;

use super::runner::Stopper;
use crate::data::results::{Stop, exit_code};

/// How long a run has, after a signal, to stop its targets and write its reports.
const WINDING_UP: Duration = Duration::from_secs(20);

/// On a thread of its own, since this one may be stuck writing to a pipe that nobody reads.
pub(super) fn watch(stopper: Stopper) -> std::io::Result<()> {
    let runtime = Builder::new_current_thread().enable_all().build()?;
    let mut signals = runtime.block_on(async { Signals::listen() })?;
    let watch = async move {
        let first = signals.next().await;
        stopper.interrupt(first.clone());
        let last = tokio::time::timeout(WINDING_UP, signals.next()).await.unwrap_or(first);
        // The watchdog cleans up.
        std::process::exit(exit_code(&[], Some(&last)).into());
    };
    std::thread::Builder::new().spawn(move || runtime.block_on(watch)).map(drop)
}

#[cfg(unix)]
struct Signals([tokio::signal::unix::Signal; 2]);

#[cfg(unix)]
impl Signals {
    fn listen() -> std::io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self([signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]))
    }

    async fn next(&mut self) -> Stop {
        let [interrupt, terminate] = &mut self.0;
        tokio::select! {
            _ = interrupt.recv() => Stop::Interrupted,
            _ = terminate.recv() => Stop::Terminated,
        }
    }
}

#[cfg(not(unix))]
struct Signals;

#[cfg(not(unix))]
impl Signals {
    fn listen() -> std::io::Result<Self> {
        Ok(Self)
    }

    async fn next(&mut self) -> Stop {
        let _ = tokio::signal::ctrl_c().await;
        Stop::Interrupted
    }
}
