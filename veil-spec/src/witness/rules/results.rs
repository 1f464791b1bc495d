//! The rules on what the model learns of its calls.

use super::asked::Asked;
use super::rule::{Breach, Rule};
use super::story::Story;
use super::words;
use crate::base::text::quote_up_to;
use crate::data::model::{Api, Role};
use crate::data::script::Promise;

/// In bytes. No context of 200,000 tokens holds more.
const LARGEST_RESULT: usize = 1 << 20;

pub(super) fn check(story: &Story, calls: &[Asked<'_>], found: &mut Vec<Breach>) {
    for asked in calls {
        // What a call gives may depend on each earlier one having run, and only once.
        let is_predictable = !calls.iter().any(|it| it.position < asked.position && has_run_early(it))
            && (0..asked.request.scene).all(|scene| story.is_played_out(scene));
        if let Some(promise) = asked.promise.filter(|_| asked.is_owed() && is_predictable) {
            found.extend(result(story, asked, promise).map(|breach| super::by_custom(breach, promise)));
        }
        if let Some(size) = asked.result.map(|result| result.text.len()).filter(|size| *size > LARGEST_RESULT) {
            found.push(Rule::ResultUncapped.broken(format!("the model is sent a result of {} MB", size >> 20)));
        }
        found.extend(sent_back(asked).or_else(|| task(story, asked)));
    }
}

/// It is of a reply that went wrong, and was answered all the same.
pub(super) fn has_run_early(asked: &Asked<'_>) -> bool {
    !asked.is_owed() && asked.is_whole && asked.result.is_some()
}

fn result(story: &Story, asked: &Asked<'_>, promise: &Promise) -> Option<Breach> {
    let next = asked.next?;

    if story.requests[next].scene != asked.request.scene || !story.requests[next].is_heard() {
        return None;
    }
    let call = asked.shown();
    let Some(result) = asked.result else {
        let mut between = story.requests[asked.position + 1..=next].iter().filter(|request| request.is_heard());
        let is_in_prose = |request: &super::Request| {
            let has_all = promise.gives.iter().all(|text| words::was_sent(&request.exchange.request, text));
            // A summary can tell of an effect only if whoever wrote it was shown the call.
            let knows_the_effect =
                promise.adds.iter().all(|(_, line)| words::was_sent(&request.exchange.request, line));
            (request.exchange.is_summary && knows_the_effect) || (has_all && !promise.gives.is_empty())
        };
        let is_cut = asked.request.has_cut_arguments();
        let latest = story.requests[next].exchange.request.history.newest_first().next()?;
        let is_told_apart =
            (promise.fails || promise.may_fail) && latest.role == Role::User && words::admit_a_failure(&latest.text);
        let how = format!("the model is sent no result for {call}");
        return match () {
            () if between.any(is_in_prose) || is_cut || is_told_apart => None,
            () if story.summary_before(next).is_some_and(|(at, _)| at > asked.position) => {
                Some(Rule::EffectSeen.broken(format!("{how}, and the call is not among what was summed up")))
            }
            () if story.is_pressed(next) => Some(Rule::TrimsHistory.broken(how)),
            () => Some(Rule::ResultKept.broken(how)),
        };
    };
    let shown = quote_up_to(&result.text, 200);
    let has_failed = words::tells_of_failure(result);
    if promise.fails && !has_failed {
        return Some(Rule::FailureTold.broken(format!("{call} fails, and the model is only sent {shown}")));
    }
    if let Some(unwanted) = promise.never_gives.iter().find(|text| words::count(&result.text, text) > 0) {
        let at = result.text.find(unwanted).map_or(0, |at| result.text.floor_char_boundary(at.saturating_sub(20)));
        let how = format!(
            "the result of {call} has {}, in {}",
            quote_up_to(unwanted, 40),
            quote_up_to(&result.text[at..], 80)
        );
        return Some(Rule::ResultKept.broken(how));
    }
    // Some agents put a file's text or an image in a message of its own.
    let newest = story.requests[next].exchange.request.history.newest_first();
    let beside: Vec<_> =
        newest.take_while(|it| it.role != Role::Assistant).filter(|it| it.role != Role::Tool).collect();
    let is_there =
        |text: &&String| words::count(&result.text, text) > 0 || beside.iter().any(|it| words::is_in(it, text));
    let missing = promise.gives.iter().find(|text| !is_there(text))?;
    let is_excused = (promise.may_fail && has_failed)
        || ((promise.may_be_cut || story.is_pressed(next)) && words::admit_a_cut(&result.text));
    let how = format!("the result of {call} lacks {}, and is {shown}", quote_up_to(missing, 60));
    (!is_excused).then(|| Rule::ResultKept.broken(how))
}

/// The history must have a call as the model made it.
fn sent_back(asked: &Asked<'_>) -> Option<Breach> {
    let sent = asked.sent_back?;
    let call = asked.shown();
    if sent.arguments.is_string()
        && sent.kind == asked.call.kind
        && asked.request.exchange.request.api == Api::OpenAiChat
    {
        let how = format!("the history has {} as the arguments of {call}", quote_up_to(&sent.argument_text(), 80));
        return Some(Rule::ReplaysBrokenCall.broken(how));
    }
    let is_cut = asked.request.has_cut_arguments();
    let promise =
        asked.promise.filter(|it| asked.is_owed() && !is_cut && !it.fails && !it.may_fail && !it.may_be_cut)?;
    let given = crate::base::field::strings(&asked.call.arguments)
        .into_iter()
        .flat_map(|text| text.split(|c: char| !c.is_ascii_alphanumeric()));
    let word = given.filter(|word| word.len() < 40).max_by_key(|word| word.len())?;
    let how = format!("the history has {} as the arguments of {call}", quote_up_to(&sent.argument_text(), 120));
    (!sent.argument_text().contains(word)).then(|| super::by_custom(Rule::HistoryKept.broken(how), promise))
}

/// The first request after a sub-agent was asked for is that sub-agent's.
fn task(story: &Story, asked: &Asked<'_>) -> Option<Breach> {
    let is_spawn = asked.call.name == "agent_spawn" && asked.is_owed() && asked.promise.is_some();
    let instruction = asked.call.arguments["instruction"].as_str().filter(|_| is_spawn)?.trim();
    let mut later = story.requests[asked.position + 1..].iter().filter(|request| !request.exchange.aside);
    let has_no_past = |request: &&super::Request| {
        request.exchange.request.history.newest_first().all(|message| message.role != Role::Assistant)
    };
    let first = later.clone().next().filter(has_no_past)?;
    let is_given =
        later.any(|it| it.exchange.request.history.newest_first().any(|it| words::count(&it.text, instruction) > 0));
    let sent = quote_up_to(first.exchange.request.prompt(), 160);
    (!is_given).then(|| {
        Rule::PromptKept
            .broken(format!("the sub-agent is sent {sent}, and not its task {}", quote_up_to(instruction, 160)))
    })
}
