//! Running a spec or a plot once, and keeping all that it did.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::Semaphore;

use super::plot::Plot;
use super::render;
use crate::author::case;
use crate::base::field::merge;
use crate::base::redact::Redactor;
use crate::base::shared::Shared;
use crate::data::results::{Attempt, Status};
use crate::engine::step::journal::Journal;
use crate::run::plan::Entry;
use crate::run::runner::Runner;
use crate::witness::rules::{Breach, Rule};

pub(super) struct Stage {
    pub(super) runner: Runner,
    /// Any entry for the target.
    pub(super) entry: Entry,
    /// The keys of a generated prompt that says nothing else.
    pub(super) usual: Value,
    pub(super) patience: Duration,
    pub(super) room: Semaphore,
}

pub(super) struct Played {
    pub(super) attempt: Attempt,
    pub(super) journal: Shared<Journal>,
    pub(super) redactor: Redactor,
}

/// What the rules made of a plot.
#[derive(Default)]
pub(super) struct Tried {
    pub(super) breaches: Vec<Breach>,
    /// Why it could not be played to its end, and whether that is only because it does not apply.
    pub(super) unclear: Option<(String, bool)>,
}

impl Tried {
    pub(super) fn breach_of(&self, rule: Rule) -> Option<&Breach> {
        self.breaches.iter().find(|breach| breach.rule == rule)
    }
}

impl Stage {
    pub(super) async fn play(&self, entry: &Entry) -> Played {
        let _room = self.room.acquire().await;
        let context = self.runner.context_for(entry, None);
        let (journal, redactor) = (Journal::keep(&context), context.site.redactor().clone());
        Played { attempt: self.runner.attempt_in(entry, context).await.0, journal, redactor }
    }

    /// `about` has the case's name, and the rules that it is held to.
    pub(super) fn file(&self, plot: &Plot, is_calm: bool, about: Value) -> String {
        let mut case = render::case(plot, &self.usual, is_calm);
        merge(&mut case, about);
        case["patience"] = json!(self.patience.as_secs_f64().ceil().max(1.0) as u64);
        case::as_yaml(&json!({ "group": "explore", "cases": [case] }))
    }

    pub(super) async fn play_plot(&self, plot: &Plot, is_calm: bool) -> Result<Played, String> {
        let spec = case::from_text(&self.file(plot, is_calm, json!({ "name": "run", "rules": "all" })))?;
        Ok(self.play(&Entry { spec: Arc::new(spec), skip: None, ..self.entry.clone() }).await)
    }

    pub(super) async fn try_out(&self, plot: &Plot, is_calm: bool) -> Tried {
        match self.play_plot(plot, is_calm).await {
            Ok(played) => played.judged(plot),
            Err(cause) => Tried {
                breaches: Vec::new(),
                unclear: Some((format!("it cannot be written as a case: {cause}"), false)),
            },
        }
    }
}

impl Played {
    pub(super) fn judged(&self, plot: &Plot) -> Tried {
        let mut breaches = self.journal.lock().breaches.clone().unwrap_or_default();
        let has_defect = breaches.iter().any(|breach| breach.rule.is_defect());
        breaches.retain(|breach| plot.origin.as_ref().is_none_or(|origin| !origin.excused.contains(&breach.rule)));
        breaches.iter_mut().for_each(|breach| breach.how = self.redactor.text(&breach.how));
        let is_unclear = self.attempt.status != Status::Passed && !has_defect;
        Tried { breaches, unclear: is_unclear.then(|| (self.problem(), self.attempt.status == Status::Skipped)) }
    }

    /// Why it did not pass, in one line.
    pub(super) fn problem(&self) -> String {
        let (step, failure) =
            self.attempt.first_problem().map(|(step, _, failure)| (step, failure.to_string())).unwrap_or_default();
        let cause = failure.lines().next().unwrap_or_default();
        let is_plain = step.is_empty() || self.attempt.status == Status::Skipped;
        crate::base::text::clip(&if is_plain { cause.to_owned() } else { format!("{step}: {cause}") }, 240).into_owned()
    }
}
