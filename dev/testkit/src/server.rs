//! A loopback server that stands in for a model, a judge or a runtime.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::body::Bytes;
use axum::http::{HeaderMap, Method, Uri};
use serde_json::{Value, json};

/// One request that the server got.
#[derive(Clone, Debug)]
pub struct Request {
    /// Such as `POST /v1/chat/completions`.
    pub line: String,
    /// Its headers.
    pub headers: HeaderMap,
    /// Its body; null when that is not JSON.
    pub body: Value,
    /// How many requests came before it.
    pub number: usize,
}

/// The server's answer.
pub struct Reply {
    status: u16,
    headers: Vec<(&'static str, String)>,
    body: String,
    delay: Duration,
}

/// Serves until it is dropped.
pub struct Server {
    /// Such as `http://127.0.0.1:4000`.
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
    runtime: Option<tokio::runtime::Runtime>,
}

impl Reply {
    /// Any status, with a JSON body.
    pub fn json(status: u16, body: Value) -> Self {
        Self::raw(status, "application/json", body.to_string())
    }

    /// Any status, content type and body.
    pub fn raw(status: u16, content_type: &str, body: impl Into<String>) -> Self {
        Self {
            status,
            headers: vec![("content-type", content_type.to_owned())],
            body: body.into(),
            delay: Duration::ZERO,
        }
    }

    /// A Chat Completions answer with this text.
    pub fn say(request: &Request, text: &str) -> Self {
        Self::chat(request, text, &[])
    }

    /// A Chat Completions answer, streamed if the request asks for that. It used 100 tokens in and 10 out.
    pub fn chat(request: &Request, text: &str, calls: &[(&str, Value)]) -> Self {
        let call = |(index, (name, arguments)): (usize, &(&str, Value))| {
            let function = json!({ "name": name, "arguments": arguments.to_string() });
            json!({ "index": index, "id": format!("call_{}_{index}", request.number), "type": "function", "function": function })
        };
        let message = json!({ "role": "assistant", "content": text, "tool_calls": calls.iter().enumerate().map(call).collect::<Value>() });
        let finish = if calls.is_empty() { "stop" } else { "tool_calls" };
        let usage = json!({ "prompt_tokens": 100, "completion_tokens": 10 });
        if request.body["stream"] != true {
            return Self::json(
                200,
                json!({ "choices": [{ "message": message, "finish_reason": finish }], "usage": usage }),
            );
        }
        let chunks = [
            json!({ "choices": [{ "delta": message, "finish_reason": finish }] }),
            json!({ "choices": [], "usage": usage }),
        ];
        Self::raw(200, "text/event-stream", format!("data: {}\n\ndata: {}\n\ndata: [DONE]\n\n", chunks[0], chunks[1]))
    }

    /// Adds a header.
    pub fn header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    /// Waits before answering.
    pub fn after(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }
}

impl Server {
    /// Answers every request with what `answer` gives.
    pub fn start(answer: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let (requests, answer) = (Arc::new(Mutex::new(Vec::new())), Arc::new(answer));
        let seen = requests.clone();
        let handler = async move |method: Method, uri: Uri, headers: HeaderMap, body: Bytes| {
            let request = {
                let mut seen = seen.lock().unwrap();
                let body = serde_json::from_slice(&body).unwrap_or_default();
                let request = Request { line: format!("{method} {uri}"), headers, body, number: seen.len() };
                seen.push(request.clone());
                request
            };
            let reply = answer(&request);
            tokio::time::sleep(reply.delay).await;
            let response = axum::http::Response::builder().status(reply.status);
            let response = reply.headers.iter().fold(response, |response, (name, value)| response.header(*name, value));
            response.body(axum::body::Body::from(reply.body)).unwrap()
        };
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        runtime.spawn(axum::serve(listener, axum::Router::new().fallback(handler)).into_future());
        Self { url, requests, runtime: Some(runtime) }
    }

    /// The requests so far.
    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    /// A `[model]` or `[judge]` table that points here.
    pub fn table(&self, name: &str) -> String {
        format!("[{name}]\nbase_url = \"{}/v1\"\nname = \"stand-in\"\n", self.url)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.runtime.take().into_iter().for_each(|runtime| runtime.shutdown_timeout(Duration::from_secs(1)));
    }
}
