//! The requests that OpenAI Responses refuses.

use std::collections::HashSet;

use serde_json::Value;

use super::{Turn, conversation_of, is_reference, served_item};
use crate::api::blocks::{any_of, items, kind_of, string};
use crate::api::past::Past;
use crate::api::rules::{Checked, Rule, first_repeat, is_foreign_block};
use crate::api::{Asked, openai};
use crate::data::model::{Api, ProviderError};

static ONE_HISTORY: Rule = Rule {
    name: "one-held-history",
    source: "github.com/openai/openai-python, src/openai/types/responses/response_create_params.py",
};
static FIELD_TYPE: Rule =
    Rule { name: "field-type", source: "github.com/openai/openai-python, src/openai/types/responses" };
static STORED_RESPONSE: Rule = Rule { name: "response-is-stored", source: "github.com/bigduu/Bamboo-agent/pull/513" };
static STORED_ITEM: Rule = Rule { name: "item-is-stored", source: "github.com/earendil-works/pi/issues/5059" };
static UNIQUE_ITEMS: Rule = Rule { name: "unique-ids", source: "github.com/vercel/ai/issues/7883" };
static CALL_HAS_RESULT: Rule = Rule { name: "call-has-result", source: "github.com/bytedance/trae-agent/issues/245" };
static RESULT_HAS_CALL: Rule = Rule { name: "result-has-call", source: "github.com/continuedev/continue/issues/10092" };
static REASONING: Rule = Rule { name: "reasoning-comes-back", source: "github.com/TanStack/ai/issues/1212" };
static REASONING_WHOLE: Rule = Rule {
    name: "reasoning-is-unchanged",
    source: "github.com/openai/openai-python, src/openai/types/responses/response_reasoning_item.py",
};
static REASONING_HAS_SUCCESSOR: Rule =
    Rule { name: "reasoning-has-its-successor", source: "github.com/vercel/ai/issues/7099" };

pub(super) fn check_tools(body: &Value) -> Checked {
    for (index, tool) in items(&body["tools"]).iter().enumerate() {
        let inner =
            items(&tool["tools"]).iter().enumerate().map(|(at, inner)| (format!("tools[{index}].tools[{at}]"), inner));
        for (place, tool) in
            inner.chain([(format!("tools[{index}]"), tool)]).filter(|(_, tool)| kind_of(tool) == "function")
        {
            openai::check_function(tool, &place)?;
        }
    }
    Ok(())
}

pub(super) fn check_request(asked: &Asked<'_>, past: &Past) -> Checked {
    let body = asked.body;
    openai::check_strict(&body["text"]["format"], "schema", "text.format.schema")?;
    check_parts(items(&body["input"]))?;
    check_stored(body, past)?;
    check_reasoning(asked, past)?;
    check_pairing(asked)
}

fn check_parts(input: &[Value]) -> Checked {
    for (index, item) in input.iter().enumerate() {
        let field = match kind_of(item) {
            "function_call_output" if !item["call_id"].is_string() => {
                return FIELD_TYPE.broken(format!("input[{index}].call_id"), "Missing required parameter: 'call_id'.");
            }
            "function_call_output" => "output",
            "" | "message" => "content",
            _ => continue,
        };
        if let Some(at) = items(&item[field]).iter().position(|part| is_foreign_block(Api::OpenAiResponses, part)) {
            let words =
                "Invalid value: a content part has a type such as 'input_text', 'input_image' or 'output_text'.";
            return FIELD_TYPE.broken(format!("input[{index}].{field}[{at}].type"), words);
        }
    }
    Ok(())
}

fn check_stored(body: &Value, past: &Past) -> Checked {
    let is_stored = |id: &Value| past.get(id).is_some_and(|served| served.settings["store"] != false);
    let previous = &body["previous_response_id"];
    if previous.is_string() && conversation_of(body).is_some() {
        return ONE_HISTORY
            .broken("conversation", "`previous_response_id` cannot be used together with `conversation`.");
    } else if previous.is_string() && !is_stored(previous) {
        let error = ProviderError::new(400, format!("Previous response with id '{}' not found.", string(previous)));
        return STORED_RESPONSE.answered_with("previous_response_id", error.code("previous_response_not_found"));
    }
    let input = items(&body["input"]);
    for (index, item) in input.iter().enumerate() {
        let is_bare_reasoning = kind_of(item) == "reasoning" && item["encrypted_content"].is_null();
        if (is_reference(item) || (is_bare_reasoning && past.get(&item["id"]).is_some())) && !is_stored(&item["id"]) {
            let words = format!(
                "Item with id '{}' not found. Items are not persisted when `store` is set to false.",
                string(&item["id"])
            );
            return STORED_ITEM.answered_with(format!("input[{index}]"), ProviderError::new(404, words));
        }
    }
    match first_repeat(input.iter().map(|item| &item["id"]).enumerate()) {
        Some((index, id)) => {
            UNIQUE_ITEMS.broken(format!("input[{index}].id"), format!("Duplicate item found with id {id}."))
        }
        None => Ok(()),
    }
}

