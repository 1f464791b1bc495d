//! What OpenAI's two APIs share: keys, errors, the rules for tools, and the routes beside a conversation.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::blocks::{items, string};
use super::embedding::embed;
use super::rules::{Checked, Rule, each_schema, has_type, is_name};
use super::{Facts, Forced, Purpose};
use crate::base::text::random;
use crate::data::config::Endpoint;
use crate::data::model::{Bill, ModelReply, ProviderError, Usage};

pub(super) const URL_VARIABLES: (&[&str], &str) = (&["OPENAI_BASE_URL", "OPENAI_API_BASE"], "/v1");
pub(super) const KEY_VARIABLES: &[&str] = &["OPENAI_API_KEY"];

static TOOL_NAME: Rule = Rule {
    name: "tool-name",
    source: "github.com/openai/openai-python, src/openai/types/shared_params/function_definition.py",
};
static ARRAY_ITEMS: Rule = Rule { name: "array-schema-has-items", source: "github.com/sigoden/aichat/pull/1049" };
static STRICT_SCHEMA: Rule =
    Rule { name: "strict-schema", source: "developers.openai.com/api/docs/guides/structured-outputs" };

pub(super) fn auth_headers(endpoint: &Endpoint) -> Vec<(&'static str, String)> {
    let is_azure =
        ["api-version=", ".azure.com", "/openai/deployments/"].iter().any(|sign| endpoint.base_url.contains(sign));
    let headers = |key: &String| [("authorization", format!("Bearer {key}")), ("api-key", key.clone())];
    endpoint.key.iter().flat_map(headers).filter(|(name, _)| is_azure || *name != "api-key").collect()
}

pub(super) fn write_error(error: &ProviderError) -> Value {
    let kind = match error.status {
        429 => "rate_limit_error",
        500.. => "server_error",
        _ => "invalid_request_error",
    };
    json!({ "error": { "message": error.message, "type": kind, "param": error.place, "code": error.code } })
}

pub(super) fn overflow(words: String) -> ProviderError {
    ProviderError::new(400, words).code("context_length_exceeded")
}

pub(super) fn forced_tool(settings: &Value) -> Forced<'_> {
    let choice = settings.get("tool_choice").unwrap_or(&settings["function_call"]);
    match choice["function"]["name"].as_str().or(choice["name"].as_str()) {
        Some(name) => Forced::Named(name),
        None if choice == "required" => Forced::Any,
        None if choice == "none" => Forced::Forbidden,
        None => Forced::None,
    }
}

/// `keys` are those of the input and of the output. The details of each are under that key and `_details`.
pub(super) fn read_usage(usage: &Value, [input_key, output_key]: [&str; 2], reply: &mut ModelReply) {
    let Some((input, output)) = usage[input_key].as_u64().zip(usage[output_key].as_u64()) else { return };
    let details = &usage[format!("{input_key}_details")];
    let cached = details["cached_tokens"].as_u64().or(usage["prompt_cache_hit_tokens"].as_u64());
    // Some providers count reasoning in the total alone.
    let unlisted = usage["total_tokens"].as_u64().unwrap_or(0).saturating_sub(input.saturating_add(output));
    reply.usage = Some(Usage::new(input, output.saturating_add(unlisted)).cached(cached.unwrap_or(0)));
    reply.bill =
        Bill { unlisted, cache_writes: details["cache_write_tokens"].as_u64().unwrap_or(0), ..Bill::default() };
    read_cost(usage, reply);
}

/// On the customer's own key, a gateway's `cost` is only its fee.
pub(super) fn read_cost(usage: &Value, reply: &mut ModelReply) {
    if usage["is_byok"] == true {
        reply.bill.fee = usage["cost"].as_f64().unwrap_or(0.0);
        reply.cost = usage["cost_details"]["upstream_inference_cost"].as_f64();
    } else {
        reply.cost = usage["cost"].as_f64();
    }
}

/// Lowers a limit in a request to `cap`.
pub(super) fn lower(body: &mut Value, key: &str, cap: Option<u64>) {
    if let Some(cap) = cap {
        body[key] = body[key].as_u64().map_or(cap, |own| own.min(cap)).into();
    }
}

pub(super) fn check_name(name: &Value, place: &str) -> Checked {
    if is_name(name, "_-", 64) {
        return Ok(());
    }
    TOOL_NAME.broken(place, format!("Invalid '{place}': {name} does not match the pattern '^[a-zA-Z0-9_-]{{1,64}}$'."))
}

