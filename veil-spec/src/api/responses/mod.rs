//! OpenAI Responses.

mod rules;

use reqwest::Method;
use reqwest::header::HeaderMap;
use serde_json::{Value, json};

use super::blocks::{self, any_of, error_in, items, kind_of, offered, string, text_of};
use super::past::{Past, Served};
use super::rules::Checked;
use super::stream::{INCOMPLETE, arrange, cut, event, piece, unreadable};
use super::{
    About, Asked, Assembled, Codec, Envelope, Facts, Forced, Frames, Limits, Parsed, Piece, Purpose, Restored, openai,
};
use crate::base::field::merge;
use crate::data::config::Endpoint;
use crate::data::model::{Api, Finish, Message, ModelCall, ModelReply, OfferedTool, ProviderError, Role, ToolKind};
use crate::os::sse::Event;

/// The built-in tools that the agent runs. The provider runs the others.
const RUN_BY_AGENT: [&str; 4] = ["shell", "local_shell", "apply_patch", "computer"];

pub(super) struct Responses;

impl Codec for Responses {
    fn about(&self) -> &'static About {
        &About {
            api: Api::OpenAiResponses,
            url_variables: openai::URL_VARIABLES,
            key_variables: openai::KEY_VARIABLES,
            entries_key: "input",
            tools_keys: &["tools"],
            system_keys: &["instructions"],
            call_prefix: "call",
            cache_read_share: 1.0,
        }
    }

    fn purpose(&self, method: &Method, path: &str, _: &HeaderMap) -> Option<Purpose> {
        let routes = [
            ("/responses", Purpose::Conversation),
            ("/responses/input_tokens", Purpose::TokenCount),
            ("/conversations", Purpose::NewConversation),
        ];
        routes.into_iter().find(|(end, _)| method == Method::POST && path.ends_with(end)).map(|(_, purpose)| purpose)
    }

    fn restore(&self, body: &Value, past: &Past) -> Restored {
        let mut restored = Restored::default();
        let mut entries = Vec::new();
        let previous = Some(&body["previous_response_id"]).filter(|id| id.is_string());
        if let Some(id) = previous.or(conversation_of(body)) {
            match past.get(id) {
                Some(served) => {
                    entries = served.earlier_entries();
                    entries.extend_from_slice(items(&served.whole["output"]));
                    restored.unseen.extend(served.unread.clone());
                }
                None => restored.unseen.push(format!("what the server holds as {id}")),
            }
        }
        if body["prompt"].is_object() {
            restored.unseen.push(format!("the stored prompt {}", body["prompt"]["id"]));
        }
        restored.held = entries.len();
        if body["input"].is_string() {
            entries.push(json!({ "role": "user", "content": body["input"] }));
        } else if restored.held == 0 && !items(&body["input"]).iter().any(is_reference) {
            return restored;
        }
        for item in items(&body["input"]) {
            let referred =
                past.get(&item["id"]).filter(|_| is_reference(item)).and_then(|served| served_item(served, item));
            entries.push(referred.unwrap_or(item).clone());
        }
        Restored { entries: Some(entries), ..restored }
    }

    fn read_tools(&self, body: &Value) -> Vec<OfferedTool> {
        read_tools(&body["tools"])
    }

    fn check_tools(&self, body: &Value) -> Checked {
        rules::check_tools(body)
    }

    fn read_request(&self, asked: &Asked<'_>) -> Result<Parsed, String> {
        let body = asked.body;
        let is_held = !any_of(body, &["prompt", "previous_response_id", "conversation"]).is_null();
        if !(body["input"].is_string() || body["input"].is_array() || (body["input"].is_null() && is_held)) {
            return Err("`input` must be a text or a list".to_owned());
        }
        let messages = Vec::from_iter(body["instructions"].as_str().map(|text| Message::new(Role::System, text)));
        let mut parsed = Parsed { messages, ..Parsed::default() };
        let mut turn = Turn::default();
        for item in asked.entries("input") {
            if !turn.add(item) {
                parsed.messages.extend(std::mem::take(&mut turn).into_messages());
                read_item(item, &mut parsed)?;
            }
        }
        parsed.messages.extend(turn.into_messages());
        Ok(parsed)
    }

    fn check_request(&self, asked: &Asked<'_>, past: &Past) -> Checked {
        rules::check_request(asked, past)
    }

    fn forced_tool<'a>(&self, settings: &'a Value) -> Forced<'a> {
        openai::forced_tool(settings)
    }

    fn write_reply(&self, reply: &ModelReply, envelope: &Envelope<'_>) -> Result<Value, String> {
        let incomplete = match reply.finish {
            None | Some(Finish::Stop | Finish::Refusal) => None,
            Some(Finish::Length) => Some("max_output_tokens"),
            Some(Finish::Filter) => Some("content_filter"),
            Some(other) => return Err(format!("it has no finish reason `{other}`")),
        };
        let status = if incomplete.is_some() { "incomplete" } else { "completed" };
        let id = &envelope.id;
        let mut output = Vec::new();
        if let Some(text) = &reply.reasoning {
            let summary = json!([{ "type": "summary_text", "text": text }]);
            let sealed = format!("sealed{id}");
            output.push(json!({ "type": "reasoning", "id": format!("rs_{id}"), "summary": summary, "encrypted_content": sealed }));
        }
        let calls = |on_server: bool| {
            let numbered =
                reply.calls.iter().enumerate().filter(move |(_, call)| (call.kind == ToolKind::OnServer) == on_server);
            numbered.map(|(number, call)| write_call(call, &format!("fc_{id}{number}")))
        };
        output.extend(calls(true));
        if !reply.text.is_empty() || calls(false).next().is_none() {
            let is_refusal = reply.finish == Some(Finish::Refusal);
            let part =
                if is_refusal { json!({ "type": "refusal", "refusal": reply.text }) } else { text_part(&reply.text) };
            output.push(json!({ "type": "message", "id": format!("msg_{id}"), "status": status, "role": "assistant", "content": [part] }));
        }
        output.extend(calls(false));
        let usage = reply.usage.map(|usage| {
            json!({
                "input_tokens": usage.input,
                "input_tokens_details": { "cached_tokens": usage.cached, "cache_write_tokens": 0 },
                "output_tokens": usage.output,
                "output_tokens_details": { "reasoning_tokens": 0 },
                "total_tokens": usage.total(),
            })
        });
        Ok(json!({
            "id": format!("resp_{id}"),
            "object": "response",
            "created_at": openai::now(),
            "status": status,
            "error": null,
            "incomplete_details": incomplete.map(|reason| json!({ "reason": reason })),
            "model": string(&envelope.settings["model"]),
            "output": output,
            "parallel_tool_calls": true,
            "tool_choice": "auto",
            "tools": [],
            "usage": usage,
        }))
    }

    fn write_stream(&self, whole: &Value, envelope: &Envelope<'_>) -> Frames {
        let opening =
            with(whole, json!({ "status": "in_progress", "output": [], "usage": null, "incomplete_details": null }));
        let mut events =
            Vec::from(["created", "in_progress"].map(|name| (name.to_owned(), json!({ "response": opening }))));
        let mut output: Vec<_> =
            items(&whole["output"]).iter().enumerate().map(|(index, item)| item_events(index, item)).collect();
        // Reasoning is over before anything else begins.
        if kind_of(&whole["output"][0]) == "reasoning" {
            events.extend(output.remove(0));
        }
        events.extend(arrange(output, envelope.order));
        events.push((string(&whole["status"]), json!({ "response": whole })));
        let numbered = events.into_iter().enumerate().map(|(number, (name, mut fields))| {
            merge(&mut fields, json!({ "type": format!("response.{name}"), "sequence_number": number }));
            event(&fields)
        });
        let mut content: Vec<_> = numbered.collect();
        let ending = content.split_off(content.len() - 2);
        Frames { content, ending }
    }

    fn write_error(&self, error: &ProviderError) -> Value {
        openai::write_error(error)
    }

    fn write_stream_error(&self, error: &ProviderError) -> Event {
        let error = json!({ "code": error.code.as_deref().unwrap_or("server_error"), "message": error.message });
        let response =
            json!({ "id": "resp_failed", "object": "response", "status": "failed", "output": [], "error": error });
        event(&json!({ "type": "response.failed", "sequence_number": u16::MAX, "response": response }))
    }

    fn overflow(&self, _: u64, _: u64) -> ProviderError {
        openai::overflow("Your input exceeds the context window of this model.".to_owned())
    }

    fn streams_overflow(&self) -> bool {
        true
    }

    fn answer_aside(&self, purpose: Purpose, path: &str, body: &Value, facts: &Facts<'_>) -> (u16, Value) {
        openai::answer_aside(purpose, path, body, facts)
    }

    fn route(&self, _: &str, _: bool) -> String {
        "/responses".to_owned()
    }

    fn auth_headers(&self, endpoint: &Endpoint) -> Vec<(&'static str, String)> {
        openai::auth_headers(endpoint)
    }

    fn prepare_live(&self, body: &mut Value, limits: &Limits<'_>) {
        body["model"] = limits.model.into();
        openai::lower(body, "max_output_tokens", limits.max_reply_tokens);
    }

    fn write_question(&self, model: &str, system: &str, user: &str) -> Value {
        json!({ "model": model, "instructions": system, "input": user, "store": false })
    }

    fn read_reply(&self, whole: &Value) -> Result<ModelReply, String> {
        error_in(whole).map_or(Ok(()), Err)?;
        let output = whole["output"].as_array().ok_or("the reply has no `output`")?;
        let mut turn = Turn::default();
        let unread = output.iter().filter(|item| !turn.add(item) && kind_of(item) != "mcp_list_tools");
        let unread = unread.map(|item| format!("an item of the type `{}`", kind_of(item))).collect();
        let refuses = output.iter().flat_map(|item| items(&item["content"])).any(|part| kind_of(part) == "refusal");
        let finish = match (whole["status"].as_str(), whole["incomplete_details"]["reason"].as_str()) {
            (None | Some("completed"), _) => refuses.then_some(Finish::Refusal),
            (_, Some("max_output_tokens")) => Some(Finish::Length),
            (_, Some("content_filter")) => Some(Finish::Filter),
            _ => Some(Finish::Other),
        };
        let Turn { texts, calls, reasoning } = turn;
        let reasoning = Some(reasoning.join("\n")).filter(|reasoning| !reasoning.is_empty());
        let text = texts.into_iter().map(|message| message.text).collect::<Vec<_>>().join("\n");
        let mut reply = ModelReply { text, calls, reasoning, finish, unread, ..ModelReply::default() };
        openai::read_usage(&whole["usage"], ["input_tokens", "output_tokens"], &mut reply);
        Ok(reply)
    }

    fn pieces_in(&self, event: &Value) -> Vec<Piece> {
        let part = any_of(event, &["content_index", "summary_index"]);
        Vec::from_iter(piece(
            event,
            format!("{} {} {part}", event["output_index"], kind_of(event)),
            "/delta".to_owned(),
        ))
    }

    fn closes(&self, event: &Value) -> bool {
        matches!(kind_of(event), "response.completed" | "response.incomplete" | "response.failed")
    }

    fn assemble(&self, events: &[Value]) -> Assembled {
        let last = events.iter().find(|event| self.closes(event) && event["response"].is_object());
        let mut whole = last.map_or_else(|| json!({}), |last| last["response"].clone());
        // Some servers do not repeat the items at the end.
        if items(&whole["output"]).is_empty() {
            let done = events.iter().filter(|event| kind_of(event) == "response.output_item.done");
            whole["output"] = done.map(|event| event["item"].clone()).collect();
        }
        let error = |event: &Value| {
            let is_error = matches!(kind_of(event), "error" | "response.failed");
            let bare = is_error.then(|| {
                format!("the provider reported an error: {} {}", text_of(&event["code"]), text_of(&event["message"]))
            });
            unreadable(event).or_else(|| error_in(event)).or_else(|| error_in(&event["response"])).or(bare)
        };
        Assembled {
            whole,
            flaw: events.iter().find_map(error).or_else(|| last.is_none().then(|| INCOMPLETE.to_owned())),
        }
    }

    fn keys_of(&self, whole: &Value, settings: &Value) -> Vec<String> {
        let own = std::iter::once(whole).chain(items(&whole["output"])).map(|item| &item["id"]);
        own.chain(conversation_of(settings).filter(|_| whole["id"].is_string())).map(string).collect()
    }
}

