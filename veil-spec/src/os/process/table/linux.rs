//! Linux's `/proc`. Every spec's end asks it, so it is read directly, and no more of it than is needed.

use std::collections::HashMap;
use std::fs::{self, DirEntry};
use std::os::unix::fs::DirEntryExt;
use std::path::PathBuf;
use std::sync::LazyLock;

use super::Process;
use crate::base::shared::Shared;

/// Whatever is older than we are is not ours, and is looked at only once.
pub(in crate::os::process) fn newer_than_us() -> Vec<Process> {
    static OLDER: LazyLock<Shared<HashMap<u32, u64>>> = LazyLock::new(Shared::default);
    let (Some(own), Ok(entries)) = (process(std::process::id()), fs::read_dir("/proc")) else { return Vec::new() };
    let mut newer = Vec::new();
    for (id, inode) in entries.flatten().filter_map(|entry| identity(&entry)).filter(|(id, _)| *id != own.id) {
        if OLDER.lock().get(&id) == Some(&inode) {
            continue;
        }
        match process(id) {
            Some(process) if process.started < own.started => drop(OLDER.lock().insert(id, inode)),
            process => newer.extend(process),
        }
    }
    newer
}

/// A process's id, and the inode of its folder in `/proc`, which changes when the id is used again.
fn identity(entry: &DirEntry) -> Option<(u32, u64)> {
    Some((entry.file_name().to_str()?.parse().ok()?, entry.ino()))
}

pub(in crate::os::process) fn process(id: u32) -> Option<Process> {
    let bytes = fs::read(format!("/proc/{id}/stat")).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    // The name comes first, in brackets, and may hold anything.
    let fields: Vec<&str> = text.rsplit_once(')')?.1.split_whitespace().collect();
    let number = |index: usize| fields.get(index)?.parse().ok();
    let process = Process {
        id,
        parent: number(1)?,
        group: number(2)?,
        session: number(3)?,
        may_have_terminal: number(4) != Some(0_u32),
        started: fields.get(19)?.parse().ok()?,
    };
    (fields[0] != "Z").then_some(process)
}

pub(in crate::os::process) fn command_line(id: u32) -> String {
    let bytes = fs::read(format!("/proc/{id}/cmdline")).unwrap_or_default();
    String::from_utf8_lossy(&bytes).replace('\0', " ").trim().to_owned()
}

/// Whether an entry of its environment begins so.
pub(in crate::os::process) fn has_variable(id: u32, start: &str) -> bool {
    fs::read(format!("/proc/{id}/environ"))
        .is_ok_and(|all| all.split(|byte| *byte == 0).any(|variable| variable.starts_with(start.as_bytes())))
}

pub(in crate::os::process) fn working_folder(id: u32) -> Option<PathBuf> {
    fs::read_link(format!("/proc/{id}/cwd")).ok()
}
