//! `--list`.

use std::fmt::Write;
use std::sync::Arc;

use super::engine;
use super::prepare::Request;
use crate::base::text::{count, printable};
use crate::report::console::{self, LABEL, QUIET, UNSURE, paint};
use crate::run::plan;
use crate::run::runner::preflight;

pub(super) fn list(mut request: Request<'_>) -> Result<u8, String> {
    let code = if request.args.harness.ignored { find_tools(&mut request)? } else { 0 };
    if code == 0 {
        print(&request);
    }
    Ok(code)
}

/// A skip for want of a tool is known only once the agent has shown its tools. Whatever goes
/// wrong here goes wrong again when a spec runs, and is reported there.
fn find_tools(request: &mut Request<'_>) -> Result<u8, String> {
    if !request.specs.iter().any(|spec| plan::needs_tools(spec)) {
        return Ok(0);
    }
    engine::drive(async |runtime, stopper| {
        let Ok(run) = request.setup(runtime) else { return Ok(0) };
        for target in request.targets.iter_mut().filter(|target| target.profile.tools.is_none()) {
            let probed = tokio::select! {
                probed = preflight::probe(&run, target) => probed,
                () = stopper.interrupted() => break,
            };
            if let Ok(probed) = probed {
                target.profile.api = target.profile.api.or(probed.api);
                target.profile.tools = Some(probed.tools);
            }
        }
        Ok(0)
    })
}

fn print(request: &Request<'_>) {
    let plans: Vec<_> = request.targets.iter().map(|target| request.entries(&Arc::new(target.clone()))).collect();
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
