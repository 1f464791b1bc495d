//! OpenAI Chat Completions.

mod rules;

use std::collections::{BTreeMap, HashMap};

use reqwest::Method;
use reqwest::header::HeaderMap;
use serde_json::{Value, json};

use super::blocks::{self, any_of, error_in, is_reasoning, items, kind_of, offered, string, text_of};
use super::past::Past;
use super::rules::Checked;
use super::stream::{INCOMPLETE, arrange, cut, event, grow, is_done, piece, unreadable};
use super::{About, Asked, Assembled, Codec, Envelope, Facts, Forced, Frames, Limits, Parsed, Piece, Purpose, openai};
use crate::base::field::merge;
use crate::data::config::Endpoint;
use crate::data::model::{Api, Finish, Message, ModelCall, ModelReply, OfferedTool, ProviderError, Role, ToolKind};
use crate::data::script::CallOrder;
use crate::os::sse::Event;

pub(super) struct Chat;

impl Codec for Chat {
    fn about(&self) -> &'static About {
        &About {
            api: Api::OpenAiChat,
            url_variables: openai::URL_VARIABLES,
            key_variables: openai::KEY_VARIABLES,
            entries_key: "messages",
            tools_keys: &["tools", "functions"],
            system_keys: &[],
            call_prefix: "call",
            cache_read_share: 1.0,
        }
    }

    fn purpose(&self, method: &Method, path: &str, _: &HeaderMap) -> Option<Purpose> {
        match *method {
            Method::POST if path.ends_with("/chat/completions") => Some(Purpose::Conversation),
            Method::POST if path.ends_with("/embeddings") => Some(Purpose::Embeddings),
            _ => openai::is_models_route(method, path).then_some(Purpose::Models),
        }
    }

    fn read_tools(&self, body: &Value) -> Vec<OfferedTool> {
        let function = |function: &Value, kind| OfferedTool { kind, ..offered(function, &function["parameters"]) };
        let tools = items(&body["tools"]).iter().map(|tool| match (tool.get("custom"), tool.get("function")) {
            (Some(custom), _) => function(custom, ToolKind::Freeform),
            (_, inner) => function(inner.unwrap_or(tool), ToolKind::Function),
        });
        let older = items(&body["functions"]).iter().map(|older| function(older, ToolKind::OlderFunction));
        tools.chain(older).collect()
    }

    fn check_tools(&self, body: &Value) -> Checked {
        rules::check_tools(body)
    }

    fn read_request(&self, asked: &Asked<'_>) -> Result<Parsed, String> {
        let entries = asked.body["messages"].as_array().ok_or("`messages` must be a list")?;
        let mut messages: Vec<Message> = Vec::new();
        for entry in entries {
            let mut message = read_message(entry)?;
            if entry["role"] == "function" {
                // The older form has no ids: a result answers the call just before it.
                message.call_id = messages.last().and_then(|last| Some(last.calls.first()?.id.clone()));
            }
            messages.push(message);
        }
        Ok(Parsed { messages, ..Parsed::default() })
    }

    fn check_request(&self, asked: &Asked<'_>, past: &Past) -> Checked {
        rules::check_request(asked, past)
    }

    fn forced_tool<'a>(&self, settings: &'a Value) -> Forced<'a> {
        openai::forced_tool(settings)
    }

    fn write_reply(&self, reply: &ModelReply, envelope: &Envelope<'_>) -> Result<Value, String> {
        let has_text = !reply.text.is_empty() || reply.calls.is_empty();
        let mut message = json!({ "role": "assistant", "content": has_text.then_some(&reply.text) });
        let mut natural_end = "stop";
        if let Some(call) = reply.calls.iter().find(|call| call.kind == ToolKind::OlderFunction) {
            if reply.calls.len() > 1 {
                return Err("the older `functions` form has one call to a reply".to_owned());
            }
            message["function_call"] = write_call(call)["function"].take();
            natural_end = "function_call";
        } else if !reply.calls.is_empty() {
            message["tool_calls"] = reply.calls.iter().map(write_call).collect();
            natural_end = "tool_calls";
        }
        if let Some(reasoning) = &reply.reasoning {
            message["reasoning_content"] = reasoning.as_str().into();
        }
        let finish_reason = match reply.finish {
            None => natural_end,
            Some(Finish::Stop) => "stop",
            Some(Finish::Length) => "length",
            Some(Finish::Filter) => "content_filter",
            Some(Finish::Refusal) => {
                message["refusal"] = message["content"].take();
                "stop"
            }
            Some(other) => return Err(format!("it has no finish reason `{other}`")),
        };
        let usage = reply.usage.map(|usage| {
            let mut counts = json!({
                "prompt_tokens": usage.input,
                "completion_tokens": usage.output,
                "total_tokens": usage.total(),
                "prompt_tokens_details": { "cached_tokens": usage.cached },
            });
            reply.cost.into_iter().for_each(|cost| counts["cost"] = cost.into());
            counts
        });
        Ok(json!({
            "id": format!("chatcmpl-{}", envelope.id),
            "object": "chat.completion",
            "created": openai::now(),
            "model": string(&envelope.settings["model"]),
            "choices": [{ "index": 0, "message": message, "finish_reason": finish_reason }],
            "usage": usage,
        }))
    }

    fn write_stream(&self, whole: &Value, envelope: &Envelope<'_>) -> Frames {
        let mut frame = json!({
            "id": whole["id"], "object": "chat.completion.chunk", "created": whole["created"],
            "model": whole["model"], "choices": [{ "index": 0, "delta": {}, "finish_reason": null }],
        });
        let mut chunk = |delta: Value| {
            frame["choices"][0]["delta"] = delta;
            event(&frame)
        };
        let message = &whole["choices"][0]["message"];
        let mut content = vec![chunk(json!({ "role": "assistant", "content": "" }))];
        for key in ["reasoning_content", "content", "refusal"] {
            let text = message[key].as_str().unwrap_or_default();
            content.extend(cut(text).into_iter().map(|piece| chunk(json!({ key: piece }))));
        }
        if message["function_call"].is_object() {
            let fragments = fragments(&json!({ "function": message["function_call"] })).into_iter();
            content.extend(fragments.map(|fragment| chunk(json!({ "function_call": fragment["function"] }))));
        }
        let calls = items(&message["tool_calls"]).iter().enumerate().map(|(index, call)| {
            let events = fragments(call).into_iter().map(|mut fragment| {
                fragment["index"] = if envelope.order == CallOrder::SameIndex { 0 } else { index }.into();
                chunk(json!({ "tool_calls": [fragment] }))
            });
            events.collect()
        });
        content.extend(arrange(calls.collect(), envelope.order));
        frame["choices"][0]["delta"] = json!({});
        frame["choices"][0]["finish_reason"] = whole["choices"][0]["finish_reason"].clone();
        let mut ending = vec![event(&frame)];
        if asks_for_usage(envelope.settings) {
            frame["choices"] = json!([]);
            frame["usage"] = whole["usage"].clone();
            ending.push(event(&frame));
        }
        ending.push(Event { name: String::new(), data: "[DONE]".to_owned() });
        Frames { content, ending }
    }

    fn write_error(&self, error: &ProviderError) -> Value {
        openai::write_error(error)
    }

    fn overflow(&self, tokens: u64, window: u64) -> ProviderError {
        openai::overflow(format!(
            "This model's maximum context length is {window} tokens. However, your messages resulted in {tokens} tokens."
        ))
    }

    fn answer_aside(&self, purpose: Purpose, path: &str, body: &Value, facts: &Facts<'_>) -> (u16, Value) {
        openai::answer_aside(purpose, path, body, facts)
    }

    fn route(&self, _: &str, _: bool) -> String {
        "/chat/completions".to_owned()
    }

    fn auth_headers(&self, endpoint: &Endpoint) -> Vec<(&'static str, String)> {
        openai::auth_headers(endpoint)
    }

    fn prepare_live(&self, body: &mut Value, limits: &Limits<'_>) {
        body["model"] = limits.model.into();
        let key = if body["max_tokens"].is_null() { "max_completion_tokens" } else { "max_tokens" };
        openai::lower(body, key, limits.max_reply_tokens);
        if body["stream"] == true {
            merge(body, json!({ "stream_options": { "include_usage": true } }));
        }
    }

    /// An agent that never asked for usage may choke on the chunk that has nothing else.
    fn is_unasked(&self, event: &Value, settings: &Value) -> bool {
        !asks_for_usage(settings)
            && event["usage"].is_object()
            && event["choices"].as_array().is_some_and(Vec::is_empty)
    }

    fn write_question(&self, model: &str, system: &str, user: &str) -> Value {
        let messages = json!([{ "role": "system", "content": system }, { "role": "user", "content": user }]);
        json!({ "model": model, "messages": messages })
    }

    fn read_reply(&self, whole: &Value) -> Result<ModelReply, String> {
        let choice = &whole["choices"][0];
        error_in(whole).or_else(|| error_in(choice)).map_or(Ok(()), Err)?;
        let message = Some(&choice["message"]).filter(|message| message.is_object());
        let message = message.ok_or("the reply has no `choices[0].message`")?;
        let Message { text, mut calls, reasoning, .. } = read_content(Role::Assistant, message);
        let finish = match string(&choice["finish_reason"]).to_lowercase().as_str() {
            "error" => return Err("the provider ended the reply with an error".to_owned()),
            _ if !text_of(&message["refusal"]).is_empty() => Some(Finish::Refusal),
            "" | "stop" | "tool_calls" | "function_call" | "eos" | "eos_token" | "end_turn" | "stop_sequence" => None,
            "length" | "model_length" => Some(Finish::Length),
            "content_filter" => Some(Finish::Filter),
            _ => Some(Finish::Other),
        };
        // A search by the provider shows only in what the reply cites.
        let cited: Vec<_> =
            items(&message["annotations"]).iter().filter(|note| kind_of(note) == "url_citation").collect();
        if !cited.is_empty() {
            calls.push(ModelCall::on_server("web_search", json!({}), json!(cited).to_string()));
        }
        let mut reply = ModelReply { text, calls, finish, ..ModelReply::default() };
        reply.reasoning = Some(reasoning).filter(|reasoning| !reasoning.is_empty());
        if items(&whole["choices"]).len() > 1 {
            reply.unread.push("the choices after the first".to_owned());
        }
        for call in items(&message["tool_calls"]).iter().filter(|call| any_of(call, &["function", "custom"]).is_null())
        {
            reply.unread.push(format!("a tool call of the type `{}`", kind_of(call)));
        }
        openai::read_usage(&whole["usage"], ["prompt_tokens", "completion_tokens"], &mut reply);
        Ok(reply)
    }

    fn pieces_in(&self, event: &Value) -> Vec<Piece> {
        let mut pieces = Vec::new();
        for (position, choice) in items(&event["choices"]).iter().enumerate() {
            let mut add = |name: String, path: String| {
                let text_id = format!("{} {name}", choice["index"]);
                pieces.extend(piece(event, text_id, format!("/choices/{position}/delta/{path}")));
            };
            for path in ["content", "refusal", "reasoning_content", "reasoning", "function_call/arguments"] {
                add(path.to_owned(), path.to_owned());
            }
            for (list, paths) in
                [("tool_calls", ["function/arguments", "custom/input"]), ("reasoning_details", ["text", "summary"])]
            {
                for (at, item) in items(&choice["delta"][list]).iter().enumerate() {
                    for path in paths {
                        add(format!("{list}/{}/{path}", item["index"]), format!("{list}/{at}/{path}"));
                    }
                }
            }
        }
        pieces
    }

    fn closes(&self, event: &Value) -> bool {
        is_done(event)
    }

    fn assemble(&self, events: &[Value]) -> Assembled {
        let mut choices: BTreeMap<u64, Choice> = BTreeMap::new();
        for choice in events.iter().flat_map(|event| items(&event["choices"])) {
            choices.entry(choice["index"].as_u64().unwrap_or(0)).or_default().add(choice);
        }
        let is_finished = choices.values().next().is_some_and(|first| first.finish_reason.is_string());
        let error =
            |event: &Value| unreadable(event).or_else(|| error_in(event)).or_else(|| error_in(&event["choices"][0]));
        let flaw = events.iter().find_map(error).or_else(|| (!is_finished).then(|| INCOMPLETE.to_owned()));
        let usage = events.iter().map(|event| &event["usage"]).rfind(|usage| usage.is_object());
        let choices: Value = choices.into_values().map(Choice::into_json).collect();
        Assembled { whole: json!({ "choices": choices, "usage": usage }), flaw }
    }

    fn keys_of(&self, whole: &Value, _: &Value) -> Vec<String> {
        items(&whole["choices"][0]["message"]["tool_calls"]).iter().map(|call| string(&call["id"])).collect()
    }
}

