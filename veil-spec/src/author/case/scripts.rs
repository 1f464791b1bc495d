//! `NAME.script.yaml`: scripts for the cases of `NAME.yaml` or `NAME.json`.
//!
//! The other tools' formats have no place for a script, and their files must stay valid for them.

use std::collections::HashMap;

use super::reader::File;
use super::{Case, format, lightspeed, native};
use crate::base::text;
use crate::engine::step::{Action, StepData};
use crate::os::{disk, workspace};
use crate::witness::tap::Script;

/// Each suggestion is looked for among all the cases, so only the first few wrong names get one.
const MOST_SUGGESTIONS: usize = 20;

pub(super) fn attach(beside: &File<'_>, cases: &mut [Case]) {
    let named = |extension| beside.path.with_extension(extension);
    let Some(path) = ["script.yaml", "script.yml", "script.json"].map(named).into_iter().find(|path| path.exists())
    else {
        return;
    };
    beside.notes.referred.borrow_mut().extend(path.canonicalize());
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let text = match workspace::inside(beside.folder(), &name).and_then(|_| disk::read_text(&path)) {
        Ok(text) => text,
        Err(cause) => return beside.note((1, 1), format!("its scripts cannot be read: {cause}")),
    };
    let file = File::new(&path, beside.notes);
    // A case that could not be read would look like a wrong name here.
    let is_whole = beside.problem_count() == 0;
    let positions: HashMap<_, _> = cases.iter().enumerate().map(|(index, case)| (case.name.clone(), index)).collect();
    for document in format::documents(&file, &text) {
        for entry in file.root(&document).entries() {
            let Some(case) = positions.get(entry.key).map(|index| &mut cases[*index]) else {
                if is_whole && file.problem_count() >= MOST_SUGGESTIONS {
                    entry.refuse::<()>(format!("unknown case `{}`", entry.key));
                } else if is_whole {
                    entry.refuse::<()>(text::unknown("case", entry.key, cases.iter().map(|case| case.name.as_str())));
                }
                continue;
            };
            let mut rename: fn(&str) -> &str = |tool| tool;
            if let Some(steps) = &mut case.body.steps_with_roots {
                give(steps, native::script(entry, rename));
                rename = lightspeed::without_root;
            }
            if !give(&mut case.body.steps, native::script(entry, rename)) && is_whole {
                entry.refuse::<()>(
                    "this case has a script already, or several turns; give it its scripts in its own file",
                );
            }
        }
    }
}

/// Says whether there was exactly one prompt, with no script yet.
fn give(steps: &mut [StepData], script: Script) -> bool {
    let mut runs =
        steps.iter_mut().filter_map(|step| if let Action::Prompt(run) = &mut step.action { Some(run) } else { None });
    match (runs.next(), runs.next()) {
        (Some(run), None) => run.script.replace(script).is_none(),
        _ => false,
    }
}
