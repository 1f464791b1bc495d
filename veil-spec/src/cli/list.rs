//! `--list`.

use std::fmt::Write;
use std::sync::Arc;

use super::prepare::Request;
use crate::report::console::{self, LABEL, QUIET, UNSURE, paint};
use crate::text::{count, printable};

pub(super) fn list(request: &Request<'_>) {
    let plans: Vec<_> = request.targets.iter().map(|chosen| request.entries(&Arc::new(chosen.clone()))).collect();
    let skips = |index: usize| plans.iter().filter_map(move |plan| plan[index].skip.as_deref());
    let mut text = String::new();
    if request.args.harness.format.is_some() || request.args.harness.ignored {
        // nextest shows a skip at run time as a pass, so it is told of them here as ignored tests.
        let is_ignored = |index| !plans.is_empty() && skips(index).count() == plans.len() && !request.args.strict;
        for (_, spec) in
            request.specs.iter().enumerate().filter(|(index, _)| !request.args.harness.ignored || is_ignored(*index))
        {
            let _ = writeln!(text, "{}: test", printable(&spec.id()));
        }
        return console::print(&text);
    }
    let width = request.specs.iter().map(|spec| spec.id().chars().count()).max().unwrap_or(0).min(70);
    for (index, spec) in request.specs.iter().enumerate() {
        let about = format!(
            "{:width$}  {}  {}",
            printable(&spec.id()),
            paint(LABEL, format!("level {}", spec.level)),
            paint(QUIET, &spec.description)
        );
        let _ = writeln!(text, "{about}");
        for reason in skips(index) {
            let _ = writeln!(text, "  {} {}", paint(UNSURE, "skipped:"), printable(reason));
        }
    }
    let groups = request.specs.chunk_by(|a, b| a.group == b.group).count();
    console::print(&format!("{text}\n{} in {}\n", count(request.specs.len(), "spec"), count(groups, "group")));
}
