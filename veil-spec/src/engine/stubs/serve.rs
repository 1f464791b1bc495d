//! Answering one request to a stub.

use std::time::Instant;

use axum::body::{Body, Bytes};
use axum::extract::Request;
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use serde_json::{Map, Value, json};

use super::rule::{Answer, Content, Pattern, Rule};
use super::{Received, State};
use crate::base::failure::{Failure, Outcome};
use crate::base::shared::Shared;
use crate::base::{limits, text};
use crate::target::service::header;
use crate::witness::check::listed;
use crate::witness::check::stub::ROUTINE_HEADERS;

pub(super) async fn handle(state: Shared<State>, variable: String, request: Request) -> Response {
    answer(&state, &variable, request).await.unwrap_or_else(|problem| {
        let message = format!("veil-spec: {}", problem.message);
        state.lock().problem.get_or_insert(problem);
        // A client would retry a 5xx.
        (StatusCode::NOT_FOUND, message).into_response()
    })
}

async fn answer(state: &Shared<State>, variable: &str, request: Request) -> Outcome<Response> {
    let (parts, body) = request.into_parts();
    let body = axum::body::to_bytes(body, limits::BODY).await;
    let body =
        body.map_err(|cause| Failure::error(format!("a request to {variable} could not be read whole: {cause}")))?;
    let request = as_json(&parts, &body);
    let index = state.lock().note(variable, &parts, request.clone(), body.len())?;
    let (pattern, mut answer) = state.lock().next_answer(variable, &parts)?;
    tokio::time::sleep(answer.delay).await;
    if let Content::Computed(compute) = answer.content {
        // A spec's closure may block, and must not hold up the tap.
        let computed = tokio::task::spawn_blocking(move || compute(&request)).await;
        let (status, json) = computed.map_err(|panic| Failure::error(format!("the stub {variable} broke: {panic}")))?;
        answer.content = Content::Json(status, json);
    }
    state.lock().received[index].served = Some(Rule { pattern, answers: vec![answer.clone()] });
    let (status, response) = match answer.content {
        Content::Json(status, json) => (status, axum::Json(json).into_response()),
        Content::Text(status, text) => (status, text.into_response()),
        Content::ConnectionReset | Content::Computed(_) => {
            state.lock().received[index].answer = super::RESET.to_owned();
            let broken = futures::stream::iter([Err::<Bytes, _>(std::io::Error::other("reset"))]);
            return Ok(Body::from_stream(broken).into_response());
        }
    };
    let code = StatusCode::from_u16(status).ok().filter(|_| (200..600).contains(&status));
    let code =
        code.ok_or_else(|| Failure::error(format!("the stub {variable} cannot answer with the status {status}")))?;
    let headers: HeaderMap = answer.headers.iter().map(|(name, value)| header(name, value)).collect::<Outcome<_>>()?;
    state.lock().received[index].answer = status.to_string();
    Ok((code, headers, response).into_response())
}

impl State {
    /// Gives the request's place among those received.
    fn note(&mut self, variable: &str, parts: &Parts, request: Value, bytes: usize) -> Outcome<usize> {
        self.bytes += bytes;
        if self.received.len() >= limits::CALLS || self.bytes > limits::TRAFFIC {
            let most = format!("{} requests or {}", limits::CALLS, limits::size(limits::TRAFFIC));
            return Err(Failure::error(format!("the stubs got more than {most}, so their list was cut")));
        }
        self.received.push(Received {
            variable: variable.to_owned(),
            line: format!("{} {}", parts.method, parts.uri),
            request,
            answer: "no answer".to_owned(),
            served: None,
            at: Instant::now(),
        });
        Ok(self.received.len() - 1)
    }

    fn next_answer(&mut self, variable: &str, parts: &Parts) -> Outcome<(Pattern, Answer)> {
        let rules = self.stubs.get_mut(variable).map(|stub| stub.rules.as_mut_slice()).unwrap_or_default();
        let fitting =
            rules.iter().position(|rule| rule.pattern.fits(parts.method.as_str(), parts.uri.path(), parts.uri.query()));
        let Some(index) = fitting else {
            let asked = format!("{} {}", parts.method, text::clip(&parts.uri.to_string(), 200));
            return Err(Failure::error(format!("no stub of {variable} answers {asked}"))
                .with("it answers", listed(rules.iter().map(|rule| &rule.pattern), "\n", "nothing")));
        };
        let Rule { pattern, answers } = &mut rules[index];
        Ok((pattern.clone(), if answers.len() > 1 { answers.remove(0) } else { answers[0].clone() }))
    }
}

/// The request as checks and computed answers see it.
fn as_json(parts: &Parts, body: &[u8]) -> Value {
    let body = match serde_json::from_slice(body) {
        Ok(json) => json,
        Err(_) if body.is_empty() => Value::Null,
        Err(_) => String::from_utf8_lossy(body).into(),
    };
    let mut request = json!({ "method": parts.method.as_str(), "path": parts.uri.path(), "body": body });
    if let Some(query) = parts.uri.query() {
        request["query"] = query.into();
    }
    let mut headers = Map::new();
    for name in parts.headers.keys().filter(|name| !ROUTINE_HEADERS.contains(&name.as_str())) {
        let values: Vec<_> =
            parts.headers.get_all(name).iter().map(|value| String::from_utf8_lossy(value.as_bytes())).collect();
        headers.insert(name.to_string(), values.join(", ").into());
    }
    if !headers.is_empty() {
        request["headers"] = headers.into();
    }
    request
}
