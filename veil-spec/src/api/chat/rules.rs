//! The requests that OpenAI Chat Completions refuses.

use std::collections::HashMap;

use serde_json::Value;

use crate::api::blocks::{items, kind_of, string};
use crate::api::past::Past;
use crate::api::rules::{Checked, Rule, is_foreign_block};
use crate::api::{Asked, openai};
use crate::data::model::{Api, ProviderError, ToolKind};

static CALL_HAS_RESULT: Rule =
    Rule { name: "call-has-result", source: "github.com/BloomLabsInc/genkit-plugins/issues/225" };
static RESULT_HAS_CALL: Rule =
    Rule { name: "result-has-call", source: "github.com/FoundationAgents/OpenManus/issues/744" };
static FIELD_TYPE: Rule = Rule { name: "field-type", source: "github.com/openai/openai-python, src/openai/types/chat" };
static TOOL_FORM: Rule = Rule { name: "tool-form", source: "github.com/microsoft/semantic-kernel/issues/6825" };
static EMPTY_CALLS: Rule = Rule { name: "no-empty-list-of-calls", source: "github.com/openai/openai-node/pull/1341" };
static CHOICE_NEEDS_TOOLS: Rule = Rule { name: "choice-needs-tools", source: "github.com/dapr/dapr-agents/issues/248" };
static CALL_ID: Rule = Rule { name: "call-id", source: "github.com/pydantic/pydantic-ai/issues/4389" };
static REASONING: Rule = Rule { name: "reasoning-comes-back", source: "api-docs.deepseek.com/guides/thinking_mode" };

pub(super) fn check_tools(body: &Value) -> Checked {
    for (index, tool) in items(&body["tools"]).iter().enumerate() {
        let missing = |field: &str| {
            let place = format!("tools[{index}].{field}");
            TOOL_FORM.broken(&place, format!("Missing required parameter: '{place}'."))
        };
        match kind_of(tool) {
            "" => return missing("type"),
            kind @ ("function" | "custom") if !tool[kind].is_object() => return missing(kind),
            "function" => openai::check_function(&tool["function"], &format!("tools[{index}].function"))?,
            _ => {}
        }
    }
    for (index, function) in items(&body["functions"]).iter().enumerate() {
        openai::check_function(function, &format!("functions[{index}]"))?;
    }
    Ok(())
}

pub(super) fn check_request(asked: &Asked<'_>, past: &Past) -> Checked {
    let has_tools = asked.tools.iter().any(|tool| tool.kind != ToolKind::OlderFunction);
    if !asked.body["tool_choice"].is_null() && !has_tools {
        return CHOICE_NEEDS_TOOLS.broken("tool_choice", "'tool_choice' is only allowed when 'tools' are specified.");
    }
    let format = &asked.body["response_format"]["json_schema"];
    openai::check_strict(format, "schema", "response_format.json_schema.schema")?;
    let messages = asked.entries("messages");
    messages.iter().enumerate().try_for_each(|(index, message)| check_message(message, index, past))?;
    check_pairing(messages)
}

/// The results of a message's calls come directly after it.
fn check_pairing(messages: &[Value]) -> Checked {
    let mut start = 0;
    for turn in messages.chunk_by(|_, next| next["role"] == "tool") {
        let calls = items(&turn[0]["tool_calls"]);
        let mut is_answered: HashMap<_, _> = calls.iter().map(|call| (call["id"].as_str(), false)).collect();
        for (index, result) in (start..).zip(turn).filter(|(_, message)| message["role"] == "tool") {
            let id = result["tool_call_id"].as_str();
            let Some(is_answered) = is_answered.get_mut(&id).filter(|_| id.is_some()) else {
                let words = "Invalid parameter: messages with role 'tool' must be a response to a preceding message with 'tool_calls'.";
                return RESULT_HAS_CALL.broken(format!("messages[{index}]"), words);
            };
            *is_answered = true;
        }
        if let Some(call) = calls.iter().find(|call| !is_answered[&call["id"].as_str()]) {
            let words = "An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'.";
            return CALL_HAS_RESULT
                .broken(format!("messages[{start}]"), format!("{words} There is none for {}.", call["id"]));
        }
        start += turn.len();
    }
    Ok(())
}

fn check_message(message: &Value, index: usize, past: &Past) -> Checked {
    let place = |field: &str| format!("messages[{index}].{field}");
    let wrong_type = |place: String, wanted: &str| {
        let words = format!("Invalid type for '{place}': expected {wanted}.");
        FIELD_TYPE.answered_with(place, ProviderError::new(400, words).code("invalid_type"))
    };
    let content = &message["content"];
    let is_tool = message["role"] == "tool";
    let fits = |part: &Value| if is_tool { kind_of(part) == "text" } else { !is_foreign_block(Api::OpenAiChat, part) };
    let has_other_content =
        ["tool_calls", "function_call", "refusal", "audio"].iter().any(|key| !message[key].is_null());
    let may_be_null = (message["role"] == "assistant" && has_other_content) || message["role"] == "function";
    if !(content.is_string()
        || content.as_array().is_some_and(|parts| parts.iter().all(fits))
        || (content.is_null() && may_be_null))
    {
        return wrong_type(
            place("content"),
            if is_tool { "a string or text parts" } else { "a string or content parts" },
        );
    }
    if message["tool_calls"].as_array().is_some_and(Vec::is_empty) {
        let words = format!("Invalid '{}': empty array.", place("tool_calls"));
        return EMPTY_CALLS.answered_with(place("tool_calls"), ProviderError::new(400, words).code("empty_array"));
    }
    let calls = items(&message["tool_calls"]);
    for (at, call) in calls.iter().enumerate().filter(|(_, call)| call["custom"].is_null()) {
        let place = |field: &str| place(&format!("tool_calls[{at}].{field}"));
        if !call["function"]["arguments"].is_string() {
            return wrong_type(place("function.arguments"), "a string");
        }
        // An agent is not to blame for a name or an id that the model gave it.
        if past.get(&call["id"]).is_none() {
            openai::check_name(&call["function"]["name"], &place("function.name"))?;
            if string(&call["id"]).len() > 40 {
                return CALL_ID
                    .broken(place("id"), format!("Invalid '{}': string too long. The most is 40.", place("id")));
            }
        }
    }
    let scripted = calls.iter().find_map(|call| past.get(&call["id"])).filter(|served| served.is_scripted);
    match scripted.and_then(|served| served.whole["choices"][0]["message"].get("reasoning_content")) {
        Some(reasoning) if *reasoning != message["reasoning_content"] => REASONING.broken(
            place("reasoning_content"),
            "The `reasoning_content` in the thinking mode must be passed back to the API, unchanged.",
        ),
        _ => Ok(()),
    }
}
