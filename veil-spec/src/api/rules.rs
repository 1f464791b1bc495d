//! How a codec says that a request breaks one of its API's rules.

use std::collections::HashSet;

use serde_json::Value;

use super::blocks::{items, kind_of};
use crate::base::failure::Failure;
use crate::data::model::{Api, ProviderError};

/// Something that a provider demands of a request.
#[derive(Debug)]
pub(crate) struct Rule {
    pub(crate) name: &'static str,
    /// Where it is documented or reported. A rule with no source is left out.
    pub(crate) source: &'static str,
}

#[derive(Clone, Debug)]
pub(crate) struct Violation {
    pub(crate) rule: &'static Rule,
    /// Such as `messages[2].content`.
    pub(crate) place: String,
    /// What the provider answers.
    pub(crate) error: ProviderError,
}

pub(crate) type Checked = Result<(), Box<Violation>>;

impl Rule {
    /// `words` keep the phrases by which clients recognise the provider's own message.
    pub(super) fn broken(&'static self, place: impl Into<String>, words: impl Into<String>) -> Checked {
        self.answered_with(place, ProviderError::new(400, words))
    }

    pub(super) fn answered_with(&'static self, place: impl Into<String>, error: ProviderError) -> Checked {
        let place = place.into();
        Err(Box::new(Violation { rule: self, error: ProviderError { place: Some(place.clone()), ..error }, place }))
    }
}

impl Violation {
    pub(crate) fn to_failure(&self) -> Failure {
        Failure::failed(format!("it breaks the rule `{}` at {}", self.rule.name, self.place))
            .with(format!("answered {}", self.error.status), &self.error.message)
            .with("source", self.rule.source)
    }
}

/// Whether a content block has no type, or one that only another API knows. A type that is new to us may be right.
pub(super) fn is_foreign_block(api: Api, block: &Value) -> bool {
    const TYPES: [(Api, &[&str]); 3] = [
        (Api::OpenAiChat, &["text", "image_url"]),
        (Api::OpenAiResponses, &["input_text", "input_image", "input_file", "output_text"]),
        (Api::Anthropic, &["text", "image", "document", "tool_use", "tool_result"]),
    ];
    let kind = kind_of(block);
    let owners = || TYPES.iter().filter(|(_, types)| types.contains(&kind)).map(|(owner, _)| *owner);
    kind.is_empty() || (owners().next().is_some() && owners().all(|owner| owner != api))
}

/// Whether a URL, such as one that begins with `data:`, stands where bare base64 belongs.
pub(super) fn is_url(data: &Value) -> bool {
    data.as_str().is_some_and(|data| data.contains(':'))
}

/// Letters, digits and these marks, and no more of them than `longest`.
pub(super) fn is_name(name: &Value, marks: &str, longest: usize) -> bool {
    let name = name.as_str().unwrap_or_default();
    (1..=longest).contains(&name.len()) && name.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
}

/// The first text that came before too, with its tag.
pub(super) fn first_repeat<'a, T>(texts: impl IntoIterator<Item = (T, &'a Value)>) -> Option<(T, &'a str)> {
    let mut seen = HashSet::new();
    texts.into_iter().filter_map(|(tag, text)| Some((tag, text.as_str()?))).find(|(_, text)| !seen.insert(*text))
}

/// Applies a rule to a JSON Schema and to each schema inside it, with its place and how many objects it is in.
pub(super) fn each_schema(
    schema: &Value,
    place: &str,
    depth: usize,
    check: &mut impl FnMut(&Value, &str, usize) -> Checked,
) -> Checked {
    if !schema.is_object() {
        return Ok(());
    }
    check(schema, place, depth)?;
    for (key, depth) in [("properties", depth + 1), ("$defs", depth), ("definitions", depth)] {
        for (name, inner) in schema[key].as_object().into_iter().flatten() {
            each_schema(inner, &format!("{place}.{key}.{name}"), depth, check)?;
        }
    }
    for key in ["anyOf", "any_of", "oneOf", "allOf"] {
        for (index, inner) in items(&schema[key]).iter().enumerate() {
            each_schema(inner, &format!("{place}.{key}[{index}]"), depth, check)?;
        }
    }
    each_schema(&schema["items"], &format!("{place}.items"), depth, check)
}

/// Whether a schema allows this type.
pub(super) fn has_type(schema: &Value, kind: &str) -> bool {
    schema["type"] == kind || items(&schema["type"]).iter().any(|listed| listed == kind)
}
