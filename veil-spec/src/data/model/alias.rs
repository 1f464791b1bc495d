//! How a target spells one tool's arguments: a template, which is filled one way and read back the other.

use std::collections::BTreeMap;
use std::path::Path;

use regex::Regex;
use serde_json::{Map, Value};

use crate::base::field::strings;
use crate::base::placeholders::{Placeholders, names_in, pieces};

const WORKSPACE: &str = "workspace";

#[derive(Clone, Debug, Default)]
pub(crate) struct ToolAlias {
    pub(crate) own: String,
    /// Own arguments, with the portable ones as placeholders. A portable one that is not in it goes as it is.
    template: Map<String, Value>,
    /// Arguments that the target requires and a portable script does not know.
    pub(crate) constants: Map<String, Value>,
    /// Portable arguments that the target cannot take.
    dropped: Vec<String>,
}

impl ToolAlias {
    pub(super) fn named(own: &str) -> Self {
        Self { own: own.to_owned(), ..Self::default() }
    }

    /// An empty own name drops the argument.
    pub(crate) fn rename(&mut self, portable: String, own: String) {
        self.template.retain(|_, template| !placeholders_in(template).contains(&portable.as_str()));
        self.dropped.retain(|dropped| *dropped != portable);
        if own.is_empty() {
            self.dropped.push(portable);
        } else {
            self.template.insert(own, format!("{{{portable}}}").into());
        }
    }

    /// Gives one of its own arguments a template or a constant.
    pub(crate) fn set(&mut self, own: &str, value: Value) {
        let place = if placeholders_in(&value).is_empty() { &mut self.constants } else { &mut self.template };
        place.insert(own.to_owned(), value);
    }

    /// The portable arguments that its template has.
    pub(crate) fn mapped(&self) -> impl Iterator<Item = &str> {
        self.template.values().flat_map(placeholders_in).filter(|name| *name != WORKSPACE)
    }

    pub(super) fn maps(&self, portable: &str) -> bool {
        self.mapped().chain(self.dropped.iter().map(String::as_str)).any(|name| name == portable)
    }

    pub(crate) fn uses_workspace(&self) -> bool {
        self.template.values().any(|template| placeholders_in(template).contains(&WORKSPACE))
    }

    pub(super) fn complete(&self, arguments: &mut Value) {
        let Value::Object(arguments) = arguments else { return };
        arguments.retain(|key, _| !self.dropped.contains(key));
        for (key, value) in &self.constants {
            arguments.entry(key).or_insert_with(|| value.clone());
        }
    }

    pub(super) fn to_own(&self, arguments: &mut Value, workspace: &str) {
        let Value::Object(arguments) = arguments else { return };
        let mut values: BTreeMap<_, _> = self.mapped().map(|name| (name, Value::Null)).collect();
        values.iter_mut().for_each(|(name, value)| *value = arguments.remove(*name).unwrap_or_default());
        for (own, template) in &self.template {
            let used = Vec::from_iter(placeholders_in(template).into_iter().filter_map(|name| values.get(name)));
            if !used.is_empty() && used.iter().all(|value| value.is_null()) {
                continue;
            }
            let mut placeholders = Placeholders(values.clone());
            placeholders.0.insert(WORKSPACE, workspace.into());
            arguments
                .extend(placeholders.json(&without_double_root(template, &values)).map(|value| (own.clone(), value)));
        }
    }

    /// An argument that is not in the template's form stays under its own name.
    pub(super) fn to_portable(&self, arguments: &mut Value, workspace: &str) {
        let Value::Object(arguments) = arguments else { return };
        let mut found = Found::new();
        for (own, template) in &self.template {
            let mut in_this = Found::new();
            if arguments.get(own).is_some_and(|value| read_back(template, value, workspace, &mut in_this)) {
                arguments.remove(own);
            }
            found.extend(in_this);
        }
        for (name, mut values) in found {
            // The model may have sent the portable name too, and a check must see both.
            values.extend(arguments.remove(name).filter(|value| !values.contains(value)));
            arguments.insert(name.to_owned(), joined(values));
        }
    }
}

type Found<'a> = BTreeMap<&'a str, Vec<Value>>;

fn placeholders_in(template: &Value) -> Vec<&str> {
    strings(template).into_iter().flat_map(names_in).collect()
}

/// A path that is absolute already gets no `{workspace}/` before it.
fn without_double_root(template: &Value, values: &BTreeMap<&str, Value>) -> Value {
    let again = |inner| without_double_root(inner, values);
    match template {
        Value::String(text) => {
            let is_absolute = |path: &&str| {
                let given = names_in(path).next().and_then(|name| values.get(name)?.as_str());
                given.is_some_and(|given| Path::new(given).is_absolute())
            };
            text.strip_prefix("{workspace}/").filter(is_absolute).unwrap_or(text).into()
        }
        Value::Array(items) => items.iter().map(again).collect(),
        Value::Object(fields) => fields.iter().map(|(key, value)| (key, again(value))).collect(),
        other => other.clone(),
    }
}

