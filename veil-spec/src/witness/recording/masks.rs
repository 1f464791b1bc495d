//! The placeholders for ids and dates: written into a recording, and bound to this run's values in a replay.
//!
//! `{{today:X}}` is a reading of the clock, which was X when it was recorded. `{{id:N}}` is an id that each run
//! makes anew. Until a rehearsal has shown which ids those are, every id stands as `{{id:X}}`.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use super::{Volatile, clock};

const IDS: &str = r"
    (?:\b[A-Za-z]{1,10}[_-])?[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b
  | \b[0-9a-f]{16,}\b | \b[0-9A-HJKMNP-TV-Z]{26}\b
  | \b[A-Za-z]{2,10}[_-][0-9A-Za-z]*[0-9][0-9A-Za-z]{7,}\b | \b(?:ses|msg|task|agent|thread|run|req)[_-][0-9A-Za-z]{16,}\b
  | \b(?:127\.0\.0\.1|localhost):\d{4,5}\b";

const NO_ID: &str = "00000000000000000000000000000000";

fn compiled(pattern: &str) -> Regex {
    Regex::new(pattern).unwrap_or_else(|error| unreachable!("a pattern of our own is wrong: {error}"))
}

static TOKEN: LazyLock<Regex> = LazyLock::new(|| compiled(&format!("(?x-u)(?<id>{IDS})|{}", clock::PATTERN)));
static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| compiled(r"\{\{(id|today|marker|folder):([\w :.,/+-]{1,200})\}\}"));

/// Writes placeholders, through all the exchanges of one run in their order.
pub(super) struct Masks<'a> {
    volatile: &'a Volatile,
    masked: HashSet<String>,
    /// The ids that the provider made, which a replay gives again.
    issued: HashSet<String>,
}

impl<'a> Masks<'a> {
    pub(super) fn new(volatile: &'a Volatile) -> Self {
        Self { volatile, masked: HashSet::new(), issued: HashSet::new() }
    }

    pub(super) fn in_request(&mut self, text: &str) -> String {
        let text = self.volatile.hide(text);
        let mask = |found: &Captures<'_>| {
            let is_id = found.name("id").is_some();
            let stays = if is_id { self.issued.contains(&found[0]) } else { !clock::is_current(&found[0]) };
            if stays {
                return found[0].to_owned();
            }
            self.masked.insert(found[0].to_owned());
            placeholder(found)
        };
        TOKEN.replace_all(&text, mask).into_owned()
    }

    /// Masks only what a request had. The rest is the model's own, and is replayed as it is.
    pub(super) fn in_answer(&mut self, text: &str) -> String {
        let mask = |found: &Captures<'_>| {
            if self.masked.contains(&found[0]) {
                return placeholder(found);
            }
            self.issued.insert(found[0].to_owned());
            found[0].to_owned()
        };
        TOKEN.replace_all(&self.volatile.hide_known(text), mask).into_owned()
    }
}

fn placeholder(found: &Captures<'_>) -> String {
    format!("{{{{{}:{}}}}}", if found.name("id").is_some() { "id" } else { "today" }, &found[0])
}

/// The system picks such a port, so it needs no rehearsal.
fn is_passing_port(id: &str) -> bool {
    id.split_once(':').is_some_and(|(_, port)| port.parse::<u32>().is_ok_and(|port| port >= 32_768))
}

/// Whether only a second run can tell if an id in this file is made anew.
pub(super) fn has_open_ids(file: &str) -> bool {
    PLACEHOLDER
        .captures_iter(file)
        .any(|found| &found[1] == "id" && TOKEN.is_match(&found[2]) && !is_passing_port(&found[2]))
}

/// Numbers the ids that each run makes anew, and puts the others back.
pub(super) fn settle_ids(file: &str, made_anew: &HashSet<String>) -> String {
    let mut numbers = HashMap::new();
    let settle = |found: &Captures<'_>| match (&found[1], &found[2]) {
        ("id", id) if made_anew.contains(id) || is_passing_port(id) => {
            let next = numbers.len() + 1;
            format!("{{{{id:{}}}}}", numbers.entry(id.to_owned()).or_insert(next))
        }
        ("id", id) if TOKEN.is_match(id) => id.to_owned(),
        _ => found[0].to_owned(),
    };
    PLACEHOLDER.replace_all(file, settle).into_owned()
}

