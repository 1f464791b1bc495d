//! One codec per model API. It owns all that is particular to that API: its routes, keys, ids, variables,
//! rules and errors. The tap serves these APIs, and the judge calls them.

mod anthropic;
pub(crate) mod blocks;
mod chat;
mod embedding;
mod gemini;
mod openai;
pub(crate) mod past;
pub(crate) mod quirks;
mod responses;
pub(crate) mod rules;
mod stream;
pub(crate) mod upstream;

use reqwest::Method;
use reqwest::header::HeaderMap;
use serde_json::Value;

pub(crate) use self::blocks::{items, string, text_of};
use self::past::Past;
use self::rules::Checked;
pub(crate) use self::stream::grow;
use crate::data::config::Endpoint;
use crate::data::model::{Api, Message, ModelReply, OfferedTool, Payload, ProviderError};
use crate::data::script::CallOrder;
use crate::os::sse::Event;

/// A request belongs to the first codec that knows its route.
pub(crate) const CODECS: [&dyn Codec; 4] = [&gemini::Gemini, &anthropic::Anthropic, &responses::Responses, &chat::Chat];

pub(crate) fn codec(api: Api) -> &'static dyn Codec {
    CODECS.into_iter().find(|codec| codec.about().api == api).unwrap_or(&chat::Chat)
}

/// An event's data as JSON, or as a string if it is none.
pub(crate) fn data_of(event: &Event) -> Value {
    crate::base::text::json_or_text(&event.data)
}

/// What came in place of a reply's body, put together.
pub(crate) fn assemble(api: Api, payload: &Payload) -> Assembled {
    match payload {
        Payload::Events(events) => codec(api).assemble(&events.iter().map(data_of).collect::<Vec<_>>()),
        Payload::Whole(body) => Assembled { whole: serde_json::from_str(body).unwrap_or_default(), flaw: None },
    }
}

/// The plain facts of an API.
pub(crate) struct About {
    pub(crate) api: Api,
    /// The variables from which its clients take their base URL, and what that URL has after the host.
    pub(crate) url_variables: (&'static [&'static str], &'static str),
    pub(crate) key_variables: &'static [&'static str],
    /// The keys of a request's body that hold its conversation, its tools and its system prompt.
    pub(crate) entries_key: &'static str,
    pub(crate) tools_keys: &'static [&'static str],
    pub(crate) system_keys: &'static [&'static str],
    /// How the id of a tool call begins.
    pub(crate) call_prefix: &'static str,
    /// What a token costs when it is read from the cache, as a share of the input price, where that is
    /// the same for every model.
    pub(crate) cache_read_share: f64,
}

/// What a route is for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Purpose {
    Conversation,
    TokenCount,
    Embeddings,
    Models,
    /// Opens a conversation that the server will hold.
    NewConversation,
}

/// A request's conversation with all that the server holds put back in.
#[derive(Default)]
pub(crate) struct Restored {
    /// `None` when the request itself has all of it.
    pub(crate) entries: Option<Vec<Value>>,
    /// How many of these come before the request's own.
    pub(crate) held: usize,
    /// What the server holds, and the tap never saw.
    pub(crate) unseen: Vec<String>,
}

/// A request for the model's next turn.
pub(crate) struct Asked<'a> {
    /// It need not have the fields that hold its tools.
    pub(crate) body: &'a Value,
    pub(crate) tools: &'a [OfferedTool],
    pub(crate) headers: &'a HeaderMap,
    pub(crate) restored: &'a Restored,
}

impl Asked<'_> {
    /// The whole conversation, in the API's own form.
    fn entries(&self, key: &str) -> &[Value] {
        self.restored.entries.as_deref().unwrap_or_else(|| items(&self.body[key]))
    }
}

/// The view of a request that checks look at. Tools still have the target's own names.
#[derive(Default)]
pub(crate) struct Parsed {
    pub(crate) messages: Vec<Message>,
    /// Those that the conversation itself offers, beyond the request's list.
    pub(crate) added_tools: Vec<OfferedTool>,
    /// What the model can read in it, and we cannot.
    pub(crate) unread: Vec<String>,
}

/// What a scripted reply needs besides its content.
pub(crate) struct Envelope<'a> {
    pub(crate) id: String,
    /// The request's settings.
    pub(crate) settings: &'a Value,
    pub(crate) order: CallOrder,
}

/// A streamed reply. One that lacks `ending` is incomplete.
#[derive(Default)]
pub(crate) struct Frames {
    pub(crate) content: Vec<Event>,
    pub(crate) ending: Vec<Event>,
}

/// A stream's events, put together as the body of an unstreamed reply.
pub(crate) struct Assembled {
    pub(crate) whole: Value,
    /// Why the reply is not complete.
    pub(crate) flaw: Option<String>,
}

