//! Holding what the model was sent against a stored text.

mod render;

use std::path::Path;
use std::sync::Arc;

use similar::TextDiff;

use super::context::Context;
use crate::base::failure::{Doing, Failure, Outcome};
use crate::os::disk;
use crate::witness::check::{Check, Evidence, Test};

const FIRST_LINE: &str = "# veil-spec prompt snapshot, format 1";
const HOW_TO_UPDATE: &str =
    "if this is right, run with --update-prompts or VEIL_SPEC_UPDATE_PROMPTS=1, and commit the file";

/// Gives a snapshot's check what only the running spec knows. Other checks stay as they are.
pub(super) fn bind(check: &mut Check, context: &Arc<Context>) {
    if let Test::PromptSnapshot(name) = &check.test {
        let name = name.clone();
        let context = context.clone();
        check.test = Test::Plain(Arc::new(move |evidence| compare(&name, evidence, &context)));
    }
}

fn compare(name: &str, evidence: &Evidence, context: &Context) -> Outcome {
    if name.trim().is_empty() {
        return Err(Failure::error("a prompt snapshot needs a name"));
    }
    let exchanges = evidence.some_exchanges()?;
    if !context.setup.plays_scripts(context.target()) {
        return Err(Failure::skipped("a prompt snapshot needs a script"));
    }
    let shelf = context.shelf.get().ok_or_else(|| Failure::error("only a spec can have a prompt snapshot"))?;
    let sent = format!("{FIRST_LINE}\n{}", without_own_values(&render::requests(exchanges), context, &shelf.project));
    let path = shelf.path_of(&context.target().name, name);
    let shown = path.strip_prefix(&shelf.project).unwrap_or(&path).display().to_string();
    let stored = read(&path)?;
    let misfit = match stored.map(|stored| context.volatile.misfit(&stored, &sent)) {
        Some(None) => return Ok(()),
        misfit => misfit.flatten(),
    };
    let sent = context.volatile.mask(&sent);
    if shelf.updates {
        disk::replace(&path, sent.as_bytes()).doing(format!("write {shown}"))?;
        context.warn(format!("{shown} was written, not checked; review it"));
        return Ok(());
    }
    let failure = match misfit {
        None => Failure::error(format!("there is no snapshot at {shown}")).with("sent", sent),
        Some((stored, sent)) => {
            let difference = TextDiff::from_lines(&stored, &sent).unified_diff().header("stored", "sent").to_string();
            Failure::failed(format!("what was sent differs from {shown}")).with("difference", difference)
        }
    };
    Err(failure.with("hint", HOW_TO_UPDATE))
}

fn read(path: &Path) -> Outcome<Option<String>> {
    if !path.exists() {
        return Ok(None);
    }
    let stored = disk::read_text(path).map_err(Failure::error)?.replace("\r\n", "\n");
    if stored.lines().next() != Some(FIRST_LINE) {
        let cause = format!("this is damaged, or from a newer veil-spec: it must begin with `{FIRST_LINE}`");
        return Err(Failure::error(format!("{}:1: {cause}", path.display())));
    }
    Ok(Some(stored))
}

/// Masks what the target says varies, and the project's folder, which differs from one checkout to the next.
fn without_own_values(text: &str, context: &Context, project: &Path) -> String {
    let of_target = context.target().profile.volatile.iter().map(|pattern| (pattern.to_string(), "{{volatile}}"));
    let of_project = (format!(r"\B{}\b", regex::escape(&project.to_string_lossy())), "{{project}}");
    // The workspace may be inside the project, so it goes first.
    let mut text = context.volatile.hide_known(text);
    for (pattern, placeholder) in of_target.chain(project.parent().map(|_| of_project)) {
        if let Ok(pattern) = regex::Regex::new(&pattern) {
            text = pattern.replace_all(&text, placeholder).into_owned();
        }
    }
    text
}
