//! What a wait sees: all that happened since the agent last finished its work.

use std::time::Instant;

use super::{Live, State, decision};
use crate::base::failure::{Failure, Outcome};
use crate::data::model::Exchange;
use crate::data::trace::{Ending, Trace};
use crate::engine::context::Context;
use crate::engine::step::watch::{self, Start};
use crate::engine::step::watched::Watched;
use crate::engine::step::{Acted, StepData};
use crate::engine::stubs::Stubs;
use crate::engine::supply::Supply;
use crate::target::Capability;
use crate::witness::check::{Steered, unanswered_calls};
use crate::witness::tap::{Claim, Script};

/// What a trace cannot show once the process that kept it has been killed.
const LOST_IN_A_KILL: [Capability; 6] = [
    Capability::ToolEvents,
    Capability::Denials,
    Capability::ExactEvents,
    Capability::ExactHistory,
    Capability::Usage,
    Capability::Cost,
];

/// From the step that sets an agent going to the wait that finds it with nothing left to do or to ask.
pub(super) struct Stretch {
    watched: Watched,
    start: Start,
    has_a_kill: bool,
    pub(super) steered: Steered,
}

impl State {
    /// Begins a stretch, or adds turns to the script of the one that is open.
    pub(super) fn extend_stretch(
        &mut self,
        context: &Context,
        message: Option<&str>,
        script: Option<Script>,
        start: Start,
    ) -> Outcome {
        if let Some(stretch) = &mut self.stretch {
            stretch.watched.extend(context, message, script);
            if let Some(message) = message {
                stretch.steered.later_messages.push((message.to_owned(), Instant::now()));
            }
            return Ok(());
        }
        let claim = Claim {
            agent: self.job.agent.clone().unwrap_or_default(),
            prompt: message.map(str::to_owned),
            script,
            ..self.claim.clone()
        };
        let watched = Watched::begin(context, claim)?;
        self.stretch = Some(Stretch { watched, start, has_a_kill: false, steered: Steered::default() });
        Ok(())
    }

    pub(super) fn exchanges(&self, context: &Context) -> Vec<Exchange> {
        self.stretch.as_ref().map(|stretch| stretch.watched.exchanges(context)).unwrap_or_default()
    }

    pub(super) fn excuse_open_calls(&mut self, context: &Context) {
        let open = unanswered_calls(&self.exchanges(context));
        if let Some(stretch) = &mut self.stretch {
            stretch.steered.broken_off.extend(open.into_iter().map(|call| call.id));
        }
    }

    pub(super) fn note_kill(&mut self, context: &Context) {
        self.excuse_open_calls(context);
        if let Some(stretch) = &mut self.stretch {
            stretch.has_a_kill = true;
        }
    }
}

impl Live {
    pub(super) async fn wait(&self, context: &Context, step: &StepData) -> Outcome<Acted> {
        self.until(context, |progress| !progress.is_working).await?;
        let state = &mut *self.state.lock().await;
        state.supplies.iter().try_for_each(Supply::verify)?;
        let mut trace = self.collect();
        trace.pending = trace.pending.map(|pending| decision::portable(context, state, pending));
        let nothing_new = || Failure::error("nothing has happened in this conversation since the last wait");
        let stretch = state.stretch.as_ref().ok_or_else(nothing_new)?;
        if stretch.has_a_kill {
            trace.lacks.extend(LOST_IN_A_KILL.map(Capability::name));
        }
        let goes_on = trace.pending.is_some();
        let mut acted = stretch.watched.conclude(context, trace, goes_on).await?;
        let evidence = &mut acted.evidence;
        watch::gather(context, step, stretch.start, evidence);
        evidence.stubs = Stubs::evidence(&context.site, Some(stretch.watched.began));
        evidence.steered.clone_from(&stretch.steered);
        evidence.known_tools.extend(state.supplied_names.iter().cloned());
        if !goes_on {
            state.stretch = None;
        }
        Ok(acted)
    }

    /// The stretch's turns as one. They are kept for the next wait while the agent waits in one of them.
    fn collect(&self) -> Trace {
        let mut trace = Trace::default();
        self.progress.send_modify(|progress| {
            progress.is_unchecked = false;
            trace = match progress.waiting.clone() {
                Some((pending, so_far)) => {
                    Trace { ending: Ending::Waiting, pending: Some(pending), ..so_far }.after(progress.trace.clone())
                }
                None if progress.is_killed => Trace::failed("it was killed").after(progress.trace.take()),
                None => progress.trace.take().unwrap_or_else(|| Trace {
                    lacks: [Capability::Usage, Capability::ExactHistory].map(Capability::name).into(),
                    ..Trace::default()
                }),
            };
            trace.session_id.clone_from(&progress.session_id);
        });
        trace
    }
}
