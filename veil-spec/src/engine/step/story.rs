//! Telling a journal's steps as the prompts that they gave, and what came of each.

use super::journal::{Entry, Journal};
use super::{Action, What};
use crate::data::trace::Trace;
use crate::target::{Job, Session, Steer};
use crate::witness::check::Evidence;
use crate::witness::rules::{End, Request, Scene, Story};

/// All that the journal alone can tell.
pub(super) fn of(journal: &Journal) -> Story {
    let mut story = Story::default();
    let mut first_requests = Vec::new();
    let mut interrupted_at = None;
    for entry in &journal.entries {
        if let Some(scene) = opened_by(entry, &story.scenes) {
            note_late_requests(&mut story, interrupted_at.take(), entry.first_request);
            first_requests.push(entry.first_request);
            story.scenes.push(scene);
        }
        story.supplied.extend(job_of(&entry.step.action).iter().flat_map(|job| job.supplied.iter().cloned()));
        let Some(scene) = story.scenes.last_mut() else { continue };
        let what = if let Action::Converse(made) = &entry.step.action { Some(&made.what) } else { None };
        match (what, &entry.seen) {
            (Some(What::Kill), _) => scene.end = End::Killed,
            (Some(What::Steer(Steer::Interrupt)), Some(Ok(_))) => {
                scene.end = End::Canceled { went_on: false };
                interrupted_at = Some(entry.first_request);
            }
            (Some(What::Steer(Steer::Interrupt)), Some(Err(failure))) if failure.message.contains("went on") => {
                scene.end = End::Overran { is_silent: true, seconds: 10 };
            }
            (_, Some(Ok(evidence))) if matches!(scene.end, End::Unknown) => note_end(scene, entry, evidence),
            _ => {}
        }
    }
    note_late_requests(&mut story, interrupted_at, journal.tap.as_ref().map_or(0, |tap| tap.request_count()));
    let overrun = journal.overrun.filter(|_| !waited_in_vain(journal));
    if let (Some(scene), Some((is_silent, seconds))) = (story.scenes.last_mut(), overrun) {
        scene.end = End::Overran { is_silent, seconds };
    }
    if let Some(tap) = &journal.tap {
        let request = |(position, exchange)| {
            let scene = first_requests.iter().rposition(|first| *first <= position)?;
            Some(Request { exchange, played: tap.played(position), scene })
        };
        story.requests = tap.exchanges_from(0).into_iter().enumerate().filter_map(request).collect();
        story.violation = tap.violation();
        story.halt = tap.problem();
    }
    story
}

/// The case was given up while it waited for a point that the agent, perhaps rightly, never came to.
pub(super) fn waited_in_vain(journal: &Journal) -> bool {
    let is_a_wait = |entry: &Entry| match &entry.step.action {
        Action::Converse(made) => matches!(made.what, What::Wait),
        action => matches!(action, Action::HeldAt { .. } | Action::ReadFile(_)),
    };
    journal.overrun.is_some() && journal.entries.iter().any(|entry| entry.seen.is_none() && is_a_wait(entry))
}

fn note_late_requests(story: &mut Story, interrupted_at: Option<usize>, now: usize) {
    if let Some(scene) = story.scenes.last_mut().filter(|_| interrupted_at.is_some_and(|then| now > then)) {
        scene.end = End::Canceled { went_on: true };
    }
}

fn job_of(action: &Action) -> Option<&Job> {
    match action {
        Action::Prompt(run) => Some(&run.job),
        Action::Converse(made) => {
            if let What::Open(run) = &made.what {
                Some(&run.job)
            } else {
                None
            }
        }
        _ => None,
    }
}

fn opened_by(entry: &Entry, earlier: &[Scene]) -> Option<Scene> {
    let same_session = earlier.last().map_or(0, |last| last.session);
    let action = &entry.step.action;
    if let Some(job) = job_of(action) {
        let session = if matches!(job.session, Session::Resume(_)) { same_session } else { earlier.len() };
        let notes = Vec::from_iter(job.instructions.clone());
        return Some(Scene { prompt: Some(job.prompt.clone()), session, notes, ..Scene::default() });
    }
    match action {
        Action::Http(_) => Some(Scene { session: earlier.len(), ..Scene::default() }),
        Action::Converse(made) => match &made.what {
            What::Steer(Steer::Send(prompt) | Steer::InterruptWith(prompt)) => {
                let notes = earlier.last().map(|last| last.notes.clone()).unwrap_or_default();
                Some(Scene { prompt: Some(prompt.clone()), session: same_session, notes, ..Scene::default() })
            }
            _ => None,
        },
        _ => None,
    }
}

fn note_end(scene: &mut Scene, entry: &Entry, evidence: &Evidence) {
    let trace = match (&evidence.run, &evidence.response) {
        (Some(run), _) => {
            scene.notes.extend(run.memory.iter().cloned());
            run.trace.clone()
        }
        (None, Some(response)) if response.status() < 400 => Trace::finished(response.text()),
        (None, Some(response)) => Trace::failed(format!("HTTP {} {}", response.status(), response.text())),
        (None, None) => return,
    };
    scene.end = End::Ended(Box::new(trace));
    scene.output.clone_from(&entry.output);
    scene.evidence = Some(evidence.clone());
}
