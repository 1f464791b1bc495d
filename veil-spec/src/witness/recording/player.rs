//! Answering from a recording, or showing how the agent has left it.

use std::fmt::Write;
use std::path::PathBuf;

use super::{Recording, Shape, Verdict, Volatile};
use crate::base::failure::{Failure, Outcome};
use crate::base::shared::Shared;
use crate::base::text;
use crate::data::model::{ModelReply, ModelRequest};

pub(crate) struct Player {
    path: PathBuf,
    model: String,
    volatile: Volatile,
    /// Those not yet used, in the order recorded.
    exchanges: Shared<Vec<(Shape, ModelReply)>>,
    verdicts: Shared<Vec<Verdict>>,
    has_verdicts: bool,
}

impl Player {
    pub(crate) fn open(path: PathBuf, volatile: Volatile) -> Outcome<Self> {
        let record = "record it with --mode record";
        if !path.exists() {
            return Err(Failure::error(format!("there is no recording at {}", path.display())).with("hint", record));
        }
        let recording = Recording::load(&path).map_err(|problem| Failure::error(problem).with("hint", record))?;
        Ok(Self::new(path, recording, volatile))
    }

    pub(super) fn new(path: PathBuf, recording: Recording, volatile: Volatile) -> Self {
        let mut exchanges: Vec<(Shape, ModelReply)> = Vec::new();
        for recorded in recording.exchanges {
            let earlier = recorded.continues.map(|index| exchanges[index].0.clone());
            let mut shape = Shape {
                agent: recorded.agent,
                ..earlier.unwrap_or(Shape { tools: recorded.tools, ..Shape::default() })
            };
            shape.messages.extend(recorded.messages.into_iter().map(Into::into));
            exchanges.push((shape, recorded.reply));
        }
        let has_verdicts = !recording.verdicts.is_empty();
        Self {
            path,
            model: recording.model,
            volatile,
            exchanges: Shared::new(exchanges),
            verdicts: Shared::new(recording.verdicts),
            has_verdicts,
        }
    }

    pub(crate) fn model(&self) -> &str {
        &self.model
    }

    pub(crate) fn reply_to(&self, agent: &str, request: &ModelRequest) -> Outcome<ModelReply> {
        let mut names = self.volatile.placeholders();
        let shape = Shape::of(agent, request, &mut names);
        let mut unused = self.exchanges.lock();
        if let Some(position) = unused.iter().position(|(recorded, _)| *recorded == shape) {
            return Ok(names.fill(&unused.remove(position).1));
        }
        let likeness = |recorded: &Shape| {
            (
                recorded.agent == shape.agent,
                recorded.messages.iter().zip(&shape.messages).filter(|(a, b)| a == b).count(),
            )
        };
        // Of equals, the earliest.
        let nearest = unused.iter().rev().map(|(recorded, _)| recorded).max_by_key(|recorded| likeness(recorded));
        Err(match nearest {
            Some(recorded) => {
                self.diverged("the agent's request differs from the recorded one", &render(recorded), &render(&shape))
            }
            None => {
                let last = Shape { messages: shape.messages.last().cloned().into_iter().collect(), ..shape };
                self.diverged("the agent made more requests than were recorded", "", &render(&last))
            }
        })
    }

    /// `None` when the recording was made without a judge.
    pub(crate) fn verdict_on(&self, question: &str) -> Option<Outcome<ModelReply>> {
        let mut names = self.volatile.placeholders();
        let question = names.hide(question);
        let mut unused = self.verdicts.lock();
        self.has_verdicts.then(|| match unused.iter().position(|verdict| verdict.question == question) {
            Some(position) => Ok(names.fill(&unused.remove(position).answer)),
            None => Err(self.diverged(
                "no verdict was recorded on this evidence",
                unused.first().map_or("", |verdict| &verdict.question),
                &question,
            )),
        })
    }

    /// An agent that stops early has left the recording too.
    pub(crate) fn finish(&self) -> Outcome {
        match self.exchanges.lock().first() {
            Some((shape, _)) => {
                let last = Shape { messages: shape.messages.last().cloned().into_iter().collect(), ..shape.clone() };
                Err(self.diverged("the agent never made a request that was recorded", &render(&last), ""))
            }
            None => Ok(()),
        }
    }

    fn diverged(&self, message: &str, recorded: &str, now: &str) -> Failure {
        Failure::failed(message)
            .with("diff", diff(recorded, now))
            .with("recording", self.path.display().to_string())
            .with("hint", "if the change is meant, record again with --mode record")
    }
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

/// `-` is what was recorded and `+` what came now. A long line is shown from near where it differs.
fn diff(recorded: &str, now: &str) -> String {
    let diff = similar::TextDiff::configure().timeout(std::time::Duration::from_secs(1)).diff_lines(recorded, now);
    let mut lines = vec!["- recorded, + now".to_owned()];
    for group in diff.grouped_ops(2) {
        for operation in &group {
            let changes: Vec<_> = diff.iter_changes(operation).collect();
            let first = |tag| changes.iter().find(|change| change.tag() == tag).map_or("", |change| change.value());
            let common = first(similar::ChangeTag::Delete)
                .chars()
                .zip(first(similar::ChangeTag::Insert).chars())
                .take_while(|(a, b)| a == b)
                .count();
            let skipped = if common > 160 { common - 60 } else { 0 };
            lines.extend(changes.iter().take(20).map(|change| {
                let rest: String = change.value().trim_end_matches('\n').chars().skip(skipped).collect();
                format!("{} {}{}", change.tag(), if skipped > 0 { "…" } else { "" }, text::clip(&rest, 240))
            }));
        }
    }
    lines.truncate(40);
    lines.join("\n")
}
