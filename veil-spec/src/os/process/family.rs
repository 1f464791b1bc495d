//! All the processes that one spec started, however they hid.

use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use tokio::process::{Child, Command};

use super::stray::{self, Signs, run_tag};
use super::{signal, table, watchdog};
use crate::base::shared::{Background, Backoff, Shared};

/// One spec's processes. Each child leads a process group, and carries a tag in its environment by
/// which a descendant that left the group can still be found.
#[derive(Clone, Debug, Default)]
pub(crate) struct Family(Shared<Members>);

#[derive(Debug, Default)]
struct Members {
    /// Set by the first child.
    signs: Option<Signs>,
    /// The ids of a server and of what it started with, which are meant to go on.
    residents: Vec<u32>,
    readers: Vec<Background>,
    ended: bool,
}

impl Family {
    pub(super) fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        static FAMILIES: AtomicU64 = AtomicU64::new(0);
        let mut members = self.0.lock();
        if members.ended {
            return Err(io::Error::other("its spec has ended"));
        }
        let signs = members.signs.get_or_insert_with(|| {
            let is_scratch =
                |folder: &&Path| folder.file_name().is_some_and(|name| name.to_string_lossy().starts_with(run_tag()));
            let scratch = command.as_std().get_current_dir().and_then(|folder| folder.ancestors().find(is_scratch));
            Signs {
                tag: format!("{}/{}/", run_tag(), FAMILIES.fetch_add(1, Ordering::Relaxed)),
                groups: Vec::new(),
                folder: scratch.map(|folder| folder.to_string_lossy().into_owned()),
            }
        });
        command.env(stray::TAG_VARIABLE, &signs.tag);
        #[cfg(unix)]
        command.process_group(0);
        watchdog::start();
        let child = command.spawn()?;
        if let Some(group) = child.id() {
            signs.groups.push(group);
            watchdog::watch(group);
        }
        Ok(child)
    }

    /// A leftover child may still write to these pipes, and would die if they closed.
    pub(super) fn keep_draining(&self, readers: Vec<Background>) {
        self.0.lock().readers.extend(readers.into_iter().filter(|reader| !reader.0.is_finished()));
    }

    /// Whether a program has ended and left a process behind that holds its output open.
    pub(crate) fn has_leaked(&self) -> bool {
        self.0.lock().readers.iter().any(|reader| !reader.0.is_finished())
    }

    /// An empty group's id can go to a stranger, so it must not be signalled later.
    pub(super) fn forget_if_empty(&self, group: u32) {
        if !signal::group_exists(group) {
            self.0.lock().signs.iter_mut().for_each(|signs| signs.groups.retain(|known| *known != group));
            watchdog::forget(group);
        }
    }

    /// Takes the members of this moment for a server's own.
    pub(crate) fn note_residents(&self) {
        let mut members = self.0.lock();
        members.residents = members.signs.as_ref().map(stray::find).unwrap_or_default();
    }

    /// The command line of each other member that is still running, where there has been one and the system can tell.
    pub(crate) fn running(&self) -> Option<Vec<String>> {
        let members = self.0.lock();
        let mut found = members.signs.as_ref().map(stray::find)?;
        found.retain(|id| !members.residents.contains(id));
        cfg!(unix).then(|| found.into_iter().map(table::command_line).collect())
    }

    /// Kills every member, for where there is no waiting.
    pub(crate) fn kill(&self) {
        if let Some(signs) = self.0.lock().signs.take() {
            stray::kill_all(&signs);
            signs.groups.into_iter().for_each(watchdog::forget);
        }
    }

    /// Kills every member, and waits briefly until they are gone.
    pub(crate) async fn end(&self) {
        self.0.lock().ended = true;
        self.crash().await;
    }

    /// Like [`end`](Self::end), for a spec that goes on and may start others.
    pub(crate) async fn crash(&self) {
        let signs = self.0.lock().signs.take();
        let _readers = std::mem::take(&mut self.0.lock().readers);
        let Some(signs) = signs else { return };
        let mut backoff = Backoff::new();
        // Again and again, since a member can fork while the others are being killed.
        for _ in 0..35 {
            if stray::kill_all(&signs) == 0 {
                break;
            }
            backoff.pause().await;
        }
        signs.groups.into_iter().for_each(watchdog::forget);
    }
}
