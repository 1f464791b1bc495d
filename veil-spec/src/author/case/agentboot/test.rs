//! `*.test.yaml`: a persona's findings, checked without a judge.

use super::{chat, for_persona};
use crate::author::case::reader::{Item, Record};
use crate::author::case::{Case, CaseBody, common};
use crate::data::budget::Budget;
use crate::data::matcher::{Matcher, any_of, at_least, at_most, not};
use crate::engine::step::{Action, Prompting, StepData};
use crate::witness::check::{Check, findings, run};

pub(in crate::author::case) const FILE: [&str; 7] =
    ["persona", "model", "max_turns", "max_budget_usd", "flake_tolerance", "setup", "cases"];
pub(in crate::author::case) const CASE: [&str; 5] = ["name", "prompt", "setup_override", "flake_tolerance", "expect"];
const EXPECT: [&str; 12] = [
    "findings_min",
    "findings_max",
    "severity_includes",
    "severity_excludes",
    "confidence_min",
    "text_matches",
    "text_excludes",
    "output_contains",
    "output_structure",
    "json_schema",
    "token_max",
    "duration_max_ms",
];

pub(in crate::author::case) fn read(root: Item<'_>) -> Option<Vec<Case>> {
    let file = root.record(FILE)?;
    let shared = Case {
        repeat: file.read("flake_tolerance", common::passes).unwrap_or_default(),
        budget: Budget { cost: file.read("max_budget_usd", common::dollars), tokens: None },
        body: CaseBody {
            steps: setup(&file, "setup"),
            preferred_model: file.read("model", Item::name),
            ..CaseBody::default()
        },
        ..for_persona(&file, "persona")
    };
    let run = Prompting { max_requests: file.read("max_turns", common::limit), ..chat(&shared) };
    Some(file.need("cases")?.each(|item| common::case(item, |item| case(item, shared.clone(), run.clone()))))
}

fn case(item: Item<'_>, mut case: Case, run: Prompting) -> Option<Case> {
    let fields = item.record(CASE)?;
    let steps = &mut case.body.steps;
    let overrides = setup(&fields, "setup_override");
    steps.retain(|shared| overrides.iter().all(|own| written(own) != written(shared)));
    steps.extend(overrides);
    let checks = fields.read("expect", expect).unwrap_or_default();
    steps.extend(fields.need("prompt").map(|prompt| common::prompted(prompt, run, checks)));
    case.name = fields.need("name").and_then(Item::name).unwrap_or_default();
    case.repeat = fields.read("flake_tolerance", common::passes).unwrap_or(case.repeat);
    Some(case)
}

fn setup(record: &Record<'_>, key: &str) -> Vec<StepData> {
    let files = record.read(key, |setup| setup.record(["files"])).map(|setup| setup.list("files"));
    common::listed_files(files.unwrap_or_default(), "")
}

fn written(step: &StepData) -> Option<&str> {
    if let Action::WriteFile { path, .. } = &step.action { Some(path) } else { None }
}

fn expect(item: Item<'_>) -> Option<Vec<Check>> {
    let expect = item.record(EXPECT)?;
    let [least, most] = ["findings_min", "findings_max"].map(|key| expect.read(key, common::count));
    if least.zip(most).is_some_and(|(least, most)| least > most) {
        expect.get("findings_min")?.refuse::<()>("`findings_min` is above `findings_max`, so no reply could pass");
    }
    let checks = |field: Item<'_>| {
        let check = match field.key {
            // Every reply has at least no findings.
            "findings_min" => least.filter(|least| *least > 0).map(at_least).map(findings::count),
            "findings_max" => most.map(at_most).map(findings::count),
            "severity_includes" => Some(findings::severity(common::severities(field), true)),
            "severity_excludes" => Some(findings::severity(common::severities(field), false)),
            "confidence_min" => common::confidence(field),
            "text_matches" => return field.each(|item| pattern(item, std::convert::identity)),
            "text_excludes" => return field.each(|item| pattern(item, not)),
            "output_contains" => return field.each(|item| Some(item.own(run::reply(literal(item)?)))),
            "output_structure" => {
                let sections = field.record(["has_sections"]).and_then(|structure| structure.need("has_sections"));
                return sections.map(common::sections).unwrap_or_default();
            }
            "json_schema" => common::json_schema(field),
            "token_max" => common::limit(field).map(at_most).map(run::output_tokens),
            _ => common::limit(field).map(|milliseconds| run::duration(at_most(f64::from(milliseconds) / 1000.0))),
        };
        check.map(|check| field.own(check)).into_iter().collect()
    };
    Some(expect.fields.iter().copied().flat_map(checks).collect())
}

fn pattern(item: Item<'_>, sense: fn(Matcher) -> Matcher) -> Option<Check> {
    let (pattern, scope) = if item.is_map() {
        let fields = item.record(["pattern", "in"])?;
        (fields.need("pattern"), fields.read("in", |scope| scope.choice(&["findings", "output"])))
    } else {
        (Some(item), None)
    };
    let wanted = sense(pattern?.pattern("")?);
    Some(item.own(if scope == Some("findings") { findings::text(wanted) } else { run::reply(wanted) }))
}

/// A text, or what `mend` made of `"A" or "B"`.
fn literal(item: Item<'_>) -> Option<Matcher> {
    if item.node.get("any_of").is_none() {
        return common::part(item);
    }
    Some(any_of(item.record(["any_of"])?.need("any_of")?.each(common::part)))
}
