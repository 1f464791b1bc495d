//! Recordings: one readable file per spec, with what its model and its judge answered.

mod player;
mod volatile;

use std::path::Path;

use serde::{Deserialize, Serialize};

pub(crate) use self::player::Player;
pub(crate) use self::volatile::Volatile;
use crate::base::failure::{Doing, Failure, Outcome};
use crate::base::redact::Redactor;
use crate::data::model::{Exchange, Message, ModelReply, ModelRequest};
use crate::os::{disk, stored};

const FORMAT: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Recording {
    format: u32,
    spec: String,
    model: String,
    exchanges: Vec<Recorded>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    verdicts: Vec<Verdict>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Recorded {
    agent: String,
    /// The earlier exchange, counted from 0, whose tools it has and whose messages come before its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    continues: Option<usize>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    tools: Vec<String>,
    messages: Vec<Message>,
    reply: ModelReply,
}

/// What a judge was asked, and its whole answer.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Verdict {
    pub(crate) question: String,
    pub(crate) answer: ModelReply,
}

/// A request as it is compared: what varies between runs has become placeholders.
#[derive(Clone, Debug, Default, PartialEq)]
struct Shape {
    agent: String,
    tools: Vec<String>,
    messages: Vec<std::sync::Arc<Message>>,
}

impl Shape {
    fn of(agent: &str, request: &ModelRequest, names: &mut volatile::Placeholders) -> Self {
        let mut tools: Vec<_> = request.tool_names().into_iter().map(str::to_owned).collect();
        tools.sort();
        let messages = request.messages().into_iter().map(|message| names.hide_in_message(message).into()).collect();
        Self { agent: agent.to_owned(), tools, messages }
    }
}

impl Recording {
    pub(crate) fn new(
        spec: &str,
        model: &str,
        exchanges: &[Exchange],
        verdicts: &[Verdict],
        volatile: &Volatile,
    ) -> Self {
        let mut shapes: Vec<Shape> = Vec::new();
        let mut recorded = Vec::new();
        for (exchange, reply) in exchanges
            .iter()
            .filter(|exchange| !exchange.aside)
            .filter_map(|exchange| Some((exchange, exchange.reply.as_ref()?)))
        {
            let mut names = volatile.placeholders();
            let mut shape = Shape::of(&exchange.agent, &exchange.request, &mut names);
            let continues = shapes.iter().rposition(|earlier| {
                (&earlier.agent, &earlier.tools) == (&shape.agent, &shape.tools)
                    && shape.messages.starts_with(&earlier.messages)
            });
            let earlier = continues.map_or(&[][..], |index| &shapes[index].messages);
            shape.messages[..earlier.len()].clone_from_slice(earlier);
            recorded.push(Recorded {
                agent: shape.agent.clone(),
                continues,
                tools: if continues.is_some() { Vec::new() } else { shape.tools.clone() },
                messages: shape.messages[earlier.len()..].iter().map(|message| Message::clone(message)).collect(),
                reply: names.hide_in_reply(reply),
            });
            shapes.push(shape);
        }
        let hide = |verdict: &Verdict| {
            let mut names = volatile.placeholders();
            Verdict { question: names.hide(&verdict.question), answer: names.hide_in_reply(&verdict.answer) }
        };
        Self {
            format: FORMAT,
            spec: spec.to_owned(),
            model: model.to_owned(),
            exchanges: recorded,
            verdicts: verdicts.iter().map(hide).collect(),
        }
    }

    /// `lacks_verdicts` says that a judge's check was skipped.
    pub(crate) fn save(&self, path: &Path, redactor: &Redactor, lacks_verdicts: bool) -> Outcome {
        if lacks_verdicts && Self::load(path).is_ok_and(|old| !old.verdicts.is_empty()) {
            let refusal =
                format!("the recording {} has verdicts, and is not replaced by one made with no judge", path.display());
            return Err(Failure::error(refusal).with("hint", "record with the judge, or delete the file first"));
        }
        let json = serde_json::to_string_pretty(self)? + "\n";
        disk::replace(path, &redactor.bytes(json.as_bytes()))
            .doing(format_args!("write the recording {}", path.display()))
    }

    /// The error names the file and what is wrong with it.
    pub(crate) fn load(path: &Path) -> Result<Self, String> {
        let recording: Self = stored::read(path, "recording", FORMAT)?;
        match recording.loose_link() {
            Some(index) => Err(format!(
                "{}: the recording is damaged: exchange {index} continues one that is not before it",
                path.display()
            )),
            None => Ok(recording),
        }
    }

    fn loose_link(&self) -> Option<usize> {
        (0..self.exchanges.len())
            .find(|index| self.exchanges[*index].continues.is_some_and(|earlier| earlier >= *index))
    }
}

#[cfg(any(test, fuzzing))]
mod fuzz;
#[cfg(any(test, fuzzing))]
pub(crate) use self::fuzz::fuzz;
#[cfg(test)]
mod tests;
