//! The rules that the codecs keep on any input.

use super::{Envelope, codec, sse};
use crate::data::model::{Api, ModelReply};
use crate::data::script::CallOrder;

pub(super) const APIS: [Api; 3] = [Api::OpenAiChat, Api::OpenAiResponses, Api::Anthropic];

pub(super) fn read_stream(api: Api, stream: &[u8], chunk_size: usize) -> Result<ModelReply, String> {
    let mut decoder = sse::Decoder::default();
    let mut reader = codec(api).stream_reader();
    for chunk in stream.chunks(chunk_size) {
        decoder.feed(chunk)?.iter().try_for_each(|event| reader.read(event))?;
    }
    reader.finish()
}

/// Any split of the bytes gives the same reply.
pub(crate) fn stream(bytes: &[u8]) {
    for api in APIS {
        assert_eq!(read_stream(api, bytes, usize::MAX), read_stream(api, bytes, bytes.len() % 7 + 1));
    }
}

/// A reply that was read can be replayed, whole or streamed, with its text and its calls.
pub(crate) fn body(bytes: &[u8]) {
    let Ok(body) = serde_json::from_slice::<serde_json::Value>(bytes) else { return };
    for api in APIS {
        let settings = codec(api).read_request(body.clone()).map(|parsed| parsed.settings).unwrap_or_default();
        let Ok(reply) = codec(api).read_reply(&body) else { continue };
        let envelope = Envelope { id: "1".into(), settings: &settings, order: CallOrder::Interleaved };
        let frames = codec(api).write_stream(&reply, &envelope);
        let streamed = read_stream(api, [frames.content, frames.ending].concat().concat().as_bytes(), usize::MAX);
        for again in [streamed, codec(api).read_reply(&codec(api).write_reply(&reply, &envelope))] {
            let gist = |reply: &ModelReply| (reply.text.clone(), reply.calls.len(), reply.truncated);
            assert_eq!(again.as_ref().map(gist), Ok(gist(&reply)));
        }
    }
}
