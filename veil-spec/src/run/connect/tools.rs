//! Guessing, from names and schemas, which of an agent's tools are the portable ones, and how to call them.

use serde_json::{Map, Value, json};

use crate::data::model::{OfferedTool, ToolKind, portable_arguments};

/// The tools that are harmless to try, with the words by which each is known, the likeliest first.
const NAMES: [(&str, &[&str]); 4] = [
    ("bash", &["bash", "shell", "terminal", "command", "commands", "cmd", "sh", "exec", "execute", "run"]),
    ("read_file", &["read", "view", "cat", "open", "load", "get", "show"]),
    ("write_file", &["write", "create", "save", "put"]),
    ("edit_file", &["edit", "replace", "editor", "patch", "modify", "update"]),
];

/// Tried in this order, since `old_text` and `file_text` have the words of later ones too.
const ARGUMENTS: [(&str, &[&str]); 5] = [
    ("old_string", &["old", "search", "find", "before", "original"]),
    ("new_string", &["new", "replace", "replacement", "after"]),
    ("content", &["content", "contents", "text", "data", "body"]),
    ("file_path", &["path", "paths", "file", "files", "filename", "filepath"]),
    ("command", &["command", "commands", "cmd", "script", "line"]),
];

/// How a portable tool might be called on this agent.
#[derive(Clone)]
pub(super) struct Guess {
    pub(super) portable: &'static str,
    pub(super) own: String,
    /// Without the arguments that go as they are.
    pub(super) template: Map<String, Value>,
}

pub(super) fn guesses(offered: &[OfferedTool]) -> Vec<Guess> {
    let guess = |(portable, words): (&'static str, &[&str])| {
        let known = offered.iter().filter(|tool| tool.name == portable);
        let is_free = |tool: &&OfferedTool| portable_arguments(&tool.name).is_none() && tool.kind == ToolKind::Function;
        let named = |word: &&str| {
            let word = word.to_string();
            offered.iter().filter(is_free).filter(move |tool| words_of(&tool.own_name).contains(&word))
        };
        let mut candidates = known.chain(words.iter().flat_map(named));
        candidates.find_map(|tool| {
            Some(Guess { portable, own: tool.own_name.clone(), template: template(portable, &tool.parameters)? })
        })
    };
    NAMES.into_iter().filter_map(guess).collect()
}

impl Guess {
    /// The same, for a tool that takes no relative path.
    pub(super) fn with_absolute_path(&self) -> Option<Self> {
        portable_arguments(self.portable)?.contains(&"file_path").then_some(())?;
        let text = Value::from(self.template.clone()).to_string();
        let mut template: Map<_, _> =
            serde_json::from_str(&text.replace("{file_path}", "{workspace}/{file_path}")).ok()?;
        if !text.contains("{file_path}") {
            template.insert("file_path".to_owned(), "{workspace}/{file_path}".into());
        }
        Some(Self { template, ..self.clone() })
    }
}

/// `None` unless the schema has a place for each of the portable arguments.
fn template(portable: &str, schema: &Value) -> Option<Map<String, Value>> {
    let mut unplaced = portable_arguments(portable)?.to_vec();
    let Value::Object(mut template) = place(schema, "", &mut unplaced)? else { return None };
    template.retain(|own, value| *value != format!("{{{own}}}"));
    unplaced.is_empty().then_some(template)
}

/// A value for this part of a schema, if one of the unplaced arguments belongs in it.
fn place(schema: &Value, name: &str, unplaced: &mut Vec<&str>) -> Option<Value> {
    if let Some(choices) = schema["anyOf"].as_array().or(schema["oneOf"].as_array()) {
        return choices.iter().find_map(|choice| place(choice, name, unplaced));
    }
    if let Some(properties) = schema["properties"].as_object() {
        let is_required =
            |key: &String| schema["required"].as_array().is_some_and(|required| required.contains(&json!(key)));
        let mut properties = Vec::from_iter(properties);
        properties.sort_by_key(|(key, _)| (!is_required(key), *key));
        let mut fields: Map<_, _> =
            properties.iter().filter_map(|(key, inner)| Some(((*key).clone(), place(inner, key, unplaced)?))).collect();
        if fields.is_empty() {
            return None;
        }
        for (key, inner) in properties.into_iter().filter(|(key, _)| is_required(key)) {
            fields.entry(key).or_insert_with(|| constant(inner));
        }
        return Some(fields.into());
    }
    if schema["items"].is_object() {
        return place(&schema["items"], name, unplaced).map(|item| json!([item]));
    }
    let words = words_of(name);
    let fits = |(argument, known): &(&str, &[&str])| {
        unplaced.contains(argument) && words.iter().any(|word| known.contains(&word.as_str()))
    };
    let (argument, _) = ARGUMENTS.into_iter().find(fits).filter(|_| takes_any_text(schema))?;
    unplaced.retain(|other| *other != argument);
    Some(format!("{{{argument}}}").into())
}

/// The argument of a tool that takes a text, and a value for each other one that it requires.
pub(super) fn text_argument(schema: &Value) -> Option<(String, Map<String, Value>)> {
    let properties = schema["properties"].as_object()?;
    let required = Vec::from_iter(schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str));
    let mut names = required.iter().copied().chain(properties.keys().map(String::as_str));
    let text = names.find(|name| takes_any_text(&schema["properties"][name]))?;
    let others = required.iter().filter(|name| **name != text);
    Some((text.to_owned(), others.map(|name| (name.to_string(), constant(&schema["properties"][name]))).collect()))
}

fn takes_any_text(schema: &Value) -> bool {
    ["", "string"].contains(&type_of(schema).as_str()) && schema["enum"].is_null()
}

/// A value for a required argument that no script gives.
fn constant(schema: &Value) -> Value {
    let stated = [&schema["default"], &schema["const"], &schema["enum"][0]].into_iter().find(|value| !value.is_null());
    stated.cloned().unwrap_or_else(|| match type_of(schema).as_str() {
        "boolean" => false.into(),
        "integer" | "number" => {
            schema["minimum"].as_u64().unwrap_or(0).max(schema["maximum"].as_u64().unwrap_or(60).min(60)).into()
        }
        "array" => json!([]),
        "object" => json!({}),
        _ => "A step of the task".into(),
    })
}

fn type_of(schema: &Value) -> String {
    schema["type"].as_str().or(schema["type"][0].as_str()).unwrap_or_default().to_lowercase()
}

/// The words of a name in snake case or camel case.
pub(super) fn words_of(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (letter, before) in name.chars().zip(std::iter::once(' ').chain(name.chars())) {
        spaced.extend((letter.is_uppercase() && before.is_lowercase()).then_some(' '));
        spaced.extend(letter.to_lowercase());
    }
    spaced.split(|c: char| !c.is_alphanumeric()).map(str::to_owned).collect()
}
