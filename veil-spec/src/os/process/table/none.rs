//! Windows, where no process is looked for.

use std::path::PathBuf;

use super::Process;

pub(in crate::os::process) fn newer_than_us() -> Vec<Process> {
    Vec::new()
}

#[cfg(feature = "acp")]
pub(in crate::os::process) fn process(_: u32) -> Option<Process> {
    None
}

pub(in crate::os::process) fn command_line(_: u32) -> String {
    String::new()
}

pub(in crate::os::process) fn has_variable(_: u32, _: &str) -> bool {
    false
}

pub(in crate::os::process) fn working_folder(_: u32) -> Option<PathBuf> {
    None
}
