//! The JSON Schema of the native format, made from its keys.

use serde_json::{Map, Value, json};

use super::keys::FILE;
use super::shape::{Key, Shape};

/// The JSON Schema of a native case file.
pub(crate) fn schema() -> Value {
    let mut definitions = Map::new();
    let mut schema = describe(&Shape::Record(&FILE), &mut definitions);
    schema["$schema"] = "https://json-schema.org/draft/2020-12/schema".into();
    schema["title"] = "A veil-spec case file".into();
    schema["$defs"] = definitions.into();
    schema.sort_all_objects();
    schema
}

fn describe(shape: &Shape, definitions: &mut Map<String, Value>) -> Value {
    match shape {
        // A bare number or `true` is read as the text that it looks like.
        Shape::Text => json!({ "type": ["string", "number", "boolean"] }),
        Shape::Flag => json!({ "type": "boolean" }),
        Shape::Whole => json!({ "type": "integer", "minimum": 0 }),
        Shape::Number => json!({ "type": "number" }),
        Shape::Anything => json!({}),
        Shape::Choice(words) => json!({ "enum": words }),
        Shape::Many(item) => {
            let item = describe(item, definitions);
            json!({ "anyOf": [item, { "type": "array", "items": item }] })
        }
        Shape::Named(value) => json!({ "type": "object", "additionalProperties": describe(value, definitions) }),
        Shape::Either(a, b) => json!({ "anyOf": [describe(a, definitions), describe(b, definitions)] }),
        Shape::Record(table) => {
            if !definitions.contains_key(table.name) {
                // Reserved first, since a matcher holds matchers.
                definitions.insert(table.name.to_owned(), Value::Null);
                let property = |Key(name, shape, about): &Key| {
                    let mut property = describe(shape, definitions);
                    property["description"] = (*about).into();
                    (*name, property)
                };
                let properties: Value = table.keys().map(property).collect();
                definitions[table.name] = json!({
                    "type": "object", "properties": properties, "required": table.required, "additionalProperties": false,
                });
            }
            json!({ "$ref": format!("#/$defs/{}", table.name) })
        }
    }
}
