//! Passing a request to a live model, and its reply back as it comes.

use std::io;
use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::intake::Taken;
use super::{Core, deliver};
use crate::api::{StreamReader, codec};
use crate::base::failure::{Failure, Outcome, with_causes};
use crate::base::field::merge;
use crate::base::{limits, text};
use crate::data::budget::Spend;
use crate::data::config::Endpoint;
use crate::data::model::{Api, ModelReply};
use crate::os::{http, sse};

const REQUEST_HEADERS: [&str; 3] = ["anthropic-beta", "openai-beta", "user-agent"];
const RESPONSE_HEADERS: [&str; 4] = ["content-type", "retry-after", "retry-after-ms", "x-should-retry"];

impl Core {
    pub(super) async fn pass_on(
        self: &Arc<Self>,
        endpoint: &Arc<Endpoint>,
        taken: Taken,
        mut body: Value,
        parts: &Parts,
    ) -> Outcome<Response> {
        let api = taken.request.api;
        if api != endpoint.api {
            return Err(Failure::error(format!(
                "the agent speaks {api}, and [model] speaks {}; the tap does not translate",
                endpoint.api
            )));
        }
        self.settings.run_meter.admit()?;
        let hides_usage = prepare(&mut body, endpoint, &taken);
        let url = codec(api).url(&endpoint.base_url)
            + &parts.uri.query().map(|query| format!("?{query}")).unwrap_or_default();
        let passed = parts.headers.iter().filter(|(name, _)| REQUEST_HEADERS.contains(&name.as_str()));
        let request =
            passed.fold(crate::api::post(endpoint, &url)?, |request, (name, value)| request.header(name, value));
        let call = Call { core: self.clone(), endpoint: endpoint.clone(), taken };
        let upstream = match call.within_time(request.json(&body).send()).await {
            Ok(upstream) => upstream,
            Err(cause) => return Ok(deliver::error(api, 502, &call.outage(&cause), None)),
        };
        let status = upstream.status();
        let headers = upstream.headers().iter().filter(|(name, _)| RESPONSE_HEADERS.contains(&name.as_str()));
        let headers: axum::http::HeaderMap = headers.map(|(name, value)| (name.clone(), value.clone())).collect();
        let is_stream =
            headers.get("content-type").is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream"));
        if status.is_success() && is_stream {
            let relay = Relay {
                call,
                upstream,
                decoder: sse::Decoder::default(),
                reader: Some(codec(api).stream_reader()),
                id: None,
                size: 0,
                hides_usage,
            };
            let chunks = futures::stream::try_unfold(relay, |mut relay| async {
                Ok::<_, io::Error>(relay.next().await?.map(|chunk| (chunk, relay)))
            });
            return Ok((status, headers, Body::from_stream(chunks)).into_response());
        }
        let read =
            async { http::read_body(upstream).await.map_err(|unread| io::Error::other(Failure::from(unread).message)) };
        let bytes = match call.within_time(read).await {
            // A provider may quote the key in its error, and the agent must never hold it.
            Ok(bytes) => self.settings.redactor.bytes(&bytes),
            Err(cause) => return Ok(deliver::error(api, 502, &call.outage(&cause), None)),
        };
        let said = || format!("HTTP {} {}", status.as_u16(), text::clip(String::from_utf8_lossy(&bytes).trim(), 400));
        match status.as_u16() {
            200..300 => {
                let body: Value = serde_json::from_slice(&bytes).unwrap_or_default();
                call.settle(
                    codec(api).read_reply(&body).map_err(|cause| format!("{cause} ({})", said())),
                    body["id"].as_str().map(str::to_owned),
                );
            }
            400 | 413 | 422 => call.refusal(&said()),
            _ => drop(call.outage(&said())),
        }
        Ok((status, headers, bytes).into_response())
    }
}

/// Names the real model, and asks for usage. Says whether the agent did not ask for that itself.
fn prepare(body: &mut Value, endpoint: &Endpoint, taken: &Taken) -> bool {
    merge(body, json!({ "model": endpoint.name }));
    if let Some(cap) = taken.assigned.as_ref().and_then(|assigned| assigned.max_reply_tokens) {
        let key = match endpoint.api {
            Api::OpenAiResponses => "max_output_tokens",
            Api::OpenAiChat if body["max_tokens"].is_null() => "max_completion_tokens",
            _ => "max_tokens",
        };
        merge(body, json!({ key: body[key].as_u64().map_or(cap, |own| own.min(cap)) }));
    }
    let hides_usage = endpoint.api == Api::OpenAiChat
        && taken.request.is_streamed()
        && body["stream_options"]["include_usage"] != true;
    if hides_usage {
        merge(body, json!({ "stream_options": { "include_usage": true } }));
    }
    hides_usage
}

/// One request to the provider.
struct Call {
    core: Arc<Core>,
    endpoint: Arc<Endpoint>,
    taken: Taken,
}

impl Call {
    async fn within_time<T, E: std::error::Error>(
        &self,
        work: impl Future<Output = Result<T, E>>,
    ) -> Result<T, String> {
        let silent = |_| format!("it was silent for {:?}", self.endpoint.timeout);
        tokio::time::timeout(self.endpoint.timeout, work).await.map_err(silent)?.map_err(|error| with_causes(&error))
    }

