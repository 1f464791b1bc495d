//! Signalling a process or its group.

#[derive(Clone, Copy)]
pub(super) enum Signal {
    Interrupt,
    Terminate,
    Kill,
}

#[cfg(unix)]
mod system {
    use rustix::process::{self, Pid};

    use super::Signal;

    /// Never 0 or 1, which would stand for our own group or for everything.
    fn pid(id: u32) -> Option<Pid> {
        Pid::from_raw(i32::try_from(id).ok().filter(|id| *id > 1)?)
    }

    fn number(signal: Signal) -> process::Signal {
        match signal {
            Signal::Interrupt => process::Signal::INT,
            Signal::Terminate => process::Signal::TERM,
            Signal::Kill => process::Signal::KILL,
        }
    }

    pub(in crate::os::process) fn signal(id: u32, signal: Signal) {
        let _ = pid(id).map(|pid| process::kill_process(pid, number(signal)));
    }

    pub(in crate::os::process) fn signal_group(id: u32, signal: Signal) {
        let _ = pid(id).map(|pid| process::kill_process_group(pid, number(signal)));
    }

    pub(in crate::os::process) fn group_exists(id: u32) -> bool {
        pid(id).is_some_and(|pid| process::test_kill_process_group(pid).is_ok())
    }
}

/// Without signals, a child is killed when its handle is dropped, and its descendants are not.
#[cfg(not(unix))]
mod system {
    pub(in crate::os::process) fn signal(_: u32, _: super::Signal) {}
    pub(in crate::os::process) fn signal_group(_: u32, _: super::Signal) {}
    pub(in crate::os::process) fn group_exists(_: u32) -> bool {
        false
    }
}

pub(super) use system::{group_exists, signal, signal_group};
