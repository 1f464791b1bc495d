//! A conversation's agent: starting it, handing it what the user does, and stopping it.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures::FutureExt;
use tokio::sync::mpsc;

use super::{Live, State};
use crate::base::failure::{Failure, Outcome, panic_message};
use crate::base::shared::Background;
use crate::engine::context::Context;
use crate::engine::step::watched::halted;
use crate::target::service::Client;
use crate::target::{Capability, Job, Progress, Steer, Steering};

impl Live {
    pub(super) fn is_running(&self, state: &State) -> bool {
        state.steers.is_some() && self.progress.borrow().outcome.is_none()
    }

    pub(super) fn is_in_a_turn(&self) -> bool {
        let progress = self.progress.borrow();
        progress.is_working || progress.waiting.is_some()
    }

    /// Returns once the agent has taken the job's prompt.
    pub(super) async fn start(&self, context: &Arc<Context>, state: &mut State, job: Job) -> Outcome {
        let (sender, steers) = mpsc::unbounded_channel();
        state.steers = Some(sender);
        state.sent = 1;
        self.progress.send_modify(|progress| {
            progress.set_going();
            progress.taken = 0;
            progress.is_killed = false;
            progress.outcome = None;
        });
        let mut steering = Steering::new(steers, self.progress.clone());
        let own_context = context.clone();
        let task = tokio::spawn(async move {
            let talk = own_context.target().adapter.converse(&own_context.site, &job, &mut steering);
            let outcome = AssertUnwindSafe(talk).catch_unwind().await;
            let panicked = |panic: Box<_>| Err(Failure::failed(format!("it panicked: {}", panic_message(&*panic))));
            steering.end(outcome.unwrap_or_else(panicked));
        });
        self.progress.send_modify(|progress| progress.task = Some(Background(task)));
        self.until(context, |progress| progress.taken >= 1).await
    }

    pub(super) async fn resume(&self, context: &Arc<Context>, state: &mut State, prompt: String) -> Outcome {
        let (session_id, was_killed) = {
            let progress = self.progress.borrow();
            (progress.session_id.clone(), progress.is_killed)
        };
        if was_killed && session_id.is_none() {
            return Err(Failure::error("the agent was killed before it gave a session id, so it cannot be resumed")
                .with("hint", "this target gives the id at the end of a turn; `wait` for one turn first"));
        }
        let job = state.job.continued(&context.site, session_id, prompt)?;
        if was_killed {
            // Its next report may have a part of the turn that was killed.
            state.note_kill(context);
        }
        if let Ok(service) = Client::of(&context.site)
            && was_killed
            && !service.is_healthy().await
        {
            service.start().await?;
        }
        self.start(context, state, job).await
    }

    /// Returns once the agent has taken it.
    pub(super) async fn deliver(&self, context: &Context, state: &mut State, steer: Steer) -> Outcome {
        state.sent += 1;
        let sent = state.sent;
        // If the agent has just gone, the next wait says so.
        let _ = state.steers.as_ref().map(|steers| steers.send(steer));
        self.until(context, |progress| progress.taken >= sent).await
    }

    /// Returns once the running turn has ended.
    pub(super) async fn interrupt(&self, context: &Context, state: &mut State, steer: Steer) -> Outcome {
        let turns_before = self.progress.borrow().turns_ended;
        let was_in_a_turn = self.is_in_a_turn();
        let may_go_on = matches!(steer, Steer::InterruptWith(_)) || context.site.profile().has(Capability::Queue);
        let patience = context.patience();
        let interrupted = async {
            self.deliver(context, state, steer).await?;
            let has_ended = |progress: &Progress| {
                !was_in_a_turn || !progress.is_working || (may_go_on && progress.turns_ended > turns_before)
            };
            self.until(context, has_ended).await
        };
        let went_on = |_| Err(Failure::failed(format!("the turn went on for {patience:?} after it was interrupted")));
        tokio::time::timeout(patience, interrupted).await.unwrap_or_else(went_on)?;
        state.excuse_open_calls(context);
        Ok(())
    }

    /// Ends all of the spec's processes at once, as a power cut would.
    pub(super) async fn kill(&self, context: &Context, state: &mut State) -> Outcome {
        if !context.site.profile().is_started_by_us() {
            context.site.require(Capability::Control)?;
        }
        let mut task = None;
        self.progress.send_modify(|progress| {
            progress.is_killed = true;
            progress.is_working = false;
            progress.is_unchecked = false;
            progress.waiting = None;
            task = progress.task.take();
        });
        // First, or the agent would see its input end and have the time to tidy up.
        match Client::of(&context.site) {
            Ok(service) => service.crash().await,
            Err(_) => context.site.family.crash().await,
        }
        if let Some(mut task) = task {
            task.0.abort();
            let _ = (&mut task.0).await;
        }
        state.steers = None;
        state.note_kill(context);
        Ok(())
    }

    pub(super) async fn close(&self, context: &Context, state: &mut State) -> Outcome {
        if self.is_in_a_turn() {
            return Err(Failure::error(
                "the agent is in a turn; `wait` for its end, or `interrupt` it, before a close",
            ));
        }
        if state.steers.take().is_some() { self.until(context, |_| false).await } else { Ok(()) }
    }

    /// Waits until this holds, or the target has ended the conversation.
    pub(super) async fn until(&self, context: &Context, holds: impl Fn(&Progress) -> bool) -> Outcome {
        let tap = context.tap_if_started();
        let mut progress = self.progress.subscribe();
        let reached = async {
            let reached = progress.wait_for(|progress| holds(progress) || progress.outcome.is_some()).await;
            reached.ok().and_then(|progress| progress.outcome.clone()).unwrap_or(Ok(()))
        };
        tokio::select! {
            outcome = reached => outcome,
            failure = halted(tap.as_deref()) => Err(failure),
        }
    }
}
