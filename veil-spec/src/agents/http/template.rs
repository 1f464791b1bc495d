//! Filling in `{placeholders}`.

use std::collections::BTreeMap;

use serde_json::Value;

/// Each known placeholder's value. Null means that this step has none.
pub(super) struct Placeholders(pub(super) BTreeMap<&'static str, Value>);

impl Placeholders {
    /// `None` if a placeholder in it has no value.
    pub(super) fn text(&self, template: &str) -> Option<String> {
        self.escaped_text(template, str::to_owned)
    }

    /// One pass, so that a prompt which has `{session}` in it stays as it is.
    pub(super) fn escaped_text(&self, template: &str, escape: fn(&str) -> String) -> Option<String> {
        let mut filled = String::new();
        for piece in template.split_inclusive('}') {
            let (before, placeholder) = piece.split_at(piece.rfind('{').unwrap_or(0));
            filled += before;
            filled += &match self.value_of(placeholder).filter(|_| !before.ends_with('$')) {
                None => placeholder.to_owned(),
                Some(Value::Null) => return None,
                Some(Value::String(text)) => escape(text),
                Some(other) => escape(&other.to_string()),
            };
        }
        Some(filled)
    }

    /// A text that is one placeholder takes its value's type. A key or an item with no value is left out.
    pub(super) fn json(&self, template: &Value) -> Option<Value> {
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn placeholders(prompt: &str) -> Placeholders {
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