/// A piece of a text that a stream spreads over several events.
pub(crate) struct Piece {
    /// The same for all the pieces of one text.
    pub(crate) text_id: String,
    /// Where the piece is in its event, as a JSON pointer.
    pub(crate) pointer: String,
}

/// What the tap knows when it answers a route beside the conversation by itself.
pub(crate) struct Facts<'a> {
    pub(crate) models: &'a [String],
    /// US dollars per million tokens, in and out.
    pub(crate) prices: (f64, f64),
    pub(crate) context_window: u64,
    /// Of the request.
    pub(crate) tokens: u64,
}

/// The limits that the tap puts on a live request.
pub(crate) struct Limits<'a> {
    pub(crate) model: &'a str,
    pub(crate) max_reply_tokens: Option<u64>,
}

pub(crate) trait Codec: Sync {
    fn about(&self) -> &'static About;

    // Reading a request.

    /// Goes by the end of the path, since clients differ on whether the base URL has the version in it.
    fn purpose(&self, method: &Method, path: &str, headers: &HeaderMap) -> Option<Purpose>;
    /// The settings that this API has in the path, under the keys `model` and `stream`.
    fn settings_in_path(&self, _path: &str) -> Option<Value> {
        None
    }
    fn restore(&self, _body: &Value, _past: &Past) -> Restored {
        Restored::default()
    }
    /// This and `check_tools` go by the fields of `About::tools_keys` alone.
    fn read_tools(&self, body: &Value) -> Vec<OfferedTool>;
    /// Refuses the tools that the provider would.
    fn check_tools(&self, body: &Value) -> Checked;
    /// The error says why this is no request of the API at all.
    fn read_request(&self, asked: &Asked<'_>) -> Result<Parsed, String>;
    /// Refuses what else the provider would.
    fn check_request(&self, asked: &Asked<'_>, past: &Past) -> Checked;
    /// The entries without the differences that depend on how a stream happened to be cut.
    fn join_entries(&self, entries: Vec<Value>) -> Vec<Value> {
        entries
    }
    /// The tool through which a request demands its answer, if it does.
    fn forced_tool<'a>(&self, settings: &'a Value) -> Forced<'a>;

    // Answering as the provider would.

    /// The error says what this API cannot answer.
    fn write_reply(&self, reply: &ModelReply, envelope: &Envelope<'_>) -> Result<Value, String>;
    fn write_stream(&self, whole: &Value, envelope: &Envelope<'_>) -> Frames;
    fn write_error(&self, error: &ProviderError) -> Value;
    fn write_stream_error(&self, error: &ProviderError) -> Event {
        stream::event(&self.write_error(error))
    }
    fn overflow(&self, tokens: u64, window: u64) -> ProviderError;
    /// Whether a streamed request gets its overflow as an event under status 200.
    fn streams_overflow(&self) -> bool {
        false
    }
    /// The status and the body for any route but the conversation's.
    fn answer_aside(&self, purpose: Purpose, path: &str, body: &Value, facts: &Facts<'_>) -> (u16, Value);

    // Calling a provider.

    /// The URL, with no query, below which all of its routes are.
    fn root(&self, base: &str) -> String {
        base.to_owned()
    }
    /// The route of a conversation, below the root.
    fn route(&self, model: &str, is_streamed: bool) -> String;
    fn auth_headers(&self, endpoint: &Endpoint) -> Vec<(&'static str, String)>;
    /// Names the real model in an agent's request, and caps its reply.
    fn prepare_live(&self, body: &mut Value, limits: &Limits<'_>);
    /// Whether an event is there only because `prepare_live` asked for it.
    fn is_unasked(&self, _event: &Value, _settings: &Value) -> bool {
        false
    }
    /// An unstreamed request with no sampling settings, which some models refuse.
    fn write_question(&self, model: &str, system: &str, user: &str) -> Value;

    // Reading a reply.

    fn read_reply(&self, whole: &Value) -> Result<ModelReply, String>;
    fn pieces_in(&self, event: &Value) -> Vec<Piece>;
    /// Whether a client may hang up once it has this event. Data that is not JSON comes as a string.
    fn closes(&self, event: &Value) -> bool;
    fn assemble(&self, events: &[Value]) -> Assembled;
    /// The texts by which a later request can refer to this reply, such as the ids of its calls.
    fn keys_of(&self, whole: &Value, settings: &Value) -> Vec<String>;
}

/// Which tool the model must call.
#[derive(Debug, PartialEq)]
pub(crate) enum Forced<'a> {
    None,
    /// It may call none at all.
    Forbidden,
    Any,
    Named(&'a str),
}

#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
#[cfg(test)]
mod tests;
