//! The two runtimes that a run works on.

use tokio::runtime::{Builder, Handle};

use super::signals;
use crate::data::results::{Stop, exit_code};
use crate::run::runner::{Stopper, catch_spec_panics};

/// Runs a command's work on this thread, which keeps the deadlines. Taps, clients and children get
/// a runtime of their own, so that nothing which blocks there can stop a deadline from firing.
pub(crate) fn drive(work: impl AsyncFnOnce(Handle, Stopper) -> Result<u8, String>) -> Result<u8, String> {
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
    signals::watch(stopper.clone()).map_err(cannot_start)?;
    let outcome = scheduler.block_on(work(shared.handle().clone(), stopper.clone()));
    // A thread that a spec has blocked is not waited for.
    shared.shutdown_background();
    scheduler.shutdown_background();
    match stopper.reason() {
        Some(signal @ (Stop::Interrupted | Stop::Terminated)) => Ok(exit_code(&[], Some(&signal))),
        _ => outcome,
    }
}
