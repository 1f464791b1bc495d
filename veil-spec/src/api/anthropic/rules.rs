//! The requests that Anthropic Messages refuses.

use std::collections::HashSet;

use serde_json::Value;

use super::LEAST_THINKING;
use crate::api::Asked;
use crate::api::blocks::{any_of, is_reasoning, items, kind_of, string};
use crate::api::past::Past;
use crate::api::rules::{Checked, Rule, each_schema, first_repeat, has_type, is_foreign_block, is_name, is_url};
use crate::data::model::Api;

static MAX_TOKENS: Rule = Rule {
    name: "max-tokens",
    source: "github.com/anthropics/anthropic-sdk-python, src/anthropic/types/message_create_params.py",
};
static TEMPERATURE: Rule =
    Rule { name: "temperature", source: "github.com/anthropics/anthropic-sdk-python/issues/893" };
static THINKING_BUDGET: Rule = Rule {
    name: "thinking-budget",
    source: "github.com/anthropics/anthropic-sdk-python, src/anthropic/types/thinking_config_enabled_param.py",
};
static FIELD_TYPE: Rule =
    Rule { name: "field-type", source: "github.com/anthropics/anthropic-sdk-python, src/anthropic/types" };
static BLOCK_TYPE: Rule = Rule { name: "block-type", source: "github.com/AstrBotDevs/AstrBot/pull/4444" };
static BARE_BASE64: Rule = Rule { name: "bare-base64", source: "github.com/felixarntz/ai-services/pull/19" };
static SYSTEM_APART: Rule = Rule { name: "system-prompt-apart", source: "github.com/sgl-project/sglang/pull/368" };
static TOOL_NAME: Rule = Rule { name: "tool-name", source: "github.com/home-assistant/core/issues/147760" };
static UNIQUE_TOOLS: Rule =
    Rule { name: "unique-tool-names", source: "github.com/anthropics/claude-code/issues/10687" };
static SCHEMA_ROOT: Rule = Rule { name: "schema-root", source: "github.com/Hmbown/Codewhale/issues/4329" };
static STRICT_SCHEMA: Rule = Rule {
    name: "strict-schema",
    source: "platform.claude.com/docs/en/build-with-claude/structured-outputs/schema-rules",
};
static EMPTY_TEXT: Rule = Rule { name: "no-empty-text", source: "github.com/anthropics/claude-code/issues/59812" };
static EMPTY_MESSAGE: Rule =
    Rule { name: "no-empty-message", source: "github.com/glowingjade/obsidian-smart-composer/pull/156" };
static UNIQUE_CALLS: Rule = Rule { name: "unique-ids", source: "github.com/trycua/cua/issues/524" };
static CALL_HAS_RESULT: Rule =
    Rule { name: "call-has-result", source: "platform.claude.com/docs/en/agents-and-tools/tool-use/handle-tool-calls" };
static RESULT_HAS_CALL: Rule =
    Rule { name: "result-has-call", source: "github.com/anthropics/claude-code/issues/65726" };
static REASONING: Rule = Rule {
    name: "reasoning-comes-back",
    source: "github.com/anthropics/anthropic-sdk-python, src/anthropic/types/thinking_block_param.py",
};

pub(super) fn check_tools(body: &Value) -> Checked {
    let tools = items(&body["tools"]);
    if let Some((index, _)) = first_repeat(tools.iter().map(|tool| &tool["name"]).enumerate()) {
        return UNIQUE_TOOLS.broken(format!("tools[{index}].name"), "Tool names must be unique.");
    }
    for (index, tool) in tools.iter().enumerate().filter(|(_, tool)| matches!(kind_of(tool), "" | "custom")) {
        let place = format!("tools[{index}].input_schema");
        let schema = &tool["input_schema"];
        if !is_name(&tool["name"], "_-", 128) {
            return TOOL_NAME
                .broken(format!("tools[{index}].name"), "String should match pattern '^[a-zA-Z0-9_-]{1,128}$'");
        } else if !any_of(schema, &["oneOf", "anyOf", "allOf"]).is_null() {
            return SCHEMA_ROOT.broken(place, "input_schema does not support oneOf, allOf, or anyOf at the top level");
        } else if schema["type"] != "object" {
            return FIELD_TYPE.broken(place, "Input should be a schema with the type 'object'");
        } else if tool["strict"] == true {
            check_strict(schema, &place)?;
        }
    }
    Ok(())
}

pub(super) fn check_request(asked: &Asked<'_>, past: &Past) -> Checked {
    check_limits(asked)?;
    check_strict(&asked.body["output_config"]["format"]["schema"], "output_config.format.schema")?;
    let messages = asked.entries("messages");
    check_filled(&asked.body["system"], messages)?;
    // The calls may be in the part that the server holds.
    if !asked.restored.unseen.is_empty() {
        return Ok(());
    }
    let turns = turns(messages);
    check_pairing(&turns)?;
    check_thinking(&turns, past)
}

