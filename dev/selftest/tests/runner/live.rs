//! `--mode live`.

use serde_json::json;
use testkit::{Reply, Server};

use crate::stand_in::{gone, obedient, saying};
use crate::{project, shell_target};

#[test]
fn the_tap_adds_the_key_and_the_model_and_still_sees_everything() {
    let model = Server::start(obedient);
    let project = project().config(model.table("model") + "api_key_env = \"KEY\"").env("KEY", "sk-real-key");
    let ran = project.report(&[
        "models::plain",
        "models::streamed",
        "bash_output_reaches_the_model",
        "--mode",
        "live",
        "--model",
        "other",
    ]);
    assert_eq!(
        ran.json["model"],
        json!({ "name": "other", "api": "openai-chat", "endpoint": format!("{}/v1", model.url) })
    );
    ran.exits(0).says("440 tokens, cost unknown").never_says("skipped");
    assert!(model.requests().iter().all(|request| request.headers["authorization"] == "Bearer sk-real-key" && request.body["model"] == "other"));
    project
        .run(&["seeded_note_reaches_next_session", "--mode", "live", "--no-judge", "--fault", "forget-memory"])
        .exits(1)
        .says("the system prompt contains");
}

#[test]
fn what_is_missing_is_named_before_anything_starts() {
    let model = saying("yes");
    let live = |config: String, spec: &str| {
        project().config(config).run(&[spec, "--mode", "live"]).exits(2).never_says("running")
    };
    live(model.table("model") + "api_key_env = \"KEY\"", "models::plain")
        .says("veil-spec.toml:4: `api_key_env` under [model] names KEY, which is not set");
    live(model.table("model").replace("name = \"stand-in\"", ""), "models::plain")
        .says("set `name` there, or pass --model");
    live(model.table("model") + "api = \"anthropic\"", "models::plain")
        .says("it speaks openai-chat, and [model] speaks anthropic");
    live(model.table("model"), "models::judged").says("--no-judge");
    live(String::new(), "models::plain").says("reference has no model of its own: add [model]");
    project().run(&["models::plain", "--mode", "record"]).exits(2).says("add [model]");
    assert!(model.requests().is_empty());
}

#[test]
fn a_spec_that_needs_its_script_is_skipped_with_that_reason() {
    let model = saying("yes");
    let ran = project()
        .config(model.table("model"))
        .report(&["models::plain", "models::held", "denied_tool_is_blocked", "--mode", "live"])
        .exits(0);
    for spec in ["held", "denied_tool_is_blocked"] {
        assert!(
            ran.spec(spec)["status"] == "skipped"
                && ran.spec(spec)["problem"]["message"].as_str().unwrap().contains("only makes sense with")
        );
    }
}

#[test]
fn an_outage_is_an_error_and_not_the_agents_failure() {
    let cut = "data: {\"choices\":[{\"delta\":{\"content\":\"ye\"}}]}\n\n";
    let models = [
        Server::start(|_| Reply::json(503, json!({}))),
        Server::start(|_| Reply::json(401, json!({}))),
        Server::start(|_| Reply::json(200, json!({ "error": { "message": "overloaded" } }))),
        Server::start(move |_| Reply::raw(200, "text/event-stream", cut)),
    ];
    for table in models.iter().map(|model| model.table("model")).chain([gone("model")]) {
        project().config(table).run(&["models::streamed", "--mode", "live"]).exits(2).says("not the agent's fault");
    }
}

#[test]
fn an_outage_that_a_retry_gets_past_is_nothing() {
    let model =
        Server::start(
            |request| if request.number == 0 { Reply::json(500, json!({})) } else { Reply::say(request, "yes") },
        );
    project().config(model.table("model")).run(&["models::plain", "--mode", "live"]).exits(0);
}

#[test]
fn only_a_target_on_its_own_model_keeps_its_login() {
    let project = shell_target(
        "command",
        "[ \"$HOME\" = /my/home ] && [ \"$LOGIN\" = me ] && [ -z \"$OPENAI_BASE_URL\" ] && echo hello",
    );
    let project = project.env("HOME", "/my/home").env("LOGIN", "me");
    project.run(&["shell::says_hello", "--mode", "live"]).exits(0).says("with its own model");
    project.run(&["shell::says_hello"]).exits(1);
}

#[test]
fn a_refused_request_is_no_pass_whatever_the_agent_makes_of_it() {
    let model = Server::start(|_| Reply::json(400, json!({ "error": { "message": "no such model" } })));
    let project = project().config(model.table("model")).env("SYSTEM_PROMPTS", "You help.");
    project.run(&["shell::one_turn", "--target", "titler", "--mode", "record"]).exits(2).says("no such model");
    assert!(project.files("recordings").is_empty());
}
