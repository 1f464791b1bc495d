//! Changing a reply that a codec wrote into the form that some other provider would give it.

mod chat;

use serde_json::{Value, json};

use super::blocks::{items, kind_of, string};
use super::stream::event;
use super::{Frames, codec, data_of};
use crate::data::model::Api;
use crate::data::script::{Quirk, Spot};
use crate::os::sse::Event;

/// More events would only make a long text slow.
const MOST_SINGLE_CHARACTERS: usize = 400;

/// The quirks that show whether or not the reply is streamed.
pub(crate) fn vary_reply(whole: &mut Value, quirk: Quirk) {
    match quirk {
        Quirk::SpacedArguments => change_arguments(whole, &|given| format!("{given:#}\n")),
        Quirk::EmptyArguments => {
            change_arguments(whole, &|given| if *given == json!({}) { String::new() } else { given.to_string() });
        }
        Quirk::NoUsage => remove(whole, "usage"),
        Quirk::NoId => {
            let calls = list(whole, "/candidates/0/content/parts").filter_map(|part| part.get_mut("functionCall"));
            calls.for_each(|call| remove(call, "id"));
        }
        Quirk::TwoTexts => whole["content"] = items(&whole["content"]).iter().flat_map(in_two_blocks).collect(),
        Quirk::EmptyText => {
            let mut blocks = items(&whole["content"]).to_vec();
            if let Some(first_call) = blocks.iter().position(|block| kind_of(block) == "tool_use") {
                blocks.insert(first_call, json!({ "type": "text", "text": "" }));
            }
            whole["content"] = blocks.into();
        }
        Quirk::ExtraFields => add_unknown_field(whole),
        _ => {}
    }
}

pub(crate) fn vary_stream(api: Api, frames: &mut Frames, quirk: Quirk) {
    let mut content: Vec<_> = frames.content.iter().map(data_of).collect();
    let mut ending: Vec<_> = frames.ending.iter().map(data_of).collect();
    match (api, quirk) {
        (_, Quirk::SingleCharacters) => {
            content = content.iter().flat_map(|whole| single_characters(api, whole)).collect();
        }
        (_, Quirk::ExtraFields) => content.iter_mut().chain(&mut ending).for_each(add_unknown_field),
        (Api::Anthropic, Quirk::KeepAlives) => {
            content = content.into_iter().flat_map(|data| [data, json!({ "type": "ping" })]).collect();
        }
        (Api::OpenAiResponses, Quirk::NoDeltas) => {
            content.retain(|data| kind_of(data) != "response.function_call_arguments.delta");
        }
        (Api::Gemini, Quirk::CallsTogether) => content.dedup_by(|later, earlier| {
            let are_calls = [&*earlier, &*later].iter().all(|data| gemini_parts(data)[0]["functionCall"].is_object());
            if are_calls {
                earlier["candidates"][0]["content"]["parts"] =
                    [gemini_parts(earlier), gemini_parts(later)].concat().into();
            }
            are_calls
        }),
        (Api::Gemini, Quirk::FinishWithContent) => {
            if let Some(last) = content.pop() {
                ending[0]["candidates"][0]["content"]["parts"] = gemini_parts(&last).into();
            }
        }
        (Api::OpenAiChat, _) => chat::vary(&mut content, &mut ending, quirk),
        _ => {}
    }
    for (number, data) in content.iter_mut().chain(&mut ending).enumerate() {
        data.get_mut("sequence_number").into_iter().for_each(|field| *field = number.into());
    }
    let write = |data: &Value| {
        data.as_str().map_or_else(|| event(data), |text| Event { data: text.into(), ..Event::default() })
    };
    *frames = Frames { content: content.iter().map(write).collect(), ending: ending.iter().map(write).collect() };
}

