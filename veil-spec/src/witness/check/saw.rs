//! The check that a text did, or did not, reach the model.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::Arc;

use serde_json::Value;

use super::model::position;
use super::{Check, Evidence, Need, listed};
use crate::api::blocks::texts_in;
use crate::base::failure::{Failure, Outcome};
use crate::base::text::json_or_text;
use crate::data::matcher::{Matcher, Subject};
use crate::data::model::{Exchange, Message, Role};

/// Leaves out the assistant's messages that these exchanges added, since an agent may trim or wrap
/// the model's words: a script that says the expected text must not satisfy the check.
#[track_caller]
pub(crate) fn saw(wanted: Matcher) -> Check {
    Check::on_sent_text("what the model was sent", wanted, &[Need::AllThatWasSent], |evidence, wanted| {
        let heard = evidence.as_last_heard();
        let exchanges = heard.some_exchanges()?;
        let mut messages = each_once(exchanges);
        messages.retain(|(index, message)| *index == 0 || message.role != Role::Assistant);
        let texts: Vec<_> =
            messages.iter().map(|(index, message)| without_echo(message, &exchanges[..*index])).collect();
        let subjects: Vec<_> = texts.iter().map(|text| Subject::Text(text)).collect();
        let answer = wanted.answer_among(&subjects);
        if answer == Ok(true) {
            // More texts can only break a negation.
            return if wanted.has_negation() { nowhere_else(evidence, wanted, subjects) } else { Ok(()) };
        }
        let concerned: Vec<_> = messages.iter().filter(|(_, message)| wanted.concerns(&message.text)).collect();
        let latest: Vec<_> = messages
            .iter()
            .filter(|(_, message)| !message.text.is_empty() || message.role != Role::Assistant)
            .collect();
        let shown = if concerned.is_empty() {
            &latest[latest.len().saturating_sub(4)..]
        } else {
            &concerned[..concerned.len().min(4)]
        };
        let lines = shown.iter().map(|(index, message)| {
            format!("{} {}", message.role, wanted.show(Subject::Text(&message.text), &position(*index, exchanges)))
        });
        let is_echo =
            wanted.holds_among(&Vec::from_iter(messages.iter().map(|(_, message)| Subject::Text(&message.text))));
        let note = if is_echo { "that is the model's own text, which came back in the agent's scratchpad" } else { "" };
        let failure = answer.err().unwrap_or_else(|| Failure::failed(""));
        Err(failure.with("received", listed(lines, "\n", "no message")).with("note", note))
    })
}

/// Each message, with the first request that had it in that place.
fn each_once(exchanges: &[Exchange]) -> Vec<(usize, &Message)> {
    let mut seen = HashSet::new();
    let mut messages = Vec::new();
    for (index, exchange) in exchanges.iter().enumerate() {
        messages.extend(exchange.request.history.unseen(&mut seen).into_iter().map(|message| (index, message)));
    }
    messages
}

/// An agent that offers no tools keeps a scratchpad: a message that grows by the model's words and the results.
fn without_echo<'a>(message: &'a Message, earlier: &[Exchange]) -> Cow<'a, str> {
    let grew = |exchange: &&Exchange| {
        let before = exchange.request.prompt().trim_end();
        exchange.request.tools.is_empty()
            && !before.is_empty()
            && message.text.starts_with(before)
            && message.text.trim_end() != before
    };
    let Some(first) = earlier.iter().find(grew) else { return message.text.as_str().into() };
    let (start, mut rest) = message.text.split_at(first.request.prompt().trim_end().len());
    let mut kept = start.to_owned();
    let said =
        earlier.iter().filter(grew).filter_map(|exchange| exchange.reply.as_ref()).flat_map(|reply| reply.text.lines());
    for line in said.map(str::trim).filter(|line| !line.is_empty()) {
        if let Some((before, after)) = rest.split_once(line) {
            kept += before;
            rest = after;
        }
    }
    (kept + rest).into()
}

