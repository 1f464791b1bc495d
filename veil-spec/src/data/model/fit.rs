//! Whether a scripted call, once it is mapped, fits the schema that the agent offered.

use serde_json::{Map, Value};

use super::{ModelCall, OfferedTool, ToolKind, ToolMap, portable_arguments};
use crate::base::failure::{Failure, Outcome};
use crate::base::text::clip;

impl ToolMap {
    /// Fails where the mapping is to blame. What a script gets wrong by itself may be on purpose, so only the
    /// portable arguments that it gave are held to the schema, and not their values.
    pub(crate) fn ensure_fit(&self, call: &ModelCall, offered: &[OfferedTool]) -> Outcome {
        let tool = offered.iter().find(|tool| tool.name == call.name && tool.kind != ToolKind::Freeform);
        let (Some(tool), Some(portable), Some(given)) =
            (tool, portable_arguments(&call.name), call.arguments.as_object())
        else {
            return Ok(());
        };
        let is_portable = |key: &&String| portable.contains(&key.as_str());
        let mapped: Vec<_> = given.keys().filter(is_portable).map(String::as_str).collect();
        if mapped.is_empty() {
            return Ok(());
        }
        let with = |names: &[&str]| {
            let arguments = names.iter().map(|name| (*name, sample(name))).collect();
            let mut sampled = ModelCall { arguments, ..call.clone() };
            self.complete(&mut sampled);
            self.to_own(&sampled, offered).arguments
        };
        // A required argument is missing through the mapping's fault only if no portable one would bring it.
        let lacking = (mapped.len() == given.len()).then(|| lacking(&with(portable), &tool.parameters, "")).flatten();
        let Some(misfit) = stray(&with(&mapped), &tool.parameters, "").or(lacking) else { return Ok(()) };
        let hint = format!(
            "set `templates.{}` on the target: the tool's own arguments, with {} in their places. `doctor` suggests one",
            call.name,
            portable.iter().map(|name| format!("{{{name}}}")).collect::<Vec<_>>().join(", ")
        );
        Err(Failure::error(format!(
            "the script's call of {} does not fit the tool {}: {misfit}",
            call.name, tool.own_name
        ))
        .with("its schema", clip(&without_prose(&tool.parameters).to_string(), 600))
        .with("hint", hint))
    }
}

impl ModelCall {
    /// What looks like a slip of the pen: a name that is nearly a tool's, or an argument in the place of a required one.
    pub(crate) fn slip(&self, offered: &[OfferedTool]) -> Option<String> {
        let Some(tool) = offered.iter().find(|tool| tool.name == self.name) else {
            let near = offered.iter().find(|tool| strsim::osa_distance(&tool.name, &self.name) == 1)?;
            return Some(format!("the agent offers only {}", near.name));
        };
        // A portable call is not in the form of the schema.
        let properties =
            tool.parameters["properties"].as_object().filter(|_| portable_arguments(&self.name).is_none())?;
        let unknown = self.arguments.as_object()?.keys().find(|key| !properties.contains_key(*key))?;
        Some(format!("{}, and has no `{unknown}`", lacking(&self.arguments, &tool.parameters, "")?))
    }
}

/// Stands for a value of the script's. One that need not be a text stands as `true`, which fits any type here.
fn sample(argument: &str) -> Value {
    match argument {
        "todos" | "seconds" | "wait" | "input" => Value::Bool(true),
        _ => "sample".into(),
    }
}

/// The first part of a value that the schema has no place for.
fn stray(value: &Value, schema: &Value, path: &str) -> Option<String> {
    let kind = match value {
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
        _ => return None,
    };
    let choices = schema["anyOf"].as_array().or(schema["oneOf"].as_array());
    if let Some(choices) = choices.filter(|choices| !choices.is_empty()) {
        return choices.iter().map(|choice| stray(value, choice, path)).collect::<Option<Vec<_>>>()?.into_iter().next();
    }
    let types = schema["type"].as_array().map_or(std::slice::from_ref(&schema["type"]), Vec::as_slice);
    let types: Vec<_> = types.iter().filter_map(Value::as_str).map(str::to_lowercase).collect();
    if !types.is_empty() && types.iter().all(|known| known != kind) {
        return Some(format!("`{path}` must be of the type {}", types.join(" or ")));
    }
    match value {
        Value::Array(items) => items.iter().find_map(|item| stray(item, &schema["items"], &format!("{path}[0]"))),
        Value::Object(fields) => {
            let properties = schema["properties"].as_object().filter(|properties| !properties.is_empty())?;
            // One more than the tool needs does no harm, unless the schema says so.
            let takes_more =
                schema["additionalProperties"] != false && properties.keys().all(|key| fields.contains_key(key));
            fields.iter().find_map(|(key, field)| match properties.get(key) {
                Some(inner) => stray(field, inner, &below(path, key)),
                None if takes_more => None,
                None => Some(format!("it has no argument `{}`", below(path, key))),
            })
        }
        _ => None,
    }
}

