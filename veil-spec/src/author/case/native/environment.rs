//! `env`, `stubs` and `supply`: what a case puts around its agent.

use super::keys::{STUB_ANSWER, STUB_FAULTS, SUPPLIED_ANSWER, SUPPLIED_TOOL};
use super::seconds;
use crate::author::case::reader::{Item, Record};
use crate::engine::step::environment::{ServeStub, SetVariable};
use crate::engine::step::{Action, StepData};
use crate::engine::stubs::{Answer, Content, Pattern, Rule};
use crate::target::SuppliedTool;

pub(super) fn steps(record: &Record<'_>) -> Vec<StepData> {
    let entries = |key| record.entries(key).into_iter();
    let set = |entry: Item<'_>| {
        let variable = SetVariable { name: entry.key.to_owned(), value: entry.text()? };
        Some(StepData::new(Action::own(variable), entry.place()))
    };
    let serve = |entry: Item<'_>| {
        let rules = entry.list().into_iter().filter_map(rule).collect();
        StepData::new(Action::own(ServeStub { variable: entry.key.to_owned(), rules }), entry.place())
    };
    entries("env").filter_map(set).chain(entries("stubs").map(serve)).collect()
}

fn rule(item: Item<'_>) -> Option<Rule> {
    let fields = item.record(STUB_ANSWER.names())?;
    let status = fields.read("status", |status| status.whole(200..=599)).unwrap_or(200) as u16;
    let content = match (fields.get("json"), fields.get("body"), fields.get("fault")) {
        (Some(json), None, None) => Content::Json(status, json.json()),
        (None, body, None) => Content::Text(status, body.and_then(Item::text).unwrap_or_default()),
        (None, None, Some(fault)) => fault.choice(&STUB_FAULTS).map(|_| Content::ConnectionReset)?,
        _ => return item.refuse("an answer has only one of `json`, `body` and `fault`"),
    };
    let answer =
        Answer { content, headers: headers(&fields), delay: fields.read("delay", seconds).unwrap_or_default() };
    let method = fields.read("method", Item::name).map(|method| method.to_uppercase());
    let rule = Rule { pattern: Pattern { method, path: fields.read("path", Item::name) }, answers: vec![answer] };
    match rule.flaw() {
        Some(flaw) => item.refuse(flaw),
        None => Some(rule),
    }
}

pub(super) fn headers(record: &Record<'_>) -> Vec<(String, String)> {
    record.entries("headers").into_iter().filter_map(|entry| Some((entry.key.to_owned(), entry.text()?))).collect()
}

pub(super) fn supplied_tool(item: Item<'_>) -> Option<SuppliedTool> {
    let fields = item.record(SUPPLIED_TOOL.names())?;
    let description = fields.read("description", Item::text).unwrap_or_default();
    let mut tool = SuppliedTool::new(fields.need("name")?.name()?, description);
    for entry in fields.entries("parameters") {
        tool = tool.parameter(entry.key, entry.json());
    }
    for entry in fields.entries("optional_parameters") {
        tool = tool.optional_parameter(entry.key, entry.json());
    }
    if let Some(schema) = fields.get("schema") {
        if fields.get("parameters").or(fields.get("optional_parameters")).is_some() || !schema.is_map() {
            return schema.refuse("`schema` is a map, and takes the place of `parameters` and `optional_parameters`");
        }
        tool.schema = schema.json();
    }
    tool.is_listed_late = fields.flag("second_page");
    for answer in fields
        .need("answers")?
        .each(|item| item.record(SUPPLIED_ANSWER.names())?.one_of(&["returns", "fails", "result", "protocol_error"]))
    {
        tool = match answer.key {
            "returns" => tool.returns_blocks(answer.each(Item::text)),
            "result" => tool.answers_with(answer.json()),
            "protocol_error" => tool.answers_with(serde_json::json!({ "error": answer.text()? })),
            _ => tool.fails(answer.text()?),
        };
    }
    Some(tool)
}