fn conversation_of(body: &Value) -> Option<&Value> {
    [&body["conversation"], &body["conversation"]["id"]].into_iter().find(|id| id.is_string())
}

fn is_reference(item: &Value) -> bool {
    kind_of(item) == "item_reference" || (item["type"].is_null() && item["role"].is_null() && item["id"].is_string())
}

/// The item of a reply that has the same id as this one.
fn served_item<'a>(served: &'a Served, item: &Value) -> Option<&'a Value> {
    items(&served.whole["output"]).iter().find(|own| own["id"] == item["id"])
}

fn read_tools(tools: &Value) -> Vec<OfferedTool> {
    let read = |tool: &Value| {
        let mut offered = offered(tool, &tool["parameters"]);
        offered.kind = match kind_of(tool) {
            "" | "function" => return offered,
            "custom" => ToolKind::Freeform,
            _ if tool["execution"] == "client" => ToolKind::BuiltIn,
            kind if RUN_BY_AGENT.iter().any(|start| kind.starts_with(start)) => ToolKind::BuiltIn,
            _ => ToolKind::OnServer,
        };
        // Its calls are named without these.
        offered.own_name = offered.own_name.trim_end_matches("_preview").trim_end_matches("_use").to_owned();
        offered
    };
    let read_all = |tool: &Value| match tool["tools"].as_array() {
        Some(inner) => {
            inner.iter().map(|inner| OfferedTool { namespace: Some(string(&tool["name"])), ..read(inner) }).collect()
        }
        None => vec![read(tool)],
    };
    items(tools).iter().flat_map(read_all).collect()
}

