//! OpenAI Responses.

use serde_json::{Value, json};

use super::{Codec, Envelope, Frames, INCOMPLETE, Parsed, StreamReader, chat::Chat, sse};
use super::{arrange, event_json, items, now, offered, pieces, refuse_error, string, take, text_of};
use crate::base::field::merge;
use crate::data::model::{Message, ModelCall, ModelReply, OfferedTool, Role, Usage};

pub(super) struct Responses;

impl Codec for Responses {
    fn read_request(&self, mut body: Value) -> Result<Parsed, String> {
        let instructions = take(&mut body, "instructions");
        let messages = instructions.as_str().map(|text| Message::new(Role::System, text)).into_iter().collect();
        let tools = read_tools(&take(&mut body, "tools"));
        let input = take(&mut body, "input");
        let mut parsed = Parsed { messages, tools, settings: body, ..Parsed::default() };
        match input {
            Value::String(text) => parsed.messages.push(Message::new(Role::User, text)),
            Value::Array(input) => input.iter().try_for_each(|item| parsed.add(item, read_item))?,
            _ => return Err("`input` must be a text or a list".into()),
        }
        Ok(parsed)
    }

    fn write_reply(&self, reply: &ModelReply, envelope: &Envelope<'_>) -> Value {
        let text = (!reply.text.is_empty() || reply.calls.is_empty()).then(|| {
            let id = format!("msg_{}", envelope.id);
            json!({ "type": "message", "id": id, "status": "completed", "role": "assistant", "content": [text_part(&reply.text)] })
        });
        let usage = reply.usage.map(|usage| {
            json!({
                "input_tokens": usage.input,
                "input_tokens_details": { "cached_tokens": usage.cached, "cache_write_tokens": 0 },
                "output_tokens": usage.output,
                "output_tokens_details": { "reasoning_tokens": 0 },
                "total_tokens": usage.total(),
            })
        });
        json!({
            "id": format!("resp_{}", envelope.id),
            "object": "response",
            "created_at": now(),
            "status": if reply.truncated { "incomplete" } else { "completed" },
            "error": null,
            "incomplete_details": reply.truncated.then(|| json!({ "reason": "max_output_tokens" })),
            "model": string(&envelope.settings["model"]),
            "output": text.into_iter().chain(reply.calls.iter().map(write_call)).collect::<Value>(),
            "parallel_tool_calls": true,
            "tool_choice": "auto",
            "tools": [],
            "usage": usage,
        })
    }

    fn write_stream(&self, reply: &ModelReply, envelope: &Envelope<'_>) -> Frames {
        let whole = self.write_reply(reply, envelope);
        let opening =
            with(&whole, json!({ "status": "in_progress", "output": [], "usage": null, "incomplete_details": null }));
        let mut events =
            vec![("created", json!({ "response": opening })), ("in_progress", json!({ "response": opening }))];
        let output = items(&whole["output"]).iter().enumerate().map(|(index, item)| item_events(index, item));
        events.extend(arrange(output.collect(), envelope.order));
        events.push((if reply.truncated { "incomplete" } else { "completed" }, json!({ "response": whole })));
        let frames = events.into_iter().enumerate().map(|(number, (name, event))| {
            let name = format!("response.{name}");
            sse::frame(&name, &with(&event, json!({ "type": name, "sequence_number": number })))
        });
        let mut content: Vec<_> = frames.collect();
        let ending = content.split_off(content.len() - 2);
        Frames { content, ending }
    }

    fn write_error(&self, status: u16, message: &str) -> Value {
        Chat.write_error(status, message)
    }

    fn write_stream_error(&self, message: &str) -> String {
        let error = json!({ "code": "server_error", "message": message });
        let response =
            json!({ "id": "resp_failed", "object": "response", "status": "failed", "output": [], "error": error });
        sse::frame(
            "response.failed",
            &json!({ "type": "response.failed", "sequence_number": u16::MAX, "response": response }),
        )
    }

    fn url(&self, base: &str) -> String {
        format!("{base}/responses")
    }

    fn write_question(&self, model: &str, system: &str, user: &str) -> Value {
        json!({ "model": model, "instructions": system, "input": user, "store": false })
    }

    fn read_reply(&self, body: &Value) -> Result<ModelReply, String> {
        refuse_error(body)?;
        let output = body["output"].as_array().ok_or("the reply has no `output`")?;
        let texts = output.iter().filter(|item| item["type"] == "message").map(|item| text_of(&item["content"]));
        let usage = &body["usage"];
        let cached = usage["input_tokens_details"]["cached_tokens"].as_u64().unwrap_or(0);
        Ok(ModelReply {
            text: texts.collect::<Vec<_>>().join("\n"),
            calls: output.iter().filter_map(read_call).collect(),
            usage: usage["input_tokens"]
                .as_u64()
                .zip(usage["output_tokens"].as_u64())
                .map(|(input, output)| Usage::new(input, output).cached(cached)),
            cost: usage["cost"].as_f64(),
            truncated: body["status"] == "incomplete",
        })
    }

    fn stream_reader(&self) -> Box<dyn StreamReader> {
        Box::<Reader>::default()
    }
}

