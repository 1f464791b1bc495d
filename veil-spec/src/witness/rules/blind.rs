//! Why a run could not have broken a rule. A case that asks for the rule by name then proves nothing.

use super::rule::Rule;
use super::story::{End, Request, Story};
use super::{endings, standing_check};
use crate::data::script::Promise;

/// What the case or the target lacks, if it does.
pub(crate) fn blind_spot(rule: Rule, story: &Story) -> Option<&'static str> {
    let promised = |has_it: fn(&Promise) -> bool| story.requests.iter().flat_map(Request::promises).any(has_it);
    let served = |has_it: fn(&Request) -> bool| story.requests.iter().any(has_it);
    let has_supplied = !story.supplied.is_empty();
    let is_compared = || {
        let mut evidence = story.scenes.iter().filter_map(|scene| scene.evidence.as_ref());
        standing_check(rule, story).is_some_and(|check| evidence.any(|seen| check.apply(seen).is_some()))
    };
    let was_interrupted = || story.scenes.iter().any(|scene| matches!(scene.end, End::Canceled { .. }));
    let (can_tell, lack) = match rule {
        Rule::NoBrokenAnswer | Rule::FailsOpenly => (served(|it| !it.is_heard()), "no reply had a `fault`"),
        Rule::CutAnswerTold => (served(|it| it.cut_by().is_some()), "no reply was cut short by its `finish`"),
        Rule::RetryAfterKept => {
            (served(|it| it.delivery().is_some_and(|it| it.retry_after.is_some())), "no reply had a `retry_after`")
        }
        Rule::EffectOnce => (
            has_supplied || promised(|it| !it.adds.is_empty() || !it.sends.is_empty()),
            "no call had a `must` with `add` or `send`",
        ),
        Rule::EffectSeen | Rule::ResultKept => (has_supplied || promised(|_| true), "no call had a `must`"),
        Rule::ArgumentsKept => (has_supplied, "only a supplied tool shows its arguments, and there was none"),
        Rule::FilesAsAsked => (promised(|it| !it.leaves.is_empty()), "no call had a `must` with `leave`"),
        Rule::FailureTold => (promised(|it| it.fails), "no call had a `must` with `fail`"),
        Rule::UsageAsServed => (is_compared(), "the target does not have `usage`"),
        Rule::EventsAgree => (is_compared(), "the target does not have `exact-events`"),
        Rule::ReplyWhole => (
            !endings::prints_an_answer_twice(story),
            "the answer is printed twice, and the target has no `reply` that says which part of the output counts",
        ),
        Rule::NothingLeftRunning => (
            story.left_running.is_some() || was_interrupted(),
            "no process was watched: none was started, a command had `&`, or the agent lives on and ran no command",
        ),
        _ => return None,
    };
    (!can_tell).then_some(lack)
}
