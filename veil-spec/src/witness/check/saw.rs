//! The check that a text did, or did not, reach the model.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::Arc;

use super::model::position;
use super::{Check, Evidence, listed, require};
use crate::api;
use crate::base::failure::{Failure, Outcome};
use crate::data::matcher::{Matcher, Subject};
use crate::data::model::{Exchange, Message, Role};

/// Leaves out the assistant's messages that these exchanges added, since an agent may trim or wrap
/// the model's words: a script that says the expected text must not satisfy the check.
#[track_caller]
pub(crate) fn saw(wanted: Matcher) -> Check {
    Check::matching("what the model was sent", 3, wanted, |evidence, wanted| {
        let exchanges = evidence.some_exchanges()?;
        let mut messages = each_once(exchanges);
        messages.retain(|(index, message)| *index == 0 || message.role != Role::Assistant);
        let subjects: Vec<_> = messages.iter().map(|(_, message)| Subject::Text(&message.text)).collect();
        if wanted.holds_among(&subjects) {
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
        Err(Failure::received(listed(lines, "\n", "no message")))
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

/// What must not reach the model must be in no other part of a request either.
fn nowhere_else(evidence: &Evidence, wanted: &Matcher, messages: Vec<Subject<'_>>) -> Outcome {
    let exchanges = evidence.exchanges()?;
    let asides = || evidence.run.iter().flat_map(|run| &run.asides);
    let mut texts = assistant_texts_not_from_the_model(exchanges);
    for message in asides().flat_map(|aside| aside.request.history.newest_first()) {
        texts.push(("a side request", message.text.as_str().into()));
        texts.extend(message.calls.iter().map(|call| ("a side request", call.argument_text().into())));
    }
    let mut seen = HashSet::new();
    let mut tool_lists = HashSet::new();
    let mut settings = HashSet::new();
    for request in exchanges.iter().chain(asides()).map(|exchange| &exchange.request) {
        let unread = request.unread.unseen(&mut seen).into_iter();
        texts.extend(unread.map(|part| ("a block beside the messages' text", part.text.as_str().into())));
        if tool_lists.insert(Arc::as_ptr(&request.tools)) {
            let descriptions = request.tools.iter().map(|tool| format!("{} {}", tool.description, tool.parameters));
            texts.extend(descriptions.map(|text| ("a tool's description", text.into())));
        }
        if settings.insert(Arc::as_ptr(&request.settings)) {
            texts.extend(api::texts_in(&request.settings).into_iter().map(|text| ("a request's field", text.into())));
        }
    }
    let all: Vec<_> = messages.into_iter().chain(texts.iter().map(|(_, text)| Subject::Text(text))).collect();
    require(wanted.holds_among(&all), || {
        let concerned = texts.iter().filter(|(_, text)| wanted.concerns(text)).take(4);
        listed(
            concerned.map(|(place, text)| wanted.show(Subject::Text(text), place)),
            "\n",
            "a match outside the messages' text, such as in a tool's description, a document or a side request",
        )
    })
}

/// The assistant's words and calls that the model did not give in these exchanges.
fn assistant_texts_not_from_the_model(exchanges: &[Exchange]) -> Vec<(&'static str, Cow<'_, str>)> {
    let replies = || exchanges.iter().filter_map(|exchange| exchange.reply.as_ref());
    let own_words: HashSet<_> = replies().map(|reply| reply.text.trim()).collect();
    let own_calls: HashSet<_> = replies().flat_map(|reply| &reply.calls).map(|call| &call.arguments).collect();
    let mut texts = Vec::new();
    for (index, message) in each_once(exchanges) {
        if index > 0 && message.role == Role::Assistant && !own_words.contains(message.text.trim()) {
            texts.push(("an assistant's message", message.text.as_str().into()));
        }
        let foreign = message.calls.iter().filter(|call| index == 0 || !own_calls.contains(&call.arguments));
        texts.extend(foreign.map(|call| ("a call in the history", call.argument_text().into())));
    }
    texts
}
