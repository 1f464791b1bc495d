//! State that several tasks share, and ways to wait for it.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::watch;

/// A shared value that stays usable after a spec panics while holding it.
#[derive(Debug, Default)]
pub(crate) struct Shared<T>(Arc<Mutex<T>>);

impl<T> Shared<T> {
    pub(crate) fn new(value: T) -> Self {
        Self(Arc::new(Mutex::new(value)))
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

/// Something that happens once, and that any number of tasks can wait for.
#[derive(Clone, Debug, Default)]
pub(crate) struct Signal(watch::Sender<bool>);

impl Signal {
    pub(crate) fn raise(&self) {
        self.0.send_replace(true);
    }

    pub(crate) fn is_raised(&self) -> bool {
        *self.0.borrow()
    }

    pub(crate) async fn raised(&self) {
        let _ = self.0.subscribe().wait_for(|raised| *raised).await;
    }
}

/// Pauses between polls: a millisecond at first, and never much against the time already spent.
pub(crate) struct Backoff(Duration);

impl Backoff {
    pub(crate) fn new() -> Self {
        Self(Duration::from_micros(500))
    }

    pub(crate) async fn pause(&mut self) {
        tokio::time::sleep(self.0).await;
        self.0 = self.0.mul_f32(1.2).min(Duration::from_millis(200));
    }
}

/// Ends a background task when its owner goes.
#[derive(Debug)]
pub(crate) struct Background<T = ()>(pub(crate) tokio::task::JoinHandle<T>);

impl<T> Drop for Background<T> {
    fn drop(&mut self) {
        self.0.abort();
    }
}
