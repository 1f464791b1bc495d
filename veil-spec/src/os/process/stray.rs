//! Finding our own descendants, wherever they went.

use super::signal::{Signal, signal, signal_group};
use super::table::{self, Process};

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

/// The live processes that have one of the signs, or descend from one that does.
pub(super) fn find(signs: &Signs) -> Vec<u32> {
    let tag = format!("{TAG_VARIABLE}={}", signs.tag);
    let has_a_sign = |process: &Process| {
        signs.groups.contains(&process.group) || table::has_variable(process.id, &tag) || works_in(process, signs)
    };
    with_descendants(has_a_sign).into_iter().map(|process| process.id).collect()
}

fn with_descendants(is_meant: impl Fn(&Process) -> bool) -> Vec<Process> {
    let (mut ours, mut others): (Vec<_>, Vec<_>) = table::newer_than_us().into_iter().partition(is_meant);
    let mut next = 0;
    while let Some(id) = ours.get(next).map(|process| process.id) {
        ours.extend(others.extract_if(.., |other| [other.parent, other.group, other.session].contains(&id)));
        next += 1;
    }
    ours
}

/// The processes that a group and its descendants had at one moment.
#[cfg(feature = "acp")]
pub(crate) struct Snapshot(Vec<Process>);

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
        self.0
            .iter()
            .filter(|then| table::process(then.id).is_some_and(|now| now.started == then.started))
            .map(|then| then.id)
    }
}

/// Finds a daemon that also cleared its environment. A person's shell in that folder has a terminal.
fn works_in(process: &Process, signs: &Signs) -> bool {
    let folder = signs.folder.as_ref().filter(|_| !process.may_have_terminal);
    folder.is_some_and(|folder| {
        table::working_folder(process.id).is_some_and(|cwd| cwd.to_string_lossy().starts_with(folder))
    })
}
