//! Stopping a run early.

use crate::base::shared::{Shared, Signal};
use crate::data::results::Stop;

/// Says that the run must stop, and why. Clones share it.
#[derive(Clone, Default)]
pub(crate) struct Stopper {
    reason: Shared<Option<Stop>>,
    /// Ends the specs that are running, too.
    at_once: Signal,
}

impl Stopper {
    /// No further spec starts.
    pub(super) fn stop(&self, reason: Stop) {
        self.reason.lock().get_or_insert(reason);
    }

    pub(crate) fn interrupt(&self, reason: Stop) {
        *self.reason.lock() = Some(reason);
        self.at_once.raise();
    }

    pub(crate) fn reason(&self) -> Option<Stop> {
        self.reason.lock().clone()
    }

    pub(crate) async fn interrupted(&self) {
        self.at_once.raised().await;
    }
}
