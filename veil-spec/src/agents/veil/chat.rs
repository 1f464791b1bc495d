//! A chat: plain, streamed, or through the command line.

use std::time::Duration;

use regex::Regex;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};

use super::routes::{id_at, refused, text_at};
use crate::base::failure::{Doing, Failure, Outcome, with_causes};
use crate::base::limits;
use crate::data::model::Usage;
use crate::data::response::{Response, StreamEvent};
use crate::data::trace::Trace;
use crate::os::http::{Unread, segment};
use crate::os::sse;
use crate::target::service::{Client, HttpRequest};
use crate::target::{Capability, Job, Session};

/// How long a stream that stays open is read after its closing event, since its user would be shown more.
const AFTER_THE_END: Duration = Duration::from_millis(200);

pub(super) async fn chat(client: &Client<'_>, agent: &str, job: &Job) -> Outcome<Trace> {
    let session = if let Session::Resume(id) = &job.session { Some(id.as_str()) } else { None };
    let mut trace = if job.through_cli {
        chat_by_cli(client, agent, &job.prompt, session).await
    } else {
        chat_by_http(client, agent, job, session).await
    }?;
    trace.lacks.extend([Capability::ToolEvents, Capability::Denials, Capability::Cost].map(Capability::name));
    // The contract promises usage only at the end of a stream.
    if trace.usage.is_none() && !job.streamed {
        trace.lacks.push(Capability::Usage.name());
    }
    Ok(trace)
}

async fn chat_by_http(client: &Client<'_>, agent: &str, job: &Job, session: Option<&str>) -> Outcome<Trace> {
    let mut body = json!({ "@chat_message": job.prompt });
    if let Some(session) = session {
        body["sessionId"] = session.into();
    }
    if job.streamed {
        body["sse"] = true.into();
    }
    let answer = client.open(&HttpRequest::post(format!("/agents/{}/chat", segment(agent))).json(body)).await?;
    if job.streamed && answer.status().is_success() {
        return read_stream(client, answer).await;
    }
    let response = client.read(answer).await?;
    if !response.is_success() {
        return Ok(refused(response, "@chat_message"));
    }
    let json = response.value()?;
    let reply = text_at(client.names, json, "message")?;
    let session_id = Some(id_at(client.names, json, "sessionId")?);
    Ok(Trace { reply, session_id, usage: usage(client, json).ok(), response: Some(response), ..Trace::default() })
}

async fn read_stream(client: &Client<'_>, mut answer: reqwest::Response) -> Outcome<Trace> {
    let mut response = Response {
        status: answer.status().as_u16(),
        headers: answer.headers().clone(),
        names: client.names.clone(),
        ..Response::default()
    };
    let mut decoder = sse::Decoder::default();
    let mut chunks = Vec::new();
    let mut bytes = Vec::new();
    let mut closing = None;
    let mut deadline = None;
    loop {
        let next = match deadline {
            Some(deadline) => timeout_at(deadline, answer.chunk()).await.unwrap_or(Ok(None)),
            None => answer.chunk().await,
        };
        let piece = match next {
            Ok(Some(piece)) if bytes.len() + piece.len() > limits::BODY => return Err(Unread::TooLarge.into()),
            Ok(Some(piece)) => piece,
            Ok(None) => break,
            Err(_) if closing.is_some() => break,
            Err(error) => return Err(client.lost(Unread::Broken(with_causes(&error)).into()).await),
        };
        bytes.extend_from_slice(&piece);
        for event in decoder.feed(&piece).map_err(Failure::error)? {
            let StreamEvent { name, data, .. } = StreamEvent::from(event);
            match name.as_str() {
                "chunk" => chunks.push(text_at(client.names, &data, "@chunk_text")?),
                "done" if closing.is_none() => closing = Some(Ok(data)),
                "error" if !matches!(closing, Some(Err(_))) => closing = Some(Err(data)),
                _ => {}
            }
        }
        deadline = deadline.or_else(|| closing.is_some().then(|| Instant::now() + AFTER_THE_END));
    }
    response.body = String::from_utf8_lossy(&bytes).into_owned();
    client.log(&format!("< {} {}", response.status, response.body));
    let trace = match closing {
        None => {
            return Err(Failure::failed("the stream ended with no `done` event").with("received", response.summary()));
        }
        Some(Err(error)) => Trace::failed(error.to_string()),
        Some(Ok(done)) => {
            let usage = client.site.profile().has(Capability::Usage).then(|| usage(client, &done)).transpose();
            let usage = usage.map_err(|path| client.names.missing(&done, path))?;
            let reply = text_at(client.names, &done, "@done_message")?;
            let session_id = id_at(client.names, &done, "sessionId").ok();
            response.json = Some(done);
            Trace { reply, session_id, usage, ..Trace::default() }
        }
    };
    Ok(Trace { chunks: Some(chunks), response: Some(response), ..trace })
}

/// The error is the path of a count that is not there.
fn usage(client: &Client<'_>, json: &Value) -> Result<Usage, &'static str> {
    let count = |path| client.names.find(json, path).ok().flatten().and_then(|count| count.as_u64()).ok_or(path);
    Ok(Usage::new(count("@usage_input")?, count("@usage_output")?))
}

async fn chat_by_cli(client: &Client<'_>, agent: &str, prompt: &str, session: Option<&str>) -> Outcome<Trace> {
    let mut arguments = vec!["chat".to_owned(), agent.to_owned()];
    if let Some(session) = session {
        arguments.extend([client.names.spell("@session_flag")?, session.to_owned()]);
    }
    let output = client.cli(&arguments, &format!("{prompt}\n")).await?;
    if !output.succeeded() {
        let error = format!("{}\n{}", output.summary(), client.names.hint(session.map_or("", |_| "@session_flag")));
        return Ok(Trace { error: Some(error.trim_end().to_owned()), ..Trace::of_program(&output, "") });
    }
    let pattern = Regex::new(&client.names.spell("@session_line")?).doing("use `session_line`")?;
    let missing = || {
        Failure::failed("`chat` printed no session id")
            .with("received", crate::base::text::quote_up_to(&output.stdout, 400))
            .with("hint", client.names.hint("@session_line"))
    };
    let id = pattern.captures(&output.stdout).and_then(|found| found.get(1)).ok_or_else(missing)?;
    let reply = pattern.replace(&output.stdout, "").trim().to_owned();
    Ok(Trace { session_id: Some(id.as_str().to_owned()), cut: output.cut_notice(), ..Trace::finished(reply) })
}
