//! `review`.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};
use testkit::{Project, Ran, Reply, Server};

use crate::{PARROT, message, project};

const REVIEW: [&str; 4] = ["review", "report.json", "--out", "answers.json"];

/// A stored run in which the judge passed two replies and failed one.
fn stored_run() -> Project {
    let verdict =
        |request: &testkit::Request| if message(request, "user").contains("poor") { "TEST_FAIL" } else { "TEST_PASS" };
    let judge = Server::start(move |request| Reply::say(request, verdict(request)));
    let cases =
        ["one", "two\\e[2J", "poor"].map(|word| format!("- {{name: {}, chat: \"{word}\", judge: Good}}\n", &word[..3]));
    let project = project()
        .config(format!("{PARROT}{}", judge.table("judge")))
        .file("c.yaml", format!("cases:\n{}", cases.concat()));
    project.report(&["--cases", "c.yaml"]).exits(1);
    project
}

fn answer(project: &Project, answers: &str) -> Ran {
    project.write("input.txt", answers);
    let input = std::fs::File::open(project.path("input.txt")).unwrap();
    project.command(&REVIEW).stdin(input).output().unwrap().into()
}

fn saved(project: &Project) -> Value {
    serde_json::from_str(&project.read("answers.json")).unwrap()
}

#[test]
fn a_review_is_taken_up_where_it_stopped() {
    let project = stored_run();
    answer(&project, "perhaps\nY\r\npartly\nthe line number\nq\n").exits(2).says("1 of 3").never_says("2 of 3:");
    let first = &saved(&project)["samples"][0];
    assert_eq!(
        [&first["accurate"], &first["missing"], &first["wrong"]],
        [&json!("yes"), &json!("the line number"), &Value::Null]
    );
    answer(&project, "\ny\ny\n\n\ny\ny\n\n\ntune\n").exits(0).says("agreed with you on 2 of 3").never_says("\x1b");
    assert_eq!(saved(&project)["recommendation"], "tune");
    assert_eq!(saved(&project)["agreement"], json!({ "agreed": 2, "judge_too_kind": 0, "judge_too_strict": 1 }));
}

#[test]
fn an_answer_outlives_a_kill() {
    let project = stored_run();
    let mut child = project.command(&REVIEW).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.as_mut().unwrap().write_all(b"no\n").unwrap();
    let mut questions = BufReader::new(child.stdout.as_mut().unwrap()).split(b'?');
    assert!(questions.any(|text| text.unwrap().ends_with(b"severities right")));
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(saved(&project)["samples"][0]["accurate"], "no");
}

#[test]
fn no_other_file_is_overwritten() {
    let project = stored_run();
    answer(&project, "y\n").exits(2);
    project.write("answers.json", project.read("answers.json").replace("\"run\": \"2", "\"run\": \"1"));
    answer(&project, "y\n").exits(2).says("the review of another run");
    project.run(&["review", "report.json", "--out", "report.json"]).exits(2).says("this is not a review");
    project.run(&["review", "c.yaml"]).exits(2).says("c.yaml:1: this is not a report");
}

#[test]
fn a_reply_gets_a_score_and_notes() {
    let project = stored_run();
    answer(&project, "6\n4\ny\ny\n\n\nterse, and right\n1\n").exits(2).says("Your mean score is 2.5 of 5");
    let first = &saved(&project)["samples"][0];
    assert_eq!([&first["score"], &first["notes"]], [&json!(4), &json!("terse, and right")]);
    answer(&project, "n\n").exits(2).says("2 of 3:").never_says("How good");
}
