//! Checks: pure questions put to the evidence of one step.

mod evidence;
pub(crate) mod file;
pub(crate) mod findings;
pub(crate) mod http;
pub(crate) mod model;
pub(crate) mod other;
pub(crate) mod run;
pub(crate) mod standing;
pub(crate) mod structure;
pub(crate) mod tool;

use std::sync::Arc;

pub use self::evidence::TaskInfo;
pub(crate) use self::evidence::{Evidence, RunEvidence};
use crate::failure::{Failure, Outcome};
use crate::matcher::Matcher;
use crate::place::Place;

#[derive(Clone)]
pub(crate) struct Check {
    /// What must hold, as a sentence.
    pub(crate) name: String,
    pub(crate) level: u8,
    pub(crate) place: Place,
    pub(crate) test: Test,
}

#[derive(Clone)]
pub(crate) enum Test {
    Plain(Arc<dyn Fn(&Evidence) -> Outcome + Send + Sync>),
    Judge(Question),
}

/// What a judge is asked.
#[derive(Clone, Debug)]
pub(crate) enum Question {
    Criterion(String),
    Rubric(Rubric),
}

/// Named dimensions that a judge scores from 1 to 5, each with a minimum.
///
/// ```
/// use veil_spec::prelude::*;
///
/// let review = rubric()
///     .dimension("accuracy", "Every finding is a real problem in the code", 4)
///     .dimension("clarity", "A newcomer could act on each finding", 3)
///     .ground_truth("The only bug is the SQL injection on line 12.");
/// ```
#[derive(Clone, Debug, Default)]
#[must_use = "a rubric scores nothing until it is given to a step's `rubric`"]
pub struct Rubric {
    pub(crate) dimensions: Vec<Dimension>,
    pub(crate) ground_truth: Option<String>,
    /// The author's own words to the judge.
    pub(crate) guidance: Option<String>,
    /// The judge must also give a verdict on the whole.
    pub(crate) overall: bool,
    /// Takes the place of the configured judge's model name.
    pub(crate) model: Option<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Dimension {
    pub(crate) name: String,
    pub(crate) description: String,
    pub(crate) minimum: u8,
}

/// An empty [`Rubric`].
pub fn rubric() -> Rubric {
    Rubric::default()
}

impl Rubric {
    /// Adds a dimension, and the lowest score that passes.
    pub fn dimension(mut self, name: impl Into<String>, description: impl Into<String>, minimum: u8) -> Self {
        self.dimensions.push(Dimension { name: name.into(), description: description.into(), minimum });
        self
    }

    /// What is really so, for the judge to compare the evidence with.
    pub fn ground_truth(mut self, truth: impl Into<String>) -> Self {
        self.ground_truth = Some(truth.into());
        self
    }

    /// Why this rubric proves nothing, if that is so.
    pub(crate) fn flaw(&self) -> Option<String> {
        for (index, Dimension { name, minimum, .. }) in self.dimensions.iter().enumerate() {
            if !(1..=5).contains(minimum) {
                return Some(format!("the minimum for `{name}` is {minimum}, and scores run from 1 to 5"));
            }
            if name.trim().is_empty()
                || self.dimensions[..index].iter().any(|earlier| earlier.name.eq_ignore_ascii_case(name))
            {
                return Some(format!("each dimension needs a name of its own, and `{name}` is not one"));
            }
        }
        let can_fail = self.overall || self.dimensions.iter().any(|dimension| dimension.minimum > 1);
        (!can_fail).then(|| "no dimension has a minimum above 1, so every score would pass".to_owned())
    }
}

impl Check {
    #[track_caller]
    pub(crate) fn new(
        name: impl Into<String>,
        level: u8,
        test: impl Fn(&Evidence) -> Outcome + Send + Sync + 'static,
    ) -> Self {
        Self { name: name.into(), level, place: Place::caller(), test: Test::Plain(Arc::new(test)) }
    }

    /// A check named after its subject and its matcher, which fails if the matcher never could.
    #[track_caller]
    pub(crate) fn matching(
        subject: &str,
        level: u8,
        matcher: Matcher,
        test: impl Fn(&Evidence, &Matcher) -> Outcome + Send + Sync + 'static,
    ) -> Self {
        Self::new(format!("{subject} {matcher}"), level, move |evidence| {
            refuse_flawed(&matcher)?;
            test(evidence, &matcher)
        })
    }

    #[track_caller]
    pub(crate) fn judged(question: Question) -> Self {
        let (name, flaw) = match &question {
            Question::Criterion(criterion) => (
                format!("judge: {criterion}"),
                criterion.trim().is_empty().then(|| "the criterion is empty".to_owned()),
            ),
            Question::Rubric(rubric) => {
                let minimums =
                    rubric.dimensions.iter().map(|dimension| format!("{} ≥ {}", dimension.name, dimension.minimum));
                let parts: Vec<_> = minimums.chain(rubric.overall.then(|| "overall pass".to_owned())).collect();
                (format!("rubric: {}", parts.join(", ")), rubric.flaw())
            }
        };
        match flaw {
            Some(flaw) => Self::new(name, 5, move |_| Err(proves_nothing(&flaw))),
            None => Self { name, level: 5, place: Place::caller(), test: Test::Judge(question) },
        }
    }
}

pub(crate) fn proves_nothing(why: &str) -> Failure {
    Failure::failed(format!("this check proves nothing: {why}"))
}

pub(crate) fn refuse_flawed(matcher: &Matcher) -> Outcome {
    matcher.flaw().map_or(Ok(()), |why| Err(proves_nothing(why)))
}

/// Fails with this evidence unless the condition holds.
pub(crate) fn require(held: bool, received: impl FnOnce() -> String) -> Outcome {
    if held { Ok(()) } else { Err(Failure::received(received())) }
}

/// A short list for a reader, or `none`.
pub(crate) fn listed(items: impl IntoIterator<Item = impl ToString>, separator: &str, none: &str) -> String {
    const SHOWN: usize = 30;
    let mut items = items.into_iter();
    let mut shown: Vec<_> = items.by_ref().take(SHOWN).map(|item| item.to_string()).collect();
    match items.count() {
        0 => {}
        more => shown.push(format!("and {more} more")),
    }
    if shown.is_empty() { none.to_owned() } else { shown.join(separator) }
}
