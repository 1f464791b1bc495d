//! The two runtimes that a run works on.

use std::sync::Once;

use tokio::runtime::{Builder, Handle};

use super::signals;
use crate::data::results::{Stop, exit_code};
use crate::run::runner::{Stopper, catch_spec_panics};

/// Runs a command's work on this thread, which keeps the deadlines. Taps, clients and children get
/// a runtime of their own, so that nothing which blocks there can stop a deadline from firing.
pub(crate) fn drive(work: impl AsyncFnOnce(Handle, Stopper) -> Result<u8, String>) -> Result<u8, String> {
    let stopper = Stopper::default();
    signals::watch(stopper.clone()).map_err(cannot_start)?;
    drive_until(stopper, work)
}

/// The same in a process that is somebody else's, such as a test harness, whose signals are left alone.
pub(crate) fn drive_as_guest(work: impl AsyncFnOnce(Handle, Stopper) -> Result<u8, String>) -> Result<u8, String> {
    drive_until(Stopper::default(), work)
}

fn cannot_start(error: std::io::Error) -> String {
    format!("cannot start the runner: {error}")
}

fn drive_until(stopper: Stopper, work: impl AsyncFnOnce(Handle, Stopper) -> Result<u8, String>) -> Result<u8, String> {
    static PANIC_HOOK: Once = Once::new();
    let cores = std::thread::available_parallelism().map_or(2, usize::from).clamp(2, 16);
    let shared = Builder::new_multi_thread()
        .worker_threads(cores)
        .thread_stack_size(8 << 20)
        .enable_all()
        .build()
        .map_err(cannot_start)?;
    let scheduler = Builder::new_current_thread().enable_all().build().map_err(cannot_start)?;
    PANIC_HOOK.call_once(catch_spec_panics);
    let outcome = scheduler.block_on(work(shared.handle().clone(), stopper.clone()));
    // A thread that a spec has blocked is not waited for.
    shared.shutdown_background();
    scheduler.shutdown_background();
    match stopper.reason() {
        Some(signal @ (Stop::Interrupted | Stop::Terminated)) => Ok(exit_code(&[], Some(&signal))),
        _ => outcome,
    }
}
