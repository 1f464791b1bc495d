//! What is found out about a target or a model before any spec runs.

use std::sync::Arc;

use crate::base::failure::{Failure, Outcome};
use crate::data::budget::{Budget, Meter};
use crate::data::config::Mode;
use crate::engine::context::{Context, RunSetup};
use crate::target::ConfiguredTarget;

/// Fails when the target is not installed, or its server is not there.
pub(crate) async fn version(run: &RunSetup, target: &ConfiguredTarget) -> Outcome<Option<String>> {
    scripted(run, target, |context| async move { context.target().adapter.version(&context.site).await }).await
}

/// Does some work in a scripted context of its own, whatever the run's mode, and cleans up.
pub(crate) async fn scripted<T: Send + 'static, F: Future<Output = Outcome<T>> + Send + 'static>(
    run: &RunSetup,
    target: &ConfiguredTarget,
    work: impl FnOnce(Arc<Context>) -> F,
) -> Outcome<T> {
    let patience = run.probe_timeout;
    let run = RunSetup { mode: Mode::Scripted, meter: Meter::default(), ..run.clone() };
    let context = Context::new(Arc::new(run), Arc::new(target.clone()), Budget::default(), None);
    let outcome = tokio::time::timeout(patience, context.on_runtime(work(context.clone()))).await;
    let silent = |_| {
        Err(Failure::error(format!("no answer came within {patience:?}"))
            .with("its last output", context.site.last_output()))
    };
    let outcome = outcome.unwrap_or_else(silent);
    context.shut_down().await;
    context.release();
    outcome.map_err(|failure| Failure::error(context.site.redactor().text(&failure.to_string())))
}
