//! Requests as a text for a person to review. What the agent sent is indented, so it cannot pose as a heading.

use serde_json::Value;

use crate::base::text::{count, printable};
use crate::data::model::{Attachment, Exchange, Message, ModelRequest};

/// Each request shows only how it differs from the one before it.
pub(super) fn requests(exchanges: &[Exchange]) -> String {
    // Agents that run side by side arrive in any order.
    let mut exchanges: Vec<_> = exchanges.iter().collect();
    exchanges.sort_by_key(|exchange| &exchange.agent);
    let mut text = String::new();
    let mut earlier = Parts::default();
    for (index, exchange) in exchanges.into_iter().enumerate() {
        let of_agent = if exchange.agent.is_empty() { String::new() } else { format!(", of {}", exchange.agent) };
        text += &format!("\n## request {}{}\n", index + 1, printable(&of_agent));
        let parts = Parts::of(&exchange.request);
        text += &parts.since(&earlier);
        earlier = parts;
    }
    text
}

#[derive(Default)]
struct Parts {
    settings: String,
    tools: String,
    messages: Vec<String>,
}

impl Parts {
    fn of(request: &ModelRequest) -> Self {
        let tools = request.tools.iter().map(|tool| {
            section(&format!("tool {}", tool.own_name), &format!("{}\n{}", tool.description, json(&tool.parameters)))
        });
        Self {
            settings: section("settings", &json(request.settings())),
            tools: tools.collect(),
            messages: request.messages().into_iter().map(message).collect(),
        }
    }

    fn since(&self, earlier: &Self) -> String {
        let changed = |now: &str, before: &str, when_gone: &str| match now {
            _ if now == before => String::new(),
            "" => format!("({when_gone})\n"),
            _ => now.to_owned(),
        };
        let kept = self.messages.iter().zip(&earlier.messages).take_while(|(now, before)| now == before).count();
        [
            changed(&self.settings, &earlier.settings, "no settings"),
            changed(&self.tools, &earlier.tools, "no tools"),
            if kept == 0 { String::new() } else { format!("(the first {} as before)\n", count(kept, "message")) },
            self.messages[kept..].concat(),
        ]
        .concat()
    }
}

fn message(message: &Message) -> String {
    let flag = if message.is_error == Some(true) { ", as an error" } else { "" };
    let calls = message.calls.iter().map(|call| section(&format!("call {}", call.name), &json(&call.arguments)));
    let reasoning = (!message.reasoning.is_empty()).then(|| section("reasoning", &message.reasoning));
    let attachments = message.attachments.iter().map(attachment);
    let words = section(&format!("{}{flag}", message.role), &message.text);
    [words].into_iter().chain(reasoning).chain(attachments).chain(calls).collect()
}

fn attachment(attachment: &Attachment) -> String {
    section(&format!("attachment, {attachment:?}"), str::from_utf8(&attachment.bytes).unwrap_or_default())
}

fn section(heading: &str, body: &str) -> String {
    let mut text = format!("{}:\n", printable(heading));
    for line in body.split('\n').filter(|_| !body.is_empty()) {
        text += &if line.is_empty() { "\n".to_owned() } else { format!("  {}\n", printable(line)) };
    }
    text
}

/// Sorted, since only some builds of `serde_json` keep the keys in their written order.
fn json(value: &Value) -> String {
    let mut value = value.clone();
    value.sort_all_objects();
    format!("{value:#}")
}
