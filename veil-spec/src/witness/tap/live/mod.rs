//! Passing a request to a live provider, and its answer back as it comes.

mod call;
mod key_filter;
mod relay;

use std::io;
use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::http::{HeaderMap, Method};
use axum::response::{IntoResponse, Response};
use serde_json::Value;

use self::call::{Call, within_time};
use self::key_filter::without_key;
use self::relay::Relay;
use super::incoming::Incoming;
use super::intake::Taken;
use super::{Core, Retry, deliver};
use crate::api::{Limits, Purpose, codec, upstream};
use crate::base::failure::{Failure, Outcome};
use crate::base::text::clip;
use crate::data::config::Endpoint;
use crate::data::model::{Answer, BodyEnd, ModelReply, Payload, ProviderError, Usage};
use crate::os::http;

/// Headers that belong to one connection, or to a body that we unpack. All others reach the other side.
const NOT_PASSED_ON: [&str; 13] = [
    "accept-encoding",
    "connection",
    "content-encoding",
    "content-length",
    "cookie",
    "expect",
    "host",
    "keep-alive",
    "proxy-authorization",
    "set-cookie",
    "te",
    "transfer-encoding",
    "upgrade",
];
const RETRY_HEADERS: [&str; 3] = ["retry-after", "retry-after-ms", "x-should-retry"];

impl Core {
    pub(super) async fn pass_on(
        self: &Arc<Self>,
        endpoint: &Arc<Endpoint>,
        taken: Taken,
        incoming: &Incoming,
    ) -> Outcome<Response> {
        let api = taken.request.api;
        if api != endpoint.api {
            return Err(Failure::error(format!(
                "the agent speaks {api}, and [model] speaks {}; the tap does not translate",
                endpoint.api
            )));
        }
        self.settings.run_meter.admit()?;
        let max_reply_tokens = taken.assigned.as_ref().and_then(|assigned| assigned.max_reply_tokens);
        let mut body: Value = serde_json::from_slice(&incoming.body)?;
        codec(api).prepare_live(&mut body, &Limits { model: &endpoint.name, max_reply_tokens });
        let url =
            upstream::url(endpoint, &codec(api).route(&endpoint.name, taken.request.is_streamed()), incoming.query())?;
        let mut headers = passed_on(&incoming.parts.headers, endpoint);
        headers.remove("content-type");
        let request = upstream::request(endpoint, Method::POST, url, headers)?.json(&body);
        let mut call = Call::new(self.clone(), endpoint.clone(), taken);
        let upstream = match within_time(endpoint, request.send()).await {
            Ok(upstream) => upstream,
            Err(cause) => return Ok(self.send_plain(&call.unanswered(&cause))),
        };
        let status = upstream.status();
        let headers = passed_on(upstream.headers(), endpoint);
        let is_stream =
            headers.get("content-type").is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream"));
        let payload =
            if is_stream && status.is_success() { Payload::Events(Vec::new()) } else { Payload::Whole(String::new()) };
        call.answer = Answer { status: status.as_u16(), headers: retry_headers(&headers), payload, end: BodyEnd::Open };
        let chunks = futures::stream::try_unfold(Relay::new(call, upstream), |mut relay| async {
            Ok::<_, io::Error>(relay.next().await?.map(|chunk| (chunk, relay)))
        });
        if status.is_success() {
            return Ok((status, headers, Body::from_stream(chunks)).into_response());
        }
        // A client may act on the status alone, so an error is noted before its status is sent.
        let chunks: Vec<Bytes> = futures::TryStreamExt::try_collect(chunks).await.unwrap_or_default();
        Ok((status, headers, chunks.concat()).into_response())
    }

