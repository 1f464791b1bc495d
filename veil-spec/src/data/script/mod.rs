//! What the scripted model does, one turn per request.

mod asker;
mod gate;
mod promise;
mod quirk;
mod spot;
mod turns;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

pub use self::asker::*;
pub use self::gate::Gate;
pub(crate) use self::promise::{FileState, Promise};
pub use self::quirk::Quirk;
pub(crate) use self::quirk::Scope;
pub use self::spot::Spot;
pub use self::turns::*;
use crate::data::model::{Finish, ModelCall, ModelReply, ModelRequest, Usage};

/// The scripted model's answer to one request.
///
/// Start with [`say`], [`call`] or a turn computed from the request, such as
/// [`relay_tool_result`]. The methods then make it longer, slower or broken.
///
/// ```
/// use std::time::Duration;
/// use veil_spec::prelude::*;
///
/// let script = [
///     http_error(429).retry_after(Duration::from_secs(1)),
///     call("bash", json!({ "command": "date" })).and_call("list_dir", json!({ "path": "." })).interleaved(),
///     relay_tool_result().split_characters(),
/// ];
/// ```
#[derive(Clone)]
#[must_use = "a turn does nothing until it is in a step's `script`"]
pub struct Turn {
    pub(crate) label: String,
    compose: Arc<dyn Fn(&ModelRequest) -> ModelReply + Send + Sync>,
    /// It runs a spec's own closure.
    may_block: bool,
    /// Its text is JSON, which goes in a call where the request demands one.
    pub(crate) is_structured: bool,
    /// It ends in a way that no live model can be asked for.
    is_cut_short: bool,
    pub(crate) optional: bool,
    pub(crate) repeating: bool,
    pub(crate) delivery: Delivery,
    /// One for each of its calls.
    pub(crate) promises: Vec<Option<Promise>>,
}

/// How a reply travels.
#[derive(Clone, Debug, Default)]
pub(crate) struct Delivery {
    pub(crate) delay: Duration,
    pub(crate) gate: Option<Gate>,
    pub(crate) breakage: Option<Breakage>,
    pub(crate) retry_after: Option<Duration>,
    /// Of an error.
    pub(crate) code: Option<String>,
    pub(crate) message: Option<String>,
    /// `None` is after all of the content.
    pub(crate) spot: Option<Spot>,
    pub(crate) quirks: Vec<Quirk>,
    pub(crate) cut_arguments: bool,

    pub(crate) needs_stream: bool,
}

impl Delivery {
    pub(crate) fn has(&self, quirk: Quirk) -> bool {
        self.quirks.contains(&quirk)
    }

    pub(crate) fn order(&self) -> CallOrder {
        if self.has(Quirk::SameIndex) {
            CallOrder::SameIndex
        } else if self.has(Quirk::Interleaved) {
            CallOrder::Interleaved
        } else {
            CallOrder::OneByOne
        }
    }

    pub(crate) fn is_about_streams(&self) -> bool {
        let breaks_inside = self.spot.is_some() && self.breakage.is_some();
        self.needs_stream || breaks_inside || self.quirks.iter().any(|quirk| quirk.needs_stream())
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Breakage {
    Status(u16),
    Reset,
    EndEarly,
    ErrorInside,
    Overflow,
    Stall,
}

/// How the fragments of several calls are laid out in a stream.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum CallOrder {
    #[default]
    OneByOne,
    Interleaved,
    SameIndex,
}

impl Turn {
    fn new(label: impl Into<String>, compose: impl Fn(&ModelRequest) -> ModelReply + Send + Sync + 'static) -> Self {
        Self {
            label: label.into(),
            compose: Arc::new(compose),
            may_block: false,
            is_structured: false,
            is_cut_short: false,
            optional: false,
            repeating: false,
            delivery: Delivery::default(),
            promises: Vec::new(),
        }
    }

    pub(crate) fn reply_to(&self, request: &ModelRequest) -> ModelReply {
        let compose = || (self.compose)(request);
        if self.may_block { tokio::task::block_in_place(compose) } else { compose() }
    }

