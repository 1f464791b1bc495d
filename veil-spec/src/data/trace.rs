//! What a runtime says of one run, in one form for every target.

use std::collections::{HashMap, VecDeque};
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::failure::Failure;
use crate::data::model::Usage;
use crate::data::pending::Pending;
use crate::data::response::Response;
use crate::os::process::Output;

/// What a runtime says of one run.
///
/// A [`Target`](crate::Target) fills in what it knows, and its [`Profile`](crate::Profile) says
/// which parts those are.
///
/// ```
/// use veil_spec::{Trace, Usage};
///
/// let mut trace = Trace::finished("It is noon.");
/// trace.tool_started("call_1", "bash", serde_json::json!({ "command": "date" }));
/// trace.tool_ended("call_1", "12:00", false);
/// trace.usage = Some(Usage::new(120, 9));
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Trace {
    /// The agent's final answer.
    pub reply: String,
    /// The answers of the turns before, where this stands for several.
    pub(crate) earlier_replies: Vec<String>,
    /// How the run ended.
    pub ending: Ending,
    /// The runtime's own words for why it did not finish.
    pub error: Option<String>,
    /// All of those words where `error` is an excerpt, or why they are not all there.
    pub(crate) whole_error: Option<Result<String, String>>,
    /// The runtime gave only the chunks, and we joined them.
    pub(crate) is_reply_joined: bool,
    /// The id by which this conversation can be resumed.
    pub session_id: Option<String>,
    /// The id of the run's last message, on a target that can [fork](crate::Step::fork_after) from there.
    pub message_id: Option<String>,
    /// What the run waits for.
    pub(crate) pending: Option<Pending>,
    /// The task's id, on a runtime that has tasks.
    pub task_id: Option<String>,
    /// What happened, in order.
    pub(crate) events: Vec<Event>,
    /// The tokens that this run used.
    pub usage: Option<Usage>,
    /// What this run cost, in US dollars.
    pub cost: Option<f64>,
    /// The pieces of a streamed reply.
    pub(crate) chunks: Option<Vec<String>>,
    /// The answer that this was read from, on an HTTP runtime.
    pub(crate) response: Option<Response>,
    /// The capabilities, by name, that the target has for other kinds of run and not for this one.
    pub(crate) lacks: Vec<&'static str>,
    /// Why part of the evidence is missing.
    pub(crate) cut: Option<String>,
    /// What to report in place of this run if no model was asked, as when the agent wanted a login first.
    pub(crate) if_model_unasked: Option<Failure>,
}

/// How a run ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Ending {
    /// The agent gave its answer.
    #[default]
    Finished,
    /// The runtime gave up, or refused to start.
    Failed,
    /// The run is paused until somebody answers it.
    Waiting,
    /// It was cancelled.
    Canceled,
    /// It was started in the background, and has not been followed to its end.
    Running,
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// One thing that a runtime reports.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Event {
    /// A tool began to run.
    ToolStart {
        /// The call's id; the model's own, where the runtime keeps it.
        id: String,
        /// The tool.
        name: String,
        /// What it was given.
        arguments: Value,
    },
    /// A tool ended.
    ToolEnd {
        /// The id of its start.
        id: String,
        /// What it gave back.
        result: String,
        /// Whether it failed, if the runtime says.
        is_error: Option<bool>,
    },
    /// The runtime refused to run a tool.
    ToolDenied {
        /// The tool.
        name: String,
    },
    /// A task's status changed.
    Status {
        /// The status before.
        from: String,
        /// The status after.
        to: String,
    },
    /// The agent wrote to its log.
    Log(String),
}

/// One tool call, with its start and its end joined.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ToolCall {
    /// The call's id.
    pub id: String,
    /// The tool's portable name.
    pub name: String,
    /// What it was given.
    pub arguments: Value,
    /// What it gave back; `None` when it never ended.
    pub result: Option<String>,
    /// Whether it failed; `None` when nothing says.
    pub is_error: Option<bool>,
    /// What became of it.
    pub state: CallState,
    /// Its tool was not offered, or its arguments are no JSON.
    pub(crate) is_unfit: bool,
}

/// What became of a tool call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CallState {
    /// The model asked for it, and it has no result.
    Asked,
    /// It has a result, good or bad.
    Ran,
    /// The runtime would not run it.
    Refused,
    /// It has no result, and the run is waiting for somebody.
    Waiting,
}

impl ToolCall {
    pub(crate) fn asked(id: &str, name: &str, arguments: &Value) -> Self {
        Self {
            id: id.to_owned(),
            name: name.to_owned(),
            arguments: arguments.clone(),
            result: None,
            is_error: None,
            state: CallState::Asked,
            is_unfit: false,
        }
    }

    pub(crate) fn end(&mut self, result: &str, is_error: Option<bool>) {
        self.result = Some(result.to_owned());
        self.is_error = is_error;
        self.state = CallState::Ran;
    }
}

impl Trace {
    /// A run that ended with this answer.
    pub fn finished(reply: impl Into<String>) -> Self {
        Self { reply: reply.into(), ..Self::default() }
    }

