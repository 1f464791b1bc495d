//! A conversation as a list of pieces, any of which can be left out.

use std::sync::Arc;

use serde_json::Value;

use crate::base::redact::Redactor;
use crate::witness::rules::Rule;

#[derive(Clone, Default)]
pub(super) struct Plot {
    pub(super) pieces: Vec<Piece>,
    /// The spec that it was taken from, if any.
    pub(super) origin: Option<Arc<Origin>>,
}

pub(super) struct Origin {
    pub(super) id: String,
    /// The rules that the spec's agent does not keep even when nothing goes wrong.
    pub(super) excused: Vec<Rule>,
    pub(super) redactor: Redactor,
}

#[derive(Clone)]
pub(super) struct Piece {
    /// Such as `edit/endings/crlf`; empty for a part of the user's own spec.
    pub(super) name: String,
    /// What its twins' names begin with.
    pub(super) family: String,
    /// What happens, as a clause.
    pub(super) when: String,
    /// Keys of the prompt that it is in, such as `files`. `supply` is a map by name here.
    pub(super) with: Value,
    pub(super) kind: Kind,
    /// The most ordinary piece that could stand in its place.
    pub(super) plainer: Option<Box<Piece>>,
}

/// A turn is written as in a case file, but that all of its calls are in a list under `calls`.
#[derive(Clone)]
pub(super) enum Kind {
    /// It begins a prompt, whose keys are in `with`.
    Prompt,
    /// It has only its `with`.
    Setting,
    Turns(Vec<Value>),
    /// Keys for the last turn of the next piece that has turns.
    Manner(Value),
    /// It happens to that same turn, or to the turn at this place of another agent's script.
    Upset {
        upset: Upset,
        within: Option<(String, usize)>,
    },
}

#[derive(Clone)]
pub(super) enum Upset {
    /// These come first.
    Instead(Vec<Value>),
    /// A copy of the turn with these keys comes first.
    Broken(Value),
    /// The agent is stopped while it waits for the turn, by `interrupt` or `kill`, and then resumed.
    Stop(&'static str),
    /// A stub or a supplied tool gives this answer to the turn's call. `list` points to its answers.
    Failing { list: String, position: usize, answer: Value, lasts: bool, must_be_told: bool },
}

impl Piece {
    /// A part of the user's own spec.
    pub(super) fn own(with: Value, kind: Kind) -> Self {
        Self { name: String::new(), family: String::new(), when: String::new(), with, kind, plainer: None }
    }

    /// Its twins share the first two parts of its name, or with a plain piece the first.
    pub(super) fn named(name: &str, when: impl Into<String>, kind: Kind) -> Self {
        let parts: Vec<_> = name.split('/').collect();
        let length = if parts.get(1) == Some(&"plain") || matches!(kind, Kind::Upset { .. }) { 1 } else { 2 };
        let family = parts[..length.min(parts.len())].join("/");
        Self { name: name.to_owned(), family, when: when.into(), ..Self::own(Value::Null, kind) }
    }

    pub(super) fn is_in(&self, family: &str) -> bool {
        is_in(&self.name, family)
    }

    /// Whether this upset is the same at a turn with calls and at an answer.
    pub(super) fn is_alike_anywhere(&self) -> bool {
        self.is_in("status") || self.is_in("stall")
    }

    /// Whether a prompt should follow this upset: a session that was left in a bad state shows only in its next turn.
    pub(super) fn leaves_a_mark(&self) -> bool {
        !self.is_alike_anywhere() || self.is_in("status/400") || self.is_in("status/500")
    }

    /// Whether a text has one of the marks that were made for this piece.
    pub(super) fn has_a_mark_in(&self, text: &str) -> bool {
        let turns = if let Kind::Turns(turns) = &self.kind { turns.as_slice() } else { &[] };
        let own: String = turns.iter().chain([&self.with]).map(Value::to_string).collect();
        let mut words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        words
            .any(|word| (word.starts_with("MARK") || word.starts_with("RAN_")) && word.len() > 12 && own.contains(word))
    }

    pub(super) fn is_upset(&self) -> bool {
        matches!(self.kind, Kind::Upset { .. })
    }

    pub(super) fn is_plain(&self) -> bool {
        self.name.is_empty() || self.name.ends_with("/plain")
    }
}

impl Plot {
    pub(super) fn with_pieces(&self, pieces: Vec<Piece>) -> Self {
        Self { pieces, origin: self.origin.clone() }
    }

    pub(super) fn without(&self, positions: &[usize]) -> Self {
        let kept = self.pieces.iter().enumerate().filter(|(position, _)| !positions.contains(position));
        self.with_pieces(kept.map(|(_, piece)| piece.clone()).collect())
    }

    /// What sets it apart from other plots. Beside anything else, one plain call is as good as another.
    pub(super) fn families(&self) -> Vec<String> {
        let is_plain_call = |piece: &&Piece| piece.is_plain() && matches!(piece.kind, Kind::Turns(_));
        let has_more = !self.pieces.iter().all(|piece| is_plain_call(&piece));
        let telling = self.pieces.iter().filter(|piece| !(has_more && is_plain_call(piece)));
        let mut families: Vec<_> = telling.map(|piece| piece.family.clone()).collect();
        families.retain(|family| !family.is_empty());
        families.sort();
        families.dedup();
        families
    }

    pub(super) fn has_all(&self, families: &[String]) -> bool {
        families.iter().all(|family| self.pieces.iter().any(|piece| piece.is_in(family)))
    }

    /// All that happens in it, as a clause.
    pub(super) fn when(&self) -> String {
        let mut clauses: Vec<_> = self.pieces.iter().map(|piece| piece.when.as_str()).collect();
        let mut seen = std::collections::HashSet::new();
        clauses.retain(|clause| !clause.is_empty() && seen.insert(*clause));
        match clauses.split_last() {
            None => "the model just answers".to_owned(),
            Some((only, [])) => (*only).to_owned(),
            Some((last, others)) => format!("{} and {last}", others.join(", ")),
        }
    }
}

/// Whether a name is this family's own, or is below it.
pub(super) fn is_in(name: &str, family: &str) -> bool {
    name.strip_prefix(family).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
