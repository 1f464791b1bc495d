//! Removing workspaces while the next specs run.

use std::sync::Arc;

use tokio::sync::Semaphore;

use crate::os::workspace::Workspace;

/// So that a slow disk holds the specs back before it fills.
const MOST_AT_ONCE: u32 = 8;

#[derive(Clone)]
pub(crate) struct Sweeper(Arc<Semaphore>);

impl Sweeper {
    pub(crate) fn new() -> Self {
        Self(Arc::new(Semaphore::new(MOST_AT_ONCE as usize)))
    }

    pub(super) async fn remove(&self, workspace: Arc<Workspace>) {
        let permit = self.0.clone().acquire_owned().await;
        tokio::task::spawn_blocking(move || drop((workspace, permit)));
    }

    pub(crate) async fn finished(&self) {
        let _ = self.0.acquire_many(MOST_AT_ONCE).await;
    }
}
