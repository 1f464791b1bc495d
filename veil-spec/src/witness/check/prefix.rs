//! The check that each request begins with the one before it, as a provider's cache demands.

use serde_json::Value;

use super::{Check, Need};
use crate::api::codec;
use crate::base::failure::{Failure, Outcome};
use crate::base::text::quote;
use crate::data::model::ModelRequest;

#[track_caller]
pub(crate) fn stable() -> Check {
    let check = Check::new("each model request begins with the one before it", 3, |evidence| {
        let requests: Vec<_> = evidence
            .some_exchanges()?
            .iter()
            .filter(|exchange| !exchange.aside)
            .map(|exchange| &exchange.request)
            .collect();
        if requests.len() < 2 {
            return Err(Failure::error("there is only one request, so this could not have failed").with(
                "hint",
                "have the model call a tool, or in Rust check `all_model_requests()` after a second chat",
            ));
        }
        requests
            .windows(2)
            .enumerate()
            .try_for_each(|(index, pair)| begins_with(&parts(pair[1]), &parts(pair[0]), index + 2))
    });
    check.needing([Need::OwnTexts])
}

fn begins_with(after: &[(String, String)], before: &[(String, String)], number: usize) -> Outcome {
    let Some(at) = (0..before.len()).find(|at| after.get(*at) != before.get(*at)) else { return Ok(()) };
    let (place, was) = &before[at];
    let now = after.get(at).map_or("", |(_, text)| text);
    let byte = was.bytes().zip(now.bytes()).take_while(|(a, b)| a == b).count();
    let around = |text: &str| quote(&text[text.floor_char_boundary(byte.saturating_sub(30))..]);
    Err(Failure::received(format!("request {number} breaks the cache at byte {byte} of `{place}`"))
        .with("it was", around(was))
        .with("it is now", if now.is_empty() { "gone".to_owned() } else { around(now) }))
}

/// The named parts of a request, in the order in which a model reads them.
fn parts(request: &ModelRequest) -> Vec<(String, String)> {
    let about = codec(request.api).about();
    let raw = |key: &str| request.wire.parts.iter().find(|(own, _)| *own == key).map_or("", |(_, raw)| raw);
    let mut parts = vec![("model".to_owned(), request.settings["model"].to_string())];
    parts.extend(about.tools_keys.iter().map(|key| ((*key).to_owned(), without_cache_marks(raw(key)))));
    parts.extend(about.system_keys.iter().map(|key| ((*key).to_owned(), as_read(raw(key)))));
    let entries = request.wire.context.oldest_first().into_iter().enumerate();
    parts.extend(entries.map(|(index, entry)| (format!("{}[{index}]", about.entries_key), as_read(entry))));
    parts
}

/// A model is shown a schema as it was written, so the order of its keys counts.
fn without_cache_marks(tools: &str) -> String {
    static MARK: std::sync::LazyLock<Option<regex::Regex>> = std::sync::LazyLock::new(|| {
        regex::Regex::new(r#",\s*"cache_control"\s*:\s*\{[^{}]*\}|"cache_control"\s*:\s*\{[^{}]*\}\s*,\s*"#).ok()
    });
    MARK.as_ref().map_or_else(|| tools.to_owned(), |mark| mark.replace_all(tools, "").into_owned())
}

/// Without what a provider drops before its model reads a message.
fn as_read(raw: &str) -> String {
    fn simplify(value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(simplify),
            Value::Object(fields) => {
                fields.retain(|key, _| key != "cache_control");
                fields.sort_keys();
                fields.values_mut().for_each(simplify);
            }
            _ => {}
        }
        // An agent turns a text into a block in order to mark it, and back again later.
        if let Some([block]) = value.as_array().map(Vec::as_slice)
            && block["type"] == "text"
        {
            *value = block["text"].clone();
        }
    }
    let Ok(mut value) = serde_json::from_str(raw) else { return raw.to_owned() };
    simplify(&mut value);
    value.to_string()
}
