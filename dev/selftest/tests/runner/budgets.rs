//! Tokens and cost, per spec and per run.

use serde_json::json;
use testkit::{Reply, Server};

use crate::stand_in::saying;
use crate::{project, shell_target};

/// Makes each of the stand-in's replies cost 11 cents.
const PRICES: &str = "input_price = 1000\noutput_price = 1000\n";
const THREE: [&str; 5] = ["models::plain", "models::streamed", "models::unchecked_usage", "--mode", "live"];

#[test]
fn the_runs_budget_stops_new_work_and_says_what_did_not_run() {
    let model = saying("yes");
    let project = project().config(model.table("model") + PRICES);
    let ran = project.report(&[&THREE[..], &["--max-budget", "0.15"]].concat()).exits(2);
    assert_eq!(model.requests().len(), 2);
    ran.says("$0.2200 used, against a budget of $0.1500").says("not run: models::unchecked_usage");
    project.run(&[&THREE[..], &["--max-budget", "1"]].concat()).exits(0).says("330 tokens, $0.3300");

    project.write("veil-spec.toml", model.table("model") + "[budget]\nrun_tokens = 100");
    project.run(&THREE).exits(2).says("not run: models::streamed, models::unchecked_usage");
}

#[test]
fn a_specs_budget_includes_its_judge() {
    let (model, judge) = (saying("yes"), saying("TEST_PASS"));
    let project = project().config(model.table("model") + PRICES + &judge.table("judge") + PRICES);
    project.run(&["models::frugal", "--mode", "live"]).exits(1).says("220 tokens used, against a budget of 150 tokens");
    project.write("veil-spec.toml", project.read("veil-spec.toml") + "[budget]\nspec_usd = 0.2");
    project
        .run(&["models::plain", "models::judged", "--mode", "live"])
        .exits(1)
        .says("PASS  models::plain")
        .says("$0.2200 used");
}

#[test]
fn an_unknown_price_is_never_zero_and_cannot_be_budgeted() {
    let model = saying("yes");
    let project = project().config(model.table("model"));
    let ran = project.report(&["models::plain", "--mode", "live"]).exits(0).says("cost unknown");
    assert_eq!(ran.json["spend"], json!({ "tokens": 110, "cost": null }));
    project
        .run(&["models::plain", "--mode", "live", "--max-budget", "5"])
        .exits(2)
        .says("cannot be enforced")
        .says("`input_price`")
        .never_says("running");
    shell_target("command", "echo hello")
        .run(&["shell::says_hello", "--mode", "live", "--max-budget", "5"])
        .exits(2)
        .says("cannot be enforced");
}

#[test]
fn a_cost_that_the_provider_states_is_enough() {
    let usage = json!({ "prompt_tokens": 1, "completion_tokens": 1, "cost": 0.25 });
    let model = Server::start(move |_| {
        Reply::json(200, json!({ "choices": [{ "message": { "content": "yes" } }], "usage": usage }))
    });
    project()
        .config(model.table("model"))
        .run(&["models::plain", "--mode", "live", "--max-budget", "1"])
        .exits(0)
        .says("$0.5000");
}

#[test]
fn a_reply_with_no_usage_stops_a_budgeted_run() {
    let model = Server::start(|_| Reply::json(200, json!({ "choices": [{ "message": { "content": "yes" } }] })));
    project()
        .config(model.table("model") + PRICES)
        .run(&[&THREE[..], &["--max-budget", "1"]].concat())
        .exits(2)
        .says("cannot be enforced");
    assert_eq!(model.requests().len(), 1);
}
