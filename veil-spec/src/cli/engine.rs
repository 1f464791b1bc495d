//! The two runtimes, and the signals that stop a run.

use std::time::Duration;

use tokio::runtime::{Builder, Handle};

use crate::data::results::{Stop, exit_code};
use crate::run::runner::{Stopper, catch_spec_panics};

/// How long a run has, after a signal, to stop its targets and write its reports.
const WINDING_UP: Duration = Duration::from_secs(20);

/// Runs a command's work on this thread, which keeps the deadlines. Taps, clients and children get
/// a runtime of their own, so that nothing which blocks there can stop a deadline from firing.
pub(super) fn drive(work: impl AsyncFnOnce(Handle, Stopper) -> Result<u8, String>) -> Result<u8, String> {
    let cannot_start = |error| format!("cannot start the runner: {error}");
    let cores = std::thread::available_parallelism().map_or(2, usize::from).clamp(2, 16);
    let shared = Builder::new_multi_thread()
        .worker_threads(cores)
        .thread_stack_size(8 << 20)
        .enable_all()
        .build()
        .map_err(cannot_start)?;
    let scheduler = Builder::new_current_thread().enable_all().build().map_err(cannot_start)?;
    let stopper = Stopper::default();
    catch_spec_panics();
    watch_for_signals(stopper.clone()).map_err(cannot_start)?;
    let outcome = scheduler.block_on(work(shared.handle().clone(), stopper.clone()));
    // A thread that a spec has blocked is not waited for.
    shared.shutdown_background();
    scheduler.shutdown_background();
    match stopper.reason() {
        Some(signal @ (Stop::Interrupted | Stop::Terminated)) => Ok(exit_code(&[], Some(&signal))),
        _ => outcome,
    }
}

/// On a thread of its own, since this one may be stuck writing to a pipe that nobody reads.
fn watch_for_signals(stopper: Stopper) -> std::io::Result<()> {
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