/// The items that the model wrote in a row. Its calls may come before, between or after its messages.
#[derive(Default)]
struct Turn {
    texts: Vec<Message>,
    calls: Vec<ModelCall>,
    reasoning: Vec<String>,
}

impl Turn {
    /// Says whether the item is the model's.
    fn add(&mut self, item: &Value) -> bool {
        match kind_of(item) {
            "reasoning" => {
                let parts = items(&item["summary"]).iter().chain(items(&item["content"]));
                self.reasoning.extend(parts.map(|part| string(&part["text"])));
            }
            "" | "message" if item["role"] == "assistant" || (kind_of(item) == "message" && item["role"].is_null()) => {
                self.texts.push(blocks::message(Role::Assistant, &item["content"]));
            }
            kind if kind.ends_with("_call") => self.calls.push(read_call(item)),
            _ => return false,
        }
        true
    }

    /// The last of them has the calls, as in the other APIs.
    fn into_messages(mut self) -> Vec<Message> {
        if self.texts.is_empty() && !(self.calls.is_empty() && self.reasoning.is_empty()) {
            self.texts.push(Message::new(Role::Assistant, ""));
        }
        if let Some(last) = self.texts.last_mut() {
            last.calls = self.calls;
            last.reasoning = self.reasoning.join("\n");
        }
        self.texts
    }
}

