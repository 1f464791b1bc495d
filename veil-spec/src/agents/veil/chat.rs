//! A chat: plain, streamed, or through the command line.

use regex::Regex;
use serde_json::{Value, json};

use super::client::{id_at, segment, text_at};
use super::{Client, Request};
use crate::base::failure::{Doing, Failure, Outcome, with_causes};
use crate::base::limits;
use crate::data::model::Usage;
use crate::data::response::Response;
use crate::data::trace::Trace;
use crate::os::http::Unread;
use crate::os::sse;
use crate::target::{Capability, Job, Session};

impl Client<'_> {
    pub(super) async fn chat(&self, agent: &str, job: &Job) -> Outcome<Trace> {
        let session = if let Session::Resume(id) = &job.session { Some(id.as_str()) } else { None };
        let mut trace = if job.through_cli {
            self.chat_by_cli(agent, &job.prompt, session).await
        } else {
            self.chat_by_http(agent, job, session).await
        }?;
        trace.lacks.extend([Capability::ToolEvents, Capability::Denials, Capability::Cost].map(Capability::name));
        // The contract promises usage only at the end of a stream.
        if trace.usage.is_none() && !job.streamed {
            trace.lacks.push(Capability::Usage.name());
        }
        Ok(trace)
    }

    async fn chat_by_http(&self, agent: &str, job: &Job, session: Option<&str>) -> Outcome<Trace> {
        let mut body = json!({ "@chat_message": job.prompt });
        if let Some(session) = session {
            body["sessionId"] = session.into();
        }
        if job.streamed {
            body["sse"] = true.into();
        }
        let answer = self.open(&Request::post(format!("/agents/{}/chat", segment(agent))).json(body)).await?;
        if job.streamed && answer.status().is_success() {
            return self.read_stream(answer).await;
        }
        let response = self.read(answer).await?;
        if !response.is_success() {
            return Ok(self.refused(response, "@chat_message"));
        }
        let json = response.json()?;
        let reply = text_at(self.names, json, "message")?;
        let session_id = Some(id_at(self.names, json, "sessionId")?);
        Ok(Trace { reply, session_id, usage: self.usage(json).ok(), response: Some(response), ..Trace::default() })
    }

    /// A 400 may mean that the server spells the request's assumed field differently.
    pub(super) fn refused(&self, response: Response, assumed: &str) -> Trace {
        let hint = if [400, 422].contains(&response.status) { self.names.hint(assumed) } else { String::new() };
        let error = format!("{}\n{hint}", response.summary()).trim_end().to_owned();
        let whole_error = Some(Ok(format!("{} {}", response.status, response.body.trim())));
        Trace { response: Some(response), whole_error, ..Trace::failed(error) }
    }

    async fn read_stream(&self, mut answer: reqwest::Response) -> Outcome<Trace> {
        let mut response = Response {
            status: answer.status().as_u16(),
            headers: answer.headers().clone(),
            names: self.names.clone(),
            ..Response::default()
        };
        let mut decoder = sse::Decoder::default();
        let mut chunks = Vec::new();
        let mut bytes = Vec::new();
        let closing = 'stream: loop {
            let piece = match answer.chunk().await {
                Ok(Some(piece)) if bytes.len() + piece.len() > limits::BODY => return Err(Unread::TooLarge.into()),
                Ok(Some(piece)) => piece,
                Ok(None) => break None,
                Err(error) => return Err(self.lost(Unread::Broken(with_causes(&error)).into()).await),
            };
            bytes.extend_from_slice(&piece);
            for event in decoder.feed(&piece).map_err(Failure::error)? {
                let data: Value = serde_json::from_str(&event.data).unwrap_or(Value::String(event.data));
                match if event.name.is_empty() { data["type"].as_str().unwrap_or_default() } else { &event.name } {
                    "chunk" => chunks.push(text_at(self.names, &data, "@chunk_text")?),
                    "done" => break 'stream Some(Ok(data)),
                    "error" => break 'stream Some(Err(data)),
                    _ => {}
                }
            }
        };
        response.body = String::from_utf8_lossy(&bytes).into_owned();
        self.log(&format!("< {} {}", response.status, response.body));
        let trace = match closing {
            None => {
                return Err(
                    Failure::failed("the stream ended with no `done` event").with("received", response.summary())
                );
            }
            Some(Err(error)) => Trace::failed(error.to_string()),
            Some(Ok(done)) => {
                let usage = if self.site.profile().has(Capability::Usage) { Some(self.usage(&done)?) } else { None };
                let reply = text_at(self.names, &done, "@done_message")?;
                let session_id = id_at(self.names, &done, "sessionId").ok();
                response.json = Some(done);
                Trace { reply, session_id, usage, ..Trace::default() }
            }
        };
        Ok(Trace { chunks: Some(chunks), response: Some(response), ..trace })
    }

    fn usage(&self, json: &Value) -> Outcome<Usage> {
        let count = |path| self.names.require(json, path)?.as_u64().ok_or_else(|| self.names.missing(json, path));
        Ok(Usage::new(count("@usage_input")?, count("@usage_output")?))
    }

    async fn chat_by_cli(&self, agent: &str, prompt: &str, session: Option<&str>) -> Outcome<Trace> {
        let mut arguments = vec!["chat".to_owned(), agent.to_owned()];
        if let Some(session) = session {
            arguments.extend([self.names.spell("@session_flag")?, session.to_owned()]);
        }
        let output = self.cli(&arguments, &format!("{prompt}\n")).await?;
        if !output.succeeded() {
            let error = format!("{}\n{}", output.summary(), self.names.hint(session.map_or("", |_| "@session_flag")));
            return Ok(Trace { whole_error: Some(output.whole_error()), ..Trace::failed(error.trim_end()) });
        }
        let pattern = Regex::new(&self.names.spell("@session_line")?).doing("use `session_line`")?;
        let missing = || {
            Failure::failed("`chat` printed no session id")
                .with("received", crate::base::text::quote_up_to(&output.stdout, 400))
                .with("hint", self.names.hint("@session_line"))
        };
        let id = pattern.captures(&output.stdout).and_then(|found| found.get(1)).ok_or_else(missing)?;
        let reply = pattern.replace(&output.stdout, "").trim().to_owned();
        Ok(Trace { session_id: Some(id.as_str().to_owned()), cut: output.cut_notice(), ..Trace::finished(reply) })
    }
}
