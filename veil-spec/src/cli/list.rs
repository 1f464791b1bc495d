//! `--list`.

use std::fmt::Write;

use super::args::HarnessArgs;
use crate::base::text::{count, printable};
use crate::report::console::{self, LABEL, QUIET, UNSURE, paint};
use crate::run::draft::Draft;
use crate::run::{plan, runtimes, vetting};

pub(super) fn list(mut draft: Draft<'_>, harness: &HarnessArgs) -> Result<u8, String> {
    let code = if harness.ignored { find_tools(&mut draft)? } else { 0 };
    if code == 0 {
        print(&draft, harness);
    }
    Ok(code)
}

/// A skip for want of a tool is known only once the agent has shown its tools.
fn find_tools(draft: &mut Draft<'_>) -> Result<u8, String> {
    if !draft.specs.iter().any(|spec| plan::needs_tools(spec)) {
        return Ok(0);
    }
    runtimes::drive(async |runtime, stopper| {
        let Ok(setup) = draft.setup(runtime) else { return Ok(0) };
        tokio::select! {
            () = vetting::learn_tools(&mut draft.targets, &setup) => {}
            () = stopper.interrupted() => {}
        }
        Ok(0)
    })
}

fn print(draft: &Draft<'_>, harness: &HarnessArgs) {
    let plans: Vec<_> = draft.targets.iter().map(|target| draft.entries(target)).collect();
    let skips = |index: usize| plans.iter().filter_map(move |plan| plan[index].skip.as_deref());
    let mut text = String::new();
    if harness.format.is_some() || harness.ignored {
        // nextest shows a skip at run time as a pass, so it is told of them here as ignored tests.
        let is_ignored = |index| !plans.is_empty() && skips(index).count() == plans.len() && !draft.settings.strict;
        for (_, spec) in draft.specs.iter().enumerate().filter(|(index, _)| !harness.ignored || is_ignored(*index)) {
            let _ = writeln!(text, "{}: test", printable(&spec.id()));
        }
        return console::print(&text);
    }
    let width = draft.specs.iter().map(|spec| spec.id().chars().count()).max().unwrap_or(0).min(70);
    for (index, spec) in draft.specs.iter().enumerate() {
        let about = format!(
            "{:width$}  {}  {}",
            printable(&spec.id()),
            paint(LABEL, spec.level.map_or("level ?".to_owned(), |level| format!("level {level}"))),
            paint(QUIET, &spec.description)
        );
        let tags = if spec.tags.is_empty() { String::new() } else { format!("  [{}]", spec.tags.join(", ")) };
        let _ = writeln!(text, "{about}{}", printable(&tags));
        for reason in skips(index) {
            let _ = writeln!(text, "  {} {}", paint(UNSURE, "skipped:"), printable(reason));
        }
    }
    for warning in &draft.warnings {
        let _ = writeln!(text, "{}", console::warning(warning));
    }
    let groups = draft.specs.chunk_by(|a, b| a.group == b.group).count();
    console::print(&format!("{text}\n{} in {}\n", count(draft.specs.len(), "spec"), count(groups, "group")));
}