/// An item that is not the model's.
fn read_item(item: &Value, parsed: &mut Parsed) -> Result<(), String> {
    match kind_of(item) {
        _ if is_reference(item) => parsed.unread.push(format!("the item {} that the server holds", item["id"])),
        "additional_tools" => parsed.added_tools.extend(read_tools(&item["tools"])),
        "" | "message" => {
            let role = match item["role"].as_str() {
                Some("system" | "developer") => Role::System,
                Some("user") => Role::User,
                _ => return Err(blocks::unknown_role(item)),
            };
            parsed.messages.push(blocks::message(role, &item["content"]));
        }
        kind if kind.ends_with("_output") => {
            let output = any_of(item, &["output", "tools"]);
            let mut result = match blocks::attachment(output) {
                Some(screenshot) => {
                    Message { attachments: vec![screenshot], ..Message::new(Role::Tool, "[screenshot]") }
                }
                None if items(output)
                    .iter()
                    .all(|part| kind_of(part).starts_with("input_") || part["text"].is_string()) =>
                {
                    blocks::message(Role::Tool, output)
                }
                None => Message::new(Role::Tool, output.to_string()),
            };
            result.call_id = Some(string(any_of(item, &["call_id", "id"])));
            result.is_error = (item["status"] == "failed").then_some(true);
            parsed.messages.push(result);
        }
        kind if item["encrypted_content"].is_string() => parsed.unread.push(format!("an encrypted `{kind}` item")),
        _ => {}
    }
    Ok(())
}

