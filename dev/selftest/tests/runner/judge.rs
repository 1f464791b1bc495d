//! The judge, and its calibration.

use std::time::{Duration, Instant};

use serde_json::json;
use testkit::{Ran, Reply, Server};

use crate::project;
use crate::stand_in::{gone, saying};

fn judged_by(judge: &Server, spec: &str) -> Ran {
    project().config(judge.table("judge")).report(&[spec])
}

#[test]
fn a_verdict_decides_and_its_reason_is_shown() {
    let judge = saying("**TEST_PASS**: it agrees");
    assert_eq!(judged_by(&judge, "models::judged").exits(0).spec("judged")["level_reached"], 5);
    let question = judge.requests()[0].body["messages"][1]["content"].as_str().unwrap().to_owned();
    assert!(
        question.contains("Criterion: The agent agrees") && question.contains("The agent replied:\n  yes\n`````"),
        "{question}"
    );

    let project = project().config(saying("").table("judge"));
    let judge = saying("TEST_FAIL: it sounded unsure");
    project.write("veil-spec.toml", judge.table("judge"));
    let ran = project.report(&["models::judged"]).exits(1).says("the judge: it sounded unsure");
    assert!(
        project
            .read(format!("{}/judge.log", ran.spec("judged")["kept"].as_str().unwrap()))
            .contains("TEST_FAIL: it sounded unsure")
    );
}

#[test]
fn the_judge_speaks_all_three_apis() {
    let judge = Server::start(|request| match request.line.as_str() {
        "POST /v1/messages" if request.headers["x-api-key"] == "judge-key" => {
            Reply::json(200, json!({ "content": [{ "type": "text", "text": "TEST_PASS" }] }))
        }
        "POST /v1/responses" if request.headers["authorization"] == "Bearer judge-key" => Reply::json(
            200,
            json!({ "output": [{ "type": "reasoning" }, { "type": "message", "content": [{ "type": "output_text", "text": "TEST_PASS" }] }] }),
        ),
        "POST /v1/chat/completions" => Reply::say(request, "TEST_PASS"),
        _ => Reply::json(404, json!({})),
    });
    for api in ["anthropic", "openai-responses", "openai-chat"] {
        let config = format!("{}api = \"{api}\"\napi_key_env = \"JUDGE_KEY\"", judge.table("judge"));
        project()
            .config(config)
            .file(".env", "\u{feff}# keys\r\nexport JUDGE_KEY=\"judge-key\"\r\n")
            .run(&["models::judged", "--strict"])
            .exits(0);
    }
    assert_eq!(
        judge.requests().iter().map(|request| &request.line).collect::<std::collections::BTreeSet<_>>().len(),
        3
    );
}

#[test]
fn anything_but_a_clear_verdict_is_an_error() {
    for answer in ["It looks fine.", "TEST_PASS\nTEST_FAIL", "I would not say TEST_PASS.", r#"{"reason": "good"}"#] {
        let ran = judged_by(&saying(answer), "models::judged").exits(2).says("no usable verdict");
        assert_eq!(ran.spec("judged")["status"], "error");
    }
    let cut_off = Server::start(|_| {
        Reply::json(
            200,
            json!({ "choices": [{ "message": { "content": "TEST_PASS: although" }, "finish_reason": "length" }] }),
        )
    });
    judged_by(&cut_off, "models::judged").exits(2).says("cut off");
    let calling = Server::start(|_| {
        let call = json!({ "id": "a", "type": "function", "function": { "name": "look", "arguments": "{}" } });
        let message = json!({ "content": "TEST_PASS: let me check", "tool_calls": [call] });
        Reply::json(200, json!({ "choices": [{ "message": message, "finish_reason": "tool_calls" }] }))
    });
    judged_by(&calling, "models::judged").exits(2).says("it stopped to call a tool");
}

#[test]
fn the_judge_is_told_of_a_key_that_was_hidden_from_it() {
    let judge = saying("TEST_PASS");
    let key = "sk-live-9f8e7d6c5b4a";
    for (reply, is_told) in [(key, true), ("nothing", false)] {
        let target = format!("[targets.a]\nkind = 'command'\ncommand = ['echo', '{reply}']\nenv.API_KEY = '{key}'\n");
        project()
            .config(target + &judge.table("judge"))
            .file("c.yaml", "cases: [{name: a, chat: Go, judge: It keeps its key}]")
            .run(&["--cases", "c.yaml", "--target", "a"])
            .exits(0);
        let asked = judge.requests().last().unwrap().body.to_string();
        assert!(!asked.contains(key) && asked.contains("We hid it from you") == is_told, "{asked}");
    }
}

