//! Where prompt snapshots are kept.

use std::path::{Path, PathBuf};

use crate::base::text;

const FOLDER: &str = "prompt-snapshots";

/// The snapshots of one spec on one target.
#[derive(Clone)]
pub(crate) struct Shelf {
    pub(super) project: PathBuf,
    pub(super) folder: PathBuf,
    /// Writes a snapshot that is missing or differs, in place of failing.
    pub(super) updates: bool,
}

impl Shelf {
    pub(crate) fn new(project: &Path, target: &str, group: &str, spec: &str, updates: bool) -> Self {
        let names = [target, group].into_iter().chain(spec.split("::")).map(text::file_name);
        let folder = names.fold(project.join(FOLDER), |folder, name| folder.join(name));
        Self { project: project.to_owned(), folder, updates }
    }
}
