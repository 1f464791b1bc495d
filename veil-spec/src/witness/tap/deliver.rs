//! Putting an answer on the wire, well or badly.

use std::io;
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures::StreamExt;

use super::Core;
use super::intake::Taken;
use crate::api::{codec, data_of};
use crate::base::shared::Signal;
use crate::data::model::{Answer, Api, BodyEnd, Payload, ProviderError};
use crate::data::script::Delivery;
use crate::os::sse::Event;

/// Long enough for a client to read what was sent before the rest comes.
const FLUSH: Duration = Duration::from_millis(3);
/// Some clients drop what they have not yet handled when the connection breaks, which would hide
/// what they do with half a reply.
const BEFORE_RESET: Duration = Duration::from_millis(400);

pub(super) fn error(api: Api, error: &ProviderError) -> Answer {
    let wait = error.retry_after.map(|wait| ("retry-after".to_owned(), wait.as_secs_f64().ceil().to_string()));
    let body = codec(api).write_error(error).to_string();
    Answer { headers: Vec::from_iter(wait), ..Answer::new(error.status, Payload::Whole(body)) }
}

/// An error of the tap's own, in the form of the agent's API.
pub(super) fn refusal(api: Api, refused: &ProviderError) -> Response {
    respond(&error(api, refused), false, &Signal::default())
}

/// An error with the code, the words and the pause that its turn gives it.
pub(super) fn as_scripted(error: ProviderError, delivery: &Delivery) -> ProviderError {
    ProviderError {
        code: delivery.code.clone().or(error.code),
        message: delivery.message.clone().unwrap_or(error.message),
        retry_after: delivery.retry_after,
        ..error
    }
}

pub(super) fn overflow(taken: &Taken, window: u64, delivery: &Delivery) -> Answer {
    let codec = codec(taken.request.api);
    let overflow = as_scripted(codec.overflow(taken.tokens, window), delivery);
    if taken.request.is_streamed() && codec.streams_overflow() {
        return Answer::new(200, Payload::Events(vec![codec.write_stream_error(&overflow)]));
    }
    error(taken.request.api, &overflow)
}

impl Core {
    /// An answer as this request wants it.
    pub(super) fn send(&self, taken: &Taken, answer: &Answer, splits_characters: bool) -> Response {
        let Payload::Events(events) = &answer.payload else { return respond(answer, splits_characters, &self.closed) };
        let request = &taken.request;
        let is_wanted = |event: &&Event| {
            !event.data.contains("\"usage\"") || !codec(request.api).is_unasked(&data_of(event), &request.settings)
        };
        let events = events.iter().filter(is_wanted);
        let payload = if taken.wants_list {
            Payload::Whole(format!("[{}]", events.map(|event| event.data.as_str()).collect::<Vec<_>>().join(",\r\n")))
        } else {
            Payload::Events(events.cloned().collect())
        };
        let wanted = Answer { payload, headers: answer.headers.clone(), ..*answer };
        respond(&wanted, splits_characters, &self.closed)
    }
}

/// A body that is left open ends when `closed` is raised.
pub(super) fn respond(answer: &Answer, splits_characters: bool, closed: &Signal) -> Response {
    let (kind, parts): (_, Vec<Bytes>) = match &answer.payload {
        Payload::Whole(body) => ("application/json", vec![body.clone().into()]),
        Payload::Events(events) => ("text/event-stream", events.iter().map(|event| event.to_string().into()).collect()),
    };
    let body = match (answer.end, &answer.payload) {
        _ if splits_characters => paced(split_inside_characters(parts.concat().into()), answer.end, closed),
        (BodyEnd::Closed, Payload::Whole(_)) => parts.concat().into(),
        (BodyEnd::Closed, Payload::Events(_)) => {
            Body::from_stream(futures::stream::iter(parts).map(Ok::<_, io::Error>))
        }
        (end, _) => paced(vec![parts.concat().into()], end, closed),
    };
    let status = StatusCode::from_u16(answer.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    let mut response =
        (status, [(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, "no-cache")], body).into_response();
    for (name, value) in &answer.headers {
        if let Some((name, value)) = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok()) {
            response.headers_mut().insert(name, value);
        }
    }
    response
}

/// Sends each part by itself, and then ends as it is told to.
fn paced(parts: Vec<Bytes>, end: BodyEnd, closed: &Signal) -> Body {
    let parts = futures::stream::iter(parts).then(|part| async move {
        tokio::time::sleep(FLUSH).await;
        Ok(part)
    });
    let closed = closed.clone();
    let last = futures::stream::once(async move {
        match end {
            BodyEnd::Closed => return None,
            BodyEnd::Reset => tokio::time::sleep(BEFORE_RESET).await,
            BodyEnd::Open => closed.raised().await,
        }
        Some(Err(io::Error::from(io::ErrorKind::ConnectionReset)))
    });
    Body::from_stream(parts.chain(last.filter_map(std::future::ready)))
}

/// Cuts after the first byte of multi-byte characters: of all, or of a few spread over a long text.
fn split_inside_characters(mut bytes: Bytes) -> Vec<Bytes> {
    let cuts: Vec<_> = bytes.iter().enumerate().filter(|(_, byte)| **byte >= 0xc0).map(|(at, _)| at + 1).collect();
    let some: Vec<_> = cuts.iter().step_by(cuts.len().div_ceil(24).max(1)).collect();
    let mut parts: Vec<_> = some.into_iter().rev().map(|cut| bytes.split_off(*cut)).collect();
    parts.push(bytes);
    parts.reverse();
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splitting_breaks_characters_and_loses_nothing() {
        let parts = split_inside_characters("a日b🦀".into());
        assert_eq!(parts.concat(), "a日b🦀".as_bytes());
        assert_eq!(parts.len(), 3);
        assert!(parts.iter().all(|part| std::str::from_utf8(part).is_err()));
    }
}
