//! `snapshot`: run, then compare each spec with its snapshot or take it anew.

use std::cell::RefCell;
use std::io::IsTerminal;
use std::path::PathBuf;

use clap::Args;
use serde_json::{Value, json};

use super::args::RunArgs;
use super::{ask, list, rerun, start};
use crate::analysis::snapshot::{Assessment, Drift};
use crate::base::text::printable;
use crate::cli::reports;
use crate::data::event::RunEvent;
use crate::data::results::TROUBLE;
use crate::os::stored;
use crate::report::console::{self, BAD, GOOD, QUIET, UNSURE, paint};
use crate::run::app::App;
use crate::run::draft::Draft;
use crate::run::runtimes;

const FORMAT: u32 = 1;

#[derive(Args)]
pub(super) struct SnapshotArgs {
    /// Write the snapshot of each spec that passes; without this, a terminal is asked about each
    #[arg(long)]
    update: bool,
    /// Where the snapshots are [default: `snapshots` beside veil-spec.toml]
    #[arg(long, value_name = "DIR")]
    snapshots: Option<PathBuf>,
    #[command(flatten)]
    run: RunArgs,
}

pub(super) fn snapshot(app: &App, args: &SnapshotArgs) -> Result<u8, String> {
    let draft = Draft::read(app, args.run.settings(app))?;
    if args.run.list {
        return list::list(draft, &args.run.harness);
    }
    let folder = args.snapshots.clone().unwrap_or_else(|| draft.config.folder().join("snapshots"));
    args.run.json.iter().try_for_each(|path| reports::check_file("json", path, &draft))?;
    runtimes::drive(async |runtime, stopper| {
        let prepared = start::prepare(&draft, runtime, stopper).await?;
        let assessments = RefCell::new(Vec::new());
        let conclude = |event: RunEvent<'_>| {
            let RunEvent::Finished(result) = event else { return };
            let mut assessment = Assessment::of(result, &folder);
            if args.update {
                assessment.update();
            }
            console::print(&render(&assessment));
            assessments.borrow_mut().push(assessment);
            if result.status().is_bad() {
                let rerun = |id: &str, target: &str| rerun::command(&draft, id, target);
                console::print(&console::render_spec(result, &prepared.info, &rerun));
            }
        };
        prepared.run(&conclude).await;

        let mut assessments = assessments.into_inner();
        if has_a_person() && prepared.runner.stopper.reason().is_none() {
            tokio::select! {
                () = offer_each(&mut assessments) => {}
                () = prepared.runner.stopper.interrupted() => {}
            }
        }
        assessments.sort_by_cached_key(|assessment| (assessment.word(), assessment.id.clone()));
        let alike = assessments.chunk_by(|a, b| a.word() == b.word());
        let tally: Vec<_> = alike.map(|same| format!("{} {}", same.len(), same[0].word())).collect();
        console::print(&format!("\n{}\n", tally.join(", ")));
        if let Some(path) = &args.run.json {
            let entries: Vec<_> = assessments.iter().map(as_json).collect();
            stored::write(path, &json!({ "format": FORMAT, "snapshots": entries }))?;
        }
        let codes = || assessments.iter().map(Assessment::exit_code);
        let is_skipped = |assessment: &Assessment| assessment.difference.drift == Drift::Skipped;
        match prepared.runner.stopper.reason() {
            _ if codes().any(|code| code == 1) => Ok(1),
            Some(reason) => Err(format!("not every spec was compared: {reason}")),
            None if assessments.iter().all(is_skipped) => Err("no selected spec ran".to_owned()),
            None => Ok(codes().max().unwrap_or(TROUBLE)),
        }
    })
}

/// Some CI services give their jobs a terminal, at which nobody sits.
fn has_a_person() -> bool {
    std::io::stdin().is_terminal() && std::io::stdout().is_terminal() && std::env::var_os("CI").is_none()
}

/// Asks about each change, and stores those that are accepted.
async fn offer_each(assessments: &mut [Assessment]) {
    for assessment in assessments.iter_mut().filter(|assessment| assessment.can_update()) {
        console::print(&format!("\n{}", render(assessment)));
        // On a thread of its own, so that Ctrl-C is heard meanwhile.
        let answer = tokio::task::spawn_blocking(|| ask::choose("Accept it as the snapshot?", &["yes", "no", "quit"]));
        match answer.await.ok().flatten() {
            Some("yes") => assessment.update(),
            Some("no") => continue,
            _ => return,
        }
        if !assessment.is_updated {
            console::print(&render(assessment));
        }
    }
}

fn render(assessment: &Assessment) -> String {
    let difference = &assessment.difference;
    let style = match difference.drift {
        _ if assessment.is_updated => GOOD,
        Drift::Match => GOOD,
        Drift::Skipped | Drift::Changed => UNSURE,
        Drift::Regression | Drift::Missing | Drift::Error => BAD,
    };
    let word = paint(style, format!("{:10}", assessment.word()));
    let target = paint(QUIET, format!("target {}", assessment.target));
    let mut text = format!("{word} {}  {target}\n", printable(&assessment.id));
    if !assessment.is_updated || difference.drift == Drift::Regression {
        text.extend(difference.reasons.iter().map(|reason| format!("  {}\n", printable(reason))));
    }
    for line in &difference.diff {
        text += &format!("  {}\n", paint(if line.starts_with('-') { BAD } else { GOOD }, line));
    }
    text.extend(difference.origin.iter().map(|origin| format!("  {}\n", paint(QUIET, origin))));
    text
}

fn as_json(assessment: &Assessment) -> Value {
    let difference = &assessment.difference;
    json!({
        "id": assessment.id, "target": assessment.target, "verdict": difference.drift,
        "updated": assessment.is_updated, "reasons": difference.reasons, "diff": difference.diff,
    })
}
