//! `expect`: a key for each expectation of the DSL.

use super::keys::{ENDINGS, EXPECT, FILE_CHECK};
use super::matcher::{Bare, call, matcher};
use super::{script, seconds};
use crate::author::case::common;
use crate::author::case::reader::Item;
use crate::data::matcher::{Matcher, not};
use crate::data::trace::Ending;
use crate::witness::check::{Check, file, findings, http, model, prefix, run, saw, stream, stub, tool};

#[derive(Default)]
pub(super) struct Expected {
    pub(super) checks: Vec<Check>,
    pub(super) says_ending: bool,
    pub(super) says_status: bool,
    pub(super) looks_for_processes: bool,
}

pub(super) fn read(item: Item<'_>) -> Option<Expected> {
    let expect = item.record(EXPECT.names())?;
    Some(Expected {
        checks: expect.fields.iter().flat_map(|field| checks(*field)).collect(),
        says_ending: expect.get("ending").or(expect.get("error")).is_some(),
        says_status: expect.get("status").is_some(),
        looks_for_processes: expect.get("nothing_left_running").is_some(),
    })
}

fn checks<'a>(field: Item<'a>) -> Vec<Check> {
    let each = |check: &dyn Fn(Item<'a>) -> Option<Check>| field.each(|item| Some(item.own(check(item)?)));
    let matching = |bare, check: fn(Matcher) -> Check| each(&|item| matcher(item, bare).map(check));
    let one = |check: Option<Check>| check.map(|check| field.own(check)).into_iter().collect();
    let counted = |check: fn(Matcher) -> Check| one(matcher(field, Bare::Number).map(check));
    let named = |bare, check: fn(String, Matcher) -> Check| {
        if field.is_map() && field.node.pairs().is_empty() {
            return one(field.refuse(format!("`{}` is empty; fill it in or leave it out", field.key)));
        }
        let entries = field.entries().into_iter();
        entries.filter_map(|entry| Some(entry.own(check(entry.key.to_owned(), matcher(entry, bare)?)))).collect()
    };
    let switched_on = |check: fn() -> Check| match field.flag() {
        Some(false) => one(field.refuse(format!("`{}` can only be true; leave it out", field.key))),
        _ => one(Some(check())),
    };
    match field.key {
        "reply" => matching(Bare::Whole, run::reply),
        "reply_contains" => each(&|item| common::part(item).map(run::reply)),
        "reply_excludes" => each(&|item| common::part(item.forbidden()).map(not).map(run::reply)),
        "reply_matches" => each(&|item| item.pattern("").map(run::reply)),
        "sections" => common::sections(field),
        "json_schema" => one(common::json_schema(field)),
        "findings" => counted(findings::count),
        "severity" => one(Some(findings::severity(common::severities(field), true))),
        "no_severity" => one(Some(findings::severity(common::severities(field), false))),
        "confidence" => one(common::confidence(field)),
        "findings_text" => matching(Bare::Part, findings::text),
        "ending" => one(Some(run::ending(field.each(ending)))),
        "error" => [one(Some(run::ending(vec![Ending::Failed]))), matching(Bare::Part, run::error)].concat(),
        "session" => matching(Bare::Whole, run::session),
        "tool" => each(&|item| call(item).map(tool::called)),
        "no_tool" => each(&|item| call(item.forbidden()).map(tool::not_called)),
        "tools_in_order" => one(Some(tool::in_order(field.each(call)))),
        "tool_calls" => counted(tool::count),
        "denied" => each(&|item| item.name().map(tool::denied)),
        "statuses" => one(Some(run::statuses(field.each(Item::name)))),
        "log" => matching(Bare::Part, run::log),
        "chunks_join_to_reply" => switched_on(run::chunks_join),
        "usage" => one(script::usage(field).map(run::usage)),
        "tokens" => counted(run::tokens),
        "cost" => counted(run::cost),
        "seconds" if !field.is_map() => one(field.must_be("a bound, such as {at_most: 30}")),
        "seconds" => counted(run::duration),
        "files" => field.each(file_checks).concat(),
        "no_file" => each(&|item| item.path().map(file::absent)),
        "changed_files" => one(Some(file::only_changed(field.list().into_iter().filter_map(Item::path).collect()))),
        "nothing_left_running" => switched_on(file::nothing_left_running),
        "model_saw" => matching(Bare::Part, saw),
        "system_prompt" => matching(Bare::Part, model::system_prompt),
        "prompt_sent" => matching(Bare::Part, model::prompt),
        "history" => matching(Bare::Part, model::history),
        "prompt_snapshot" => one(field.name().map(Check::prompt_snapshot)),
        "result_sent" => each(&|item| call(item).map(tool::result_sent)),
        "requests" => counted(model::requests),
        "request_fields" => named(Bare::Json, model::setting),
        "offered" => each(&|item| Some(model::offered(item.name()?, true))),
        "not_offered" => each(&|item| Some(model::offered(item.name()?, false))),
        "offered_only" => one(Some(model::offered_exactly(field.list().into_iter().filter_map(Item::name).collect()))),
        "tool_schemas" => named(Bare::Json, model::tool_schema),
        "reasoning_sent" => matching(Bare::Part, model::reasoning),
        "requests_streamed" => one(field.flag().map(model::streamed)),
        "attachment_sent" => each(&|item| item.referred_bytes().map(model::attachment_sent)),
        "attachments" => one(matcher(field, Bare::Json).map(model::attachments)),
        "stable_prefix" => switched_on(prefix::stable),
        "pause_between_requests" => one(seconds(field).map(model::pause)),
        "status" => counted(http::status),
        "fields" => named(Bare::Json, http::field),
        "no_field" => each(&|item| item.name().map(http::no_field)),
        "headers" => named(Bare::Whole, http::header),
        "body" => matching(Bare::Part, http::body),
        "events" => one(Some(stream::order(field.each(Item::name)))),
        "event" => named(Bare::Json, stream::event),
        "no_event" => each(&|item| item.name().map(stream::no_event)),
        "stub_requests" => named(Bare::Json, stub::requests),
        other => one(field.refuse(format!("`{other}` is not an expectation"))),
    }
}

fn ending(item: Item<'_>) -> Option<Ending> {
    serde_json::from_value(item.choice(&ENDINGS)?.into()).ok()
}

fn file_checks(item: Item<'_>) -> Option<Vec<Check>> {
    let wanted = item.record(FILE_CHECK.names())?;
    common::file_checks(&wanted, "", wanted.read("text", |text| matcher(text, Bare::Whole)))
}
