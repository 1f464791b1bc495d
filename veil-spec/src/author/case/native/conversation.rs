//! `conversation`: a list of what the user of a live conversation does.

use super::keys::{FIRST_SEND, MOVE, MOVES, PENDING};
use super::matcher::{Bare, call, matcher};
use super::script::script;
use super::{asking, environment};
use crate::author::case::reader::{Item, Record};
use crate::data::matcher::present;
use crate::data::pending::PendingKind;
use crate::data::script::Gate;
use crate::engine::step::{Action, Live, Move, StepData, What};
use crate::target::{Capability, Steer};
use crate::witness::check::{Check, pending, value};

/// The steps share no conversation and no gates yet. Each attempt gives them its own.
pub(super) fn steps(list: Item<'_>, agent: Option<&String>) -> Vec<StepData> {
    let moves = list.each(|item| item.record(MOVE.names()));
    let Some((first, later)) = moves.split_first() else { return Vec::new() };
    let Some(opening) = opening(first, agent) else { return Vec::new() };
    let mut steps = vec![opening.clone()];
    let mut is_in_a_turn = true;
    steps.extend(wait(first, &opening).inspect(|_| is_in_a_turn = first.get("waits_for").is_some()));
    for entry in later {
        for setting in entry.fields.iter().filter(|field| FIRST_SEND.iter().any(|key| key.0 == field.key)) {
            setting.refuse::<()>(format!("`{}` belongs on the conversation's first `send`", setting.key));
        }
        let wait = wait(entry, &opening);
        let has_a_move = MOVES.iter().any(|key| entry.get(key.0).is_some());
        if let Some(field) = (has_a_move || wait.is_none()).then(|| the_move(entry)).flatten() {
            steps.extend(step(entry, field).map(|mut step| {
                step.needs.extend(needs(field.key, is_in_a_turn));
                step
            }));
            is_in_a_turn = match field.key {
                "interrupt" | "kill" | "close" => false,
                "send" | "interrupt_with" | "approve" | "refuse" | "answer" => true,
                _ => is_in_a_turn,
            };
        } else if let Some(turns) = entry.get("script") {
            turns.refuse::<()>("a `script` goes with what sets the agent going, such as `send`");
        }
        steps.extend(wait.inspect(|_| is_in_a_turn = entry.get("waits_for").is_some()));
    }
    steps
}

fn the_move<'a>(entry: &Record<'a>) -> Option<Item<'a>> {
    entry.one_of(&MOVES.each_ref().map(|key| key.0))
}

fn opening(first: &Record<'_>, agent: Option<&String>) -> Option<StepData> {
    let message = the_move(first)?;
    if message.key != "send" {
        return message.refuse("a conversation begins with `send`");
    }
    let mut step = asking(first, Some(message), agent.cloned())?;
    if let Action::Prompt(mut run) = step.action {
        run.job.with_approvals = first.flag("approvals");
        run.job.with_hooks = first.flag("hooks");
        step.action = converse(What::Open(run), None);
    }
    Some(step)
}

fn step(entry: &Record<'_>, field: Item<'_>) -> Option<StepData> {
    let is_set = || if field.flag()? { Some(()) } else { field.refuse(format!("`{}` can only be true", field.key)) };
    let plain = |action| {
        if let Some(turns) = entry.get("script") {
            return turns.refuse(format!("`script` cannot go with `{}`", field.key));
        }
        Some(StepData::new(action, field.place()))
    };
    let what = match field.key {
        "send" => What::Steer(Steer::Send(field.filled()?)),
        "add" => What::Steer(Steer::Add(field.filled()?)),
        "interrupt" => is_set().map(|()| What::Steer(Steer::Interrupt))?,
        "interrupt_with" => What::Steer(Steer::InterruptWith(field.filled()?)),
        "approve" if field.is_map() => What::Steer(Steer::Approve(Some(field.json()))),
        "approve" => is_set().map(|()| What::Steer(Steer::Approve(None)))?,
        "refuse" => What::Steer(Steer::Refuse(field.filled()?)),
        "answer" => What::Steer(Steer::Answer(field.filled()?)),
        "set_model" => What::SetModel(field.name()?),
        "set_permission_mode" => What::SetPermissionMode(field.name()?),
        "set_tools" => What::SetTools(field.list().into_iter().filter_map(environment::supplied_tool).collect()),
        "kill" => is_set().map(|()| What::Kill)?,
        "close" => is_set().map(|()| What::Close)?,
        "until_held" => return is_set().and_then(|()| plain(Action::HeldAt { gate: Gate::new(), count: 1 })),
        "release" => return is_set().and_then(|()| plain(Action::OpenGate(Gate::new()))),
        _ => {
            // Of level 0, since the file says only that the agent has come this far.
            let is_there = field.own(value::matches("the file", 0, "", present()));
            let step = plain(Action::ReadFile(field.path()?))?;
            return Some(StepData { checks: vec![is_there], patience: Some(None), ..step });
        }
    };
    Some(StepData::new(converse(what, entry.get("script")), field.place()))
}

/// What a move needs only because of where it stands.
fn needs(key: &str, is_in_a_turn: bool) -> Option<Capability> {
    match key {
        "send" if is_in_a_turn => Some(Capability::Queue),
        "kill" | "close" => Some(Capability::Resume),
        _ => None,
    }
}

/// An entry that expects anything waits for the agent first.
fn wait(entry: &Record<'_>, opening: &StepData) -> Option<StepData> {
    let place = ["expect", "waits_for", "judge", "rubric"].into_iter().find_map(|key| entry.get(key))?.place();
    let mut expected = super::expectations(entry);
    if expected.looks_for_processes {
        entry.get("expect")?.refuse::<()>("`nothing_left_running` cannot hold while a conversation's agent runs");
    }
    let pending = entry.read("waits_for", waits_for);
    let asks_a_question = entry.get("waits_for").is_some_and(|it| it.entries().iter().any(|it| it.key == "question"));
    expected.checks.splice(0..0, pending.clone());
    Some(StepData {
        checks: expected.checks,
        expects_ending: expected.says_ending || pending.is_some(),
        needs: asks_a_question.then_some(Capability::Questions).into_iter().collect(),
        without_result: opening.without_result.clone(),
        ignores_attachments: opening.ignores_attachments,
        turned_off: opening.turned_off.clone(),
        ..StepData::new(converse(What::Wait, None), place)
    })
}

fn waits_for(item: Item<'_>) -> Option<Check> {
    let field = item.record(PENDING.names())?.one_of(&Vec::from_iter(PENDING.names()))?;
    Some(field.own(match field.key {
        "approval" => pending::call(PendingKind::Approval, call(field)?),
        "before_tool" => pending::call(PendingKind::BeforeTool, call(field)?),
        "after_tool" => pending::call(PendingKind::AfterTool, call(field)?),
        _ => pending::question(matcher(field, Bare::Part)?),
    }))
}

fn converse(what: What, turns: Option<Item<'_>>) -> Action {
    let script = turns.map(|turns| script(turns, |tool| tool));
    Action::Converse(Box::new(Move { conversation: Live::default(), what, script }))
}
