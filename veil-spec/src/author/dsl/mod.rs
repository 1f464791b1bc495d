//! The builders that specs are written with. Each only makes a step; awaiting it runs the step.

mod agent;
mod conversation;
mod expect;
mod files;
mod findings;
mod http;
pub mod kind;
mod memory;
mod model;
mod own;
mod prompt_snapshot;
mod run;
mod server;
mod server_info;
mod stub;
mod supply;
mod tools;
mod typed;

use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;

pub use self::agent::*;
pub use self::conversation::{Conversation, Opening, conversation};
pub use self::files::*;
pub use self::http::*;
use self::kind::{Kind, Observation, Seen};
pub use self::memory::*;
pub use self::model::*;
pub use self::own::skip;
pub use self::run::Run;
pub use self::server::*;
pub use self::server_info::ServerInfo;
pub use self::stub::*;
pub use self::supply::*;
use crate::base::failure::{Failure, Outcome};
use crate::base::place::Place;
use crate::data::matcher::Matcher;
use crate::data::script::{Asker, Turn};
use crate::engine::context::Context;
use crate::engine::step::{self, Action, Agent, OwnAction};
use crate::target::Capability;
use crate::witness::check::{Check, Question, Rubric, proves_nothing};
use crate::witness::tap::Script;

/// One step of a spec: something to do, and what must then hold.
///
/// Awaiting it runs it, and gives what it saw. The [kind](crate::kind) decides which expectations
/// it has. A step that is built and never awaited fails its spec, and so does one whose failure
/// is not passed on with `?`.
///
/// A step finds its spec through its thread, so it works under `join!` and `tokio::spawn`, and
/// not on a thread that the spec starts itself.
///
/// ```no_run
/// # use veil_spec::prelude::*;
/// # async fn spec() -> Outcome {
/// get("/status").named("the server is idle").expect_status(200).expect_field("@task_count", 0).await?;
/// # Ok(()) }
/// ```
#[must_use = "a step does nothing until it is awaited: add `.await?`"]
pub struct Step<K> {
    step: step::StepData,
    /// The spec that it was built in, and its entry in that spec's ledger.
    built: Option<(Arc<Context>, usize)>,
    kind: PhantomData<fn() -> K>,
}

impl<K: Kind> Step<K> {
    #[track_caller]
    pub(crate) fn new(action: Action) -> Self {
        Self::in_context(action, Context::current())
    }

    #[track_caller]
    pub(crate) fn in_context(action: Action, context: Option<Arc<Context>>) -> Self {
        let place = Place::caller();
        let built = context.map(|context| {
            let entry = context.ledger.lock().build(place.clone());
            (context, entry)
        });
        Self { step: step::StepData::new(action, place), built, kind: PhantomData }
    }

    /// The step is an error on a target that lacks this.
    pub(crate) fn needing(mut self, capability: Capability) -> Self {
        self.step.needs.push(capability);
        self
    }

    /// Changes an action that an adapter brought.
    pub(crate) fn set_own<A: OwnAction + Clone>(mut self, change: impl FnOnce(&mut A)) -> Self {
        if let Action::Own(own) = &self.step.action
            && let Some(mut own) = (&**own as &dyn std::any::Any).downcast_ref::<A>().cloned()
        {
            change(&mut own);
            self.step.action = Action::own(own);
        }
        self
    }

    pub(crate) fn with(mut self, check: Check) -> Self {
        self.step.checks.push(check);
        self
    }

    /// Adds a check that says how the action must end, in place of the assumed success.
    fn ending_with(mut self, check: Check) -> Self {
        self.step.expects_ending = true;
        self.with(check)
    }

    /// Gives the step a name of your own in the reports.
    pub fn named(mut self, name: impl Into<String>) -> Self {
        self.step.name = Some(name.into());
        self
    }

    /// What the model does for another agent, such as a sub-agent or a daemon.
    ///
    /// Each conversation of that agent starts the script anew, from now until the spec ends.
    #[track_caller]
    pub fn script_for(self, agent: impl Into<String>, turns: impl IntoIterator<Item = Turn>) -> Self {
        self.script_of(Agent::Named(agent.into()), turns)
    }

    /// What the model does for the agent that sends such requests, in a program that has several. It comes
    /// before any other script, and lasts as [`script_for`](Self::script_for) does. See [`Asker`].
    #[track_caller]
    pub fn script_when(self, asker: Asker, turns: impl IntoIterator<Item = Turn>) -> Self {
        self.script_of(Agent::Described(asker), turns)
    }

    #[track_caller]
    fn script_of(mut self, agent: Agent, turns: impl IntoIterator<Item = Turn>) -> Self {
        self.step.other_scripts.push((agent, Script { turns: turns.into_iter().collect(), place: Place::caller() }));
        self
    }

