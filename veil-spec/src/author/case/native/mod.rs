//! veil-spec's own format.

mod agents;
mod conversation;
mod environment;
mod expect;
mod keys;
mod matcher;
mod request;
mod rules;
mod schema;
mod script;
mod shape;

use std::collections::HashMap;
use std::time::Duration;

pub(super) use self::keys::{CASE, FILE};
pub(crate) use self::schema::schema;
pub(super) use self::script::script;
pub(super) use self::shape::Table;
use super::reader::{Item, Record};
use super::{Case, CaseBody, common};
use crate::data::budget::Budget;
use crate::engine::spec::Repeat;
use crate::engine::step::environment::PlaceFile;
use crate::engine::step::{Action, Memory, Prompting, ServerAction, StepData};
use crate::target::{Job, JobKind, Session};
use crate::witness::check::{Check, Question, Rubric, standing};

pub(super) fn read(root: Item<'_>) -> Option<Vec<Case>> {
    let file = root.record(FILE.names())?;
    let shared = Case {
        group: file.read("group", Item::name).unwrap_or_else(|| root.file.stem()),
        agent: file.read("agent", Item::name),
        side_by_side: file.flag("side_by_side"),
        body: CaseBody { steps: preparations(&file, None), ..CaseBody::default() },
        ..Case::default()
    };
    Some(file.need("cases")?.each(|item| common::case(item, |item| case(item, shared.clone()))))
}

fn case(item: Item<'_>, shared: Case) -> Option<Case> {
    let case = item.record(CASE.names())?;
    let agent = case.read("agent", Item::name).or(shared.agent);
    let mut steps = shared.body.steps;
    steps.extend(preparations(&case, agent.as_ref()));
    let lists = ["turns", "conversation"];
    match lists.iter().any(|key| case.get(key).is_some()).then(|| case.one_of(&lists)) {
        Some(list) => {
            let list = list?;
            for field in case
                .fields
                .iter()
                .filter(|field| keys::PROMPT.iter().chain(&keys::SERVICE).any(|key| key.0 == field.key))
            {
                let place = if list.key == "turns" { "one of this case's `turns`" } else { "the `conversation`" };
                field.refuse::<()>(format!("`{}` belongs in {place}", field.key));
            }
            let read = if list.key == "turns" { turns } else { conversation::steps };
            steps.extend(read(list, agent.as_ref()));
        }
        None => steps.extend(prompt(&case, agent.clone()).into_iter().chain(agents::requests_of(&case))),
    }
    let rules = rules::read(&case, &mut steps);
    Some(Case {
        name: case.need("name").and_then(Item::name).unwrap_or_default(),
        description: case.read("description", Item::text).unwrap_or_default().trim().to_owned(),
        agent,
        tags: case.list("tags").into_iter().filter_map(Item::name).collect(),
        ignored: case.read("ignore", Item::filled),
        needs: case.list("needs").into_iter().filter_map(Item::name).collect(),
        timeout: case.read("timeout", seconds),
        non_blocking: case.flag("non_blocking"),
        repeat: repeat(&case).unwrap_or_default(),
        budget: Budget {
            tokens: case.read("max_tokens", common::limit).map(u64::from),
            cost: case.read("max_cost", common::dollars),
        },
        body: CaseBody { steps, rules, ..CaseBody::default() },
        ..shared
    })
}

fn repeat(case: &Record<'_>) -> Option<Repeat> {
    match (case.get("passes"), common::runs(case)) {
        (Some(passes), Some(_)) => passes.refuse("`passes` cannot go with `runs` or `min_pass_rate`"),
        (Some(passes), None) => common::passes(passes),
        (None, runs) => runs,
    }
}

/// A chat goes on from its user's chat before it, if that was with the same agent.
fn turns(list: Item<'_>, agent: Option<&String>) -> Vec<StepData> {
    let mut steps = Vec::new();
    let mut partners = HashMap::new();
    for turn in list.each(|item| item.record(keys::TURN.names())) {
        let agent = turn.read("agent", Item::name).or_else(|| agent.cloned());
        let is_new = turn.flag("new_session");
        steps.extend(preparations(&turn, agent.as_ref()));
        if let Some(restart) = turn.get("restart_server").filter(|restart| restart.flag() == Some(true)) {
            steps.push(StepData::new(Action::Server(ServerAction::Restart), restart.place()));
        }
        let Some(mut step) = prompt(&turn, agent.clone()) else { continue };
        if let Action::Prompt(run) = &mut step.action
            && run.job.kind == JobKind::Chat
            && partners.insert(run.job.user.clone(), agent.clone()) == Some(agent)
            && !is_new
        {
            run.job.session = Session::Resume(String::new());
        }
        if let Some(number) = turn.get("fork_after") {
            fork_after(number, &mut step, &steps);
        }
        steps.push(step);
        steps.extend(agents::requests_of(&turn));
    }
    steps
}

