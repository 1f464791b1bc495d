//! The tap's routes.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{Method, StatusCode, request::Parts};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use futures::FutureExt;
use serde_json::{Value, json};

use super::{Backend, Core, deliver};
use crate::api::codec;
use crate::base::failure::{Failure, Outcome, panic_message};
use crate::base::limits;
use crate::data::model::Api;

pub(super) fn router(core: Arc<Core>) -> Router {
    Router::new().fallback(handle).with_state(core)
}

/// Goes by the end of the path, since clients differ on whether the base URL has `/v1` in it.
async fn handle(State(core): State<Arc<Core>>, request: Request) -> Response {
    let (parts, body) = request.into_parts();
    let path = parts.uri.path().trim_end_matches('/');
    let routes =
        [("/chat/completions", Api::OpenAiChat), ("/responses", Api::OpenAiResponses), ("/messages", Api::Anthropic)];
    let api = routes.into_iter().find(|(end, _)| path.ends_with(end)).map(|(_, api)| api);
    match (&parts.method, api) {
        (&Method::POST, Some(api)) => {
            let answer = AssertUnwindSafe(core.answer(api, &parts, body)).catch_unwind();
            let panicked =
                |panic: Box<_>| Err(Failure::failed(format!("a computed turn panicked: {}", panic_message(&*panic))));
            tokio::select! {
                answer = answer => answer.unwrap_or_else(panicked).unwrap_or_else(|problem| deliver::error(api, 400, &core.halt(problem), None)),
                () = core.closed.raised() => deliver::error(api, 400, "veil-spec: the spec has ended", None),
            }
        }
        (&Method::POST, None) if path.ends_with("/count_tokens") => {
            let length = axum::body::to_bytes(body, limits::BODY).await.map_or(0, |body| body.len());
            Json(json!({ "input_tokens": length / 4 })).into_response()
        }
        (&Method::GET, None) if path.ends_with("/models") => Json(core.models()).into_response(),
        _ => (StatusCode::NOT_FOUND, Json(codec(Api::OpenAiChat).write_error(404, "the tap has no such route")))
            .into_response(),
    }
}

impl Core {
    async fn answer(self: &Arc<Self>, api: Api, parts: &Parts, body: axum::body::Body) -> Outcome<Response> {
        let bytes = match axum::body::to_bytes(body, limits::BODY).await {
            Ok(bytes) => bytes,
            Err(error) if error.to_string().contains("length limit") => {
                return Err(Failure::error(format!(
                    "a model request is larger than {}, so it was cut",
                    limits::size(limits::BODY)
                )));
            }
            Err(_) => return Ok(deliver::error(api, 400, "the request broke off", None)),
        };
        let malformed = |cause: String| Failure::failed(format!("the agent sent a malformed {api} request: {cause}"));
        let body: Value = serde_json::from_slice(&bytes).map_err(|error| malformed(error.to_string()))?;
        let for_upstream = matches!(self.settings.backend, Backend::Live(_)).then(|| body.clone());
        let taken = self.take(api, codec(api).read_request(body).map_err(malformed)?, &parts.headers)?;
        self.settings.meter.verify()?;
        match &self.settings.backend {
            Backend::Scripted => self.play_script(taken, bytes.len()).await,
            Backend::Replay(player) => self.play_recording(player, taken),
            Backend::Live(endpoint) => self.pass_on(endpoint, taken, for_upstream.unwrap_or_default(), parts).await,
        }
    }

    /// In OpenRouter's form, so that a runtime has prices to compute its cost from.
    fn models(&self) -> Value {
        let configured = if let Backend::Live(endpoint) = &self.settings.backend { endpoint.prices } else { None };
        let (input, output) = configured.unwrap_or((2.0, 8.0));
        let pricing = json!({ "prompt": (input / 1e6).to_string(), "completion": (output / 1e6).to_string() });
        let model = |id: &String| json!({ "id": id, "object": "model", "created": 0, "owned_by": "veil-spec", "name": id, "context_length": 200_000, "pricing": pricing });
        json!({ "object": "list", "data": self.listed.lock().iter().map(model).collect::<Value>() })
    }
}
