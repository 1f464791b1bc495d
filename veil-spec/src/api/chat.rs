//! OpenAI Chat Completions.

use serde_json::{Value, json};

use super::{Codec, Envelope, Frames, INCOMPLETE, Parsed, StreamReader, sse};
use super::{arrange, event_json, items, now, offered, pieces, refuse_error, string, take, text_of};
use crate::data::model::{Message, ModelCall, ModelReply, Role, Usage};
use crate::data::script::CallOrder;

pub(super) struct Chat;

impl Codec for Chat {
    fn read_request(&self, mut body: Value) -> Result<Parsed, String> {
        let Value::Array(messages) = take(&mut body, "messages") else {
            return Err("`messages` must be a list".into());
        };
        let tools = take(&mut body, "tools");
        let older_form = take(&mut body, "functions");
        let functions =
            items(&tools).iter().map(|tool| tool.get("custom").unwrap_or(&tool["function"])).chain(items(&older_form));
        let tools = functions.map(|function| offered(function, "parameters")).collect();
        let mut parsed = Parsed { tools, settings: body, ..Parsed::default() };
        for message in &messages {
            parsed.add(message, |message, parsed| read_message(message).map(|read| parsed.messages.push(read)))?;
        }
        Ok(parsed)
    }

    fn write_reply(&self, reply: &ModelReply, envelope: &Envelope<'_>) -> Value {
        let has_text = !reply.text.is_empty() || reply.calls.is_empty();
        let mut message = json!({ "role": "assistant", "content": has_text.then_some(&reply.text) });
        if !reply.calls.is_empty() {
            message["tool_calls"] = reply.calls.iter().map(|call| write_call(call, &call.argument_text())).collect();
        }
        let mut body = wrap(
            envelope,
            "chat.completion",
            json!([{ "index": 0, "message": message, "finish_reason": finish_reason(reply) }]),
        );
        body["usage"] = write_usage(reply);
        body
    }

    fn write_stream(&self, reply: &ModelReply, envelope: &Envelope<'_>) -> Frames {
        let chunk = |delta: Value, finish: Option<&str>| {
            sse::frame(
                "",
                &wrap(
                    envelope,
                    "chat.completion.chunk",
                    json!([{ "index": 0, "delta": delta, "finish_reason": finish }]),
                ),
            )
        };
        let mut content = vec![chunk(json!({ "role": "assistant", "content": "" }), None)];
        content.extend(pieces(&reply.text).into_iter().map(|piece| chunk(json!({ "content": piece }), None)));
        let calls = reply.calls.iter().enumerate().map(|(index, call)| {
            let arguments = call.argument_text();
            let fragments = pieces(&arguments).into_iter().map(|piece| json!({ "function": { "arguments": piece } }));
            let frames = std::iter::once(write_call(call, "")).chain(fragments).map(|mut fragment| {
                fragment["index"] = if envelope.order == CallOrder::SameIndex { 0 } else { index }.into();
                chunk(json!({ "tool_calls": [fragment] }), None)
            });
            frames.collect()
        });
        content.extend(arrange(calls.collect(), envelope.order));
        let mut ending = vec![chunk(json!({}), Some(finish_reason(reply)))];
        if envelope.settings["stream_options"]["include_usage"] == true {
            let mut last = wrap(envelope, "chat.completion.chunk", json!([]));
            last["usage"] = write_usage(reply);
            ending.push(sse::frame("", &last));
        }
        ending.push("data: [DONE]\n\n".to_owned());
        Frames { content, ending }
    }

    fn write_error(&self, status: u16, message: &str) -> Value {
        let kind = match status {
            429 => "rate_limit_error",
            500.. => "server_error",
            _ => "invalid_request_error",
        };
        json!({ "error": { "message": message, "type": kind, "param": null, "code": null } })
    }

    fn write_stream_error(&self, message: &str) -> String {
        sse::frame("", &self.write_error(500, message))
    }

    fn url(&self, base: &str) -> String {
        format!("{base}/chat/completions")
    }

    fn write_question(&self, model: &str, system: &str, user: &str) -> Value {
        json!({ "model": model, "messages": [{ "role": "system", "content": system }, { "role": "user", "content": user }] })
    }

    fn read_reply(&self, body: &Value) -> Result<ModelReply, String> {
        refuse_error(body)?;
        let choice = &body["choices"][0];
        refuse_error(choice)?;
        if !choice["message"].is_object() {
            return Err("the reply has no `choices[0].message`".into());
        }
        let calls = items(&choice["message"]["tool_calls"]).iter().map(read_call).collect();
        let mut reply = ModelReply { text: text_of(&choice["message"]["content"]), calls, ..ModelReply::default() };
        read_finish(&choice["finish_reason"], &mut reply)?;
        read_usage(&body["usage"], &mut reply);
        Ok(reply)
    }

    fn stream_reader(&self) -> Box<dyn StreamReader> {
        Box::<Reader>::default()
    }
}

