//! The scripts of a program's other agents, and the checks on their requests.

use super::expect;
use super::keys::{REQUESTS_OF, SCRIPT_WHEN};
use super::matcher::{Bare, matcher};
use super::script::script;
use crate::author::case::reader::{Item, Record};
use crate::data::script::{Asker, offering, system_prompt};
use crate::engine::step::{Action, Agent, StepData};
use crate::witness::tap::Script;

pub(super) fn scripts(turn: &Record<'_>) -> Vec<(Agent, Script)> {
    let named = turn.entries("script_for").into_iter();
    let named = named.map(|turns| (Agent::Named(turns.key.to_owned()), script(turns, |tool| tool)));
    let described = |item: Item<'_>| {
        let fields = item.record(SCRIPT_WHEN.names())?;
        Some((asker(item, &fields)?, script(fields.need("script")?, |tool| tool)))
    };
    named.chain(turn.each("script_when", described)).collect()
}

pub(super) fn requests_of(turn: &Record<'_>) -> Vec<StepData> {
    let step = |item: Item<'_>| {
        let fields = item.record(REQUESTS_OF.names())?;
        let action = Action::ModelRequests(Some(asker(item, &fields)?));
        let expected = fields.need("expect")?;
        if expected.is_map() && expected.node.pairs().is_empty() {
            return expected.refuse("`expect` is empty; fill it in, or leave this agent out");
        }
        let checks = expect::read(expected)?.checks;
        Some(StepData { checks, is_of_one_turn: true, ..StepData::new(action, item.place()) })
    };
    turn.each("requests_of", step)
}

fn asker(item: Item<'_>, fields: &Record<'_>) -> Option<Agent> {
    let by_prompt = fields.read("system_prompt", |wanted| matcher(wanted, Bare::Part)).map(system_prompt);
    let by_tools = fields.list("offering").into_iter().filter_map(Item::name).map(offering);
    let asker = by_prompt.into_iter().chain(by_tools).reduce(Asker::and);
    asker.map(Agent::Described).or_else(|| item.refuse("say which agent this is, with `system_prompt` or `offering`"))
}
