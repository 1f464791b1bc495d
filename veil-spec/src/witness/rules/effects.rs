//! The rules on what the calls did: to files, to stubs and to supplied tools.

use std::collections::BTreeSet;

use super::asked::Asked;
use super::results::has_run_early;
use super::rule::{Breach, Rule};
use super::story::Story;
use super::words::{self, around_difference};
use crate::base::limits;
use crate::base::text::{clip, count, quote_up_to};
use crate::data::matcher::same;
use crate::data::script::{FileState, Promise};
use crate::os::disk;
use crate::os::workspace::Workspace;

pub(super) fn check(story: &Story, calls: &[Asked<'_>], found: &mut Vec<Breach>) {
    let promises = || calls.iter().filter_map(|asked| asked.promise);
    if let Some(workspace) = &story.workspace {
        for line in BTreeSet::from_iter(promises().flat_map(|promise| &promise.adds)) {
            let text = workspace.read(&line.0).ok().flatten().unwrap_or_default();
            let runs = text.lines().filter(|added| added.trim() == line.1).count();
            found.extend(counted(story, &making(calls, |promise| promise.adds.contains(line)), runs));
        }
        for path in BTreeSet::from_iter(promises().flat_map(|promise| &promise.leaves).map(|(path, _)| path)) {
            found.extend(file(story, calls, workspace, path));
        }
    }
    for tool in &story.supplied {
        found.extend(supplied(story, calls, &tool.name));
    }
    for variable in BTreeSet::from_iter(promises().flat_map(|promise| &promise.sends).map(|(variable, _)| variable)) {
        found.extend(stub(story, calls, variable));
    }
    if let Some(request) = &story.resent_blindly {
        found.push(Rule::ResendsBlindly.broken(format!("{request} is sent again, so it may have its effect twice")));
    }
    let has_run = |asked: &&Asked<'_>| asked.result.is_some_and(|result| !words::tells_of_failure(result));
    for asked in calls.iter().filter(|asked| !asked.is_whole).filter(has_run) {
        let result = quote_up_to(asked.result.map_or("", |result| &result.text), 120);
        let how = format!("{} is run although its arguments were cut off, and gives {result}", asked.shown());
        found.push(Rule::EffectAsked.broken(how));
    }
}

fn making<'a, 'b>(calls: &'b [Asked<'a>], has_it: impl Fn(&Promise) -> bool) -> Vec<&'b Asked<'a>> {
    calls.iter().filter(|asked| asked.promise.is_some_and(&has_it)).collect()
}