fn asks_for_usage(settings: &Value) -> bool {
    settings["stream_options"]["include_usage"] == true
}

fn read_message(message: &Value) -> Result<Message, String> {
    let role = match message["role"].as_str() {
        Some("system" | "developer") => Role::System,
        Some("user") => Role::User,
        Some("assistant") => Role::Assistant,
        Some("tool" | "function") => Role::Tool,
        _ => return Err(blocks::unknown_role(message)),
    };
    Ok(Message { call_id: message["tool_call_id"].as_str().map(str::to_owned), ..read_content(role, message) })
}

fn read_content(role: Role, message: &Value) -> Message {
    let mut read = blocks::message(role, &message["content"]);
    read.reasoning = text_of(any_of(message, &["reasoning_content", "reasoning"]));
    // Some providers have reasoning among the parts of the content.
    let (thoughts, prose): (Vec<_>, Vec<_>) = items(&message["content"]).iter().partition(|part| is_reasoning(part));
    if !thoughts.is_empty() {
        read.text = blocks::text_of_blocks(prose);
        read.reasoning.extend(thoughts.into_iter().map(|part| text_of(any_of(part, &["thinking", "text"]))));
    }
    if read.text.is_empty() {
        read.text = text_of(&message["refusal"]);
    }
    read.calls = items(&message["tool_calls"]).iter().map(read_call).collect();
    if message["function_call"].is_object() {
        let call = read_call(&json!({ "function": message["function_call"] }));
        read.calls.push(ModelCall { id: call.fingerprint(0), kind: ToolKind::OlderFunction, ..call });
    }
    read
}

