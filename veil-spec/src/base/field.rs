//! Paths into JSON, such as `models[0].id`, and the `@names` that a configuration can respell.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::base::failure::{Failure, Outcome};
use crate::base::text;

/// How one target spells each assumed name.
#[derive(Clone, Debug, Default)]
pub(crate) struct Names {
    /// The configuration table that overrides them, such as `targets.dev.names`.
    pub(crate) table: String,
    pub(crate) spellings: BTreeMap<String, String>,
}

impl Names {
    /// Replaces each `@name` in a path with its spelling. Where no name is assumed, `@` is only a character.
    pub(crate) fn spell(&self, path: &str) -> Outcome<String> {
        if self.spellings.is_empty() {
            return Ok(path.to_owned());
        }
        let mut spelled = String::new();
        let mut rest = path;
        while let Some((before, name, after)) = next_name(rest) {
            let known = || self.spellings.keys().map(String::as_str);
            let spelling =
                self.spellings.get(name).ok_or_else(|| Failure::error(text::unknown("assumed name", name, known())))?;
            spelled.push_str(before);
            spelled.push_str(spelling);
            rest = after;
        }
        Ok(spelled + rest)
    }

    /// The value at a path, if it is there.
    pub(crate) fn find(&self, json: &Value, path: &str) -> Outcome<Option<Value>> {
        let spelled = self.spell(path)?;
        Ok(walk(json, &parse(&spelled).map_err(Failure::error)?))
    }

    /// The value at a path. When it is missing, the failure shows the JSON and the key to set.
    pub(crate) fn require(&self, json: &Value, path: &str) -> Outcome<Value> {
        self.find(json, path)?.ok_or_else(|| self.missing(json, path))
    }

    pub(crate) fn missing(&self, json: &Value, path: &str) -> Failure {
        let spelled = self.spell(path).unwrap_or_default();
        let message = match spelled.trim_start_matches('.') {
            "" | "[*]" => "the response is not the list that was expected".to_owned(),
            field => format!("the response has no usable field `{field}`"),
        };
        Failure::failed(message).with("response", text::clip(&json.to_string(), 600)).with("hint", self.hint(path))
    }

    /// Names the configuration keys behind a path; empty when it assumes nothing.
    pub(crate) fn hint(&self, path: &str) -> String {
        let names = std::iter::successors(next_name(path), |(_, _, after)| next_name(after));
        let keys: Vec<_> = names.map(|(_, name, _)| format!("`{name}`")).collect();
        if keys.is_empty() || self.spellings.is_empty() {
            return String::new();
        }
        format!(
            "if this server spells it differently, set {} under [{}] in veil-spec.toml",
            keys.join(" or "),
            self.table
        )
    }

    /// Respells the keys of a request body that are `@names`. A dotted spelling nests.
    pub(crate) fn spell_keys(&self, body: &Value) -> Value {
        let Value::Object(fields) = body else { return body.clone() };
        let mut spelled = Value::Object(Default::default());
        for (key, value) in fields {
            let value = self.spell_keys(value);
            let nest = |inner, key: &str| Value::Object([(key.to_owned(), inner)].into_iter().collect());
            let entry = match key.strip_prefix('@').and_then(|name| self.spellings.get(name)) {
                Some(spelling) => spelling.rsplit('.').fold(value, nest),
                None => nest(value, key),
            };
            merge(&mut spelled, entry);
        }
        spelled
    }
}