/// `calls` are all alike, and their effect was seen this often.
fn counted(story: &Story, calls: &[&Asked<'_>], runs: usize) -> Option<Breach> {
    let first = calls.first()?;
    let call = first.shown();
    let whole: Vec<_> = calls.iter().filter(|asked| asked.is_whole).collect();
    if runs > whole.len() {
        let rule = if whole.len() < calls.len() { Rule::EffectAsked } else { Rule::EffectOnce };
        let asked = count(whole.len(), "whole call");
        return Some(rule.broken(format!("{call} runs {} for {asked}", count(runs, "time"))));
    }
    let is_summed_up = |asked: &Asked<'_>| asked.next.is_some_and(|next| story.is_pressed(next));
    let is_told = |asked: &&&&Asked<'_>| asked.result.is_some() || is_open(story, asked) || is_summed_up(asked);
    let told = whole.iter().filter(is_told).count();
    let is_in_prose = || {
        let gives = first.promise.iter().flat_map(|promise| &promise.gives);
        let last = story.after(first.position).last().map(|(_, last)| &last.exchange.request);
        runs == 1 && gives.into_iter().any(|text| last.is_some_and(|last| words::was_sent(last, text)))
    };
    if runs > told && !is_in_prose() {
        let how = format!("{call} runs {}, and the model is told of {told}", count(runs, "time"));
        return Some(Rule::EffectSeen.broken(how));
    }
    let claimed = whole.iter().filter(|asked| is_claimed(story, asked)).count();
    let how = format!("{call} runs {}, and the model is sent {}", count(runs, "time"), count(claimed, "good result"));
    (runs < claimed).then(|| Rule::ResultKept.broken(how))
}

/// The conversation may have ended, or been stopped, before the model could be told.
fn is_open(story: &Story, asked: &Asked<'_>) -> bool {
    asked.next.is_none_or(|next| story.requests[next].scene != asked.request.scene)
}

/// The model was told that the call went well.
fn is_claimed(story: &Story, asked: &Asked<'_>) -> bool {
    asked.is_owed() && asked.result.is_some_and(|it| !words::tells_of_failure(it)) && !is_open(story, asked)
}

fn supplied(story: &Story, calls: &[Asked<'_>], name: &str) -> Option<Breach> {
    let got: Vec<_> = story.supplied.iter().filter(|tool| tool.name == name).flat_map(|tool| tool.calls()).collect();
    let made: Vec<_> = calls.iter().filter(|asked| asked.call.name == name).collect();
    // An agent may mend a call that is wrong.
    if made
        .iter()
        .any(|asked| asked.is_whole && asked.promise.is_none_or(|promise| promise.may_fail && promise.gives.is_empty()))
    {
        return None;
    }
    if let Some(other) = got.iter().find(|got| made.iter().all(|asked| !same(&asked.call.arguments, got))) {
        let asked = made.last()?;
        let (gave, got) = around_difference(&sorted(&asked.call.arguments), &sorted(other));
        let breach = Rule::ArgumentsKept.broken(format!("the model gives {name} {gave}, and the tool gets {got}"));
        return Some(super::by_custom(breach, asked.promise?));
    }
    made.iter().find_map(|asked| {
        let alike: Vec<_> =
            made.iter().copied().filter(|other| same(&other.call.arguments, &asked.call.arguments)).collect();
        counted(story, &alike, got.iter().filter(|got| same(got, &asked.call.arguments)).count())
    })
}

fn sorted(value: &serde_json::Value) -> String {
    let mut value = value.clone();
    value.sort_all_objects();
    value.to_string()
}

fn stub(story: &Story, calls: &[Asked<'_>], variable: &String) -> Option<Breach> {
    let share =
        |asked: &Asked<'_>| asked.promise?.sends.iter().find(|(own, _)| own == variable).map(|(_, count)| *count);
    let sum =
        |is_counted: &dyn Fn(&&Asked<'_>) -> bool| calls.iter().filter(is_counted).filter_map(share).sum::<usize>();
    let got = story.stub_changes.get(variable).copied().unwrap_or(0);
    let asked = sum(&|asked| asked.is_whole);
    let told = sum(&|asked| asked.is_whole && (asked.is_owed() || asked.result.is_some() || asked.next.is_none()));
    let takes = format!("{variable} takes {}", count(got, "change"));
    if got > asked {
        return Some(Rule::EffectOnce.broken(format!("{takes}, and the model's calls ask for {asked}")));
    }
    if got > told {
        return Some(Rule::EffectSeen.broken(format!("{takes}, and the model is told of {told}")));
    }
    let claimed = sum(&|asked| is_claimed(story, asked) && asked.promise.is_some_and(|it| !it.may_fail && !it.fails));
    (got < claimed).then(|| Rule::ResultKept.broken(format!("{takes}, and the model's good results claim {claimed}")))
}

/// A file is known once each call that changes it has been answered, and none of them twice.
fn file(story: &Story, calls: &[Asked<'_>], workspace: &Workspace, path: &String) -> Option<Breach> {
    let changing = making(calls, |promise| promise.leaves.iter().any(|(own, _)| own == path));
    let last = changing.iter().rfind(|asked| asked.is_owed() || (!asked.is_whole && asked.request.is_heard()))?;
    let is_refused = |asked: &&Asked<'_>| {
        asked.promise.is_some_and(|it| it.may_fail) && asked.result.is_none_or(words::tells_of_failure)
    };
    let is_played_out = (0..=last.request.scene).all(|scene| story.is_played_out(scene));
    if !is_played_out || changing.iter().any(|asked| has_run_early(asked) || (asked.is_owed() && is_refused(asked))) {
        return None;
    }
    let promise = last.promise?;
    let (_, wanted) = promise.leaves.iter().find(|(own, _)| own == path)?;
    let told = last.result.map_or_else(|| "nothing".to_owned(), |result| quote_up_to(&result.text, 100));
    let how = format!("after {}, {}; the model is told {told}", last.shown(), differs(workspace, path, wanted)?);
    Some(super::by_custom(Rule::FilesAsAsked.broken(how), promise))
}

fn differs(workspace: &Workspace, path: &str, wanted: &FileState) -> Option<String> {
    let name = quote_up_to(path, 60);
    let Ok(file) = workspace.resolve(path) else { return Some(format!("{name} is a broken link")) };
    let Ok(bytes) = disk::read_bytes(&file, limits::FILE) else { return Some(format!("there is no file {name}")) };
    if let Some(wanted) = wanted.bytes.as_ref().filter(|wanted| **wanted != bytes) {
        let (wanted, found) = around_difference(&readable(wanted), &readable(&bytes));
        return Some(format!("{name} has {found} in place of {wanted}"));
    }
    if let Some(text) = wanted.contains.as_ref().filter(|text| !readable(&bytes).contains(*text)) {
        return Some(format!("{name} has lost {}", clip(text, 60)));
    }
    if wanted.links_to.is_some() && !file.is_symlink() {
        return Some(format!("{name} is no longer a link"));
    }
    (wanted.is_executable && !disk::is_executable(&file)).then(|| format!("{name} is no longer executable"))
}

/// Bytes that are not UTF-8 are written out, and so is a byte order mark.
fn readable(bytes: &[u8]) -> String {
    let chunk = |chunk: std::str::Utf8Chunk<'_>| {
        let invalid: String = chunk.invalid().iter().map(|byte| format!("<{byte:02X}>")).collect();
        chunk.valid().replace('\u{feff}', "<BOM>") + &invalid
    };
    bytes.utf8_chunks().map(chunk).collect()
}
