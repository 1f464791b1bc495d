//! Recordings: one readable file per spec, with what its model and its judge answered.

mod answer;
mod clock;
mod divergence;
mod file;
mod first_format;
mod masked_text;
mod masks;
mod player;
mod remaining;
mod shape;
mod volatile;

use std::collections::HashSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

pub(crate) use self::player::{Played, Player};
pub(crate) use self::shape::Ignored;
pub(crate) use self::volatile::Volatile;
use crate::base::failure::{Doing, Failure, Outcome};
use crate::base::redact::Redactor;
use crate::data::model::{Exchange, ModelReply, SideExchange};
use crate::os::{disk, stored};

const FORMAT: u32 = 2;

#[derive(Clone, Debug)]
pub(crate) enum Recording {
    First(first_format::File),
    Second(file::File),
}

/// What a judge was asked, and its whole answer.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Verdict {
    pub(crate) question: String,
    pub(crate) answer: ModelReply,
}

/// What one attempt gave to record.
pub(crate) struct Taped<'a> {
    pub(crate) spec: &'a str,
    pub(crate) model: &'a str,
    pub(crate) exchanges: &'a [Exchange],
    pub(crate) side_exchanges: &'a [SideExchange],
    pub(crate) verdicts: &'a [Verdict],
    /// A judge's check was skipped.
    pub(crate) lacks_verdicts: bool,
    pub(crate) volatile: &'a Volatile,
}

/// A new recording, in which it is still open which ids each run makes anew.
pub(crate) struct Unsaved {
    file: file::File,
    json: String,
}

impl Unsaved {
    pub(crate) fn new(taped: &Taped<'_>) -> Outcome<Self> {
        let file = file::File::new(taped);
        Ok(Self { json: serde_json::to_string_pretty(&file)? + "\n", file })
    }

    /// What to replay once, in order to learn which ids change. `None` when it has no id in doubt.
    pub(crate) fn rehearsal(&self) -> Option<Recording> {
        masks::has_open_ids(&self.json).then(|| Recording::Second(self.file.clone()))
    }

    pub(crate) fn save(&self, path: &Path, changed_ids: &HashSet<String>, redactor: &Redactor) -> Outcome {
        if self.file.without_judge && Recording::load(path).is_ok_and(|old| old.has_verdicts()) {
            let refusal =
                format!("the recording {} has verdicts, and is not replaced by one made with no judge", path.display());
            return Err(Failure::error(refusal).with("hint", "record with the judge, or delete the file first"));
        }
        let json = masks::settle_ids(&self.json, changed_ids);
        disk::replace(path, &redactor.bytes(json.as_bytes()))
            .doing(format_args!("write the recording {}", path.display()))
    }
}

impl Recording {
    pub(crate) fn open(path: &Path) -> Outcome<Self> {
        let loaded =
            if path.exists() { Self::load(path) } else { Err(format!("there is no recording at {}", path.display())) };
        loaded.map_err(|problem| Failure::error(problem).with("hint", "record it with --mode record"))
    }

    /// The error names the file and what is wrong with it.
    pub(crate) fn load(path: &Path) -> Result<Self, String> {
        Self::parse(&stored::read_text(path)?).map_err(|(line, cause)| format!("{}:{line}: {cause}", path.display()))
    }

    fn parse(text: &str) -> Result<Self, (usize, String)> {
        let recording = match stored::format_of(text, "recording")? {
            1 => Self::First(stored::parse(text, "recording", FORMAT)?),
            _ => Self::Second(stored::parse(text, "recording", FORMAT)?),
        };
        let links = match &recording {
            Self::First(file) => file.links(),
            Self::Second(file) => file.links(),
        };
        match (0..links.len()).find(|index| links[*index].is_some_and(|earlier| earlier >= *index)) {
            Some(index) => {
                Err((1, format!("the recording is damaged: exchange {index} continues one that is not before it")))
            }
            None => Ok(recording),
        }
    }

    fn has_verdicts(&self) -> bool {
        match self {
            Self::First(file) => !file.verdicts.is_empty(),
            Self::Second(file) => !file.verdicts.is_empty(),
        }
    }
}

#[cfg(any(test, fuzzing))]
mod fuzz;
#[cfg(any(test, fuzzing))]
pub(crate) use self::fuzz::fuzz;
#[cfg(test)]
mod tests;