pub(super) fn check_function(function: &Value, place: &str) -> Checked {
    check_name(&function["name"], &format!("{place}.name"))?;
    let place = format!("{place}.parameters");
    each_schema(&function["parameters"], &place, 0, &mut |schema, place, _| {
        if has_type(schema, "array") && schema.get("items").is_none() {
            let words = format!("Invalid schema for function {}: array schema missing items.", function["name"]);
            return ARRAY_ITEMS
                .answered_with(place, ProviderError::new(400, words).code("invalid_function_parameters"));
        }
        Ok(())
    })?;
    check_strict(function, "parameters", &place)
}

/// `holder` has `strict`, and its schema under `key`.
pub(super) fn check_strict(holder: &Value, key: &str, place: &str) -> Checked {
    let root = &holder[key];
    if holder["strict"] != true || root.is_null() {
        return Ok(());
    }
    let refuse = |place: &str, cause: &str| {
        STRICT_SCHEMA.broken(place, format!("Invalid schema for {}: {cause}.", holder["name"]))
    };
    if root["type"] != "object" && root.get("$ref").is_none() {
        return refuse(place, "its root must have the type 'object'");
    }
    let mut properties = 0;
    let mut enum_values = 0;
    each_schema(root, place, 0, &mut |schema, place, depth| {
        let own = || schema["properties"].as_object().into_iter().flatten().map(|(name, _)| name);
        let required: std::collections::HashSet<_> =
            items(&schema["required"]).iter().filter_map(Value::as_str).collect();
        properties += own().count();
        enum_values += items(&schema["enum"]).len();
        if has_type(schema, "object") && schema["additionalProperties"] != false {
            refuse(place, "'additionalProperties' is required to be supplied and to be false")
        } else if let Some(name) = own().find(|name| !required.contains(name.as_str())) {
            refuse(place, &format!("'required' must list every property. Missing '{name}'"))
        } else if properties > 5_000 || enum_values > 1_000 || depth > 10 {
            refuse(place, "it has more than 5000 properties, 1000 enum values or 10 levels")
        } else {
            Ok(())
        }
    })
}

pub(super) fn answer_aside(purpose: Purpose, path: &str, body: &Value, facts: &Facts<'_>) -> (u16, Value) {
    let answer = match purpose {
        Purpose::Embeddings if items(&body["input"]).is_empty() && !body["input"].is_string() => {
            return (
                400,
                write_error(&ProviderError::new(400, "'input' must be a text, or a list that is not empty.")),
            );
        }
        Purpose::Embeddings => embeddings(body, facts.tokens),
        Purpose::Models => models(path, facts),
        Purpose::NewConversation => {
            json!({ "id": format!("conv_{}", random(16)), "object": "conversation", "created_at": now(), "metadata": {} })
        }
        _ => json!({ "object": "response.input_tokens", "input_tokens": facts.tokens }),
    };
    (200, answer)
}

fn embeddings(body: &Value, tokens: u64) -> Value {
    let is_one = body["input"].is_string() || body["input"][0].is_number();
    let inputs = if is_one { std::slice::from_ref(&body["input"]) } else { items(&body["input"]) };
    let usual = if string(&body["model"]).ends_with("-large") { 3072 } else { 1536 };
    let entry = |(index, input)| {
        let vector = embed(input, body["dimensions"].as_u64().unwrap_or(usual) as usize);
        let embedding = if body["encoding_format"] == "base64" {
            STANDARD.encode(vector.into_iter().flat_map(f32::to_le_bytes).collect::<Vec<_>>()).into()
        } else {
            Value::from(vector)
        };
        json!({ "object": "embedding", "index": index, "embedding": embedding })
    };
    let data: Value = inputs.iter().take(2048).enumerate().map(entry).collect();
    let usage = json!({ "prompt_tokens": tokens, "total_tokens": tokens });
    json!({ "object": "list", "model": string(&body["model"]), "data": data, "usage": usage })
}

/// With OpenRouter's fields too, so that a runtime has prices to compute its cost from.
fn models(path: &str, facts: &Facts<'_>) -> Value {
    let (input, output) = facts.prices;
    let pricing = json!({ "prompt": (input / 1e6).to_string(), "completion": (output / 1e6).to_string() });
    let model = |id: &str| {
        json!({
            "id": id, "object": "model", "created": 0, "owned_by": "veil-spec", "name": id,
            "context_length": facts.context_window, "pricing": pricing,
        })
    };
    match path.split_once("/models/") {
        Some((_, id)) => model(id),
        None => json!({ "object": "list", "data": facts.models.iter().map(|id| model(id)).collect::<Value>() }),
    }
}

pub(super) fn is_models_route(method: &reqwest::Method, path: &str) -> bool {
    method == reqwest::Method::GET && (path.ends_with("/models") || path.contains("/models/"))
}

pub(super) fn now() -> i64 {
    chrono::Utc::now().timestamp()
}
