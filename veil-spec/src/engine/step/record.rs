//! The three witnesses of a run, shortened for the reports.

use std::collections::HashSet;

use crate::base::text::clip;
use crate::data::model::{Exchange, ModelCall};
use crate::data::results::{Line, RequestRecord, RunRecord};
use crate::data::trace::Event;
use crate::witness::check::Evidence;

const TEXT: usize = 2_000;
const REPLY: usize = 100_000;
/// Of events, and of requests.
const ENTRIES: usize = 200;
/// Of one request.
const MESSAGES: usize = 24;

pub(super) fn of(evidence: &Evidence) -> Option<RunRecord> {
    let run = evidence.run.as_ref()?;
    let own = evidence.exchanges.as_deref().unwrap_or_default();
    Some(RunRecord {
        agent: run.agent.clone(),
        prompt: clip(&run.prompt, REPLY).into_owned(),
        reply: clip(&run.trace.reply, REPLY).into_owned(),
        ending: run.trace.ending,
        tools: evidence.tool_calls().unwrap_or_default().into_iter().map(|call| call.name).collect(),
        events: bounded(
            run.trace.events.iter().map(event).chain(run.trace.error.iter().map(|error| entry("error", error))),
            ENTRIES,
        ),
        requests: requests(own, &evidence.others),
        files_changed: run.files_changed.clone(),
        cut: run.unlisted.clone().or_else(|| {
            run.trace.reply.chars().nth(REPLY).map(|_| format!("the reply has more than {REPLY} characters"))
        }),
        usage: run.trace.usage.or_else(|| crate::data::model::served(own).filter(|_| !own.is_empty())),
        cost: run.trace.cost,
    })
}

fn requests(own: &[Exchange], others: &[Exchange]) -> Vec<RequestRecord> {
    let mut all: Vec<_> =
        own.iter().map(|exchange| (true, exchange)).chain(others.iter().map(|exchange| (false, exchange))).collect();
    all.sort_by_key(|(_, exchange)| exchange.at);
    let mut seen = HashSet::new();
    let mut conversations = Vec::new();
    let record = |(is_own, exchange): (bool, &Exchange)| {
        if !is_own && !conversations.contains(&exchange.conversation) {
            conversations.push(exchange.conversation);
        }
        let sent = exchange
            .request
            .history
            .unseen(&mut seen)
            .into_iter()
            .flat_map(|message| said(&message.role.to_string(), &message.text, &message.calls));
        let answered = exchange.reply.iter().flat_map(|reply| said("assistant", &reply.text, &reply.calls));
        RequestRecord {
            agent: exchange.agent.clone(),
            conversation: conversations
                .iter()
                .position(|known| !is_own && *known == exchange.conversation)
                .map_or(0, |index| index + 1),
            sent: bounded(sent, MESSAGES),
            answered: bounded(
                answered.chain(exchange.breakage.iter().map(|breakage| entry("fault", breakage))),
                MESSAGES,
            ),
            usage: exchange.reply.as_ref().and_then(|reply| reply.usage),
        }
    };
    all.into_iter().take(ENTRIES).map(record).collect()
}

fn said(role: &str, text: &str, calls: &[ModelCall]) -> Vec<Line> {
    let words = (!text.is_empty() || calls.is_empty()).then(|| entry(role, text));
    words
        .into_iter()
        .chain(calls.iter().map(|call| entry("call", &format!("{} {}", call.name, call.argument_text()))))
        .collect()
}

fn event(event: &Event) -> Line {
    match event {
        Event::ToolStart { name, arguments, .. } => entry("tool start", &format!("{name} {arguments}")),
        Event::ToolEnd { result, is_error: Some(true), .. } => entry("tool error", result),
        Event::ToolEnd { result, .. } => entry("tool end", result),
        Event::ToolDenied { name } => entry("tool denied", name),
        Event::Status { from, to } => entry("status", &format!("{from} → {to}")),
        Event::Log(line) => entry("log", line),
    }
}

/// The first few entries and the last ones, which is where the prompt and the trouble are.
fn bounded(entries: impl Iterator<Item = Line>, most: usize) -> Vec<Line> {
    let mut kept: Vec<_> = entries.collect();
    if let Some(excess @ 1..) = kept.len().checked_sub(most) {
        kept.splice(4..4 + excess, [entry("cut", &format!("{excess} more are left out here"))]);
        kept.shrink_to_fit();
    }
    kept
}

fn entry(kind: &str, text: &str) -> Line {
    Line { kind: kind.to_owned(), text: clip(text, TEXT).into_owned() }
}
