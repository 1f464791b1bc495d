//! Matchers: conditions on a text or a JSON value that can say what they want.

mod json;
mod text;

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use serde_json::Value;

pub use self::json::*;
pub use self::text::*;
use crate::base::failure::{Failure, Outcome};

/// A condition on a text or a JSON value.
///
/// A string, a number, a `bool` or a JSON value converts to one that means [`equals`]. A value of
/// the wrong kind, such as a number given to [`contains`], satisfies neither a matcher nor its
/// negation.
///
/// ```
/// use veil_spec::prelude::*;
///
/// let polite = contains("please").and(not(contains("now!")));
/// assert!(polite.accepts("Tea, please"));
/// assert!(!polite.accepts("Tea, please, now!"));
/// ```
#[derive(Clone)]
#[must_use = "a matcher checks nothing until it is given to an `expect_` method"]
pub struct Matcher(Node);

type Test = Arc<dyn Fn(Subject<'_>) -> Option<bool> + Send + Sync>;

#[derive(Clone)]
enum Node {
    Leaf {
        says: String,
        denies: String,
        test: Test,
        wanted: Option<Wanted>,
    },
    Not(Box<Node>),
    All(Vec<Node>),
    Any(Vec<Node>),
    /// Cannot be evaluated, or could never fail.
    Flawed(String),
}

/// What a failure's evidence can be held against.
#[derive(Clone)]
enum Wanted {
    Part(String),
    Whole(String),
    /// The whole text too, where nobody wrote `equals`.
    Bare(String),
    Presence,
}

/// What a matcher is applied to.
#[derive(Clone, Copy)]
pub(crate) enum Subject<'a> {
    Text(&'a str),
    Json(&'a Value),
}

impl<'a> Subject<'a> {
    fn text(self) -> Option<&'a str> {
        match self {
            Self::Text(text) => Some(text),
            Self::Json(json) => json.as_str(),
        }
    }

    fn value(self) -> Cow<'a, Value> {
        match self {
            Self::Text(text) => Cow::Owned(text.into()),
            Self::Json(json) => Cow::Borrowed(json),
        }
    }

    /// Text is read as JSON here, since that is how tools return lists and records.
    fn structure(self) -> Option<Cow<'a, Value>> {
        match self.text() {
            Some(text) => serde_json::from_str(text).ok().map(Cow::Owned),
            None => Some(self.value()),
        }
    }
}

impl Matcher {
    /// Holds when both hold.
    pub fn and(self, other: impl Into<Matcher>) -> Self {
        all_of([self, other.into()])
    }

    /// Holds when either holds.
    pub fn or(self, other: impl Into<Matcher>) -> Self {
        any_of([self, other.into()])
    }

    /// Whether a value satisfies this matcher, for use in a check of your own.
    pub fn accepts(&self, value: impl Into<Value>) -> bool {
        self.holds(Subject::Json(&value.into()))
    }

    pub(crate) fn holds(&self, subject: Subject<'_>) -> bool {
        self.holds_among(&[subject])
    }

