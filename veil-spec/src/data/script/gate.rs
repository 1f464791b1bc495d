//! Holding the model's reply.

use tokio::sync::watch;

use crate::base::shared::Signal;

/// Holds [turns](super::Turn::held_by) back, so that a spec can act while the agent waits.
///
/// ```no_run
/// # use veil_spec::prelude::*;
/// # async fn spec() -> Outcome {
/// let gate = Gate::new();
/// let started = task().prompt("Work.").script([say("Done.").held_by(&gate)]).in_background().await?;
/// held_at(&gate, 1).await?;
/// get(format!("/tasks/{}", started.task_id()?)).expect_field("status", "processing").await?;
/// gate.open();
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, Default)]
pub struct Gate {
    opened: Signal,
    held: watch::Sender<usize>,
}

impl Gate {
    /// A closed gate.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets every held reply go, and all later ones.
    pub fn open(&self) {
        self.opened.raise();
    }

    pub(crate) async fn pass(&self) {
        /// Counts a request out again, also when its agent hangs up.
        struct Waiting<'a>(&'a Gate);
        impl Drop for Waiting<'_> {
            fn drop(&mut self) {
                self.0.held.send_modify(|held| *held -= 1);
            }
        }
        self.held.send_modify(|held| *held += 1);
        let _waiting = Waiting(self);
        self.opened.raised().await;
    }

    /// How many requests are waiting now.
    pub(crate) fn holding(&self) -> usize {
        *self.held.borrow()
    }
}
