//! The list of failures that `--rerun-failed` reads. Its file exists only while it has an entry.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::draft::Draft;
use super::runner::evidence_root;
use crate::base::text;
use crate::data::results::SpecResult;
use crate::os::stored;

const FORMAT: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
struct List {
    format: u32,
    failed: BTreeSet<Failed>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Failed {
    target: String,
    id: String,
}

/// Narrows the selection to the specs that are on the list for one of the run's targets.
pub(crate) fn select(draft: &mut Draft<'_>) -> Result<(), String> {
    let List { failed, .. } = read(draft)?;
    let targets = &draft.targets;
    let is_listed = |id: String| {
        targets.iter().any(|target| failed.contains(&Failed { target: target.name.clone(), id: id.clone() }))
    };
    draft.specs.retain(|spec| is_listed(spec.id()));
    match failed.first() {
        _ if !draft.specs.is_empty() => Ok(()),
        None => Err("--rerun-failed has nothing to run: no failure is left from an earlier run".to_owned()),
        Some(Failed { target, id }) => Err(format!(
            "--rerun-failed has nothing to run: what failed is outside this selection, such as {id} on the target {target}"
        )),
    }
}

/// Updates the list from a run. A spec that was not part of it stays as it was, so that running
/// one failure again does not forget the others.
pub(crate) fn note(draft: &Draft<'_>, is_narrowed: bool, results: &[SpecResult]) -> Result<(), String> {
    let path = path(draft);
    let key = |result: &SpecResult| Failed { target: result.target.clone(), id: result.id.clone() };
    let mut failed = read(draft).unwrap_or_default().failed;
    if !(is_narrowed || draft.settings.narrows()) {
        // What a whole run of its group does not have was renamed or removed. Other groups may be in other files.
        let groups: BTreeSet<_> = results.iter().map(|result| result.group.as_str()).collect();
        let is_elsewhere = |id: &str| id.split_once("::").is_some_and(|(group, _)| !groups.contains(group));
        let present: BTreeSet<_> = results.iter().map(key).collect();
        failed.retain(|entry| {
            present.contains(entry)
                || is_elsewhere(&entry.id)
                || draft.targets.iter().all(|target| target.name != entry.target)
        });
    }
    for result in results.iter().filter(|result| !result.not_run) {
        let is_known = result.known_failure.is_some();
        if result.blocks() || (result.status().is_bad() && !is_known) {
            failed.insert(key(result));
        } else {
            failed.remove(&key(result));
        }
    }

    let written = if !failed.is_empty() {
        stored::write(&path, &List { format: FORMAT, failed })
    } else if path.exists() {
        std::fs::remove_file(&path).map_err(|cause| format!("cannot remove {}: {cause}", path.display()))
    } else {
        Ok(())
    };
    written.map_err(|problem| format!("the failures are not noted for --rerun-failed: {problem}"))
}

fn read(draft: &Draft<'_>) -> Result<List, String> {
    let path = path(draft);
    if !path.exists() {
        return Ok(List::default());
    }
    stored::read(&path, "list of failures", FORMAT)
        .map_err(|problem| format!("{problem}\na run without --rerun-failed replaces it"))
}

/// The runners of one Cargo workspace share the folder, so each has a file of its own.
fn path(draft: &Draft<'_>) -> PathBuf {
    let build = draft.app.build;
    let names: BTreeSet<_> =
        build.package.into_iter().chain([build.crate_name]).map(|name| name.replace('_', "-")).collect();
    evidence_root().join(format!("failed-{}.json", text::file_name(&Vec::from_iter(names).join("-"))))
}
