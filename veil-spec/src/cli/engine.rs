//! The two runtimes, and the signals that stop a run.

use tokio::runtime::{Builder, Handle};

use crate::outcome::Stop;
use crate::runner::{Stopper, catch_spec_panics};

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
    let outcome = scheduler.block_on(async {
        let mut signals = Signals::listen().map_err(cannot_start)?;
        let told = stopper.clone();
        tokio::spawn(async move {
            told.interrupt(signals.next().await);
            // The watchdog cleans up after a second signal.
            std::process::exit(crate::outcome::exit_code(&[], Some(&signals.next().await)).into());
        });
        work(shared.handle().clone(), stopper.clone()).await
    });
    // A thread that a spec has blocked is not waited for.
    shared.shutdown_background();
    scheduler.shutdown_background();
    match stopper.reason() {
        Some(signal @ (Stop::Interrupted | Stop::Terminated)) => Ok(crate::outcome::exit_code(&[], Some(&signal))),
        _ => outcome,
    }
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