    /// A run that the runtime gave up on, for this reason.
    pub fn failed(error: impl Into<String>) -> Self {
        Self { ending: Ending::Failed, error: Some(error.into()), ..Self::default() }
    }

    /// The run of a program that gave this reply. It failed unless the program exited with 0, and is
    /// incomplete if the program's output was cut.
    pub fn of_program(output: &Output, reply: impl Into<String>) -> Self {
        let mut trace = Self { cut: output.cut_notice(), ..Self::finished(reply) };
        if !output.succeeded() {
            trace.fail_with(output);
        }
        trace
    }

    pub(crate) fn fail_with(&mut self, output: &Output) {
        self.ending = Ending::Failed;
        self.error = Some(output.summary());
        self.whole_error = Some(output.whole_error());
    }

    /// This turn and those before it, as one run. No later turn hides a failure.
    pub(crate) fn after(self, earlier: Option<Self>) -> Self {
        let Some(earlier) = earlier else { return self };
        // What only some of the turns report is no total.
        let mut lacks = [earlier.lacks, self.lacks].concat();
        lacks.extend((earlier.usage.is_some() != self.usage.is_some()).then_some("usage"));
        lacks.extend((earlier.cost.is_some() != self.cost.is_some()).then_some("cost"));
        let both = Self {
            earlier_replies: [earlier.earlier_replies, vec![earlier.reply], self.earlier_replies].concat(),
            events: [earlier.events, self.events].concat(),
            usage: earlier.usage.zip(self.usage).map(|(mut sum, more)| {
                sum += more;
                sum
            }),
            cost: earlier.cost.zip(self.cost).map(|(sum, more)| sum + more),
            lacks,
            cut: earlier.cut.or(self.cut),
            ..self
        };
        match earlier.ending {
            Ending::Failed => {
                Self { ending: Ending::Failed, error: earlier.error, whole_error: earlier.whole_error, ..both }
            }
            _ => both,
        }
    }

    /// Records that a tool began to run. Use the target's own names; they are made portable later.
    pub fn tool_started(&mut self, id: impl Into<String>, name: impl Into<String>, arguments: Value) {
        self.events.push(Event::ToolStart { id: id.into(), name: name.into(), arguments });
    }

    /// Records a tool's result.
    pub fn tool_ended(&mut self, id: impl Into<String>, result: impl Into<String>, is_error: bool) {
        self.events.push(Event::ToolEnd { id: id.into(), result: result.into(), is_error: Some(is_error) });
    }

    /// Records that the runtime refused to run a tool.
    pub fn tool_denied(&mut self, name: impl Into<String>) {
        self.events.push(Event::ToolDenied { name: name.into() });
    }

    /// Records one piece of a streamed reply, for a target with [`Capability::Stream`](crate::Capability::Stream).
    pub fn chunk_received(&mut self, text: impl Into<String>) {
        self.chunks.get_or_insert_default().push(text.into());
    }

    /// Records that a task's status changed.
    pub fn status_changed(&mut self, from: impl Into<String>, to: impl Into<String>) {
        self.events.push(Event::Status { from: from.into(), to: to.into() });
    }

    /// Records a line that the agent wrote to its log.
    pub fn logged(&mut self, line: impl Into<String>) {
        self.events.push(Event::Log(line.into()));
    }

    /// Says that part of what the runtime reported is missing, so that no check passes on the rest.
    pub fn mark_incomplete(&mut self, why: impl Into<String>) {
        self.cut = Some(why.into());
    }

    /// The tool calls, in the order in which they started.
    pub fn tool_calls(&self) -> Vec<ToolCall> {
        let mut calls: Vec<ToolCall> = Vec::new();
        let mut running: HashMap<&str, VecDeque<usize>> = HashMap::new();
        for event in &self.events {
            match event {
                Event::ToolStart { id, name, arguments } => {
                    running.entry(id).or_default().push_back(calls.len());
                    calls.push(ToolCall::asked(id, name, arguments));
                }
                Event::ToolEnd { id, result, is_error } => {
                    if let Some(index) = running.get_mut(id.as_str()).and_then(VecDeque::pop_front) {
                        calls[index].end(result, *is_error);
                    }
                }
                _ => {}
            }
        }
        calls
    }
}

impl fmt::Display for ToolCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}({})", self.name, crate::base::text::clip(&self.arguments.to_string(), 200))?;
        let verb = match self.state {
            CallState::Refused => "was refused with",
            _ if self.is_error == Some(true) => "failed with",
            _ => "gave",
        };
        match &self.result {
            Some(result) => write!(f, " {verb} {}", crate::base::text::quote_up_to(result, 300)),
            None if self.state == CallState::Waiting => f.write_str(" is waiting"),
            None => f.write_str(" has no result"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cost_that_one_turn_does_not_report_has_no_total() {
        let turn = |cost| Trace { cost, ..Trace::default() };
        let total = |earlier| turn(Some(0.5)).after(Some(turn(earlier)));
        assert_eq!((total(Some(0.25)).cost, total(Some(0.25)).lacks), (Some(0.75), vec![]));
        assert_eq!((total(None).cost, total(None).lacks), (None, vec!["cost"]));
    }
}