    /// What the scripted model does, one turn per request. Every turn must be used, and a request
    /// with no turn fails the step. A live model or a recording takes the script's place.
    ///
    /// On a step that is no chat or task, turns that are left wait for work in the background until the spec ends.
    #[track_caller]
    pub fn script(mut self, turns: impl IntoIterator<Item = Turn>) -> Self {
        self.step.add_turns(Script { turns: turns.into_iter().collect(), place: Place::caller() });
        self
    }

    /// A check of your own on what the step saw. `level` is the depth of the evidence that it
    /// looks at, from 1 to 4; an `Err` says what was received instead.
    ///
    /// ```no_run
    /// # use veil_spec::prelude::*;
    /// # async fn spec() -> Outcome {
    /// chat()
    ///     .prompt("Name a colour.")
    ///     .check("the reply is one word", 2, |run| match run.reply().split_whitespace().count() {
    ///         1 => Ok(()),
    ///         words => Err(format!("{words} words")),
    ///     })
    ///     .await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn check(
        self,
        name: impl Into<String>,
        level: u8,
        test: impl Fn(&K::Output) -> Result<(), String> + Send + Sync + 'static,
    ) -> Self {
        let action = self.step.action.clone();
        self.with(Check::new(name, level.clamp(1, 4), move |evidence| {
            if !(1..=4).contains(&level) {
                return Err(proves_nothing(&format!(
                    "its level is {level}; a check of your own has a level from 1 to 4"
                )));
            }
            if matches!(action, Action::ModelRequests(_)) {
                evidence.exchanges()?;
            }
            if let Some(why) = evidence.run.as_ref().and_then(|run| run.trace.cut.clone()) {
                return Err(Failure::error(why));
            }
            test(&K::output(Seen(evidence.clone(), action.clone()))).map_err(Failure::received)
        }))
    }

    /// Asks the configured judge whether this holds of what the step saw (level 5).
    ///
    /// The judge is asked last, and only if every other check held. Without one, this is skipped.
    #[track_caller]
    pub fn judge(self, criterion: impl Into<String>) -> Self {
        self.with(Check::judged(Question::Criterion(criterion.into())))
    }

    /// Has the configured judge score what the step saw (level 5).
    #[track_caller]
    pub fn rubric(self, rubric: Rubric) -> Self {
        self.with(Check::judged(Question::Rubric(rubric)))
    }
}

impl<K: Observation> Step<K> {
    /// Repeats the step until its expectations hold, for this long at most.
    pub fn within(mut self, patience: Duration) -> Self {
        self.step.patience = Some(Some(patience));
        self
    }
}

impl<K: Kind> IntoFuture for Step<K> {
    type Output = Outcome<K::Output>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async move {
            let outside =
                || Failure::error("a step runs only inside a `#[veil_spec]` function, on that function's thread");
            let (context, entry) = match self.built {
                Some((context, entry)) => (context, Some(entry)),
                None => (Context::current().ok_or_else(outside)?, None),
            };
            let action = self.step.action.clone();
            Ok(K::output(Seen(step::execute(&context, self.step, entry).await?, action)))
        })
    }
}

/// Repeats a step until its expectations hold: for 10 seconds, or 2 minutes with a live model.
///
/// ```no_run
/// # use veil_spec::prelude::*;
/// # async fn spec() -> Outcome {
/// eventually(file("report.txt").expect(contains("done"))).await?;
/// # Ok(()) }
/// ```
pub fn eventually<K: Observation>(mut step: Step<K>) -> Step<K> {
    step.step.patience.get_or_insert(None);
    step
}

/// A word that no earlier run, and no model, has seen, such as `MEMORY_k3f9x2ab`.
///
/// Put it in a file or a memory and expect it in a reply: nothing can pass by guessing it.
pub fn marker(prefix: &str) -> String {
    let marker = format!("{prefix}_{}", crate::base::text::random(8));
    Context::current().inspect(|context| context.volatile.add("marker", &marker));
    marker
}

/// Checks a value that the spec worked out from earlier steps (level 2, unless [`Step::level`] says otherwise).
///
/// ```no_run
/// # use veil_spec::prelude::*;
/// # async fn spec() -> Outcome {
/// let costs: Vec<f64> = get("/sessions").await?.field("@sessions[*].cost")?;
/// verify("the total cost", costs.iter().sum::<f64>(), at_most(0.05)).await?;
/// # Ok(()) }
/// ```
#[track_caller]
pub fn verify(
    label: impl Into<String>,
    value: impl Into<serde_json::Value>,
    wanted: impl Into<Matcher>,
) -> Step<kind::Plain> {
    Step::new(Action::Value { label: label.into(), value: value.into() }).with(crate::witness::check::value::matches(
        "it",
        2,
        "",
        wanted.into(),
    ))
}
