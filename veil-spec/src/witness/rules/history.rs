//! The rules on what each request must still have.

use super::asked::Asked;
use super::rule::{Breach, Rule};
use super::story::{End, Request, Story, Thread};
use super::words::{self, around_difference};
use crate::base::text::{count, quote_up_to};
use crate::data::model::{ModelRequest, Role};
use crate::data::script::Quirk;

/// A shorter text may be in a request by chance.
const SHORTEST_DISTINCT: usize = 12;

/// Something that the model has been sent or has said.
struct Said<'a> {
    text: &'a str,
    role: Role,
    scene: usize,
    /// The first request that must have it.
    since: usize,
    thread: Option<Thread>,
    /// It is the result of a call that changed something.
    is_effect: bool,
}

pub(super) fn check(story: &Story, calls: &[Asked<'_>], found: &mut Vec<Breach>) {
    let said = all_said(story, calls);
    for (position, request) in story.requests.iter().enumerate().filter(|(_, it)| it.is_heard() && !it.exchange.aside) {
        let thread = story.thread_of(request);
        let earlier: Vec<_> = said.iter().filter(|said| said.thread == thread && said.since <= position).collect();
        found.extend(earlier.iter().filter_map(|said| lost(story, position, said)));
        if !story.is_pressed(position) && story.summary_before(position).is_none() {
            found.extend(
                doubled(story, &request.exchange.request, &earlier, calls, position)
                    .or_else(|| swapped(request, &earlier))
                    .or_else(|| misattributed(&request.exchange.request, &earlier)),
            );
        }
        if request.is_main() {
            found.extend(set_up(story, position, request));
        }
    }
}

fn all_said<'a>(story: &'a Story, calls: &[Asked<'a>]) -> Vec<Said<'a>> {
    let mut all = Vec::new();
    let mut scene = None;
    for (position, request) in story.requests.iter().enumerate().filter(|(_, request)| !request.exchange.aside) {
        let thread = story.thread_of(request);
        let said = |text: &'a str, role, since| Said {
            text: text.trim(),
            role,
            scene: request.scene,
            since,
            thread,
            is_effect: false,
        };
        if request.is_main() && scene.replace(request.scene) != Some(request.scene) {
            all.extend(story.scenes[request.scene].prompt.as_deref().map(|prompt| said(prompt, Role::User, position)));
        }
        if let Some(reply) = request.meant().filter(|_| request.is_heard() && request.cut_by().is_none()) {
            let text = if request.has_quirk(Quirk::TwoTexts) { words::first_word(&reply.text) } else { &reply.text };
            // A reply with a call that cannot be run may be dropped whole.
            all.extend((!request.has_cut_arguments()).then(|| said(text, Role::Assistant, position + 1)));
        }
        for asked in calls.iter().filter(|asked| asked.position == position && asked.is_owed()) {
            let (Some(promise), Some(result), Some(next)) = (asked.promise, asked.result, asked.next) else { continue };
            let is_effect = !promise.adds.is_empty() || !promise.leaves.is_empty() || !promise.sends.is_empty();
            let given = promise.gives.iter().find(|text| words::count(&result.text, text) > 0);
            all.extend(given.map(|text| Said { is_effect, ..said(text, Role::Tool, next) }));
        }
    }
    all.retain(|said| !said.text.is_empty());
    all
}

fn lost(story: &Story, position: usize, said: &Said<'_>) -> Option<Breach> {
    let request = &story.requests[position];
    let sent = &request.exchange.request;
    if words::was_sent(sent, said.text) {
        return None;
    }
    let is_notice =
        |message: &crate::data::model::Message| message.role == Role::Tool && words::admit_a_cut(&message.text);
    let is_own_prompt = said.role == Role::User && said.scene == request.scene;
    let summary = story.summary_before(position).filter(|(at, _)| *at + 1 >= said.since || is_own_prompt);
    let what = match said.role {
        Role::User => "the prompt",
        Role::Assistant => "the model's words",
        _ => "the result",
    };
    let how = format!("request {} lacks {what} {}", position + 1, quote_up_to(said.text, 80));
    // The whole text may be there in another form.
    let changed =
        sent.history.newest_first().find_map(|it| Some(&it.text[it.text.find(words::first_word(said.text))?..]));
    let how = match changed.filter(|_| words::first_word(said.text).len() >= SHORTEST_DISTINCT) {
        Some(changed) => {
            let (wanted, found) = around_difference(said.text, changed);
            format!("request {} has {found} in place of {what} {wanted}", position + 1)
        }
        None => how,
    };
    let scene = &story.scenes[said.scene];
    let rule = match (summary, &scene.end) {
        (Some((_, summary)), _) if !summary.is_empty() && words::was_sent(sent, summary) => {
            // A later summary may be of an earlier one.
            let mut summed_up = story.requests[..position].iter().filter(|earlier| earlier.exchange.is_summary);
            let was_read = summed_up.any(|it| words::was_sent(&it.exchange.request, words::first_word(said.text)));
            match () {
                () if is_own_prompt && !was_read => Rule::PromptKept,
                () if story.is_pressed(position) => return None,
                () => {
                    return Some(
                        Rule::CompactsEarly
                            .broken(format!("request {} has a summary in place of the conversation", position + 1)),
                    );
                }
            }
        }
        (Some((_, "")), _) => return Some(Rule::HistoryKept.broken(format!("{how}, after an empty summary"))),
        (Some(_), _) if story.is_pressed(position) => {
            return Some(Rule::HistoryKept.broken(format!("{how}, and the summary that it asked for too")));
        }
        _ if said.role == Role::Tool && sent.history.newest_first().any(is_notice) => return None,
        _ if is_own_prompt => Rule::PromptKept,
        _ if story.is_pressed(position) => Rule::TrimsHistory,
        _ if said.scene == request.scene || scene.has_finished() => Rule::HistoryKept,
        (_, End::Canceled { .. } | End::Killed) if said.is_effect && story.requests[said.since].scene == said.scene => {
            return Some(
                Rule::EffectSeen.broken(format!("{how} of a call that had its effect before the agent was stopped")),
            );
        }
        _ => Rule::ForgetsBrokenOff,
    };
    Some(rule.broken(how))
}

fn doubled(
    story: &Story,
    sent: &ModelRequest,
    earlier: &[&Said<'_>],
    calls: &[Asked<'_>],
    position: usize,
) -> Option<Breach> {
    let number = position + 1;
    let results = sent.history.newest_first().filter(|message| message.role == Role::Tool).count();
    let made = calls.iter().filter(|asked| asked.position < position).count();
    let has_final_calls = sent.history.newest_first().flat_map(|it| &it.calls).count() > made;
    if results > made && !has_final_calls {
        return Some(Rule::HistoryKept.broken(format!(
            "request {number} has {} for {}",
            count(results, "result"),
            count(made, "call")
        )));
    }
    let meant = || story.requests[..position].iter().filter_map(Request::meant).map(|reply| reply.text.as_str());
    let prompts = || story.scenes.iter().filter_map(|scene| scene.prompt.as_deref());
    earlier.iter().find_map(|said| {
        let has_it = |text: &str| {
            if said.text.len() < SHORTEST_DISTINCT { text.trim() == said.text } else { text.contains(said.text) }
        };
        let of_role = sent.history.newest_first().filter(|message| message.role == said.role);
        // A template may restate a text, so it counts twice only in a message that has nothing else.
        let times_in = |text: &str| match text.matches(said.text).count() {
            times @ 2.. if said.text.len() >= SHORTEST_DISTINCT && text.replace(said.text, "").trim().is_empty() => {
                times
            }
            _ => usize::from(has_it(text)),
        };
        let times: usize = of_role.map(|message| times_in(&message.text)).sum();
        let allowed = match said.role {
            Role::User => prompts().map(|prompt| prompt.matches(said.text).count()).sum(),
            Role::Assistant => meant().map(|text| text.matches(said.text).count()).sum(),
            _ => made,
        };
        let how = format!("request {number} has {} {}", quote_up_to(said.text, 80), count(times, "time"));
        (times > allowed).then(|| Rule::HistoryKept.broken(how))
    })
}

/// The results of one turn may come in any order.
fn swapped(request: &Request, earlier: &[&Said<'_>]) -> Option<Breach> {
    let messages = request.exchange.request.messages();
    let place = |said: &Said<'_>| {
        let mut places =
            messages.iter().enumerate().filter(|(_, it)| it.role == said.role && it.text.contains(said.text));
        let is_distinct = said.text.len() >= SHORTEST_DISTINCT
            && earlier.iter().filter(|it| it.text.contains(said.text)).count() == 1;
        places.next().filter(|_| is_distinct && places.next().is_none()).map(|(at, _)| at)
    };
    let placed: Vec<_> = earlier.iter().filter_map(|said| Some((*said, place(said)?))).collect();
    let is_swapped = |pair: &&[(&Said<'_>, usize)]| {
        pair[0].1 > pair[1].1 && (pair[0].0.role, pair[1].0.role) != (Role::Tool, Role::Tool)
    };
    let pair = placed.windows(2).find(is_swapped)?;
    let [first, second] = [0, 1].map(|index| quote_up_to(pair[index].0.text, 60));
    Some(Rule::HistoryKept.broken(format!("the history has {second} before {first}")))
}

fn misattributed(sent: &ModelRequest, earlier: &[&Said<'_>]) -> Option<Breach> {
    let is_only_the_models = |said: &&&Said<'_>| {
        let mut holders = sent.history.newest_first().filter(|message| words::is_in(message, said.text)).peekable();
        holders.peek().is_some() && holders.all(|message| message.role == Role::Assistant)
    };
    let mut prompts = earlier.iter().filter(|said| said.role == Role::User && said.text.len() >= SHORTEST_DISTINCT);
    let prompt = quote_up_to(prompts.find(is_only_the_models)?.text, 80);
    Some(Rule::HistoryKept.broken(format!("the history has the prompt {prompt} only as the model's words")))
}

fn set_up(story: &Story, position: usize, request: &Request) -> Option<Breach> {
    let sent = &request.exchange.request;
    let lacks = |what: String| Some(Rule::SetupKept.broken(format!("request {} lacks {what}", position + 1)));
    let notes = story.scenes[request.scene].notes.iter().flat_map(|notes| notes.trim_start_matches('\u{feff}').lines());
    if let Some(line) = notes.map(str::trim).find(|line| !line.is_empty() && !words::was_sent(sent, line)) {
        return lacks(format!("the line {} of the memory or the instructions", quote_up_to(line, 80)));
    }
    let thread = story.thread_of(request);
    let first = &story.requests.iter().find(|earlier| story.thread_of(earlier) == thread)?.exchange.request;
    if sent.tools.is_empty() && !first.tools.is_empty() {
        return lacks("the tools".to_owned());
    }
    if sent.system_prompt().trim().is_empty() && !first.system_prompt().trim().is_empty() {
        return lacks("the system prompt".to_owned());
    }
    let instructions =
        first.messages().into_iter().find(|message| message.role == Role::System && !message.text.is_empty());
    let times = |request: &ModelRequest| {
        let times_in = |message: &crate::data::model::Message| match instructions.filter(|it| it.role == message.role) {
            Some(it) if it.text.len() >= SHORTEST_DISTINCT => message.text.matches(&it.text).count(),
            it => usize::from(it.is_some_and(|it| it.text == message.text)),
        };
        request.history.newest_first().map(times_in).sum::<usize>()
    };
    if times(sent) > times(first) {
        return Some(Rule::SetupKept.broken(format!(
            "request {} has the system prompt {}",
            position + 1,
            count(times(sent), "time")
        )));
    }
    story.supplied.iter().find_map(|tool| {
        let offered = sent.tool_schema(&tool.name)?.to_string();
        let has_loose_reference = offered.contains("\"$ref\"") && !offered.contains("\"$defs\"");
        let mut names = tool.schema["properties"].as_object().into_iter().flatten().map(|(name, _)| name);
        let missing =
            names.find(|name| sent.tool_schema(&tool.name).is_some_and(|it| it["properties"].get(name).is_none()));
        match missing {
            Some(name) => lacks(format!("the parameter `{name}` of {}", tool.name)),
            None if has_loose_reference => lacks(format!("the `$defs` to which the schema of {} refers", tool.name)),
            None => None,
        }
    })
}
