//! Taking in a request for the model's next turn: storing it, holding it to the rules, and finding its sender.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde_json::Value;

use super::body::{Body, Toolset};
use super::claims::{Assigned, Sender};
use super::incoming::Incoming;
use super::tokens::{BYTES_PER_TOKEN, counted_bytes, tokens_in};
use super::{Backend, Core, State, VALID_REQUEST, summary};
use crate::api::rules::Violation;
use crate::api::{Asked, Parsed, codec};
use crate::base::failure::{Failure, Outcome};
use crate::base::field::merge;
use crate::base::limits;
use crate::data::model::{Api, Exchange, History, Message, ModelRequest, Role, Wire};
use crate::target::Route;

/// How a request for a conversation's title begins, on a target that cannot tell us itself.
const TITLE_REQUEST: &str =
    r"(?i-u)^[ \n]*(you are a title generator|(please )?(generate|write|create|suggest) an? [ -~]{0,30}\btitle\b)";

/// A request that has been stored.
pub(super) struct Taken {
    pub(super) index: usize,
    pub(super) agent: String,
    pub(super) conversation: u64,
    pub(super) request: ModelRequest,
    /// By the tap's own count.
    pub(super) tokens: u64,
    /// Of its body, in bytes.
    pub(super) size: usize,
    /// The reply of a Gemini stream is wanted as one JSON list, and not as events.
    pub(super) wants_list: bool,
    /// `None` for a request beside the conversation.
    pub(super) assigned: Option<Assigned>,
    /// What the target's description says to such a request.
    pub(super) aside_answer: Option<String>,
    pub(super) refusal: Option<Refusal>,
}

/// Why the tap answers a request itself.
pub(super) enum Refusal {
    Invalid(Box<Violation>),
    TooLong { window: u64 },
}

impl Core {
    pub(super) fn take(&self, api: Api, incoming: &Incoming) -> Outcome<Taken> {
        let malformed = |cause: String| Failure::failed(format!("the agent sent a malformed {api} request: {cause}"));
        let body = Body::read(api, &incoming.body).map_err(malformed)?;
        let (request, tokens, refusal) = {
            let state = &mut *self.state.lock();
            self.ensure_room(state)?;
            self.store(api, incoming, &body, state).map_err(malformed)?
        };
        let route = self.settings.target.adapter.route(&request);
        let opening = opening_of(&request);
        let by_header = self.settings.target.profile.conversation_headers.iter().find_map(|name| request.header(name));
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        let conversation = hasher.hash_one((format!("{route:?}"), by_header.unwrap_or(&opening)));
        let mut state = self.state.lock();
        let asides = &self.settings.target.profile.asides;
        let aside = asides.iter().find(|aside| state.is_aside(&aside.when.0, &request));
        let is_prompt = |words: &str| state.claims.has_prompt_in(words);
        let summary = state
            .claims
            .summary()
            .filter(|summary| summary::is_asked_for(&request, &state.exchanges, summary, is_prompt))
            .map(str::to_owned);
        let is_summary = summary.is_some();
        let aside_answer = summary.or_else(|| aside.map(|aside| aside.say.clone()));
        let sender = state.sender(route, &opening, &request).filter(|_| aside_answer.is_none());
        let assigned =
            sender.as_ref().map(|sender| state.claims.assign(sender, conversation, &request, refusal.is_none()));
        let mut exchange =
            Exchange { conversation, aside: assigned.is_none(), is_summary, ..Exchange::new(request.clone()) };
        if let Some(assigned) = &assigned {
            exchange.agent.clone_from(&assigned.agent);
            exchange.owner = assigned.owner;
            exchange.is_branch = assigned.is_branch;
        }
        let agent = exchange.agent.clone();
        let within_limit = exchange.owner.map_or(Ok(()), |claim| state.claims.within_limit(claim));
        let index = state.exchanges.len();
        state.exchanges.push(exchange);
        within_limit?;
        let wants_list =
            request.is_streamed() && body.without_tools["stream"] != true && !incoming.query().contains("alt=sse");
        let size = incoming.body.len();
        Ok(Taken { index, agent, conversation, request, tokens, size, wants_list, assigned, aside_answer, refusal })
    }

    /// The stored request, its tokens, and why it is refused. The error says why it is no request of this API.
    fn store(
        &self,
        api: Api,
        incoming: &Incoming,
        body: &Body<'_>,
        state: &mut State,
    ) -> Result<(ModelRequest, u64, Option<Refusal>), String> {
        let restored = codec(api).restore(&body.without_tools, &state.past);
        let wire = state.store_wire(body, restored.entries.as_deref());
        let toolset = state.toolset(body, &wire)?;
        let headers = &incoming.parts.headers;
        let asked = Asked { body: &body.without_tools, tools: &toolset.tools, headers, restored: &restored };
        let Parsed { messages, added_tools, mut unread } = codec(api).read_request(&asked)?;
        let held = restored.entries.iter().flatten().take(restored.held);
        let own_tokens = (counted_bytes(asked.body) + toolset.counted_bytes).div_ceil(BYTES_PER_TOKEN);
        let tokens = own_tokens + held.map(tokens_in).sum::<u64>();
        let refusal = self.refusal(api, &asked, &toolset, tokens, state);
        unread.extend(restored.unseen);
        let request = ModelRequest {
            api,
            tools: if added_tools.is_empty() {
                toolset.tools.clone()
            } else {
                state.store_tools(&toolset.tools, added_tools)
            },
            history: state.store_messages(messages, self.settings.target.profile.has_results_as_text),
            settings: state.store.settings(settings_of(api, incoming, body, &wire)),
            headers: Arc::new(safe_headers(incoming)),
            wire,
            unread,
        };
        Ok((request, tokens, refusal))
    }

