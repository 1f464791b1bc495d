//! The files that may hold cases, among the paths on the command line.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

pub(super) struct Found {
    pub(super) path: PathBuf,
    pub(super) real: PathBuf,
    pub(super) role: Role,
}

/// What a file is taken for before it is read.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// It was asked for by name, so it must hold cases.
    Named,
    /// It was met in a folder, and holds cases unless it is plainly something else.
    Cases,
    /// `NAME.script.yaml`.
    Scripts,
    /// Its name says that it is something else, such as a schema. Only its content can say otherwise.
    Other,
}

/// Each file once, however many paths lead to it.
pub(super) fn find(paths: &[PathBuf], problems: &mut Vec<String>) -> Vec<Found> {
    let mut found = Vec::new();
    for path in paths {
        match path.canonicalize() {
            Ok(real) if real.is_dir() => search(path, &real, &mut found, problems),
            Ok(real) => found.push(Found { path: path.clone(), real, role: Role::Named }),
            Err(cause) => problems.push(format!("{}: {cause}", path.display())),
        }
    }
    let mut seen = HashSet::new();
    found.retain(|file| seen.insert(file.real.clone()));
    // A file of scripts is read with its cases, so it is looked at after them.
    found.sort_by_key(|file| file.role == Role::Scripts);
    found
}

fn search(folder: &Path, top: &Path, found: &mut Vec<Found>, problems: &mut Vec<String>) {
    let before = found.len() + problems.len();
    let is_visible = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        // The evidence of earlier runs has copies of whole workspaces in it.
        let is_foreign = name == "node_modules" || entry.path().ends_with("target/veil-spec");
        entry.depth() == 0 || !(name.starts_with('.') || is_foreign)
    };
    for entry in WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_visible) {
        let path = match entry {
            // What a link to a folder inside leads to is found under its own name.
            Ok(entry)
                if entry.file_type().is_dir() || !(entry.path().is_dir() || role_in_folder(entry.path()).is_some()) =>
            {
                continue;
            }
            Ok(entry) => entry.into_path(),
            Err(cause) => {
                problems.push(cause.to_string());
                continue;
            }
        };
        match path.canonicalize() {
            Ok(real) if !real.starts_with(top) => {
                problems.push(format!("{}: this symbolic link leads outside {}", path.display(), folder.display()))
            }
            Ok(real) if real.is_dir() => {}
            Ok(real) => found.extend(role_in_folder(&path).map(|role| Found { path, real, role })),
            Err(cause) => problems.push(format!("{}: {cause}", path.display())),
        }
    }
    if found.len() + problems.len() == before {
        problems.push(format!("{}: this folder has no .yaml, .yml or .json file with cases", folder.display()));
    }
}

fn role_in_folder(path: &Path) -> Option<Role> {
    let name = path.file_name()?.to_string_lossy().to_lowercase();
    // Some editors add `.txt` to any name.
    let meant = name.strip_suffix(".txt").unwrap_or(&name);
    let (stem, _) = meant.rsplit_once('.').filter(|(_, extension)| ["yaml", "yml", "json"].contains(extension))?;
    Some(if stem.ends_with(".script") {
        Role::Scripts
    } else if stem.ends_with(".schema") || meant != name {
        Role::Other
    } else {
        Role::Cases
    })
}
