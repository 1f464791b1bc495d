//! The tap's routes.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures::FutureExt;

use super::incoming::Incoming;
use super::intake::Refusal;
use super::{Backend, Core, deliver};
use crate::api::{CODECS, Purpose};
use crate::base::failure::{Failure, Outcome, panic_message};
use crate::data::model::{Api, ProviderError};
use crate::data::script::Delivery;

pub(super) fn router(core: Arc<Core>) -> Router {
    Router::new().fallback(handle).with_state(core)
}

async fn handle(State(core): State<Arc<Core>>, request: Request) -> Response {
    let (parts, body) = request.into_parts();
    let path = parts.uri.path().trim_end_matches('/');
    if parts.headers.get(header::UPGRADE).is_some_and(|to| to.as_bytes().eq_ignore_ascii_case(b"websocket")) {
        // On this status, a client falls back to plain HTTP at once.
        return StatusCode::UPGRADE_REQUIRED.into_response();
    }
    // A client warms its connection with these.
    if path.is_empty() || [Method::HEAD, Method::OPTIONS].contains(&parts.method) {
        return StatusCode::NOT_FOUND.into_response();
    }
    let known =
        CODECS.iter().find_map(|codec| Some((codec.about().api, codec.purpose(&parts.method, path, &parts.headers)?)));
    let api = known.map(|(api, _)| api).unwrap_or_default();
    let refuse = |message: String| deliver::refusal(api, &ProviderError::new(400, message));
    let answer = async {
        match (Incoming::read(parts, body).await?, known) {
            (None, _) => Ok(refuse("the request broke off".to_owned())),
            (Some(incoming), Some((_, Purpose::Conversation))) => core.converse(api, incoming).await,
            (Some(incoming), known) => core.answer_aside(&incoming, known).await,
        }
    };
    let panicked =
        |panic: Box<_>| Err(Failure::failed(format!("a computed turn panicked: {}", panic_message(&*panic))));
    tokio::select! {
        answer = AssertUnwindSafe(answer).catch_unwind() => {
            answer.unwrap_or_else(panicked).unwrap_or_else(|problem| refuse(core.halt(problem)))
        }
        () = core.closed.raised() => refuse("veil-spec: the spec has ended".to_owned()),
    }
}

impl Core {
    async fn converse(self: &Arc<Self>, api: Api, incoming: Incoming) -> Outcome<Response> {
        let mut taken = self.take(api, &incoming)?;
        self.settings.meter.verify()?;
        // A refused request uses up no turn, as it costs nothing at a provider.
        match taken.refusal.take() {
            Some(Refusal::Invalid(violation)) => {
                self.note_violation(&taken, &violation);
                return Ok(deliver::refusal(api, &violation.error));
            }
            Some(Refusal::TooLong { window }) => {
                self.note_breakage(&taken, format!("an overflow: {} tokens, in a window of {window}", taken.tokens));
                return Ok(self.send(
                    &taken,
                    &deliver::overflow(&taken, window, &Delivery::default()),
                    &Delivery::default(),
                ));
            }
            None => {}
        }
        match &self.settings.backend {
            Backend::Scripted => self.play_script(taken).await,
            Backend::Replay(player) => self.play_recording(player, &taken),
            Backend::Live(endpoint) => self.pass_on(endpoint, taken, &incoming).await,
        }
    }
}
