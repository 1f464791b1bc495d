//! The keys that describe a program: its words, its side requests, and how to read what it prints.

use std::collections::BTreeMap;

use regex::Regex;
use serde::{Deserialize, Deserializer, de};
use serde_json::Value;

use crate::base::field::{self, Segment};

/// An item of `command`.
#[derive(Clone, Debug, Deserialize)]
#[serde(untagged, expecting = "each item of `command` is a text, or a list of texts that go or stay together")]
pub(crate) enum Word {
    One(String),
    Together(Vec<String>),
}

impl Word {
    pub(crate) fn words(&self) -> &[String] {
        match self {
            Self::One(word) => std::slice::from_ref(word),
            Self::Together(words) => words,
        }
    }
}

/// Where the reply is in what a program prints.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ReplyPlace {
    /// In the pattern's first group, or else all that it matches.
    Pattern(Pattern),
    /// In this field of the JSON, or of the last line of JSON that has it.
    Json(FieldPath),
}

/// The tool that an agent must be given the model's answer through.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct FinalTool {
    pub(crate) name: String,
    pub(crate) argument: String,
    /// For a shell: the command that ends the run, in which `{reply}` is the answer as one quoted word.
    pub(crate) command: Option<String>,
}

/// A request beside the conversation, and its answer under a script.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Aside {
    pub(crate) when: Pattern,
    pub(crate) say: String,
}

/// What to take from the lines of JSON that fit `when`.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct EventRule {
    /// The rule is for the JSON that the program writes to this file of its home, and not for what it prints.
    pub(crate) file: Option<String>,
    #[serde(default)]
    pub(crate) when: Condition,
    /// The rule is for each item of this list or table in a line, and its paths start at the item.
    pub(crate) each: Option<FieldPath>,
    pub(crate) reply: Option<FieldPath>,
    /// Added to the reply, which starts anew after each tool call.
    pub(crate) reply_piece: Option<FieldPath>,
    pub(crate) error: Option<FieldPath>,
    pub(crate) session: Option<FieldPath>,
    pub(crate) tool_started: Option<ToolStarted>,
    pub(crate) tool_ended: Option<ToolEnded>,
    /// The name of a tool that was refused.
    pub(crate) denied: Option<FieldPath>,
    pub(crate) usage: Option<UsagePaths>,
    pub(crate) cost: Option<FieldPath>,
}

impl EventRule {
    pub(crate) fn takes_nothing(&self) -> bool {
        let paths = [&self.reply, &self.reply_piece, &self.error, &self.session, &self.denied, &self.cost];
        paths.iter().all(|path| path.is_none())
            && self.tool_started.is_none()
            && self.tool_ended.is_none()
            && self.usage.is_none()
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ToolStarted {
    pub(crate) id: FieldPath,
    pub(crate) name: FieldPath,
    pub(crate) arguments: FieldPath,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ToolEnded {
    pub(crate) id: FieldPath,
    pub(crate) result: FieldPath,
    pub(crate) failed: Condition,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct UsagePaths {
    pub(crate) input: FieldPath,
    pub(crate) output: FieldPath,
    pub(crate) cached: Option<FieldPath>,
    /// `input` leaves the cached tokens out.
    #[serde(default)]
    pub(crate) cached_apart: bool,
    /// The figures cover the earlier turns of the conversation too.
    #[serde(default)]
    pub(crate) session_total: bool,
    /// They cover its sub-agents too.
    #[serde(default)]
    pub(crate) with_sub_agents: bool,
}

/// Field paths, and the value that each must have.
#[derive(Clone, Debug, Default)]
pub(crate) struct Condition(Vec<(FieldPath, Value)>);

impl Condition {
    pub(crate) fn holds(&self, json: &Value) -> bool {
        self.0.iter().all(|(path, wanted)| path.find(json).as_ref() == Some(wanted))
    }
}

impl<'de> Deserialize<'de> for Condition {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut fields = Vec::from_iter(BTreeMap::<String, Value>::deserialize(deserializer)?);
        let mut wanted = Vec::new();
        while let Some((path, value)) = fields.pop() {
            match value {
                // TOML makes a table of a dotted key.
                Value::Object(inner) => {
                    fields.extend(inner.into_iter().map(|(key, value)| (format!("{path}.{key}"), value)))
                }
                value => wanted.push((FieldPath::try_from(path).map_err(de::Error::custom)?, value)),
            }
        }
        Ok(Self(wanted))
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct FieldPath {
    pub(crate) text: String,
    segments: Vec<Segment>,
}

impl FieldPath {
    /// A null is no value.
    pub(crate) fn find(&self, json: &Value) -> Option<Value> {
        field::walk(json, &self.segments).filter(|value| !value.is_null())
    }

    /// As [`Self::find`], but `[*]` passes over the items that lack the rest, as a call among blocks of text does.
    pub(crate) fn find_in_some(&self, json: &Value) -> Option<Value> {
        self.find(json).or_else(|| {
            let every = self.segments.iter().position(|segment| matches!(segment, Segment::Every))?;
            let list = field::walk(json, &self.segments[..every])?;
            let found = list.as_array()?.iter().filter_map(|item| field::walk(item, &self.segments[every + 1..]));
            Some(found.collect::<Value>()).filter(|found| found.get(0).is_some())
        })
    }
}

impl TryFrom<String> for FieldPath {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Ok(Self { segments: field::parse(&text)?, text })
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Pattern(pub(crate) Regex);

impl TryFrom<String> for Pattern {
    type Error = regex::Error;

    fn try_from(text: String) -> Result<Self, regex::Error> {
        Regex::new(&text).map(Self)
    }
}
