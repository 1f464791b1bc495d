//! Requests to one spec's server, each of which goes into its HTTP log.

use std::sync::Arc;

use reqwest::Method;
use serde_json::{Value, json};

use super::server::{Server, Slot};
use crate::base::failure::{Failure, Outcome, with_causes};
use crate::base::field::Names;
use crate::base::text;
use crate::data::response::Response;
use crate::os::http;
use crate::target::{Capability, Site};

/// A request whose path and body may use `@names`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Request {
    pub(crate) method: Method,
    pub(crate) path: String,
    pub(crate) body: Option<Value>,
    pub(crate) headers: Vec<(String, String)>,
    pub(crate) secret: Secret,
}

#[derive(Clone, Debug, Default)]
pub(crate) enum Secret {
    #[default]
    Right,
    Absent,
    /// The right one with its last character changed, which a sloppy comparison lets through.
    Wrong,
    /// Only the first half of the right one.
    Partial,
}

impl Request {
    pub(crate) fn new(method: Method, path: impl Into<String>) -> Self {
        Self { method, path: path.into(), ..Self::default() }
    }

    pub(super) fn get(path: impl Into<String>) -> Self {
        Self::new(Method::GET, path)
    }

    pub(super) fn post(path: impl Into<String>) -> Self {
        Self::new(Method::POST, path)
    }

    pub(super) fn json(self, body: Value) -> Self {
        Self { body: Some(body), ..self }
    }
}

/// The way to a site's server.
pub(crate) struct Client<'a> {
    pub(super) site: &'a Site,
    pub(super) server: Arc<Server>,
    pub(super) names: &'a Arc<Names>,
}

impl<'a> Client<'a> {
    pub(crate) fn of(site: &'a Site) -> Outcome<Self> {
        site.require(Capability::Veil)?;
        let server = site
            .state::<Slot>()
            .0
            .get()
            .cloned()
            .ok_or_else(|| Failure::error("the target declares `veil`, and started no Veil server"))?;
        Ok(Self { site, server, names: &site.profile().names })
    }

    /// Any status is an answer.
    pub(crate) async fn send(&self, request: &Request) -> Outcome<Response> {
        let response = self.open(request).await?;
        self.read(response).await
    }

    /// An answer that must be a success.
    pub(super) async fn ask(&self, request: Request) -> Outcome<Response> {
        let response = self.send(&request).await?;
        if response.is_success() {
            return Ok(response);
        }
        let refused = Failure::failed(format!("{} {} was refused", request.method, self.names.spell(&request.path)?));
        Err(refused.with("received", response.summary()).with("hint", self.names.hint(&request.path)))
    }

    /// Sends a request, and leaves the body unread.
    pub(super) async fn open(&self, request: &Request) -> Outcome<reqwest::Response> {
        let path = self.names.spell(&request.path)?;
        if !path.starts_with('/') {
            return Err(Failure::error(format!("the path `{path}` must start with `/`")));
        }
        let mut builder = self.server.http.request(request.method.clone(), format!("{}{path}", self.server.url));
        let right = self.server.secret.as_deref();
        let secret = match request.secret {
            Secret::Right => right.map(str::to_owned),
            Secret::Absent => None,
            Secret::Wrong => Some(right.map_or_else(
                || "wrong".to_owned(),
                |right| format!("{}~", &right[..right.floor_char_boundary(right.len() - 1)]),
            )),
            Secret::Partial => {
                Some(right.map_or("w", |right| &right[..right.floor_char_boundary(right.len() / 2)]).to_owned())
            }
        };
        for (name, value) in secret
            .iter()
            .map(|secret| ("X-Veil-Secret", secret))
            .chain(request.headers.iter().map(|(name, value)| (name.as_str(), value)))
        {
            builder = builder.header(name, value);
        }
        let body =
            request.body.as_ref().map(|body| self.names.spell_keys(body)).transpose()?.map(|body| body.to_string());
        self.log(&format!("> {} {path} {}", request.method, body.as_deref().unwrap_or_default()));
        if let Some(body) = body {
            builder = builder.header("content-type", "application/json").body(body);
        }
        match builder.send().await {
            Ok(response) => Ok(response),
            Err(error) => Err(self
                .lost(Failure::error(format!(
                    "{} {path} got no answer: {}",
                    request.method,
                    with_causes(&error.without_url())
                )))
                .await),
        }
    }

    pub(super) async fn read(&self, response: reqwest::Response) -> Outcome<Response> {
        let status = response.status().as_u16();
        let headers = response.headers().clone();
        let bytes = match http::read_body(response).await {
            Ok(bytes) => bytes,
            Err(unread) => return Err(self.lost(unread.into()).await),
        };
        let body = String::from_utf8_lossy(&bytes).into_owned();
        self.log(&format!("< {status} {body}"));
        let json = match serde_json::from_str(body.trim_start_matches('\u{feff}')) {
            Err(error) if error.to_string().starts_with("recursion limit") => {
                return Err(Failure::error("the response is JSON that is nested more than 128 deep"));
            }
            json => json.ok(),
        };
        Ok(Response { status, headers, json, body, names: self.names.clone() })
    }

    pub(super) fn log(&self, line: &str) {
        self.site.log_to("http.log", &text::clip(line, 20_000));
    }

    /// An agent's memory, or with `None` the global one.
    pub(crate) async fn memory(&self, agent: Option<&str>) -> Outcome<String> {
        self.ask(Request::get(memory_route(agent))).await?.field("@memory_content")
    }

    pub(crate) async fn put_memory(&self, agent: Option<&str>, content: &str) -> Outcome {
        self.ask(Request::new(Method::PUT, memory_route(agent)).json(json!({ "@memory_content": content })))
            .await
            .map(drop)
    }
}

fn memory_route(agent: Option<&str>) -> String {
    format!("{}/memory/@memory_file", agent.map(|agent| format!("/agents/{}", segment(agent))).unwrap_or_default())
}

/// A name or an id as one segment of a path.
pub(super) fn segment(text: &str) -> String {
    let encode = |byte: u8| {
        if byte.is_ascii_alphanumeric() || b"-_.".contains(&byte) {
            char::from(byte).to_string()
        } else {
            format!("%{byte:02X}")
        }
    };
    text.bytes().map(encode).collect()
}

/// An id, which a server may give as a number.
pub(super) fn id_at(names: &Names, json: &Value, path: &str) -> Outcome<String> {
    match names.require(json, path)? {
        Value::String(id) if !id.is_empty() => Ok(id),
        Value::Number(id) => Ok(id.to_string()),
        _ => Err(names.missing(json, path)),
    }
}

pub(super) fn text_at(names: &Names, json: &Value, path: &str) -> Outcome<String> {
    match names.require(json, path)? {
        Value::String(text) => Ok(text),
        _ => Err(names.missing(json, path)),
    }
}