/// Splits a path at its first `@name`, which starts the path or follows a separator.
fn next_name(path: &str) -> Option<(&str, &str, &str)> {
    let starts = |(at, _): &(usize, &str)| *at == 0 || path[..*at].ends_with(['.', '/']);
    let (at, _) = path.match_indices('@').find(starts)?;
    let rest = &path[at + 1..];
    let end = rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(rest.len());
    Some((&path[..at], &rest[..end], &rest[end..]))
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Segment {
    Key(String),
    /// Counted from the end when negative.
    Index(isize),
    Every,
}

impl Segment {
    pub(crate) fn key(&self) -> Option<&str> {
        if let Self::Key(key) = self { Some(key) } else { None }
    }
}

pub(crate) fn parse(path: &str) -> Result<Vec<Segment>, String> {
    let mut segments = Vec::new();
    let mut rest = path.trim_start_matches('.');
    while !rest.is_empty() {
        let bad = || format!("the path `{path}` is not like `list[0].name`, `list[*].name` or `[\"odd.key\"]`");
        let (segment, after) = if let Some(quoted) = rest.strip_prefix("[\"") {
            let (key, after) = quoted.split_once("\"]").ok_or_else(bad)?;
            (Segment::Key(key.to_owned()), after)
        } else if let Some(inside) = rest.strip_prefix('[') {
            match inside.split_once(']').ok_or_else(bad)? {
                ("*", after) => (Segment::Every, after),
                (index, after) => (Segment::Index(index.parse().map_err(|_| bad())?), after),
            }
        } else {
            let (key, after) = rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len()));
            (Segment::Key(key.to_owned()), after)
        };
        segments.push(segment);
        rest = after.trim_start_matches('.');
    }
    Ok(segments)
}

/// `[*]` gives a list, and is missing if any item lacks the rest of the path.
pub(crate) fn walk(json: &Value, path: &[Segment]) -> Option<Value> {
    let Some((first, rest)) = path.split_first() else { return Some(json.clone()) };
    match first {
        Segment::Key(key) => walk(json.get(key)?, rest),
        Segment::Index(index) => {
            let items = json.as_array()?;
            let index = if *index < 0 { items.len().checked_add_signed(*index)? } else { index.unsigned_abs() };
            walk(items.get(index)?, rest)
        }
        Segment::Every => json.as_array()?.iter().map(|item| walk(item, rest)).collect(),
    }
}

/// Every string among the values, at any depth.
pub(crate) fn strings(json: &Value) -> Vec<&str> {
    match json {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(fields) => fields.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

/// Lays `patch` over `base`: objects merge, and anything else replaces.
pub(crate) fn merge(base: &mut Value, patch: Value) {
    match (base, patch) {
        (Value::Object(base), Value::Object(patch)) => {
            for (key, value) in patch {
                merge(base.entry(key).or_insert(Value::Null), value);
            }
        }
        (base, patch) => *base = patch,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn names() -> Names {
        let spellings = [("list", ""), ("text", "body.text")].map(|(name, spelling)| (name.into(), spelling.into()));
        Names { table: "targets.dev.names".into(), spellings: spellings.into() }
    }

    #[test]
    fn paths_reach_keys_items_and_whole_lists() {
        let json = json!([{ "body": { "text": "a" }, "x.y": 1 }, { "body": { "text": "b" } }]);
        let find = |path| names().find(&json, path).unwrap();
        assert_eq!(find("@list[*].@text"), Some(json!(["a", "b"])));
        assert_eq!(find("[-1].body.text"), Some(json!("b")));
        assert_eq!(find("[0][\"x.y\"]"), Some(json!(1)));
        assert_eq!(find("[*][\"x.y\"]"), None);
        assert_eq!(find("[-3]"), None);
    }

    #[test]
    fn a_missing_name_shows_the_response_and_the_key() {
        let shown = names().require(&json!({ "answer": 1 }), "@text").unwrap_err().to_string();
        assert!(shown.contains(r#"{"answer":1}"#) && shown.contains("set `text` under [targets.dev.names]"), "{shown}");
    }

    #[test]
    fn body_keys_are_respelled() {
        let body = names().spell_keys(&json!({ "@text": "@text", "@other": 1 }));
        assert_eq!(body, json!({ "body": { "text": "@text" }, "@other": 1 }));
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn any_path_ends_without_a_panic(path in r#"[a-c@.\[\]*"0-9é-]{0,12}"#) {
            let json = json!({ "a": [{ "b": 1 }] });
            if let Ok(Some(found)) = names().find(&json, &path) {
                prop_assert!(found.to_string().contains('1'));
            }
        }
    }
}
