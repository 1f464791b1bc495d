//! The model traffic of a spec, for its kept folder.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::{Value, json};

use super::TapServer;
use crate::api::assemble;
use crate::base::text::json_or_text;
use crate::data::model::{Answer, Api, Exchange, OfferedTool, Payload};

const FORMAT: u32 = 1;

/// Each request has only the messages that no earlier one had, and its tools only when they changed.
pub(crate) fn transcript(tap: &TapServer) -> Value {
    let exchanges = tap.exchanges_from(0);
    let mut seen = HashSet::new();
    let requests: Value = exchanges.iter().map(|exchange| entry(exchange, &mut seen)).collect();
    let other_routes =
        tap.side_exchanges().into_iter().map(|side| json!({ "route": side.route, "body": json_or_text(&side.body) }));
    json!({ "format": FORMAT, "requests": requests, "other_routes": other_routes.collect::<Value>() })
}

/// `seen` has the address of each part that an earlier entry showed.
fn entry(exchange: &Exchange, seen: &mut HashSet<usize>) -> Value {
    let request = &exchange.request;
    let new_messages = request.history.unseen(seen);
    let new_parts = request.wire.parts.iter().filter(|(_, raw)| seen.insert(Arc::as_ptr(raw).addr()));
    let mut sent: Value = new_parts.map(|(key, raw)| (*key, json_or_text(raw))).collect();
    if let Some(key) = request.wire.entries_key {
        sent[key] = request.wire.entries.unseen(seen).into_iter().map(json_or_text).collect();
    }
    let unread_in_reply = exchange.reply.iter().flat_map(|reply| &reply.unread);
    let mut entry = json!({
        "agent": exchange.agent,
        "api": request.api,
        "aside": exchange.aside,
        "settings": request.settings,
        "earlier_messages": request.history.newest_first().count() - new_messages.len(),
        "messages": new_messages,
        "reply": exchange.reply,
        "fault": exchange.breakage,
        "unread": Vec::from_iter(request.unread.iter().chain(unread_in_reply)),
        "wire": { "sent": sent, "answered": exchange.answer.as_deref().map(|answer| answered(request.api, answer)) },
    });
    if seen.insert(Arc::as_ptr(&request.tools).addr()) {
        let tool = |tool: &OfferedTool| json!({ "name": tool.name, "own_name": tool.own_name, "description": tool.description, "parameters": tool.parameters });
        entry["tools"] = request.tools.iter().map(tool).collect();
    }
    entry
}

/// A stream is shown put together, since a secret that is spread over its events could not be taken out.
fn answered(api: Api, answer: &Answer) -> Value {
    match &answer.payload {
        Payload::Whole(body) => json!({ "status": answer.status, "body": json_or_text(body) }),
        stream => json!({ "status": answer.status, "streamed": assemble(api, stream).whole }),
    }
}
