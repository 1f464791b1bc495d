//! Finding the line that a place points at.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::base::place::Place;
use crate::base::text::clip;
use crate::data::results::SpecResult;
use crate::os::disk;

const LONGEST_LINE: usize = 1000;

/// The compiler names a file from the root of its workspace, which is somewhere above its package.
fn locate(place: &Place, package_folder: Option<&str>) -> Option<PathBuf> {
    let above_package = package_folder.into_iter().flat_map(|folder| Path::new(folder).ancestors());
    above_package.chain([Path::new("")]).map(|folder| folder.join(&*place.file)).find(|path| path.is_file())
}

/// `None` when the source is not on this machine.
pub(super) fn line(place: &Place, spec: &SpecResult) -> Option<String> {
    thread_local! {
        /// One file may have many thousands of cases that fail, and is read once for them all.
        static LINES: RefCell<HashMap<PathBuf, Vec<String>>> = RefCell::default();
    }
    let read = |path: &PathBuf| disk::read_text(path).unwrap_or_default().lines().map(str::to_owned).collect();
    let path = locate(place, spec.source_folder)?;
    let index = place.line.checked_sub(1)? as usize;
    LINES.with_borrow_mut(|files| {
        let line = files.entry(path).or_insert_with_key(read).get(index)?;
        // A minified file is all one line.
        Some(spec.outcome.redactor.text(&clip(line, LONGEST_LINE)).replace('\t', "    "))
    })
}

/// A place's file from the top of its repository, which is `root` if that is given. CI services
/// link to files by that path.
pub(super) fn in_repository(place: &Place, package_folder: Option<&str>, root: Option<&Path>) -> String {
    let from_top = || {
        let file = locate(place, package_folder)?.canonicalize().ok()?;
        let root = root.or_else(|| repository_top(&file))?.canonicalize().ok()?;
        let parts: Vec<_> = file.strip_prefix(root).ok()?.iter().map(|part| part.to_string_lossy()).collect();
        Some(parts.join("/"))
    };
    from_top().unwrap_or_else(|| place.file.to_string())
}

/// The top of the git repository that a path is in. In a worktree, `.git` is a file.
pub(crate) fn repository_top(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| [".git", ".git/HEAD"].iter().any(|mark| folder.join(mark).is_file()))
}
