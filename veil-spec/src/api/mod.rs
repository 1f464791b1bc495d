//! One codec per model API, in both directions: the tap serves them, and the judge calls them.

mod anthropic;
mod chat;
mod responses;
mod unread;

use serde_json::Value;

pub(crate) use self::unread::texts_in;
use crate::base::failure::Outcome;
use crate::data::config::Endpoint;
use crate::data::model::{Api, Message, ModelReply, OfferedTool};
use crate::data::script::CallOrder;
use crate::os::sse;

/// A request's body, taken apart. Tools still have the target's own names.
#[derive(Default)]
pub(crate) struct Parsed {
    pub(crate) messages: Vec<Message>,
    /// The texts in its entries that no message shows.
    pub(crate) unread: Vec<Message>,
    pub(crate) tools: Vec<OfferedTool>,
    /// What is left of the body.
    pub(crate) settings: Value,
}

/// What a reply needs besides its content.
pub(crate) struct Envelope<'a> {
    pub(crate) id: String,
    /// The request's settings.
    pub(crate) settings: &'a Value,
    pub(crate) order: CallOrder,
}

/// A streamed reply. One that lacks `ending` is incomplete.
#[derive(Default)]
pub(crate) struct Frames {
    pub(crate) content: Vec<String>,
    pub(crate) ending: Vec<String>,
}

pub(crate) trait Codec: Sync {
    fn read_request(&self, body: Value) -> Result<Parsed, String>;
    fn write_reply(&self, reply: &ModelReply, envelope: &Envelope<'_>) -> Value;
    fn write_stream(&self, reply: &ModelReply, envelope: &Envelope<'_>) -> Frames;
    fn write_error(&self, status: u16, message: &str) -> Value;
    fn write_stream_error(&self, message: &str) -> String;

    /// Where requests go, below a base URL.
    fn url(&self, base: &str) -> String;
    /// An unstreamed request with no sampling settings, which some models refuse.
    fn write_question(&self, model: &str, system: &str, user: &str) -> Value;
    fn read_reply(&self, body: &Value) -> Result<ModelReply, String>;
    fn stream_reader(&self) -> Box<dyn StreamReader>;
}

/// Puts a streamed reply back together.
pub(crate) trait StreamReader: Send {
    fn read(&mut self, event: &sse::Event) -> Result<(), String>;
    /// Whether the event that closes a stream has come. A client may hang up from then on.
    fn is_closed(&self) -> bool;
    fn finish(&mut self) -> Result<ModelReply, String>;
}

pub(crate) fn codec(api: Api) -> &'static dyn Codec {
    match api {
        Api::OpenAiChat => &chat::Chat,
        Api::OpenAiResponses => &responses::Responses,
        Api::Anthropic => &anthropic::Anthropic,
    }
}

/// A request to a model, with its key.
pub(crate) fn post(endpoint: &Endpoint, url: &str) -> Outcome<reqwest::RequestBuilder> {
    let request = crate::os::http::client(url)?.post(url);
    Ok(match (endpoint.api, &endpoint.key) {
        (Api::Anthropic, key) => {
            let request = request.header("anthropic-version", "2023-06-01");
            key.iter().fold(request, |request, key| request.header("x-api-key", key))
        }
        (_, Some(key)) => request.bearer_auth(key),
        (_, None) => request,
    })
}

const INCOMPLETE: &str = "the stream ended before the reply was complete";

/// The text of a string, or of a list of content blocks.
pub(crate) fn text_of(content: &Value) -> String {
    let block = |block: &Value| match (block.as_str().or(block["text"].as_str()), block["type"].as_str()) {
        (Some(text), _) => text.to_owned(),
        (None, kind) => format!("[{}]", kind.unwrap_or("content")),
    };
    match content {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(blocks) => blocks.iter().map(block).collect::<Vec<_>>().join("\n"),
        other => other.to_string(),
    }
}

pub(crate) fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Removes a field from a body.
fn take(body: &mut Value, key: &str) -> Value {
    body.as_object_mut().and_then(|fields| fields.remove(key)).unwrap_or_default()
}

fn offered(tool: &Value, schema_key: &str) -> OfferedTool {
    let own_name = string(if tool["name"].is_string() { &tool["name"] } else { &tool["type"] });
    let description = string(&tool["description"]);
    let parameters = tool[schema_key].clone();
    OfferedTool { name: own_name.clone(), own_name, namespace: None, description, parameters }
}

/// Fails on an error that came under status 200.
fn refuse_error(body: &Value) -> Result<(), String> {
    match &body["error"] {
        Value::Null => Ok(()),
        error => Err(format!(
            "the provider reported an error: {}",
            error["message"].as_str().map_or_else(|| error.to_string(), str::to_owned)
        )),
    }
}

fn event_json(event: &sse::Event) -> Result<Value, String> {
    serde_json::from_str(&event.data).map_err(|error| format!("a stream event is not JSON: {error}"))
}

/// Cuts a text into a few pieces, so that a client has to join them.
fn pieces(text: &str) -> Vec<&str> {
    let size = text.len().div_ceil(3).clamp(1, 64 * 1024);
    let mut rest = text;
    std::iter::from_fn(|| {
        let (piece, after) = rest.split_at(rest.ceil_char_boundary(size));
        rest = after;
        Some(piece).filter(|piece| !piece.is_empty())
    })
    .collect()
}

/// Lays the frames of several calls one after another, or in alternation.
fn arrange<T>(calls: Vec<Vec<T>>, order: CallOrder) -> Vec<T> {
    let mut frames: Vec<_> = calls.into_iter().flat_map(|frames| frames.into_iter().enumerate()).collect();
    if order == CallOrder::Interleaved {
        frames.sort_by_key(|(position, _)| *position);
    }
    frames.into_iter().map(|(_, frame)| frame).collect()
}

fn now() -> i64 {
    jiff::Timestamp::now().as_second()
}

#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
#[cfg(test)]
mod tests;