fn read_call(call: &Value) -> ModelCall {
    let inner = any_of(call, &["custom", "function"]);
    let given = any_of(inner, &["arguments", "input"]);
    let kind = if call["custom"].is_object() { ToolKind::Freeform } else { ToolKind::Function };
    let arguments = given.as_str().filter(|_| kind == ToolKind::Function).map(ModelCall::parse_arguments);
    let arguments = arguments.unwrap_or_else(|| given.clone());
    ModelCall { id: string(&call["id"]), name: string(&inner["name"]), arguments, kind, ..ModelCall::default() }
}

fn write_call(call: &ModelCall) -> Value {
    let (kind, key) = if call.kind == ToolKind::Freeform { ("custom", "input") } else { ("function", "arguments") };
    json!({ "id": call.id, "type": kind, kind: { "name": call.name, key: call.argument_text() } })
}

/// A call with no arguments yet, and then their pieces.
fn fragments(call: &Value) -> Vec<Value> {
    let (kind, key) = if call["custom"].is_object() { ("custom", "input") } else { ("function", "arguments") };
    let mut opening = call.clone();
    opening[kind][key] = "".into();
    let pieces = cut(call[kind][key].as_str().unwrap_or_default()).into_iter();
    std::iter::once(opening).chain(pieces.map(|piece| json!({ kind: { key: piece } }))).collect()
}

