//! A second process that cleans up if the runner is killed outright.
//!
//! It is this same binary, reading process groups from a pipe. The pipe closes however the runner
//! ends, and the watchdog then kills whatever is left and removes the run's temporary folders.

use std::io::{BufRead, Write};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use super::{run_tag, stray};

const ROLE_VARIABLE: &str = "VEIL_SPEC_WATCHDOG";

static ARGUMENTS: OnceLock<Vec<String>> = OnceLock::new();
static WATCHDOG: OnceLock<Option<Mutex<Child>>> = OnceLock::new();

/// Says that this binary calls [`serve_as_watchdog`] when given these arguments, so it can be started as one.
pub(crate) fn arm_watchdog(arguments: &[&str]) {
    ARGUMENTS.get_or_init(|| arguments.iter().map(|&argument| argument.to_owned()).collect());
}

/// What this binary must be given to reach our code, if it can be started in another role.
pub(super) fn own_arguments() -> Option<&'static [String]> {
    ARGUMENTS.get().map(Vec::as_slice)
}

pub(super) fn start() {
    WATCHDOG.get_or_init(|| {
        let arguments = ARGUMENTS.get().filter(|_| cfg!(unix))?;
        let mut command = Command::new(std::env::current_exe().ok()?);
        command.args(arguments);
        command.env(ROLE_VARIABLE, run_tag()).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        command.spawn().ok().map(Mutex::new)
    });
}

pub(super) fn watch(group: u32) {
    tell(&format!("+{group}\n"));
}

pub(super) fn forget(group: u32) {
    tell(&format!("-{group}\n"));
}

fn tell(line: &str) {
    if let Some(Ok(mut watchdog)) = WATCHDOG.get().and_then(Option::as_ref).map(Mutex::lock) {
        let _ = watchdog.stdin.as_mut().map(|pipe| pipe.write_all(line.as_bytes()));
    }
}

/// Does the watchdog's work and returns true, if that is what this process was started for.
pub(crate) fn serve_as_watchdog() -> bool {
    let is_tag = |tag: &String| tag.len() == run_tag().len() && tag.starts_with("veil-spec-");
    let Some(tag) = std::env::var(ROLE_VARIABLE).ok().filter(is_tag) else { return false };
    let mut groups: Vec<u32> = Vec::new();
    for line in std::io::stdin().lock().lines().map_while(Result::ok) {
        match line.split_at_checked(1).map(|(sign, group)| (sign, group.parse())) {
            Some(("+", Ok(group))) => groups.push(group),
            Some((_, Ok(group))) => groups.retain(|known| *known != group),
            _ => {}
        }
    }
    let folder = std::env::temp_dir()
        .canonicalize()
        .ok()
        .map(|temp| temp.join(format!("{tag}-")).to_string_lossy().into_owned());
    let signs = stray::Signs { tag: format!("{tag}/"), groups, folder };
    for _ in 0..100 {
        if stray::kill_all(&signs) == 0 {
            break;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    for entry in std::fs::read_dir(std::env::temp_dir()).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(&format!("{tag}-")) {
            crate::os::disk::remove_tree(&entry.path());
        }
    }
    true
}
