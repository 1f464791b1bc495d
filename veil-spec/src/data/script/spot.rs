//! Where a reply breaks.

use std::fmt;

/// The place at which a reply breaks, for [`Turn::at`](crate::Turn::at).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Spot {
    /// After the headers, and before any event.
    Start,
    /// Inside the reasoning.
    Thinking,
    /// Inside the text.
    Text,
    /// After the name of the last call, and before its arguments.
    Name,
    /// Inside the arguments of the last call.
    Argument,
    /// In the middle of the bytes of the last event that has content.
    Event,
    /// After the finish reason, and before the event that closes the stream.
    Finish,
}

impl Spot {
    pub(crate) const ALL: [Self; 7] =
        [Self::Start, Self::Thinking, Self::Text, Self::Name, Self::Argument, Self::Event, Self::Finish];
    pub(crate) const NAMES: [&str; 7] = ["start", "thinking", "text", "name", "argument", "event", "finish"];

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::NAMES.iter().position(|known| *known == name).map(|index| Self::ALL[index])
    }
}

impl fmt::Display for Spot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Self::NAMES[*self as usize])
    }
}
