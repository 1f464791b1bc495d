//! The console's output is an interface, so snapshots hold it.

use regex::Regex;

use crate::project;

/// The output as it is under `cargo run`, without what differs from run to run.
fn console(arguments: &[&str], exit_code: i32) -> String {
    steady(&project().env("CARGO_PKG_NAME", "specs").run(arguments).exits(exit_code).text)
}

fn steady(text: &str) -> String {
    let volatile = [
        (r"\d+\.\d\ds", "0.00s"),
        (r"([A-Z])_[a-z2-9]{8}", "${1}_xxxxxxxx"),
        (r"\d{8}-\d{6}-\w{4}", "<run>"),
        (" --release", ""),
    ];
    volatile.iter().fold(text.to_owned(), |text, (pattern, with)| {
        Regex::new(pattern).unwrap().replace_all(&text, *with).into_owned()
    })
}

#[test]
fn the_main_job() {
    insta::assert_snapshot!(console(&["--group", "memory"], 0));
}

#[test]
fn the_main_job_on_a_runtime_that_forgets() {
    insta::assert_snapshot!(console(&["--group", "memory", "--fault", "forget-memory"], 1));
}

#[test]
fn a_tool_that_hides_its_failure() {
    insta::assert_snapshot!(console(&["bash_reports_a_failure", "--fault", "bash-hides-failure"], 1));
}

#[test]
fn the_plan() {
    insta::assert_snapshot!(console(&["--list", "--group", "memory", "--group", "cli"], 0));
}

#[test]
fn one_fault_under_mutate() {
    insta::assert_snapshot!(console(&["mutate", "--group", "memory", "--fault", "forget-global-memory"], 0));
}

#[test]
fn a_fault_that_survives_fails_mutate() {
    project()
        .run(&["mutate", "--group", "memory", "--fault", "glob-matches-all"])
        .exits(1)
        .says("SURVIVED glob-matches-all");
}

#[test]
fn the_readme_shows_a_real_spec_and_its_real_failure() {
    let (readme, source) = (include_str!("../../../README.md"), include_str!("../../src/veil/memory.rs"));
    let block = |start: &str| readme[readme.find(start).unwrap()..].split("```").next().unwrap();
    assert!(source.contains(block("/// A note in an agent's memory")));
    assert!(console(&["--group", "memory", "--fault", "forget-memory"], 1).contains(&steady(block("FAIL  memory::"))));
}
