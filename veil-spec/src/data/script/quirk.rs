//! The ways in which providers differ when they send one and the same reply.

use std::fmt;

use crate::data::model::Api;
use crate::data::model::Api::{Anthropic, Gemini, OpenAiChat, OpenAiResponses};

const EVERY: &[Api] = &[OpenAiChat, OpenAiResponses, Anthropic, Gemini];
const NOT_GEMINI: &[Api] = &[OpenAiChat, OpenAiResponses, Anthropic];
const OPENAI: &[Api] = &[OpenAiChat, OpenAiResponses];
const CHAT: &[Api] = &[OpenAiChat];
const CHAT_AND_GEMINI: &[Api] = &[OpenAiChat, Gemini];

/// What a quirk is about.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Scope {
    Reply,
    Stream,
    /// A stream that the API's own rules do not allow, and some servers send all the same.
    OffSpec,
    Error,
}

macro_rules! quirks {
    ($($variant:ident $name:literal $scope:ident $apis:expr, $says:literal,)*) => {
        /// One way in which a provider may send a reply, for [`Turn::quirk`](crate::Turn::quirk).
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Quirk {
            $(#[doc = concat!("`", $name, "`: ", $says, ".")] $variant,)*
        }

        impl Quirk {
            pub(crate) const ALL: &[Self] = &[$(Self::$variant),*];
            pub(crate) const NAMES: &[&str] = &[$($name),*];

            pub(crate) fn says(self) -> &'static str {
                match self { $(Self::$variant => $says,)* }
            }

            pub(crate) fn scope(self) -> Scope {
                match self { $(Self::$variant => Scope::$scope,)* }
            }

            pub(crate) fn exists_on(self, api: Api) -> bool {
                match self { $(Self::$variant => $apis.contains(&api),)* }
            }
        }
    };
}

quirks! {
    SplitCharacters "split-characters" Reply EVERY, "the network splits characters of several bytes",
    Escaped "escaped" Reply EVERY, "the JSON has escapes for all that is not ASCII",
    ExtraFields "extra-fields" Reply EVERY, "the JSON has fields that no client knows yet",
    SpacedArguments "spaced-arguments" Reply OPENAI, "a call's arguments are laid out over several lines",
    EmptyArguments "empty-arguments" Reply CHAT, "a call with no arguments has an empty text in their place",
    NoUsage "no-usage" Reply CHAT, "the reply has no usage",
    NoId "no-id" Reply &[Gemini], "calls have no id",
    TwoTexts "two-texts" Reply &[Anthropic], "the text comes in two blocks",
    EmptyText "empty-text" Reply &[Anthropic], "an empty block of text comes before the calls",
    Crlf "crlf" Stream EVERY, "the stream's lines end in CRLF",
    NoSpace "no-space" Stream NOT_GEMINI, "the stream has no space after `data:`",
    KeepAlives "keep-alives" Stream NOT_GEMINI, "comments and pings keep the stream alive",
    OneWrite "one-write" Stream EVERY, "the whole stream arrives at once",
    SmallWrites "small-writes" Stream EVERY, "the network splits the stream inside its lines",
    SingleCharacters "single-characters" Stream EVERY, "each event has one character",
    Interleaved "interleaved" Stream OPENAI, "the pieces of several calls come in alternation",
    WholeCalls "whole-calls" Stream CHAT, "each call comes whole, in one event",
    CallsTogether "calls-together" Stream CHAT_AND_GEMINI, "all the calls come in one event",
    MixedDeltas "mixed-deltas" Stream CHAT, "one event ends the reasoning or the text and begins what follows",
    FinishWithContent "finish-with-content" Stream CHAT_AND_GEMINI, "the last content and the finish reason share an event",
    EmptyChoices "empty-choices" Stream CHAT, "the first and the last event have no choice",
    NullFields "null-fields" Stream CHAT, "each field that an event does not use is null",
    EmptyFields "empty-fields" Stream CHAT, "each field that an event does not use is empty",
    RunningUsage "running-usage" Stream CHAT, "every event has the usage so far",
    SameIndex "same-index" OffSpec CHAT, "every call is streamed at index 0",
    NoIndex "no-index" OffSpec CHAT, "calls are streamed whole, with no index",
    IndexFromOne "index-from-one" OffSpec CHAT, "the calls' indexes begin at 1",
    RepeatedId "repeated-id" OffSpec CHAT, "each piece of a call repeats its id and its name",
    LateId "late-id" OffSpec CHAT, "a call's id comes only with its second piece",
    NoDone "no-done" OffSpec CHAT, "a complete stream lacks its `[DONE]`",
    NoDeltas "no-deltas" OffSpec &[OpenAiResponses], "a call's arguments come only when it is done",
    ErrorPage "error-page" Error EVERY, "the error is a gateway's web page",
    RetryDate "retry-date" Error EVERY, "`Retry-After` is a date",
    DoneAfterError "done-after-error" Error CHAT, "`[DONE]` follows an error in the stream",
}

impl Quirk {
    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::NAMES.iter().position(|known| *known == name).map(|index| Self::ALL[index])
    }

    pub(crate) fn needs_stream(self) -> bool {
        matches!(self.scope(), Scope::Stream | Scope::OffSpec)
    }
}

impl fmt::Display for Quirk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Self::NAMES[*self as usize])
    }
}
