//! What the scripted model does, as data.

use std::time::Duration;

use serde_json::Value;

use super::keys::{EXTRA_CALL, FAULTS, FINISHES, RELAYED, SCRIPT_TURN, USAGE};
use super::{rules, seconds};
use crate::author::case::reader::{Item, Record};
use crate::author::case::{common, lightspeed};
use crate::data::model::{Finish, PORTABLE_TOOLS, Usage};
use crate::data::script::{self as turns, Quirk, Spot, Turn};
use crate::witness::tap::Script;

/// Gives the name by which the target knows a tool.
type Rename = fn(&str) -> &str;

pub(in crate::author::case) fn script(list: Item<'_>, rename: Rename) -> Script {
    Script { turns: list.each(|item| turn(&item.record(SCRIPT_TURN.names())?, rename)), place: list.place() }
}

fn turn(fields: &Record<'_>, rename: Rename) -> Option<Turn> {
    let opening = fields.one_of(&[
        "say",
        "call",
        "relay",
        "quote_system_line",
        "quote_earlier_line",
        "http_error",
        "json",
        "overflow",
    ])?;
    let mut turn = match opening.key {
        "say" => turns::say(opening.text()?),
        "call" => with_id(call(fields, rename).map(|(tool, arguments)| turns::call(tool, arguments))?, fields),
        "json" => turns::say_json(opening.json()),
        "overflow" if opening.flag()? => turns::context_overflow(),
        "overflow" => return opening.refuse("`overflow` can only be true"),
        "relay" if opening.choice(&RELAYED)? == "prompt" => turns::relay_prompt(),
        "relay" => turns::relay_tool_result(),
        "quote_system_line" => turns::quote_system_line(opening.filled()?),
        "quote_earlier_line" => turns::quote_earlier_line(opening.filled()?),
        _ => turns::http_error(opening.whole(400..=599)? as u16),
    };
    for field in &fields.fields {
        turn = changed(turn.clone(), *field, opening.key, rename).unwrap_or(turn);
    }
    let own_call = (opening.key == "call").then(|| fields.read("must", rules::promise));
    let promise_of =
        |extra: Item<'_>| extra.entries().into_iter().find(|field| field.key == "must").and_then(rules::promise);
    turn.promises = own_call.into_iter().chain(fields.list("and_call").into_iter().map(promise_of)).collect();
    turn.slip().map_or(Some(turn.clone()), |slip| opening.refuse(slip))
}

fn with_id(turn: Turn, call: &Record<'_>) -> Turn {
    call.read("id", Item::name).into_iter().fold(turn, Turn::call_id)
}

fn changed(turn: Turn, field: Item<'_>, opening: &str, rename: Rename) -> Option<Turn> {
    Some(match field.key {
        "args" | "id" | "must" if opening != "call" => {
            return field.refuse(format!("`{}` goes with `call`", field.key));
        }
        "and_call" => field.each(|item| item.record(EXTRA_CALL.names())).iter().try_fold(turn, |turn, extra| {
            call(extra, rename).map(|(tool, arguments)| with_id(turn.and_call(tool, arguments), extra))
        })?,
        "thinking" => turn.thinking(field.filled()?),
        "code" => turn.code(field.name()?),
        "message" => turn.message(field.filled()?),
        "streamed" if field.flag()? => turn.streamed(),
        "finish" => turn.finish(match field.choice(&FINISHES)? {
            "stop" => Finish::Stop,
            "length" => Finish::Length,
            "refusal" => Finish::Refusal,
            "filter" => Finish::Filter,
            _ => Finish::Pause,
        }),
        "held" if field.flag()? => turn.held_by(&turns::Gate::new()),
        "optional" if field.flag()? => turn.optional(),
        "repeating" if field.flag()? => turn.repeating(),
        "delay" => turn.delayed(seconds(field)?),
        "retry_after" => turn.retry_after(Duration::from_secs_f64(field.number(0.0..=86_400.0)?)),
        "at" => turn.at(Spot::named(field.choice(&Spot::NAMES)?)?),
        "quirks" => field.each(|name| Quirk::named(name.choice(Quirk::NAMES)?)).into_iter().fold(turn, Turn::quirk),
        "usage" => turn.usage(usage(field)?),
        "cost" => turn.cost(common::dollars(field)?),
        "fault" => match field.choice(&FAULTS)? {
            "connection_reset" => turn.connection_reset(),
            "ends_early" => turn.ends_early(),
            "error_inside" => turn.error_inside(),
            "stall" => turn.stalls(),
            _ => turn.cut_arguments(),
        },
        _ => turn,
    })
}

fn call(fields: &Record<'_>, rename: Rename) -> Option<(String, Value)> {
    let tool = fields.need("call")?.name()?;
    let value = |argument: Item<'_>| match argument.node.bare() {
        Some(text) if takes_text(&tool, argument.key) && !argument.node.is_null() => text.into(),
        _ => argument.json(),
    };
    let arguments = fields.entries("args").into_iter().map(|argument| (argument.key, value(argument))).collect();
    Some((rename(&tool).to_owned(), arguments))
}

/// Whether this is an argument of a portable tool for which `42` or `true` is meant as text.
pub(super) fn takes_text(tool: &str, argument: &str) -> bool {
    let tool = lightspeed::without_root(tool);
    !["todos", "seconds", "wait"].contains(&argument)
        && PORTABLE_TOOLS.iter().any(|(name, arguments)| *name == tool && arguments.contains(&argument))
}

pub(super) fn usage(item: Item<'_>) -> Option<Usage> {
    let fields = item.record(USAGE.names())?;
    let [input, output] = ["input", "output"].map(|key| fields.need(key).and_then(common::count));
    let cached = fields.read("cached", common::count).unwrap_or(0);
    Some(Usage::new(input?.into(), output?.into()).cached(cached.into()))
}