    /// Whether the turn does something that no live model can be asked to do.
    pub(crate) fn needs_script(&self) -> bool {
        let delivery = &self.delivery;
        delivery.breakage.is_some() || delivery.gate.is_some() || delivery.cut_arguments || self.is_cut_short
    }

    /// What the turn was told, and cannot do.
    pub(crate) fn slip(&self) -> Option<&'static str> {
        let delivery = &self.delivery;
        let has_words = delivery.code.is_some() || delivery.message.is_some();
        let breaks_off = matches!(
            delivery.breakage,
            Some(Breakage::Reset | Breakage::EndEarly | Breakage::ErrorInside | Breakage::Stall)
        );
        let cuts_a_string = delivery.cut_arguments && delivery.spot == Some(Spot::Argument);
        if delivery.spot.is_some() && !breaks_off && !cuts_a_string {
            return Some("`at` goes with a reply that breaks off, or as `argument` with `cut_arguments`");
        }
        if delivery.breakage.is_none() && delivery.quirks.iter().any(|quirk| quirk.scope() == Scope::Error) {
            return Some("this quirk goes with an error");
        }
        match delivery.breakage {
            Some(Breakage::Status(..400 | 600..)) => Some("the status of an `http_error` is from 400 to 599"),
            Some(Breakage::Status(_)) => None,
            _ if delivery.retry_after.is_some() => Some("`retry_after` goes with `http_error`"),
            Some(Breakage::ErrorInside | Breakage::Overflow) => None,
            _ => has_words.then_some("`code` and `message` go with an error"),
        }
    }

    /// Whether the two would answer this request alike. Closures of a spec's own are not run to find out.
    pub(crate) fn is_like(&self, other: &Self, request: &ModelRequest) -> bool {
        let is_computed = self.may_block || other.may_block;
        self.label == other.label
            && self.delivery.breakage == other.delivery.breakage
            && (is_computed || self.reply_to(request) == other.reply_to(request))
    }

    fn then(mut self, change: impl Fn(&mut ModelReply) + Send + Sync + 'static) -> Self {
        let compose = self.compose;
        self.compose = Arc::new(move |request| {
            let mut reply = compose(request);
            change(&mut reply);
            reply
        });
        self
    }

    /// Adds a tool call to this turn, beside its text or its other calls.
    pub fn and_call(mut self, tool: impl Into<String>, arguments: Value) -> Self {
        let call = ModelCall { name: tool.into(), arguments, ..ModelCall::default() };
        self.label = format!("{} and call {}", self.label, call.name);
        self.then(move |reply| reply.calls.push(call.clone()))
    }

    /// Gives the turn's latest call this id, in place of a random one.
    pub fn call_id(self, id: impl Into<String>) -> Self {
        let id = id.into();
        self.then(move |reply| reply.calls.last_mut().into_iter().for_each(|call| call.id.clone_from(&id)))
    }

    /// The model reasons before it answers. The reasoning is signed where the API does that, and the
    /// agent must send it back as the provider would demand.
    pub fn thinking(self, reasoning: impl Into<String>) -> Self {
        let reasoning = reasoning.into();
        self.then(move |reply| reply.reasoning = Some(reasoning.clone()))
    }

    /// The reply ends for this reason. A spec is skipped on an API that has no such reason.
    pub fn finish(mut self, finish: Finish) -> Self {
        self.is_cut_short = finish != Finish::Stop;
        self.then(move |reply| reply.finish = Some(finish))
    }

    /// Reports these token counts, in place of ones derived from the length of the texts.
    pub fn usage(self, usage: Usage) -> Self {
        self.then(move |reply| reply.usage = Some(usage))
    }

    /// Reports this cost in US dollars beside the usage, as OpenRouter does.
    pub fn cost(self, dollars: f64) -> Self {
        self.then(move |reply| reply.cost = Some(dollars))
    }

    /// The spec may end without this turn being asked for.
    pub fn optional(mut self) -> Self {
        self.optional = true;
        self
    }

