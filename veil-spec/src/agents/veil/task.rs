//! A task: starting it, waiting for it, and reading its events.

use serde_json::{Value, json};

use super::routes::{id_at, refused, text_at};
use crate::base::failure::{Failure, Outcome};
use crate::base::shared::Backoff;
use crate::data::model::Usage;
use crate::data::response::Response;
use crate::data::trace::{Ending, Event, Trace};
use crate::engine::step::Followed;
use crate::os::http::segment;
use crate::target::service::{Client, HttpRequest};
use crate::target::{Capability, Job};

/// One task in a runtime's list.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TaskInfo {
    /// Its id.
    pub id: String,
    /// The agent that runs it.
    pub agent: String,
    /// Its status, such as `finished`.
    pub status: String,
    /// The task that started it.
    pub parent: Option<String>,
}

pub(super) async fn task(client: &Client<'_>, agent: &str, job: &Job) -> Outcome<Trace> {
    let mut body = json!({ "input": job.prompt });
    if let Some(turns) = job.max_turns {
        body["maxIterations"] = turns.into();
    }
    if let Some(waits) = job.waits_when_exhausted {
        body["onExhausted"] = if waits { "wait" } else { "fail" }.into();
    }
    let accepted = client.send(&HttpRequest::post(format!("/agents/{}/task", segment(agent))).json(body)).await?;
    if !accepted.is_success() {
        return Ok(refused(accepted, ""));
    }
    let id = id_at(client.names, accepted.value()?, "taskId")?;
    if job.in_background {
        return Ok(Trace { ending: Ending::Running, task_id: Some(id), response: Some(accepted), ..Trace::default() });
    }
    trace_of(client, &id, settled(client, &id).await?).await
}

pub(super) async fn follow(client: &Client<'_>, id: &str) -> Outcome<Followed> {
    let (record, ending) = settled(client, id).await?;
    let agent = record.field("@task_agent")?;
    let input = record.field("@task_input").unwrap_or_default();
    Ok(Followed { agent, input, trace: trace_of(client, id, (record, ending)).await? })
}

pub(super) async fn tasks(client: &Client<'_>) -> Outcome<Vec<TaskInfo>> {
    let tasks: Vec<Value> = client.ask(HttpRequest::get("@tasks_route")).await?.field("@tasks[*]")?;
    let read = |task: &Value| {
        Ok(TaskInfo {
            id: id_at(client.names, task, "@task_id")?,
            agent: text_at(client.names, task, "@task_agent")?,
            status: text_at(client.names, task, "status")?,
            parent: id_at(client.names, task, "parent_task_id").ok(),
        })
    };
    tasks.iter().map(read).collect()
}

async fn settled(client: &Client<'_>, id: &str) -> Outcome<(Response, Ending)> {
    let mut backoff = Backoff::new();
    loop {
        backoff.pause().await;
        let record = client.ask(HttpRequest::get(format!("/tasks/{}", segment(id)))).await?;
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

async fn trace_of(client: &Client<'_>, id: &str, (record, ending): (Response, Ending)) -> Outcome<Trace> {
    let events: Vec<Value> =
        client.ask(HttpRequest::get(format!("/tasks/{}/events", segment(id)))).await?.field("@events[*]")?;
    let has_ids = !client.names.spell("@call_id")?.is_empty();
    let output =
        if ending == Ending::Finished { record.field("output")? } else { record.field("output").unwrap_or_default() };
    Ok(Trace {
        reply: plain(output),
        ending,
        error: record.field("@task_error").ok().map(plain).filter(|error| !error.is_empty()),
        task_id: Some(id.to_owned()),
        events: events
            .iter()
            .filter_map(|event| read_event(client, event, has_ids).transpose())
            .collect::<Outcome<_>>()?,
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

fn read_event(client: &Client<'_>, event: &Value, has_ids: bool) -> Outcome<Option<Event>> {
    let names = client.names;
    let kind = text_at(client.names, event, "type")?;
    let tool = || text_at(names, event, "toolName");
    // Without ids, a tool's ends pair with its starts in order.
    let id = || if has_ids { id_at(names, event, "@call_id") } else { tool() };
    Ok(Some(match kind.as_str() {
        "status.change" => Event::Status {
            from: plain(names.require(event, "@status_from")?),
            to: text_at(names, event, "@status_to")?,
        },
        "tool.start" => Event::ToolStart { id: id()?, name: tool()?, arguments: names.require(event, "toolInput")? },
        "tool.end" | "tool.result" => Event::ToolEnd {
            id: id()?,
            result: plain(names.require(event, "result")?),
            is_error: is_error(client, event)?,
        },
        "log" => Event::Log(text_at(names, event, "@log_message")?),
        kind if kind == names.spell("@denied_event")? => Event::ToolDenied { name: tool()? },
        _ => return Ok(None),
    }))
}

/// Spelled "" where a runtime has no such flag, and with a closing `?` where it is set only on errors.
fn is_error(client: &Client<'_>, event: &Value) -> Outcome<Option<bool>> {
    let is_set = |flag: Value| !(flag.is_null() || flag == false || flag == 0 || flag == "");
    let spelled = client.names.spell("@is_error")?;
    match spelled.strip_suffix('?') {
        _ if spelled.is_empty() => Ok(None),
        Some(path) => Ok(Some(client.names.find(event, path)?.is_some_and(is_set))),
        None => Ok(Some(is_set(client.names.require(event, "@is_error")?))),
    }
}

fn plain(value: Value) -> String {
    match value {
        Value::String(text) => text,
        Value::Null => String::new(),
        other => other.to_string(),
    }
}