fn check_limits(asked: &Asked<'_>) -> Checked {
    let Some(max_tokens) = asked.body["max_tokens"].as_u64() else {
        return MAX_TOKENS.broken("max_tokens", "Field required");
    };
    if asked.body["temperature"].as_f64().is_some_and(|temperature| !(0.0..=1.0).contains(&temperature)) {
        return TEMPERATURE.broken("temperature", "temperature: range: 0..1");
    }
    // Thinking between tool calls may have a budget for the whole turn.
    let mut betas = asked.headers.get_all("anthropic-beta").into_iter().filter_map(|beta| beta.to_str().ok());
    let ceiling = if betas.any(|beta| beta.contains("interleaved-thinking")) { u64::MAX } else { max_tokens };
    match asked.body["thinking"]["budget_tokens"].as_u64() {
        Some(budget) if !(LEAST_THINKING..ceiling).contains(&budget) => THINKING_BUDGET.broken(
            "thinking.budget_tokens",
            "It must be at least 1024, and `max_tokens` must be greater than `thinking.budget_tokens`.",
        ),
        _ => Ok(()),
    }
}

fn check_strict(root: &Value, top: &str) -> Checked {
    each_schema(root, top, 0, &mut |schema, place, _| {
        // A reference to a schema that this one is inside of.
        let referred =
            schema["$ref"].as_str().map(|target| format!("{top}{}.", target.replace('#', "").replace('/', ".")));
        let is_in_definitions = place.starts_with(&format!("{top}.$defs."));
        if referred.is_some_and(|referred| place.starts_with(&referred) && (is_in_definitions || schema["$ref"] == "#"))
        {
            STRICT_SCHEMA.broken(place, "A strict schema cannot be recursive.")
        } else if has_type(schema, "object") && schema["additionalProperties"] != false {
            STRICT_SCHEMA.broken(place, "For 'object' type, 'additionalProperties' must be explicitly set to false.")
        } else {
            Ok(())
        }
    })
}

fn check_filled(system: &Value, messages: &[Value]) -> Checked {
    let check_blocks = |content: &Value, place: &dyn Fn() -> String| {
        for (index, block) in items(content).iter().enumerate() {
            let place = |field: &str| format!("{}[{index}].{field}", place());
            match kind_of(block) {
                "text" if block["text"].as_str().is_none_or(str::is_empty) => {
                    return EMPTY_TEXT.broken(place("text"), "text content blocks must be non-empty");
                }
                "tool_use" if !block["input"].is_object() => {
                    return FIELD_TYPE.broken(place("input"), "Input should be a valid dictionary");
                }
                "tool_result" if !matches!(block["content"], Value::Null | Value::String(_) | Value::Array(_)) => {
                    return FIELD_TYPE.broken(place("content"), "Input should be a string or a list of blocks");
                }
                "tool_result" => {
                    for (at, inner) in items(&block["content"]).iter().enumerate() {
                        check_form(inner, &|field| place(&format!("content[{at}].{field}")))?;
                    }
                }
                _ => check_form(block, &place)?,
            }
        }
        Ok(())
    };
    check_blocks(system, &|| "system".to_owned())?;
    if messages.is_empty() {
        return EMPTY_MESSAGE.broken("messages", "at least one message is required");
    } else if messages[0]["role"] == "system" {
        return SYSTEM_APART
            .broken("messages[0]", "use the top-level 'system' parameter for the initial system prompt");
    }
    for (index, message) in messages.iter().enumerate() {
        let content = &message["content"];
        let place = || format!("messages[{index}].content");
        let may_be_empty = index + 1 == messages.len() && message["role"] == "assistant";
        if !content.is_string() && !content.is_array() {
            return FIELD_TYPE.broken(place(), "Input should be a string or a list of blocks");
        } else if (content == "" || content.as_array().is_some_and(Vec::is_empty)) && !may_be_empty {
            let words = "all messages must have non-empty content except for the optional final assistant message";
            return EMPTY_MESSAGE.broken(place(), words);
        }
        check_blocks(content, &place)?;
    }
    Ok(())
}

fn check_form(block: &Value, place: &dyn Fn(&str) -> String) -> Checked {
    if kind_of(block).is_empty() {
        FIELD_TYPE.broken(place("type"), "Field required")
    } else if is_foreign_block(Api::Anthropic, block) {
        let words = format!("Input tag '{}' does not match any of the expected tags", kind_of(block));
        BLOCK_TYPE.broken(place("type"), words)
    } else if kind_of(&block["source"]) == "base64" && is_url(&block["source"]["data"]) {
        BARE_BASE64.broken(place("source.data"), "invalid base64 data")
    } else {
        Ok(())
    }
}

