//! `snapshot`: run, then compare each spec with its snapshot or take it anew.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::json;

use crate::analysis::snapshot::{self, Comparison, Snapshot, Verdict};
use crate::base::text::printable;
use crate::cli::args::RunArgs;
use crate::cli::prepare::{Prepared, Request};
use crate::cli::{App, TROUBLE, engine, list};
use crate::data::event::RunEvent;
use crate::data::results::{SpecResult, Status};
use crate::os::stored;
use crate::report::console::{self, BAD, GOOD, QUIET, UNSURE, paint};

const FORMAT: u32 = 1;

#[derive(Args)]
pub(in crate::cli) struct SnapshotArgs {
    /// Write the snapshot of each spec that passes; nothing else writes one
    #[arg(long)]
    update: bool,
    /// Where the snapshots are [default: `snapshots` beside veil-spec.toml]
    #[arg(long, value_name = "DIR")]
    snapshots: Option<PathBuf>,
    #[command(flatten)]
    run: RunArgs,
}

/// What became of one spec.
struct Row {
    /// The verdict, or that the snapshot was written.
    word: String,
    code: u8,
    json: serde_json::Value,
}

pub(super) fn snapshot(app: &App, args: &SnapshotArgs) -> Result<u8, String> {
    let request = Request::read(app, &args.run)?;
    if args.run.list {
        return list::list(request);
    }
    let folder = args.snapshots.clone().unwrap_or_else(|| request.config.folder().join("snapshots"));
    args.run.json.iter().try_for_each(|path| stored::check_writable(path))?;
    engine::drive(async |runtime, stopper| {
        let Prepared { runner, plan, info } = request.prepare(runtime, stopper).await?;
        let rows = RefCell::new(Vec::new());
        let conclude = |event: RunEvent<'_>| {
            let RunEvent::Finished(result) = event else { return };
            rows.borrow_mut().push(row(result, &folder, args.update));
            if result.status().is_bad() {
                console::print(&console::render_spec(result, &info, &|id, target| request.rerun_command(id, target)));
            }
        };
        super::run_plan(&args.run.cases, &runner, &plan, &conclude).await;
        let mut rows = rows.into_inner();
        rows.sort_by_key(|row| (row.word.clone(), row.json["id"].to_string()));
        let tally = rows.chunk_by(|a, b| a.word == b.word).map(|same| format!("{} {}", same.len(), same[0].word));
        console::print(&format!("\n{}\n", tally.collect::<Vec<_>>().join(", ")));
        let specs: Vec<_> = rows.iter().map(|row| &row.json).collect();
        args.run
            .json
            .iter()
            .try_for_each(|path| stored::write(path, &json!({ "format": FORMAT, "snapshots": specs })))?;
        match runner.stopper.reason() {
            _ if rows.iter().any(|row| row.code == 1) => Ok(1),
            Some(reason) => Err(format!("not every spec was compared: {reason}")),
            None if rows.iter().all(|row| row.word == "SKIPPED") => Err("no selected spec ran".to_owned()),
            None => Ok(rows.iter().map(|row| row.code).max().unwrap_or(TROUBLE)),
        }
    })
}

fn row(result: &SpecResult, folder: &Path, updates: bool) -> Row {
    let name = result.id.strip_prefix(&format!("{}::", result.group)).unwrap_or(&result.id);
    let path = stored::path_of_spec(folder, &result.target, &result.group, name);
    let mut comparison = compare(result, &path);
    let mut is_written = false;
    if updates
        && result.status() == Status::Passed
        && comparison.verdict != Verdict::Match
        && snapshot::cut(result).is_none()
    {
        match Snapshot::of(result).write(&path) {
            Ok(()) => is_written = true,
            Err(cause) => comparison = Comparison::without_diff(Verdict::Error, cause),
        }
    }
    let (style, code) = match comparison.verdict {
        _ if is_written => (GOOD, 0),
        _ if result.status() == Status::Failed => (BAD, 1),
        Verdict::Match => (GOOD, 0),
        Verdict::Skipped => (UNSURE, 0),
        Verdict::Changed => (UNSURE, 1),
        Verdict::Regression => (BAD, 1),
        Verdict::Missing | Verdict::Error => (BAD, TROUBLE),
    };
    let word = if is_written { "UPDATED".to_owned() } else { format!("{:?}", comparison.verdict).to_uppercase() };
    let target = paint(QUIET, format!("target {}", result.target));
    let mut text = format!("{} {}  {target}\n", paint(style, format!("{word:10}")), printable(&result.id));
    let reasons = comparison.reasons.iter().filter(|_| !is_written || comparison.verdict == Verdict::Regression);
    text.extend(reasons.map(|reason| format!("  {}\n", printable(reason))));
    text.extend(
        comparison
            .diff
            .iter()
            .map(|line| format!("  {}\n", paint(if line.starts_with('-') { BAD } else { GOOD }, line))),
    );
    console::print(&text);
    let Comparison { verdict, reasons, diff } = comparison;
    let json = json!({
        "id": result.id, "target": result.target, "verdict": verdict, "updated": is_written, "reasons": reasons, "diff": diff,
    });
    Row { word, code, json }
}

fn compare(result: &SpecResult, path: &Path) -> Comparison {
    let problem = || result.outcome.problem.as_ref().map(|problem| problem.message.clone()).unwrap_or_default();
    if let Some(why) = snapshot::cut(result) {
        return Comparison::without_diff(
            Verdict::Error,
            format!("{why}, and a snapshot of a part would hide the rest"),
        );
    }
    match (result.status(), Snapshot::read(path)) {
        (Status::Skipped | Status::NotReached, _) => Comparison::without_diff(Verdict::Skipped, problem()),
        (Status::Error, _) => Comparison::without_diff(Verdict::Error, "the run ended in an error".to_owned()),
        (_, Err(cause)) => Comparison::without_diff(Verdict::Error, cause),
        (_, Ok(Some(snapshot))) => snapshot.compare(result),
        (_, Ok(None)) => Comparison::without_diff(
            Verdict::Missing,
            format!("there is no {}; --update takes it, if the spec passes", path.display()),
        ),
    }
}
