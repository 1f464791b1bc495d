//! Matchers: conditions on a text or a JSON value that can say what they want.

mod answer;
mod compare;
mod disguise;
mod json;
mod missing;
mod show;
mod text;

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use serde_json::Value;

use self::answer::{Answer, Stance, both, either};
pub(crate) use self::compare::same;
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

type Test = Arc<dyn Fn(Subject<'_>, Stance) -> Answer + Send + Sync>;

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
    /// The same, as an item of a list.
    Item(String),
    /// A whole record, where nobody wrote `equals`.
    BareRecord(Value),
    Pattern(String),
    Presence,
    /// What it looks for in a list's items or a record's fields.
    Inside(Vec<Sought>),
}

/// One thing that a matcher looks for, and where.
#[derive(Clone, Default)]
pub(crate) struct Sought {
    /// The keys that lead to it, without the places in lists.
    pub(crate) keys: Vec<String>,
    /// Empty unless it is a text to the letter.
    pub(crate) text: String,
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
        self.answer_among(subjects) == Ok(true)
    }

    /// As `holds_among`, but with the reason why a subject cannot be cleared of what is forbidden.
    pub(crate) fn answer_among(&self, subjects: &[Subject<'_>]) -> Outcome<bool> {
        if self.flaw().is_some() { Ok(false) } else { self.0.decide(subjects, Stance::Wanted) }
    }

    /// Whether it holds, for a check that passes if it does not.
    pub(crate) fn forbids(&self, subject: Subject<'_>) -> Outcome<bool> {
        self.0.decide(&[subject], Stance::Forbidden)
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
        self.has_negation() && !self.0.allows_empty() && self.accepts("") && self.accepts("\u{fffd}")
    }

    /// The text in a `not("text")`, which a reader takes for "does not contain".
    pub(crate) fn negated_bare_text(&self) -> Option<&str> {
        self.0.negated_bare_text(false)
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

    /// Takes each plain text to mean exactly that.
    pub(crate) fn exact(mut self) -> Self {
        self.0.recast_bare(Wanted::Whole);
        self
    }

    fn into_item(mut self) -> Self {
        self.0.recast_bare(Wanted::Item);
        self
    }

    pub(crate) fn sought(&self) -> Vec<Sought> {
        self.0.sought()
    }

    fn is_equality(&self) -> bool {
        matches!(self.0, Node::Leaf { wanted: Some(Wanted::Whole(_) | Wanted::Bare(_)), .. })
    }

    pub(crate) fn is_about_presence(&self) -> bool {
        matches!(self.0, Node::Leaf { wanted: Some(Wanted::Presence), .. })
    }

    /// Fails with the subject as evidence; `source` says where it came from.
    pub(crate) fn verify(&self, subject: Subject<'_>, source: &str) -> Outcome {
        self.verify_among(&[subject], || self.show(subject, source)).map_err(|failure| {
            match (&self.0, subject.text()) {
                (Node::Leaf { wanted: Some(Wanted::Whole(whole) | Wanted::Bare(whole)), .. }, Some(text)) => {
                    failure.with("differs", show::difference(whole, text))
                }
                _ => failure,
            }
        })
    }

    /// Fails with what was `received`, or is an error where there is no telling.
    pub(crate) fn verify_among(&self, subjects: &[Subject<'_>], received: impl FnOnce() -> String) -> Outcome {
        let mut failure = match self.answer_among(subjects) {
            Ok(true) => return Ok(()),
            Ok(false) => Failure::failed(""),
            Err(doubt) => doubt,
        };
        failure.details.splice(..0, Failure::received(received()).details);
        Err(failure)
    }

    fn leaf(
        says: String,
        denies: String,
        test: impl Fn(Subject<'_>, Stance) -> Answer + Send + Sync + 'static,
    ) -> Self {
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
    fn decide(&self, subjects: &[Subject<'_>], stance: Stance) -> Answer {
        match self {
            Self::Leaf { .. } if subjects.is_empty() => stance.no_unless(|| Some(Failure::failed(""))),
            Self::Leaf { test, wanted, .. } => either(subjects.iter().map(|subject| {
                Ok(test(*subject, stance)? || stance.no_unless(|| disguise::doubt(test, wanted.as_ref(), *subject))?)
            })),
            Self::Not(inner) => inner.decide(subjects, stance.negated()).map(|held| !held),
            Self::Any(nodes) => either(nodes.iter().map(|node| node.decide(subjects, stance))),
            Self::All(nodes) => both(nodes.iter().map(|node| node.decide(subjects, stance))),
            Self::Flawed(why) => Err(Failure::error(why)),
        }
    }

    fn sought(&self) -> Vec<Sought> {
        match self {
            Self::Leaf { wanted: Some(Wanted::Inside(sought)), .. } => sought.clone(),
            Self::Leaf {
                wanted: Some(Wanted::Part(text) | Wanted::Whole(text) | Wanted::Bare(text) | Wanted::Item(text)),
                ..
            } => {
                vec![Sought { text: text.clone(), ..Sought::default() }]
            }
            Self::Leaf { .. } | Self::Flawed(_) => vec![Sought::default()],
            Self::Not(inner) => inner.sought(),
            Self::All(nodes) | Self::Any(nodes) => nodes.iter().flat_map(Self::sought).collect(),
        }
    }

    /// Whether the empty text is named as one of the values that will do.
    fn allows_empty(&self) -> bool {
        match self {
            Self::Leaf { wanted: Some(Wanted::Whole(text) | Wanted::Bare(text)), .. } => text.is_empty(),
            Self::Any(nodes) => nodes.iter().any(Self::allows_empty),
            _ => false,
        }
    }

    fn recast_bare(&mut self, kind: fn(String) -> Wanted) {
        match self {
            Self::Leaf { wanted, .. } => {
                if let Some(Wanted::Bare(text)) = wanted {
                    *wanted = Some(kind(std::mem::take(text)));
                }
            }
            Self::Not(inner) => inner.recast_bare(kind),
            Self::All(nodes) | Self::Any(nodes) => nodes.iter_mut().for_each(|node| node.recast_bare(kind)),
            Self::Flawed(_) => {}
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
    Matcher::leaf(says, denies, move |subject, _| Ok(test(&subject.value())))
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
