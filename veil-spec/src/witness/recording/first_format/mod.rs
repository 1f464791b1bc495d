//! Replaying format 1, which has our view of each exchange and not the wire. Nothing writes it any more.

mod placeholders;

use std::fmt::Write;
use std::sync::Arc;

use serde::Deserialize;
use serde::de::IgnoredAny;

use self::placeholders::Placeholders;
use super::divergence::{DIFFERS, Divergence, NEVER_MADE, NO_VERDICT, TOO_MANY};
use super::{Verdict, Volatile};
use crate::data::model::{Message, ModelReply, ModelRequest, ToolKind};

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct File {
    #[serde(rename = "format")]
    _format: IgnoredAny,
    #[serde(rename = "spec")]
    _spec: String,
    pub(super) model: String,
    exchanges: Vec<Recorded>,
    #[serde(default)]
    pub(super) verdicts: Vec<Verdict>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Recorded {
    agent: String,
    /// The earlier exchange, counted from 0, whose tools it has and whose messages come before its own.
    continues: Option<usize>,
    #[serde(default)]
    tools: Vec<String>,
    messages: Vec<Message>,
    reply: ModelReply,
}

/// A request as it is compared: what varies between runs has become placeholders.
#[derive(Clone, Debug, Default, PartialEq)]
struct Shape {
    agent: String,
    tools: Vec<String>,
    messages: Vec<Arc<Message>>,
}

/// What has not been used yet, in the order recorded.
pub(super) struct Remaining {
    volatile: Volatile,
    exchanges: Vec<(Shape, ModelReply)>,
    verdicts: Vec<Verdict>,
}

impl File {
    pub(super) fn links(&self) -> Vec<Option<usize>> {
        self.exchanges.iter().map(|recorded| recorded.continues).collect()
    }
}

impl Remaining {
    pub(super) fn new(file: File, volatile: Volatile) -> Self {
        let mut exchanges: Vec<(Shape, ModelReply)> = Vec::new();
        for recorded in file.exchanges {
            let earlier = recorded.continues.map(|index| exchanges[index].0.clone());
            let start = earlier.unwrap_or(Shape { tools: recorded.tools, ..Shape::default() });
            let mut shape = Shape { agent: recorded.agent, ..start };
            shape.messages.extend(recorded.messages.into_iter().map(Into::into));
            exchanges.push((shape, recorded.reply));
        }
        Self { volatile, exchanges, verdicts: file.verdicts }
    }

    pub(super) fn reply_to(&mut self, agent: &str, request: &ModelRequest) -> Result<ModelReply, Divergence> {
        let mut names = Placeholders::new(&self.volatile);
        let mut tools: Vec<_> = request.tool_names().into_iter().map(str::to_owned).collect();
        tools.sort();
        let messages = request.messages().into_iter().map(|message| names.hide_in_message(message).into()).collect();
        let shape = Shape { agent: agent.to_owned(), tools, messages };
        // The format left out some of the tools that are no plain functions.
        let is_kept = |name: &&String| {
            request
                .tools
                .iter()
                .all(|tool| tool.name != **name || matches!(tool.kind, ToolKind::Function | ToolKind::Freeform))
        };
        let fits = |recorded: &Shape| {
            (&recorded.agent, &recorded.messages) == (&shape.agent, &shape.messages)
                && recorded.tools.iter().filter(is_kept).eq(shape.tools.iter().filter(is_kept))
        };
        if let Some(position) = self.exchanges.iter().position(|(recorded, _)| fits(recorded)) {
            return Ok(names.fill(&self.exchanges.remove(position).1));
        }
        let likeness = |recorded: &&Shape| {
            (
                recorded.agent == shape.agent,
                recorded.messages.iter().zip(&shape.messages).filter(|(a, b)| a == b).count(),
            )
        };
        // Of equals, the earliest.
        Err(match self.exchanges.iter().rev().map(|(recorded, _)| recorded).max_by_key(likeness) {
            Some(recorded) => Divergence::new(DIFFERS, &render(recorded), &render(&shape)),
            None => Divergence::new(TOO_MANY, "", &render(&last_of(&shape))),
        })
    }

    pub(super) fn verdict_on(&mut self, question: &str) -> Result<ModelReply, Divergence> {
        let mut names = Placeholders::new(&self.volatile);
        let question = names.hide(question);
        match self.verdicts.iter().position(|verdict| verdict.question == question) {
            Some(position) => Ok(names.fill(&self.verdicts.remove(position).answer)),
            None => {
                Err(Divergence::new(NO_VERDICT, self.verdicts.first().map_or("", |first| &first.question), &question))
            }
        }
    }

    pub(super) fn finish(&self) -> Result<(), Divergence> {
        self.exchanges
            .first()
            .map_or(Ok(()), |(shape, _)| Err(Divergence::new(NEVER_MADE, &render(&last_of(shape)), "")))
    }
}

fn last_of(shape: &Shape) -> Shape {
    Shape { messages: shape.messages.last().cloned().into_iter().collect(), ..shape.clone() }
}

fn render(shape: &Shape) -> String {
    let mut lines = format!("agent: {}\n", shape.agent);
    for tool in &shape.tools {
        let _ = writeln!(lines, "tool offered: {tool}");
    }
    for message in &shape.messages {
        let flag = if message.is_error == Some(true) { " error" } else { "" };
        let _ = writeln!(
            lines,
            "[{}{}{flag}]\n{}",
            message.role,
            message.call_id.as_ref().map(|id| format!(" {id}")).unwrap_or_default(),
            message.text
        );
        for call in &message.calls {
            let _ = writeln!(lines, "{} {} {}", call.id, call.name, call.arguments);
        }
    }
    lines
}
