//! From Claude Code's events to a trace.

use std::collections::HashSet;

use serde_json::Value;

use crate::api::{items, string, text_of};
use crate::data::model::Usage;
use crate::data::trace::{Ending, Trace};

pub(in crate::agents) fn read(events: &[Value]) -> Trace {
    let mut trace = Trace { ending: Ending::Running, ..Trace::default() };
    let mut refused: HashSet<_> = events.iter().flat_map(refusals).collect();
    // A call with a good result did run, whatever is said of it.
    for block in events.iter().flat_map(|event| items(&event["message"]["content"])) {
        if block["type"] == "tool_result" && block["is_error"] != true {
            refused.remove(block["tool_use_id"].as_str().unwrap_or_default());
        }
    }
    // A sub-agent's events share the stream, and are not this agent's.
    for event in events.iter().filter(|event| event["parent_tool_use_id"].is_null()) {
        if event["subtype"] == "init" {
            trace.session_id = event["session_id"].as_str().map(str::to_owned);
        }
        if event["type"] == "result" {
            read_result(event, &mut trace);
        }
        if event["type"] == "assistant" {
            trace.message_id = event["uuid"].as_str().map(str::to_owned);
        }
        if event["type"] == "stream_event" {
            read_piece(&event["event"], &mut trace);
        }
        for block in items(&event["message"]["content"]) {
            let id = block["id"].as_str().or(block["tool_use_id"].as_str()).unwrap_or_default();
            match (block["type"].as_str(), refused.contains(id)) {
                (Some("tool_use"), true) => trace.tool_denied(string(&block["name"])),
                (Some("tool_use"), false) => trace.tool_started(id, string(&block["name"]), block["input"].clone()),
                (Some("tool_result"), false) => {
                    trace.tool_ended(id, text_of(&block["content"]), block["is_error"] == true);
                }
                _ => {}
            }
        }
    }
    trace
}

/// The reply is the last block of text.
fn read_piece(event: &Value, trace: &mut Trace) {
    if event["content_block"]["type"] == "text" {
        trace.chunks = Some(Vec::new());
    }
    if let Some(text) = event["delta"]["text"].as_str() {
        trace.chunk_received(text);
    }
}

/// The ids of the calls that were rejected, or whose tool had been taken away.
fn refusals(event: &Value) -> impl Iterator<Item = &str> {
    let is_refused = |meta: &&Value| {
        meta["permission_decision"]["decision"] == "reject" || meta["call_ended"] == "target_unavailable"
    };
    let at_once = items(&event["tool_result_meta"]).iter().filter(is_refused).map(|meta| &meta["id"]);
    let at_the_end = items(&event["permission_denials"]).iter().map(|denial| &denial["tool_use_id"]);
    at_once.chain(at_the_end).filter_map(Value::as_str)
}

/// A sub-agent in the background makes for several results, of which the last counts.
fn read_result(result: &Value, trace: &mut Trace) {
    // Either of the two may say that all went well when it did not.
    if result["is_error"] == false && !string(&result["subtype"]).starts_with("error") {
        (trace.ending, trace.reply, trace.error) = (Ending::Finished, string(&result["result"]), None);
    } else {
        let said = [&result["result"], &result["errors"], &result["subtype"]].map(text_of);
        (trace.ending, trace.error) = (Ending::Failed, said.into_iter().find(|words| !words.is_empty()));
    }
    trace.cost = result["total_cost_usd"].as_f64();
    trace.usage = result["modelUsage"].as_object().map(|models| {
        let mut total = Usage::default();
        for model in models.values() {
            let count = |key: &str| model[key].as_u64().unwrap_or(0);
            let cached = count("cacheReadInputTokens");
            let input = count("inputTokens").saturating_add(count("cacheCreationInputTokens")).saturating_add(cached);
            total += Usage::new(input, count("outputTokens")).cached(cached);
        }
        total
    });
}
