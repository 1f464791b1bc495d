//! A live answer's body on its way to the agent.

use std::io;

use axum::body::Bytes;

use super::call::{Call, within_time};
use super::key_filter::{KeyFilter, without_key};
use crate::api::{codec, data_of};
use crate::base::limits;
use crate::base::redact::Redactor;
use crate::data::model::{BodyEnd, Payload};
use crate::os::sse::{Decoder, Event};

pub(super) struct Relay {
    call: Call,
    upstream: reqwest::Response,
    decoder: Decoder,
    key_filter: KeyFilter,
    redactor: Redactor,
    /// An unstreamed body so far. It is held until it is whole, since it may quote the key.
    body: Vec<u8>,
    size: usize,
    state: Flow,
}

#[derive(PartialEq)]
enum Flow {
    Open,
    Ended,
    Broken,
}

impl Relay {
    pub(super) fn new(call: Call, upstream: reqwest::Response) -> Self {
        let key_filter = KeyFilter::new(&call.endpoint);
        let redactor = without_key(&call.endpoint);
        Self {
            call,
            upstream,
            decoder: Decoder::default(),
            key_filter,
            redactor,
            body: Vec::new(),
            size: 0,
            state: Flow::Open,
        }
    }

    /// The next bytes for the agent, which may be none.
    pub(super) async fn next(&mut self) -> io::Result<Option<Bytes>> {
        match self.state {
            Flow::Open => {}
            Flow::Ended => return Ok(None),
            Flow::Broken => return Err(io::ErrorKind::ConnectionReset.into()),
        }
        let chunk = tokio::select! {
            chunk = within_time(&self.call.endpoint, self.upstream.chunk()) => chunk,
            () = self.call.core.closed.raised() => return Err(io::ErrorKind::ConnectionAborted.into()),
        };
        Ok(Some(match chunk.and_then(|chunk| chunk.map(|chunk| self.read(chunk)).transpose()) {
            Ok(Some(bytes)) => bytes,
            Ok(None) => self.end(None),
            Err(cause) => self.end(Some(cause)),
        }))
    }

    fn read(&mut self, chunk: Bytes) -> Result<Bytes, String> {
        self.size += chunk.len();
        if self.size > limits::BODY {
            return Err(format!("its reply is larger than {}", limits::size(limits::BODY)));
        }
        if matches!(self.call.answer.payload, Payload::Whole(_)) {
            // A gateway sends white space before the body, to keep the connection alive.
            if self.body.is_empty() && chunk.trim_ascii().is_empty() {
                return Ok(chunk);
            }
            self.body.extend_from_slice(&chunk);
            return Ok(Bytes::new());
        }
        let events = self.decoder.feed(&chunk)?.into_iter().flat_map(|event| self.key_filter.push(event)).collect();
        let comments = self.redactor.text(&self.decoder.take_other_lines());
        let separator = if comments.is_empty() { "" } else { "\n" };
        Ok(format!("{comments}{separator}{}", self.pass(events)).into())
    }

    /// Notes events, and gives those that the agent asked for.
    fn pass(&mut self, events: Vec<Event>) -> String {
        let codec = codec(self.call.endpoint.api);
        let mut passed = String::new();
        for event in events {
            let data = data_of(&event);
            if !codec.is_unasked(&data, &self.call.taken.request.settings) {
                passed += &event.to_string();
            }
            if let Payload::Events(so_far) = &mut self.call.answer.payload {
                so_far.push(event);
            }
            if codec.closes(&data) || !data["error"].is_null() {
                self.call.settle(BodyEnd::Closed, None);
            }
        }
        passed
    }

    fn end(&mut self, trouble: Option<String>) -> Bytes {
        let held = self.key_filter.flush();
        let mut rest = self.pass(held) + &self.redactor.text(&self.decoder.unfinished());
        if let Payload::Whole(body) = &mut self.call.answer.payload {
            *body = self.redactor.text(&String::from_utf8_lossy(&self.body));
            rest.clone_from(body);
        }
        self.state = if trouble.is_some() { Flow::Broken } else { Flow::Ended };
        self.call.settle(if trouble.is_some() { BodyEnd::Reset } else { BodyEnd::Closed }, trouble);
        rest.into()
    }
}
