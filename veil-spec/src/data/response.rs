//! An HTTP answer, as a spec sees it.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::base::failure::{Failure, Outcome};
use crate::base::field::Names;
use crate::base::text;
use crate::os::sse;

/// What an HTTP step received.
///
/// ```no_run
/// # use veil_spec::prelude::*;
/// # async fn spec() -> Outcome {
/// let models = get("/models").expect_status(200).await?;
/// let first: String = models.field("models[0].id")?;
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, Default)]
pub struct Response {
    pub(crate) status: u16,
    pub(crate) headers: reqwest::header::HeaderMap,
    pub(crate) body: String,
    /// The body as JSON; for a stream, its closing event.
    pub(crate) json: Option<Value>,
    pub(crate) names: Arc<Names>,
}

/// One event of a response that is a stream.
pub(crate) struct StreamEvent {
    /// Its own, else its data's `type`, else `message`.
    pub(crate) name: String,
    /// JSON, or else the text.
    pub(crate) data: Value,
    pub(crate) text: String,
}

impl From<sse::Event> for StreamEvent {
    fn from(event: sse::Event) -> Self {
        let data = text::json_or_text(&event.data);
        let unnamed = data["type"].as_str().unwrap_or("message");
        let name = if event.name.is_empty() { unnamed.to_owned() } else { event.name };
        Self { name, data, text: event.data }
    }
}

impl Response {
    /// The status code.
    pub fn status(&self) -> u16 {
        self.status
    }

    /// A header's value.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The body.
    pub fn text(&self) -> &str {
        &self.body
    }

    /// The value at a path in the JSON body, such as `id`, `models[0].id` or `@sessions[*].id`.
    pub fn field<T: DeserializeOwned>(&self, path: &str) -> Outcome<T> {
        let json = self.value()?;
        serde_json::from_value(self.names.require(json, path)?)
            .map_err(|cause| self.names.missing(json, path).with("cause", cause.to_string()))
    }

    /// The whole JSON body, as a `Value` or a type of your own.
    pub fn json<T: DeserializeOwned>(&self) -> Outcome<T> {
        T::deserialize(self.value()?).map_err(|cause| {
            Failure::failed(format!("the response has another shape: {cause}")).with("received", self.summary())
        })
    }

    pub(crate) fn is_event_stream(&self) -> bool {
        self.header("content-type").is_some_and(|kind| kind.to_lowercase().starts_with("text/event-stream"))
    }

    /// Fails unless the body is a whole event stream, so that no event can be missed.
    pub(crate) fn events(&self) -> Outcome<Vec<StreamEvent>> {
        if !self.is_event_stream() {
            return Err(Failure::failed("the response is not an event stream")
                .with("content-type", self.header("content-type").unwrap_or("none"))
                .with("received", self.summary()));
        }
        let mut decoder = sse::Decoder::default();
        let events = decoder.feed(self.body.as_bytes()).map_err(Failure::error)?;
        if let Some(unfinished) = decoder.feed(b"\n\n").map_err(Failure::error)?.first() {
            let failure = Failure::failed("the stream ends in the middle of an event, which a client would drop");
            return Err(failure.with("its data", text::clip(&unfinished.data, 300)));
        }
        Ok(events.into_iter().map(StreamEvent::from).collect())
    }

    pub(crate) fn is_one_document(&self) -> bool {
        self.json.is_some() && !self.is_event_stream()
    }

    /// The texts that a body spreads over its events, lines or lists: those at one place in each, joined.
    pub(crate) fn joined_texts(&self) -> Vec<String> {
        fn add(value: &Value, place: String, pieces: &mut BTreeMap<String, Vec<Value>>) {
            match value {
                Value::Object(fields) => {
                    fields.iter().for_each(|(key, inner)| add(inner, format!("{place}.{key}"), pieces))
                }
                Value::Array(items) => items.iter().for_each(|item| add(item, place.clone(), pieces)),
                Value::Null => {}
                piece => pieces.entry(place).or_default().push(piece.clone()),
            }
        }
        let mut pieces = BTreeMap::new();
        if let Some(document) = self.json.as_ref().filter(|_| self.is_one_document()) {
            add(document, ".".to_owned(), &mut pieces);
            pieces.retain(|_, pieces| pieces.len() > 1);
        } else {
            let events = self.events().unwrap_or_default();
            if events.is_empty() {
                self.body.lines().flat_map(labelled_values).for_each(|(label, value)| add(&value, label, &mut pieces));
            }
            events.into_iter().for_each(|event| add(&event.data, event.name.replace('.', " "), &mut pieces));
        }
        // A field that has only numbers counts something, but an event's whole data may be digits of a text.
        pieces.retain(|place, pieces| !place.contains('.') || pieces.iter().any(Value::is_string));
        pieces.into_values().map(|pieces| pieces.iter().map(text::text_or_json).collect()).collect()
    }

    pub(crate) fn value(&self) -> Outcome<&Value> {
        self.json.as_ref().ok_or_else(|| Failure::failed("the response is not JSON").with("received", self.summary()))
    }

    pub(crate) fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub(crate) fn summary(&self) -> String {
        format!("{} {}", self.status, text::clip(self.body.trim(), 400)).trim_end().to_owned()
    }
}

/// A line of JSON Lines, or of a stream that puts a label first, as in `data: text` or `0:"text"`.
fn labelled_values(line: &str) -> Vec<(String, Value)> {
    // Some services put no line break between their chunks.
    if let Ok(values) = serde_json::Deserializer::from_str(line).into_iter().collect::<Result<Vec<Value>, _>>() {
        return values.into_iter().map(|value| (String::new(), value)).collect();
    }
    let Some((label, data)) = line.split_once(':') else { return Vec::new() };
    let data = data.strip_prefix(' ').unwrap_or(data);
    let value = match label {
        "data" => Some(text::json_or_text(data)),
        _ => serde_json::from_str(data).ok().filter(|_| label.len() <= 2),
    };
    value.map(|value| (label.to_owned(), value)).into_iter().collect()
}
