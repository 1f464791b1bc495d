//! Signalling a process or its group.

#[derive(Clone, Copy)]
pub(super) enum Signal {
    Interrupt,
    Terminate,
    Kill,
}

#[cfg(unix)]
mod system {
    use nix::sys::signal::{self as unix, kill, killpg};
    use nix::unistd::Pid;

    use super::Signal;

    /// Never 0 or 1, which would stand for our own group or for everything.
    fn pid(id: u32) -> Option<Pid> {
        i32::try_from(id).ok().filter(|id| *id > 1).map(Pid::from_raw)
    }

    fn number(signal: Signal) -> unix::Signal {
        match signal {
            Signal::Interrupt => unix::SIGINT,
            Signal::Terminate => unix::SIGTERM,
            Signal::Kill => unix::SIGKILL,
        }
    }

    pub(in crate::os::process) fn signal(id: u32, signal: Signal) {
        let _ = pid(id).map(|pid| kill(pid, number(signal)));
    }

    pub(in crate::os::process) fn signal_group(id: u32, signal: Signal) {
        let _ = pid(id).map(|pid| killpg(pid, number(signal)));
    }

    pub(in crate::os::process) fn group_exists(id: u32) -> bool {
        pid(id).is_some_and(|pid| killpg(pid, None).is_ok())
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
