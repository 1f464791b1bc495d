//! The line between a spec and a target during a live conversation.

use serde_json::Value;
use tokio::sync::{mpsc, watch};

use super::{Job, Site};
use crate::base::failure::{Failure, Outcome};
use crate::base::shared::{Background, Shared};
use crate::data::pending::Pending;
use crate::data::trace::Trace;

/// What the user of a live conversation does.
///
/// One is only ever given to a target that declares the [`Capability`](super::Capability) for it, and a decision
/// only when it fits what the agent [waits for](Steering::waits_for).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Steer {
    /// A message. It starts a turn, or is queued if one is running.
    Send(String),
    /// A message that starts no turn. An agent that was at rest [rests](Steering::rests) again once it has it.
    Add(String),
    /// Ends the running turn, if there is one. What it waits for is withdrawn.
    Interrupt,
    /// Interrupts, and then sends this message.
    InterruptWith(String),
    /// The settings from now on. The model, the permission mode or the supplied tools differ from those before.
    Change(Box<Job>),
    /// The pending call may go on: as it is, or with these arguments, by the target's own names.
    Approve(Option<Value>),
    /// The pending call or question is turned down, for this reason.
    Refuse(String),
    /// The answer to a question, or what the hook after a tool adds for the model.
    Answer(String),
}

/// A target's end of a live conversation; see [`Target::converse`](super::Target::converse).
pub struct Steering {
    steers: mpsc::UnboundedReceiver<Steer>,
    progress: watch::Sender<Progress>,
    /// The job's own prompt counts as the first.
    handed_over: usize,
}

/// Where a live conversation stands.
#[derive(Default)]
pub(crate) struct Progress {
    /// How many steers the agent has taken since it was started.
    pub(crate) taken: usize,
    pub(crate) is_working: bool,
    /// It has worked, and no step has looked at that yet.
    pub(crate) is_unchecked: bool,
    pub(crate) turns_ended: usize,
    /// The turns that no step has collected, as one.
    pub(crate) trace: Option<Trace>,
    /// What it waits for, with the turn so far.
    pub(crate) waiting: Option<(Pending, Trace)>,
    pub(crate) session_id: Option<String>,
    /// What its target says from now on is only the effect of being killed.
    pub(crate) is_killed: bool,
    /// Runs [`Target::converse`](super::Target::converse).
    pub(crate) task: Option<Background>,
    /// What that returned.
    pub(crate) outcome: Option<Outcome>,
}

impl Steering {
    pub(crate) fn new(steers: mpsc::UnboundedReceiver<Steer>, progress: watch::Sender<Progress>) -> Self {
        Self { steers, progress, handed_over: 1 }
    }

    /// What the user does next, or `None` once the conversation is closed. It can be raced in a `select!`.
    ///
    /// Calling it says that the agent has taken all that came before, the job's prompt included, and lets the spec
    /// go on.
    pub async fn next(&mut self) -> Option<Steer> {
        self.update(|progress| progress.taken = self.handed_over);
        let steer = self.steers.recv().await?;
        self.handed_over += 1;
        self.update(|progress| {
            let sets_it_going = match steer {
                Steer::Change(_) => false,
                Steer::Send(_) | Steer::Add(_) => progress.waiting.is_none(),
                Steer::Interrupt => progress.waiting.is_some(),
                _ => true,
            };
            if sets_it_going {
                progress.set_going();
            }
        });
        Some(steer)
    }

    /// Gives the conversation's id as soon as it is known, so that it can be resumed after a kill in its first turn.
    pub fn session_began(&self, id: impl Into<String>) {
        self.update(|progress| progress.session_id = Some(id.into()));
    }

    /// The agent has stopped in mid-turn until the user decides. Of several things, give one at a time.
    pub fn waits_for(&self, pending: Pending, turn_so_far: Trace) {
        self.update(|progress| {
            progress.waiting = Some((pending, turn_so_far));
            progress.is_working = false;
        });
    }

    /// A turn has ended, in whatever way. The trace has all of that turn, and nothing of earlier ones.
    pub fn turn_ended(&self, trace: Trace) {
        self.update(|progress| {
            progress.set_going();
            progress.turns_ended += 1;
            progress.session_id = trace.session_id.clone().or(progress.session_id.take());
            progress.trace = Some(trace.after(progress.trace.take()));
        });
    }

    /// The agent has no turn left to take.
    pub fn rests(&self) {
        self.update(|progress| progress.is_working = false);
    }

    pub(crate) fn end(self, outcome: Outcome) {
        self.update(|progress| {
            progress.outcome = Some(outcome);
            progress.is_working = false;
            progress.waiting = None;
        });
    }

    fn update(&self, change: impl FnOnce(&mut Progress)) {
        self.progress.send_modify(|progress| {
            if !progress.is_killed {
                change(progress);
            }
        });
    }
}

impl Progress {
    pub(crate) fn set_going(&mut self) {
        self.is_working = true;
        self.is_unchecked = true;
        self.waiting = None;
    }
}

/// The live conversations of one spec.
#[derive(Default)]
pub(crate) struct Conversations(Shared<Vec<watch::Sender<Progress>>>);

impl Conversations {
    pub(crate) fn of(site: &Site) -> std::sync::Arc<Self> {
        site.state()
    }

    pub(crate) fn add(&self, progress: watch::Sender<Progress>) {
        self.0.lock().push(progress);
    }

    pub(crate) fn is_any_working(&self) -> bool {
        self.0.lock().iter().any(|progress| progress.borrow().is_working)
    }

    /// Why a target could not go on with one of them.
    pub(crate) fn problem(&self) -> Option<Failure> {
        self.0.lock().iter().find_map(|progress| progress.borrow().outcome.clone()?.err())
    }

    /// An agent that went wrong in the last turn must not pass for want of a look.
    pub(crate) fn unchecked(&self) -> Option<Failure> {
        let is_any = self.0.lock().iter().any(|progress| progress.borrow().is_unchecked);
        is_any.then(|| Failure::failed("the spec ended without a look at its conversation's last turn; `wait` for it"))
    }

    pub(crate) fn end(&self) {
        for progress in self.0.lock().drain(..) {
            progress.send_modify(|progress| {
                progress.is_killed = true;
                progress.task = None;
            });
        }
    }
}