/// The first field that the schema requires and the value lacks.
fn lacking(value: &Value, schema: &Value, path: &str) -> Option<String> {
    match value {
        Value::Array(items) => items.iter().find_map(|item| lacking(item, &schema["items"], &format!("{path}[0]"))),
        Value::Object(fields) => {
            let required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
            let mut missing =
                required.filter(|key| !fields.contains_key(*key) && !is_optional(&schema["properties"][*key]));
            let inside =
                || fields.iter().find_map(|(key, field)| lacking(field, &schema["properties"][key], &below(path, key)));
            missing.next().map(|key| format!("it requires `{}`", below(path, key))).or_else(inside)
        }
        _ => None,
    }
}

/// A strict schema lists every argument as required, and shows the optional ones by a default or a null.
fn is_optional(schema: &Value) -> bool {
    let is_null = |kind: &Value| *kind == "null" || kind["type"] == "null";
    schema.get("default").is_some()
        || ["type", "anyOf"].iter().filter_map(|key| schema[key].as_array()).flatten().any(is_null)
}

fn below(path: &str, key: &str) -> String {
    if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") }
}

fn without_prose(schema: &Value) -> Value {
    let Value::Object(fields) = schema else { return schema.clone() };
    let is_prose = |key: &str, value: &Value| ["description", "title", "$schema"].contains(&key) && value.is_string();
    let kept = fields.iter().filter(|(key, value)| !is_prose(key, value));
    kept.map(|(key, value)| (key.clone(), without_prose(value))).collect::<Map<_, _>>().into()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn misfit(map: &ToolMap, name: &str, arguments: Value, parameters: &Value) -> Option<String> {
        let offered = OfferedTool {
            name: "edit_file".into(),
            own_name: "edit".into(),
            parameters: parameters.clone(),
            ..OfferedTool::default()
        };
        let call = ModelCall { name: name.into(), arguments, ..ModelCall::default() };
        map.ensure_fit(&call, &[offered]).err().map(|failure| failure.message.split(": ").nth(1).unwrap().to_owned())
    }

    #[test]
    fn a_tool_that_has_all_it_needs_takes_more_unless_its_schema_is_closed() {
        let mut schema = json!({ "type": "object", "properties": { "file_path": { "type": "string" } } });
        let arguments = json!({ "file_path": "a", "old_string": "b" });
        assert_eq!(misfit(&ToolMap::default(), "edit_file", arguments.clone(), &schema), None);
        schema["additionalProperties"] = false.into();
        assert_eq!(
            misfit(&ToolMap::default(), "edit_file", arguments, &schema).unwrap(),
            "it has no argument `old_string`"
        );
    }

    #[test]
    fn a_mapped_call_must_fit_and_a_wrong_one_goes_as_written() {
        let text = json!({ "type": "string" });
        let item = json!({ "type": "object", "properties": { "old": text, "new": text }, "required": ["old", "new"] });
        let schema = json!({
            "properties": { "file_path": text, "edits": { "type": "array", "items": item }, "why": text },
            "required": ["file_path", "edits", "why"],
        });
        let whole = || json!({ "file_path": "a", "old_string": "b", "new_string": "c" });
        let mut map = ToolMap::default();
        assert!(misfit(&map, "edit_file", whole(), &schema).unwrap().starts_with("it has no argument"));
        map.alias("edit_file").set("edits", json!({ "old": "{old_string}", "new": "{new_string}" }));
        assert_eq!(misfit(&map, "edit_file", whole(), &schema).unwrap(), "`edits` must be of the type array");
        map.alias("edit_file").set("edits", json!([{ "old": "{old_string}", "new": "{new_string}" }]));
        assert_eq!(misfit(&map, "edit_file", whole(), &schema).unwrap(), "it requires `why`");
        assert_eq!(misfit(&map, "edit_file", json!({ "nonsense": 1 }), &schema), None);
        assert_eq!(misfit(&map, "write_file", whole(), &schema), None);
        map.alias("edit_file").set("why", json!("To edit"));
        for arguments in [whole(), json!({}), json!({ "file_path": 7 }), json!({ "old_string": "b", "extra": 1 })] {
            assert_eq!(misfit(&map, "edit_file", arguments, &schema), None);
        }
    }
}