    /// Answers this request and every later one. It must be used once, unless it is also optional.
    pub fn repeating(mut self) -> Self {
        self.repeating = true;
        self
    }

    /// Waits this long before answering.
    pub fn delayed(mut self, delay: Duration) -> Self {
        self.delivery.delay = delay;
        self
    }

    /// Answers only once the gate is open.
    pub fn held_by(mut self, gate: &Gate) -> Self {
        self.delivery.gate = Some(gate.clone());
        self
    }

    /// Adds a `Retry-After` header, in whole seconds, to an [`http_error`]. Zero asks for the shortest wait.
    pub fn retry_after(mut self, wait: Duration) -> Self {
        self.delivery.retry_after = Some(wait);
        self
    }

    /// The code of the turn's error, such as `insufficient_quota`. For Anthropic it is the error's `type`,
    /// and for Gemini its `status`.
    pub fn code(mut self, code: impl Into<String>) -> Self {
        self.delivery.code = Some(code.into());
        self
    }

    /// The words of the turn's error.
    pub fn message(mut self, message: impl Into<String>) -> Self {
        self.delivery.message = Some(message.into());
        self
    }

    /// The turn is about streams, so its spec is skipped if the agent asks for none.
    pub fn streamed(mut self) -> Self {
        self.delivery.needs_stream = true;
        self
    }

    /// Sends the content, and then keeps the connection open and silent.
    pub fn stalls(self) -> Self {
        self.broken(Breakage::Stall)
    }

    /// Breaks the connection after the content, before the reply is complete.
    pub fn connection_reset(self) -> Self {
        self.broken(Breakage::Reset)
    }

    /// Ends the body cleanly after the content, without the events that complete a reply.
    pub fn ends_early(self) -> Self {
        self.broken(Breakage::EndEarly)
    }

    /// Sends an error after the content, under status 200.
    pub fn error_inside(self) -> Self {
        self.broken(Breakage::ErrorInside)
    }

    /// Flushes the stream in the middle of multi-byte characters.
    pub fn split_characters(self) -> Self {
        self.quirk(Quirk::SplitCharacters)
    }

    /// Streams the argument fragments of this turn's calls in alternation, where the API allows.
    pub fn interleaved(self) -> Self {
        self.quirk(Quirk::Interleaved)
    }

    /// Streams every call at index 0, as some Chat Completions servers do.
    pub fn same_index(self) -> Self {
        self.quirk(Quirk::SameIndex)
    }

    /// Sends the reply as some providers do. The spec is skipped where its agent's API has no such thing, or
    /// where it is about streams and the agent asks for none.
    ///
    /// ```
    /// use veil_spec::Quirk;
    /// use veil_spec::prelude::*;
    ///
    /// let turn = say("Hello.").quirk(Quirk::Crlf).quirk(Quirk::SingleCharacters);
    /// ```
    pub fn quirk(mut self, quirk: Quirk) -> Self {
        if !self.delivery.has(quirk) {
            self.delivery.quirks.push(quirk);
        }
        self
    }

    /// A stream breaks here, and not after its content. The spec is skipped where it has no such place.
    /// With [`cut_arguments`](Self::cut_arguments), [`Spot::Argument`] cuts inside their longest text.
    ///
    /// ```
    /// use veil_spec::Spot;
    /// use veil_spec::prelude::*;
    ///
    /// let turn = call("bash", json!({ "command": "make install" })).connection_reset().at(Spot::Argument);
    /// ```
    pub fn at(mut self, spot: Spot) -> Self {
        self.delivery.spot = Some(spot);
        self
    }

    /// Cuts the closing brace off the arguments of this turn's calls, so that they are not JSON.
    pub fn cut_arguments(mut self) -> Self {
        self.delivery.cut_arguments = true;
        self
    }

    fn broken(mut self, breakage: Breakage) -> Self {
        self.delivery.breakage = Some(breakage);
        self
    }
}

impl fmt::Debug for Turn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Turn({})", self.label)
    }
}