fn read_message(message: &Value) -> Result<Message, String> {
    let role = match message["role"].as_str() {
        Some("system" | "developer") => Role::System,
        Some("user") => Role::User,
        Some("assistant") => Role::Assistant,
        Some("tool" | "function") => Role::Tool,
        _ => return Err(format!("a message has the role {}, which the API does not know", message["role"])),
    };
    if message["role"] == "tool" && message["content"].is_null() {
        return Err("a tool's message has no `content`, which the API refuses".into());
    }
    Ok(Message {
        calls: items(&message["tool_calls"]).iter().map(read_call).collect(),
        call_id: message["tool_call_id"].as_str().map(str::to_owned),
        ..Message::new(role, text_of(&message["content"]))
    })
}

fn read_call(call: &Value) -> ModelCall {
    let function = &call["function"];
    let arguments =
        function["arguments"].as_str().map_or_else(|| function["arguments"].clone(), ModelCall::parse_arguments);
    ModelCall { id: string(&call["id"]), name: string(&function["name"]), arguments, ..ModelCall::default() }
}

fn write_call(call: &ModelCall, arguments: &str) -> Value {
    json!({ "id": call.id, "type": "function", "function": { "name": call.name, "arguments": arguments } })
}

fn wrap(envelope: &Envelope<'_>, object: &str, choices: Value) -> Value {
    let id = format!("chatcmpl-{}", envelope.id);
    json!({ "id": id, "object": object, "created": now(), "model": string(&envelope.settings["model"]), "choices": choices })
}

fn finish_reason(reply: &ModelReply) -> &'static str {
    match (reply.truncated, reply.calls.is_empty()) {
        (true, _) => "length",
        (false, true) => "stop",
        (false, false) => "tool_calls",
    }
}

fn read_finish(reason: &Value, reply: &mut ModelReply) -> Result<(), String> {
    reply.truncated |= reason == "length" || reason == "content_filter";
    if reason == "error" { Err("the provider ended the reply with an error".into()) } else { Ok(()) }
}

fn write_usage(reply: &ModelReply) -> Value {
    let Some(usage) = reply.usage else { return Value::Null };
    let mut body = json!({
        "prompt_tokens": usage.input,
        "completion_tokens": usage.output,
        "total_tokens": usage.total(),
        "prompt_tokens_details": { "cached_tokens": usage.cached },
    });
    if let Some(cost) = reply.cost {
        body["cost"] = cost.into();
    }
    body
}

fn read_usage(usage: &Value, reply: &mut ModelReply) {
    if let (Some(input), Some(output)) = (usage["prompt_tokens"].as_u64(), usage["completion_tokens"].as_u64()) {
        reply.usage = Some(
            Usage::new(input, output).cached(usage["prompt_tokens_details"]["cached_tokens"].as_u64().unwrap_or(0)),
        );
        reply.cost = usage["cost"].as_f64();
    }
}

#[derive(Default)]
struct Reader {
    reply: ModelReply,
    /// Each call with its index and its arguments so far.
    calls: Vec<(Value, ModelCall, String)>,
    finished: bool,
    closed: bool,
}

impl StreamReader for Reader {
    fn read(&mut self, event: &sse::Event) -> Result<(), String> {
        if event.data.trim() == "[DONE]" {
            self.closed = true;
            return Ok(());
        }
        let chunk = event_json(event)?;
        refuse_error(&chunk)?;
        read_usage(&chunk["usage"], &mut self.reply);
        let choice = &chunk["choices"][0];
        self.reply.text += choice["delta"]["content"].as_str().unwrap_or_default();
        for fragment in items(&choice["delta"]["tool_calls"]) {
            let id = string(&fragment["id"]);
            // Some servers give every call the same index, so a new id starts a new call.
            let continues = |(index, call, _): &(Value, ModelCall, String)| {
                *index == fragment["index"] && (id.is_empty() || call.id == id)
            };
            let position = self.calls.iter().rposition(continues).unwrap_or_else(|| {
                self.calls.push((fragment["index"].clone(), ModelCall { id, ..ModelCall::default() }, String::new()));
                self.calls.len() - 1
            });
            let (_, call, arguments) = &mut self.calls[position];
            if call.name.is_empty() {
                call.name = string(&fragment["function"]["name"]);
            }
            *arguments += fragment["function"]["arguments"].as_str().unwrap_or_default();
        }
        self.finished |= choice["finish_reason"].is_string();
        read_finish(&choice["finish_reason"], &mut self.reply)
    }

    fn is_closed(&self) -> bool {
        self.closed
    }

    fn finish(&mut self) -> Result<ModelReply, String> {
        let calls = self
            .calls
            .drain(..)
            .map(|(_, call, text)| ModelCall { arguments: ModelCall::parse_arguments(&text), ..call });
        let reply = ModelReply { calls: calls.collect(), ..std::mem::take(&mut self.reply) };
        if self.finished { Ok(reply) } else { Err(INCOMPLETE.into()) }
    }
}
