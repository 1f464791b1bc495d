//! Putting a reply on the wire, well or badly.

use std::io;
use std::time::Duration;

use axum::Json;
use axum::body::{Body, Bytes};
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures::StreamExt;

use crate::api::{Envelope, codec};
use crate::data::model::{Api, ModelReply, ModelRequest};
use crate::data::script::{Breakage, Delivery};

const PROVIDER_ERROR: &str = "The scripted provider failed.";
/// Long enough for a client to read what was sent before the rest comes.
const FLUSH: Duration = Duration::from_millis(3);
/// Some clients drop what they have not yet handled when the connection breaks, which would hide
/// what they do with half a reply.
const BEFORE_RESET: Duration = Duration::from_millis(400);

pub(super) fn error(api: Api, status: u16, message: &str, retry_after: Option<Duration>) -> Response {
    let code = StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    let mut response = (code, Json(codec(api).write_error(status, message))).into_response();
    if let Some(wait) = retry_after {
        response.headers_mut().insert(header::RETRY_AFTER, HeaderValue::from(wait.as_secs_f64().ceil() as u64));
    }
    response
}

pub(super) fn reply(
    request: &ModelRequest,
    reply: &ModelReply,
    envelope: &Envelope<'_>,
    delivery: &Delivery,
) -> Response {
    let codec = codec(request.api);
    if let Some(Breakage::Status(status)) = delivery.breakage {
        return error(request.api, status, PROVIDER_ERROR, delivery.retry_after);
    }
    let (kind, frames) = if request.is_streamed() {
        let mut frames = codec.write_stream(reply, envelope);
        match delivery.breakage {
            None => frames.content.append(&mut frames.ending),
            Some(Breakage::ErrorInside) => frames.content.push(codec.write_stream_error(PROVIDER_ERROR)),
            Some(_) => {}
        }
        ("text/event-stream", frames.content)
    } else {
        let mut body = codec.write_reply(reply, envelope).to_string();
        match delivery.breakage {
            None => {}
            Some(Breakage::ErrorInside) => body = codec.write_error(500, PROVIDER_ERROR).to_string(),
            Some(_) => body.truncate(body.floor_char_boundary(body.len() / 2)),
        }
        ("application/json", vec![body])
    };
    let is_reset = delivery.breakage == Some(Breakage::Reset);
    let body = if delivery.split_characters {
        paced(split_inside_characters(frames.concat().into()), is_reset)
    } else if is_reset {
        paced(vec![frames.concat().into()], true)
    } else if request.is_streamed() {
        Body::from_stream(futures::stream::iter(frames).map(Ok::<_, io::Error>))
    } else {
        frames.concat().into()
    };
    ([(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, "no-cache")], body).into_response()
}

/// Sends each part by itself, and then breaks the connection if asked to.
fn paced(parts: Vec<Bytes>, then_reset: bool) -> Body {
    let reset = then_reset.then(|| Err(io::Error::from(io::ErrorKind::ConnectionReset)));
    Body::from_stream(futures::stream::iter(parts.into_iter().map(Ok).chain(reset)).then(|part| async move {
        tokio::time::sleep(if part.is_ok() { FLUSH } else { BEFORE_RESET }).await;
        part
    }))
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
