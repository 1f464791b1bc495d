//! Taking a request in, and noting what became of it.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::{Arc, LazyLock};
use std::time::Instant;

use axum::http::HeaderMap;
use regex::Regex;

use super::claims::{Assigned, Sender};
use super::{Core, State};
use crate::api::Parsed;
use crate::base::failure::{Failure, Outcome};
use crate::base::limits;
use crate::data::budget::Spend;
use crate::data::model::{Api, Exchange, Message, ModelReply, ModelRequest, Role};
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
    /// `None` for a request beside the conversation.
    pub(super) assigned: Option<Assigned>,
}

impl Core {
    pub(super) fn take(&self, api: Api, parsed: Parsed, headers: &HeaderMap) -> Outcome<Taken> {
        let request = self.store(api, parsed, headers)?;
        let route = self.settings.target.adapter.route(&request);
        let mut state = self.state.lock();
        let opening = opening_of(&request);
        let by_header = self.settings.target.profile.conversation_headers.iter().find_map(|name| request.header(name));
        let conversation = BuildHasherDefault::<DefaultHasher>::default()
            .hash_one((format!("{route:?}"), by_header.unwrap_or(&opening)));
        let sender = state.sender(route, &opening, &request);
        let assigned = sender.as_ref().map(|sender| state.claims.assign(sender, conversation, &request));
        let (agent, owner) =
            assigned.as_ref().map(|assigned| (assigned.agent.clone(), assigned.owner)).unwrap_or_default();
        let reply = None;
        let breakage = None;
        let at = Instant::now();
        state.exchanges.push(Exchange {
            agent: agent.clone(),
            conversation,
            owner,
            aside: sender.is_none(),
            request: request.clone(),
            reply,
            breakage,
            at,
        });
        owner.map_or(Ok(()), |claim| state.claims.within_limit(claim))?;
        Ok(Taken { index: state.exchanges.len() - 1, agent, conversation, request, assigned })
    }

    fn store(&self, api: Api, parsed: Parsed, headers: &HeaderMap) -> Outcome<ModelRequest> {
        let Parsed { mut messages, unread, mut tools, settings } = parsed;
        let state = &mut *self.state.lock();
        let allowed = self.settings.max_requests.saturating_add(state.claims.scripted_turns());
        if state.exchanges.len() >= allowed {
            return Err(Failure::failed(format!("the agent made more than {allowed} model requests, and was stopped"))
                .with("hint", "if it needs that many, raise `max_requests` in veil-spec.toml"));
        }
        if state.store.bytes > limits::TRAFFIC {
            return Err(Failure::error(format!(
                "the agent sent its model more than {} of distinct text",
                limits::size(limits::TRAFFIC)
            )));
        }
        for tool in &mut tools {
            tool.name = state.tool_map.portable_name(&tool.own_name).to_owned();
            state.tool_map.learn(tool);
        }
        for call in messages.iter_mut().flat_map(|message| &mut message.calls) {
            state.tool_map.to_portable(&mut call.name, &mut call.arguments);
            call.namespace = None;
        }
        if let Some(previous) = settings["previous_response_id"].as_str() {
            let after_system = messages.iter().take_while(|message| message.role == Role::System).count();
            messages.splice(after_system..after_system, state.conversation_up_to(previous));
        }
        let is_safe = |name: &str| !["auth", "key", "cookie", "token", "secret"].iter().any(|word| name.contains(word));
        let headers = headers.iter().filter(|(name, _)| is_safe(name.as_str()));
        Ok(ModelRequest {
            api,
            history: state.store.history(messages),
            unread: state.store.history(unread),
            tools: state.store.tools(tools),
            settings: state.store.settings(settings),
            headers: Arc::new(
                headers.filter_map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.to_owned()))).collect(),
            ),
        })
    }

    /// Notes a whole reply, given with the target's own tool names. This comes before its last
    /// byte is sent, so the agent can never be ahead of the evidence.
    pub(super) fn note_reply(&self, taken: &Taken, mut reply: ModelReply, id: Option<String>, spend: Spend) {
        let state = &mut *self.state.lock();
        for call in &mut reply.calls {
            state.tool_map.to_portable(&mut call.name, &mut call.arguments);
            call.namespace = None;
            if let Some(instruction) =
                call.arguments["instruction"].as_str().filter(|text| call.name == "agent_spawn" && !text.is_empty())
            {
                state
                    .spawned
                    .push((instruction.to_owned(), call.arguments["agent"].as_str().unwrap_or_default().to_owned()));
            }
        }
        state.store.bytes +=
            reply.text.len() + reply.calls.iter().map(|call| call.argument_text().len()).sum::<usize>();
        state.exchanges[taken.index].reply = Some(Arc::new(reply));
        state.continuable.extend(id.map(|id| (id, taken.index)));
        state.outages.retain(|(conversation, _)| *conversation != taken.conversation);
        self.settings.meter.add(spend);
    }

    pub(super) fn note_breakage(&self, taken: &Taken, what: impl Into<String>) {
        self.state.lock().exchanges[taken.index].breakage = Some(what.into());
    }
}

impl State {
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
            Route::Main if request.tools.is_empty() && asks_for_title() => None,
            Route::Main => Some(sub_agent.filter(|_| !self.claims.is_prompted(request)).unwrap_or(Sender::Main)),
        }
    }

    /// All that was said up to a reply, which a provider keeps on its side.
    fn conversation_up_to(&self, reply_id: &str) -> Vec<Message> {
        let Some((_, index)) = self.continuable.iter().rfind(|(id, _)| id == reply_id) else { return Vec::new() };
        let exchange = &self.exchanges[*index];
        let reply = exchange
            .reply
            .iter()
            .map(|reply| Message { calls: reply.calls.clone(), ..Message::new(Role::Assistant, &reply.text) });
        exchange
            .request
            .messages()
            .into_iter()
            .skip_while(|message| message.role == Role::System)
            .cloned()
            .chain(reply)
            .collect()
    }
}

/// The user's messages before the model first spoke, which a conversation keeps to its end.
fn opening_of(request: &ModelRequest) -> String {
    let before_reply = request.messages().into_iter().take_while(|message| message.role != Role::Assistant);
    before_reply.filter(|message| message.role == Role::User).map(|message| message.text.as_str()).collect()
}
