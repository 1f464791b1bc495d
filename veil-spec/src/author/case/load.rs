//! From the paths on the command line to specs, or to every problem in every file.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::reader::{File, Notes};
use super::yaml::Node;
use super::{Case, format, scripts};
use crate::base::text::{count, printable};
use crate::engine::spec::Spec;
use crate::os::disk;

/// A file that may hold cases.
struct Found {
    path: PathBuf,
    real: PathBuf,
    /// It was asked for by name, and not met in a folder.
    is_named: bool,
}

/// The cases in these files and folders, by group and then in the order of their files.
pub(crate) fn load(paths: &[PathBuf]) -> Result<Vec<Spec>, String> {
    let notes = Notes::default();
    let mut problems = Vec::new();
    let mut specs = Vec::new();
    let mut by_file = Vec::new();
    for found in find(paths, &mut problems) {
        let (cases, mut own) = match disk::read_text(&found.path) {
            Ok(text) => (read(&File::new(&found.path, &notes), &text, found.is_named), Vec::new()),
            Err(problem) => (Vec::new(), vec![problem]),
        };
        let has_prompt = cases.iter().any(|case| !case.body.steps.is_empty());
        let mut noted = notes.problems.take();
        noted.sort();
        // A part that is read twice, as an alias is, has the same problem twice.
        noted.dedup();
        own.extend(noted.into_iter().map(|(place, cause)| format!("{place}: {cause}")));
        by_file.push((found, has_prompt, cases.into_iter().map(Case::into_spec).collect::<Vec<_>>(), own));
    }
    let referred = notes.referred.take();
    for (found, has_prompt, cases, own) in by_file {
        // An input or a schema of some case is no case file, whatever its name.
        if has_prompt || found.is_named || !referred.contains(&found.real) {
            specs.extend(cases);
            problems.extend(own);
        }
    }
    let mut places = HashMap::new();
    for spec in specs.iter().filter(|spec| !spec.name.is_empty()) {
        if let Some(first) = places.insert((&spec.group, &spec.name), &spec.place) {
            problems.push(format!("{}: the case name {} is repeated; it is at {first} too", spec.place, spec.id()));
        }
    }
    specs.sort_by(|a, b| a.group.cmp(&b.group));
    let lines: Vec<_> = problems.iter().map(|problem| printable(problem)).collect();
    match &lines[..] {
        [] if specs.is_empty() => Err("--cases found no case".to_owned()),
        [] => Ok(specs),
        [only] => Err(only.to_string()),
        _ => Err(format!("the case files have {}\n{}", count(lines.len(), "problem"), lines.join("\n"))),
    }
}

pub(super) fn read(file: &File<'_>, text: &str, is_named: bool) -> Vec<Case> {
    let documents = format::documents(file, text);
    let is_wanted = |document: &&Node| is_named || !format::is_other_data(document);
    let mut cases: Vec<_> = documents.iter().filter(is_wanted).flat_map(|node| format::read(file, node)).collect();
    scripts::attach(file, &mut cases);
    cases
}

/// Each file once, however many paths lead to it.
fn find(paths: &[PathBuf], problems: &mut Vec<String>) -> Vec<Found> {
    let mut found = Vec::new();
    for path in paths {
        match path.canonicalize() {
            Ok(real) if real.is_dir() => search(path, &real, &mut found, problems),
            Ok(real) => found.push(Found { path: path.clone(), real, is_named: true }),
            Err(cause) => problems.push(format!("{}: {cause}", path.display())),
        }
    }
    let mut seen = HashSet::new();
    found.retain(|file| seen.insert(file.real.clone()));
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
            Ok(entry) if entry.file_type().is_dir() || !(entry.path().is_dir() || may_hold_cases(entry.path())) => {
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
            Ok(real) => found.push(Found { path, real, is_named: false }),
            Err(cause) => problems.push(format!("{}: {cause}", path.display())),
        }
    }
    if found.len() + problems.len() == before {
        problems.push(format!("{}: this folder has no .yaml, .yml or .json file with cases", folder.display()));
    }
}

fn may_hold_cases(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.rsplit_once('.').is_some_and(|(stem, extension)| {
        ["yaml", "yml", "json"].contains(&extension) && !stem.ends_with(".schema") && !stem.ends_with(".script")
    })
}
