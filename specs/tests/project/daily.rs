//! `--rerun-failed`, `--fail-fast` and `--baseline`.

use testkit::{Reply, Server};

use crate::{FAULT, OTHER, SPEC, project};

const LIST: &str = "target/veil-spec/failed-specs.json";

#[test]
fn a_run_that_passes_leaves_no_file_and_nothing_to_rerun() {
    let project = project();
    project.run(&[SPEC]).exits(0);
    assert!(project.files("").is_empty() && !project.path("target").exists());
    project.run(&["--rerun-failed"]).exits(2).says("no failure is left");
}

#[test]
fn a_failure_stays_listed_until_it_passes() {
    let project = project();
    project.run(&[SPEC, OTHER, "--fault", FAULT]).exits(1);
    project.run(&[OTHER]).exits(0);
    project.run(&["--rerun-failed", "--group", "flows"]).exits(2).says("outside this selection");

    let again = project.report(&["--rerun-failed", "--fault", FAULT]).exits(1);
    assert_eq!((again.specs().len(), again.specs()[0]["id"].as_str()), (1, Some(SPEC)));
    project.run(&["--rerun-failed"]).exits(0).says("1 passed, 0 failed");
    assert!(!project.path(LIST).exists());
}

#[test]
fn a_damaged_list_is_named_and_then_replaced() {
    let project = project().file(LIST, "{");
    project.run(&["--rerun-failed"]).exits(2).says("failed-specs.json:1: this is not a list of failures");
    project.run(&[OTHER]).exits(0);
    assert!(!project.path(LIST).exists());
}

#[test]
fn fail_fast_says_what_did_not_run() {
    let last = "memory::global_and_own_memory_but_no_other";
    let ran =
        project().report(&[SPEC, last, "--fault", FAULT, "--fail-fast"]).exits(1).says("--fail-fast ended the run");
    assert_eq!(ran.spec(last)["not_run"], true);
}

#[test]
fn each_run_can_be_compared_with_the_one_before() {
    let project = project();
    project.run(&[SPEC, OTHER, "--json", "last.json"]).exits(0);
    let compared =
        |more: &[&str]| project.run(&[&[SPEC, "--baseline", "last.json", "--json", "last.json"], more].concat());

    compared(&["--fault", FAULT])
        .exits(1)
        .says(&format!("newly fails    {SPEC}  passed → failed"))
        .says("the baseline has 1 spec that this run lacks");
    compared(&["--fault", FAULT]).exits(1).says("no change since the baseline");
    compared(&[]).exits(0).says(&format!("newly passes   {SPEC}"));

    let judge = Server::start(|request| Reply::say(request, "TEST_PASS\nIt does."));
    project.write("veil-spec.toml", judge.table("judge") + "input_price = 1\noutput_price = 1");
    compared(&[]).exits(0).says(&format!("costs more     {SPEC}"));
}

#[test]
fn a_bad_baseline_is_refused_before_the_run() {
    let project =
        project().file("cut.json", "{\n\"format\": 1,\n\"specs\": [").file("new.json", "\u{feff}{\"format\": 2}");
    for (file, cause) in [
        ("none.json", "cannot read the baseline none.json"),
        ("cut.json", "cut.json:3: this is not a report from --json"),
        ("new.json", "new.json:1: this report from --json has format 2"),
    ] {
        project.run(&[SPEC, "--baseline", file]).exits(2).says(cause).never_says("running");
    }
}
