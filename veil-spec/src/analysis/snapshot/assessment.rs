//! What a run means for one spec's stored snapshot.

use std::path::{Path, PathBuf};

use super::Snapshot;
use super::compare::{Difference, Drift};
use crate::data::results::{SpecResult, Status, TROUBLE};
use crate::os::stored;
use crate::run::judge_if_needed;

pub(crate) struct Assessment {
    pub(crate) id: String,
    pub(crate) target: String,
    pub(crate) difference: Difference,
    pub(crate) is_updated: bool,
    has_failed: bool,
    path: PathBuf,
    /// What could take the stored snapshot's place.
    fresh: Option<Snapshot>,
}

impl Assessment {
    /// `folder` has the snapshots of every target.
    pub(crate) fn of(result: &SpecResult, folder: &Path) -> Self {
        let name = result.id.strip_prefix(&format!("{}::", result.group)).unwrap_or(&result.id);
        let path = stored::path_of_spec(folder, &result.target, &result.group, name);
        let difference = compare(result, &path);
        let can_replace =
            result.status() == Status::Passed && difference.drift != Drift::Match && cut(result).is_none();
        Self {
            id: result.id.clone(),
            target: result.target.clone(),
            difference,
            is_updated: false,
            has_failed: result.status() == Status::Failed,
            path,
            fresh: can_replace.then(|| Snapshot::of(result)),
        }
    }

    pub(crate) fn can_update(&self) -> bool {
        self.fresh.is_some()
    }

    /// Stores this run as the snapshot, if it passed and differs.
    pub(crate) fn update(&mut self) {
        match self.fresh.take().map(|fresh| fresh.write(&self.path)) {
            Some(Ok(())) => self.is_updated = true,
            Some(Err(cause)) => self.difference = Difference::without_diff(Drift::Error, cause),
            None => {}
        }
    }

    pub(crate) fn word(&self) -> String {
        if self.is_updated { "UPDATED".to_owned() } else { format!("{:?}", self.difference.drift).to_uppercase() }
    }

    pub(crate) fn exit_code(&self) -> u8 {
        match self.difference.drift {
            _ if self.is_updated => 0,
            _ if self.has_failed => 1,
            Drift::Match | Drift::Skipped => 0,
            Drift::Changed | Drift::Regression => 1,
            Drift::Missing | Drift::Error => TROUBLE,
        }
    }
}

fn compare(result: &SpecResult, path: &Path) -> Difference {
    let problem = || result.outcome.problem.as_ref().map(|problem| problem.message.clone()).unwrap_or_default();
    if let Some(why) = cut(result) {
        return Difference::without_diff(Drift::Error, format!("{why}, and a snapshot of a part would hide the rest"));
    }
    match (result.status(), Snapshot::read(path)) {
        // It ran once, so what it lacks now may be just what broke.
        (Status::Skipped, Ok(Some(_)) | Err(_)) if !result.not_run && problem() != judge_if_needed::SPARED => {
            let advice = "If that is meant, leave it out with --skip, or delete the snapshot";
            Difference::without_diff(
                Drift::Error,
                format!("it has a snapshot, and was skipped: {}. {advice}", problem()),
            )
        }
        (Status::Skipped | Status::NotReached, _) => Difference::without_diff(Drift::Skipped, problem()),
        (Status::Error, _) => Difference::without_diff(Drift::Error, "the run ended in an error".to_owned()),
        (_, Err(cause)) => Difference::without_diff(Drift::Error, cause),
        (_, Ok(Some(snapshot))) => snapshot.compare(result),
        (_, Ok(None)) => Difference::without_diff(
            Drift::Missing,
            format!("there is no {}; --update takes it, if the spec passes", path.display()),
        ),
    }
}

/// Why no true snapshot can be taken of this result, if that is so.
fn cut(result: &SpecResult) -> Option<&str> {
    result.outcome.steps.iter().find_map(|step| step.run.as_ref()?.cut.as_deref())
}