fn read_call(item: &Value) -> ModelCall {
    let tool = kind_of(item).trim_end_matches("_call");
    let given = any_of(item, &["arguments", "input", "action", "operation"]);
    let arguments = match given.as_str() {
        Some(text) if tool != "custom_tool" => ModelCall::parse_arguments(text),
        None if given.is_null() => json!({}),
        _ => given.clone(),
    };
    let name = item["name"].as_str().unwrap_or(tool).to_owned();
    let kind = match tool {
        "function" => ToolKind::Function,
        "custom_tool" => ToolKind::Freeform,
        _ if item["call_id"].is_string() && item["execution"] != "server" => ToolKind::BuiltIn,
        _ => {
            let result = text_of(any_of(item, &["output", "outputs", "results", "error", "status"]));
            return ModelCall { id: string(&item["id"]), ..ModelCall::on_server(name, arguments, result) };
        }
    };
    let namespace = item["namespace"].as_str().map(str::to_owned);
    ModelCall { id: string(&item["call_id"]), name, arguments, kind, namespace, ..ModelCall::default() }
}

fn write_call(call: &ModelCall, item_id: &str) -> Value {
    let built_in = format!("{}_call", call.name);
    let mut item = match call.kind {
        ToolKind::OnServer => {
            return json!({ "type": built_in, "id": item_id, "status": "completed", "action": call.arguments });
        }
        ToolKind::BuiltIn => {
            let key = if call.name == "apply_patch" { "operation" } else { "action" };
            json!({ "type": built_in, key: call.arguments })
        }
        ToolKind::Freeform => json!({ "type": "custom_tool_call", "name": call.name, "input": call.argument_text() }),
        _ => json!({ "type": "function_call", "name": call.name, "arguments": call.argument_text() }),
    };
    merge(&mut item, json!({ "id": item_id, "status": "completed", "call_id": call.id }));
    if let Some(namespace) = &call.namespace {
        item["namespace"] = namespace.as_str().into();
    }
    item
}

fn text_part(text: &str) -> Value {
    json!({ "type": "output_text", "text": text, "annotations": [], "logprobs": [] })
}

/// The events that build up one item of the output, each by its name after `response.`.
fn item_events(index: usize, item: &Value) -> Vec<(String, Value)> {
    let mut events = Vec::new();
    let mut emit = |name: &str, fields| {
        events.push((name.to_owned(), with(&json!({ "output_index": index, "item_id": item["id"] }), fields)));
    };
    // What the item starts as, the name of its text's events, and the key of that text.
    let (empty, text_event, key) = match (kind_of(item), kind_of(&item["content"][0])) {
        ("message", "refusal") => (json!({ "content": [] }), "refusal", "refusal"),
        ("message", _) => (json!({ "content": [] }), "output_text", "text"),
        ("reasoning", _) => (json!({ "summary": [], "encrypted_content": null }), "reasoning_summary_text", "text"),
        ("function_call", _) => (json!({ "arguments": "" }), "function_call_arguments", "arguments"),
        ("custom_tool_call", _) => (json!({ "input": "" }), "custom_tool_call_input", "input"),
        _ => (json!({}), "", ""),
    };
    let (part_event, position, holder) = match kind_of(item) {
        "message" => (Some("content_part"), json!({ "content_index": 0 }), &item["content"][0]),
        "reasoning" => (Some("reasoning_summary_part"), json!({ "summary_index": 0 }), &item["summary"][0]),
        _ => (None, json!({}), item),
    };
    emit("output_item.added", json!({ "item": with(&with(item, empty), json!({ "status": "in_progress" })) }));
    if let Some(name) = part_event {
        emit(&format!("{name}.added"), with(&position, json!({ "part": with(holder, json!({ key: "" })) })));
    }
    if let Some(text) = holder[key].as_str() {
        let extra =
            if text_event == "output_text" { with(&position, json!({ "logprobs": [] })) } else { position.clone() };
        cut(text)
            .into_iter()
            .for_each(|piece| emit(&format!("{text_event}.delta"), with(&extra, json!({ "delta": piece }))));
        let name = item.get("name").map_or_else(|| json!({}), |name| json!({ "name": name }));
        emit(&format!("{text_event}.done"), with(&with(&extra, name), json!({ key: text })));
    }
    if let Some(name) = part_event {
        emit(&format!("{name}.done"), with(&position, json!({ "part": holder })));
    }
    emit("output_item.done", json!({ "item": item }));
    events
}

fn with(base: &Value, changes: Value) -> Value {
    let mut changed = base.clone();
    merge(&mut changed, changes);
    changed
}
