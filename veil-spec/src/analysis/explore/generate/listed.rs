//! A call of a tool that the user has listed, of which nothing is known but its schema.

use serde_json::{Value, json};

use super::catalogue::Variation;

const DEEPEST: usize = 4;

pub(super) fn variation(tool: &str, schema: &Value) -> Variation {
    let turn = json!({ "call": tool, "args": sample(schema, 0), "must": { "or_fail": true, "or_stop": true } });
    Variation {
        name: format!("listed/{tool}"),
        source: json!({ "when": format!("the model calls {tool}"), "turns": [turn] }),
    }
}

/// The least that fits the schema.
fn sample(schema: &Value, depth: usize) -> Value {
    let first_of = |key: &str| schema[key].get(0);
    if let Some(given) = schema.get("const").or_else(|| first_of("enum")).or_else(|| first_of("examples")) {
        return given.clone();
    } else if let Some(choice) = first_of("anyOf").or_else(|| first_of("oneOf")).filter(|_| depth < DEEPEST) {
        return sample(choice, depth + 1);
    }
    match first_of("type").unwrap_or(&schema["type"]).as_str().unwrap_or_default().to_lowercase().as_str() {
        "integer" | "number" => schema.get("minimum").cloned().unwrap_or_else(|| 1.into()),
        "boolean" => false.into(),
        "array" => Vec::from_iter((depth < DEEPEST).then(|| sample(&schema["items"], depth + 1))).into(),
        kind if kind == "object" || depth == 0 => {
            let required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
            required
                .filter(|_| depth < DEEPEST)
                .map(|name| (name, sample(&schema["properties"][name], depth + 1)))
                .collect()
        }
        _ => "@A".into(),
    }
}
