//! The many forms that servers give a Chat Completions stream.

use serde_json::{Value, json};

use super::{list, remove};
use crate::api::blocks::items;
use crate::api::stream::grow;
use crate::data::script::Quirk;

const FRAGMENTS: &str = "/choices/0/delta/tool_calls";

/// `content` begins with the event that gives the role, and `ending` with the one that has the finish reason.
pub(super) fn vary(content: &mut Vec<Value>, ending: &mut Vec<Value>, quirk: Quirk) {
    match quirk {
        Quirk::WholeCalls => join_fragments(content),
        Quirk::CallsTogether => {
            join_fragments(content);
            join_where(content, |earlier, later| fragment(earlier).is_object() && fragment(later).is_object());
        }
        Quirk::MixedDeltas => {
            let keys =
                |data: &Value| ["reasoning_content", "content", "tool_calls"].map(|key| delta(data).get(key).is_some());
            let is_plain =
                |data: &Value| keys(data).iter().filter(|has| **has).count() == 1 && delta(data).get("role").is_none();
            join_where(content, |earlier, later| is_plain(earlier) && keys(earlier) != keys(later));
        }
        Quirk::FinishWithContent => {
            if let Some(last) = content.pop() {
                ending[0]["choices"][0]["delta"] = delta(&last).clone();
            }
        }
        Quirk::EmptyChoices => {
            let mut empty = ending[0].clone();
            empty["choices"] = json!([]);
            content.insert(0, empty.clone());
            if ending.len() < 3 {
                ending.insert(1, empty);
            }
        }
        Quirk::NullFields => content.iter_mut().for_each(|data| fill(data, &Value::Null, &Value::Null)),
        Quirk::EmptyFields => content.iter_mut().for_each(|data| fill(data, &json!(""), &json!([]))),
        Quirk::RunningUsage => {
            let Some(usage) = ending.iter().find_map(|data| data.get("usage").filter(|it| it.is_object())) else {
                return;
            };
            let input = usage["prompt_tokens"].as_u64().unwrap_or(0);
            let so_far =
                json!({ "prompt_tokens": input, "completion_tokens": 1, "total_tokens": input.saturating_add(1) });
            content.iter_mut().for_each(|data| data["usage"] = so_far.clone());
        }
        Quirk::NoIndex => {
            join_fragments(content);
            fragments(content).for_each(|fragment| remove(fragment, "index"));
        }
        Quirk::IndexFromOne => {
            fragments(content).for_each(|fragment| fragment["index"] = (index_of(fragment) + 1).into());
        }
        Quirk::RepeatedId | Quirk::LateId => move_ids(content, quirk),
        Quirk::NoDone => ending.retain(Value::is_object),
        _ => {}
    }
}

fn move_ids(content: &mut [Value], quirk: Quirk) {
    let mut openings = std::collections::HashMap::new();
    for fragment in fragments(content) {
        if fragment["id"].is_string() {
            openings.insert(index_of(fragment), fragment.clone());
            if quirk == Quirk::LateId {
                remove(fragment, "id");
            }
        } else if quirk == Quirk::LateId {
            openings.remove(&index_of(fragment)).into_iter().for_each(|opening| fragment["id"] = opening["id"].clone());
        } else if let Some(opening) = openings.get(&index_of(fragment)) {
            fragment["id"] = opening["id"].clone();
            fragment["function"]["name"] = opening["function"]["name"].clone();
        }
    }
}

/// Gives each field that an event lacks this text or this list.
fn fill(data: &mut Value, text: &Value, calls: &Value) {
    let or = |holder: &mut Value, key: &str, filling: &Value| {
        holder.as_object_mut().map(|fields| fields.entry(key).or_insert_with(|| filling.clone()));
    };
    for fragment in list(data, FRAGMENTS) {
        or(fragment, "id", text);
        fragment.get_mut("function").into_iter().for_each(|function| or(function, "name", text));
    }
    if let Some(delta) = data.pointer_mut("/choices/0/delta") {
        or(delta, "content", text);
        or(delta, "tool_calls", calls);
    }
}

/// Puts the pieces of each call into the event that opens it.
fn join_fragments(content: &mut Vec<Value>) {
    let mut joined: Vec<Value> = Vec::new();
    for data in content.drain(..) {
        let piece = fragment(&data);
        let is_its_opening = |earlier: &&mut Value| fragment(earlier)["index"] == piece["index"];
        match joined.iter_mut().rfind(is_its_opening).filter(|_| piece.is_object() && !piece["id"].is_string()) {
            Some(opening) => grow(&mut opening["choices"][0]["delta"]["tool_calls"][0], piece),
            None => joined.push(data),
        }
    }
    *content = joined;
}

fn join_where(content: &mut Vec<Value>, belong_together: impl Fn(&Value, &Value) -> bool) {
    content.dedup_by(|later, earlier| {
        let joins = belong_together(earlier, later) && !items(&earlier["choices"]).is_empty();
        if joins {
            grow(&mut earlier["choices"][0]["delta"], delta(later));
        }
        joins
    });
}

fn delta(data: &Value) -> &Value {
    &data["choices"][0]["delta"]
}

fn fragment(data: &Value) -> &Value {
    &delta(data)["tool_calls"][0]
}

fn fragments(content: &mut [Value]) -> impl Iterator<Item = &mut Value> {
    content.iter_mut().flat_map(|data| list(data, FRAGMENTS))
}

fn index_of(fragment: &Value) -> u64 {
    fragment["index"].as_u64().unwrap_or(0)
}