/// The events up to a place, or `None` if the stream has no such place.
pub(crate) fn up_to(api: Api, frames: Frames, spot: Spot) -> Option<Vec<Event>> {
    let Frames { mut content, mut ending } = frames;
    let piece_of = |event: &Event| codec(api).pieces_in(&data_of(event)).pop().map(|piece| piece.text_id);
    let pieces: Vec<_> = content.iter().map(piece_of).collect();
    let is_in = |wanted: Spot| move |piece: &Option<String>| piece.as_deref().map(spot_of) == Some(wanted);
    let last_argument = pieces.iter().rposition(is_in(Spot::Argument));
    let kept = match spot {
        Spot::Start => 0,
        Spot::Thinking | Spot::Text => pieces.iter().position(is_in(spot))? + 1,
        Spot::Argument => last_argument?,
        Spot::Name => {
            let last_call = &pieces[last_argument?];
            pieces.iter().position(|piece| piece == last_call)?
        }
        // Gemini's calls come whole, and so in no piece.
        Spot::Event if api == Api::Gemini => content.len(),
        Spot::Event => pieces.iter().rposition(Option::is_some)? + 1,
        Spot::Finish if matches!(api, Api::OpenAiResponses | Api::Gemini) => return None,
        Spot::Finish => {
            ending.pop();
            content.append(&mut ending);
            content.len()
        }
    };
    content.truncate(kept);
    Some(content)
}

fn spot_of(text_id: &str) -> Spot {
    let has = |words: &[&str]| words.iter().any(|word| text_id.contains(word));
    if has(&["argument", "partial_json", "input"]) {
        Spot::Argument
    } else if has(&["reason", "thinking", "thought"]) {
        Spot::Thinking
    } else {
        Spot::Text
    }
}

fn single_characters(api: Api, whole: &Value) -> Vec<Value> {
    // A signature must come once.
    let is_signed = gemini_parts(whole).iter().any(|part| part.get("thoughtSignature").is_some());
    let Some(piece) = codec(api).pieces_in(whole).pop().filter(|_| !is_signed) else { return vec![whole.clone()] };
    let text = whole.pointer(&piece.pointer).map(string).unwrap_or_default();
    let mut starts: Vec<_> = text.char_indices().map(|(at, _)| at).take(MOST_SINGLE_CHARACTERS).collect();
    starts.push(text.len());
    let with = |ends: &[usize]| {
        let mut data = whole.clone();
        data.pointer_mut(&piece.pointer).into_iter().for_each(|field| *field = text[ends[0]..ends[1]].into());
        data
    };
    starts.windows(2).map(with).collect()
}

fn in_two_blocks(block: &Value) -> Vec<Value> {
    match block["text"].as_str().and_then(|text| text.split_once(' ')) {
        Some((first, rest)) if !first.trim().is_empty() && !rest.trim().is_empty() => {
            [format!("{first} "), rest.to_owned()].map(|text| json!({ "type": "text", "text": text })).into()
        }
        _ => vec![block.clone()],
    }
}

fn change_arguments(value: &mut Value, change: &dyn Fn(&Value) -> String) {
    match value {
        Value::Array(all) => all.iter_mut().for_each(|item| change_arguments(item, change)),
        Value::Object(fields) => {
            for (key, field) in fields {
                match field.as_str().filter(|_| key == "arguments").and_then(|text| text.parse::<Value>().ok()) {
                    Some(given) => *field = change(&given).into(),
                    None => change_arguments(field, change),
                }
            }
        }
        _ => {}
    }
}

fn add_unknown_field(data: &mut Value) {
    if data.is_object() {
        data["added_later"] = json!({ "note": "a field of a later version" });
    }
}

fn gemini_parts(data: &Value) -> &[Value] {
    items(&data["candidates"][0]["content"]["parts"])
}

fn list<'a>(value: &'a mut Value, pointer: &str) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    value.pointer_mut(pointer).and_then(Value::as_array_mut).into_iter().flatten()
}

fn remove(value: &mut Value, key: &str) {
    value.as_object_mut().map(|fields| fields.remove(key));
}
