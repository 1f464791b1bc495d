//! The variations, from the files beside this one, and making a piece of each.
//!
//! In any of their texts, `@A` to `@Z` stand for marks that are made anew for each piece, and `@{3:ab#}` for
//! `ab1ab2ab3`. A turn may be written in short:
//!
//! - `run: COMMAND` calls the shell, which notes each run in a file. A mark is split there, so that a result which
//!   only repeats the command lacks it. `@a` is the same mark, whole.
//! - `read: PATH`, `write: [PATH, TEXT]` and `edit: [PATH, OLD, NEW]` call the file tools.
//! - `look: PATH` reads a file where the agent can, since some change only a file that they have read.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::{Value, json};

use super::known::Known;
use crate::analysis::explore::plot::{Kind, Piece};
use crate::analysis::explore::upsets::SUMMARY;
use crate::author::case;
use crate::base::field::merge;
use crate::data::model::portable_arguments;
use crate::data::script::{Quirk, Scope};
use crate::target::Capability;

const FILES: [&str; 4] =
    [include_str!("shell.yaml"), include_str!("files.yaml"), include_str!("supplied.yaml"), include_str!("talk.yaml")];
/// Where each run of a command is noted.
const RUNS: &str = "runs.txt";

#[derive(Clone)]
pub(super) struct Variation {
    pub(super) name: String,
    pub(super) source: Value,
}

/// Where in a conversation a variation goes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Prompt,
    Setting,
    Calls,
    /// Calls during which the agent is stopped.
    Stopped,
    Answer,
    Manner,
}

pub(super) fn all() -> Result<Vec<Variation>, String> {
    let mut all = Vec::new();
    for file in FILES {
        let listed = case::as_json(file)?;
        let named = listed.as_object().into_iter().flatten();
        all.extend(named.map(|(name, source)| Variation { name: name.clone(), source: source.clone() }));
    }
    for quirk in Quirk::ALL.iter().filter(|quirk| quirk.scope() != Scope::Error) {
        let source = json!({ "when": quirk.says(), "manner": { "quirks": [quirk.to_string()] } });
        all.push(Variation { name: format!("quirk/{quirk}"), source });
    }
    all.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(all)
}

impl Variation {
    pub(super) fn role(&self) -> Role {
        let turns = self.source["turns"].as_array();
        match turns.and_then(|turns| turns.last()) {
            _ if self.source.get("prompt").is_some() => Role::Prompt,
            _ if self.source.get("manner").is_some() => Role::Manner,
            None => Role::Setting,
            Some(last) if last.get("stop").is_some() => Role::Stopped,
            Some(last) if last.get("say").is_some() => Role::Answer,
            Some(_) => Role::Calls,
        }
    }

    /// What the agent lacks for it.
    pub(super) fn lack(&self, known: &Known) -> Option<String> {
        let request = known.request_for(true);
        let piece = self.make(known, &mut fastrand::Rng::with_seed(0));
        let needs = self.source["needs"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let with = [
            ("supply", Capability::SuppliedTools),
            ("memory", Capability::Memory),
            ("instructions", Capability::Instructions),
            ("files", Capability::Workspace),
        ];
        let implied =
            with.into_iter().filter(|(key, _)| piece.with.get(key).is_some()).map(|(_, capability)| capability);
        if let Some(lacking) = needs.filter_map(Capability::named).chain(implied).find(|it| !known.has(*it)) {
            return Some(format!("the capability `{lacking}`"));
        }
        let mut turns: Vec<&Value> = piece.with["script_for"]["worker"].as_array().into_iter().flatten().collect();
        match &piece.kind {
            Kind::Turns(own) => turns.extend(own),
            Kind::Manner(keys) => turns.push(keys),
            _ => {}
        }
        let listed = |key: &'static str| turns.iter().flat_map(move |turn| turn[key].as_array()).flatten();
        let mut quirks = listed("quirks").filter_map(|name| Quirk::named(name.as_str()?));
        let is_cut = turns.iter().any(|turn| turn["fault"] == "cut_arguments") && !request.has_arguments_as_text();
        let is_of_other_api = self.source.get("api").is_some_and(|api| *api != request.api.to_string());
        if is_cut || is_of_other_api || quirks.clone().any(|quirk| !quirk.exists_on(request.api)) {
            return Some("another model API".to_owned());
        } else if !request.is_streamed && quirks.any(Quirk::needs_stream) {
            return Some("an agent that asks for streams".to_owned());
        }
        let mut calls = listed("calls").filter_map(|call| Some((call["call"].as_str()?, &call["args"])));
        let (tool, _) =
            calls.find(|(tool, arguments)| portable_arguments(tool).is_some() && !known.can_call(tool, arguments))?;
        Some(format!("the portable tool {tool}; `doctor` maps it if the agent has one"))
    }

    pub(super) fn make(&self, known: &Known, random: &mut fastrand::Rng) -> Piece {
        let mark = |letter: u8| {
            let tail: String =
                (0..8).filter_map(|_| random.choice(b"bcdfghjkmpqstvwxz")).map(|byte| char::from(*byte)).collect();
            format!("MARK{}_{tail}", char::from(letter))
        };
        let maker = Maker { known, marks: (b'A'..=b'H').map(mark).collect() };
        let source = &self.source;
        let mut with = json!({});
        ["with", "prompt"]
            .iter()
            .filter_map(|key| source.get(key))
            .for_each(|keys| merge(&mut with, maker.filled(keys)));
        if let Some(script) = source["with"]["script_for"].get("worker") {
            with["script_for"]["worker"] = maker.turns(script).into();
        }
        let kind = match self.role() {
            Role::Prompt => Kind::Prompt,
            Role::Setting => Kind::Setting,
            Role::Manner => Kind::Manner(maker.filled(&source["manner"])),
            Role::Calls | Role::Stopped | Role::Answer => Kind::Turns(maker.turns(&source["turns"])),
        };
        if source["is_large"] == true {
            with["summary"] = SUMMARY.into();
        }
        Piece { with, ..Piece::named(&self.name, source["when"].as_str().unwrap_or_default(), kind) }
    }
}

struct Maker<'a> {
    known: &'a Known,
    marks: Vec<String>,
}