    /// Gives the answer to keep too, if it is text.
    pub(super) async fn pass_on_aside(
        &self,
        endpoint: &Endpoint,
        incoming: &Incoming,
        purpose: Option<Purpose>,
    ) -> Outcome<(Response, Option<Answer>)> {
        self.settings.meter.verify()?;
        self.settings.run_meter.admit()?;
        let (route, body) = for_the_real_model(endpoint, incoming, purpose);
        let url = upstream::url(endpoint, &route, incoming.query())?;
        let headers = passed_on(&incoming.parts.headers, endpoint);
        let request = upstream::request(endpoint, incoming.parts.method.clone(), url, headers)?.body(body);
        let fetch = async {
            let upstream = request.send().await.map_err(io::Error::other)?;
            let head = (upstream.status(), passed_on(upstream.headers(), endpoint));
            let bytes =
                http::read_body(upstream).await.map_err(|unread| io::Error::other(Failure::from(unread).message))?;
            Ok::<_, io::Error>((head, without_key(endpoint).bytes(&bytes)))
        };
        let (response, answer) = match within_time(endpoint, fetch).await {
            Ok(((status, headers), bytes)) => {
                let payload = String::from_utf8(bytes.clone()).ok().map(Payload::Whole);
                let answer = payload.map(|payload| Answer {
                    headers: retry_headers(&headers),
                    ..Answer::new(status.as_u16(), payload)
                });
                ((status, headers, bytes).into_response(), answer)
            }
            Err(cause) => {
                let answer = deliver::error(endpoint.api, &ProviderError::new(502, cause));
                (self.send_plain(&answer), Some(answer))
            }
        };
        if let Some(answer @ Answer { payload: Payload::Whole(body), .. }) = &answer {
            self.account_for(endpoint, incoming, purpose, answer.status, body);
        }
        Ok((response, answer))
    }

    fn account_for(&self, endpoint: &Endpoint, incoming: &Incoming, purpose: Option<Purpose>, status: u16, body: &str) {
        let retry = Retry::OnRoute(incoming.route());
        if purpose == Some(Purpose::Embeddings) && matches!(status, 401..=403 | 429 | 500..) {
            let cause = format!("{} got HTTP {status} {}", incoming.route(), clip(body.trim(), 400));
            return self.note_outage(retry, call::outage(&cause));
        }
        self.state.lock().outages.retain(|(earlier, _)| *earlier != retry);
        // A reply that is only fetched again was paid for before.
        let body: Value =
            serde_json::from_str(body).ok().filter(|_| incoming.parts.method == Method::POST).unwrap_or_default();
        let count = |keys: [&str; 2]| keys.into_iter().find_map(|key| body["usage"][key].as_u64());
        if let Some(input) = count(["prompt_tokens", "input_tokens"]) {
            let usage = Usage::new(input, count(["completion_tokens", "output_tokens"]).unwrap_or(0));
            let used = ModelReply { usage: Some(usage), cost: body["usage"]["cost"].as_f64(), ..ModelReply::default() };
            self.settings.meter.add(upstream::spend(endpoint, &used));
        }
    }
}

/// The route below the provider's root, and the body. Where either names the agent's model, it gets the real one.
fn for_the_real_model(endpoint: &Endpoint, incoming: &Incoming, purpose: Option<Purpose>) -> (String, Bytes) {
    let path = incoming.path();
    let version = ["/v1/", "/v1beta/", "/v1alpha/"].into_iter().find(|version| path.starts_with(version));
    let mut route = version.map_or(path, |version| &path[version.len() - 1..]).to_owned();
    if purpose != Some(Purpose::TokenCount) && !path.ends_with("/compact") {
        return (route, incoming.body.clone());
    }
    if let Some(model) =
        codec(endpoint.api).settings_in_path(path).as_ref().and_then(|settings| settings["model"].as_str())
    {
        route = route.replacen(&format!("/{model}:"), &format!("/{}:", endpoint.name.trim_start_matches("models/")), 1);
    }
    let mut body: Value = serde_json::from_slice(&incoming.body).unwrap_or_default();
    let Some(model) = body.get_mut("model") else { return (route, incoming.body.clone()) };
    *model = endpoint.name.as_str().into();
    (route, body.to_string().into())
}

fn passed_on(headers: &HeaderMap, endpoint: &Endpoint) -> HeaderMap {
    let redactor = without_key(endpoint);
    let is_passed = |name: &str, value: &[u8]| !NOT_PASSED_ON.contains(&name) && redactor.bytes(value) == value;
    let passed = headers.iter().filter(|(name, value)| is_passed(name.as_str(), value.as_bytes()));
    passed.map(|(name, value)| (name.clone(), value.clone())).collect()
}

fn retry_headers(headers: &HeaderMap) -> Vec<(String, String)> {
    let value = |name: &str| Some((name.to_owned(), headers.get(name)?.to_str().ok()?.to_owned()));
    RETRY_HEADERS.into_iter().filter_map(value).collect()
}
