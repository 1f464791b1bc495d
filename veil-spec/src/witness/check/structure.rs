//! Checks on how a reply is built: its headings, or its JSON.

use serde_json::Value;

use super::{Check, listed, proves_nothing, require};
use crate::base::failure::{Failure, Outcome};
use crate::base::markdown::{self, Kind};
use crate::base::text::{quote, quote_up_to};

#[track_caller]
pub(crate) fn section(name: String) -> Check {
    Check::new(format!("the reply has the heading {}", quote(&name)), 2, move |evidence| {
        let wanted = title(&name);
        if wanted.is_empty() {
            return Err(proves_nothing("the heading has no word in it"));
        }
        let mut headings = markdown::lines(&evidence.settled()?.run()?.trace.reply);
        headings.retain(|line| matches!(line.kind, Kind::Heading(_)));
        // "Findings (3)" and "Summary: all is well" have the titles before the bracket and the colon.
        let is_meant = |text: &str| [text, text.split([':', '(']).next().unwrap_or(text)].map(title).contains(&wanted);
        require(headings.iter().any(|line| is_meant(line.text)), || {
            listed(headings.iter().map(|line| quote(line.text)), ", ", "no heading")
        })
    })
}

/// A heading's words, without its number, its marks or its letter case.
fn title(heading: &str) -> Vec<String> {
    let words = heading.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase);
    let words: Vec<_> = words.collect();
    let first = words.iter().position(|word| !word.bytes().all(|byte| byte.is_ascii_digit()));
    words[first.unwrap_or(0)..].to_vec()
}

/// The error says why the schema cannot be used.
#[track_caller]
pub(crate) fn json(schema: &Value) -> Result<Check, String> {
    let mistakes = compile(schema)?;
    // To a schema, what is no record has all the fields that are required.
    let is_for_records = schema.get("type").is_none() && schema.get("required").is_some();
    let flaw = super::schema::flaw(schema);
    Ok(Check::new("the reply is JSON that fits the schema", 2, move |evidence| {
        flaw.as_ref().map_or(Ok(()), |why| Err(proves_nothing(why)))?;
        let values = values_in(&evidence.settled()?.run()?.trace.reply)?;
        require(!is_for_records || values.iter().all(Value::is_object), || "JSON that is not a record".to_owned())?;
        let mistakes: Vec<_> = values.iter().flat_map(&mistakes).collect();
        require(mistakes.is_empty(), || listed(&mistakes, "\n", ""))
    }))
}

/// The whole reply, else what is in each of its JSON fences.
fn values_in(reply: &str) -> Outcome<Vec<Value>> {
    let not_json = |cause| Failure::received(quote_up_to(reply, 300)).with("not JSON", format!("{cause}"));
    let cause = match serde_json::from_str(reply) {
        Ok(whole) => return Ok(vec![whole]),
        Err(cause) => cause,
    };
    let mut blocks = markdown::fenced(reply);
    blocks.retain(|(language, content)| {
        language.eq_ignore_ascii_case("json") || (language.is_empty() && content.trim_start().starts_with(['{', '[']))
    });
    if blocks.is_empty() {
        return Err(not_json(cause));
    }
    blocks.iter().map(|(_, content)| serde_json::from_str(content).map_err(not_json)).collect()
}

#[cfg(feature = "json-schema")]
fn compile(schema: &Value) -> Result<impl Fn(&Value) -> Vec<String> + Send + Sync + use<>, String> {
    let options = jsonschema::options().should_validate_formats(true);
    let validator = options.build(schema).map_err(|cause| format!("the schema cannot be used: {cause}"))?;
    Ok(move |value: &Value| {
        let mistakes = validator.iter_errors(value).take(100);
        mistakes
            .map(|cause| format!("at ${}: {}", cause.instance_path(), crate::base::text::clip(&cause.to_string(), 300)))
            .collect()
    })
}

#[cfg(not(feature = "json-schema"))]
fn compile(_: &Value) -> Result<fn(&Value) -> Vec<String>, String> {
    Err(crate::base::feature::missing("a JSON Schema", "json-schema"))
}
