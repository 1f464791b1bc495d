//! The form that the released tool reads: one case to a YAML document, with `assertions`.

use super::{chat, for_persona};
use crate::author::case::reader::Item;
use crate::author::case::{Case, common};
use crate::data::matcher::{contains_ignoring_case, not};
use crate::engine::spec::Repeat;
use crate::witness::check::{Check, run};

pub(in crate::author::case) const CASE: [&str; 5] = ["name", "persona", "prompt", "retries", "assertions"];
const KINDS: [&str; 3] = ["contains", "not-contains", "regex"];

pub(in crate::author::case) fn read(root: Item<'_>) -> Option<Case> {
    common::case(root, |root| {
        let fields = root.record(CASE)?;
        let mut case = for_persona(&fields, "persona");
        case.name = fields.need("name").and_then(Item::name).unwrap_or_default();
        let attempts = fields.read("retries", |retries| retries.whole(1..=common::MOST_ATTEMPTS)).unwrap_or(3);
        case.repeat = Repeat::Some { passes: attempts / 2 + 1, attempts };
        let checks = fields.list("assertions").into_iter().filter_map(assertion).collect();
        let step = fields.need("prompt").map(|prompt| common::prompted(prompt, chat(&case), checks));
        case.body.steps.extend(step);
        Some(case)
    })
}

fn assertion(item: Item<'_>) -> Option<Check> {
    let (kind, value) = if item.node.get("type").is_some() {
        let fields = item.record(["type", "value"])?;
        fields.need("type")?.choice(&KINDS).zip(fields.need("value"))?
    } else {
        item.record(KINDS)?.one_of(&KINDS).map(|value| (value.key, value))?
    };
    let wanted = match kind {
        "contains" => value.sound(contains_ignoring_case(value.sought()?))?,
        "not-contains" => value.sound(not(contains_ignoring_case(value.forbidden().sought()?)))?,
        _ => value.pattern("(?i)")?,
    };
    Some(item.own(run::reply(wanted)))
}
