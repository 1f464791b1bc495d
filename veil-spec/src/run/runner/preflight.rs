//! What is found out about a target or a model before any spec runs.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use crate::base::failure::{Failure, Outcome};
use crate::base::place::Place;
use crate::data::budget::{Budget, Meter};
use crate::data::config::Mode;
use crate::data::model::Api;
use crate::data::script::say;
use crate::engine::context::{Context, RunSetup};
use crate::engine::step::{self, Action, Prompting, StepData};
use crate::target::{ConfiguredTarget, Job};
use crate::witness::tap::Script;

const PATIENCE: Duration = Duration::from_secs(120);

/// What an agent showed of itself when it was asked to say hello.
#[derive(Default)]
pub(crate) struct Probed {
    pub(crate) api: Option<Api>,
    pub(crate) tools: BTreeSet<String>,
}

/// Fails when the target is not installed, or its server is not there.
pub(crate) async fn version(run: &RunSetup, target: &ConfiguredTarget) -> Outcome<Option<String>> {
    scripted(run, target, |context| async move { context.target().adapter.version(&context.site).await }).await
}

/// Gives the agent one scripted prompt. An agent that never calls a model has no tools.
pub(crate) async fn probe(run: &RunSetup, target: &ConfiguredTarget) -> Outcome<Probed> {
    scripted(run, target, |context| async move {
        let script = Script { turns: vec![say("Hello.").optional().repeating()], place: Place::default() };
        let job = Job { prompt: "Say hello.".to_owned(), ..Job::default() };
        let step = StepData::new(
            Action::Prompt(Box::new(Prompting { job, script: Some(script), ..Prompting::default() })),
            Place::default(),
        );
        let outcome = step::execute(&context, step, None).await;
        let exchanges = context.tap_if_started().map(|tap| tap.exchanges_from(0)).unwrap_or_default();
        let requests: Vec<_> =
            exchanges.iter().filter(|exchange| !exchange.aside).map(|exchange| &exchange.request).collect();
        // A bug that shows after the first request is for the specs to report.
        if requests.is_empty() {
            outcome?;
        }
        let tools = requests.iter().flat_map(|request| request.tool_names()).map(str::to_owned).collect();
        Ok(Probed { api: requests.first().map(|request| request.api), tools })
    })
    .await
}

/// Does some work in a scripted context of its own, whatever the run's mode, and cleans up.
pub(crate) async fn scripted<T: Send + 'static, F: Future<Output = Outcome<T>> + Send + 'static>(
    run: &RunSetup,
    target: &ConfiguredTarget,
    work: impl FnOnce(Arc<Context>) -> F,
) -> Outcome<T> {
    let run = RunSetup { mode: Mode::Scripted, meter: Meter::default(), ..run.clone() };
    let context = Context::new(Arc::new(run), Arc::new(target.clone()), Budget::default(), None);
    let outcome = tokio::time::timeout(PATIENCE, context.on_runtime(work(context.clone()))).await;
    let silent = |_| {
        Err(Failure::error(format!("no answer came within {PATIENCE:?}"))
            .with("its last output", context.site.last_output()))
    };
    let outcome = outcome.unwrap_or_else(silent);
    context.shut_down().await;
    context.release();
    outcome.map_err(|failure| Failure::error(context.site.redactor().text(&failure.to_string())))
}
