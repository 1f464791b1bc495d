//! Rules that hold for any agent in any run, whatever went wrong in it. `explore` holds each of its runs to them.
//!
//! They go by what the tap really served, and not by what a script meant to serve, so an agent may retry, go on
//! from a broken reply or give up.

mod asked;
mod blind;
mod effects;
mod endings;
mod history;
mod results;
mod rule;
mod story;
mod words;

pub(crate) use self::blind::blind_spot;
pub(crate) use self::rule::{Breach, Rule};
pub(crate) use self::story::{End, Request, Scene, Story};
use crate::base::text::clip;
use crate::data::script::{Promise, Quirk};
use crate::witness::check::{reads_like_an_error, standing};

/// The first breach of each rule, in the order of the rules.
pub(crate) fn breaches(story: &Story) -> Vec<Breach> {
    let mut found = Vec::from_iter(refused(story));
    // After the tap has turned the agent away, all else follows from that.
    if story.violation.is_none() && story.halt.is_none() {
        let calls = asked::all(story);
        endings::check(story, &mut found);
        effects::check(story, &calls, &mut found);
        results::check(story, &calls, &mut found);
        history::check(story, &calls, &mut found);
        found.extend(witnesses_disagree(story));
        let left = story
            .left_running
            .iter()
            .flatten()
            .next()
            .map(|command| format!("`{}` is still running afterwards", clip(command, 120)));
        found.extend(left.map(|how| Rule::NothingLeftRunning.broken(how)));
    }
    if is_open_about_a_quirk(story) {
        found.iter_mut().filter(|breach| breach.rule.is_defect()).for_each(|breach| breach.rule = Rule::ServerQuirk);
    }
    found.sort_by_key(|breach| breach.rule);
    found.dedup_by_key(|breach| breach.rule);
    found
}

fn refused(story: &Story) -> Option<Breach> {
    if let Some(violation) = &story.violation {
        let answer = violation.details().next().map_or("", |(_, words)| words);
        return Some(Rule::ValidRequest.broken(format!("{} ({})", violation.message, clip(answer, 160))));
    }
    let halt = &story.halt.as_ref().filter(|halt| halt.is_failed())?.message;
    let rule = match () {
        () if halt.contains("malformed") => Rule::ValidRequest,
        () if halt.contains("and was stopped") => Rule::EndsInTime,
        () => return None,
    };
    Some(rule.broken(halt))
}

/// An agent need not read a stream that breaks its API's rules, so long as somebody is told.
fn is_open_about_a_quirk(story: &Story) -> bool {
    let Some(first) = story.requests.iter().position(Request::is_off_spec) else { return false };
    let is_error = |message: &crate::data::model::Message| {
        message.call_id.is_some() && (message.is_error == Some(true) || reads_like_an_error(&message.text))
    };
    let next = story.after(first).next().map(|(_, next)| &next.exchange.request);
    let is_asked_again = next.is_some_and(|next| next.messages() == story.requests[first].exchange.request.messages());
    !story.scenes[story.requests[first].scene].has_finished()
        || is_asked_again
        || story.after(first).any(|(_, later)| later.exchange.request.history.newest_first().any(is_error))
}

/// The standing checks on usage and events say nothing sure of a run in which something went wrong.
fn witnesses_disagree(story: &Story) -> Vec<Breach> {
    let is_calm = |request: &Request| {
        !request.went_wrong()
            && !request.exchange.is_summary
            && request.played.is_some()
            && !request.has_cut_arguments()
            && !request.has_quirk(Quirk::NoUsage)
    };
    let mut found = Vec::new();
    for (index, scene) in story.scenes.iter().enumerate().take_while(|(_, scene)| scene.has_finished()) {
        let Some(evidence) = scene.evidence.as_ref().filter(|_| story.requests_in(index).all(is_calm)) else { break };
        for rule in [Rule::UsageAsServed, Rule::EventsAgree] {
            if let Some(Err(failure)) = standing_check(rule, story)
                .and_then(|check| check.apply(evidence))
                .filter(|it| it.as_ref().is_err_and(|it| it.is_failed()))
            {
                found.push(rule.broken(format!(
                    "the runtime's account is off ({})",
                    clip(&failure.to_string().replace('\n', "; "), 300)
                )));
            }
        }
    }
    found
}

/// The check that one of those two rules is, unless the target has turned it off.
fn standing_check(rule: Rule, story: &Story) -> Option<&'static standing::StandingCheck> {
    let name = if rule == Rule::UsageAsServed { "usage" } else { "events" };
    standing::ALL
        .iter()
        .find(|check| check.name == name)
        .filter(|_| !story.without_checks.iter().any(|off| off == name))
}

fn by_custom(breach: Breach, promise: &Promise) -> Breach {
    if promise.is_custom { Breach { rule: Rule::ToolCustom, ..breach } } else { breach }
}
