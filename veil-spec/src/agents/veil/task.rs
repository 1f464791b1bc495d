//! A task: starting it, waiting for it, and reading its events.

use serde_json::{Value, json};

use super::client::{id_at, segment, text_at};
use super::{Client, Request};
use crate::base::failure::{Failure, Outcome};
use crate::base::shared::Backoff;
use crate::data::model::Usage;
use crate::data::response::Response;
use crate::data::trace::{Ending, Event, Trace};
use crate::target::{Capability, Job, OnExhausted};
use crate::witness::check::TaskInfo;

/// A task that has come to rest.
pub(crate) struct Followed {
    pub(crate) agent: String,
    pub(crate) input: String,
    pub(crate) trace: Trace,
}

impl Client<'_> {
    pub(super) async fn task(&self, agent: &str, job: &Job) -> Outcome<Trace> {
        let mut body = json!({ "input": job.prompt });
        if let Some(turns) = job.max_turns {
            body["maxIterations"] = turns.into();
        }
        if let Some(then) = job.on_exhausted {
            body["onExhausted"] = if then == OnExhausted::Wait { "wait" } else { "fail" }.into();
        }
        let accepted = self.send(&Request::post(format!("/agents/{}/task", segment(agent))).json(body)).await?;
        if !accepted.is_success() {
            return Ok(self.refused(accepted, ""));
        }
        let id = id_at(self.names, accepted.json()?, "taskId")?;
        if job.in_background {
            return Ok(Trace {
                ending: Ending::Running,
                task_id: Some(id),
                response: Some(accepted),
                ..Trace::default()
            });
        }
        self.trace_of(&id, self.settled(&id).await?).await
    }

    pub(crate) async fn follow(&self, id: &str) -> Outcome<Followed> {
        let (record, ending) = self.settled(id).await?;
        let agent = record.field("@task_agent")?;
        let input = record.field("@task_input").unwrap_or_default();
        Ok(Followed { agent, input, trace: self.trace_of(id, (record, ending)).await? })
    }

    pub(crate) async fn tasks(&self) -> Outcome<Vec<TaskInfo>> {
        let tasks: Vec<Value> = self.ask(Request::get("@tasks_route")).await?.field("@tasks[*]")?;
        let read = |task: &Value| {
            Ok(TaskInfo {
                id: id_at(self.names, task, "@task_id")?,
                agent: text_at(self.names, task, "@task_agent")?,
                status: text_at(self.names, task, "status")?,
                parent: id_at(self.names, task, "parent_task_id").ok(),
            })
        };
        tasks.iter().map(read).collect()
    }

    async fn settled(&self, id: &str) -> Outcome<(Response, Ending)> {
        let mut backoff = Backoff::new();
        loop {
            backoff.pause().await;
            let record = self.ask(Request::get(format!("/tasks/{}", segment(id)))).await?;
            let ending = match record.field::<String>("status")?.as_str() {
                "pending" | "processing" => continue,
                "finished" => Ending::Finished,
                "failed" => Ending::Failed,
                "canceled" => Ending::Canceled,
                "waiting" => Ending::Waiting,
                _ => {
                    return Err(Failure::failed("the task has a status that the contract does not know")
                        .with("received", record.summary()));
                }
            };
            return Ok((record, ending));
        }
    }

    async fn trace_of(&self, id: &str, (record, ending): (Response, Ending)) -> Outcome<Trace> {
        let events: Vec<Value> =
            self.ask(Request::get(format!("/tasks/{}/events", segment(id)))).await?.field("@events[*]")?;
        let has_ids = !self.names.spell("@call_id")?.is_empty();
        let output = if ending == Ending::Finished {
            record.field("output")?
        } else {
            record.field("output").unwrap_or_default()
        };
        Ok(Trace {
            reply: plain(output),
            ending,
            error: record.field("@task_error").ok().map(plain).filter(|error| !error.is_empty()),
            task_id: Some(id.to_owned()),
            events: events.iter().filter_map(|event| self.event(event, has_ids).transpose()).collect::<Outcome<_>>()?,
            usage: record
                .field("token_input")
                .ok()
                .zip(record.field("token_output").ok())
                .map(|(input, output)| Usage::new(input, output)),
            cost: record.field("@task_cost").ok(),
            lacks: if has_ids { Vec::new() } else { vec![Capability::ExactEvents.name()] },
            response: Some(record),
            ..Trace::default()
        })
    }

    fn event(&self, event: &Value, has_ids: bool) -> Outcome<Option<Event>> {
        let names = self.names;
        let kind = text_at(self.names, event, "type")?;
        let tool = || text_at(names, event, "toolName");
        // Without ids, a tool's ends pair with its starts in order.
        let id = || if has_ids { id_at(names, event, "@call_id") } else { tool() };
        Ok(Some(match kind.as_str() {
            "status.change" => Event::Status {
                from: plain(names.require(event, "@status_from")?),
                to: text_at(names, event, "@status_to")?,
            },
            "tool.start" => {
                Event::ToolStart { id: id()?, name: tool()?, arguments: names.require(event, "toolInput")? }
            }
            "tool.end" | "tool.result" => Event::ToolEnd {
                id: id()?,
                result: plain(names.require(event, "result")?),
                is_error: self.is_error(event)?,
            },
            "log" => Event::Log(text_at(names, event, "@log_message")?),
            kind if kind == names.spell("@denied_event")? => Event::ToolDenied { name: tool()? },
            _ => return Ok(None),
        }))
    }

    /// Spelled "" where a runtime has no such flag, and with a closing `?` where it is set only on errors.
    fn is_error(&self, event: &Value) -> Outcome<Option<bool>> {
        let is_set = |flag: Value| !(flag.is_null() || flag == false || flag == 0 || flag == "");
        let spelled = self.names.spell("@is_error")?;
        match spelled.strip_suffix('?') {
            _ if spelled.is_empty() => Ok(None),
            Some(path) => Ok(Some(self.names.find(event, path)?.is_some_and(is_set))),
            None => Ok(Some(is_set(self.names.require(event, "@is_error")?))),
        }
    }
}

fn plain(value: Value) -> String {
    match value {
        Value::String(text) => text,
        Value::Null => String::new(),
        other => other.to_string(),
    }
}
