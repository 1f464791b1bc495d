//! Why a step or a spec did not pass.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What a spec returns, and what an awaited step gives. Pass a failure on with `?`.
pub type Outcome<T = ()> = Result<T, Failure>;

/// Why a step or a spec did not pass.
///
/// Any [`std::error::Error`] becomes one through `?`, and counts as [an error](Failure::error).
/// `?` also takes a failure into an `anyhow::Error` or a boxed error, and `or_error` brings those back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    #[serde(skip)]
    pub(crate) kind: Kind,
    pub(crate) message: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) details: Vec<Detail>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Kind {
    #[default]
    Failed,
    Error,
    /// The run is set up without the witness that this needs.
    Skipped,
}

/// One labelled piece of evidence, such as what was received.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Detail {
    pub(crate) label: String,
    pub(crate) text: String,
}

impl Failure {
    /// The agent did the wrong thing.
    pub fn failed(message: impl Into<String>) -> Self {
        Self::new(Kind::Failed, message)
    }

    /// Nobody can tell what the agent did: it did not start, say, or the evidence is missing.
    pub fn error(message: impl Into<String>) -> Self {
        Self::new(Kind::Error, message)
    }

    /// Adds a labelled piece of evidence, shown under the message. Blank text is left out.
    #[must_use]
    pub fn with(mut self, label: impl Into<String>, text: impl Into<String>) -> Self {
        let text = text.into();
        if !text.trim().is_empty() {
            self.details.push(Detail { label: label.into(), text });
        }
        self
    }

    /// What went wrong. It is empty for a check whose name and [details](Failure::details) say it all.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// Each piece of evidence, as its label and its text.
    pub fn details(&self) -> impl Iterator<Item = (&str, &str)> {
        self.details.iter().map(|detail| (detail.label.as_str(), detail.text.as_str()))
    }

    /// Whether the agent did the wrong thing.
    pub fn is_failed(&self) -> bool {
        self.kind == Kind::Failed
    }

    /// Whether nobody can tell what the agent did.
    pub fn is_error(&self) -> bool {
        self.kind == Kind::Error
    }

    /// Whether the spec or the check was skipped.
    pub fn is_skipped(&self) -> bool {
        self.kind == Kind::Skipped
    }

    pub(crate) fn skipped(reason: impl Into<String>) -> Self {
        Self::new(Kind::Skipped, reason)
    }

    /// A failed check whose name already says what was expected.
    pub(crate) fn received(text: impl Into<String>) -> Self {
        Self::failed("").with("received", text)
    }

    fn new(kind: Kind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), details: Vec::new() }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let details = self.details.iter().map(|detail| format!("{}: {}", detail.label, detail.text));
        let message = Some(self.message.clone()).filter(|message| !message.is_empty());
        f.write_str(&message.into_iter().chain(details).collect::<Vec<_>>().join("\n"))
    }
}

impl<E: std::error::Error> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::error(with_causes(&error))
    }
}

/// An error's message, followed by those of its causes.
pub(crate) fn with_causes(error: &dyn std::error::Error) -> String {
    let mut message = error.to_string();
    for cause in std::iter::successors(error.source(), |cause| cause.source()) {
        let cause = cause.to_string();
        if !message.contains(&cause) {
            message = format!("{message}: {cause}");
        }
    }
    message
}

/// What a panic said.
pub(crate) fn panic_message(payload: &(dyn std::any::Any + Send)) -> String {
    let text = payload.downcast_ref::<String>().map(String::as_str);
    text.or_else(|| payload.downcast_ref::<&str>().copied()).unwrap_or("no message").to_owned()
}

/// Says what was being done when an operation failed.
pub(crate) trait Doing<T> {
    fn doing(self, what: impl fmt::Display) -> Outcome<T>;
}

impl<T, E: std::error::Error> Doing<T> for Result<T, E> {
    fn doing(self, what: impl fmt::Display) -> Outcome<T> {
        self.map_err(|error| Failure::error(format!("cannot {what}: {}", with_causes(&error))))
    }
}
