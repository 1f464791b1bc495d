//! From the paths on the command line to specs, or to every problem in every file.

use std::collections::{HashMap, HashSet};
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::thread;

use super::find::{Found, Role, find};
use super::reader::{File, Notes};
use super::yaml::Node;
use super::{Case, format, scripts};
use crate::base::place::Place;
use crate::base::text::{clip, count, printable};
use crate::engine::spec::Spec;
use crate::os::disk;

/// What one file comes to.
#[derive(Default)]
struct Content {
    /// It is no case file, as its name says.
    is_other: bool,
    has_prompt: bool,
    specs: Vec<Spec>,
    problems: Vec<String>,
    /// The files that its cases read.
    referred: Vec<PathBuf>,
}

impl Content {
    fn of(found: &Found, notes: &Notes) -> Self {
        let other = Self { is_other: true, ..Self::default() };
        let cases = match disk::read_text(&found.path) {
            Ok(text) if matches!(found.role, Role::Scripts | Role::Other) && !format::has_cases(&text) => return other,
            Err(_) if found.role == Role::Other => return other,
            Ok(text) => read(&File::new(&found.path, notes), &text, found.role == Role::Named),
            Err(problem) => return Self { problems: vec![problem], ..Self::default() },
        };
        let mut noted = notes.problems.take();
        noted.sort();
        // A part that is read twice, as an alias is, has the same problem twice.
        noted.dedup();
        Self {
            is_other: false,
            has_prompt: cases.iter().any(|case| !case.body.steps.is_empty()),
            specs: cases.into_iter().map(Case::into_spec).collect(),
            problems: noted.into_iter().map(|(place, cause)| format!("{place}: {cause}")).collect(),
            referred: notes.referred.take().into_iter().collect(),
        }
    }
}

/// Nothing else runs while cases load, so each core takes a share of the files.
fn read_side_by_side(files: &[Found]) -> Result<Vec<Content>, String> {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let read_all = |share: &[Found]| {
        let notes = Notes::default();
        Vec::from_iter(share.iter().map(|found| Content::of(found, &notes)))
    };
    thread::scope(|scope| {
        let start = |share| {
            // As much stack as the main thread has, for a deeply nested file.
            let reader = thread::Builder::new().stack_size(8 << 20);
            reader.spawn_scoped(scope, move || read_all(share))
        };
        let readers: std::io::Result<Vec<_>> = files.chunks(files.len().div_ceil(cores).max(1)).map(start).collect();
        let readers = readers.map_err(|cause| format!("cannot start to read the cases: {cause}"))?;
        Ok(readers.into_iter().flat_map(|it| it.join().unwrap_or_else(|panic| resume_unwind(panic))).collect())
    })
}

/// The cases in these files and folders, by group and then in the order of their files.
pub(crate) fn load(paths: &[PathBuf]) -> Result<Vec<Spec>, String> {
    let mut problems = Vec::new();
    let mut specs = Vec::new();
    let mut unused_scripts = Vec::new();
    let files = find(paths, &mut problems);
    let mut contents = read_side_by_side(&files)?;
    let referred: HashSet<_> = contents.iter_mut().flat_map(|content| content.referred.drain(..)).collect();
    for (found, content) in files.into_iter().zip(contents) {
        // An input, a schema or the scripts of some case are no case file, whatever their name.
        let is_referred = referred.contains(&found.real);
        match found.role {
            Role::Scripts if is_referred => {}
            Role::Scripts if content.is_other => unused_scripts.push(found.path),
            _ if content.has_prompt || found.role == Role::Named || !is_referred => {
                specs.extend(content.specs);
                problems.extend(content.problems);
            }
            _ => {}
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
