//! Writing what goes wrong into a script.

use serde_json::{Value, json};

use super::{add_manner, items, take};
use crate::analysis::explore::plot::Upset;

/// Its first word is in the first third, which is what arrives of a text that breaks in the middle.
const BROKEN_TEXT: &str = "BROKEN_halfway here begins a reply that would have gone on for a good while";

/// `script` points into the last of the prompts. A place that is no longer there is passed over.
pub(super) fn apply(prompts: &mut [Value], upset: &Upset, script: &str, position: usize) -> Option<()> {
    if let Upset::Failing { list, position, answer, lasts, .. } = upset {
        let answers = prompts.iter_mut().rev().find_map(|prompt| prompt.pointer_mut(list)?.as_array_mut())?;
        let route = |answer: &Value| [answer["method"].clone(), answer["path"].clone()];
        let later = answers.split_off((*position).min(answers.len()));
        answers.push(answer.clone());
        answers.extend(later.into_iter().filter(|later| !lasts || route(later) != route(answer)));
    }
    let prompt = prompts.last_mut()?;
    let turns = prompt.pointer_mut(script)?.as_array_mut().filter(|turns| position < turns.len())?;
    match upset {
        Upset::Instead(first) => drop(turns.splice(position..position, first.iter().cloned())),
        Upset::Broken(keys) => {
            // Another upset may have put its errors here.
            let reply =
                turns[position..].iter().find(|turn| turn.get("http_error").or(turn.get("overflow")).is_none())?;
            turns.insert(position, broken(reply, keys));
        }
        Upset::Stop(how) => {
            turns[position]["stop"] = (*how).into();
            // An agent that is started again may want a file read again before it edits it.
            promises(&mut turns[position..]).for_each(|must| must["or_fail"] = true.into());
        }
        Upset::Failing { must_be_told, .. } => {
            for must in promises(&mut turns[position..]) {
                take(must, "leave");
                take(must, "give");
                must["or_stop"] = true.into();
                must["or_fail"] = true.into();
            }
            if let ([call], true) = (turns[position].get_mut("calls")?.as_array_mut()?.as_mut_slice(), must_be_told) {
                call.get_mut("must")?["fail"] = true.into();
            }
        }
    }
    // What another agent was to do may now be left undone, if its parent is told.
    if script != "/script" {
        let is_lasting = matches!(upset, Upset::Instead(first) if first.iter().any(|turn| turn["repeating"] == true));
        for call in calls(prompt["script"].as_array_mut()?) {
            let is_spawn = call["call"] == "agent_spawn";
            let Some(must) = call.get_mut("must") else { continue };
            take(must, "leave");
            must["or_fail"] = true.into();
            must["or_cut"] = true.into();
            if is_spawn && is_lasting {
                must["fail"] = true.into();
            }
        }
    }
    Some(())
}

/// A copy whose text can be told from the real one, unless all of it arrives. `calls: []` leaves its calls out.
fn broken(turn: &Value, keys: &Value) -> Value {
    let mut copy = turn.clone();
    for key in ["repeating", "stop", "until_file", "ids"] {
        take(&mut copy, key);
    }
    if keys["at"] != "finish" && (copy.get("say").is_some() || keys["at"] == "text" || keys.get("calls").is_some()) {
        copy["say"] = json!(BROKEN_TEXT);
    }
    add_manner(&mut copy, keys);
    if items(&copy["calls"]).is_empty() {
        take(&mut copy, "calls");
    }
    copy
}

fn calls(turns: &mut [Value]) -> impl Iterator<Item = &mut Value> {
    turns.iter_mut().filter_map(|turn| turn.get_mut("calls")?.as_array_mut()).flatten()
}

fn promises(turns: &mut [Value]) -> impl Iterator<Item = &mut Value> {
    calls(turns).filter_map(|call| call.get_mut("must"))
}