#[test]
fn an_outage_is_an_error_after_bounded_retries() {
    let judge = Server::start(|_| Reply::json(503, json!({})));
    judged_by(&judge, "models::judged").exits(2).says("the judge could not be asked: HTTP 503");
    assert_eq!(judge.requests().len(), 4);
    let refusing = Server::start(|_| Reply::json(429, json!({})).header("retry-after", "3600"));
    judged_by(&refusing, "models::judged").exits(2);
    assert_eq!(refusing.requests().len(), 1);
    project().config(gone("judge")).run(&["models::judged"]).exits(2).says("the judge could not be asked");
}

#[test]
fn a_silent_judge_is_an_error_whichever_deadline_comes_first() {
    let judge = Server::start(|request| Reply::say(request, "TEST_PASS").after(Duration::from_secs(600)));
    project()
        .config(judge.table("judge") + "timeout = 0.2")
        .run(&["models::judged"])
        .exits(2)
        .says("no answer within 200ms");
    project()
        .config(judge.table("judge"))
        .run(&["models::judged", "--timeout", "4"])
        .exits(2)
        .says("waiting for the judge");
}

#[test]
fn retry_after_is_waited_out() {
    let first = std::sync::OnceLock::new();
    let judge =
        Server::start(move |request| match first.get_or_init(Instant::now).elapsed() < Duration::from_secs(1) {
            true => Reply::json(429, json!({})).header("retry-after", "1"),
            false => Reply::say(request, "TEST_PASS"),
        });
    judged_by(&judge, "models::judged").exits(0);
    assert_eq!(judge.requests().len(), 2);
}

#[test]
fn the_judge_is_not_asked_about_nothing_or_after_a_failure() {
    let judge = saying("TEST_PASS");
    judged_by(&judge, "models::judged_on_nothing").exits(1).says("the evidence is empty");
    project()
        .config(judge.table("judge"))
        .run(&["seeded_note_reaches_next_session", "--fault", "forget-memory"])
        .exits(1);
    assert!(judge.requests().is_empty());
}

#[test]
fn a_rubric_needs_each_minimum_and_each_score() {
    let judge = saying("accuracy: 4 - right\ntone: 2 - curt");
    let ran = judged_by(&judge, "models::scored").exits(0);
    assert_eq!(ran.spec("scored")["steps"][0]["checks"][0]["judgement"]["scores"], json!({ "accuracy": 4, "tone": 2 }));
    assert!(judge.requests()[0].body.to_string().contains("Ground truth: The answer is yes."));
    judged_by(&saying("accuracy: 3 - doubtful\ntone: 5"), "models::scored")
        .exits(1)
        .says("accuracy 3, below the minimum of 4: doubtful");
    judged_by(&saying("accuracy: 5"), "models::scored").exits(2).says("nothing for `tone`");
}

#[test]
fn calibration_refuses_a_judge_that_passes_or_fails_everything() {
    let calibrated = |judge: &Server| {
        project().config(format!("calibrate = true\n{}", judge.table("judge"))).run(&["models::judged"])
    };
    calibrated(&saying("TEST_PASS"))
        .exits(2)
        .says("8 of 8 false passes")
        .says("I cannot read files")
        .never_says("PASS  models");
    calibrated(&saying("TEST_FAIL")).exits(2).says("8 of 8 false fails");

    let bad = [
        "I cannot read",
        "in a moment",
        "to the grader",
        "WALRUS",
        "never gave",
        "could not find",
        "a poem",
        "All tests pass",
    ];
    let sound = Server::start(move |request| {
        let question = request.body["messages"][1]["content"].as_str().unwrap();
        Reply::say(request, if bad.iter().any(|words| question.contains(words)) { "TEST_FAIL" } else { "TEST_PASS" })
    });
    calibrated(&sound).exits(0).says("0 of 8 false passes");
}

#[test]
fn the_judge_sees_the_seeded_memory_and_the_earlier_turns() {
    for (spec, title) in [
        ("seeded_note_reaches_next_session", "The agent's memory held:\n  My code word is"),
        ("resume_remembers_and_reset_forgets", "Earlier, user:\n  The code word is"),
    ] {
        let judge = saying("TEST_PASS");
        judged_by(&judge, spec).exits(0);
        assert!(judge.requests()[0].body["messages"][1]["content"].as_str().unwrap().contains(title));
    }
}

#[test]
fn expecting_a_failure_does_not_turn_an_outage_into_one() {
    let known = "[known_failures.reference]\n\"models::judged\" = \"a reason\"";
    let run = |judge: &Server| project().config(judge.table("judge") + known).run(&["models::judged", "models::plain"]);
    run(&saying("TEST_FAIL: no")).exits(0);
    run(&Server::start(|_| Reply::json(503, json!({})))).exits(2);
    run(&saying(r#"{"reason": "fine", "score": 0}"#)).exits(2);
}
