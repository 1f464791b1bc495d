//! Writing prompts as a live conversation, which is the form in which an agent can be stopped.

use serde_json::{Value, json};

use super::{SURROUNDINGS, items, take, with};
use crate::base::field::merge;

/// An agent that stores its history a moment late has done no wrong.
const BEFORE_A_KILL: f64 = 0.5;

pub(super) fn has_stop(prompt: &Value) -> bool {
    items(&prompt["script"]).iter().any(|turn| turn.get("stop").is_some())
}

pub(super) fn case(prompts: Vec<Value>) -> Value {
    let mut case = json!({});
    // Some targets learn their session's id only at the end of a turn.
    let mut moves =
        vec![waiting(json!({ "send": "GREETING_first Say hello.", "script": [{ "say": "GREETING_reply Hello." }] }))];
    for mut prompt in prompts {
        let message = take(&mut prompt, "chat").or_else(|| take(&mut prompt, "task"));
        let mut sending = json!({ "send": message, "script": [] });
        for mut turn in items(&take(&mut prompt, "script").unwrap_or_default()).iter().cloned() {
            let Some(how) = take(&mut turn, "stop") else {
                add(&mut sending, turn);
                continue;
            };
            let file = take(&mut turn, "until_file");
            let wait = file.clone().map_or_else(|| json!({ "until_held": true }), |file| json!({ "until_file": file }));
            let mut held = json!({ "say": "TOO_late This answer never comes.", "held": true });
            if how == "kill" {
                held["delay"] = BEFORE_A_KILL.into();
            }
            add(&mut sending, if file.is_some() { turn.clone() } else { held });
            if how != "kill" {
                add(&mut sending, json!({ "say": "UNASKED_reply Nobody should ask for this.", "repeating": true }));
            }
            let stop = if how == "kill" { json!({ "kill": true }) } else { waiting(json!({ "interrupt": true })) };
            moves.extend([sending, wait, stop]);
            let script = if file.is_some() { json!([]) } else { json!([turn]) };
            sending = json!({ "send": format!("RESUMED_number{} Go on.", moves.len()), "script": script });
        }
        moves.push(waiting(sending));
        for key in SURROUNDINGS {
            take(&mut prompt, key).into_iter().for_each(|value| merge(&mut case, json!({ key: value })));
        }
        take(&mut prompt, "max_requests");
        merge(&mut moves[0], prompt);
    }
    with(&case, json!({ "conversation": moves }))
}

fn add(sending: &mut Value, turn: Value) {
    sending["script"].as_array_mut().into_iter().for_each(|script| script.push(turn.clone()));
}

fn waiting(entry: Value) -> Value {
    with(&entry, json!({ "expect": { "ending": ["finished", "failed", "canceled"] } }))
}
