//! Google's Gemini API. Its clients mix `camelCase` and `snake_case` keys, so both are read.

mod rules;

use std::collections::{HashMap, VecDeque};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use reqwest::Method;
use reqwest::header::HeaderMap;
use serde_json::{Value, json};

use super::blocks::{self, any_of, error_in, items, offered, string, text_of};
use super::embedding::embed;
use super::past::Past;
use super::rules::Checked;
use super::stream::{INCOMPLETE, cut, event, piece, unreadable};
use super::{
    About, Asked, Assembled, Codec, Envelope, Facts, Forced, Frames, Limits, Parsed, Piece, Purpose, Restored, openai,
};
use crate::base::field::merge;
use crate::data::config::Endpoint;
use crate::data::model::{
    Api, Finish, Message, ModelCall, ModelReply, OfferedTool, ProviderError, Role, ToolKind, Usage,
};

const CALL: &[&str] = &["functionCall", "function_call"];
const RESULT: &[&str] = &["functionResponse", "function_response"];
const SIGNATURE: &[&str] = &["thoughtSignature", "thought_signature"];
const DECLARATIONS: &[&str] = &["functionDeclarations", "function_declarations"];
const SYSTEM: &[&str] = &["systemInstruction", "system_instruction"];
const WRAPPINGS: &str = "output result content error response return_value call_error text value data message";

pub(super) struct Gemini;

