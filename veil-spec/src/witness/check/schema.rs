//! A JSON Schema passes over any key that it does not know, so a slip in one forbids nothing.

use serde_json::Value;

const RULES: &str = "$ref $dynamicRef additionalItems additionalProperties allOf anyOf const contains dependencies \
    dependentRequired dependentSchemas else enum exclusiveMaximum exclusiveMinimum format if items maxContains maxItems \
    maxLength maxProperties maximum minContains minItems minLength minProperties minimum multipleOf not oneOf pattern \
    patternProperties prefixItems properties propertyNames required then type unevaluatedItems unevaluatedProperties \
    uniqueItems";

/// The first key that was meant as a rule, and is none.
pub(super) fn flaw(schema: &Value) -> Option<String> {
    let fields = schema.as_object()?;
    let is_rule = |key: &str| RULES.split(' ').any(|rule| rule == key);
    let has_rule = fields.keys().any(|key| is_rule(key));
    for (key, value) in fields.iter().filter(|(key, _)| !is_rule(key)) {
        let spelling = key.replace('_', "").to_lowercase();
        let is_slip = |rule: &&str| rule.len() > 4 && strsim::osa_distance(&rule.to_lowercase(), &spelling) <= 1;
        if let Some(rule) = RULES.split(' ').find(is_slip) {
            return Some(format!("a schema ignores `{key}`; did you mean `{rule}`?"));
        }
        if !has_rule && value.get("type").is_some() && key != "default" {
            return Some(format!("a schema ignores `{key}`; list a field under `properties`"));
        }
    }
    let by_name = ["properties", "$defs", "definitions"].iter().filter_map(|key| schema[key].as_object());
    let in_lists = ["allOf", "anyOf", "oneOf"].iter().filter_map(|key| schema[key].as_array());
    by_name.flat_map(|named| named.values()).chain(in_lists.flatten()).chain([&schema["items"]]).find_map(flaw)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_key_that_was_meant_as_a_rule_is_a_flaw_and_a_note_is_not() {
        let flawed = [
            json!({ "type": "object", "requird": ["a"] }),
            json!({ "properties": { "a": { "min_length": 1 } } }),
            json!({ "name": { "type": "string" } }),
        ];
        assert!(flawed.iter().all(|schema| flaw(schema).is_some()));
        let sound = json!({ "title": "T", "x-note": 1, "properties": { "item": { "nullable": true, "example": 1 } } });
        assert_eq!([flaw(&sound), flaw(&json!({})), flaw(&json!(true))], [None, None, None]);
    }
}
