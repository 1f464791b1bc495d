//! The requests that Google's Gemini API refuses.

use serde_json::Value;

use super::{CALL, DECLARATIONS, RESULT, SIGNATURE, first_call, keys_of_call, signature_of};
use crate::api::Asked;
use crate::api::blocks::{any_of, items, string};
use crate::api::past::Past;
use crate::api::rules::{Checked, Rule, each_schema, is_name, is_url};

static TOOL_NAME: Rule =
    Rule { name: "tool-name", source: "github.com/googleapis/python-genai, google/genai/types.py" };
static FIELD_TYPE: Rule =
    Rule { name: "field-type", source: "github.com/googleapis/python-genai, google/genai/types.py" };
static SCHEMA_KEYS: Rule = Rule { name: "schema-keys", source: "github.com/zed-industries/zed/issues/44875" };
static BARE_BASE64: Rule = Rule { name: "bare-base64", source: "github.com/danny-avila/LibreChat/issues/6593" };
static EMPTY_PARTS: Rule = Rule { name: "no-empty-message", source: "github.com/QuantumNous/new-api/issues/1060" };
static ENDS_WITH_USER: Rule = Rule { name: "ends-with-user", source: "github.com/crewAIInc/crewAI/pull/6973" };
static CALL_FOLLOWS_USER: Rule =
    Rule { name: "call-follows-user", source: "github.com/langchain-ai/langchain/issues/27799" };
static CALL_HAS_RESULT: Rule =
    Rule { name: "call-has-result", source: "github.com/google-gemini/gemini-cli/issues/3814" };
static RESULT_HAS_CALL: Rule =
    Rule { name: "result-has-call", source: "github.com/google-gemini/gemini-cli/issues/11814" };
static RESULT_NAME: Rule =
    Rule { name: "result-name", source: "github.com/googleapis/python-genai, google/genai/types.py" };
static REASONING: Rule =
    Rule { name: "reasoning-comes-back", source: "ai.google.dev/gemini-api/docs/thought-signatures" };

/// The fields of its `Schema`, each of which may also be in snake case. The last five are those that some endpoints take.
const SCHEMA_FIELDS: &str = "type format title description nullable enum default example pattern items minItems \
    maxItems properties required propertyOrdering minProperties maxProperties minimum maximum minLength maxLength anyOf \
    oneOf allOf not ref defs";

pub(super) fn check_tools(body: &Value) -> Checked {
    for (index, tool) in items(&body["tools"]).iter().enumerate() {
        for (at, function) in items(any_of(tool, DECLARATIONS)).iter().enumerate() {
            check_function(function, &format!("tools[{index}].functionDeclarations[{at}]"))?;
        }
    }
    Ok(())
}

pub(super) fn check_request(asked: &Asked<'_>, past: &Past) -> Checked {
    let contents = asked.entries("contents");
    if let Some(index) = contents.iter().position(|content| items(&content["parts"]).is_empty()) {
        return EMPTY_PARTS.broken(format!("contents[{index}].parts"), "contents.parts must not be empty.");
    }
    for (index, content) in contents.iter().enumerate() {
        for (at, part) in items(&content["parts"]).iter().enumerate() {
            let place = || format!("contents[{index}].parts[{at}]");
            if !part.is_object() || part["type"].is_string() {
                return FIELD_TYPE
                    .broken(place(), "Invalid JSON payload received. A part is an object with no `type`.");
            } else if is_url(&any_of(part, &["inlineData", "inline_data"])["data"]) {
                return BARE_BASE64.broken(place(), "Invalid value at 'inline_data.data', Base64 decoding failed.");
            }
        }
    }
    let turns = turns(contents);
    check_pairing(&turns, !asked.restored.unseen.is_empty())?;
    check_result_names(&turns)?;
    check_signatures(&turns, past)
}

fn is_schema_field(key: &str) -> bool {
    let key = key.replace('_', "");
    SCHEMA_FIELDS.split(' ').any(|field| field.eq_ignore_ascii_case(&key))
}

fn check_function(function: &Value, place: &str) -> Checked {
    let starts_well = string(&function["name"]).starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
    if !starts_well || !is_name(&function["name"], "_.:-", 128) {
        return TOOL_NAME.broken(format!("{place}.name"), format!("Invalid function name {}.", function["name"]));
    }
    each_schema(&function["parameters"], &format!("{place}.parameters"), 0, &mut |schema, place, _| match schema
        .as_object()
        .into_iter()
        .flatten()
        .find(|(key, _)| !is_schema_field(key))
    {
        Some((key, _)) => {
            SCHEMA_KEYS.broken(place, format!("Invalid JSON payload received. Unknown name \"{key}\" at '{place}'."))
        }
        None => Ok(()),
    })
}