/// The place of an entry of the whole conversation.
fn place(asked: &Asked<'_>, index: usize) -> String {
    index.checked_sub(asked.restored.held).map_or_else(|| "input".to_owned(), |own| format!("input[{own}]"))
}

/// An item that comes back with its id needs the reasoning that came before it, and that needs the item.
fn check_reasoning(asked: &Asked<'_>, past: &Past) -> Checked {
    let entries = asked.entries("input");
    let ids: HashSet<_> = entries.iter().filter_map(|item| item["id"].as_str()).collect();
    for (index, item) in entries.iter().enumerate().skip(asked.restored.held) {
        let Some(served) = past.get(&item["id"]) else { continue };
        let output = items(&served.whole["output"]);
        if kind_of(item) == "reasoning" {
            let sealed = &item["encrypted_content"];
            if !sealed.is_null() && served_item(served, item).is_some_and(|own| own["encrypted_content"] != *sealed) {
                let error = ProviderError::new(
                    400,
                    format!("The encrypted content for item {} could not be verified.", item["id"]),
                );
                return REASONING_WHOLE.answered_with(place(asked, index), error.code("invalid_encrypted_content"));
            }
            let had_successor = output.last().is_some_and(|last| kind_of(last) != "reasoning");
            if had_successor && !entries.get(index + 1).is_some_and(|next| Turn::default().add(next)) {
                let words = format!(
                    "Item {} of type 'reasoning' was provided without its required following item.",
                    item["id"]
                );
                return REASONING_HAS_SUCCESSOR.broken(place(asked, index), words);
            }
        } else if let Some(first) = output.first().filter(|first| kind_of(first) == "reasoning")
            && !ids.contains(first["id"].as_str().unwrap_or_default())
        {
            let words =
                format!("Item {} was provided without its required 'reasoning' item: {}.", item["id"], first["id"]);
            return REASONING.broken(place(asked, index), words);
        }
    }
    Ok(())
}

/// Models do put a message between a call and its output, so the two need not be neighbours.
fn check_pairing(asked: &Asked<'_>) -> Checked {
    let entries = asked.entries("input");
    let with_id = |end: &'static str| {
        let is_meant = move |item: &Value| kind_of(item).ends_with(end) && item["execution"] != "server";
        let meant = entries.iter().enumerate().filter(move |(_, item)| is_meant(item));
        meant.filter_map(move |(index, item)| {
            let id = if end == "_output" { any_of(item, &["call_id", "id"]) } else { &item["call_id"] };
            Some((index, item, id.as_str().or((end == "_output").then_some(""))?))
        })
    };
    let asked_for: HashSet<_> = with_id("_call").map(|(.., id)| id).collect();
    let answered: HashSet<_> = with_id("_output").map(|(.., id)| id).collect();
    for (index, item, id) in with_id("_call").chain(with_id("_output")) {
        let place = || place(asked, index);
        let is_mistyped = match kind_of(item) {
            "function_call" => !item["arguments"].is_string(),
            "function_call_output" => !item["output"].is_string() && !item["output"].is_array(),
            _ => false,
        };
        if is_mistyped {
            return FIELD_TYPE
                .broken(place(), "Invalid type: `arguments` is a string, and `output` a string or content parts.");
        } else if !answered.contains(id) {
            return CALL_HAS_RESULT.broken(place(), format!("No tool output found for function call {id}."));
        } else if !asked_for.contains(id) && asked.restored.unseen.is_empty() {
            return RESULT_HAS_CALL
                .broken(place(), format!("No tool call found for function call output with call_id {id}."));
        }
    }
    Ok(())
}
