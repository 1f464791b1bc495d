//! Answering from a recording of any format.

use std::collections::HashSet;
use std::path::PathBuf;

use super::divergence::Divergence;
use super::{Ignored, Recording, Volatile, first_format, remaining};
use crate::base::failure::{Failure, Outcome};
use crate::base::shared::Shared;
use crate::data::model::{Answer, ModelReply, ModelRequest};

pub(crate) struct Player {
    path: PathBuf,
    model: String,
    is_without_judge: bool,
    remaining: Shared<Remaining>,
}

enum Remaining {
    First(first_format::Remaining),
    Second(Box<remaining::Remaining>),
}

#[derive(Debug)]
pub(crate) enum Played {
    /// Format 1 has only our view of a reply, with portable names, which the tap must write out.
    Reply(ModelReply),
    Answer(Answer),
}

impl Player {
    /// `path` is for messages.
    pub(crate) fn new(path: PathBuf, recording: Recording, volatile: Volatile, ignored: Ignored) -> Self {
        let (model, is_without_judge, remaining) = match recording {
            Recording::First(file) => (
                file.model.clone(),
                file.verdicts.is_empty(),
                Remaining::First(first_format::Remaining::new(file, volatile)),
            ),
            Recording::Second(file) => (
                file.model.clone(),
                file.without_judge,
                Remaining::Second(Box::new(remaining::Remaining::new(file, volatile, ignored))),
            ),
        };
        Self { path, model, is_without_judge, remaining: Shared::new(remaining) }
    }

    pub(crate) fn model(&self) -> &str {
        &self.model
    }

    pub(crate) fn play(&self, agent: &str, request: &ModelRequest) -> Outcome<Played> {
        self.in_file(match &mut *self.remaining.lock() {
            Remaining::First(remaining) => remaining.reply_to(agent, request).map(Played::Reply),
            Remaining::Second(remaining) => remaining.answer(agent, request, false).map(Played::Answer),
        })
    }

    /// A request beside the conversation need not have been recorded.
    pub(crate) fn play_aside(&self, request: &ModelRequest) -> Option<Played> {
        let Remaining::Second(remaining) = &mut *self.remaining.lock() else { return None };
        remaining.answer("", request, true).ok().map(Played::Answer)
    }

    /// Any route but a conversation's. `None` leaves the answer to the tap.
    pub(crate) fn play_side(&self, route: &str, body: &str, is_a_must: bool) -> Outcome<Option<Answer>> {
        let Remaining::Second(remaining) = &mut *self.remaining.lock() else { return Ok(None) };
        self.in_file(remaining.answer_route(route, body, is_a_must))
            .or_else(|failure| if is_a_must { Err(failure) } else { Ok(None) })
    }

    /// `None` when the recording was made without a judge.
    pub(crate) fn verdict_on(&self, question: &str) -> Option<Outcome<ModelReply>> {
        let verdict = || match &mut *self.remaining.lock() {
            Remaining::First(remaining) => remaining.verdict_on(question),
            Remaining::Second(remaining) => remaining.verdict_on(question),
        };
        (!self.is_without_judge).then(|| self.in_file(verdict()))
    }

    /// An agent that stops early has left the recording too.
    pub(crate) fn finish(&self) -> Outcome {
        self.in_file(match &*self.remaining.lock() {
            Remaining::First(remaining) => remaining.finish(),
            Remaining::Second(remaining) => remaining.finish(),
        })
    }

    /// After a rehearsal, the recorded ids that were others this time.
    pub(crate) fn changed_ids(&self) -> HashSet<String> {
        let Remaining::Second(remaining) = &*self.remaining.lock() else { return HashSet::new() };
        remaining.bindings.changed_ids()
    }

    fn in_file<T>(&self, played: Result<T, Divergence>) -> Result<T, Failure> {
        played.map_err(|divergence| divergence.in_file(&self.path))
    }
}
