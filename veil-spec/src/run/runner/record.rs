//! Making an attempt's recording, and saving it.

use std::collections::HashSet;
use std::sync::Arc;

use super::Runner;
use crate::base::failure::Failure;
use crate::data::budget::Meter;
use crate::data::config::Mode;
use crate::data::results::{Attempt, Status};
use crate::engine::context::{Context, RunSetup};
use crate::run::plan::Entry;
use crate::witness::recording::{Recording, Taped, Unsaved};

pub(super) fn draft(context: &Context, spec: &str, attempt: &mut Attempt) -> Option<Unsaved> {
    let tap = context.tap_if_started();
    let draft = Unsaved::new(&Taped {
        spec,
        model: context.setup.model.as_ref().map_or("", |model| &model.name),
        exchanges: &tap.as_ref().map(|tap| tap.exchanges_from(0)).unwrap_or_default(),
        side_exchanges: &tap.as_ref().map(|tap| tap.side_exchanges()).unwrap_or_default(),
        verdicts: &context.judge.verdicts.lock(),
        lacks_verdicts: attempt.checks().any(|check| check.level == 5 && check.status == Status::Skipped),
        volatile: &context.volatile,
    });
    draft.map_err(|failure| spoil(attempt, failure)).ok()
}

impl Runner {
    pub(super) async fn save_recording(&self, entry: &Entry, recording: &Unsaved, outcome: &mut Attempt) {
        let changed_ids = match recording.rehearsal() {
            Some(rehearsal) => self.rehearse(entry, rehearsal, outcome).await,
            None => HashSet::new(),
        };
        if let Err(failure) = recording.save(&self.recording_path(entry), &changed_ids, &self.setup.redactor) {
            spoil(outcome, failure);
        }
    }

    /// An order's id and a session's look alike. Only a second run shows which of them each run makes anew.
    async fn rehearse(&self, entry: &Entry, recording: Recording, outcome: &mut Attempt) -> HashSet<String> {
        let meter = Meter::default();
        let setup = Arc::new(RunSetup { mode: Mode::Replay, meter, ..RunSetup::clone(&self.setup) });
        let runner = Runner { setup, ..self.clone() };
        let context = runner.context_for(entry, Some(recording));
        let player = context.player.clone();
        let (rehearsed, _) = runner.attempt_in(entry, context).await;
        if rehearsed.status != Status::Passed {
            outcome.warnings.push(
                "the new recording did not replay; --mode replay shows what differs, which `volatile` can mask"
                    .to_owned(),
            );
            *outcome = self.strictly(std::mem::take(outcome));
        }
        player.map(|player| player.changed_ids()).unwrap_or_default()
    }
}

fn spoil(attempt: &mut Attempt, failure: Failure) {
    attempt.status = Status::Error;
    attempt.problem = Some(failure);
}
