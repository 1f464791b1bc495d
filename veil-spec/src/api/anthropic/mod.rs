//! Anthropic Messages.

mod rules;

use std::collections::{BTreeMap, HashMap};

use reqwest::Method;
use reqwest::header::HeaderMap;
use serde_json::{Value, json};

use super::Restored;
use super::blocks::{self, error_in, is_reasoning, items, kind_of, offered, string, text_of};
use super::past::Past;
use super::rules::Checked;
use super::stream::{INCOMPLETE, cut, event, grow, piece, unreadable};
use super::{About, Asked, Assembled, Codec, Envelope, Facts, Forced, Frames, Limits, Parsed, Piece, Purpose, openai};
use crate::base::field::merge;
use crate::base::text::text_or_json;
use crate::data::config::Endpoint;
use crate::data::model::{
    Api, Bill, Finish, Message, ModelCall, ModelReply, OfferedTool, ProviderError, Role, ToolKind, Usage,
};

const LEAST_THINKING: u64 = 1024;
/// How the types of the tools that the provider runs itself begin.
const SERVER_TOOLS: [&str; 4] = ["web_search", "web_fetch", "code_execution", "tool_search"];

pub(super) struct Anthropic;

impl Codec for Anthropic {
    fn about(&self) -> &'static About {
        &About {
            api: Api::Anthropic,
            url_variables: (&["ANTHROPIC_BASE_URL"], ""),
            key_variables: &["ANTHROPIC_API_KEY"],
            entries_key: "messages",
            tools_keys: &["tools"],
            system_keys: &["system"],
            call_prefix: "toolu",
            cache_read_share: 0.1,
        }
    }

    fn purpose(&self, method: &Method, path: &str, headers: &HeaderMap) -> Option<Purpose> {
        match *method {
            Method::POST if path.ends_with("/messages") => Some(Purpose::Conversation),
            Method::POST if path.ends_with("/count_tokens") => Some(Purpose::TokenCount),
            _ if headers.contains_key("anthropic-version") && openai::is_models_route(method, path) => {
                Some(Purpose::Models)
            }
            _ => None,
        }
    }

    /// A request that continues a thread has only the new turn's messages.
    fn restore(&self, body: &Value, past: &Past) -> Restored {
        let id = &body["thread"]["previous_message_id"];
        let Some(served) = past.get(id) else {
            let unseen = id.is_string().then(|| format!("what the server holds as {id}"));
            return Restored { unseen: Vec::from_iter(unseen), ..Restored::default() };
        };
        let mut entries = served.earlier_entries();
        entries.push(json!({ "role": "assistant", "content": served.whole["content"] }));
        let held = entries.len();
        entries.extend_from_slice(items(&body["messages"]));
        Restored { entries: Some(entries), held, unseen: Vec::from_iter(served.unread.clone()) }
    }

    fn read_tools(&self, body: &Value) -> Vec<OfferedTool> {
        let read = |tool: &Value| {
            let is_on_server = SERVER_TOOLS.iter().any(|start| kind_of(tool).starts_with(start));
            let kind = if is_on_server { ToolKind::OnServer } else { ToolKind::Function };
            OfferedTool { kind, ..offered(tool, &tool["input_schema"]) }
        };
        items(&body["tools"]).iter().map(read).collect()
    }

    fn check_tools(&self, body: &Value) -> Checked {
        rules::check_tools(body)
    }

    fn read_request(&self, asked: &Asked<'_>) -> Result<Parsed, String> {
        asked.body["messages"].as_array().ok_or("`messages` must be a list")?;
        let entries = asked.entries("messages");
        let system = Some(&asked.body["system"]).filter(|system| !system.is_null());
        let mut parsed = Parsed::default();
        parsed.messages.extend(system.map(|system| Message::new(Role::System, text_of(system))));
        entries.iter().try_for_each(|entry| read_entry(entry, &mut parsed.messages))?;
        Ok(parsed)
    }

    fn check_request(&self, asked: &Asked<'_>, past: &Past) -> Checked {
        rules::check_request(asked, past)
    }

    fn forced_tool<'a>(&self, settings: &'a Value) -> Forced<'a> {
        let choice = &settings["tool_choice"];
        match choice["name"].as_str() {
            Some(name) => Forced::Named(name),
            None if kind_of(choice) == "any" => Forced::Any,
            None if kind_of(choice) == "none" => Forced::Forbidden,
            None => Forced::None,
        }
    }

    fn write_reply(&self, reply: &ModelReply, envelope: &Envelope<'_>) -> Result<Value, String> {
        let mut content = Vec::new();
        if let Some(thinking) = &reply.reasoning {
            content
                .push(json!({ "type": "thinking", "thinking": thinking, "signature": format!("sig{}", envelope.id) }));
        }
        let (on_server, own): (Vec<_>, Vec<_>) = reply.calls.iter().partition(|call| call.kind == ToolKind::OnServer);
        for call in on_server {
            let id = format!("srv{}", call.id);
            content.push(json!({ "type": "server_tool_use", "id": id, "name": call.name, "input": call.arguments }));
            content.push(json!({ "type": format!("{}_tool_result", call.name), "tool_use_id": id, "content": [] }));
        }
        if !reply.text.is_empty() || (content.is_empty() && own.is_empty()) {
            content.push(json!({ "type": "text", "text": reply.text }));
        }
        let stop_reason = match reply.finish {
            None if !own.is_empty() => "tool_use",
            None | Some(Finish::Stop) => "end_turn",
            Some(Finish::Refusal | Finish::Filter) => "refusal",
            Some(Finish::Pause) => "pause_turn",
            Some(_) => "max_tokens",
        };
        let write =
            |call: &ModelCall| json!({ "type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments });
        content.extend(own.into_iter().map(write));
        let usage = reply.usage.unwrap_or_default();
        Ok(json!({
            "id": format!("msg_{}", envelope.id),
            "type": "message",
            "role": "assistant",
            "model": string(&envelope.settings["model"]),
            "content": content,
            "stop_reason": stop_reason,
            "stop_sequence": null,
            "usage": {
                "input_tokens": usage.input.saturating_sub(usage.cached),
                "cache_creation_input_tokens": 0,
                "cache_read_input_tokens": usage.cached,
                "output_tokens": usage.output,
            },
        }))
    }

    /// Blocks always come one after another here, whatever order was asked for.
    fn write_stream(&self, whole: &Value, _: &Envelope<'_>) -> Frames {
        let mut opening = whole.clone();
        let first_token = whole["usage"]["output_tokens"].as_u64().unwrap_or(0).min(1);
        merge(&mut opening, json!({ "content": [], "stop_reason": null, "usage": { "output_tokens": first_token } }));
        let mut content = vec![event(&json!({ "type": "message_start", "message": opening }))];
        for (index, block) in items(&whole["content"]).iter().enumerate() {
            let (start, deltas) = take_apart(block);
            content.push(event(&json!({ "type": "content_block_start", "index": index, "content_block": start })));
            let wrap = |delta| event(&json!({ "type": "content_block_delta", "index": index, "delta": delta }));
            content.extend(deltas.into_iter().map(wrap));
            content.push(event(&json!({ "type": "content_block_stop", "index": index })));
        }
        let mut ending = Vec::from_iter(content.pop());
        let delta = json!({ "stop_reason": whole["stop_reason"], "stop_sequence": null });
        ending.push(event(&json!({ "type": "message_delta", "delta": delta, "usage": whole["usage"] })));
        ending.push(event(&json!({ "type": "message_stop" })));
        Frames { content, ending }
    }

    /// This API has no code beside an error's type, so a code takes the type's place.
    fn write_error(&self, error: &ProviderError) -> Value {
        let kind = error.code.as_deref().unwrap_or(match error.status {
            401 => "authentication_error",
            403 => "permission_error",
            404 => "not_found_error",
            413 => "request_too_large",
            429 => "rate_limit_error",
            529 => "overloaded_error",
            500.. => "api_error",
            _ => "invalid_request_error",
        });
        let dotted = error.place.as_ref().map(|place| format!("{}: ", place.replace('[', ".").replace(']', "")));
        json!({ "type": "error", "error": { "type": kind, "message": dotted.unwrap_or_default() + &error.message } })
    }

    fn overflow(&self, tokens: u64, window: u64) -> ProviderError {
        ProviderError::new(400, format!("prompt is too long: {tokens} tokens > {window} maximum"))
    }

    fn answer_aside(&self, purpose: Purpose, path: &str, _: &Value, facts: &Facts<'_>) -> (u16, Value) {
        let model = |id: &str| {
            json!({
                "id": id, "type": "model", "display_name": id, "created_at": "2025-01-01T00:00:00Z",
                "lifecycle": "active", "max_input_tokens": facts.context_window,
            })
        };
        let answer = match (purpose, path.split_once("/models/")) {
            (Purpose::Models, Some((_, id))) => model(id),
            (Purpose::Models, None) => json!({
                "data": facts.models.iter().map(|id| model(id)).collect::<Value>(),
                "has_more": false, "first_id": facts.models.first(), "last_id": facts.models.last(),
            }),
            _ => json!({ "input_tokens": facts.tokens }),
        };
        (200, answer)
    }

    /// Anthropic's own clients leave `/v1` out of the base URL, and most people put it in.
    fn root(&self, base: &str) -> String {
        format!("{}/v1", base.trim_end_matches("/v1"))
    }

    fn route(&self, _: &str, _: bool) -> String {
        "/messages".to_owned()
    }

    fn auth_headers(&self, endpoint: &Endpoint) -> Vec<(&'static str, String)> {
        let key = endpoint.key.clone().map(|key| ("x-api-key", key));
        key.into_iter().chain([("anthropic-version", "2023-06-01".to_owned())]).collect()
    }

    fn prepare_live(&self, body: &mut Value, limits: &Limits<'_>) {
        body["model"] = limits.model.into();
        // The budget for thinking has a floor, and must stay below the limit.
        let thinks = body["thinking"]["budget_tokens"].is_u64();
        let cap = limits.max_reply_tokens.map(|cap| if thinks { cap.max(LEAST_THINKING + 1) } else { cap });
        openai::lower(body, "max_tokens", cap);
        if thinks {
            openai::lower(&mut body["thinking"], "budget_tokens", cap.map(|cap| cap - 1));
        }
    }

    fn write_question(&self, model: &str, system: &str, user: &str) -> Value {
        json!({ "model": model, "max_tokens": 4096, "system": system, "messages": [{ "role": "user", "content": user }] })
    }

    fn read_reply(&self, whole: &Value) -> Result<ModelReply, String> {
        error_in(whole).map_or(Ok(()), Err)?;
        let blocks = whole["content"].as_array().ok_or("the reply has no `content`")?;
        let usage = &whole["usage"];
        let count = |key: &str| usage[key].as_u64().unwrap_or(0);
        let cached = count("cache_read_input_tokens");
        let cache_writes = count("cache_creation_input_tokens");
        let input = count("input_tokens").saturating_add(cache_writes).saturating_add(cached);
        let long_cache_writes = usage["cache_creation"]["ephemeral_1h_input_tokens"].as_u64().unwrap_or(0);
        let is_read = |block: &Value| kind_of(block) == "text" || is_reasoning(block) || is_about_a_call(block);
        let unread = blocks.iter().filter(|block| !is_read(block));
        let mut reply = ModelReply {
            text: blocks::text_of_blocks(of_type(blocks, "text")),
            calls: read_calls(blocks),
            reasoning: Some(thinking_in(blocks)).filter(|thinking| !thinking.is_empty()),
            finish: match whole["stop_reason"].as_str().unwrap_or_default() {
                "" | "end_turn" | "tool_use" | "stop_sequence" => None,
                "max_tokens" | "model_context_window_exceeded" => Some(Finish::Length),
                "refusal" => Some(Finish::Refusal),
                "pause_turn" => Some(Finish::Pause),
                _ => Some(Finish::Other),
            },
            usage: usage["output_tokens"].as_u64().map(|output| Usage::new(input, output).cached(cached)),
            bill: Bill { cache_writes, long_cache_writes, ..Bill::default() },
            unread: unread.map(|block| format!("a block of the type `{}`", kind_of(block))).collect(),
            cost: None,
        };
        openai::read_cost(usage, &mut reply);
        Ok(reply)
    }

    fn pieces_in(&self, event: &Value) -> Vec<Piece> {
        let at = |key| piece(event, format!("{} {key}", event["index"]), format!("/delta/{key}"));
        ["text", "thinking", "partial_json"].into_iter().filter_map(at).collect()
    }

    fn closes(&self, event: &Value) -> bool {
        kind_of(event) == "message_stop"
    }

    fn assemble(&self, events: &[Value]) -> Assembled {
        let mut blocks: BTreeMap<Option<u64>, Value> = BTreeMap::new();
        let mut whole = json!({ "usage": {} });
        for event in events {
            // Counts are cumulative: a later one replaces an earlier one.
            let counts =
                [&event["message"]["usage"], &event["usage"]].into_iter().filter_map(Value::as_object).flatten();
            for (key, count) in counts.filter(|(_, count)| !count.is_null()) {
                whole["usage"][key] = count.clone();
            }
            let index = event["index"].as_u64();
            match (kind_of(event), blocks.get_mut(&index)) {
                ("content_block_start", _) if event["content_block"].is_object() => {
                    blocks.insert(index, event["content_block"].clone());
                }
                ("content_block_delta", Some(block)) => {
                    for (key, delta) in
                        event["delta"].as_object().into_iter().flatten().filter(|(key, _)| *key != "type")
                    {
                        grow(&mut block[key], delta);
                    }
                }
                ("message_delta", _) if event["delta"]["stop_reason"].is_string() => {
                    whole["stop_reason"] = event["delta"]["stop_reason"].clone();
                }
                _ => {}
            }
        }
        for block in blocks.values_mut() {
            if let Some(input) = block["partial_json"].take().as_str().filter(|input| !input.is_empty()) {
                block["input"] = ModelCall::parse_arguments(input);
            }
        }
        whole["content"] = blocks.into_values().collect();
        let error = events.iter().find_map(|event| unreadable(event).or_else(|| error_in(event)));
        let flaw = error.or_else(|| (!events.iter().any(|event| self.closes(event))).then(|| INCOMPLETE.to_owned()));
        Assembled { whole, flaw }
    }

    fn keys_of(&self, whole: &Value, _: &Value) -> Vec<String> {
        let keys = items(&whole["content"])
            .iter()
            .flat_map(|block| ["id", "signature", "thinking", "data"].map(|key| &block[key]));
        keys.chain([&whole["id"]]).map(string).collect()
    }
}

/// Each tool result in an entry becomes a message of its own, as in the other APIs.
fn read_entry(entry: &Value, messages: &mut Vec<Message>) -> Result<(), String> {
    let role = match entry["role"].as_str() {
        Some("system") => Role::System,
        Some("user") => Role::User,
        Some("assistant") => Role::Assistant,
        _ => return Err(blocks::unknown_role(entry)),
    };
    let Some(blocks) = entry["content"].as_array() else {
        messages.push(Message::new(role, text_of(&entry["content"])));
        return Ok(());
    };
    messages.extend(of_type(blocks, "tool_result").map(|result| Message {
        call_id: Some(string(&result["tool_use_id"])),
        is_error: Some(result["is_error"] == true),
        ..blocks::message(Role::Tool, &result["content"])
    }));
    let prose = blocks.iter().filter(|block| !is_reasoning(block) && !is_about_a_call(block));
    let message = Message {
        calls: read_calls(blocks),
        reasoning: thinking_in(blocks),
        attachments: blocks.iter().filter_map(blocks::attachment).collect(),
        ..Message::new(role, blocks::text_of_blocks(prose))
    };
    if role == Role::Assistant || !message.text.is_empty() {
        messages.push(message);
    }
    Ok(())
}

fn of_type<'a>(blocks: &'a [Value], kind: &'a str) -> impl Iterator<Item = &'a Value> {
    blocks.iter().filter(move |block| kind_of(block) == kind)
}

fn is_about_a_call(block: &Value) -> bool {
    kind_of(block).ends_with("tool_use") || kind_of(block).ends_with("tool_result")
}

fn thinking_in(blocks: &[Value]) -> String {
    of_type(blocks, "thinking").map(|block| string(&block["thinking"])).collect::<Vec<_>>().join("\n")
}

fn read_calls(blocks: &[Value]) -> Vec<ModelCall> {
    let results: HashMap<_, _> =
        blocks.iter().filter_map(|block| Some((block["tool_use_id"].as_str()?, block))).collect();
    let read = |block: &Value| {
        let id = string(&block["id"]);
        let name = string(&block["name"]);
        if kind_of(block) == "tool_use" {
            return ModelCall { id, name, arguments: block["input"].clone(), ..ModelCall::default() };
        }
        let result = results.get(id.as_str()).map(|result| result["content"].to_string()).unwrap_or_default();
        ModelCall { id, ..ModelCall::on_server(name, block["input"].clone(), result) }
    };
    blocks.iter().filter(|block| kind_of(block).ends_with("tool_use")).map(read).collect()
}

/// A block as a stream starts it, and the deltas that fill it.
fn take_apart(block: &Value) -> (Value, Vec<Value>) {
    let deltas = |kind: &str, key: &str, whole: &Value| -> Vec<Value> {
        cut(&text_of(whole)).into_iter().map(|piece| json!({ "type": kind, key: piece })).collect()
    };
    let (empty, deltas) = match kind_of(block) {
        "text" => (json!({ "text": "" }), deltas("text_delta", "text", &block["text"])),
        "thinking" => {
            let mut deltas = deltas("thinking_delta", "thinking", &block["thinking"]);
            deltas.push(json!({ "type": "signature_delta", "signature": block["signature"] }));
            (json!({ "thinking": "", "signature": "" }), deltas)
        }
        "tool_use" | "server_tool_use" => {
            let input = text_or_json(&block["input"]);
            (json!({ "input": {} }), deltas("input_json_delta", "partial_json", &input.into()))
        }
        _ => (json!({}), Vec::new()),
    };
    let mut start = block.clone();
    empty.as_object().into_iter().flatten().for_each(|(key, empty)| start[key] = empty.clone());
    (start, deltas)
}
