//! Finding our own descendants, wherever they went.

use std::collections::HashMap;
use std::fs::{self, DirEntry};
use std::sync::LazyLock;

use super::signal::{Signal, signal, signal_group};
use crate::base::shared::Shared;

/// Names this run in its children's environment and in its temporary folders.
pub(crate) fn run_tag() -> &'static str {
    static TAG: std::sync::LazyLock<String> =
        std::sync::LazyLock::new(|| format!("veil-spec-{}", crate::base::text::random(8)));
    &TAG
}

/// Carries a family's tag to every descendant that does not clear its environment.
pub(super) const TAG_VARIABLE: &str = "VEIL_SPEC_OWNER";

/// The signs by which a process is known to be ours.
#[derive(Debug, Default)]
pub(super) struct Signs {
    /// How the tag in its environment starts.
    pub(super) tag: String,
    pub(super) groups: Vec<u32>,
    /// How the path of its working directory starts. Only our own temporary folders start so.
    pub(super) folder: Option<String>,
}

/// Kills the groups and whatever else [`find`] finds, and says how many it found.
pub(super) fn kill_all(signs: &Signs) -> usize {
    let found = find(signs);
    signs.groups.iter().for_each(|group| signal_group(*group, Signal::Kill));
    found.iter().for_each(|id| signal(*id, Signal::Kill));
    found.len()
}

struct Stat {
    id: u32,
    parent: u32,
    session: u32,
    group: u32,
    has_terminal: bool,
    started: u64,
}

/// The live processes that have one of the signs, or descend from one that does.
/// It reads `/proc`, so it finds nothing outside Linux.
pub(super) fn find(signs: &Signs) -> Vec<u32> {
    let has_a_sign = |process: &Stat| {
        signs.groups.contains(&process.group) || has_tag(process.id, &signs.tag) || works_in(process, signs)
    };
    with_descendants(has_a_sign).into_iter().map(|process| process.id).collect()
}

fn with_descendants(is_meant: impl Fn(&Stat) -> bool) -> Vec<Stat> {
    let (mut ours, mut others): (Vec<_>, Vec<_>) = newer_processes().into_iter().partition(is_meant);
    let mut next = 0;
    while let Some(id) = ours.get(next).map(|process| process.id) {
        ours.extend(others.extract_if(.., |other| [other.parent, other.group, other.session].contains(&id)));
        next += 1;
    }
    ours
}

/// The processes that a group and its descendants had at one moment.
#[cfg(feature = "acp")]
pub(crate) struct Snapshot(Vec<Stat>);

#[cfg(feature = "acp")]
impl Snapshot {
    pub(super) fn of_group(group: u32) -> Self {
        Self(with_descendants(|process| process.group == group))
    }

    pub(crate) async fn ended(&self) {
        let mut backoff = crate::base::shared::Backoff::new();
        while self.living().next().is_some() {
            backoff.pause().await;
        }
    }

    pub(crate) fn kill(&self) {
        self.living().for_each(|id| signal(id, Signal::Kill));
    }

    /// An id may have gone to a stranger since, who then started later.
    fn living(&self) -> impl Iterator<Item = u32> {
        self.0.iter().filter(|then| stat(then.id).is_some_and(|now| now.started == then.started)).map(|then| then.id)
    }
}

/// Whatever is older than we are is not ours, and is looked at only once.
fn newer_processes() -> Vec<Stat> {
    static OLDER: LazyLock<Shared<HashMap<u32, u64>>> = LazyLock::new(Shared::default);
    let (Some(own), Ok(entries)) = (stat(std::process::id()), fs::read_dir("/proc")) else { return Vec::new() };
    let mut newer = Vec::new();
    for (id, inode) in entries.flatten().filter_map(|entry| identity(&entry)).filter(|(id, _)| *id != own.id) {
        if OLDER.lock().get(&id) == Some(&inode) {
            continue;
        }
        match stat(id) {
            Some(process) if process.started < own.started => drop(OLDER.lock().insert(id, inode)),
            process => newer.extend(process),
        }
    }
    newer
}

/// A process's id, and the inode of its folder in `/proc`, which changes when the id is used again.
fn identity(entry: &DirEntry) -> Option<(u32, u64)> {
    #[cfg(unix)]
    let inode = std::os::unix::fs::DirEntryExt::ino(entry);
    #[cfg(not(unix))]
    let inode = 0;
    Some((entry.file_name().to_str()?.parse().ok()?, inode))
}

pub(super) fn command_line(id: u32) -> String {
    String::from_utf8_lossy(&fs::read(format!("/proc/{id}/cmdline")).unwrap_or_default())
        .replace('\0', " ")
        .trim()
        .to_owned()
}

fn stat(id: u32) -> Option<Stat> {
    let bytes = fs::read(format!("/proc/{id}/stat")).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    // The name comes first, in brackets, and may hold anything.
    let fields: Vec<&str> = text.rsplit_once(')')?.1.split_whitespace().collect();
    let number = |index: usize| fields.get(index)?.parse().ok();
    let stat = Stat {
        id,
        parent: number(1)?,
        group: number(2)?,
        session: number(3)?,
        has_terminal: number(4) != Some(0_u32),
        started: fields.get(19)?.parse().ok()?,
    };
    (fields[0] != "Z").then_some(stat)
}

fn has_tag(id: u32, tag: &str) -> bool {
    let entry = format!("{TAG_VARIABLE}={tag}");
    fs::read(format!("/proc/{id}/environ"))
        .is_ok_and(|all| all.split(|byte| *byte == 0).any(|variable| variable.starts_with(entry.as_bytes())))
}

/// Finds a daemon that also cleared its environment. A person's shell in that folder has a terminal.
fn works_in(process: &Stat, signs: &Signs) -> bool {
    let folder = signs.folder.as_ref().filter(|_| !process.has_terminal);
    folder.is_some_and(|folder| {
        fs::read_link(format!("/proc/{}/cwd", process.id)).is_ok_and(|cwd| cwd.to_string_lossy().starts_with(folder))
    })
}
