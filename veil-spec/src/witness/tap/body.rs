//! The body of a request for the model's next turn. An agent sends the same tools with each request, and they are
//! often most of it, so each list of tools is read only once.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;
use serde_json::value::RawValue;

use super::State;
use super::tokens::counted_bytes;
use crate::api::rules::Checked;
use crate::api::{About, codec};
use crate::data::model::{Api, OfferedTool, Wire};

pub(super) struct Body<'a> {
    api: Api,
    /// Each field as the JSON text that was sent.
    sent: BTreeMap<String, &'a RawValue>,
    /// The text of each entry of the conversation, if that is a list.
    entries: Option<Vec<&'a str>>,
    pub(super) without_tools: Value,
}

/// What one list of tools comes to.
pub(super) struct Toolset {
    pub(super) tools: Arc<Vec<OfferedTool>>,
    pub(super) checked: Checked,
    pub(super) counted_bytes: u64,
}

/// Each list so far, by its API and by the address of the stored text of each of its fields.
pub(super) type Toolsets = std::collections::HashMap<(Api, Vec<(&'static str, usize)>), Arc<Toolset>>;

impl<'a> Body<'a> {
    pub(super) fn read(api: Api, bytes: &'a [u8]) -> Result<Self, String> {
        let About { tools_keys, entries_key, .. } = *codec(api).about();
        let sent: BTreeMap<String, &RawValue> = serde_json::from_slice(bytes).map_err(|error| error.to_string())?;
        let list = sent.get(entries_key).and_then(|raw| raw.get().strip_prefix('['));
        let list = list.map(items_of).transpose().map_err(|error| format!("in `{entries_key}`: {error}"))?;
        let mut without_tools =
            parse(&sent, |key| !tools_keys.contains(&key) && (key != entries_key || list.is_none()))?;
        let entries = list.map(|(texts, values)| {
            without_tools[entries_key] = Value::Array(values);
            texts
        });
        Ok(Self { api, sent, entries, without_tools })
    }
}

/// Each item as its text and as its value, from one reading of a valid JSON list after its `[`.
fn items_of(mut rest: &str) -> serde_json::Result<(Vec<&str>, Vec<Value>)> {
    let (mut texts, mut values) = (Vec::new(), Vec::new());
    loop {
        rest = rest.trim_start_matches([',', ' ', '\t', '\r', '\n']);
        if rest.starts_with(']') {
            return Ok((texts, values));
        }
        let mut reader = serde_json::Deserializer::from_str(rest).into_iter();
        let Some(value) = reader.next() else { return Ok((texts, values)) };
        values.push(value?);
        let (text, after) = rest.split_at(reader.byte_offset());
        texts.push(text);
        rest = after;
    }
}

fn parse(sent: &BTreeMap<String, &RawValue>, is_wanted: impl Fn(&str) -> bool) -> Result<Value, String> {
    let field = |(key, raw): (&String, &&RawValue)| {
        let value: Value = serde_json::from_str(raw.get()).map_err(|error| format!("in `{key}`: {error}"))?;
        Ok((key.clone(), value))
    };
    sent.iter().filter(|(key, _)| is_wanted(key)).map(field).collect()
}

impl State {
    /// Stores the large parts of a body. `restored` is its conversation with what the server holds.
    pub(super) fn store_wire(&mut self, body: &Body<'_>, restored: Option<&[Value]>) -> Wire {
        let about = codec(body.api).about();
        let list = body.entries.as_ref();
        let keys = about.tools_keys.iter().chain(about.system_keys).chain(list.is_none().then_some(&about.entries_key));
        let parts = keys.filter_map(|key| Some((*key, self.store.text(body.sent.get(*key)?.get())))).collect();
        let entries = self.store.entries(list.into_iter().flatten());
        let context =
            restored.map_or_else(|| entries.clone(), |whole| self.store.entries(whole.iter().map(Value::to_string)));
        Wire { parts, entries_key: list.map(|_| about.entries_key), entries, context }
    }

    pub(super) fn toolset(&mut self, body: &Body<'_>, wire: &Wire) -> Result<Arc<Toolset>, String> {
        let codec = codec(body.api);
        let is_of_tools = |key: &str| codec.about().tools_keys.contains(&key);
        let texts = wire.parts.iter().filter(|(key, _)| is_of_tools(key));
        let identity = (body.api, texts.map(|(key, text)| (*key, Arc::as_ptr(text).addr())).collect());
        if let Some(known) = self.toolsets.get(&identity) {
            return Ok(known.clone());
        }
        let fields = parse(&body.sent, is_of_tools)?;
        let toolset = Arc::new(Toolset {
            tools: self.store_tools(&[], codec.read_tools(&fields)),
            checked: codec.check_tools(&fields),
            counted_bytes: counted_bytes(&fields),
        });
        self.toolsets.insert(identity, toolset.clone());
        Ok(toolset)
    }

    /// One list of both. The new tools get their portable names, which the known ones have.
    pub(super) fn store_tools(&mut self, known: &[OfferedTool], mut new: Vec<OfferedTool>) -> Arc<Vec<OfferedTool>> {
        for tool in &mut new {
            tool.name = self.tool_map.portable_name(&tool.own_name).to_owned();
            self.tool_map.learn(tool);
        }
        self.store.tools(known.iter().cloned().chain(new).collect())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_entry_is_kept_as_it_was_sent() {
        let read = |messages: &str| {
            let sent = format!(r#"{{"messages": {messages}, "tools": [], "model": "m"}}"#);
            let body = Body::read(Api::OpenAiChat, sent.as_bytes()).unwrap();
            assert_eq!(body.without_tools, json!({ "messages": messages.parse::<Value>().unwrap(), "model": "m" }));
            body.entries.map(|entries| entries.join("|"))
        };
        assert_eq!(read("[ {\"a\": \"],\"} ,\r\n1.0,null,[ ],2]").unwrap(), "{\"a\": \"],\"}|1.0|null|[ ]|2");
        assert_eq!([read("[ ]"), read("\"[text]\"")], [Some(String::new()), None]);
    }
}