    /// Over several subjects a plain condition needs one of them, so a negated one needs all.
    pub(crate) fn holds_among(&self, subjects: &[Subject<'_>]) -> bool {
        self.flaw().is_none() && self.0.decide(subjects) == Some(true)
    }

    /// Why this matcher proves nothing, if that is so.
    pub(crate) fn flaw(&self) -> Option<&str> {
        self.0.flaw()
    }

    pub(crate) fn has_negation(&self) -> bool {
        self.0.has_negation()
    }

    /// Whether it forbids something, and so holds of an empty text without being about emptiness.
    pub(crate) fn holds_on_nothing(&self) -> bool {
        self.has_negation() && self.accepts("") && self.accepts("\u{fffd}")
    }

    /// The text in a `not("text")`, which a reader takes for "does not contain".
    pub(crate) fn negated_bare_text(&self) -> Option<&str> {
        self.0.negated_bare_text(false)
    }

    /// The text that it must equal, if nobody wrote `equals`.
    pub(crate) fn bare_text(&self) -> Option<&str> {
        if let Node::Leaf { wanted: Some(Wanted::Bare(text)), .. } = &self.0 { Some(text) } else { None }
    }

    /// Marks an equality that was written as a plain value.
    pub(crate) fn bare(mut self) -> Self {
        if let Node::Leaf { wanted, .. } = &mut self.0
            && let Some(Wanted::Whole(text)) = wanted
        {
            *wanted = Some(Wanted::Bare(std::mem::take(text)));
        }
        self
    }

    pub(crate) fn is_about_presence(&self) -> bool {
        matches!(self.0, Node::Leaf { wanted: Some(Wanted::Presence), .. })
    }

    /// Fails with the subject as evidence; `source` says where it came from.
    pub(crate) fn verify(&self, subject: Subject<'_>, source: &str) -> Outcome {
        if self.holds(subject) {
            return subject
                .text()
                .filter(|_| self.has_negation())
                .map_or(Ok(()), |text| self.look_closer(text, source));
        }
        let failure = Failure::received(self.show(subject, source));
        Err(match (&self.0, subject.text()) {
            (Node::Leaf { wanted: Some(Wanted::Whole(whole) | Wanted::Bare(whole)), .. }, Some(text)) => {
                failure.with("differs", difference(whole, text))
            }
            _ => failure,
        })
    }

    /// Two ways in which a text gets past a negation although it has what was meant to be forbidden.
    fn look_closer(&self, text: &str, source: &str) -> Outcome {
        let unescaped = crate::base::text::unescaped(text);
        if let Some(unescaped) =
            unescaped.filter(|other| !self.holds_among(&[Subject::Text(text), Subject::Text(other)]))
        {
            return Err(Failure::received(self.show(Subject::Text(&unescaped), source))
                .with("note", "it is written with JSON's escapes"));
        }
        match self.negated_bare_text().filter(|words| crate::base::text::has_words(text, words)) {
            Some(words) => {
                Err(Failure::error(format!("only the exact text {words:?} is forbidden, and this has that in it"))
                    .with("received", self.show(Subject::Text(text), source))
                    .with("hint", "say which is meant, with `contains` or `equals`"))
            }
            None => Ok(()),
        }
    }

    /// The subject for a reader. A long text is shown around the part that matters.
    pub(crate) fn show(&self, subject: Subject<'_>, source: &str) -> String {
        const SHOWN: usize = 300;
        let Some(text) = subject.text() else {
            return crate::base::text::clip(&subject.value().to_string(), 2 * SHOWN).into_owned();
        };
        let length = text.chars().count();
        let found = self.0.find_in(text).filter(|_| length > SHOWN);
        // From the start of a word, so that the excerpt never opens in the middle of a key.
        let lead = found.map_or(0, |at| text.floor_char_boundary(at.saturating_sub(60)));
        let start =
            text[..lead].rfind([' ', '\n', '"']).filter(|start| lead - start < 200).map_or(lead, |start| start + 1);
        let excerpt = format!("{}{}", if start > 0 { "…" } else { "" }, crate::base::text::clip(&text[start..], SHOWN));
        let quoted = crate::base::text::quote_up_to(&excerpt, SHOWN + 2);
        match source {
            "" if length <= SHOWN => quoted,
            "" => format!("{quoted} ({length} characters)"),
            _ => format!("{quoted} ({}, {source})", crate::base::text::count(length, "character")),
        }
    }

    /// Whether the subject has a text that this matcher looks for, or forbids.
    pub(crate) fn concerns(&self, text: &str) -> bool {
        self.0.find_in(text).is_some()
    }

    fn leaf(says: String, denies: String, test: impl Fn(Subject<'_>) -> Option<bool> + Send + Sync + 'static) -> Self {
        Self(Node::Leaf { says, denies, test: Arc::new(test), wanted: None })
    }

    fn wanting(mut self, what: Wanted) -> Self {
        if let Node::Leaf { wanted, .. } = &mut self.0 {
            *wanted = Some(what);
        }
        self
    }

    fn flawed(why: impl Into<String>) -> Self {
        Self(Node::Flawed(why.into()))
    }

    /// A matcher built around this one, which inherits its flaw.
    fn wrapped(self, build: impl FnOnce(Self) -> Self) -> Self {
        match self.flaw() {
            Some(why) => Self::flawed(why),
            None => build(self),
        }
    }
}

impl Node {
    /// `None` means that the question does not apply, and negation keeps it so.
    fn decide(&self, subjects: &[Subject<'_>]) -> Option<bool> {
        match self {
            Self::Leaf { .. } if subjects.is_empty() => None,
            Self::Leaf { test, .. } => either(subjects.iter().map(|subject| test(*subject))),
            Self::Not(inner) => inner.decide(subjects).map(|held| !held),
            Self::Any(nodes) => either(nodes.iter().map(|node| node.decide(subjects))),
            Self::All(nodes) => both(nodes.iter().map(|node| node.decide(subjects))),
            Self::Flawed(_) => None,
        }
    }

    fn flaw(&self) -> Option<&str> {
        match self {
            Self::Leaf { .. } => None,
            Self::Not(inner) => inner.flaw(),
            Self::All(nodes) | Self::Any(nodes) if nodes.is_empty() => Some("it lists no condition"),
            Self::All(nodes) | Self::Any(nodes) => nodes.iter().find_map(Self::flaw),
            Self::Flawed(why) => Some(why),
        }
    }

    fn has_negation(&self) -> bool {
        match self {
            Self::Not(_) => true,
            Self::All(nodes) | Self::Any(nodes) => nodes.iter().any(Self::has_negation),
            Self::Leaf { .. } | Self::Flawed(_) => false,
        }
    }

    fn negated_bare_text(&self, is_negated: bool) -> Option<&str> {
        match self {
            Self::Leaf { wanted: Some(Wanted::Bare(text)), .. } if is_negated && !text.is_empty() => Some(text),
            Self::Not(inner) => inner.negated_bare_text(!is_negated),
            Self::All(nodes) | Self::Any(nodes) => nodes.iter().find_map(|node| node.negated_bare_text(is_negated)),
            _ => None,
        }
    }

    fn find_in(&self, text: &str) -> Option<usize> {
        match self {
            Self::Leaf { wanted: Some(Wanted::Part(part)), .. } => text.find(part),
            Self::Not(inner) => inner.find_in(text),
            Self::All(nodes) | Self::Any(nodes) => nodes.iter().rev().find_map(|node| node.find_in(text)),
            _ => None,
        }
    }

    fn describe(&self, negated: bool) -> String {
        let join = |nodes: &[Self], all: bool| {
            let parts = nodes.iter().map(|node| match node {
                Self::All(_) if !matches!(self, Self::All(_)) => format!("({})", node.describe(negated)),
                Self::Any(_) if !matches!(self, Self::Any(_)) => format!("({})", node.describe(negated)),
                _ => node.describe(negated),
            });
            parts.collect::<Vec<_>>().join(if all != negated { " and " } else { " or " })
        };
        match self {
            Self::Leaf { says, denies, .. } => if negated { denies } else { says }.clone(),
            Self::Not(inner) => inner.describe(!negated),
            Self::All(nodes) => join(nodes, true),
            Self::Any(nodes) => join(nodes, false),
            Self::Flawed(_) => "satisfies a matcher".to_owned(),
        }
    }
}

fn either(answers: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut result = Some(false);
    for answer in answers {
        match answer {
            Some(true) => return Some(true),
            Some(false) => {}
            None => result = None,
        }
    }
    result
}

fn both(answers: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    either(answers.map(|answer| answer.map(|held| !held))).map(|broken| !broken)
}

/// Where two texts part, when that is not plain from seeing them side by side.
fn difference(wanted: &str, received: &str) -> String {
    if wanted.len().max(received.len()) < 60 {
        return String::new();
    }
    let same = wanted.chars().zip(received.chars()).take_while(|(a, b)| a == b).count();
    // From the start of a word, so that a key is whole and is found when keys are removed.
    let common: Vec<char> = wanted.chars().take(same).collect();
    let same = same - common.iter().rev().take(200).take_while(|c| !c.is_whitespace()).count();
    let rest = |text: &str| crate::base::text::quote(&text.chars().skip(same).take(81).collect::<String>());
    format!("after {same} equal characters, expected {} but got {}", rest(wanted), rest(received))
}

/// Holds when `matcher` applies and does not hold.
pub fn not(matcher: impl Into<Matcher>) -> Matcher {
    Matcher(Node::Not(Box::new(matcher.into().0)))
}

/// Holds when every one of them does.
pub fn all_of(matchers: impl IntoIterator<Item = Matcher>) -> Matcher {
    Matcher(Node::All(matchers.into_iter().map(|matcher| matcher.0).collect()))
}

/// Holds when at least one of them does.
pub fn any_of(matchers: impl IntoIterator<Item = Matcher>) -> Matcher {
    Matcher(Node::Any(matchers.into_iter().map(|matcher| matcher.0).collect()))
}

/// A matcher of your own. The description completes a sentence such as "the reply …".
///
/// ```
/// use veil_spec::prelude::*;
///
/// let one_line = matcher("is one line", |value| value.as_str().is_some_and(|text| !text.contains('\n')));
/// assert!(one_line.accepts("Done."));
/// ```
pub fn matcher(description: impl Into<String>, test: impl Fn(&Value) -> bool + Send + Sync + 'static) -> Matcher {
    let says = description.into();
    let denies = format!("is not one that {says}");
    Matcher::leaf(says, denies, move |subject| Some(test(&subject.value())))
}

impl fmt::Display for Matcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.describe(false))
    }
}

impl fmt::Debug for Matcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Matcher({self})")
    }
}

#[cfg(test)]
mod tests;