/// What each placeholder stands for in this run.
#[derive(Clone, Debug, Default)]
pub(super) struct Bindings {
    values: HashMap<String, String>,
    /// The ids among the values. Two ids that were different stay so.
    taken: HashSet<String>,
}

impl Bindings {
    /// Whether a value is the recorded one, given that its placeholders may stand for something new.
    pub(super) fn fit(&mut self, recorded: &Value, now: &Value) -> bool {
        match (recorded, now) {
            (Value::String(recorded), Value::String(now)) => self.fit_text(recorded, now),
            (Value::Array(recorded), Value::Array(now)) => {
                recorded.len() == now.len() && recorded.iter().zip(now).all(|(recorded, now)| self.fit(recorded, now))
            }
            (Value::Object(recorded), Value::Object(now)) => {
                recorded.len() == now.len()
                    && recorded.iter().all(|(key, recorded)| now.get(key).is_some_and(|now| self.fit(recorded, now)))
            }
            // A writer may turn 1.0 into 1.
            (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => a.as_f64() == b.as_f64(),
            _ => recorded == now,
        }
    }

    pub(super) fn fit_text(&mut self, recorded: &str, now: &str) -> bool {
        let mut read = 0;
        let mut at = 0;
        for found in PLACEHOLDER.captures_iter(recorded) {
            let place = found.get_match();
            let literal = &recorded[read..place.start()];
            if !now[at..].starts_with(literal) {
                return false;
            }
            at += literal.len();
            read = place.end();
            if now[at..].starts_with(&found[0]) {
                at += place.len();
                continue;
            }
            let Some(token) = TOKEN.captures_at(now, at).filter(|token| token.get_match().start() == at) else {
                return false;
            };
            if !self.bind(&found, &token) {
                return false;
            }
            at += token[0].len();
        }
        recorded[read..] == now[at..]
    }

    fn bind(&mut self, placeholder: &Captures<'_>, token: &Captures<'_>) -> bool {
        let value = &token[0];
        let fits = match (&placeholder[1], token.name("id"), self.values.get(&placeholder[0])) {
            ("id", Some(_), Some(bound)) => bound == value,
            // That is what a program sends when it has lost its id.
            ("id", Some(_), None) if value.replace('-', "").ends_with(NO_ID) && value != &placeholder[2] => false,
            ("id", Some(_), None) => self.taken.insert(value.to_owned()),
            // A fixed date may have been today's by chance.
            ("today", None, _) => {
                value == &placeholder[2] || (clock::is_current(value) && clock::is_same_kind(value, &placeholder[2]))
            }
            _ => false,
        };
        self.values.insert(placeholder[0].to_owned(), value.to_owned());
        fits
    }

    /// Puts this run's values into a recorded text.
    pub(super) fn fill(&self, text: &str, volatile: &Volatile) -> String {
        let value = |found: &Captures<'_>| {
            let known = || volatile.known().into_iter().find(|(name, _)| *name == found[0]).map(|(_, value)| value);
            let as_recorded = if TOKEN.is_match(&found[2]) { &found[2] } else { &found[0] };
            self.values.get(&found[0]).cloned().or_else(known).unwrap_or_else(|| as_recorded.to_owned())
        };
        PLACEHOLDER.replace_all(text, value).into_owned()
    }

    /// After a rehearsal, the recorded ids that were others this time.
    pub(super) fn changed_ids(&self) -> HashSet<String> {
        let changed = self.values.iter().filter_map(|(name, value)| {
            name.strip_prefix("{{id:")?.strip_suffix("}}").filter(|recorded| recorded != value)
        });
        changed.map(str::to_owned).collect()
    }

    /// The recorded lines, with each that only a placeholder sets apart from one of `now` made equal to it.
    pub(super) fn aligned(&self, recorded: &str, now: &str) -> String {
        let mut bindings = self.clone();
        let mut align = |line| {
            let fitting = |other: &&str| {
                let mut tried = bindings.clone();
                tried.fit_text(line, other).then(|| bindings = tried).is_some()
            };
            let start = PLACEHOLDER.find(line).map(|first| &line[..first.start()]);
            start
                .and_then(|start| now.lines().filter(|other| other.starts_with(start)).take(200).find(fitting))
                .unwrap_or(line)
        };
        recorded.lines().flat_map(|line| [align(line), "\n"]).collect()
    }
}