fn read_tools(tools: &Value) -> Vec<OfferedTool> {
    let read = |tool: &Value| match tool["tools"].as_array() {
        Some(inner) => inner
            .iter()
            .map(|inner| OfferedTool { namespace: Some(string(&tool["name"])), ..offered(inner, "parameters") })
            .collect(),
        None => vec![offered(tool, "parameters")],
    };
    items(tools).iter().flat_map(read).collect()
}

fn read_item(item: &Value, Parsed { messages, tools, .. }: &mut Parsed) -> Result<(), String> {
    if let Some(call) = read_call(item) {
        // The calls of one turn are separate items here, and one message in the other APIs.
        match messages.last_mut().filter(|last| last.role == Role::Assistant) {
            Some(last) => last.calls.push(call),
            None => messages.push(Message { calls: vec![call], ..Message::new(Role::Assistant, "") }),
        }
        return Ok(());
    }
    match item["type"].as_str().unwrap_or("message") {
        "function_call_output" | "custom_tool_call_output" => {
            messages.push(Message {
                call_id: Some(string(&item["call_id"])),
                ..Message::new(Role::Tool, text_of(&item["output"]))
            });
        }
        "additional_tools" => tools.extend(read_tools(&item["tools"])),
        "message" => {
            let role = match item["role"].as_str() {
                Some("system" | "developer") => Role::System,
                Some("user") => Role::User,
                Some("assistant") => Role::Assistant,
                _ => return Err(format!("a message has the role {}, which the API does not know", item["role"])),
            };
            messages.push(Message::new(role, text_of(&item["content"])));
        }
        _ => {}
    }
    Ok(())
}

fn read_call(item: &Value) -> Option<ModelCall> {
    let (arguments, freeform) = match item["type"].as_str()? {
        "function_call" => (ModelCall::parse_arguments(item["arguments"].as_str().unwrap_or_default()), false),
        "custom_tool_call" => (string(&item["input"]).into(), true),
        _ => return None,
    };
    let namespace = item["namespace"].as_str().map(str::to_owned);
    Some(ModelCall { id: string(&item["call_id"]), name: string(&item["name"]), arguments, namespace, freeform })
}

fn write_call(call: &ModelCall) -> Value {
    let (kind, key) = if call.freeform { ("custom_tool_call", "input") } else { ("function_call", "arguments") };
    let id = format!("fc_{}", call.id);
    let mut item = json!({ "type": kind, "id": id, "status": "completed", "call_id": call.id, "name": call.name, key: call.argument_text() });
    if let Some(namespace) = &call.namespace {
        item["namespace"] = namespace.as_str().into();
    }
    item
}

fn text_part(text: &str) -> Value {
    json!({ "type": "output_text", "text": text, "annotations": [], "logprobs": [] })
}

/// The events that build up one item of the output.
fn item_events(index: usize, item: &Value) -> Vec<(&'static str, Value)> {
    let mut events = Vec::new();
    let mut emit =
        |name, fields| events.push((name, with(&json!({ "output_index": index, "item_id": item["id"] }), fields)));
    if item["type"] == "message" {
        let text = item["content"][0]["text"].as_str().unwrap_or_default();
        emit("output_item.added", json!({ "item": with(item, json!({ "status": "in_progress", "content": [] })) }));
        emit("content_part.added", json!({ "content_index": 0, "part": text_part("") }));
        for piece in pieces(text) {
            emit("output_text.delta", json!({ "content_index": 0, "delta": piece, "logprobs": [] }));
        }
        emit("output_text.done", json!({ "content_index": 0, "text": text, "logprobs": [] }));
        emit("content_part.done", json!({ "content_index": 0, "part": text_part(text) }));
    } else if let Some(arguments) = item["arguments"].as_str() {
        emit("output_item.added", json!({ "item": with(item, json!({ "status": "in_progress", "arguments": "" })) }));
        for piece in pieces(arguments) {
            emit("function_call_arguments.delta", json!({ "delta": piece }));
        }
        emit("function_call_arguments.done", json!({ "name": item["name"], "arguments": arguments }));
    } else {
        emit("output_item.added", json!({ "item": item }));
    }
    emit("output_item.done", json!({ "item": item }));
    events
}

fn with(base: &Value, changes: Value) -> Value {
    let mut changed = base.clone();
    merge(&mut changed, changes);
    changed
}

#[derive(Default)]
struct Reader {
    items: Vec<Value>,
    response: Option<Value>,
}

impl StreamReader for Reader {
    fn read(&mut self, event: &sse::Event) -> Result<(), String> {
        if event.data.trim() == "[DONE]" {
            return Ok(());
        }
        let mut event = event_json(event)?;
        refuse_error(&event).and(refuse_error(&event["response"]))?;
        match string(&event["type"]).as_str() {
            "error" | "response.failed" => {
                return Err(format!("the provider reported an error: {}", string(&event["message"])));
            }
            "response.output_item.done" => self.items.push(take(&mut event, "item")),
            "response.completed" | "response.incomplete" => self.response = Some(take(&mut event, "response")),
            _ => {}
        }
        Ok(())
    }

    fn is_closed(&self) -> bool {
        self.response.is_some()
    }

    fn finish(&mut self) -> Result<ModelReply, String> {
        let mut response = self.response.take().ok_or(INCOMPLETE)?;
        // Some servers do not repeat the items at the end.
        if items(&response["output"]).is_empty() {
            merge(&mut response, json!({ "output": self.items }));
        }
        Responses.read_reply(&response)
    }
}
