//! Running a spec's own code, so that no panic or hang of it reaches the rest.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use futures::future::LocalBoxFuture;
use tokio::sync::oneshot;

use crate::base::failure::{Doing, Failure, Outcome, panic_message};
use crate::base::place::Place;
use crate::engine::context::Context;
use crate::engine::spec::Body;

/// As much as a program's main thread has, since a debug build's futures are large.
const STACK: usize = 8 * 1024 * 1024;

/// Dropping the returned future ends the spec at its next `.await`.
pub(super) async fn run(body: &Body, context: &Arc<Context>) -> Outcome {
    match body {
        Body::Steps(steps) => context.on_runtime(steps(context.clone())).await,
        Body::Function(function) => {
            let (sender, receiver) = oneshot::channel();
            let function = *function;
            let context = context.clone();
            let thread = std::thread::Builder::new().name("spec".to_owned()).stack_size(STACK);
            thread.spawn(move || on_own_thread(function, context, sender)).doing("start a thread for the spec")?;
            receiver.await.unwrap_or_else(|_| Err(Failure::error("the spec's thread ended without a result")))
        }
    }
}

fn on_own_thread(
    function: fn() -> LocalBoxFuture<'static, Outcome>,
    context: Arc<Context>,
    mut sender: oneshot::Sender<Outcome>,
) {
    context.clone().make_current();
    let mut builder = tokio::runtime::Builder::new_current_thread();
    let outcome = builder
        .enable_all()
        .on_thread_start(move || context.clone().make_current())
        .build()
        .doing("start a runtime for the spec")
        .and_then(|runtime| {
            let until_abandoned = async {
                tokio::select! {
                    outcome = async { function().await } => outcome,
                    () = sender.closed() => Ok(()),
                }
            };
            let outcome = catch_unwind(AssertUnwindSafe(|| runtime.block_on(until_abandoned)));
            runtime.shutdown_background();
            outcome.unwrap_or_else(|panic| Err(panicked(&*panic)))
        });
    let _ = sender.send(outcome);
}

/// Sends a panic on a spec's thread to its ledger, with its place, and not to the terminal. That
/// covers a panic in a task that the spec spawned and never joined.
pub(crate) fn catch_spec_panics() {
    let default = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| match Context::current() {
        Some(context) => {
            let place = panic.location().map(|at| Place {
                file: at.file().to_owned().into(),
                line: at.line(),
                column: at.column(),
            });
            context.ledger.lock().note_panic(panicked(panic.payload()), place);
        }
        None => default(panic),
    }));
}

fn panicked(payload: &(dyn std::any::Any + Send)) -> Failure {
    Failure::failed(format!("the spec panicked: {}", crate::base::text::clip(&panic_message(payload), 4000)))
}