/// Until the case is played, the fork point is the number of the chat.
fn fork_after(number: Item<'_>, step: &mut StepData, earlier: &[StepData]) -> Option<()> {
    let is_chat = |step: &&StepData| matches!(&step.action, Action::Prompt(run) if run.job.kind == JobKind::Chat);
    let chats = earlier.iter().filter(is_chat).count() as u32;
    if chats == 0 || !is_chat(&&*step) {
        return number.refuse("`fork_after` goes with a `chat` that follows another");
    }
    let job = &mut step.action.prompting()?.job;
    job.fork_point = Some(number.whole(1..=chats)?.to_string());
    job.session = Session::Fork(String::new());
    Some(())
}

fn preparations(record: &Record<'_>, agent: Option<&String>) -> Vec<StepData> {
    let write = |file: Item<'_>| {
        let path = file.confine(file.key);
        // A text that starts with a brace looks like a map too.
        if !file.node.pairs().iter().any(|[key, _]| keys::FILE_STATE.names().any(|known| key.scalar() == Some(known))) {
            return path.zip(file.text()).map(|(path, content)| common::write(file, path, content));
        }
        let state = rules::file_state(file)?;
        if state.contains.is_some() {
            return file.refuse("a file is written whole; give it `text`");
        }
        Some(StepData::new(Action::own(PlaceFile { path: path?, state }), file.place()))
    };
    let memory = record.read("memory", |item| {
        let of = agent.cloned().map_or(Memory::DefaultAgent, Memory::Agent);
        Some(StepData::new(Action::SeedMemory { of, content: item.text()? }, item.place()))
    });
    let files = record.entries("files").into_iter().filter_map(write);
    environment::steps(record).into_iter().chain(files).chain(memory).collect()
}

fn prompt(turn: &Record<'_>, agent: Option<String>) -> Option<StepData> {
    let expected = expectations(turn);
    let words = turn.one_of(&[&["chat", "task"][..], &keys::METHODS].concat());
    let mut step = asking(turn, words, agent)?;
    if step.action.prompting()?.script.iter().flat_map(|script| &script.turns).any(|it| it.delivery.gate.is_some()) {
        turn.get("script")?.refuse::<()>("a `held` turn needs a `conversation`, which can release it");
    }
    step.checks = expected.checks;
    step.expects_ending = expected.says_ending;
    step.action.prompting()?.looks_for_processes = expected.looks_for_processes;
    if let Some(request) = request::read(turn, words?) {
        if let Action::Prompt(run) = std::mem::replace(&mut step.action, Action::Http(request)) {
            step.script = run.script;
        }
        step.expects_ending = expected.says_status;
    }
    Some(step)
}

fn expectations(turn: &Record<'_>) -> expect::Expected {
    let mut expected = turn.read("expect", expect::read).unwrap_or_default();
    let criterion = |item: Item<'_>| Some(item.own(Check::judged(Question::Criterion(item.filled()?))));
    expected.checks.extend(turn.each("judge", criterion));
    expected.checks.extend(turn.read("rubric", rubric));
    expected
}

/// A prompt with its settings, and no checks. With no `words` the rest is still read, for its own mistakes.
fn asking(turn: &Record<'_>, words: Option<Item<'_>>, agent: Option<String>) -> Option<StepData> {
    let job = Job {
        kind: if turn.get("task").is_some() { JobKind::Task } else { JobKind::Chat },
        agent,
        user: turn.read("user", Item::name),
        supplied: turn.each("supply", environment::supplied_tool),
        instructions: turn.read("instructions", Item::filled),
        allowed_tools: turn.get("allowed_tools").map(|list| list.each(Item::name)),
        denied_tools: turn.each("denied_tools", Item::name),
        model: turn.read("model", Item::name),
        permission_mode: turn.read("permission_mode", Item::name),
        max_turns: turn.read("max_turns", common::limit),
        streamed: turn.flag("streamed"),
        ..Job::default()
    };
    let run = Prompting {
        job,
        script: turn.get("script").map(|turns| script(turns, |tool| tool)),
        max_requests: turn.read("max_requests", common::limit),
        attachments: turn
            .list("attach")
            .into_iter()
            .filter_map(|file| Some((file.name()?, file.referred_bytes()?.into())))
            .collect(),
        ..Prompting::default()
    };
    let standing_check = |item: Item<'_>| item.choice(&standing::names()).map(str::to_owned);
    Some(StepData {
        other_scripts: agents::scripts(turn),
        context_window: turn.read("context_window", common::limit).map(u64::from),
        summary: turn.read("summary", Item::text),
        without_result: turn.each("without_result", Item::name),
        ignores_attachments: turn.flag("ignore_attachments"),
        turned_off: turn.list("without_checks").into_iter().filter_map(standing_check).collect(),
        ..common::prompted(words?, run, Vec::new())
    })
}

fn rubric(item: Item<'_>) -> Option<Check> {
    let fields = item.record(keys::RUBRIC.names())?;
    let mut rubric = Rubric { ground_truth: fields.read("ground_truth", Item::filled), ..Rubric::default() };
    for entry in fields.need("dimensions")?.entries() {
        let dimension = entry.record(keys::DIMENSION.names())?;
        let description = dimension.read("description", Item::text).unwrap_or_default();
        rubric = rubric.dimension(entry.key, description, dimension.need("min")?.whole(1..=5)? as u8);
    }
    common::rubric(item, rubric)
}

fn seconds(item: Item<'_>) -> Option<Duration> {
    item.number(0.001..=86_400.0).map(Duration::from_secs_f64)
}
