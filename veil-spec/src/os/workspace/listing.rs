//! Telling which of a workspace's files changed.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::base::limits;
use crate::os::disk;

/// A larger file is known by its size and its time.
const LARGEST_READ: usize = 256 * 1024;

/// A digest of each of the agent's files: all but git's, and those in the folders that are left out.
pub(crate) struct Listing {
    files: BTreeMap<PathBuf, u64>,
    /// Each folder, and whether it is empty.
    folders: BTreeMap<PathBuf, bool>,
    /// Why some are missing.
    pub(crate) cut: Option<String>,
}

impl Listing {
    /// `left_out` names folders at the top, in which a runtime keeps its own state.
    pub(crate) fn of(root: &Path, left_out: &[String]) -> Self {
        Self::up_to(limits::FILES, root, left_out)
    }

    fn up_to(most: usize, root: &Path, left_out: &[String]) -> Self {
        let left_out = || left_out.iter().map(String::as_str).chain([".git"]);
        let is_own = |entry: &DirEntry| entry.depth() == 1 && left_out().any(|name| entry.file_name() == name);
        let mut listing = Self { files: BTreeMap::new(), folders: BTreeMap::new(), cut: None };
        for entry in WalkDir::new(root).min_depth(1).into_iter().filter_entry(|entry| !is_own(entry)) {
            match entry {
                Ok(entry) if listing.count_like(&entry) == most => {
                    listing.cut = Some(format!("the workspace has more than {most} files or folders"));
                    break;
                }
                Ok(entry) => {
                    let path = entry.path().strip_prefix(root).unwrap_or(entry.path());
                    if let Some(is_empty) = path.parent().and_then(|parent| listing.folders.get_mut(parent)) {
                        *is_empty = false;
                    }
                    if entry.file_type().is_dir() {
                        listing.folders.insert(path.to_owned(), true);
                    } else {
                        listing.files.extend(digest(&entry).map(|digest| (path.to_owned(), digest)));
                    }
                }
                Err(error) if error.io_error().is_some_and(|cause| cause.kind() == std::io::ErrorKind::NotFound) => {}
                Err(error) => listing.cut = Some(format!("part of the workspace cannot be listed: {error}")),
            }
        }
        listing
    }

    fn count_like(&self, entry: &DirEntry) -> usize {
        if entry.file_type().is_dir() { self.folders.len() } else { self.files.len() }
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = std::path::Display<'_>> {
        self.files.keys().map(|path| path.display())
    }

    /// Each path that differs, with `+`, `~` or `-` before it, in the order of their texts.
    /// A folder that came or went is listed only if it is empty, as otherwise its content shows that.
    pub(crate) fn changes_since(&self, before: &Self) -> Vec<String> {
        let paths: BTreeSet<_> = before.files.keys().chain(self.files.keys()).map(|path| path.as_os_str()).collect();
        let change = |path: &Path| match (before.files.get(path), self.files.get(path)) {
            (None, _) => Some(format!("+{}", path.display())),
            (_, None) => Some(format!("-{}", path.display())),
            (old, new) => (old != new).then(|| format!("~{}", path.display())),
        };
        let mut changes: Vec<_> = paths.into_iter().map(Path::new).filter_map(change).collect();
        changes.extend(self.empty_folders_not_in(before).map(|path| format!("+{}", path.display())));
        changes.extend(before.empty_folders_not_in(self).map(|path| format!("-{}", path.display())));
        changes.sort_by(|a, b| a[1..].cmp(&b[1..]));
        changes
    }

    fn empty_folders_not_in<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a PathBuf> {
        let is_only_here = |path| !other.folders.contains_key(path) && !other.files.contains_key(path);
        self.folders.iter().filter(move |(path, is_empty)| **is_empty && is_only_here(*path)).map(|(path, _)| path)
    }
}

fn digest(entry: &DirEntry) -> Option<u64> {
    let metadata = entry.metadata().ok()?;
    let hasher = BuildHasherDefault::<DefaultHasher>::default();
    let content = metadata.is_file().then(|| disk::read_bytes(entry.path(), LARGEST_READ).ok()).flatten();
    #[cfg(unix)]
    let mode = std::os::unix::fs::MetadataExt::mode(&metadata);
    #[cfg(not(unix))]
    let mode = metadata.permissions().readonly();
    let content = content.ok_or_else(|| (metadata.len(), metadata.modified().ok()));
    Some(hasher.hash_one((mode, content)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::os::workspace::Workspace;

    #[test]
    fn a_folder_is_a_change_only_when_no_file_shows_it() {
        let workspace = Workspace::create("test", &[]).unwrap();
        let make = |path| std::fs::create_dir_all(workspace.root().join(path)).unwrap();
        make("filled");
        make("removed");
        let before = Listing::of(workspace.root(), &[]);
        make("made/deep");
        std::fs::remove_dir(workspace.root().join("removed")).unwrap();
        workspace.write("filled/a.txt", "").unwrap();
        workspace.write("new/b.txt", "").unwrap();
        let changes = Listing::of(workspace.root(), &[]).changes_since(&before);
        assert_eq!(changes, ["+filled/a.txt", "+made/deep", "+new/b.txt", "-removed"]);
    }

    #[test]
    fn a_change_of_the_same_length_is_noticed() {
        let workspace = Workspace::create("test", &[]).unwrap();
        workspace.write("a/b.txt", "one").unwrap();
        let before = Listing::of(workspace.root(), &[]);
        workspace.write("a/b.txt", "two").unwrap();
        workspace.write("a.txt", "").unwrap();
        assert_eq!(Listing::of(workspace.root(), &[]).changes_since(&before), ["+a.txt", "~a/b.txt"]);
        assert_eq!([2, 1].map(|most| Listing::up_to(most, workspace.root(), &[]).cut.is_some()), [false, true]);
    }
}