impl Codec for Gemini {
    fn about(&self) -> &'static About {
        &About {
            api: Api::Gemini,
            url_variables: (&["GOOGLE_GEMINI_BASE_URL"], ""),
            key_variables: &["GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"],
            entries_key: "contents",
            tools_keys: &["tools"],
            system_keys: SYSTEM,
            call_prefix: "call",
            cache_read_share: 1.0,
        }
    }

    fn purpose(&self, method: &Method, path: &str, headers: &HeaderMap) -> Option<Purpose> {
        let is_googles = headers.contains_key("x-goog-api-key") || path.starts_with("/v1beta/models");
        match path.rsplit_once(':').filter(|_| method == Method::POST).map(|(_, action)| action) {
            Some("generateContent" | "streamGenerateContent") => Some(Purpose::Conversation),
            Some("countTokens") => Some(Purpose::TokenCount),
            Some("embedContent" | "batchEmbedContents") => Some(Purpose::Embeddings),
            _ => (is_googles && openai::is_models_route(method, path)).then_some(Purpose::Models),
        }
    }

    fn settings_in_path(&self, path: &str) -> Option<Value> {
        let (model, action) = path.rsplit_once("/models/")?.1.rsplit_once(':')?;
        Some(json!({ "model": model, "stream": action == "streamGenerateContent" }))
    }

    fn restore(&self, body: &Value, _: &Past) -> Restored {
        let cache = any_of(body, &["cachedContent", "cached_content"]).as_str();
        Restored {
            unseen: Vec::from_iter(cache.map(|name| format!("what the server holds as {name}"))),
            ..Restored::default()
        }
    }

    fn read_tools(&self, body: &Value) -> Vec<OfferedTool> {
        items(&body["tools"]).iter().flat_map(read_tools).collect()
    }

    fn check_tools(&self, body: &Value) -> Checked {
        rules::check_tools(body)
    }

    fn read_request(&self, asked: &Asked<'_>) -> Result<Parsed, String> {
        let contents = asked.body["contents"].as_array().ok_or("`contents` must be a list")?;
        let system = Some(any_of(asked.body, SYSTEM)).filter(|system| !system.is_null());
        let mut parsed = Parsed::default();
        parsed
            .messages
            .extend(system.map(|system| Message::new(Role::System, text_of(system.get("parts").unwrap_or(system)))));
        for content in self.join_entries(contents.clone()) {
            read_content(&content, &mut parsed.messages)?;
        }
        Ok(parsed)
    }

    fn check_request(&self, asked: &Asked<'_>, past: &Past) -> Checked {
        rules::check_request(asked, past)
    }

    /// A client may keep each chunk of a streamed reply as a content of its own.
    fn join_entries(&self, entries: Vec<Value>) -> Vec<Value> {
        let mut joined: Vec<Value> = Vec::new();
        for mut content in entries {
            if content["role"] == "model" {
                let mut parts = match joined.pop_if(|last| last["role"] == "model") {
                    Some(mut last) => last["parts"].as_array_mut().map(std::mem::take).unwrap_or_default(),
                    None => Vec::new(),
                };
                items(&content["parts"]).iter().for_each(|part| add_part(&mut parts, part));
                content["parts"] = parts.into();
            }
            joined.push(content);
        }
        joined
    }

    fn forced_tool<'a>(&self, settings: &'a Value) -> Forced<'a> {
        let config = any_of(
            any_of(settings, &["toolConfig", "tool_config"]),
            &["functionCallingConfig", "function_calling_config"],
        );
        match any_of(config, &["allowedFunctionNames", "allowed_function_names"])[0].as_str() {
            _ if config["mode"] == "NONE" => Forced::Forbidden,
            _ if config["mode"] != "ANY" => Forced::None,
            Some(name) => Forced::Named(name),
            None => Forced::Any,
        }
    }

    fn write_reply(&self, reply: &ModelReply, envelope: &Envelope<'_>) -> Result<Value, String> {
        let finish_reason = match reply.finish {
            None | Some(Finish::Stop) => "STOP",
            Some(Finish::Length) => "MAX_TOKENS",
            Some(Finish::Filter) => "SAFETY",
            Some(Finish::Refusal) => "PROHIBITED_CONTENT",
            Some(other) => return Err(format!("it has no finish reason `{other}`")),
        };
        let (on_server, own): (Vec<_>, Vec<_>) = reply.calls.iter().partition(|call| call.kind == ToolKind::OnServer);
        let mut parts = Vec::from_iter(reply.reasoning.as_ref().map(|text| json!({ "text": text, "thought": true })));
        if !reply.text.is_empty() || own.is_empty() {
            parts.push(json!({ "text": reply.text }));
        }
        // The signature is on the first call, else on the text. From version 3, a model signs every call.
        let signed = if own.is_empty() { parts.len() - 1 } else { parts.len() };
        let model = string(&envelope.settings["model"]);
        let signs = reply.reasoning.is_some() || (!own.is_empty() && model.starts_with("gemini-3"));
        // Arguments are never sent as text here, so the provider itself reports those that are broken.
        let is_malformed = own.iter().any(|call| !call.arguments.is_object());
        let write =
            |call: &ModelCall| json!({ "functionCall": { "id": call.id, "name": call.name, "args": call.arguments } });
        parts.extend(own.into_iter().filter(|_| !is_malformed).map(write));
        if let Some(part) = parts.get_mut(signed).filter(|_| signs) {
            part["thoughtSignature"] = STANDARD.encode(format!("signed {}", envelope.id)).into();
        }
        let finish_reason = if is_malformed { "MALFORMED_FUNCTION_CALL" } else { finish_reason };
        let mut candidate =
            json!({ "index": 0, "content": { "role": "model", "parts": parts }, "finishReason": finish_reason });
        match on_server[..] {
            [] => {}
            _ if on_server.iter().all(|call| call.name == "web_search") => {
                let queries: Value = on_server.iter().map(|call| call.arguments["query"].clone()).collect();
                candidate["groundingMetadata"] = json!({ "webSearchQueries": queries });
            }
            _ => return Err("of the tools that the provider runs, only `web_search` can be scripted".to_owned()),
        }
        let usage = reply.usage.map(|usage| {
            json!({
                "promptTokenCount": usage.input, "cachedContentTokenCount": usage.cached,
                "candidatesTokenCount": usage.output, "totalTokenCount": usage.total(),
            })
        });
        Ok(
            json!({ "candidates": [candidate], "usageMetadata": usage, "modelVersion": model, "responseId": envelope.id }),
        )
    }

    /// Each event is a whole reply with the next part. The last has the finish reason too.
    fn write_stream(&self, whole: &Value, _: &Envelope<'_>) -> Frames {
        let mut parts = Vec::new();
        for part in items(&whole["candidates"][0]["content"]["parts"]) {
            let mut pieces = cut(part["text"].as_str().unwrap_or_default());
            let last = pieces.pop();
            let is_thought = part["thought"] == true;
            parts.extend(pieces.into_iter().map(|text| {
                if is_thought { json!({ "text": text, "thought": true }) } else { json!({ "text": text }) }
            }));
            parts.push(part.clone());
            last.zip(parts.last_mut()).into_iter().for_each(|(text, part)| part["text"] = text.into());
        }
        let chunk = |part: Value| {
            let candidate = json!({ "index": 0, "content": { "role": "model", "parts": [part] } });
            event(
                &json!({ "candidates": [candidate], "modelVersion": whole["modelVersion"], "responseId": whole["responseId"] }),
            )
        };
        let mut last = whole.clone();
        last["candidates"][0]["content"]["parts"] = json!([{ "text": "" }]);
        Frames { content: parts.into_iter().map(chunk).collect(), ending: vec![event(&last)] }
    }

    fn write_error(&self, error: &ProviderError) -> Value {
        let status = error.code.as_deref().unwrap_or(match error.status {
            401 => "UNAUTHENTICATED",
            403 => "PERMISSION_DENIED",
            404 => "NOT_FOUND",
            429 => "RESOURCE_EXHAUSTED",
            503 => "UNAVAILABLE",
            504 => "DEADLINE_EXCEEDED",
            500.. => "INTERNAL",
            _ => "INVALID_ARGUMENT",
        });
        let mut body = json!({ "error": { "code": error.status, "message": error.message, "status": status } });
        if let Some(wait) = error.retry_after {
            let delay = format!("{}s", wait.as_secs_f64());
            body["error"]["details"] =
                json!([{ "@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay }]);
        }
        body
    }

    fn overflow(&self, tokens: u64, window: u64) -> ProviderError {
        ProviderError::new(
            400,
            format!("The input token count ({tokens}) exceeds the maximum number of tokens allowed ({window})."),
        )
    }

    fn answer_aside(&self, purpose: Purpose, path: &str, body: &Value, facts: &Facts<'_>) -> (u16, Value) {
        let embedding = |request: &Value| {
            let size = any_of(request, &["outputDimensionality", "output_dimensionality"]).as_u64().unwrap_or(3072);
            json!({ "values": embed(&text_of(&request["content"]["parts"]).into(), size as usize) })
        };
        let model = |id: &str| {
            json!({
                "name": format!("models/{id}"), "inputTokenLimit": facts.context_window, "outputTokenLimit": 65_536,
                "supportedGenerationMethods": ["generateContent", "countTokens", "embedContent"],
            })
        };
        let answer = match (purpose, path.split_once("/models/")) {
            (Purpose::Embeddings, _) if path.ends_with(":embedContent") => json!({ "embedding": embedding(body) }),
            (Purpose::Embeddings, _) => {
                json!({ "embeddings": items(&body["requests"]).iter().take(2048).map(embedding).collect::<Value>() })
            }
            (Purpose::Models, Some((_, id))) => model(id),
            (Purpose::Models, None) => json!({ "models": facts.models.iter().map(|id| model(id)).collect::<Value>() }),
            _ => json!({ "totalTokens": facts.tokens }),
        };
        (200, answer)
    }

    /// Google's own clients leave the version out of the base URL.
    fn root(&self, base: &str) -> String {
        let has_version = base.contains("/v1");
        if has_version { base.to_owned() } else { format!("{base}/v1beta") }
    }

    fn route(&self, model: &str, is_streamed: bool) -> String {
        let action = if is_streamed { "streamGenerateContent" } else { "generateContent" };
        format!("/models/{}:{action}", model.trim_start_matches("models/"))
    }

    fn auth_headers(&self, endpoint: &Endpoint) -> Vec<(&'static str, String)> {
        Vec::from_iter(endpoint.key.clone().map(|key| ("x-goog-api-key", key)))
    }

    fn prepare_live(&self, body: &mut Value, limits: &Limits<'_>) {
        if limits.max_reply_tokens.is_some() {
            let key = if body["generation_config"].is_object() { "generation_config" } else { "generationConfig" };
            merge(body, json!({ key: {} }));
            let limit = if body[key]["max_output_tokens"].is_null() { "maxOutputTokens" } else { "max_output_tokens" };
            openai::lower(&mut body[key], limit, limits.max_reply_tokens);
        }
    }

    fn write_question(&self, _: &str, system: &str, user: &str) -> Value {
        json!({ "systemInstruction": { "parts": [{ "text": system }] }, "contents": [{ "role": "user", "parts": [{ "text": user }] }] })
    }

    fn read_reply(&self, whole: &Value) -> Result<ModelReply, String> {
        // A stream that was not asked for as events comes as one list.
        if let Some(chunks) = whole.as_array() {
            let Assembled { whole, flaw } = self.assemble(chunks);
            return flaw.map_or_else(|| self.read_reply(&whole), Err);
        }
        error_in(whole).map_or(Ok(()), Err)?;
        let candidate = &whole["candidates"][0];
        let is_blocked = whole["promptFeedback"]["blockReason"].is_string();
        if !candidate.is_object() && !is_blocked {
            return Err("the reply has no `candidates`".to_owned());
        }
        let parts = items(&candidate["content"]["parts"]);
        let Message { text, mut calls, reasoning, .. } = read_model_parts(parts);
        let queries = items(&candidate["groundingMetadata"]["webSearchQueries"]).iter();
        let found = || candidate["groundingMetadata"]["groundingChunks"].to_string();
        calls.extend(queries.map(|query| ModelCall::on_server("web_search", json!({ "query": query }), found())));
        let fetched = items(&candidate["urlContextMetadata"]["urlMetadata"]).iter();
        calls.extend(
            fetched.map(|page| {
                ModelCall::on_server("web_fetch", json!({ "url": page["retrievedUrl"] }), page.to_string())
            }),
        );
        let known = ["text", "functionCall", "executableCode", "codeExecutionResult", "thoughtSignature", "inlineData"];
        let unknown = parts.iter().filter(|part| any_of(part, &known).is_null()).filter_map(Value::as_object);
        let mut unread: Vec<_> =
            unknown.filter_map(|part| part.keys().next()).map(|key| format!("a part with `{key}`")).collect();
        unread.extend((items(&whole["candidates"]).len() > 1).then(|| "the candidates after the first".to_owned()));
        let usage = &whole["usageMetadata"];
        let sum = |keys: [&str; 2]| keys.into_iter().filter_map(|key| usage[key].as_u64()).fold(0, u64::saturating_add);
        let counts = Usage::new(
            sum(["promptTokenCount", "toolUsePromptTokenCount"]),
            sum(["candidatesTokenCount", "thoughtsTokenCount"]),
        );
        Ok(ModelReply {
            text,
            calls,
            reasoning: Some(reasoning).filter(|reasoning| !reasoning.is_empty()),
            finish: match candidate["finishReason"].as_str().unwrap_or_default() {
                _ if is_blocked => Some(Finish::Filter),
                "" | "STOP" => None,
                "MAX_TOKENS" => Some(Finish::Length),
                "PROHIBITED_CONTENT" => Some(Finish::Refusal),
                "SAFETY" | "RECITATION" | "BLOCKLIST" | "SPII" => Some(Finish::Filter),
                _ => Some(Finish::Other),
            },
            usage: usage["promptTokenCount"]
                .is_u64()
                .then(|| counts.cached(usage["cachedContentTokenCount"].as_u64().unwrap_or(0))),
            unread,
            ..ModelReply::default()
        })
    }

    fn pieces_in(&self, event: &Value) -> Vec<Piece> {
        let mut pieces = Vec::new();
        for (position, candidate) in items(&event["candidates"]).iter().enumerate() {
            for (at, part) in items(&candidate["content"]["parts"]).iter().enumerate() {
                let kind = if part["thought"] == true { "thought" } else { "text" };
                let text_id = format!("{} {kind}", candidate["index"].as_u64().unwrap_or(0));
                pieces.extend(piece(event, text_id, format!("/candidates/{position}/content/parts/{at}/text")));
            }
        }
        pieces
    }

    /// Only the end of the body closes a stream.
    fn closes(&self, _: &Value) -> bool {
        false
    }

    fn assemble(&self, events: &[Value]) -> Assembled {
        let mut whole = json!({});
        let mut candidate = json!({});
        let mut parts = Vec::new();
        let mut has_others = false;
        for event in events {
            for key in ["usageMetadata", "promptFeedback"].into_iter().filter(|key| event[*key].is_object()) {
                merge(&mut whole[key], event[key].clone());
            }
            for next in items(&event["candidates"]) {
                if next["index"].as_u64().is_some_and(|index| index > 0) {
                    has_others = true;
                    continue;
                }
                items(&next["content"]["parts"]).iter().for_each(|part| add_part(&mut parts, part));
                for (key, value) in
                    next.as_object().into_iter().flatten().filter(|(key, value)| *key != "content" && !value.is_null())
                {
                    merge(&mut candidate[key], value.clone());
                }
            }
        }
        let is_finished = candidate["finishReason"].is_string() || whole["promptFeedback"]["blockReason"].is_string();
        candidate["content"] = json!({ "role": "model", "parts": parts });
        whole["candidates"] = std::iter::once(candidate).chain(has_others.then(|| json!({}))).collect();
        let error = events.iter().find_map(|event| unreadable(event).or_else(|| error_in(event)));
        Assembled { whole, flaw: error.or_else(|| (!is_finished).then(|| INCOMPLETE.to_owned())) }
    }

    /// A client may drop a call's id, so the call itself is a key too.
    fn keys_of(&self, whole: &Value, _: &Value) -> Vec<String> {
        let Some(call) = first_call(items(&whole["candidates"][0]["content"]["parts"])) else { return Vec::new() };
        keys_of_call(call).iter().map(string).collect()
    }
}

fn first_call<'a>(parts: impl IntoIterator<Item = &'a Value>) -> Option<&'a Value> {
    parts.into_iter().find(|part| any_of(part, CALL).is_object())
}

