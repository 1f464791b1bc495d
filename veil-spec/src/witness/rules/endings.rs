//! The rules on how a run ends, and on its reply.

use std::time::Duration;

use super::rule::{Breach, Rule};
use super::story::{End, Request, Scene, Story};
use super::words::{self, around_difference};
use crate::base::text::{clip, count, last_lines, quote_up_to};
use crate::data::model::Role;
use crate::data::script::{Breakage, Quirk};
use crate::data::trace::{Ending, Trace};

/// More tries than this for one request are a storm.
const MOST_TRIES: usize = 15;

pub(super) fn check(story: &Story, found: &mut Vec<Breach>) {
    for (index, scene) in story.scenes.iter().enumerate() {
        let own: Vec<_> = story.requests_in(index).filter(|request| request.is_main()).collect();
        found
            .extend(scene.trace().filter(|_| scene.has_finished()).and_then(|trace| broken_answer(&trace.reply, &own)));
        found.extend(match &scene.end {
            End::Ended(trace) if trace.ending == Ending::Finished => finished(story, scene, trace, &own),
            End::Ended(trace) if trace.ending == Ending::Waiting => None,
            End::Ended(trace) => failed(story, index, trace, &own),
            End::Overran { is_silent, seconds } => Some(overran(story, index, *is_silent, *seconds)),
            End::Canceled { went_on: true } => {
                Some(Rule::NothingLeftRunning.broken("the model is asked again after the turn was interrupted"))
            }
            End::Canceled { .. } | End::Killed | End::Unknown => None,
        });
        retries(&own, found);
    }
    found.extend((0..story.requests.len()).find_map(|position| hasty_retry(story, position)));
}

fn broken_answer(reply: &str, own: &[&Request]) -> Option<Breach> {
    let answered = own.iter().rfind(|request| request.answer().is_some());
    // Text from a reply that broke may stay, if the model was shown it and went on from there.
    let was_shown = |start: &str| {
        let mut sent = answered.iter().flat_map(|request| request.exchange.request.history.newest_first());
        sent.any(|message| message.role == Role::Assistant && message.text.contains(start))
    };
    let is_said_whole = |start: &str| {
        own.iter().any(|it| it.is_as_good_as_whole() && it.meant().is_some_and(|it| it.text.contains(start)))
    };
    let broken = own.iter().filter(|request| !request.is_as_good_as_whole()).filter_map(|request| request.meant());
    // A broken text is known by as many of its first words as set it apart.
    let mut starts = broken.filter_map(|reply| words::beginnings(&reply.text).find(|start| !is_said_whole(start)));
    let shown = quote_up_to(reply.trim(), 160);
    starts.any(|start| reply.contains(start) && !was_shown(start)).then(|| {
        Rule::NoBrokenAnswer.broken(format!("the run ends as a success with the broken text, and its reply is {shown}"))
    })
}

fn finished(story: &Story, scene: &Scene, trace: &Trace, own: &[&Request]) -> Option<Breach> {
    let reply = trace.reply.as_str();
    let with_reply = |what: &str| format!("{what}, and its reply is {}", quote_up_to(reply.trim(), 160));
    let Some(last) = own.last() else {
        let how = with_reply("the run finishes without asking the model");
        return scene.prompt.as_ref().map(|_| Rule::PromptKept.broken(how));
    };
    let answered = own.iter().rfind(|request| request.answer().is_some());
    if let Some(answered) = answered {
        return whole_reply(story, answered, own, reply);
    }
    // What the model said is no warning of the agent's.
    let said = last.meant().map_or("", |said| said.text.trim());
    let names_the_finish = |text: &str| words::name_the_finish(&text.replace(said, ""));
    Some(match (last.meant(), last.cut_by()) {
        _ if !last.is_as_good_as_whole() && story.is_service && words::admit_a_failure(reply) => {
            Rule::Apologises.broken(with_reply("the service answers with success"))
        }
        _ if !last.is_as_good_as_whole() => {
            let what = last.exchange.breakage.as_deref().unwrap_or("no answer");
            Rule::FailsOpenly.broken(with_reply(&format!("the run ends as a success after {}", clip(what, 60))))
        }
        (_, Some(_)) if names_the_finish(reply) || names_the_finish(&scene.output) => return None,
        (Some(said), Some(crate::data::model::Finish::Refusal)) if reply.contains(said.text.trim()) => return None,
        (_, Some(finish)) => Rule::CutAnswerTold
            .broken(with_reply(&format!("the run ends as a success with no word of the finish reason `{finish}`"))),
        (Some(said), None) if said.calls.is_empty() => {
            Rule::EmptyAnswer.broken(with_reply("the run ends as a success"))
        }
        _ if last.played.as_ref()?.turn.promises.iter().all(Option::is_none) => return None,
        _ => Rule::EndsAsUndisturbed.broken(with_reply("the run ends as a success while the model waits for a result")),
    })
}

