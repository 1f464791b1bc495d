//! From a service's answer, whole or streamed, to a trace.

use serde_json::{Value, json};

use crate::agents::failed_with;
use crate::agents::reply_field::without_empty_wrapping;
use crate::base::failure::{Failure, Outcome};
use crate::base::text::{quote, text_or_json};
use crate::data::pending::Pending;
use crate::data::response::{Response, StreamEvent};
use crate::data::trace::{Ending, Trace};

/// Where the parts of an answer are. With no field for the reply, it is all of a body or of an event's data.
pub(super) struct Reader<'a> {
    pub(super) reply: Option<&'a str>,
    pub(super) piece: Option<&'a str>,
    pub(super) event: Option<&'a str>,
    pub(super) session: Option<&'a str>,
    pub(super) waiting: Option<&'a str>,
    pub(super) question: Option<&'a str>,
}

pub(super) const OPENAI_PIECE: &str = "choices[0].delta.content";

impl Reader<'_> {
    /// `sent_session` is the session that the request named.
    pub(super) fn read(&self, response: Response, wants_stream: bool, sent_session: Option<String>) -> Outcome<Trace> {
        if !response.is_success() {
            return Ok(Trace { session_id: sent_session, ..failed_with(response) });
        }
        let mut trace = if response.is_event_stream() {
            self.read_stream(&response)?
        } else if wants_stream {
            let hint = "if the service never streams, set `without = [\"stream\"]` on its target";
            self.read_stream(&response).map_err(|failure| failure.with("hint", hint))?
        } else {
            self.read_whole(&response)?
        };
        if let Some(pending) = self.pending(&response).filter(|_| trace.error.is_none()) {
            trace = Trace { ending: Ending::Waiting, pending: Some(pending), ..trace };
        }
        trace.session_id = trace.session_id.or(sent_session);
        if let Some(field) = self.session.filter(|_| trace.session_id.is_none() && trace.error.is_none()) {
            return Err(lacks(&response, field, "session"));
        }
        Ok(Trace { response: Some(response), ..trace })
    }

    fn pending(&self, response: &Response) -> Option<Pending> {
        let question = filled_field(response, self.question).map(|text| Pending::question(text_or_json(&text)));
        question.or_else(|| filled_field(response, self.waiting).map(|id| Pending::approval_of(text_or_json(&id))))
    }

    fn read_whole(&self, response: &Response) -> Outcome<Trace> {
        if response.json.as_ref().is_some_and(is_a_failed_completion) {
            return Ok(Trace { whole_error: Some(Ok(response.body.clone())), ..Trace::failed(response.summary()) });
        }
        let reply = match self.reply {
            None => response.body.clone(),
            Some(field) => match response.names.find(response.value()?, field)? {
                None | Some(Value::Null) if self.pending(response).is_some() => String::new(),
                None | Some(Value::Null) => return Err(lacks(response, field, "reply")),
                Some(found) => text_or_json(&without_empty_wrapping(found)),
            },
        };
        let session_id = response.json.as_ref().and_then(|json| self.session_in(response, json));
        Ok(Trace { session_id, ..Trace::finished(reply) })
    }

    fn read_stream(&self, response: &Response) -> Outcome<Trace> {
        let events = response.events()?;
        let session_id = events.iter().find_map(|event| self.session_in(response, &event.data));
        let chunks: Vec<_> = events.iter().filter_map(|event| self.piece_of(response, event)).collect();
        let trace = match (events.iter().find(|event| is_error(event)), self.piece) {
            (Some(error), _) => Trace { whole_error: Some(Ok(error.text.clone())), ..Trace::failed(&error.text) },
            (None, Some(field)) if chunks.is_empty() && self.pending(response).is_none() => {
                return Err(lacks(response, field, "reply"));
            }
            (None, Some(OPENAI_PIECE)) if !events.iter().any(ends_an_openai_stream) => {
                Trace::failed("the service's stream ended with no finish reason and no [DONE]")
            }
            (None, _) => Trace::default(),
        };
        let unread = self.unread_part(response, &events).filter(|_| trace.error.is_none());
        let cut = unread.map(|part| format!("a part of the service's stream cannot be read: {}", quote(&part)));
        Ok(Trace { cut, reply: chunks.concat(), chunks: Some(chunks), is_reply_joined: true, session_id, ..trace })
    }

    /// A line that is in no event, or an event like those of the reply that is not the JSON that they are.
    fn unread_part(&self, response: &Response, events: &[StreamEvent]) -> Option<String> {
        let of_reply = events.iter().find(|event| self.piece.is_some() && self.piece_of(response, event).is_some());
        let is_broken = |event: &&StreamEvent| {
            let is_of_reply = of_reply.is_some_and(|first| [first.name.as_str(), "message"].contains(&&*event.name));
            let piece = self.piece.and_then(|field| response.names.find(&event.data, field).ok()?);
            let is_no_text = piece.map(without_empty_wrapping).is_some_and(|it| it.is_array() || it.is_object());
            is_of_reply && ((event.data.is_string() && !is_signal(&event.text)) || is_no_text)
        };
        let is_stray = |line: &String| line.strip_prefix("event:").is_none_or(|name| name.trim() == "error");
        let broken = events.iter().find(is_broken).map(|event| event.text.clone());
        broken.or_else(|| {
            crate::os::sse::dropped_lines(&response.body).into_iter().filter(|line| !is_signal(line)).find(is_stray)
        })
    }

    fn piece_of(&self, response: &Response, event: &StreamEvent) -> Option<String> {
        if self.event.is_some_and(|name| name != event.name) || is_error(event) || event.text == "[DONE]" {
            return None;
        }
        match self.piece {
            None => Some(event.text.clone()),
            Some(field) => text_or_number(response, &event.data, field),
        }
    }

    fn session_in(&self, response: &Response, json: &Value) -> Option<String> {
        text_or_number(response, json, self.session?)
    }
}