    fn settle(&self, reply: Result<ModelReply, String>, id: Option<String>) {
        match reply {
            Ok(reply) => {
                let spend = Spend::new(reply.usage, self.endpoint.cost(reply.usage, reply.cost));
                self.core.note_reply(&self.taken, reply, id, spend);
            }
            Err(cause) => drop(self.outage(&cause)),
        }
    }

    fn outage(&self, cause: &str) -> String {
        let cause = self.core.settings.redactor.text(cause);
        self.stand(
            &cause,
            Failure::error(format!("the model's provider failed, which is not the agent's fault: {cause}")),
        );
        cause
    }

    /// Once the provider has answered this spec, a request that it refuses is the agent's doing.
    /// Before that it may as well be the model's name.
    fn refusal(&self, said: &str) {
        let has_answered = self.core.state.lock().exchanges.iter().any(|exchange| exchange.reply.is_some());
        let failure = match has_answered {
            true => Failure::failed(format!("the provider refused the agent's request: {said}")),
            false => Failure::error(format!("the provider refused the first request: {said}"))
                .with("hint", format!("check that it has the model `{}`", self.endpoint.name)),
        };
        self.stand(said, failure);
    }

    /// The failure stands as the spec's, whatever the agent makes of it, unless a retry is answered.
    fn stand(&self, breakage: &str, failure: Failure) {
        self.core.note_breakage(&self.taken, breakage);
        if self.taken.assigned.is_some() {
            let mut state = self.core.state.lock();
            state.outages.retain(|(conversation, _)| *conversation != self.taken.conversation);
            state.outages.push((self.taken.conversation, failure.with("endpoint", &self.endpoint.base_url)));
        }
    }
}

/// A streamed reply on its way through.
struct Relay {
    call: Call,
    upstream: reqwest::Response,
    decoder: sse::Decoder,
    /// Gone once the reply is settled.
    reader: Option<Box<dyn StreamReader>>,
    id: Option<String>,
    size: usize,
    hides_usage: bool,
}

impl Relay {
    async fn next(&mut self) -> io::Result<Option<Bytes>> {
        let chunk = tokio::select! {
            chunk = self.call.within_time(self.upstream.chunk()) => chunk,
            () = self.call.core.closed.raised() => return Err(io::ErrorKind::ConnectionAborted.into()),
        };
        match chunk.and_then(|chunk| chunk.map(|chunk| self.read(chunk)).transpose()) {
            Ok(None) => {
                self.settle(Ok(()));
                Ok(None)
            }
            Ok(chunk) => Ok(chunk),
            Err(cause) => {
                self.settle(Err(cause));
                Err(io::ErrorKind::ConnectionReset.into())
            }
        }
    }

    fn read(&mut self, chunk: Bytes) -> Result<Bytes, String> {
        self.size += chunk.len();
        if self.size > limits::BODY {
            return Err(format!("its reply is larger than {}", limits::size(limits::BODY)));
        }
        let events = self.decoder.feed(&chunk)?;
        let mut has_error = false;
        for event in &events {
            if event.name == "response.created" {
                self.id = serde_json::from_str::<Value>(&event.data)
                    .ok()
                    .and_then(|event| Some(event["response"]["id"].as_str()?.to_owned()));
            }
            match self.reader.as_mut().map(|reader| reader.read(event).map(|()| reader.is_closed())) {
                Some(Ok(true)) => self.settle(Ok(())),
                Some(Err(cause)) => {
                    has_error = true;
                    self.settle(Err(cause));
                }
                _ => {}
            }
        }
        let chunk = if self.hides_usage { without_usage(&events) } else { chunk };
        Ok(if has_error { self.call.core.settings.redactor.bytes(&chunk).into() } else { chunk })
    }

    fn settle(&mut self, stream: Result<(), String>) {
        if let Some(mut reader) = self.reader.take() {
            let reply = reader.finish();
            self.call.settle(stream.and(reply), self.id.take());
        }
    }
}

impl Drop for Relay {
    /// The agent hung up. A reply that was whole by then still counts.
    fn drop(&mut self) {
        match self.reader.take().map(|mut reader| reader.finish()) {
            Some(Ok(reply)) => self.call.settle(Ok(reply), self.id.take()),
            Some(Err(_)) => {
                self.call.core.note_breakage(&self.call.taken, "a reply that the agent did not read to its end")
            }
            None => {}
        }
    }
}

/// An agent that never asked for usage may choke on the chunk that has nothing else.
fn without_usage(events: &[sse::Event]) -> Bytes {
    let is_usage = |event: &&sse::Event| {
        serde_json::from_str::<Value>(&event.data)
            .is_ok_and(|chunk| chunk["choices"] == json!([]) && chunk["usage"].is_object())
    };
    events
        .iter()
        .filter(|event| !is_usage(event))
        .map(|event| format!("data: {}\n\n", event.data.replace('\n', "\ndata: ")))
        .collect::<String>()
        .into()
}