/// Messages of one role in a row, which the API takes as one.
struct Turn<'a> {
    is_assistant: bool,
    /// Each block, with the index of its message. A content that is a text stands as one block.
    blocks: Vec<(usize, &'a Value)>,
}

fn turns(messages: &[Value]) -> Vec<Turn<'_>> {
    let mut turns: Vec<Turn<'_>> = Vec::new();
    for (index, message) in messages.iter().enumerate().filter(|(_, message)| message["role"] != "system") {
        let is_assistant = message["role"] == "assistant";
        let content = message["content"].as_array().map_or(std::slice::from_ref(&message["content"]), Vec::as_slice);
        let blocks = content.iter().map(|block| (index, block));
        match turns.last_mut().filter(|last| last.is_assistant == is_assistant) {
            Some(last) => last.blocks.extend(blocks),
            None => turns.push(Turn { is_assistant, blocks: blocks.collect() }),
        }
    }
    turns
}

impl<'a> Turn<'a> {
    fn of_type(&self, kind: &'static str) -> impl Iterator<Item = (usize, &'a Value)> {
        self.blocks.iter().copied().filter(move |(_, block)| kind_of(block) == kind)
    }
}

fn check_pairing(turns: &[Turn<'_>]) -> Checked {
    let calls = turns.iter().flat_map(|turn| turn.of_type("tool_use"));
    if let Some((index, id)) = first_repeat(calls.map(|(index, call)| (index, &call["id"]))) {
        return UNIQUE_CALLS.broken(format!("messages[{index}]"), format!("`tool_use` ids must be unique: {id}"));
    }
    for (position, turn) in turns.iter().enumerate() {
        let before = turns[..position].last().into_iter().flat_map(|before| before.of_type("tool_use"));
        let asked: HashSet<_> = before.map(|(_, call)| &call["id"]).collect();
        if let Some((index, result)) =
            turn.of_type("tool_result").find(|(_, result)| !asked.contains(&result["tool_use_id"]))
        {
            let words = format!("unexpected `tool_use_id` found in `tool_result` blocks: {}", result["tool_use_id"]);
            return RESULT_HAS_CALL.broken(format!("messages[{index}]"), words);
        }
        let next = turns.get(position + 1).into_iter().flat_map(|next| &next.blocks);
        let leading = next.take_while(|(_, block)| kind_of(block) == "tool_result");
        let answered: HashSet<_> = leading.map(|(_, result)| &result["tool_use_id"]).collect();
        if let Some((index, call)) = turn.of_type("tool_use").find(|(_, call)| !answered.contains(&call["id"])) {
            let words = format!(
                "`tool_use` ids were found without `tool_result` blocks immediately after: {}. Results come first in the next message.",
                call["id"]
            );
            return CALL_HAS_RESULT.broken(format!("messages[{index}]"), words);
        }
    }
    Ok(())
}

/// Thinking may be dropped once its loop of tool calls is over. Until then it comes back whole and in order.
fn check_thinking(turns: &[Turn<'_>], past: &Past) -> Checked {
    let gist = |block: &Value| ["type", "thinking", "signature", "data"].map(|key| string(&block[key]));
    let is_prompt = |turn: &Turn<'_>| !turn.is_assistant && turn.of_type("tool_result").next().is_none();
    let current = turns.iter().rposition(is_prompt).unwrap_or(0);
    let words = "`thinking` or `redacted_thinking` blocks cannot be modified or left out. They must remain as they were in the original response.";
    for (position, turn) in turns.iter().enumerate().filter(|(_, turn)| turn.is_assistant) {
        let thoughts = || turn.blocks.iter().filter(|(_, block)| is_reasoning(block));
        for (index, block) in thoughts() {
            let served = ["signature", "thinking"].into_iter().find_map(|key| past.get(&block[key]));
            if served.is_some_and(|served| !items(&served.whole["content"]).iter().any(|own| gist(own) == gist(block)))
            {
                return REASONING
                    .broken(format!("messages[{index}]"), format!("Invalid `signature` in `thinking` block. {words}"));
            }
        }
        let call = turn.of_type("tool_use").find_map(|(index, call)| Some((index, past.get(&call["id"])?)));
        if let Some((index, served)) = call.filter(|_| position > current) {
            let given = items(&served.whole["content"]);
            let wanted: Vec<_> = given.iter().filter(|block| is_reasoning(block)).map(gist).collect();
            let returned: Vec<_> = thoughts().map(|(_, block)| gist(block)).collect();
            let opens = |first: Option<&Value>| first.is_some_and(is_reasoning);
            let is_misplaced = opens(given.first()) && !opens(turn.blocks.first().map(|(_, block)| *block));
            if !returned.ends_with(&wanted) || is_misplaced {
                return REASONING.broken(format!("messages[{index}]"), words);
            }
        }
    }
    Ok(())
}