/// One content of the user's, or the model's contents in a row.
struct Turn<'a> {
    /// Of its first content.
    index: usize,
    is_model: bool,
    parts: Vec<&'a Value>,
}

impl Turn<'_> {
    fn each(&self, keys: &[&str]) -> impl Iterator<Item = &Value> {
        self.parts.iter().map(|part| any_of(part, keys)).filter(|found| found.is_object())
    }

    fn count(&self, keys: &[&str]) -> usize {
        self.each(keys).count()
    }
}

fn turns(contents: &[Value]) -> Vec<Turn<'_>> {
    let mut turns: Vec<Turn<'_>> = Vec::new();
    for (index, content) in contents.iter().enumerate() {
        let is_model = content["role"] == "model";
        match turns.last_mut().filter(|last| last.is_model && is_model) {
            Some(last) => last.parts.extend(items(&content["parts"])),
            None => turns.push(Turn { index, is_model, parts: items(&content["parts"]).iter().collect() }),
        }
    }
    turns
}

/// `has_cache` says that the server holds the turns before these.
fn check_pairing(turns: &[Turn<'_>], has_cache: bool) -> Checked {
    for (position, turn) in turns.iter().enumerate() {
        let place = format!("contents[{}]", turn.index);
        let calls = turn.count(CALL);
        let is_first = position == 0 && !has_cache;
        let follows_no_call = is_first || turns[..position].last().is_some_and(|before| before.count(CALL) == 0);
        let is_mistyped = |part: &&Value| {
            let args = &any_of(part, CALL)["args"];
            let result = any_of(part, RESULT);
            !(args.is_null() || args.is_object()) || (result.is_object() && !result["response"].is_object())
        };
        if turn.parts.iter().any(is_mistyped) {
            return FIELD_TYPE.broken(place, "Invalid JSON payload received. `args` and `response` must be objects.");
        } else if calls > 0 && is_first {
            let words = "Please ensure that function call turn comes immediately after a user turn or after a function response turn.";
            return CALL_FOLLOWS_USER.broken(place, words);
        } else if calls > 0 && turns.get(position + 1).map(|next| next.count(RESULT)) != Some(calls) {
            let words = "Please ensure that the number of function response parts is equal to the number of function call parts of the function call turn.";
            return CALL_HAS_RESULT.broken(place, words);
        } else if turn.count(RESULT) > 0 && follows_no_call {
            let words = "Please ensure that function response turn comes immediately after a function call turn.";
            return RESULT_HAS_CALL.broken(place, words);
        }
    }
    match turns.last() {
        Some(last) if !last.is_model => Ok(()),
        last => {
            let place = last.map_or_else(|| "contents".to_owned(), |last| format!("contents[{}]", last.index));
            ENDS_WITH_USER.broken(place, "A request must end with a user turn.")
        }
    }
}

/// The model knows a result by its name, whatever its id is.
fn check_result_names(turns: &[Turn<'_>]) -> Checked {
    for (asked, answered) in turns.iter().zip(turns.iter().skip(1)) {
        for result in answered.each(RESULT).filter(|result| !string(&result["id"]).is_empty()) {
            let names = || asked.each(CALL).filter(|call| call["id"] == result["id"]).map(|call| &call["name"]);
            if let Some(name) = names().next().filter(|_| names().all(|name| *name != result["name"])) {
                let words = format!("The response to a call of {name} has the name {}.", result["name"]);
                return RESULT_NAME.broken(format!("contents[{}]", answered.index), words);
            }
        }
    }
    Ok(())
}

/// Since the user last spoke, the first call of each of the model's steps must have its signature.
fn check_signatures(turns: &[Turn<'_>], past: &Past) -> Checked {
    const SKIP: &str = "skip_thought_signature_validator";
    let is_prompt = |turn: &Turn<'_>| !turn.is_model && turn.count(RESULT) == 0;
    for turn in &turns[turns.iter().rposition(is_prompt).unwrap_or(0)..] {
        let Some(part) = first_call(turn.parts.iter().copied()) else { continue };
        let served = keys_of_call(part).iter().find_map(|key| past.get(key));
        let given = served
            .and_then(|served| signature_of(first_call(items(&served.whole["candidates"][0]["content"]["parts"]))?));
        let returned = signature_of(part);
        let is_waived = any_of(part, SIGNATURE) == SKIP || returned.as_deref() == Some(SKIP.as_bytes());
        if given.is_some() && returned != given && !is_waived {
            let words = match returned {
                None => "Function call is missing a thought_signature in functionCall parts.",
                Some(_) => "Corrupted thought signature.",
            };
            return REASONING.broken(format!("contents[{}]", turn.index), words);
        }
    }
    Ok(())
}
