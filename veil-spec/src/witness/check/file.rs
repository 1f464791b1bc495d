//! Checks on what happened in the workspace.

use super::whole::refuse_negation_on_blank;
use super::{Check, Need, listed, require};
use crate::base::failure::{Failure, Outcome};
use crate::base::text;
use crate::data::matcher::{Matcher, Subject};
use crate::os::workspace::Listing;

#[track_caller]
pub(crate) fn content(path: String, wanted: Matcher) -> Check {
    Check::on_optional(&format!("the file {path}"), 4, wanted, move |evidence, wanted| {
        let workspace = evidence.workspace()?;
        match workspace.read(&path)? {
            Some(content) => {
                wanted.verify(Subject::Text(&content), "")?;
                refuse_negation_on_blank("the file", &content, wanted)?;
                refuse_unread(&content, wanted)
            }
            None => Err(Failure::received("no such file")
                .with("files", listed(Listing::of(workspace.root(), &[]).paths(), ", ", "none"))),
        }
    })
}

/// In a file that is not UTF-8, only ASCII can be found, and in UTF-16 not even that.
fn refuse_unread(content: &str, wanted: &Matcher) -> Outcome {
    let is_utf16 = content.starts_with("\u{fffd}\u{fffd}") && content.chars().skip(2).take(2).any(|c| c == '\0');
    let may_hide = || content.contains('\u{fffd}') && wanted.sought().iter().any(|sought| !sought.text.is_ascii());
    if wanted.has_negation() && (is_utf16 || may_hide()) {
        return Err(Failure::error("the file is not UTF-8, so there is no telling")
            .with("hint", "read its bytes in a check of your own"));
    }
    Ok(())
}

#[track_caller]
pub(crate) fn absent(path: String) -> Check {
    Check::new(format!("there is no file {path}"), 4, move |evidence| {
        if path.starts_with("~/") || path.contains(['*', '?']) || (cfg!(unix) && path.contains('\\')) {
            return Err(Failure::error(format!("`{path}` would be taken letter for letter, so this could not fail"))
                .with("hint", "name one path in the workspace, or list the files that may change"));
        }
        let workspace = evidence.workspace()?;
        require(!workspace.exists(&path)?, || match workspace.read(&path) {
            Ok(Some(content)) => format!("a file with {}", text::quote(&content)),
            _ => "something at that path".to_owned(),
        })
    })
    .needing([Need::SignOfLife])
}

#[track_caller]
pub(crate) fn only_changed(mut paths: Vec<String>) -> Check {
    paths.sort();
    let name = if paths.is_empty() {
        "no file changes".to_owned()
    } else {
        format!("the files that change are {}", paths.join(", "))
    };
    Check::new(name, 4, move |evidence| {
        evidence.workspace()?;
        let run = evidence.run()?.watched_from_start("which files changed")?;
        if let Some(why) = &run.unlisted {
            return Err(Failure::error(format!("{why}, so there is no telling which changed")));
        }
        let changed = &run.files_changed;
        require(changed.iter().map(|change| &change[1..]).eq(&paths), || listed(changed, ", ", "no change"))
    })
    .needing([Need::SignOfLife])
}

#[track_caller]
pub(crate) fn nothing_left_running() -> Check {
    Check::new("no process is left running", 4, |evidence| {
        if !cfg!(unix) {
            return Err(crate::base::failure::Failure::skipped("a spec's processes cannot be watched on this system"));
        }
        let hint = "only processes that descend from `Site::spawn` or a target's `command` are watched";
        let unwatched = || super::evidence::unobservable("its processes").with("hint", hint);
        let left = evidence.settled()?.run()?.left_running.as_ref().ok_or_else(unwatched)?;
        require(left.is_empty(), || listed(left.iter().map(|command| text::clip(command, 200)), "\n", ""))
    })
}
