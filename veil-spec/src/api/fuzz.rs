//! The rules that the codecs keep on any input.

use serde_json::Value;

use super::past::Past;
use super::rules::Checked;
use super::{Asked, Assembled, CODECS, Codec, Envelope, Parsed, data_of};
use crate::data::model::ModelReply;
use crate::data::script::CallOrder;
use crate::os::sse::{Decoder, Event};

pub(super) fn read_stream(codec: &dyn Codec, stream: &[u8], chunk_size: usize) -> Result<ModelReply, String> {
    let mut decoder = Decoder::default();
    let mut events = Vec::new();
    for chunk in stream.chunks(chunk_size) {
        events.extend(decoder.feed(chunk)?.iter().map(data_of));
    }
    let Assembled { whole, flaw } = codec.assemble(&events);
    flaw.map_or_else(|| codec.read_reply(&whole), Err)
}

pub(super) fn on_the_wire(events: &[Event]) -> String {
    events.iter().map(Event::to_string).collect()
}

/// Its view, and what the provider would say of it.
pub(super) fn take_request(codec: &dyn Codec, body: &Value, past: &Past) -> Result<(Parsed, Checked), String> {
    let restored = codec.restore(body, past);
    let tools = codec.read_tools(body);
    let asked = Asked { body, tools: &tools, headers: &Default::default(), restored: &restored };
    Ok((codec.read_request(&asked)?, codec.check_tools(body).and_then(|()| codec.check_request(&asked, past))))
}

/// Any split of the bytes gives the same reply.
pub(crate) fn stream(bytes: &[u8]) {
    for codec in CODECS {
        assert_eq!(read_stream(codec, bytes, usize::MAX), read_stream(codec, bytes, bytes.len() % 7 + 1));
    }
}

/// Any request gets an answer. A reply that was read can be written again, whole or streamed, with its text.
pub(crate) fn body(bytes: &[u8]) {
    let Ok(body) = serde_json::from_slice::<Value>(bytes) else { return };
    for codec in CODECS {
        let _ = take_request(codec, &body, &Past::default());
        let Ok(reply) = codec.read_reply(&body) else { continue };
        let envelope = Envelope { id: "1".into(), settings: &Value::Null, order: CallOrder::Interleaved };
        let Ok(whole) = codec.write_reply(&reply, &envelope) else { continue };
        let frames = codec.write_stream(&whole, &envelope);
        let streamed =
            read_stream(codec, on_the_wire(&[frames.content, frames.ending].concat()).as_bytes(), usize::MAX);
        for again in [streamed, codec.read_reply(&whole)] {
            assert_eq!(again.map(|again| again.text).as_ref(), Ok(&reply.text));
        }
    }
}