fn keys_of_call(part: &Value) -> [Value; 3] {
    let signature = signature_of(part).map(|bytes| STANDARD.encode(bytes));
    [any_of(part, CALL)["id"].clone(), signature.into(), read_call(any_of(part, CALL)).fingerprint(0).into()]
}

/// Clients change the alphabet of the base64, so signatures are compared as bytes.
fn signature_of(part: &Value) -> Option<Vec<u8>> {
    let text = any_of(part, SIGNATURE).as_str()?;
    Some(blocks::decode(text).unwrap_or_else(|| text.into()))
}

/// Adds a part to a content. Text goes on in the text before it, unless that is signed.
fn add_part(parts: &mut Vec<Value>, part: &Value) {
    let goes_on = |last: &&mut Value| {
        last["text"].is_string() && last["thought"] == part["thought"] && any_of(last, SIGNATURE).is_null()
    };
    match (part["text"].as_str(), parts.last_mut().filter(goes_on)) {
        (Some(text), Some(last)) => {
            if let Value::String(so_far) = &mut last["text"] {
                so_far.push_str(text);
            }
            SIGNATURE.iter().filter(|key| part.get(**key).is_some()).for_each(|key| last[*key] = part[*key].clone());
        }
        (Some(""), None) if any_of(part, SIGNATURE).is_null() => {}
        _ => parts.push(part.clone()),
    }
}