/// What must not reach the model must be in no other part of a request, and in no other agent's.
fn nowhere_else(evidence: &Evidence, wanted: &Matcher, messages: Vec<Subject<'_>>) -> Outcome {
    let exchanges = evidence.all_exchanges();
    let own_words = OwnWords::of(&exchanges);
    let mut texts: Vec<(&str, Cow<'_, str>)> = Vec::new();
    let mut seen = HashSet::new();
    let own = evidence.exchanges()?.iter().map(|exchange| ("a block beside the messages' text", exchange));
    let others = evidence.others.iter().map(|exchange| ("another agent's request", exchange));
    for (place, exchange) in own.chain(others).chain(evidence.asides.iter().map(|aside| ("a side request", aside))) {
        let request = &exchange.request;
        for message in request.history.unseen(&mut seen) {
            let foreign = message.calls.iter().filter(|call| !own_words.calls.contains(&call.arguments));
            texts.extend(foreign.map(|call| ("a call in the history", call.argument_text().into())));
            texts.extend(
                message.attachments.iter().map(|found| ("an attachment", String::from_utf8_lossy(&found.bytes))),
            );
            if message.role != Role::Assistant || !own_words.has(&message.text) {
                texts.push((
                    if message.role == Role::Assistant { "an assistant's message" } else { place },
                    message.text.as_str().into(),
                ));
            }
        }
        let parts = request.wire.parts.iter().map(|(_, raw)| raw).filter(|raw| seen.insert(Arc::as_ptr(raw).addr()));
        let parts: Vec<_> = parts.map(|raw| ("a tool's description or the system prompt", &**raw)).collect();
        for (place, raw) in request.wire.context.unseen(&mut seen).into_iter().map(|raw| (place, raw)).chain(parts) {
            let value: Value = serde_json::from_str(raw).unwrap_or_default();
            let is_the_models =
                value["role"] == "assistant" || value["role"] == "model" || value["type"] == "reasoning";
            let found = texts_in(&value).into_iter().filter(|text| !(is_the_models && own_words.has(text)));
            texts.extend(found.map(|text| (place, text.to_owned().into())));
        }
        if seen.insert(Arc::as_ptr(&request.tools).addr()) {
            texts.extend(request.tools.iter().map(|tool| ("a tool's schema", tool.parameters.to_string().into())));
        }
        if seen.insert(Arc::as_ptr(&request.settings).addr()) {
            texts.extend(texts_in(&request.settings).into_iter().map(|text| ("a request's field", text.into())));
            // Its keys are the sender's own, and none of it is the API's bookkeeping.
            texts.extend(request.settings.get("metadata").map(|all| ("a request's metadata", all.to_string().into())));
        }
    }
    for side in &evidence.side_exchanges {
        let body = json_or_text(&side.body);
        texts.extend(texts_in(&body).into_iter().map(|text| (side.route.as_str(), text.to_owned().into())));
    }
    let all: Vec<_> = messages.into_iter().chain(texts.iter().map(|(_, text)| Subject::Text(text))).collect();
    wanted.verify_among(&all, || {
        let concerned = texts.iter().filter(|(_, text)| wanted.concerns(text)).take(4);
        listed(
            concerned.map(|(place, text)| wanted.show(Subject::Text(text), place)),
            "\n",
            "a match outside the messages' text, such as in a tool's description, a document or a side request",
        )
    })
}

/// What the models gave in a step. That it comes back to them is no leak.
struct OwnWords<'a> {
    texts: Vec<&'a str>,
    calls: HashSet<&'a Value>,
}

impl<'a> OwnWords<'a> {
    fn of(exchanges: &[&'a Exchange]) -> Self {
        let replies = || exchanges.iter().filter_map(|exchange| exchange.reply.as_ref());
        Self {
            texts: replies()
                .flat_map(|reply| [Some(reply.text.as_str()), reply.reasoning.as_deref()])
                .flatten()
                .collect(),
            calls: replies().flat_map(|reply| &reply.calls).map(|call| &call.arguments).collect(),
        }
    }

    fn has(&self, text: &str) -> bool {
        self.texts.iter().any(|said| said.contains(text.trim()))
    }
}
