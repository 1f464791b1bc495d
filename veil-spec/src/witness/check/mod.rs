//! Checks: pure questions put to the evidence of one step.

mod calls;
pub(crate) mod command;
mod earlier;
mod evidence;
pub(crate) mod file;
pub(crate) mod findings;
pub(crate) mod http;
pub(crate) mod model;
mod pairing;
pub(crate) mod pending;
pub(crate) mod prefix;
mod result_words;
mod rubric;
pub(crate) mod run;
mod saw;
mod schema;
pub(crate) mod standing;
mod steered;
pub(crate) mod stream;
pub(crate) mod structure;
pub(crate) mod stub;
pub(crate) mod tool;
pub(crate) mod tool_match;
pub(crate) mod value;
mod whole;

use std::sync::Arc;

pub(crate) use self::calls::unanswered_calls;
pub(crate) use self::earlier::Earlier;
pub(crate) use self::evidence::{Evidence, RunEvidence, Steered, StubEvidence};
pub(crate) use self::result_words::reads_like_an_error;
pub use self::rubric::{Rubric, rubric};
pub(crate) use self::saw::saw;
pub use self::tool_match::ToolMatch;
pub(crate) use self::whole::Need;
use crate::base::failure::{Failure, Outcome};
use crate::base::place::Place;
use crate::base::text::quote_up_to;
use crate::data::matcher::Matcher;

#[derive(Clone)]
pub(crate) struct Check {
    /// What must hold, as a sentence.
    pub(crate) name: String,
    pub(crate) level: u8,
    pub(crate) place: Place,
    pub(crate) test: Test,
    /// What the step must have seen whole, for a pass to count.
    pub(crate) needs: Vec<Need>,
}

#[derive(Clone)]
pub(crate) enum Test {
    Plain(Arc<dyn Fn(&Evidence) -> Outcome + Send + Sync>),
    Judge(Question),
    /// By its name. The engine, which knows where it is stored, makes it a plain test.
    PromptSnapshot(String),
}

/// What a judge is asked.
#[derive(Clone, Debug)]
pub(crate) enum Question {
    Criterion(String),
    Rubric(Rubric),
}

impl Check {
    #[track_caller]
    pub(crate) fn new(
        name: impl Into<String>,
        level: u8,
        test: impl Fn(&Evidence) -> Outcome + Send + Sync + 'static,
    ) -> Self {
        Self { name: name.into(), level, place: Place::caller(), test: Test::Plain(Arc::new(test)), needs: Vec::new() }
    }

    pub(crate) fn needing(mut self, needs: impl IntoIterator<Item = Need>) -> Self {
        self.needs.extend(needs);
        self
    }

    /// What was seen to break a check is a failure, whatever else went unseen. A judge's check is not asked here.
    pub(crate) fn apply(&self, evidence: &Evidence) -> Outcome {
        if let Test::Plain(test) = &self.test {
            test(evidence)?;
        }
        self.needs.iter().try_for_each(|need| evidence.ensure_whole(need))
    }

    /// A check on a text that the model was sent. `if_negated` is what it then needs.
    #[track_caller]
    pub(crate) fn on_sent_text(
        subject: &str,
        matcher: Matcher,
        if_negated: &[Need],
        test: impl Fn(&Evidence, &Matcher) -> Outcome + Send + Sync + 'static,
    ) -> Self {
        let needs = if matcher.has_negation() { if_negated.to_vec() } else { vec![Need::Requests] };
        let check = Self::matching(subject, 3, matcher, move |evidence, matcher| match matcher.negated_bare_text() {
            Some(text) => Err(proves_nothing(&format!(
                "`not({text:?})` means \"is not exactly this\"; write `not(contains({text:?}))`"
            ))),
            None => test(evidence, matcher),
        });
        check.needing(needs)
    }

    /// A check on something that every step has, if only as an empty text or a zero.
    #[track_caller]
    pub(crate) fn matching(
        subject: &str,
        level: u8,
        matcher: Matcher,
        test: impl Fn(&Evidence, &Matcher) -> Outcome + Send + Sync + 'static,
    ) -> Self {
        Self::on_optional(subject, level, matcher, move |evidence, matcher| {
            if matcher.is_about_presence() {
                return Err(proves_nothing("this is always present; for a text that is not blank, use `non_empty`"));
            }
            test(evidence, matcher)
        })
    }

    /// A check on something that may be missing. It fails if its matcher never could.
    #[track_caller]
    pub(crate) fn on_optional(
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
    pub(crate) fn prompt_snapshot(snapshot: String) -> Self {
        let name = format!("what the model was sent is as in the snapshot `{snapshot}`");
        Self {
            name,
            level: 3,
            place: Place::caller(),
            test: Test::PromptSnapshot(snapshot),
            needs: vec![Need::OwnTexts],
        }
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
            None => Self { name, level: 5, place: Place::caller(), test: Test::Judge(question), needs: Vec::new() },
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

/// An empty text stays empty, so that a failure leaves it out.
fn quote_if_any(text: &str) -> String {
    if text.is_empty() { String::new() } else { quote_up_to(text, 300) }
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