fn read_tools(tool: &Value) -> Vec<OfferedTool> {
    let function = |function: &Value| {
        offered(function, any_of(function, &["parameters", "parametersJsonSchema", "parameters_json_schema"]))
    };
    let keys = tool
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(key, value)| !DECLARATIONS.contains(&key.as_str()) && !value.is_null());
    let on_server = keys.map(|(key, _)| {
        let name = match key.to_lowercase().replace('_', "").as_str() {
            "googlesearch" | "googlesearchretrieval" => "web_search",
            "urlcontext" => "web_fetch",
            "codeexecution" => "code_execution",
            _ => key,
        };
        OfferedTool { kind: ToolKind::OnServer, ..offered(&json!({ "name": name }), &Value::Null) }
    });
    items(any_of(tool, DECLARATIONS)).iter().map(function).chain(on_server).collect()
}

fn read_call(call: &Value) -> ModelCall {
    let arguments = call.get("args").filter(|args| !args.is_null()).cloned().unwrap_or_else(|| json!({}));
    ModelCall { id: string(&call["id"]), name: string(&call["name"]), arguments, ..ModelCall::default() }
}

fn read_model_parts(parts: &[Value]) -> Message {
    let text = |is_thought: bool| {
        parts.iter().filter(|part| (part["thought"] == true) == is_thought).map(|part| string(&part["text"])).collect()
    };
    let mut message = Message { reasoning: text(true), ..Message::new(Role::Assistant, "") };
    message.text = text(false);
    message.attachments = parts.iter().filter_map(blocks::attachment).collect();
    for (index, part) in parts.iter().enumerate() {
        if any_of(part, CALL).is_object() {
            message.calls.push(read_call(any_of(part, CALL)));
        } else if let code @ Value::Object(_) = any_of(part, &["executableCode", "executable_code"]) {
            let result =
                parts.get(index + 1).map(|next| any_of(next, &["codeExecutionResult", "code_execution_result"]));
            let result = result.map(|result| text_of(&result["output"])).unwrap_or_default();
            message.calls.push(ModelCall::on_server("code_execution", code.clone(), result));
        }
    }
    // An id is optional here, and a client may drop the one that a call came with.
    let mut earlier: HashMap<String, usize> = HashMap::new();
    for call in &mut message.calls {
        let same = earlier.entry(call.fingerprint(0)).or_default();
        call.alias = Some(call.fingerprint(*same));
        if call.id.is_empty() {
            call.id = call.fingerprint(*same);
        }
        *same += 1;
    }
    message
}

