//! Statuses and exit codes.

use testkit::Ran;

use crate::{project, shell_target};

/// Holds each spec of a group to its own description.
fn each_gets_its_described_status(group: &str) -> Ran {
    let ran = project().config("max_requests = 20").report(&["--group", group]).exits(1);
    assert!(ran.specs().len() > 10);
    for spec in ran.specs() {
        let (status, words) = spec["description"].as_str().unwrap().split_once(": ").unwrap();
        let block = ran.text.split_once(&format!(" {}  ", spec["id"].as_str().unwrap())).unwrap().1;
        let block = block.split(&format!(" {group}::")).next().unwrap();
        let shown: String =
            block.lines().filter(|line| !line.trim_start().starts_with(|c: char| c.is_ascii_digit())).collect();
        assert!(
            spec["status"] == status && shown.contains(words),
            "{} must be {status}, with {words:?}:\n{block}",
            spec["id"]
        );
    }
    ran
}

#[test]
fn nothing_passes_vacuously() {
    each_gets_its_described_status("vacuous");
}

#[test]
fn each_kind_of_check_fails_when_it_should() {
    each_gets_its_described_status("wrong").never_says("\x1b").never_says("\x07");
}

#[test]
fn a_spec_that_panics_or_hangs_fails_alone() {
    each_gets_its_described_status("unruly").says("panic!(\"on purpose\")").never_says("thread 'spec'");
}

#[test]
fn exit_codes_follow_the_outcomes() {
    let project = project();
    let code = |arguments: &[&str]| project.run(arguments).code;
    let (passes, fails, errs, skips) =
        ("models::plain", "wrong::reply", "unruly::returns_an_io_error", "unruly::lacks_a_program");
    assert_eq!([code(&[passes]), code(&[passes, skips]), code(&[passes, fails, errs])], [0, 0, 1]);
    assert_eq!([code(&[passes, errs]), code(&[skips]), code(&[passes, skips, "--strict"])], [2, 2, 2]);
    project.run(&["models::judged"]).exits(0).says("level 2 of 5, 1 check skipped: no judge");
    project.run(&["models::judged", "--strict"]).exits(2).says("--strict allows no skip");
}

#[test]
fn a_non_blocking_spec_is_reported_and_changes_nothing() {
    shell_target("command", "echo hello")
        .run(&["shell::says_"])
        .exits(0)
        .says("FAIL  shell::says_goodbye")
        .says("non-blocking");
}

#[test]
fn a_known_failure_must_go_on_failing() {
    let known = |id: &str| project().config(format!("[known_failures.reference]\n\"{id}\" = \"a reason\""));
    known("wrong::reply").run(&["wrong::reply", "models::plain"]).exits(0).says("KNOWN").says("a reason");
    known("models::plain").run(&["models::plain"]).exits(1).says("remove it from [known_failures]");
    known("unruly::returns_an_io_error").run(&["unruly::returns_an_io_error", "models::plain"]).exits(2);
}

#[test]
fn an_absence_that_nothing_could_show_is_an_error() {
    let ran = shell_target("command", "echo hello").report(&["shell::runs_no_tool"]).exits(2);
    assert_eq!(ran.spec("runs_no_tool")["status"], "error");
    shell_target("command", "echo hello")
        .run(&["shell::counts_no_tool"])
        .exits(2)
        .says("no model request came through");
}

#[test]
fn a_request_for_a_title_uses_no_turn_and_is_never_the_conversation() {
    let run = |prompts: &str| project().env("SYSTEM_PROMPTS", prompts).run(&["shell::one_turn", "--target", "titler"]);
    run("Generate a short title for this chat.|You help.").exits(0);
    run("You write blog posts. Give each post a title.").exits(0);
    run("Write a title.").exits(2).says("was taken for a side request");
}

#[test]
fn each_standing_check_catches_what_no_expectation_looks_at() {
    let cases = [
        ("models::plain", "double-input-tokens", "the reported usage is the usage served"),
        ("task_runs_to_its_end", "lose-tool-input", "the events agree with what the model was sent"),
        ("flows::history_survives_a_restart", "forget-own-replies", "history"),
    ];
    for (spec, fault, check) in cases {
        project().run(&[spec, "--fault", fault]).exits(1).says(check);
    }
    project().run(&["models::unchecked_usage", "--fault", "double-input-tokens"]).exits(0);
    project()
        .config("[targets.reference]\nwithout = [\"usage\"]")
        .run(&["models::plain", "--fault", "double-input-tokens"])
        .exits(0);
}

#[test]
fn fail_fast_starts_nothing_more() {
    let ran = project().report(&["--group", "wrong", "--fail-fast"]).exits(1).says("not run: wrong::severity");
    assert_eq!(ran.specs().iter().filter(|spec| spec["status"] == "failed").count(), 1);
}
