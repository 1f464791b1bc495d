//! Anthropic Messages.

use serde_json::{Value, json};

use super::{Codec, Envelope, Frames, INCOMPLETE, Parsed, StreamReader, sse};
use super::{event_json, items, offered, pieces, refuse_error, string, take, text_of};
use crate::base::field::merge;
use crate::data::model::{Message, ModelCall, ModelReply, Role, Usage};

pub(super) struct Anthropic;

impl Codec for Anthropic {
    fn read_request(&self, mut body: Value) -> Result<Parsed, String> {
        let Value::Array(entries) = take(&mut body, "messages") else { return Err("`messages` must be a list".into()) };
        let system = Some(take(&mut body, "system")).filter(|system| !system.is_null());
        let messages = system.iter().map(|system| Message::new(Role::System, text_of(system))).collect();
        let tools = items(&take(&mut body, "tools")).iter().map(|tool| offered(tool, "input_schema")).collect();
        let mut parsed = Parsed { messages, tools, settings: body, ..Parsed::default() };
        for entry in &entries {
            parsed.add(entry, |entry, parsed| read_entry(entry, &mut parsed.messages))?;
        }
        Ok(parsed)
    }

    fn write_reply(&self, reply: &ModelReply, envelope: &Envelope<'_>) -> Value {
        let text = has_text(reply).then(|| json!({ "type": "text", "text": reply.text }));
        let content: Vec<_> =
            text.into_iter().chain(reply.calls.iter().map(|call| write_call(call, &call.arguments))).collect();
        json!({
            "id": format!("msg_{}", envelope.id),
            "type": "message",
            "role": "assistant",
            "model": string(&envelope.settings["model"]),
            "content": content,
            "stop_reason": stop_reason(reply),
            "stop_sequence": null,
            "usage": write_usage(reply.usage.unwrap_or_default()),
        })
    }

    /// Blocks always come one after another here, whatever order was asked for.
    fn write_stream(&self, reply: &ModelReply, envelope: &Envelope<'_>) -> Frames {
        let usage = reply.usage.unwrap_or_default();
        let mut opening = self.write_reply(
            &ModelReply { usage: Some(Usage { output: usage.output.min(1), ..usage }), ..ModelReply::default() },
            envelope,
        );
        merge(&mut opening, json!({ "content": [], "stop_reason": null }));
        let mut content = vec![frame(json!({ "type": "message_start", "message": opening }))];
        let text =
            has_text(reply).then(|| (json!({ "type": "text", "text": "" }), "text_delta", "text", reply.text.clone()));
        let calls = reply
            .calls
            .iter()
            .map(|call| (write_call(call, &json!({})), "input_json_delta", "partial_json", call.argument_text()));
        for (index, (block, kind, key, whole)) in text.into_iter().chain(calls).enumerate() {
            content.push(frame(json!({ "type": "content_block_start", "index": index, "content_block": block })));
            for piece in pieces(&whole) {
                content.push(frame(
                    json!({ "type": "content_block_delta", "index": index, "delta": { "type": kind, key: piece } }),
                ));
            }
            content.push(frame(json!({ "type": "content_block_stop", "index": index })));
        }
        let mut ending: Vec<_> = content.pop().into_iter().collect();
        let delta = json!({ "stop_reason": stop_reason(reply), "stop_sequence": null });
        ending.push(frame(json!({ "type": "message_delta", "delta": delta, "usage": write_usage(usage) })));
        ending.push(frame(json!({ "type": "message_stop" })));
        Frames { content, ending }
    }

    fn write_error(&self, status: u16, message: &str) -> Value {
        let kind = match status {
            401 => "authentication_error",
            404 => "not_found_error",
            429 => "rate_limit_error",
            529 => "overloaded_error",
            500.. => "api_error",
            _ => "invalid_request_error",
        };
        json!({ "type": "error", "error": { "type": kind, "message": message } })
    }

    fn write_stream_error(&self, message: &str) -> String {
        frame(self.write_error(500, message))
    }

    /// Anthropic's own clients leave `/v1` out of the base URL, and most people put it in.
    fn url(&self, base: &str) -> String {
        format!("{}/v1/messages", base.trim_end_matches("/v1"))
    }

    fn write_question(&self, model: &str, system: &str, user: &str) -> Value {
        json!({ "model": model, "max_tokens": 4096, "system": system, "messages": [{ "role": "user", "content": user }] })
    }

    fn read_reply(&self, body: &Value) -> Result<ModelReply, String> {
        refuse_error(body)?;
        let blocks = body["content"].as_array().ok_or("the reply has no `content`")?;
        let usage = &body["usage"];
        let count = |key: &str| usage[key].as_u64().unwrap_or(0);
        let cached = count("cache_read_input_tokens");
        let input = count("input_tokens").saturating_add(count("cache_creation_input_tokens")).saturating_add(cached);
        Ok(ModelReply {
            text: of_type(blocks, "text").map(|block| string(&block["text"])).collect::<Vec<_>>().join("\n"),
            calls: of_type(blocks, "tool_use").map(read_call).collect(),
            usage: usage["output_tokens"].as_u64().map(|output| Usage::new(input, output).cached(cached)),
            cost: usage["cost"].as_f64(),
            truncated: body["stop_reason"] == "max_tokens",
        })
    }

