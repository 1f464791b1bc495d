//! Finding the line that a place points at.

use std::path::{Path, PathBuf};

use crate::disk;
use crate::place::Place;

/// The compiler names a file from the root of its workspace, which is somewhere above its package.
pub(super) fn locate(place: &Place, package_folder: Option<&str>) -> Option<PathBuf> {
    let above_package = package_folder.into_iter().flat_map(|folder| Path::new(folder).ancestors());
    above_package.chain([Path::new("")]).map(|folder| folder.join(&*place.file)).find(|path| path.is_file())
}

/// `None` when the source is not on this machine.
pub(super) fn line(place: &Place, package_folder: Option<&str>) -> Option<String> {
    let text = disk::read_text(&locate(place, package_folder)?).ok()?;
    Some(text.lines().nth(place.line.checked_sub(1)? as usize)?.replace('\t', "    "))
}
