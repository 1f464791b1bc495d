//! Writing a plot as a case. Every run of `explore` is of such a case, so a saved one is just what was run.

mod conversation;
mod upset;

use serde_json::{Value, json};

use super::plot::{Kind, Plot, Upset};
use crate::base::field::merge;

/// What a case has for all of its prompts.
const SURROUNDINGS: [&str; 5] = ["agent", "env", "stubs", "files", "memory"];
const OPENINGS: [&str; 6] = ["chat", "task", "post", "put", "patch", "delete"];

/// `usual` has the keys of a prompt that says nothing else. A `calm` case has the same form, and nothing goes wrong.
pub(super) fn case(plot: &Plot, usual: &Value, is_calm: bool) -> Value {
    let mut prompts = prompts(plot, is_calm);
    let is_stop = |kind: &Kind| matches!(kind, Kind::Upset { upset: Upset::Stop(_), .. });
    let is_live = plot.pieces.iter().any(|piece| is_stop(&piece.kind)) || prompts.iter().any(conversation::has_stop);
    let mut summary = Value::Null;
    for (index, prompt) in prompts.iter_mut().enumerate() {
        if OPENINGS.iter().all(|key| prompt.get(key).is_none()) {
            prompt["chat"] = format!("PROMPT_number{} Do the work.", index + 1).into();
        }
        let mut whole = if plot.origin.is_none() { usual.clone() } else { json!({}) };
        summary = prompt.get("summary").cloned().unwrap_or(summary);
        merge(&mut whole, prompt.take());
        if !summary.is_null() {
            whole["summary"] = summary.clone();
        }
        *prompt = without_nulls(whole);
    }
    let mut case = match &mut prompts[..] {
        _ if is_live => conversation::case(prompts),
        [only] if only.get("new_session").is_none() => only.take(),
        _ => json!({ "turns": prompts }),
    };
    in_file_form(&mut case);
    case
}

fn prompts(plot: &Plot, is_calm: bool) -> Vec<Value> {
    let mut prompts = Vec::new();
    // What comes before the first prompt belongs to it.
    let mut has_begun = false;
    let mut start = 0;
    for (position, piece) in plot.pieces.iter().enumerate() {
        if matches!(piece.kind, Kind::Prompt) && has_begun {
            prompts.push(start..position);
            start = position;
        }
        has_begun |= matches!(piece.kind, Kind::Prompt | Kind::Turns(_) | Kind::Upset { .. });
    }
    prompts.push(start..plot.pieces.len());
    let mut written = Vec::new();
    for (index, range) in prompts.into_iter().enumerate() {
        let pieces = &plot.pieces[range];
        let mut prompt = json!({});
        pieces.iter().filter(|piece| piece.with.is_object()).for_each(|piece| merge(&mut prompt, piece.with.clone()));
        let kinds =
            pieces.iter().map(|piece| &piece.kind).filter(|kind| !is_calm || !matches!(kind, Kind::Upset { .. }));
        let (script, upsets) = script(kinds, index);
        prompt["script"] = script.into();
        written.push(prompt);
        // From the last, so that each position still holds.
        for (upset, script, position) in upsets.into_iter().rev() {
            upset::apply(&mut written, upset, &script, position);
        }
    }
    written
}