fn text_or_number(response: &Response, json: &Value, field: &str) -> Option<String> {
    response.names.find(json, field).ok()?.filter(|it| it.is_string() || it.is_number()).as_ref().map(text_or_json)
}

fn has_an_error(json: &Value) -> bool {
    ![Value::Null, json!(false), json!("")].contains(&json["error"])
}

/// Its value in the body or in the last event that has it, unless that is null, false or empty.
pub(super) fn filled_field(response: &Response, field: Option<&str>) -> Option<Value> {
    let field = field?;
    let is_filled = |value: &Value| ![Value::Null, json!(false), json!(""), json!([]), json!({})].contains(value);
    let find = |json: &Value| response.names.find(json, field).ok()?.filter(is_filled);
    match &response.json {
        Some(json) => find(json),
        None => response.events().ok()?.iter().rev().find_map(|event| find(&event.data)),
    }
}

/// An event of another kind, such as a tool's end, may have an `error` too, and the turn goes on.
fn is_error(event: &StreamEvent) -> bool {
    let describes_it = |(key, value): (&String, &Value)| {
        ["error", "code", "status", "message", "detail", "done", "session_id", "request_id", "timestamp"]
            .contains(&key.as_str())
            || value.is_null()
            || value == ""
    };
    let is_only_that =
        has_an_error(&event.data) && event.data.as_object().is_some_and(|fields| fields.iter().all(describes_it));
    let says_so = event.name == "message" && ["type", "event"].iter().any(|key| event.data[key] == "error");
    event.name == "error" || says_so || is_only_that || is_a_failed_completion(&event.data)
}

/// A whole answer or a chunk in OpenAI's form, as gateways send one with status 200.
fn is_a_failed_completion(json: &Value) -> bool {
    (has_an_error(json) && json["choices"].is_array())
        || json["object"] == "error"
        || json["choices"][0]["finish_reason"] == "error"
}

/// A word with which a service keeps a stream open, or ends it.
fn is_signal(text: &str) -> bool {
    let word: String = text.chars().filter(|c| c.is_alphanumeric()).collect();
    ["", "done", "end", "eof", "ping", "keepalive", "heartbeat"].contains(&word.to_lowercase().as_str())
}

