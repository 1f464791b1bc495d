//! `*.eval.yaml`: a persona's output, scored by the judge.

use super::{chat, for_persona};
use crate::author::case::reader::Item;
use crate::author::case::{Case, common};
use crate::data::budget::Budget;
use crate::engine::step::Action;
use crate::witness::check::{Check, Rubric};

pub(in crate::author::case) const FILE: [&str; 4] = ["persona_under_test", "judge_model", "max_budget_usd", "cases"];
pub(in crate::author::case) const CASE: [&str; 5] = ["name", "input_file", "persona_prompt", "judge_prompt", "expect"];

pub(in crate::author::case) fn read(root: Item<'_>) -> Option<Vec<Case>> {
    let file = root.record(FILE)?;
    let budget = Budget { cost: file.read("max_budget_usd", common::dollars), tokens: None };
    let shared = Case { budget, ..for_persona(&file, "persona_under_test") };
    let rubric = Rubric { model: file.read("judge_model", Item::name), ..Rubric::default() };
    Some(file.need("cases")?.each(|item| common::case(item, |item| case(item, shared.clone(), rubric.clone()))))
}

fn case(item: Item<'_>, mut case: Case, rubric: Rubric) -> Option<Case> {
    let fields = item.record(CASE)?;
    case.name = fields.need("name").and_then(Item::name).unwrap_or_default();
    // The input and the output reach the judge only inside the fenced evidence, where they cannot instruct it.
    let guidance = fields.read("judge_prompt", Item::filled).map(|prompt| {
        let prompt = prompt.replace("{input}", "(see what the user asked, in the evidence below)");
        prompt.replace("{persona_output}", "(see what the agent replied, in the evidence below)")
    });
    let checks = fields.read("expect", |expect| scores(expect, Rubric { guidance, ..rubric }));
    let input = fields.read("input_file", Item::referred_text);
    let words = fields.need("persona_prompt")?;
    let mut step = common::prompted(words, chat(&case), checks.into_iter().collect());
    if let Action::Prompt(run) = &mut step.action {
        let prompt = &mut run.job.prompt;
        match (input, prompt.contains("{input}")) {
            (Some(input), true) => *prompt = prompt.replace("{input}", &input),
            (Some(input), false) => *prompt = format!("{}\n\n{input}", prompt.trim_end()),
            (None, true) if fields.get("input_file").is_none() => {
                words.refuse::<()>("`persona_prompt` has `{input}`, and the case has no `input_file`");
            }
            (None, _) => {}
        }
    }
    case.body.steps.push(step);
    Some(case)
}

/// `overall` may stand among the minimums or beside them.
fn scores(item: Item<'_>, mut rubric: Rubric) -> Option<Check> {
    let before = item.file.problem_count();
    let expect = item.record(["judge_score_min", "overall"])?;
    let minimums = expect.get("judge_score_min");
    for entry in minimums.into_iter().flat_map(Item::entries).chain(expect.get("overall")) {
        if entry.key == "overall" {
            rubric.overall = entry.choice(&["pass"]).is_some();
        } else if let Some(minimum) = entry.whole(1..=5) {
            rubric = rubric.dimension(entry.key, "", minimum as u8);
        }
    }
    if item.file.problem_count() > before { None } else { common::rubric(minimums.unwrap_or(item), rubric) }
}
