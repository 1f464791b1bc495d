//! `mutate --agent`, with a stand-in model whose answers depend on its instructions.

use testkit::{Project, Reply, Server};

use crate::{message, project};

const INSTRUCTIONS: &str = "# Rules\n- Always report leaks.\n- Sign your name.\n";
const NOTES: &str = ".veil/agents/critic/AGENT.md";
const MUTATE: [&str; 7] = ["mutate", "--agent", "critic", "--cases", "c.yaml", "--mode", "live"];

fn critic(expected: &str) -> (Server, Project) {
    let model = Server::start(|request| {
        let obeyed = [("Always report leaks", "leak"), ("Sign your name", "critic")];
        let said = obeyed.map(|(rule, word)| if message(request, "system").contains(rule) { word } else { "-" });
        Reply::say(request, &said.join(" "))
    });
    // Each request costs 0.11 dollars.
    let prices = "input_price = 1000\noutput_price = 1000\n";
    let project = project()
        .config(format!("[targets.reference]\nfixtures = [\".veil/agents\"]\n{}{prices}", model.table("model")))
        .file(NOTES, INSTRUCTIONS)
        .file(
            ".veil/agents/critic/agent.json",
            r#"{"name": "critic", "modes": {"chat": {"enabled": true, "tools": []}}}"#,
        )
        .file(
            "c.yaml",
            format!("agent: critic\ncases: [{{name: a, chat: Review, expect: {{reply_contains: {expected}}}}}]"),
        );
    (model, project)
}

#[test]
fn the_rule_that_no_case_looks_at_survives() {
    let (_model, project) = critic("leak");
    let ran = project.report(&MUTATE).exits(1).says("2 of 3 mutations caught; score 66%");
    let ran = ran.says(&format!("no case noticed:\n  {NOTES}:3  remove \"- Sign your name.\""));
    assert_eq!(ran.json["mutations"][1]["after"], "- sometimes report leaks.");
    assert_eq!(project.read(NOTES), INSTRUCTIONS);
}

#[test]
fn cases_that_cover_every_rule_catch_everything() {
    let (_model, project) = critic("[leak, critic]");
    project.run(&MUTATE).exits(0).says("score 100%");
    project.run(&[&MUTATE[..], &["--fail-fast"]].concat()).exits(0).says("score 100%");
}

#[test]
fn the_budget_stops_it_and_leaves_no_score() {
    let (model, project) = critic("leak");
    let ran = project.report(&[&MUTATE[..], &["--max-budget", "0.3"]].concat()).exits(2).says("incomplete");
    assert!(ran.json["score"].is_null());
    assert_eq!(model.requests().len(), 3);
}

#[test]
fn it_needs_a_live_model_and_cases_that_pass() {
    let (model, project) = critic("never-said");
    project.run(&MUTATE[..5]).exits(2).says("needs --mode live");
    project.run(&[&MUTATE[..5], &["--list"]].concat()).exits(0).says("weaken to");
    assert!(model.requests().is_empty());
    project.run(&MUTATE).exits(2).says("nothing was measured");
}
