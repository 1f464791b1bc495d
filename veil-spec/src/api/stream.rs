//! What the codecs' streams have in common.

use serde_json::Value;

use super::Piece;
use super::blocks::kind_of;
use crate::data::script::CallOrder;
use crate::os::sse::Event;

pub(super) const INCOMPLETE: &str = "the stream ended before the reply was complete";

/// An event that is named after its `type`, if it has one.
pub(super) fn event(data: &Value) -> Event {
    Event { name: kind_of(data).to_owned(), data: data.to_string() }
}

/// Cuts a text into a few pieces, so that a client has to join them.
pub(super) fn cut(text: &str) -> Vec<&str> {
    let size = text.len().div_ceil(3).clamp(1, 64 * 1024);
    let mut rest = text;
    std::iter::from_fn(|| {
        let (piece, after) = rest.split_at(rest.ceil_char_boundary(size));
        rest = after;
        Some(piece).filter(|piece| !piece.is_empty())
    })
    .collect()
}

/// Lays the events of several calls one after another, or in alternation.
pub(super) fn arrange<T>(calls: Vec<Vec<T>>, order: CallOrder) -> Vec<T> {
    let mut events: Vec<_> = calls.into_iter().flat_map(|events| events.into_iter().enumerate()).collect();
    if order == CallOrder::Interleaved {
        events.sort_by_key(|(position, _)| *position);
    }
    events.into_iter().map(|(_, event)| event).collect()
}

/// The piece at this place in an event, if there is text.
pub(super) fn piece(event: &Value, text_id: String, pointer: String) -> Option<Piece> {
    event.pointer(&pointer)?.as_str().filter(|text| !text.is_empty()).map(|_| Piece { text_id, pointer })
}

/// Adds a delta to what came before: texts and lists grow, objects do so field by field, and the rest is replaced.
pub(crate) fn grow(so_far: &mut Value, delta: &Value) {
    match (so_far, delta) {
        (_, Value::Null) => {}
        (Value::String(text), Value::String(more)) => text.push_str(more),
        (Value::Array(items), Value::Array(more)) => items.extend_from_slice(more),
        (Value::Object(fields), Value::Object(more)) => {
            more.iter().for_each(|(key, delta)| grow(fields.entry(key).or_insert(Value::Null), delta));
        }
        (so_far, delta) => so_far.clone_from(delta),
    }
}

/// Whether an event's data is the mark that ends a Chat Completions stream.
pub(super) fn is_done(event: &Value) -> bool {
    event.as_str().is_some_and(|text| text.trim() == "[DONE]")
}

/// Why a stream with this event in it is broken, if its data is not a JSON object.
pub(super) fn unreadable(event: &Value) -> Option<String> {
    let is_readable = event.is_object() || is_done(event);
    (!is_readable).then(|| format!("a stream event is not JSON: {}", crate::base::text::clip(&event.to_string(), 200)))
}
