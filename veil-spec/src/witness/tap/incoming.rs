//! Reading an HTTP request off the wire.

use std::io::Read;

use axum::body::{Body, Bytes};
use axum::http::header::CONTENT_ENCODING;
use axum::http::request::Parts;
use futures::StreamExt;

use crate::base::failure::{Doing, Failure, Outcome};
use crate::base::limits;

/// A whole request, with its body unpacked.
pub(super) struct Incoming {
    pub(super) parts: Parts,
    pub(super) body: Bytes,
}

impl Incoming {
    /// `None` when the agent hung up halfway.
    pub(super) async fn read(parts: Parts, body: Body) -> Outcome<Option<Self>> {
        let mut bytes = Vec::new();
        let mut chunks = body.into_data_stream();
        while let Some(chunk) = chunks.next().await.filter(|_| bytes.len() <= limits::BODY) {
            let Ok(chunk) = chunk else { return Ok(None) };
            bytes.extend_from_slice(&chunk);
        }
        let encoding = parts.headers.get(CONTENT_ENCODING).map(|value| value.as_bytes().to_ascii_lowercase());
        let bytes = match encoding.as_deref() {
            _ if bytes.len() > limits::BODY => bytes,
            None | Some(b"identity") => bytes,
            Some(b"gzip") => unpack(flate2::read::MultiGzDecoder::new(&*bytes))?,
            Some(b"deflate") => unpack(flate2::read::ZlibDecoder::new(&*bytes))?,
            Some(other) => {
                let encoding = String::from_utf8_lossy(other);
                return Err(Failure::error(format!("the tap cannot read a request in the encoding `{encoding}`"))
                    .with("hint", "have the agent send its requests plain, or with gzip"));
            }
        };
        if bytes.len() > limits::BODY {
            let limit = limits::size(limits::BODY);
            return Err(Failure::error(format!("a model request is larger than {limit}, so it was cut")));
        }
        Ok(Some(Self { parts, body: bytes.into() }))
    }

    pub(super) fn path(&self) -> &str {
        self.parts.uri.path().trim_end_matches('/')
    }

    pub(super) fn query(&self) -> &str {
        self.parts.uri.query().unwrap_or_default()
    }

    /// Such as `POST /v1/embeddings`.
    pub(super) fn route(&self) -> String {
        format!("{} {}", self.parts.method, self.path())
    }
}

fn unpack(decoder: impl Read) -> Outcome<Vec<u8>> {
    let mut bytes = Vec::new();
    decoder.take(limits::BODY as u64 + 1).read_to_end(&mut bytes).doing("unpack a model request")?;
    Ok(bytes)
}