impl Maker<'_> {
    fn turns(&self, list: &Value) -> Vec<Value> {
        list.as_array().into_iter().flatten().filter_map(|turn| self.turn(turn)).collect()
    }

    fn turn(&self, source: &Value) -> Option<Value> {
        let mut turn = self.filled(source);
        let keys = turn.as_object_mut()?;
        let mut must = keys.remove("must").unwrap_or_else(|| json!({}));
        let short =
            ["run", "read", "look", "write", "edit", "call"].into_iter().find_map(|key| Some((key, keys.remove(key)?)));
        let Some((key, given)) = short else { return Some(turn) };
        let (tool, arguments) = match key {
            "run" => {
                let command = self.text(source["run"].as_str()?, true);
                // Equal commands have equal lines.
                let line = format!("{}{}", self.marks[7].replace("MARKH", "RAN"), command.len());
                must["add"] = json!({ RUNS: line });
                (json!("bash"), json!({ "command": format!("echo {line} >> {RUNS}; {command}") }))
            }
            "read" | "look" => (json!("read_file"), json!({ "file_path": given })),
            "write" => (json!("write_file"), json!({ "file_path": given[0], "content": given[1] })),
            "edit" => {
                (json!("edit_file"), json!({ "file_path": given[0], "old_string": given[1], "new_string": given[2] }))
            }
            _ => (given, keys.remove("args").unwrap_or_else(|| json!({}))),
        };
        if key == "look" {
            self.known.can_call("read_file", &arguments).then_some(())?;
            must = json!({ "or_fail": true });
        }
        turn["calls"] = json!([{ "call": tool, "args": arguments, "must": must }]);
        Some(turn)
    }

    fn filled(&self, source: &Value) -> Value {
        match source {
            Value::String(text) => self.text(text, false).into(),
            Value::Array(items) => items.iter().map(|item| self.filled(item)).collect(),
            Value::Object(fields) => {
                fields.iter().map(|(key, field)| (self.text(key, false), self.filled(field))).collect()
            }
            other => other.clone(),
        }
    }

    fn text(&self, source: &str, splits_marks: bool) -> String {
        static PLACEHOLDER: LazyLock<Option<Regex>> =
            LazyLock::new(|| Regex::new(r"@\{(\d+):([^}]*)\}|@([A-Ha-h])\b").ok());
        let Some(placeholder) = PLACEHOLDER.as_ref().filter(|_| source.contains('@')) else { return source.to_owned() };
        let fill = |found: &Captures<'_>| match found.get(3).map(|letter| letter.as_str().as_bytes()[0]) {
            Some(letter) => {
                let mark = &self.marks[usize::from(letter.to_ascii_uppercase() - b'A')];
                if splits_marks && letter.is_ascii_uppercase() { mark.replace('_', "_''") } else { mark.clone() }
            }
            None => (1..=found[1].parse().unwrap_or(0))
                .map(|number: usize| found[2].replace('#', &number.to_string()))
                .collect(),
        };
        placeholder.replace_all(source, fill).into_owned()
    }
}
