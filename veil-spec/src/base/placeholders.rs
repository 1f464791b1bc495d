//! Filling in `{placeholders}`.

use std::collections::BTreeMap;

use serde_json::Value;

/// Each known placeholder's value. Null means that this step has none.
#[derive(Clone)]
pub(crate) struct Placeholders<'a>(pub(crate) BTreeMap<&'a str, Value>);

impl Placeholders<'_> {
    /// `None` if a placeholder in it has no value.
    pub(crate) fn text(&self, template: &str) -> Option<String> {
        self.escaped_text(template, str::to_owned)
    }

    /// One pass, so that a prompt which has `{session}` in it stays as it is.
    pub(crate) fn escaped_text(&self, template: &str, escape: fn(&str) -> String) -> Option<String> {
        let mut filled = String::new();
        for (before, name) in pieces(template) {
            filled += before;
            let Some(name) = name else { continue };
            filled += &match self.0.get(name) {
                None => format!("{{{name}}}"),
                Some(Value::Null) => return None,
                Some(Value::String(text)) => escape(text),
                Some(other) => escape(&other.to_string()),
            };
        }
        Some(filled)
    }

    /// A text that is one placeholder takes its value's type. A key or an item with no value is left out.
    pub(crate) fn json(&self, template: &Value) -> Option<Value> {
        match template {
            Value::String(text) => match self.value_of(text) {
                Some(value) => Some(value.clone()).filter(|value| !value.is_null()),
                None => self.text(text).map(Value::from),
            },
            Value::Array(items) => Some(items.iter().filter_map(|item| self.json(item)).collect()),
            Value::Object(fields) => {
                Some(fields.iter().filter_map(|(key, value)| Some((key.clone(), self.json(value)?))).collect())
            }
            other => Some(other.clone()),
        }
    }

    fn value_of(&self, placeholder: &str) -> Option<&Value> {
        self.0.get(placeholder.strip_prefix('{')?.strip_suffix('}')?)
    }
}

/// Splits a template into plain texts, each with the name of the placeholder that follows it.
pub(crate) fn pieces(template: &str) -> impl Iterator<Item = (&str, Option<&str>)> {
    let is_name = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    template.split_inclusive('}').map(move |piece| {
        match piece.strip_suffix('}').and_then(|open| open.rsplit_once('{')) {
            // A brace after `$` is the shell's.
            Some((before, name)) if is_name(name) && !before.ends_with('$') => (before, Some(name)),
            _ => (piece, None),
        }
    })
}

/// The name of each `{word}` in a template.
pub(crate) fn names_in(template: &str) -> impl Iterator<Item = &str> {
    pieces(template).filter_map(|(_, name)| name)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn placeholders(prompt: &str) -> Placeholders<'static> {
        Placeholders([("prompt", prompt.into()), ("session", Value::Null), ("stream", true.into())].into())
    }

    #[test]
    fn values_keep_their_type_and_absent_ones_are_left_out() {
        let template = json!({ "a": "{stream}", "b": ["id {session}", 1], "c": "{session}", "d": "${prompt} {other}" });
        let filled = json!({ "a": true, "b": [1], "d": "${prompt} {other}" });
        assert_eq!(placeholders("Hi").json(&template), Some(filled));
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn a_prompt_arrives_as_it_is(prompt in r#"(\{session\}|\{prompt\}|[{}$"\\é\n]){0,8}"#) {
            let filled = placeholders(&prompt).json(&json!(["{prompt}", "<{prompt}>"]));
            prop_assert_eq!(filled, Some(json!([prompt, format!("<{prompt}>")])));
        }
    }
}
