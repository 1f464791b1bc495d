//! Putting an answer on the wire, well or badly.

use std::io;
use std::time::{Duration, SystemTime};

use axum::body::{Body, Bytes};
use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures::StreamExt;

use super::Core;
use super::intake::Taken;
use crate::api::{codec, data_of};
use crate::base::shared::Signal;
use crate::data::model::{Answer, Api, BodyEnd, Payload, ProviderError};
use crate::data::script::{Delivery, Quirk, Spot};
use crate::os::sse::Event;

/// Long enough for a client to read what was sent before the rest comes.
const FLUSH: Duration = Duration::from_millis(3);
/// Some clients drop what they have not yet handled when the connection breaks, which would hide
/// what they do with half a reply.
const BEFORE_RESET: Duration = Duration::from_millis(400);

pub(super) fn error(api: Api, error: &ProviderError) -> Answer {
    let wait = error.retry_after.map(|wait| ("retry-after".to_owned(), wait.as_secs_f64().ceil().to_string()));
    // The official clients pass over a wait of zero, and go by this.
    let shortest = error.retry_after.filter(Duration::is_zero).map(|_| ("retry-after-ms".to_owned(), "1".to_owned()));
    let body = codec(api).write_error(error).to_string();
    Answer { headers: wait.into_iter().chain(shortest).collect(), ..Answer::new(error.status, Payload::Whole(body)) }
}

/// An error as its turn wants it.
pub(super) fn scripted_error(api: Api, status: u16, words: &str, delivery: &Delivery) -> Answer {
    let mut answer = error(api, &as_scripted(ProviderError::new(status, words), delivery));
    if delivery.has(Quirk::RetryDate) {
        // A date has whole seconds, and must not come out earlier than the wait.
        let then = SystemTime::now() + delivery.retry_after.unwrap_or_default() + Duration::from_secs(1);
        answer.headers = vec![("retry-after".to_owned(), httpdate::fmt_http_date(then))];
    }
    if delivery.has(Quirk::ErrorPage) {
        answer.payload = Payload::Whole(format!("<html><body><h1>{status}</h1>{words}</body></html>"));
        answer.headers.push(("content-type".to_owned(), "text/html".to_owned()));
    }
    answer
}

/// An error of the tap's own, in the form of the agent's API.
pub(super) fn refusal(api: Api, refused: &ProviderError) -> Response {
    respond(&error(api, refused), &Delivery::default(), &Signal::default())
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
    /// An answer just as it is.
    pub(super) fn send_plain(&self, answer: &Answer) -> Response {
        respond(answer, &Delivery::default(), &self.closed)
    }

    /// An answer as this request wants it.
    pub(super) fn send(&self, taken: &Taken, answer: &Answer, delivery: &Delivery) -> Response {
        let Payload::Events(events) = &answer.payload else { return respond(answer, delivery, &self.closed) };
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
        respond(&wanted, delivery, &self.closed)
    }
}

/// A body that is left open ends when `closed` is raised.
fn respond(answer: &Answer, delivery: &Delivery, closed: &Signal) -> Response {
    let (kind, mut parts): (_, Vec<Bytes>) = match &answer.payload {
        Payload::Whole(body) => ("application/json", vec![spelled(body.clone(), delivery).into()]),
        Payload::Events(events) => {
            ("text/event-stream", events.iter().map(|event| framed(event, delivery).into()).collect())
        }
    };
    if let Some(last) = parts.last_mut().filter(|_| delivery.spot == Some(Spot::Event)) {
        last.truncate(last.len() * 2 / 3);
    }
    let joined = || Bytes::from(parts.concat());
    let body = match (answer.end, &answer.payload) {
        _ if delivery.has(Quirk::SplitCharacters) => paced(split_inside_characters(joined()), answer.end, closed),
        _ if delivery.has(Quirk::SmallWrites) => paced(split_inside_lines(joined()), answer.end, closed),
        (BodyEnd::Closed, _) if delivery.has(Quirk::OneWrite) => joined().into(),
        (BodyEnd::Closed, Payload::Whole(_)) => joined().into(),
        (BodyEnd::Closed, Payload::Events(_)) => {
            Body::from_stream(futures::stream::iter(parts).map(Ok::<_, io::Error>))
        }
        (end, _) => paced(vec![joined()], end, closed),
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

fn framed(event: &Event, delivery: &Delivery) -> String {
    let mut text = spelled(event.to_string(), delivery);
    if delivery.has(Quirk::NoSpace) {
        text = text.split_inclusive('\n').map(|line| line.replacen(": ", ":", 1)).collect();
    }
    if delivery.has(Quirk::KeepAlives) {
        text.insert_str(0, ": keep-alive\n\n");
    }
    if delivery.has(Quirk::Crlf) { text.replace('\n', "\r\n") } else { text }
}

/// All that is not ASCII in JSON is inside a string, where an escape means the same.
fn spelled(json: String, delivery: &Delivery) -> String {
    if !delivery.has(Quirk::Escaped) {
        return json;
    }
    let escape = |unit: u16| {
        u8::try_from(unit)
            .ok()
            .filter(u8::is_ascii)
            .map_or_else(|| format!("\\u{unit:04x}"), |byte| char::from(byte).into())
    };
    json.encode_utf16().map(escape).collect()
}

/// Cuts after the first byte of multi-byte characters: of all, or of a few spread over a long text.
fn split_inside_characters(bytes: Bytes) -> Vec<Bytes> {
    let cuts = bytes.iter().enumerate().filter(|(_, byte)| **byte >= 0xc0).map(|(at, _)| at + 1).collect();
    split_at_some(bytes, cuts)
}

/// Cuts inside the word `data`, before each byte of a line's end, and in the midst of the JSON.
fn split_inside_lines(bytes: Bytes) -> Vec<Bytes> {
    let is_cut =
        |at: &usize| matches!(bytes[*at], b'\r' | b'\n') || bytes[*at..].starts_with(b"ta:") || at.is_multiple_of(97);
    let cuts = (1..bytes.len()).filter(is_cut).collect();
    split_at_some(bytes, cuts)
}

fn split_at_some(mut bytes: Bytes, cuts: Vec<usize>) -> Vec<Bytes> {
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