    fn ensure_room(&self, state: &State) -> Outcome {
        let allowed = self.settings.max_requests.saturating_add(state.claims.scripted_turns());
        if state.exchanges.len() >= allowed {
            return Err(Failure::failed(format!("the agent made more than {allowed} model requests, and was stopped"))
                .with("hint", "if it needs that many, raise `max_requests` in veil-spec.toml"));
        }
        if state.store.bytes > limits::TRAFFIC {
            let limit = limits::size(limits::TRAFFIC);
            return Err(Failure::error(format!("the agent sent its model more than {limit} of distinct text")));
        }
        Ok(())
    }

    fn refusal(&self, api: Api, asked: &Asked<'_>, toolset: &Toolset, tokens: u64, state: &State) -> Option<Refusal> {
        // A live provider applies its own rules.
        let is_lenient = matches!(self.settings.backend, Backend::Live(_))
            || self.settings.target.profile.without_checks.iter().any(|name| name == VALID_REQUEST)
            || state.claims.is_lenient();
        let check = || toolset.checked.clone().and_then(|()| codec(api).check_request(asked, &state.past));
        if !is_lenient && let Err(violation) = check() {
            return Some(Refusal::Invalid(violation));
        }
        state.claims.context_window().filter(|window| tokens > *window).map(|window| Refusal::TooLong { window })
    }
}

impl State {
    fn store_messages(&mut self, mut messages: Vec<Message>, has_results_as_text: bool) -> History {
        for call in messages.iter_mut().flat_map(|message| &mut message.calls) {
            self.tool_map.to_portable(&mut call.name, &mut call.arguments);
            call.namespace = None;
        }
        if has_results_as_text {
            messages = super::text_results::restore(messages, &self.exchanges);
        }
        self.store.history(messages)
    }

    /// The pattern is sought in the instructions and in the user's latest words. One that fits the prompt of a step
    /// would take that step's own requests.
    fn is_aside(&self, pattern: &Regex, request: &ModelRequest) -> bool {
        let latest = request.history.newest_first().take_while(|message| message.role != Role::Assistant);
        let is_asked =
            latest.filter(|message| message.role == Role::User).any(|message| pattern.is_match(&message.text));
        let is_instructed = || pattern.is_match(&request.system_prompt());
        ((is_asked && !self.claims.has_prompt_with(pattern)) || is_instructed()) && !self.claims.describes(request)
    }

    fn sender(&self, route: Route, opening: &str, request: &ModelRequest) -> Option<Sender> {
        static ASKS_FOR_TITLE: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(TITLE_REQUEST).ok());
        let asks_for_title = || {
            let Some(pattern) = ASKS_FOR_TITLE.as_ref().filter(|pattern| !self.claims.has_prompt_with(pattern)) else {
                return false;
            };
            let instructions = request.system_prompt();
            [opening, &instructions].iter().any(|text| pattern.is_match(&crate::base::text::clip(text, 200)))
        };
        let spawn = self.spawned.iter().rfind(|(instruction, _)| opening.contains(instruction));
        let sub_agent = spawn.map(|(_, agent)| Sender::SubAgent(Some(agent.clone())));
        match route {
            Route::Aside => None,
            Route::Agent(name) => Some(Sender::Named(name)),
            Route::SubAgent => Some(sub_agent.unwrap_or(Sender::SubAgent(None))),
            Route::Main if request.tools.is_empty() && asks_for_title() && !self.claims.describes(request) => None,
            Route::Main => Some(sub_agent.filter(|_| !self.claims.is_prompted(request)).unwrap_or(Sender::Main)),
        }
    }
}

/// The user's messages before the model first spoke, which a conversation keeps to its end.
fn opening_of(request: &ModelRequest) -> String {
    let before_reply = request.messages().into_iter().take_while(|message| message.role != Role::Assistant);
    before_reply.filter(|message| message.role == Role::User).map(|message| message.text.as_str()).collect()
}

fn settings_of(api: Api, incoming: &Incoming, body: &Body<'_>, wire: &Wire) -> Value {
    let is_in_wire = |key: &str| wire.entries_key == Some(key) || wire.parts.iter().any(|(own, _)| *own == key);
    let fields = body.without_tools.as_object().into_iter().flatten().filter(|(key, _)| !is_in_wire(key));
    let mut settings: Value = fields.map(|(key, value)| (key, value.clone())).collect();
    codec(api).settings_in_path(incoming.path()).into_iter().for_each(|in_path| merge(&mut settings, in_path));
    settings
}

fn safe_headers(incoming: &Incoming) -> Vec<(String, String)> {
    let is_safe = |name: &str| !["auth", "key", "cookie", "token", "secret"].iter().any(|word| name.contains(word));
    let headers = incoming.parts.headers.iter().filter(|(name, _)| is_safe(name.as_str()));
    headers.filter_map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.to_owned()))).collect()
}
