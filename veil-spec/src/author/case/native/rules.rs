//! `rules`, and the `must` of a call: a case that is held to what is always true.

use std::time::Duration;

use super::keys::{FILE_STATE, PROMISE};
use super::seconds;
use crate::author::case::common;
use crate::author::case::reader::{Item, Record};
use crate::data::script::{FileState, Promise};
use crate::engine::step::{Rules, StepData};
use crate::witness::check::standing;
use crate::witness::rules::Rule;

const USUAL_PATIENCE: Duration = Duration::from_secs(20);

/// The rules take the place of all that a step assumes: its ending, the standing checks, and a script used up.
pub(super) fn read(case: &Record<'_>, steps: &mut [StepData]) -> Option<Rules> {
    let Some(names) = case.get("rules") else {
        let turns = steps.iter_mut().flat_map(StepData::scripts).flat_map(|script| &script.turns);
        if turns.flat_map(|turn| &turn.promises).any(Option::is_some) {
            case.whole.refuse::<()>("a call has a `must`, which only a case with `rules` looks at");
        }
        return case.get("patience")?.refuse("`patience` goes with `rules`");
    };
    for step in steps {
        step.expects_ending = true;
        step.turned_off.extend(standing::ALL.iter().map(|check| check.name.to_owned()));
        step.scripts().flat_map(|script| &mut script.turns).for_each(|turn| turn.optional = true);
    }
    let named = |item: Item<'_>| match item.choice(&[Rule::NAMES, &["all"]].concat())? {
        "all" => Some(Rule::ALL.iter().copied().filter(|rule| rule.is_defect()).collect()),
        name => Some(Vec::from_iter(Rule::named(name))),
    };
    let patience = case.read("patience", seconds).unwrap_or(USUAL_PATIENCE);
    let lists = names.each(named);
    let are_named = lists.iter().all(|list| list.len() == 1);
    Some(Rules { held: lists.concat(), are_named, patience, place: names.place() })
}

pub(super) fn promise(item: Item<'_>) -> Option<Promise> {
    let must = item.record(PROMISE.names())?;
    let texts = |key| must.list(key).into_iter().filter_map(Item::filled).collect();
    let entries = |key| must.entries(key).into_iter();
    Some(Promise {
        gives: texts("give"),
        never_gives: texts("never_give"),
        fails: must.flag("fail"),
        leaves: entries("leave").filter_map(|file| file.confine(file.key).zip(file_state(file))).collect(),
        adds: entries("add").filter_map(|file| file.confine(file.key).zip(file.name())).collect(),
        sends: entries("send").filter_map(|it| Some((it.key.to_owned(), common::count(it)? as usize))).collect(),
        may_fail: must.flag("or_fail"),
        may_be_cut: must.flag("or_cut"),
        may_stop: must.flag("or_stop"),
        is_custom: must.flag("by_custom"),
    })
}

pub(super) fn file_state(item: Item<'_>) -> Option<FileState> {
    if !item.is_map() {
        return Some(FileState { bytes: Some(item.text()?.into_bytes()), ..FileState::default() });
    }
    let file = item.record(FILE_STATE.names())?;
    let content = file.one_of(&["text", "latin1", "contains", "link_to"])?;
    let text = content.text()?;
    let state = FileState { is_executable: file.flag("executable"), ..FileState::default() };
    Some(match content.key {
        "text" => FileState { bytes: Some(text.into_bytes()), ..state },
        "latin1" => match text.chars().map(u8::try_from).collect() {
            Ok(bytes) => FileState { bytes: Some(bytes), ..state },
            Err(_) => return content.refuse("`latin1` has a character above U+00FF"),
        },
        "contains" => FileState { contains: Some(content.filled()?), ..state },
        _ => FileState { links_to: Some(content.confine(&text)?), ..state },
    })
}
