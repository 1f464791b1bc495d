//! What a spec can expect of a run.

use super::Step;
use super::kind::WithRun;
use crate::data::matcher::Matcher;
use crate::data::model::Usage;
use crate::data::trace::Ending;
use crate::witness::check::{file, run, tool};

impl<K: WithRun> Step<K> {
    /// The agent's final answer matches (level 2).
    #[track_caller]
    pub fn expect_reply(self, wanted: impl Into<Matcher>) -> Self {
        self.with(run::reply(wanted.into()))
    }

    /// The run ends in this way, in place of finishing (level 2).
    #[track_caller]
    pub fn expect_ending(self, ending: Ending) -> Self {
        self.expect_ending_in([ending])
    }

    /// The run ends in one of these ways (level 2).
    #[track_caller]
    pub fn expect_ending_in(self, endings: impl IntoIterator<Item = Ending>) -> Self {
        self.ending_with(run::ending(endings.into_iter().collect()))
    }

    /// The run fails, and the runtime's words for why match (level 2).
    #[track_caller]
    pub fn expect_error(self, wanted: impl Into<Matcher>) -> Self {
        self.expect_ending(Ending::Failed).with(run::error(wanted.into()))
    }

    /// The id of the conversation matches (level 2).
    #[track_caller]
    pub fn expect_session(self, wanted: impl Into<Matcher>) -> Self {
        self.with(run::session(wanted.into()))
    }

    /// The runtime reports that it refused to run this tool (level 3). Needs `denials`.
    #[track_caller]
    pub fn expect_denied(self, tool: impl Into<String>) -> Self {
        self.with(tool::denied(tool.into()))
    }

    /// A Veil task goes through exactly these statuses (level 3).
    #[track_caller]
    pub fn expect_statuses(self, statuses: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.with(run::statuses(statuses.into_iter().map(Into::into).collect()))
    }

    /// A Veil task has a log event that matches (level 3).
    #[track_caller]
    pub fn expect_log(self, wanted: impl Into<Matcher>) -> Self {
        self.with(run::log(wanted.into()))
    }

    /// The runtime reports exactly this usage (level 2). Needs `usage`.
    #[track_caller]
    pub fn expect_usage(self, usage: Usage) -> Self {
        self.with(run::usage(usage))
    }

    /// The run's tokens, read and written together, match (level 2).
    #[track_caller]
    pub fn expect_tokens(self, wanted: impl Into<Matcher>) -> Self {
        self.with(run::tokens(wanted.into()))
    }

    /// The cost that the runtime reports, in US dollars, matches (level 2). Needs `cost`.
    #[track_caller]
    pub fn expect_cost(self, wanted: impl Into<Matcher>) -> Self {
        self.with(run::cost(wanted.into()))
    }

    /// The run's time in seconds matches (level 2).
    #[track_caller]
    pub fn expect_seconds(self, wanted: impl Into<Matcher>) -> Self {
        self.with(run::duration(wanted.into()))
    }

    /// Afterwards this file is in the workspace, and its text matches (level 4).
    #[track_caller]
    pub fn expect_file(self, path: impl Into<String>, wanted: impl Into<Matcher>) -> Self {
        self.with(file::content(path.into(), wanted.into()))
    }

    /// Afterwards nothing is at this path (level 4).
    #[track_caller]
    pub fn expect_no_file(self, path: impl Into<String>) -> Self {
        self.with(file::absent(path.into()))
    }

    /// The run makes, changes or removes these files and no others (level 4).
    ///
    /// A change of permissions counts. Empty folders, and all that is in `.git` and in the runtime's own folder, such as `.veil`, do not.
    #[track_caller]
    pub fn expect_changed_files<const N: usize>(self, paths: [&str; N]) -> Self {
        self.with(file::only_changed(paths.map(str::to_owned).into()))
    }
}