fn ends_an_openai_stream(event: &StreamEvent) -> bool {
    event.text == "[DONE]"
        || event.data["choices"][0]["finish_reason"].as_str().is_some_and(|reason| !reason.is_empty())
}

fn lacks(response: &Response, field: &str, key: &str) -> Failure {
    Failure::failed(format!("the service's answer has no `{field}`"))
        .with("received", response.summary())
        .with("hint", format!("if the {key} is in another field, set `{key}` in the target's `chat`"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_a_piece_and_a_later_null_ends_no_wait() {
        let body = "data: {\"a\":\"PIN \",\"w\":\"a1\"}\n\ndata: {\"a\":42,\"w\":null}\n\n".to_owned();
        let mut response = Response { body, ..Response::default() };
        response.headers.insert("content-type", "text/event-stream".parse().unwrap());
        let field = Some("a");
        let reader =
            Reader { reply: field, piece: field, event: None, session: None, waiting: Some("w"), question: None };
        assert_eq!(reader.read_stream(&response).unwrap().reply, "PIN 42");
        assert!(reader.pending(&response).is_some());
    }

    #[test]
    fn an_empty_finish_reason_ends_no_stream() {
        let ends = |reason: &str| {
            let data = json!({ "choices": [{ "finish_reason": reason }] });
            ends_an_openai_stream(&StreamEvent { name: String::new(), text: String::new(), data })
        };
        assert_eq!(["stop", ""].map(ends), [true, false]);
    }

    #[test]
    fn a_chunk_that_tells_of_an_error_is_one() {
        let is_one = |data: &str| {
            is_error(&StreamEvent::from(crate::os::sse::Event { name: String::new(), data: data.to_owned() }))
        };
        assert!(is_one(r#"{"id":"x","error":{"message":"boom"},"choices":[]}"#));
        assert!(is_one(r#"{"choices":[{"delta":{},"finish_reason":"error"}]}"#));
        assert!(is_one(r#"{"id":"x","object":"error","error":{"message":"boom"}}"#));
        assert!(!is_one(r#"{"error":null,"choices":[{"finish_reason":"stop"}]}"#));
    }

    #[test]
    fn a_part_of_a_stream_that_cannot_be_read_is_missing_evidence() {
        let is_cut = |rest: &str| {
            let mut response =
                Response { body: format!("data: {{\"a\":\"Hi\"}}\n\n{rest}\n\n"), ..Response::default() };
            response.headers.insert("content-type", "text/event-stream".parse().unwrap());
            let field = Some("a");
            let reader =
                Reader { reply: field, piece: field, event: None, session: None, waiting: None, question: None };
            reader.read_stream(&response).unwrap().cut.is_some()
        };
        for unread in [
            "data: {'a': 'secret'}",
            "data: secret",
            r#"data: {"a":[{"text":"secret"}]}"#,
            r#"{"error":"boom"}"#,
            "Traceback:",
            "event: error",
            "database: down",
            "event: error\nevent: a\ndata: {}",
        ] {
            assert!(is_cut(unread), "{unread}");
        }
        for known in ["data: [DONE]", ": comment", "event: end", "event: status\ndata: thinking", "data: {}", "id: 1"] {
            assert!(!is_cut(known), "{known}");
        }
    }

    #[test]
    fn an_error_in_a_stream_is_known_in_each_usual_form() {
        let is_one =
            |name: &str, data: Value| is_error(&StreamEvent { name: name.to_owned(), text: data.to_string(), data });
        for data in [json!({ "type": "error" }), json!({ "event": "error" }), json!({ "error": "boom", "code": 500 })] {
            assert!(is_one("message", data.clone()), "{data}");
        }
        assert!(is_one("message", json!({ "error": { "message": "boom" }, "answer": null })));
        assert!(!is_one("message", json!({ "error": null, "done": true })));
        assert!(!is_one("tool_end", json!({ "tool": "bash", "error": "boom", "type": "error" })));
    }
}