    fn stream_reader(&self) -> Box<dyn StreamReader> {
        Box::<Reader>::default()
    }
}

/// Each tool result in an entry becomes a message of its own, as in the other APIs.
fn read_entry(entry: &Value, messages: &mut Vec<Message>) -> Result<(), String> {
    let role = match entry["role"].as_str() {
        Some("system") => Role::System,
        Some("user") => Role::User,
        Some("assistant") => Role::Assistant,
        _ => return Err(format!("a message has the role {}, which the API does not know", entry["role"])),
    };
    let Some(blocks) = entry["content"].as_array() else {
        messages.push(Message::new(role, text_of(&entry["content"])));
        return Ok(());
    };
    messages.extend(of_type(blocks, "tool_result").map(|result| Message {
        call_id: Some(string(&result["tool_use_id"])),
        is_error: Some(result["is_error"] == true),
        ..Message::new(Role::Tool, text_of(&result["content"]))
    }));
    let is_prose = |block: &&Value| {
        !["tool_result", "tool_use", "thinking", "redacted_thinking"].iter().any(|kind| block["type"] == *kind)
    };
    let prose: Value = blocks.iter().filter(is_prose).cloned().collect();
    let message =
        Message { calls: of_type(blocks, "tool_use").map(read_call).collect(), ..Message::new(role, text_of(&prose)) };
    if role == Role::Assistant || !message.text.is_empty() {
        messages.push(message);
    }
    Ok(())
}

fn of_type<'a>(blocks: &'a [Value], kind: &'a str) -> impl Iterator<Item = &'a Value> {
    blocks.iter().filter(move |block| block["type"] == kind)
}

fn read_call(block: &Value) -> ModelCall {
    ModelCall {
        id: string(&block["id"]),
        name: string(&block["name"]),
        arguments: block["input"].clone(),
        ..ModelCall::default()
    }
}

fn write_call(call: &ModelCall, input: &Value) -> Value {
    json!({ "type": "tool_use", "id": call.id, "name": call.name, "input": input })
}

fn has_text(reply: &ModelReply) -> bool {
    !reply.text.is_empty() || reply.calls.is_empty()
}

fn stop_reason(reply: &ModelReply) -> &'static str {
    match (reply.truncated, reply.calls.is_empty()) {
        (true, _) => "max_tokens",
        (false, true) => "end_turn",
        (false, false) => "tool_use",
    }
}

fn write_usage(usage: Usage) -> Value {
    json!({
        "input_tokens": usage.input.saturating_sub(usage.cached),
        "cache_creation_input_tokens": 0,
        "cache_read_input_tokens": usage.cached,
        "output_tokens": usage.output,
    })
}

fn frame(event: Value) -> String {
    sse::frame(event["type"].as_str().unwrap_or_default(), &event)
}

#[derive(Default)]
struct Reader {
    /// Each block with its index and the deltas so far.
    blocks: Vec<(Value, Value, String)>,
    usage: serde_json::Map<String, Value>,
    stop_reason: Value,
    closed: bool,
}

impl StreamReader for Reader {
    fn read(&mut self, event: &sse::Event) -> Result<(), String> {
        let event = event_json(event)?;
        refuse_error(&event)?;
        // Counts are cumulative: a later one replaces an earlier one.
        let counts = [&event["message"]["usage"], &event["usage"]].into_iter().filter_map(Value::as_object).flatten();
        self.usage
            .extend(counts.filter(|(_, count)| count.is_number()).map(|(key, count)| (key.clone(), count.clone())));
        match event["type"].as_str().unwrap_or_default() {
            "content_block_start" if event["content_block"].is_object() => {
                self.blocks.push((
                    event["index"].clone(),
                    event["content_block"].clone(),
                    string(&event["content_block"]["text"]),
                ));
            }
            "content_block_delta" => {
                if let Some((_, _, so_far)) = self.blocks.iter_mut().rfind(|(index, ..)| *index == event["index"]) {
                    *so_far +=
                        event["delta"]["text"].as_str().or(event["delta"]["partial_json"].as_str()).unwrap_or_default();
                }
            }
            "message_delta" => self.stop_reason = event["delta"]["stop_reason"].clone(),
            "message_stop" => self.closed = true,
            _ => {}
        }
        Ok(())
    }

    fn is_closed(&self) -> bool {
        self.closed
    }

    fn finish(&mut self) -> Result<ModelReply, String> {
        if !self.closed {
            return Err(INCOMPLETE.into());
        }
        let blocks = self.blocks.drain(..).map(|(_, mut block, whole)| {
            if block["type"] == "text" {
                block["text"] = whole.into();
            } else if !whole.is_empty() {
                block["input"] = ModelCall::parse_arguments(&whole);
            }
            block
        });
        Anthropic.read_reply(
            &json!({ "content": blocks.collect::<Value>(), "usage": self.usage, "stop_reason": self.stop_reason }),
        )
    }
}