/// Gives the turns, and each upset with the script and the position that it is for.
fn script<'a>(kinds: impl Iterator<Item = &'a Kind>, number: usize) -> (Vec<Value>, Vec<(&'a Upset, String, usize)>) {
    let mut script: Vec<Value> = Vec::new();
    let mut upsets = Vec::new();
    let mut waiting = Vec::new();
    let kinds: Vec<&Kind> = kinds.collect();
    let mut add = |given: &[Value], waiting: &mut Vec<&'a Kind>, upsets: &mut Vec<_>| {
        let mut turns = given.to_vec();
        for kind in waiting.iter() {
            if let (Kind::Manner(keys), Some(last)) = (kind, turns.last_mut()) {
                add_manner(last, keys);
            }
        }
        // The turns of one piece depend on each other, unless the piece itself says that they go together.
        if given.len() > 1 && given.last().is_some_and(|last| last.get("beside").is_none()) {
            turns.last_mut().and_then(|last| take(last, "beside"));
        }
        turns.into_iter().for_each(|turn| push(&mut script, turn));
        for kind in waiting.drain(..) {
            if let Kind::Upset { upset, .. } = kind {
                upsets.push((upset, "/script".to_owned(), script.len().saturating_sub(1)));
            }
        }
    };
    for kind in &kinds {
        match kind {
            Kind::Upset { upset, within: Some((script, position)) } => upsets.push((upset, script.clone(), *position)),
            Kind::Upset { .. } | Kind::Manner(_) => waiting.push(*kind),
            Kind::Turns(turns) => add(turns, &mut waiting, &mut upsets),
            Kind::Prompt | Kind::Setting => {}
        }
    }
    let last_turn = kinds.iter().rev().find_map(|kind| if let Kind::Turns(turns) = kind { turns.last() } else { None });
    if last_turn.is_none_or(|last| last.get("calls").is_some()) {
        add(&[json!({ "say": format!("ANSWER_number{} All done.", number + 1) })], &mut waiting, &mut upsets);
    }
    // An agent may ask once more after an answer, to see whether the model has more to say.
    script
        .last_mut()
        .filter(|last| last.get("calls").is_none())
        .into_iter()
        .for_each(|last| last["repeating"] = true.into());
    (script, upsets)
}

/// `say` gives words only to a turn that has none. `id` is that of each call, with its number after it.
fn add_manner(turn: &mut Value, keys: &Value) {
    for (key, value) in keys.as_object().into_iter().flatten() {
        match key.as_str() {
            "say" if turn.get("say").is_some() => {}
            "quirks" => turn["quirks"] = [items(&turn["quirks"]), items(value)].concat().into(),
            _ => turn[key] = value.clone(),
        }
    }
}

/// A turn that is marked `beside` is joined to the calls before it, if there are any.
fn push(script: &mut Vec<Value>, mut turn: Value) {
    let is_beside = take(&mut turn, "beside").is_some() && turn.get("calls").is_some();
    let can_join = |last: &&mut Value| {
        is_beside && last.get("calls").is_some() && last.get("fault").is_none() && last.get("stop").is_none()
    };
    match script.last_mut().filter(can_join) {
        Some(last) => {
            let calls = take(&mut turn, "calls").unwrap_or_default();
            last["calls"] = [items(&last["calls"]), items(&calls)].concat().into();
            add_manner(last, &turn);
        }
        None => script.push(turn),
    }
}

/// Turns our own forms of a turn and of `supply` into those of a case file.
fn in_file_form(value: &mut Value) {
    match value {
        Value::Array(all) => all.iter_mut().for_each(in_file_form),
        Value::Object(fields) => {
            if let Some(Value::Object(tools)) = fields.get("supply") {
                let named = |(name, tool): (&String, &Value)| with(tool, json!({ "name": name }));
                fields["supply"] = tools.iter().map(named).collect();
            }
            let holders = ["turns", "conversation", "script", "script_when"];
            fields
                .iter_mut()
                .filter(|(key, _)| holders.contains(&key.as_str()))
                .for_each(|(_, inner)| in_file_form(inner));
            fields
                .get_mut("script_for")
                .and_then(Value::as_object_mut)
                .into_iter()
                .flat_map(|it| it.values_mut())
                .for_each(in_file_form);
            let id = take(value, "ids");
            if let Some(Value::Array(mut calls)) = take(value, "calls").filter(|calls| calls[0].is_object()) {
                for (number, call) in calls.iter_mut().enumerate() {
                    id.iter().filter_map(Value::as_str).for_each(|id| call["id"] = format!("{id}{number}").into());
                }
                if value.get("say").is_none() {
                    merge(value, calls.remove(0));
                }
                if !calls.is_empty() {
                    value["and_call"] = calls.into();
                }
            }
        }
        _ => {}
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn take(holder: &mut Value, key: &str) -> Option<Value> {
    holder.as_object_mut()?.remove(key)
}

fn with(base: &Value, keys: Value) -> Value {
    let mut changed = base.clone();
    merge(&mut changed, keys);
    changed
}

pub(super) fn without_nulls(mut keys: Value) -> Value {
    if let Some(fields) = keys.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    keys
}
