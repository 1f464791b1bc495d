//! Where prompt snapshots are kept.

use std::path::PathBuf;

use crate::base::text;

const FOLDER: &str = "prompt-snapshots";

/// The snapshots of one spec.
pub(crate) struct Shelf {
    pub(crate) project: PathBuf,
    pub(crate) group: String,
    pub(crate) spec: String,
    /// Writes a snapshot that is missing or differs, in place of failing.
    pub(crate) updates: bool,
}

impl Shelf {
    pub(super) fn path_of(&self, target: &str, snapshot: &str) -> PathBuf {
        let names = [target, &self.group].into_iter().chain(self.spec.split("::")).map(text::file_name);
        let folder = names.fold(self.project.join(FOLDER), |folder, name| folder.join(name));
        folder.join(format!("{}.txt", text::file_name(snapshot)))
    }
}
