//! From Codex's events to a trace.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::api::{items, string, text_of};
use crate::data::model::Usage;
use crate::data::trace::{Ending, Trace};

pub(in crate::agents) fn read(events: &[Value]) -> Trace {
    let mut trace = Trace { ending: Ending::Running, ..Trace::default() };
    let mut started = HashSet::new();
    for event in events {
        let item = &event["item"];
        match event["type"].as_str().unwrap_or_default() {
            "thread.started" => trace.session_id = event["thread_id"].as_str().map(str::to_owned),
            "turn.completed" if trace.ending != Ending::Failed => {
                (trace.ending, trace.usage) = (Ending::Finished, usage(&event["usage"]));
            }
            "turn.failed" => (trace.ending, trace.error) = (Ending::Failed, Some(string(&event["error"]["message"]))),
            "item.completed" if item["type"] == "agent_message" => trace.reply = string(&item["text"]),
            kind @ ("item.started" | "item.completed") => {
                for (index, (name, arguments, result)) in calls(item).into_iter().enumerate() {
                    let id = format!("{}.{index}", string(&item["id"]));
                    if started.insert(id.clone()) {
                        trace.tool_started(&id, name, arguments);
                        trace.reply.clear();
                    }
                    if kind == "item.completed" {
                        trace.tool_ended(id, result, has_failed(item));
                    }
                }
            }
            _ => {}
        }
    }
    trace
}

fn has_failed(item: &Value) -> bool {
    item["status"].as_str().is_some_and(|status| status != "completed")
        || item["exit_code"].as_i64().is_some_and(|code| code != 0)
}

/// The name, arguments and result of each call that an item stands for.
fn calls(item: &Value) -> Vec<(String, Value, String)> {
    let one = |name: &str, arguments, result| vec![(name.to_owned(), arguments, result)];
    match item["type"].as_str().unwrap_or_default() {
        "command_execution" => {
            let command = without_shell(string(&item["command"]));
            one("bash", json!({ "command": command }), string(&item["aggregated_output"]))
        }
        "file_change" => {
            let change = |change: &Value| {
                let name = if change["kind"] == "add" { "write_file" } else { "edit_file" };
                (name.to_owned(), json!({ "file_path": change["path"] }), string(&change["kind"]))
            };
            items(&item["changes"]).iter().map(change).collect()
        }
        "mcp_tool_call" => {
            let result = if item["error"].is_null() { &item["result"]["content"] } else { &item["error"]["message"] };
            one(&string(&item["tool"]), item["arguments"].clone(), text_of(result))
        }
        "collab_tool_call" => {
            let name = if item["tool"] == "spawn_agent" { "agent_spawn".to_owned() } else { string(&item["tool"]) };
            one(&name, json!({ "instruction": item["prompt"] }), item["agents_states"].to_string())
        }
        "web_search" => one("web_search", json!({ "query": item["query"] }), String::new()),
        _ => Vec::new(),
    }
}

/// Codex shows a command as `/bin/bash -lc '…'`.
fn without_shell(line: String) -> String {
    match shlex::split(&line).as_deref() {
        Some([_, flag, command]) if flag == "-lc" || flag == "-c" => command.clone(),
        _ => line,
    }
}

fn usage(counts: &Value) -> Option<Usage> {
    let usage = Usage::new(counts["input_tokens"].as_u64()?, counts["output_tokens"].as_u64()?);
    Some(usage.cached(counts["cached_input_tokens"].as_u64().unwrap_or(0)))
}
