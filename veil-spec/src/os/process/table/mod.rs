//! What the system can tell of the processes that run. Each kind of system has the same five functions.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(unix))]
mod none;
#[cfg(all(unix, any(test, not(target_os = "linux"))))]
mod unix;

#[cfg(target_os = "linux")]
pub(super) use self::linux::*;
#[cfg(not(unix))]
pub(super) use self::none::*;
#[cfg(all(unix, not(target_os = "linux")))]
pub(super) use self::unix::*;

/// One that is alive.
#[cfg_attr(not(unix), allow(dead_code))]
pub(super) struct Process {
    pub(super) id: u32,
    pub(super) parent: u32,
    pub(super) session: u32,
    pub(super) group: u32,
    pub(super) may_have_terminal: bool,
    /// In the system's own unit.
    pub(super) started: u64,
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::os::unix::process::CommandExt;
    use std::process::{Command, Stdio};

    use super::{linux, unix};

    #[test]
    fn the_table_for_other_systems_sees_a_child_as_the_one_for_linux_does() {
        let folder = tempfile::tempdir().unwrap();
        let mut command = Command::new("cat");
        command.arg("-u").env("TABLE_TEST", "abc").current_dir(&folder).process_group(0);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        // Once it answers, it has become `cat`.
        std::io::Write::write_all(child.stdin.as_mut().unwrap(), b"x").unwrap();
        std::io::Read::read_exact(child.stdout.as_mut().unwrap(), &mut [0]).unwrap();
        let id = child.id();
        let seen =
            |all: Vec<super::Process>| all.iter().find(|it| it.id == id).map(|it| (it.parent, it.group, it.session));
        assert_eq!(seen(unix::newer_than_us()), Some(seen(linux::newer_than_us()).unwrap()));
        assert_eq!([unix::command_line(id), linux::command_line(id)], ["cat -u", "cat -u"]);
        assert_eq!(unix::working_folder(id), Some(linux::working_folder(id).unwrap()));
        assert!(unix::has_variable(id, "TABLE_TEST=a") && !unix::has_variable(id, "TABLE_TEST=b"));
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(unix::process(id).is_none() && linux::process(id).is_none());
    }
}
