//! A model's reply, and what it used.

use std::fmt;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use super::ModelCall;

/// What a model answered.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ModelReply {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) text: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) calls: Vec<ModelCall>,
    #[serde(skip)]
    pub(crate) reasoning: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) usage: Option<Usage>,
    /// The model's price in US dollars, when the provider says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) cost: Option<f64>,
    #[serde(skip)]
    pub(crate) bill: Bill,
    /// `None` is the usual end: after the text, or for the calls.
    #[serde(default, rename = "truncated", with = "as_truncated", skip_serializing_if = "is_natural")]
    pub(crate) finish: Option<Finish>,
    /// The parts that we cannot read, any of which may be a call.
    #[serde(skip)]
    pub(crate) unread: Vec<String>,
}

impl ModelReply {
    /// Whether the model said all that it meant to.
    pub(crate) fn is_complete(&self) -> bool {
        is_natural(&self.finish)
    }

    /// Whether it ended in the middle of this call's arguments.
    pub(crate) fn cut_off(&self, call: &ModelCall) -> bool {
        call.arguments.is_string() && !self.is_complete()
    }
}

/// Why a reply ends, for [`Turn::finish`](crate::Turn::finish). Each API has its own word for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Finish {
    /// The model is done. Some servers say so even of a reply that has tool calls.
    Stop,
    /// The reply was cut off at the limit on tokens.
    Length,
    /// The model declined to answer.
    Refusal,
    /// The provider's content filter stopped the reply.
    Filter,
    /// The provider paused a long turn, and wants the reply sent back. Only Anthropic has this.
    Pause,
    /// A reason that we do not know.
    #[doc(hidden)]
    Other,
}

impl fmt::Display for Finish {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

fn is_natural(finish: &Option<Finish>) -> bool {
    matches!(finish, None | Some(Finish::Stop))
}

/// Stored files have only a flag for a reply that was cut off.
mod as_truncated {
    use serde::{Deserialize, Deserializer, Serializer};

    use super::{Finish, is_natural};

    pub(super) fn serialize<S: Serializer>(finish: &Option<Finish>, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bool(!is_natural(finish))
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Finish>, D::Error> {
        Ok(bool::deserialize(deserializer)?.then_some(Finish::Length))
    }
}

/// What bears on a reply's cost, beside its [`Usage`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Bill {
    /// The part of the input that was written to a cache, and the part of that which is kept for an hour.
    pub(crate) cache_writes: u64,
    pub(crate) long_cache_writes: u64,
    /// The part of the output, such as reasoning, that the provider counts in its total alone.
    pub(crate) unlisted: u64,
    /// What a gateway charges on top of the model's price, in US dollars.
    pub(crate) fee: f64,
}

/// Token counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Usage {
    /// Everything that the model read, cached tokens included.
    pub input: u64,
    /// Everything that the model wrote.
    pub output: u64,
    /// The part of `input` that came from a cache.
    #[serde(default)]
    pub cached: u64,
}

impl Usage {
    /// Counts with nothing cached.
    pub fn new(input: u64, output: u64) -> Self {
        Self { input, output, cached: 0 }
    }

    /// Says how much of the input came from a cache.
    #[must_use]
    pub fn cached(self, cached: u64) -> Self {
        Self { cached, ..self }
    }

    pub(crate) fn total(self) -> u64 {
        self.input.saturating_add(self.output)
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.input = self.input.saturating_add(other.input);
        self.output = self.output.saturating_add(other.output);
        self.cached = self.cached.saturating_add(other.cached);
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in", self.input)?;
        if self.cached > 0 {
            write!(f, " ({} cached)", self.cached)?;
        }
        write!(f, ", {} out", self.output)
    }
}
