//! Attempts, rates and flakiness.

use serde_json::{Value, json};
use testkit::Ran;

use crate::project;
use crate::stand_in::in_turn;

fn attempts(answers: &'static [&'static str], arguments: &[&str]) -> (Ran, Value) {
    let model = in_turn(answers);
    let ran = project().config(model.table("model")).report(&[arguments, &["--mode", "live"]].concat());
    let spec = ran.specs()[0].clone();
    assert_eq!(spec["attempts"].as_array().unwrap().len(), model.requests().len());
    (ran, spec)
}

#[test]
fn two_of_three_stops_once_decided_and_then_shows_no_rate() {
    let (ran, spec) = attempts(&["yes"], &["two_of_three"]);
    ran.exits(0).says("attempts: passed, passed\n").never_says("rate:");
    assert_eq!((&spec["rate"], &spec["flaky"]), (&Value::Null, &json!(false)));
    attempts(&["no"], &["two_of_three"]).0.exits(1).says("FAIL ").says("attempts: failed, failed\n");
    attempts(&["yes", "no"], &["two_of_three"])
        .0
        .exits(0)
        .says("FLAKY")
        .says("attempts: passed, failed, passed")
        .says("received: \"no\"");
}

#[test]
fn an_attempt_that_errors_is_no_pass() {
    let (ran, spec) = attempts(&["yes", "down", "down"], &["two_of_three"]);
    ran.exits(2);
    assert_eq!(spec["status"], "error");
}

#[test]
fn a_skip_hides_no_earlier_failure() {
    for (answers, status) in [(&["no", "maybe"], "failed"), (&["yes", "maybe"], "skipped")] {
        let model = in_turn(answers);
        let ran = project().config(model.table("model")).report(&["skips_if_unsure", "--mode", "live"]);
        assert_eq!(ran.specs()[0]["status"], status, "{}", ran.text);
    }
}

#[test]
fn runs_never_stops_early_and_gives_the_rate() {
    let (ran, spec) = attempts(&["yes", "yes", "yes", "yes", "no"], &["two_of_three", "--runs", "5"]);
    assert_eq!((&ran.json["runs"], &spec["rate"]["passes"]), (&json!(5), &json!(4)));
    ran.exits(0).says("4 of 5 passed, 80% (95% Wilson interval 38% to 96%), pass^2 0.60, pass^3 0.40, pass^5 0.00");
}

#[test]
fn without_a_tolerance_every_attempt_must_pass() {
    let (ran, spec) = attempts(&["yes", "no"], &["models::plain", "--runs", "3"]);
    ran.exits(1).says("FLAKY").says("1 flaky and failed");
    assert_eq!((&spec["status"], &spec["flaky"]), (&json!("failed"), &json!(true)));
}

#[test]
fn a_minimum_rate_is_held() {
    attempts(&["yes", "yes", "no", "yes"], &["models::mostly"]).0.exits(0).says("3 of 4 passed");
    attempts(&["yes", "no"], &["models::mostly"]).0.exits(1).says("2 of 4 passed");
}
