//! macOS and the other Unix systems, through `sysinfo`.

use std::path::PathBuf;

use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use super::Process;

pub(in crate::os::process) fn newer_than_us() -> Vec<Process> {
    let Some(own) = process(std::process::id()) else { return Vec::new() };
    let Some(system) = read(ProcessesToUpdate::All, basics()) else { return Vec::new() };
    let all = system.processes().values().filter_map(described);
    all.filter(|other| other.id != own.id && other.started >= own.started).collect()
}

pub(in crate::os::process) fn process(id: u32) -> Option<Process> {
    ask(id, basics(), described)
}

pub(in crate::os::process) fn command_line(id: u32) -> String {
    let words = ask(id, basics().with_cmd(UpdateKind::Always), |it| Some(it.cmd().join(" ".as_ref())));
    words.unwrap_or_default().to_string_lossy().into_owned()
}

pub(in crate::os::process) fn has_variable(id: u32, start: &str) -> bool {
    let has_it =
        |it: &sysinfo::Process| Some(it.environ().iter().any(|entry| entry.to_string_lossy().starts_with(start)));
    ask(id, basics().with_environ(UpdateKind::Always), has_it).unwrap_or(false)
}

pub(in crate::os::process) fn working_folder(id: u32) -> Option<PathBuf> {
    ask(id, basics().with_cwd(UpdateKind::Always), |it| Some(it.cwd()?.to_owned()))
}

fn basics() -> ProcessRefreshKind {
    ProcessRefreshKind::nothing().without_tasks()
}

fn read(which: ProcessesToUpdate<'_>, what: ProcessRefreshKind) -> Option<System> {
    let mut system = System::new().ok()?;
    system.refresh_processes_specifics(which, true, what);
    Some(system)
}

fn ask<T>(id: u32, what: ProcessRefreshKind, question: impl Fn(&sysinfo::Process) -> Option<T>) -> Option<T> {
    let id = Pid::from_u32(id);
    question(read(ProcessesToUpdate::Some(&[id]), what)?.process(id)?)
}

fn described(process: &sysinfo::Process) -> Option<Process> {
    let id = process.pid().as_u32();
    let group =
        nix::unistd::getpgid(Some(nix::unistd::Pid::from_raw(id.try_into().ok()?))).ok()?.as_raw().unsigned_abs();
    (process.status() != ProcessStatus::Zombie).then_some(Process {
        id,
        parent: process.parent().map_or(0, Pid::as_u32),
        session: process.session_id().map_or(0, Pid::as_u32),
        group,
        // It cannot tell, and a person's shell must never be taken for a stray.
        may_have_terminal: true,
        started: process.start_time(),
    })
}