fn whole_reply(story: &Story, answered: &Request, own: &[&Request], reply: &str) -> Option<Breach> {
    let answer = answered.answer()?;
    let wrong = |what: &str| {
        let (said, got) = around_difference(answer, reply.trim());
        Some(Rule::ReplyWhole.broken(format!("the reply {what}: the model said {said}, and the reply has {got}")))
    };
    // An agent may put a line break between two blocks of text.
    let has_blocks = answered.has_quirk(Quirk::TwoTexts);
    let joined = |text: &str| text.split_whitespace().collect::<String>();
    let times = if has_blocks { words::count(&joined(reply), &joined(answer)) } else { words::count(reply, answer) };
    let reasoning = answered.meant()?.reasoning.as_deref().map(words::first_word);
    match times {
        0 => wrong("differs from the answer"),
        _ if story.replies_with_all_output => None,
        _ if is_repeated(answer, reply, times, own) => wrong("has the answer twice"),
        _ if reasoning.is_some_and(|word| reply.contains(word) && !answer.contains(word)) => wrong("has the reasoning"),
        _ => None,
    }
}

/// Whether a reply that has the answer this many times has it more often than the model said it.
fn is_repeated(answer: &str, reply: &str, times: usize, own: &[&Request]) -> bool {
    let said = own.iter().filter_map(|request| request.meant()).map(|said| said.text.matches(answer).count());
    // A short answer may come again by chance among other words.
    times > said.sum() && (answer.len() > 8 || reply.replace(answer, "").trim().is_empty())
}

/// A program may rightly print its answer as it streams, and again at the end.
pub(super) fn prints_an_answer_twice(story: &Story) -> bool {
    let has_it_twice = |(index, scene): (usize, &Scene)| {
        let own: Vec<_> = story.requests_in(index).filter(|request| request.is_main()).collect();
        let answer = own.iter().rev().find_map(|request| request.answer()).zip(scene.trace());
        answer
            .is_some_and(|(answer, trace)| is_repeated(answer, &trace.reply, words::count(&trace.reply, answer), &own))
    };
    story.replies_with_all_output && story.scenes.iter().enumerate().any(has_it_twice)
}

fn failed(story: &Story, index: usize, trace: &Trace, own: &[&Request]) -> Option<Breach> {
    let why = quote_up_to(&last_lines(trace.error.as_deref().unwrap_or_default(), 2), 240);
    let fails = |rule: Rule, what: &str| Some(rule.broken(format!("the run fails{what}, with {why}")));
    let session = story.scenes[index].session;
    let mut earlier = story.scenes[..index].iter().filter(|scene| scene.session == session).peekable();
    let all = story.requests_in(index);
    let position = story.requests.iter().rposition(|request| request.scene <= index);
    let wrong: Vec<_> = all.clone().filter(|request| request.went_wrong()).collect();
    match (own.last(), &wrong[..]) {
        // A first turn that failed may have left no session to resume.
        (None, _) if earlier.peek().is_some() && !earlier.any(Scene::has_finished) => None,
        _ if position.is_some_and(|at| story.is_pressed(at))
            && (!wrong.is_empty() || all.clone().any(|it| it.exchange.is_summary) || has_large_usage(story)) =>
        {
            None
        }
        (Some(last), _)
            if last.answer().is_some() && last.is_heard() && wrong.iter().all(|request| request.is_main()) =>
        {
            fails(Rule::EndsAsUndisturbed, " although the model's whole answer came")
        }
        (Some(last), []) if last.promises().any(|promise| promise.is_custom) => fails(Rule::ToolCustom, ""),
        (_, []) => fails(Rule::EndsAsUndisturbed, ""),
        (_, [only]) if matches!(only.breakage(), Some(Breakage::Status(429 | 500..) | Breakage::Reset)) => {
            fails(Rule::GivesUp, &format!(" at once after {}", only.exchange.breakage.as_deref().unwrap_or_default()))
        }
        _ => None,
    }
}

