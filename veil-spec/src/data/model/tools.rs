//! Portable tool names and arguments, to and from a target's own.

use std::collections::BTreeMap;

use serde_json::Value;

use super::alias::ToolAlias;
use super::{ModelCall, OfferedTool, ToolKind};

/// The portable tools and their arguments.
pub(crate) const PORTABLE_TOOLS: [(&str, &[&str]); 24] = [
    ("read_file", &["file_path"]),
    ("write_file", &["file_path", "content"]),
    ("edit_file", &["file_path", "old_string", "new_string"]),
    ("list_dir", &["path"]),
    ("glob", &["pattern", "path"]),
    ("grep", &["pattern", "path"]),
    ("bash", &["command"]),
    ("memory_write", &["content"]),
    ("memory_read", &[]),
    ("memory_search", &["query"]),
    ("todo_write", &["todos"]),
    ("todo_read", &[]),
    ("web_search", &["query"]),
    ("web_fetch", &["url"]),
    ("sleep", &["seconds"]),
    ("log_write", &["message"]),
    ("tool_search", &["query"]),
    ("task_create", &["agent", "input"]),
    ("task_status", &["taskId"]),
    ("task_respond", &["taskId", "message"]),
    ("task_subscribe", &["taskId"]),
    ("agent_spawn", &["agent", "instruction", "wait"]),
    ("agent_message", &["agent", "message"]),
    ("agent_send", &["agent", "message"]),
];

/// Common spellings, tried when a tool's schema lacks the portable one.
const SYNONYMS: [(&str, &[&str]); 6] = [
    ("command", &["cmd", "script"]),
    ("file_path", &["path", "filePath", "filename", "file"]),
    ("content", &["text", "contents", "data"]),
    ("old_string", &["oldString", "old_text", "old_str", "old"]),
    ("new_string", &["newString", "new_text", "new_str", "new"]),
    ("instruction", &["prompt", "task", "message"]),
];

/// How a target spells its tools.
#[derive(Clone, Debug, Default)]
pub(crate) struct ToolMap {
    pub(crate) aliases: BTreeMap<String, ToolAlias>,
    /// What the target puts before the name of a tool that it got over MCP.
    pub(crate) prefixes: Vec<String>,
    /// What `{workspace}` stands for in a template.
    pub(crate) workspace: String,
}

impl ToolMap {
    pub(crate) fn alias(&mut self, portable: &str) -> &mut ToolAlias {
        self.aliases.entry(portable.to_owned()).or_insert_with(|| ToolAlias::named(portable))
    }

    pub(crate) fn own_name<'a>(&'a self, portable: &'a str) -> &'a str {
        self.aliases.get(portable).map_or(portable, |alias| &alias.own)
    }

    pub(crate) fn portable_name<'a>(&'a self, own: &'a str) -> &'a str {
        if let Some((portable, _)) = self.aliases.iter().find(|(_, alias)| alias.own == own) {
            return portable;
        }
        let after_server = own.strip_prefix("mcp__").and_then(|rest| Some(rest.split_once("__")?.1));
        after_server.or_else(|| self.prefixes.iter().find_map(|prefix| own.strip_prefix(prefix))).unwrap_or(own)
    }

    pub(crate) fn to_portable(&self, name: &mut String, arguments: &mut Value) {
        *name = self.portable_name(name).to_owned();
        if let Some(alias) = self.aliases.get(name) {
            alias.to_portable(arguments, &self.workspace);
        }
    }

    /// The call as the target must receive it.
    pub(crate) fn to_own(&self, call: &ModelCall, offered: &[OfferedTool]) -> ModelCall {
        let mut own = call.clone();
        if let Some(alias) = self.aliases.get(&call.name) {
            own.name.clone_from(&alias.own);
            alias.to_own(&mut own.arguments, &self.workspace);
        }
        if let Some(tool) = offered.iter().find(|tool| tool.name == call.name) {
            own.name.clone_from(&tool.own_name);
            own.namespace.clone_from(&tool.namespace);
        }
        own.kind = offered.iter().find(|tool| tool.own_name == own.name).map_or(own.kind, |tool| tool.kind);
        // A script gives free text as the only argument.
        if let (ToolKind::Freeform, Value::Object(arguments)) = (own.kind, &own.arguments)
            && let [text @ Value::String(_)] = Vec::from_iter(arguments.values())[..]
        {
            own.arguments = text.clone();
        }
        own
    }

    /// Adds what the target requires to a scripted call, and drops what it cannot take.
    pub(crate) fn complete(&self, call: &mut ModelCall) {
        if let Some(alias) = self.aliases.get(&call.name) {
            alias.complete(&mut call.arguments);
        }
    }

    /// Works out from an offered tool's schema how its arguments are spelled.
    pub(crate) fn learn(&mut self, tool: &OfferedTool) {
        let Some(portable) = portable_arguments(&tool.name) else { return };
        let Some(properties) = tool.parameters["properties"].as_object() else { return };
        for argument in portable.iter().filter(|argument| !properties.contains_key(**argument)) {
            if self.aliases.get(&tool.name).is_some_and(|alias| alias.maps(argument)) {
                continue;
            }
            let only = properties.keys().next().filter(|_| portable.len() == 1 && properties.len() == 1);
            if let Some(own) = synonyms(argument)
                .iter()
                .copied()
                .find(|name| properties.contains_key(*name))
                .or(only.map(String::as_str))
            {
                self.alias(&tool.name).rename((*argument).to_owned(), own.to_owned());
            }
        }
    }
}

/// The arguments of a portable tool; `None` for any other tool.
pub(crate) fn portable_arguments(tool: &str) -> Option<&'static [&'static str]> {
    PORTABLE_TOOLS.iter().find(|(name, _)| *name == tool).map(|(_, arguments)| *arguments)
}

/// The common spellings of a portable argument.
fn synonyms(argument: &str) -> &'static [&'static str] {
    SYNONYMS.iter().find(|(name, _)| *name == argument).map_or(&[], |(_, synonyms)| synonyms)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_call_survives_the_round_trip_through_a_learned_spelling() {
        let mut map = ToolMap::default();
        map.alias("bash").own = "run_shell".into();
        let parameters = json!({ "properties": { "line": {} } });
        let offered =
            OfferedTool { name: "bash".into(), own_name: "run_shell".into(), parameters, ..OfferedTool::default() };
        map.learn(&offered);
        let call = ModelCall { name: "bash".into(), arguments: json!({ "command": "ls" }), ..ModelCall::default() };
        let mut own = map.to_own(&call, &[offered]);
        assert_eq!((own.name.as_str(), &own.arguments), ("run_shell", &json!({ "line": "ls" })));
        map.to_portable(&mut own.name, &mut own.arguments);
        assert_eq!(own, call);
    }

    #[test]
    fn an_mcp_tool_loses_its_prefix() {
        assert_eq!(ToolMap::default().portable_name("mcp__spec__look_up"), "look_up");
    }
}