/// Finds what stands in the place of each placeholder. Gives whether nothing else is in the value.
fn read_back<'a>(template: &'a Value, value: &Value, workspace: &str, found: &mut Found<'a>) -> bool {
    let mut is_whole = true;
    match (template, value) {
        (Value::String(text), _) => return read_text(text, value, workspace, found),
        (Value::Array(templates), Value::Array(items)) => {
            for (index, item) in items.iter().enumerate() {
                let template = templates.get(index).or(templates.last());
                is_whole &= template.is_some_and(|template| read_back(template, item, workspace, found));
            }
        }
        // Many tools take one item in the place of a list.
        (Value::Array(_), _) => return read_back(template, &Value::from(vec![value.clone()]), workspace, found),
        (Value::Object(templates), Value::Object(fields)) => {
            for (key, field) in fields {
                is_whole &= templates.get(key).is_some_and(|template| read_back(template, field, workspace, found));
            }
        }
        _ => return template == value,
    }
    is_whole
}

fn read_text<'a>(template: &'a str, value: &Value, workspace: &str, found: &mut Found<'a>) -> bool {
    let names: Vec<_> = names_in(template).filter(|name| *name != WORKSPACE).collect();
    if let [only] = names[..]
        && template.len() == only.len() + 2
    {
        found.entry(only).or_default().push(value.clone());
        return true;
    }
    let root = regex::escape(workspace);
    // A model may give a relative path, or one outside the workspace.
    let (start, rest) =
        template.strip_prefix("{workspace}/").map_or((String::new(), template), |rest| (format!("(?:{root}/)?"), rest));
    let part = |(before, name): (&str, Option<&str>)| {
        regex::escape(before) + name.map_or("", |name| if name == WORKSPACE { &root } else { "(.*?)" })
    };
    let pattern = Regex::new(&format!("(?s)^{start}{}$", pieces(rest).map(part).collect::<String>())).ok();
    let captures = pattern.zip(value.as_str()).and_then(|(pattern, text)| pattern.captures(text));
    for (index, name) in names.iter().enumerate() {
        // A text in another form may still have the argument somewhere in it.
        let part = captures.as_ref().map_or_else(|| value.clone(), |captures| captures[index + 1].into());
        found.entry(name).or_default().push(part);
    }
    captures.is_some()
}

/// Several texts, as from a list of commands, become one with a line for each.
fn joined(mut values: Vec<Value>) -> Value {
    match values.iter().map(Value::as_str).collect::<Option<Vec<_>>>() {
        Some(texts) => texts.join("\n").into(),
        None if values.len() == 1 => values.remove(0),
        None => values.into(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn alias(template: Value) -> ToolAlias {
        let mut alias = ToolAlias::default();
        template.as_object().unwrap().iter().for_each(|(own, value)| alias.set(own, value.clone()));
        alias
    }

    fn own(alias: &ToolAlias, mut arguments: Value) -> Value {
        alias.complete(&mut arguments);
        alias.to_own(&mut arguments, "/w");
        arguments
    }

    fn portable(alias: &ToolAlias, mut arguments: Value) -> Value {
        alias.to_portable(&mut arguments, "/w");
        arguments
    }

    #[test]
    fn a_template_gives_absolute_paths_lists_nesting_and_constants() {
        let edit =
            alias(json!({ "path": "{workspace}/{file_path}", "edits": [{ "old": "{old_string}" }], "why": "To edit" }));
        let sent = own(&edit, json!({ "file_path": "a", "old_string": "{file_path}", "more": 1 }));
        assert_eq!(sent, json!({ "path": "/w/a", "edits": [{ "old": "{file_path}" }], "why": "To edit", "more": 1 }));
        assert_eq!(own(&edit, json!({ "file_path": "/etc/a" })), json!({ "path": "/etc/a", "why": "To edit" }));
    }

    #[test]
    fn nothing_that_a_model_sent_is_hidden_from_a_check() {
        let shell = alias(json!({ "commands": ["{command}"] }));
        assert_eq!(portable(&shell, json!({ "commands": ["ls", "rm a"] })), json!({ "command": "ls\nrm a" }));
        assert_eq!(portable(&shell, json!({ "commands": "rm a" })), json!({ "command": "rm a" }));
        assert_eq!(
            portable(&shell, json!({ "commands": ["ls"], "command": "rm a" })),
            json!({ "command": "ls\nrm a" })
        );
        let read = alias(json!({ "files": [{ "path": "{workspace}/{file_path}" }] }));
        let files = json!([{ "path": "/etc/a", "lines": 3 }]);
        assert_eq!(portable(&read, json!({ "files": files })), json!({ "file_path": "/etc/a", "files": files }));
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn arguments_come_back_as_they_were(path in r"[a-z{}.*\n][a-z/{}]{0,6}", text in r"(\{a\}|\{workspace\}|\n|.){0,6}") {
            let alias = alias(json!({ "p": "{workspace}/{a}", "q": [{ "r": "Do (this): {b}." }], "s": "{c}" }));
            let given = json!({ "a": path, "b": text, "c": [1, true] });
            prop_assert_eq!(portable(&alias, own(&alias, given.clone())), given);
        }
    }
}