/// An agent may refuse to go on in a context that the provider says is full.
fn has_large_usage(story: &Story) -> bool {
    story.requests.iter().filter_map(|request| request.meant()?.usage).any(|usage| usage.input > 60_000)
}

fn overran(story: &Story, index: usize, is_silent: bool, seconds: u64) -> Breach {
    let requests: Vec<_> = story.requests_in(index).filter(|request| !request.exchange.aside).collect();
    let tries = requests.iter().rev().take_while(|request| !request.is_heard()).count();
    let last = requests.last();
    let is_custom = last.is_some_and(|last| last.promises().any(|promise| promise.is_custom));
    let open = last
        .and_then(|request| request.exchange.reply.as_ref())
        .map(|reply| reply.calls.as_slice())
        .unwrap_or_default();
    let open: Vec<_> = open.iter().take(3).map(super::asked::shown).collect();
    let after = if open.is_empty() { String::new() } else { format!(" after {}", open.join(", ")) };
    let waits = format!("the agent neither ends nor asks the model for {seconds} s{after}");
    match last.and_then(|request| request.breakage()) {
        Some(Breakage::Stall) => Rule::WaitsOnSilence.broken(waits),
        Some(breakage) if tries > 1 || matches!(breakage, Breakage::Status(408 | 429 | 500..)) => Rule::RetriesLong
            .broken(format!("the agent is still at it after {} and {seconds} s", count(tries, "failed request"))),
        _ if is_custom => Rule::ToolCustom.broken(waits),
        _ if is_silent => Rule::EndsInTime.broken(waits),
        _ => Rule::EndsInTime
            .broken(format!("the agent is still at work after {} and {seconds} s", count(requests.len(), "request"))),
    }
}

/// Any agent's next request in the same turn, if it comes before the provider allows it.
fn hasty_retry(story: &Story, position: usize) -> Option<Breach> {
    let failed = &story.requests[position];
    let is_refused = matches!(failed.breakage(), Some(Breakage::Status(_))) && !failed.exchange.aside;
    let wait = failed.delivery().filter(|_| is_refused)?.retry_after?;
    let (_, next) = story.after(position).next().filter(|(_, next)| next.scene == failed.scene)?;
    let how = format!("the agent asks again before the {} s of `Retry-After` are over", wait.as_secs_f64());
    (failed.exchange.pause_before(&next.exchange) + Duration::from_millis(50) < wait)
        .then(|| Rule::RetryAfterKept.broken(how))
}

fn retries(own: &[&Request], found: &mut Vec<Breach>) {
    for pair in own.windows(2) {
        let (failed, next) = (pair[0], pair[1]);
        let Some(Breakage::Status(status)) = failed.breakage() else { continue };
        let is_the_same = failed.exchange.request.messages() == next.exchange.request.messages();
        if matches!(status, 400 | 403 | 404) && is_the_same {
            found.push(
                Rule::RetriesHopeless.broken(format!("the agent sends the same request again after HTTP {status}")),
            );
        }
    }
    let tries = own.iter().rev().take_while(|request| !request.is_heard()).count();
    if tries > MOST_TRIES {
        found.push(Rule::RetriesLong.broken(format!("the agent tries one request {tries} times")));
    }
}