fn read_content(content: &Value, messages: &mut Vec<Message>) -> Result<(), String> {
    let parts = items(&content["parts"]);
    match content["role"].as_str() {
        _ if !content.is_object() => return Err("a content must be an object".to_owned()),
        Some("model") => {
            messages.push(read_model_parts(parts));
            return Ok(());
        }
        None | Some("" | "user" | "function" | "tool") => {}
        Some(role) => return Err(format!("a content has the role {role:?}, which the API does not know")),
    }
    // Where a result or a call has no id, the result answers the next open call of its name.
    let mut open: HashMap<String, VecDeque<ModelCall>> = HashMap::new();
    let since = messages.iter().rposition(|message| message.role == Role::Assistant).unwrap_or(0);
    let answered: std::collections::HashSet<_> =
        messages[since..].iter().filter_map(|message| message.call_id.as_ref()).collect();
    for call in messages[since..].iter().flat_map(|message| &message.calls).filter(|call| !answered.contains(&call.id))
    {
        open.entry(call.name.clone()).or_default().push_back(call.clone());
    }
    let (results, prose): (Vec<_>, Vec<_>) = parts.iter().partition(|part| any_of(part, RESULT).is_object());
    for result in results.into_iter().map(|part| any_of(part, RESULT)) {
        let of_name = open.entry(string(&result["name"])).or_default();
        let id = string(&result["id"]);
        let has_no_id = |call: &ModelCall| id.is_empty() || call.alias.as_ref() == Some(&call.id);
        let position = of_name.iter().position(|call| call.id == id).or_else(|| of_name.iter().position(has_no_id));
        let response = &result["response"];
        // A lone field, such as `output`, is only the wrapping that the API demands. Any other key is data.
        let is_wrapping = |key: &String| WRAPPINGS.split(' ').any(|wrapping| wrapping == key);
        let wrapped = response.as_object().filter(|fields| fields.len() == 1 && fields.keys().all(is_wrapping));
        let lone = wrapped.and_then(|fields| fields.values().next());
        messages.push(Message {
            call_id: Some(position.and_then(|position| of_name.remove(position)).map_or(id, |call| call.id)),
            is_error: (!response["error"].is_null()).then_some(true),
            attachments: items(&result["parts"]).iter().filter_map(blocks::attachment).collect(),
            ..Message::new(Role::Tool, text_of(lone.filter(|lone| lone.is_string()).unwrap_or(response)))
        });
    }
    if !prose.is_empty() {
        let attachments = prose.iter().copied().filter_map(blocks::attachment).collect();
        messages.push(Message { attachments, ..Message::new(Role::User, blocks::text_of_blocks(prose)) });
    }
    Ok(())
}
