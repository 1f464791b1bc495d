//! From the paths on the command line to specs, or to every problem in every file.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::find::{Role, find};
use super::reader::{File, Notes};
use super::yaml::Node;
use super::{Case, format, scripts};
use crate::base::place::Place;
use crate::base::text::{clip, count, printable};
use crate::engine::spec::Spec;
use crate::os::disk;

/// The cases in these files and folders, by group and then in the order of their files.
pub(crate) fn load(paths: &[PathBuf]) -> Result<Vec<Spec>, String> {
    let notes = Notes::default();
    let mut problems = Vec::new();
    let mut specs = Vec::new();
    let mut by_file = Vec::new();
    let mut unused_scripts = Vec::new();
    for found in find(paths, &mut problems) {
        if found.role == Role::Scripts && notes.referred.borrow().contains(&found.real) {
            continue;
        }
        let (cases, mut own) = match disk::read_text(&found.path) {
            Ok(text) if matches!(found.role, Role::Scripts | Role::Other) && !format::has_cases(&text) => {
                unused_scripts.extend((found.role == Role::Scripts).then_some(found.path));
                continue;
            }
            Err(_) if found.role == Role::Other => continue,
            Ok(text) => (read(&File::new(&found.path, &notes), &text, found.role == Role::Named), Vec::new()),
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
        if has_prompt || found.role == Role::Named || !referred.contains(&found.real) {
            specs.extend(cases);
            problems.extend(own);
        }
    }
    // A case file that could not be read has not asked for its scripts.
    if problems.is_empty() {
        let unused =
            "no case file reads these scripts; those of NAME.yaml go in the one file NAME.script.yaml beside it";
        problems.extend(unused_scripts.iter().map(|path| format!("{}: {unused}", path.display())));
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

/// The first case of a text that is in no file.
pub(crate) fn from_text(text: &str) -> Result<Spec, String> {
    in_memory(text, |file| {
        let mut cases = format::documents(file, text).into_iter().flat_map(|node| format::read(file, &node));
        cases.next().map(Case::into_spec)
    })
}

/// Any YAML as plain data.
pub(crate) fn as_json(text: &str) -> Result<serde_json::Value, String> {
    in_memory(text, |file| Some(file.root(format::documents(file, text).first()?).json()))
}

fn in_memory<T>(text: &str, read: impl FnOnce(&File<'_>) -> Option<T>) -> Result<T, String> {
    let notes = Notes::default();
    let found = read(&File { name: "case", path: Path::new("case"), notes: &notes });
    let line =
        |place: &Place| clip(text.lines().nth(place.line as usize - 1).unwrap_or_default().trim(), 80).into_owned();
    match notes.problems.take().first() {
        Some((place, cause)) => Err(format!("{cause}, in `{}`", line(place))),
        None => found.ok_or_else(|| "it has no case".to_owned()),
    }
}

pub(super) fn read(file: &File<'_>, text: &str, is_named: bool) -> Vec<Case> {
    let documents = format::documents(file, text);
    let is_wanted = |document: &&Node| is_named || !format::is_other_data(document);
    let mut cases: Vec<_> = documents.iter().filter(is_wanted).flat_map(|node| format::read(file, node)).collect();
    scripts::attach(file, &mut cases);
    cases
}
