//! The routes beside a conversation: embeddings, models, token counts, and whatever else a provider has.

use std::sync::Arc;

use axum::response::Response;
use serde_json::Value;

use super::incoming::Incoming;
use super::tokens::tokens_in;
use super::{Backend, Core, deliver};
use crate::api::past::Served;
use crate::api::{Facts, Purpose, codec, string};
use crate::base::failure::{Failure, Outcome};
use crate::base::limits;
use crate::data::model::{Answer, Api, Payload, ProviderError, SideExchange};

const USUAL_WINDOW: u64 = 200_000;
/// US dollars per million tokens, in and out.
const USUAL_PRICES: (f64, f64) = (2.0, 8.0);

impl Core {
    /// `known` is `None` for a route that no codec has.
    pub(super) async fn answer_aside(&self, incoming: &Incoming, known: Option<(Api, Purpose)>) -> Outcome<Response> {
        let route = incoming.route();
        let index = self.note_side_request(incoming)?;
        let purpose = known.map(|(_, purpose)| purpose);
        // The names that a target lists mean nothing to a provider.
        let is_ours = purpose == Some(Purpose::Models) && !self.listed.lock().is_empty();
        match &self.settings.backend {
            Backend::Live(endpoint) if !is_ours && known.is_none_or(|(api, _)| share_a_provider(api, endpoint.api)) => {
                let (response, answer) = self.pass_on_aside(endpoint, incoming, purpose).await?;
                answer.iter().for_each(|answer| self.note_new_conversation(purpose, incoming, answer));
                // A gateway's list of models would swell every recording.
                let is_kept = |answer: &Answer| purpose != Some(Purpose::Models) || answer.size() < 64 * 1024;
                let mut state = self.state.lock();
                state.store.bytes += answer.as_ref().map_or(0, Answer::size);
                state.side_exchanges[index].answer = answer.filter(is_kept).map(Arc::new);
                return Ok(response);
            }
            Backend::Replay(player) if !is_ours => {
                let is_a_must = !matches!(purpose, Some(Purpose::Models | Purpose::TokenCount));
                if let Some(answer) = player.play_side(&route, &String::from_utf8_lossy(&incoming.body), is_a_must)? {
                    self.note_new_conversation(purpose, incoming, &answer);
                    return Ok(self.send_plain(&answer));
                }
            }
            _ => {}
        }
        let Some((api, purpose)) = known else { return Ok(self.not_served(incoming)) };
        let body: Value = serde_json::from_slice(&incoming.body).unwrap_or_default();
        let (status, body) = self.answer_alone(api, purpose, incoming.path(), &body);
        let answer = Answer::new(status, Payload::Whole(body.to_string()));
        self.note_new_conversation(Some(purpose), incoming, &answer);
        Ok(self.send_plain(&answer))
    }

    /// The model will read the items that a conversation is made with, although no request of it has them.
    fn note_new_conversation(&self, purpose: Option<Purpose>, incoming: &Incoming, answer: &Answer) {
        if let (Some(Purpose::NewConversation), Payload::Whole(made)) = (purpose, &answer.payload) {
            let [mut asked, made] =
                [&incoming.body, made.as_bytes()].map(|body| serde_json::from_slice::<Value>(body).unwrap_or_default());
            let items = asked.get_mut("items").map(Value::take).unwrap_or_default();
            self.state.lock().past.remember(vec![string(&made["id"])], Served::seeded(items));
        }
    }

    fn note_side_request(&self, incoming: &Incoming) -> Outcome<usize> {
        let state = &mut *self.state.lock();
        if state.side_exchanges.len() >= limits::CALLS || state.store.bytes > limits::TRAFFIC {
            let why = format!(
                "the agent made more than {} requests beside its conversations, or sent too much",
                limits::CALLS
            );
            return Err(Failure::error(why).with("the last", incoming.route()));
        }
        let body = state.store.text(&String::from_utf8_lossy(&incoming.body));
        state.side_exchanges.push(SideExchange { route: incoming.route(), body, answer: None });
        Ok(state.side_exchanges.len() - 1)
    }

    fn answer_alone(&self, api: Api, purpose: Purpose, path: &str, body: &Value) -> (u16, Value) {
        let backend = &self.settings.backend;
        let mut models = vec!["default".to_owned()];
        models.extend(self.listed.lock().iter().map(String::as_str).chain(backend.model_name()).map(str::to_owned));
        let configured = if let Backend::Live(endpoint) = backend { endpoint.prices } else { None };
        let facts = Facts {
            models: &models,
            prices: configured.unwrap_or(USUAL_PRICES),
            context_window: self.state.lock().claims.context_window().unwrap_or(USUAL_WINDOW),
            tokens: tokens_in(body),
        };
        codec(api).answer_aside(purpose, path, body, &facts)
    }

    fn not_served(&self, incoming: &Incoming) -> Response {
        let message = format!("the tap does not serve {}", incoming.route());
        if !self
            .settings
            .target
            .profile
            .optional_routes
            .iter()
            .any(|path| path.trim_end_matches('/') == incoming.path())
        {
            let hint = format!(
                "if the agent can do without it, set `optional_routes = [{:?}]` on the target; else run live or record",
                incoming.path()
            );
            self.halt(Failure::error(&message).with("hint", hint));
        }
        deliver::refusal(Api::default(), &ProviderError::new(404, message))
    }
}

/// A route of another provider's API, such as OpenAI's embeddings beside Anthropic's model, is answered here.
fn share_a_provider(a: Api, b: Api) -> bool {
    codec(a).about().key_variables == codec(b).about().key_variables
}
