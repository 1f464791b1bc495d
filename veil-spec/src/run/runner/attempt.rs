//! One attempt at one spec, from a fresh context to its verdict and its kept evidence.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{Runner, body, record};
use crate::base::failure::Failure;
use crate::base::redact::Redactor;
use crate::data::config::Mode;
use crate::data::results::{Attempt, Status};
use crate::engine::context::Context;
use crate::engine::ledger::End;
use crate::engine::shelf::Shelf;
use crate::os::{disk, stored};
use crate::run::plan::Entry;
use crate::witness::recording::{Recording, Unsaved};

impl Runner {
    pub(super) fn recording_path(&self, entry: &Entry) -> PathBuf {
        stored::path_of_spec(&self.options.recordings, &entry.target.name, &entry.spec.group, &entry.spec.name)
    }

    /// In record mode, an attempt that passed comes with its recording.
    pub(super) async fn attempt(&self, entry: &Entry) -> (Attempt, Option<Unsaved>) {
        let replayed =
            (self.setup.mode == Mode::Replay).then(|| Recording::open(&self.recording_path(entry))).transpose();
        match replayed {
            Ok(replayed) => self.attempt_in(entry, self.context_for(entry, replayed)).await,
            Err(failure) => (Attempt::unstarted(failure), None),
        }
    }

    pub(crate) fn context_for(&self, entry: &Entry, replayed: Option<Recording>) -> Arc<Context> {
        let replayed = replayed.map(|recording| (self.recording_path(entry), recording));
        Context::new(
            self.setup.clone(),
            entry.varied_target(),
            entry.spec.budget.or(self.options.spec_budget),
            replayed,
        )
    }

    pub(crate) async fn attempt_in(&self, entry: &Entry, context: Arc<Context>) -> (Attempt, Option<Unsaved>) {
        let spec = &entry.spec;
        let run = &self.setup;
        // Waiting for other specs does not count against this one's time.
        context.site.wait_for_turn().await;
        let began = Instant::now();
        // What a fault or a mutation does to a prompt is never the text to keep.
        let updates = self.options.updates_prompts && entry.variation.is_none() && entry.target.fault.is_none();
        context.shelf.get_or_init(|| Shelf {
            project: self.options.project.clone(),
            group: spec.group.clone(),
            spec: spec.name.clone(),
            updates,
        });
        let is_quick = run.taps(&entry.target) && !run.mode.is_live() && run.judge.is_none();
        let limit =
            self.options.timeout.or(spec.timeout).unwrap_or(Duration::from_secs(if is_quick { 60 } else { 300 }));
        let end = tokio::select! {
            biased;
            () = self.stopper.interrupted() => End::Stopped(Failure::error("the run was interrupted")),
            outcome = body::run(&spec.body, &context) => End::Returned(outcome),
            () = tokio::time::sleep(limit) => End::Stopped(timed_out(&context, limit)),
        };
        let ledger = std::mem::take(&mut *context.ledger.lock());
        let loose_end = context.loose_end();
        let leaked = context.site.family.has_leaked();
        let verdict = unless_disk_is_full(ledger.verdict(spec.level.unwrap_or(1), end, loose_end), &context);
        context.shut_down().await;
        let warnings = std::mem::take(&mut *context.warnings.lock());
        let live_model = run.model.as_ref().filter(|_| run.taps(&entry.target)).map(|model| model.name.as_str());
        let model = context.player.as_ref().map(|player| player.model()).or(live_model).map(str::to_owned);
        let verdict = Attempt { spend: context.meter.spent(), leaked, warnings, model, ..verdict };
        let mut attempt = redacted(self.strictly(verdict), context.site.redactor());
        let is_recorded = run.mode == Mode::Record && attempt.status == Status::Passed;
        let recording = is_recorded.then(|| record::draft(&context, &spec.id(), &mut attempt)).flatten();
        self.clear_away(context, entry, &mut attempt).await;
        (Attempt { duration_ms: began.elapsed().as_millis() as u64, ..attempt }, recording)
    }

    async fn clear_away(&self, context: Arc<Context>, entry: &Entry, attempt: &mut Attempt) {
        let is_kept = attempt.status.is_bad() || (self.options.keeps_passed && attempt.status == Status::Passed);
        let keeper = self.options.keeper.clone().filter(|_| is_kept);
        let workspace = context.site.files_if_made();
        if keeper.is_none() && workspace.is_none() {
            return context.release();
        }
        let name = entry.spec.name.clone();
        let on_disk = move || {
            let kept = keeper.map(|keeper| keeper.keep(&name, &context)).transpose();
            context.release();
            kept
        };
        match tokio::task::spawn_blocking(on_disk).await.unwrap_or_else(|error| Err(error.into())) {
            Ok(kept) => attempt.kept = kept,
            Err(failure) => {
                attempt.problem =
                    Some(attempt.problem.take().unwrap_or_else(|| Failure::error("")).with("not kept", failure.message))
            }
        }
        if let Some(workspace) = workspace {
            self.sweeper.remove(workspace).await;
        }
    }
}

/// A spec that runs out of time while we wait on somebody else is an error, and else a failure.
fn timed_out(context: &Context, limit: Duration) -> Failure {
    let tap = context.tap_if_started();
    let waits_for = |whom: &str| Failure::error(format!("the spec's {limit:?} ran out while waiting for {whom}"));
    match tap.as_ref().and_then(|tap| tap.violation().or_else(|| tap.problem())) {
        Some(problem) => problem,
        None if context.is_stuck_starting() => {
            waits_for("the target to start").with("its last output", context.site.last_output())
        }
        None if context.judge.is_being_asked() => waits_for("the judge"),
        None if tap.is_some_and(|tap| tap.awaits_provider()) => waits_for("the model's provider"),
        None => Failure::failed(format!("the spec timed out after {limit:?}"))
            .with("last output", context.site.last_output())
            .with("hint", "if it needs longer, set `timeout` on the spec, or pass --timeout"),
    }
}

/// An agent that had no room to write is not to blame for what it did then.
fn unless_disk_is_full(attempt: Attempt, context: &Context) -> Attempt {
    let workspace = context.site.files_if_made().filter(|_| attempt.status == Status::Failed);
    let Some(cause) = workspace.and_then(|workspace| disk::lack_of_room(workspace.scratch())) else { return attempt };
    let full = Failure::error("the workspace's disk is full, so the failure may not be the agent's")
        .with("cause", cause.to_string())
        .with("failure", attempt.problem.as_ref().map(Failure::to_string).unwrap_or_default())
        .with("hint", "make room, or set TMPDIR to another disk");
    Attempt { status: Status::Error, problem: Some(full), ..attempt }
}

/// Goes through JSON, so that no field can be forgotten.
fn redacted(attempt: Attempt, redactor: &Redactor) -> Attempt {
    if redactor.is_empty() {
        return attempt;
    }
    let cleaned = serde_json::to_value(&attempt).and_then(|mut json| {
        redactor.json_values(&mut json);
        serde_json::from_value(json)
    });
    let cleaned = cleaned.unwrap_or_else(|_| {
        Attempt::unstarted(Failure::error("the result cannot be shown, as a key is also a word of the report's format"))
    });
    Attempt { redactor: redactor.clone(), ..cleaned }
}
