//! The placeholders of format 1, which masked every id and every date.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::data::model::{Message, ModelCall, ModelReply, ToolKind};
use crate::witness::recording::volatile::{Volatile, each_string, map_reply};

/// Recognised by their look. Each id is numbered, so that two that swap places are a difference.
/// Two readings of a clock may be equal in one run and not in the next, so those are not.
const PATTERNS: &str = r"(?x-u)
    (?<id> \b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b | \b[0-9a-f]{16,}\b | \b[0-9A-HJKMNP-TV-Z]{26}\b
         | \b(?:ses|msg|task|agent|thread|run|req)[_-][0-9A-Za-z]{16,}\b )
  | (?<date> \b\d{4}[-/]\d{2}[-/]\d{2}(?:[T\x20]\d{2}:\d{2}(?::\d{2}(?:\.\d+)?)?(?:Z|[+-]\d{2}:?\d{2})?)?
         | \b(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,?\x20)?
           (?:(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\x20+\d{1,2},?|\d{1,2}\x20(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*)
           (?:\x20\d{2}:\d{2}:\d{2}\x20[A-Z]+)?\x20\d{4}\b
         | \b\d{2}:\d{2}:\d{2}(?:\.\d+)?\b | \b[12]\d{9}(?:\d{3}|\.\d+)?\b )
  | (?<port> \b(?:127\.0\.0\.1|localhost):\d{4,5}\b )";

pub(super) struct Placeholders {
    volatile: Volatile,
    /// By kind, each value with its number: from 1, in order of first appearance.
    found: HashMap<&'static str, HashMap<String, usize>>,
    calls: Vec<String>,
}

impl Placeholders {
    /// A fresh table, for one request and its reply.
    pub(super) fn new(volatile: &Volatile) -> Self {
        Self { volatile: volatile.clone(), found: HashMap::new(), calls: Vec::new() }
    }

    /// Replaces all that varies in a request's text.
    pub(super) fn hide(&mut self, text: &str) -> String {
        static PATTERN: LazyLock<Result<Regex, regex::Error>> = LazyLock::new(|| Regex::new(PATTERNS));
        let text = self.volatile.hide_known(text);
        let Ok(pattern) = &*PATTERN else { return text };
        let replaced = pattern.replace_all(&text, |found: &Captures<'_>| {
            if is_plain_number(&found[0]) {
                return found[0].to_owned();
            }
            let kind = ["id", "date", "port"].into_iter().find(|kind| found.name(kind).is_some()).unwrap_or("id");
            let of_kind = self.found.entry(kind).or_default();
            let next = of_kind.len() + 1;
            let position = *of_kind.entry(found[0].to_owned()).or_insert(next);
            if kind == "id" { format!("{{{{id:{position}}}}}") } else { format!("{{{{{kind}}}}}") }
        });
        self.volatile.hide_patterns(replaced.into_owned())
    }

    /// Leaves out what the format did not keep.
    pub(super) fn hide_in_message(&mut self, message: &Message) -> Message {
        let text = self.hide(&message.text);
        let mut hidden = Message { text, reasoning: String::new(), attachments: Vec::new(), ..message.clone() };
        hidden.calls.retain(|call| matches!(call.kind, ToolKind::Function | ToolKind::Freeform));
        for call in &mut hidden.calls {
            *call = ModelCall { id: self.call_name(&call.id), alias: None, ..call.clone() };
            each_string(&mut call.arguments, &mut |text| self.hide(text));
        }
        hidden.call_id = hidden.call_id.map(|id| self.call_name(&id));
        hidden
    }

    /// Puts this run's values into a recorded reply.
    pub(super) fn fill(&self, reply: &ModelReply) -> ModelReply {
        let known = self.volatile.known();
        let mut table: HashMap<String, &str> = known.iter().map(|(name, value)| (name.clone(), &**value)).collect();
        for (kind, values) in &self.found {
            table.extend(values.iter().map(|(value, position)| (format!("{{{{{kind}:{position}}}}}"), &**value)));
        }
        // Where several readings of a clock have become one, the last stands for the rest.
        let last_date = self.found.get("date").and_then(|dates| dates.iter().max_by_key(|(_, position)| **position));
        let fill_last = |piece: &str| {
            let (before, name) = piece.split_at(piece.rfind("{{")?);
            let is_date = name
                .strip_prefix("{{date:")
                .and_then(|rest| rest.strip_suffix("}}"))
                .is_some_and(|number| number.parse::<u32>().is_ok());
            let value = table.get(name).copied().or(last_date.filter(|_| is_date).map(|(date, _)| &**date))?;
            Some(format!("{before}{value}"))
        };
        map_reply(reply, &mut |text| {
            text.split_inclusive("}}").map(|piece| fill_last(piece).unwrap_or_else(|| piece.to_owned())).collect()
        })
    }

    fn call_name(&mut self, id: &str) -> String {
        let position = self.calls.iter().rposition(|known| known == id).unwrap_or_else(|| {
            self.calls.push(id.to_owned());
            self.calls.len() - 1
        });
        format!("{{{{call:{}}}}}", position + 1)
    }
}

/// An amount or an account number, and neither a long hexadecimal id nor the time in seconds or milliseconds.
fn is_plain_number(text: &str) -> bool {
    let now = chrono::Utc::now().timestamp() as f64;
    let is_now = |number: f64| [number, number / 1e3].iter().any(|seconds| (seconds - now).abs() < 86_400.0);
    text.len() < 20
        && text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
        && text.parse().is_ok_and(|number| !is_now(number))
}