/// One choice of a stream, so far.
#[derive(Default)]
struct Choice {
    message: serde_json::Map<String, Value>,
    calls: Vec<Value>,
    /// Where in `calls` the latest call of each index is.
    latest: HashMap<Option<u64>, usize>,
    finish_reason: Value,
}

impl Choice {
    fn add(&mut self, choice: &Value) {
        let deltas = choice["delta"].as_object().into_iter().flatten();
        for (key, delta) in deltas.filter(|(key, _)| !["role", "tool_calls"].contains(&key.as_str())) {
            let so_far = self.message.entry(key).or_insert(Value::Null);
            match delta.as_array().filter(|_| key == "content") {
                Some(parts) => grow(so_far, &parts.iter().map(|part| string(&part["text"])).collect::<String>().into()),
                None => grow(so_far, delta),
            }
        }
        for fragment in items(&choice["delta"]["tool_calls"]).iter().filter(|fragment| fragment.is_object()) {
            // Some servers give every call the same index, so a new id starts a new call.
            let is_same = |at: &&usize| string(&fragment["id"]).is_empty() || self.calls[**at]["id"] == fragment["id"];
            match self.latest.get(&fragment["index"].as_u64()).filter(is_same) {
                Some(at) => continue_call(&mut self.calls[*at], fragment),
                None => {
                    self.latest.insert(fragment["index"].as_u64(), self.calls.len());
                    self.calls.push(fragment.clone());
                }
            }
        }
        if choice["finish_reason"].as_str().is_some_and(|reason| !reason.is_empty()) {
            self.finish_reason = choice["finish_reason"].clone();
        }
    }

    fn into_json(mut self) -> Value {
        self.message.insert("tool_calls".to_owned(), self.calls.into());
        json!({ "message": self.message, "finish_reason": self.finish_reason })
    }
}

/// Some servers repeat the name in each fragment.
fn continue_call(call: &mut Value, fragment: &Value) {
    for (kind, key) in [("function", "arguments"), ("custom", "input")] {
        if fragment[kind].is_object() {
            let name = Some(&fragment[kind]["name"]).filter(|_| string(&call[kind]["name"]).is_empty());
            grow(call, &json!({ kind: { "name": name, key: fragment[kind][key] } }));
        }
    }
}
