//! The specs of `trials/ordinary.rs`, in a runner.

use testkit::Ran;

use crate::project;

/// The start of the place of the trials' line that has this comment.
fn line_with(comment: &str) -> String {
    let index = include_str!("../../src/trials/ordinary.rs").lines().position(|line| line.ends_with(comment));
    format!("dev/selftest/src/trials/ordinary.rs:{}:", index.unwrap() + 1)
}

fn ids(ran: &Ran) -> Vec<&str> {
    ran.specs().iter().map(|spec| spec["id"].as_str().unwrap()).collect()
}

#[test]
fn each_spec_ends_as_it_should() {
    let ran = project().report(&["--group", "ordinary"]).exits(1);
    let wanted = [
        ("plain", "passed", r#""level":3"#),
        ("rows::case_1", "passed", r#"Case: (1, \"Hi.\")"#),
        ("rows::case_2", "failed", "Bye."),
        ("rows::case_3", "passed", ""),
        ("checks_nothing", "failed", "the spec checks nothing"),
        ("foreign_error", "error", "invalid digit"),
        ("skips", "skipped", "there is no database"),
        ("skips_after_a_failure", "failed", ""),
        ("put_aside", "skipped", "ignored: it takes a day"),
        ("deep::case_1", "passed", r#""level_reached":4"#),
        ("deep::case_2", "failed", "its deepest check is level 3"),
        ("deep::case_3", "failed", "a level from 1 to 4"),
        ("typed_reply::case_1", "passed", ""),
        ("typed_reply::case_2", "failed", "cannot read the reply as"),
        ("typed_arguments::case_1", "passed", ""),
        ("typed_arguments::case_2", "failed", "never ran read_file"),
        ("mistyped_arguments", "failed", "cannot read the arguments of bash"),
        ("through_a_helper", "failed", ""),
        ("snapshot", "error", "there is no snapshot at"),
    ];
    assert_eq!(ran.specs().len(), wanted.len());
    for (name, status, words) in wanted {
        let spec = ran.spec(&format!("ordinary::{name}"));
        assert_eq!(spec["status"], status, "{name}:\n{}", ran.text);
        assert!(spec.to_string().contains(words), "{spec}");
    }
}

#[test]
fn a_failure_names_the_line_of_the_spec() {
    let helper = format!("in the spec: {}", line_with("// the failing call"));
    project().run(&["ordinary::through_a_helper"]).exits(1).says(&helper);
    project().run(&["ordinary::foreign_error"]).exits(2).says(&format!("--> {}", line_with("// the bad number")));
    project().run(&["ordinary::rows::case_2"]).exits(1).never_says("in the spec");
}

#[test]
fn rows_and_tags_select() {
    assert_eq!(ids(&project().report(&["ordinary::rows::case_3"]).exits(0)), ["ordinary::rows::case_3"]);
    assert_eq!(ids(&project().report(&["--tag", "quick"]).exits(0)), ["ordinary::plain"]);
    assert_eq!(ids(&project().report(&["--tag", "quick", "--tag", "slow"]).exits(1)).len(), 4);
    project().run(&["--tag", "quikc"]).exits(2).says("did you mean `quick`?");
}

#[test]
fn selecting_by_level_names_the_specs_that_state_none() {
    let warning = "leaves out the specs that state none: ordinary::plain\n";
    let flags = ["ordinary::plain", "ordinary::rows::case_1", "--max-level", "3"];
    assert_eq!(ids(&project().report(&flags).exits(0).says(warning)), ["ordinary::rows::case_1"]);
    project().run(&[&flags[..], &["--list"]].concat()).exits(0).says(warning);
    project().run(&[&flags[..], &["--strict"]].concat()).exits(2).says(warning);
    project().run(&["ordinary::plain", "--level", "3"]).exits(2).says(warning);
}

#[test]
fn an_ignored_spec_runs_only_when_asked_for() {
    let listed = project().run(&["--group=ordinary", "--list", "--ignored"]).exits(0);
    assert_eq!(listed.text, "ordinary::put_aside: test\n");
    assert_eq!(ids(&project().report(&["--group=ordinary", "--ignored"]).exits(1)), ["ordinary::put_aside"]);
    project().run(&["ordinary::put_aside", "--include-ignored"]).exits(1).says("put_aside --include-ignored");
}

#[test]
fn a_snapshot_masks_markers_and_paths_and_holds_in_another_folder() {
    let path = "prompt-snapshots/reference/ordinary/snapshot/errand.txt";
    let first = project();
    first.run(&["ordinary::snapshot", "--update-prompts"]).exits(0).says("was written, not checked");
    let stored = first.read(path);
    for part in ["Remember {{marker:1}}.", "{{folder:1}}", "tool bash:", "call bash:", "## request 2"] {
        assert!(stored.contains(part), "{part} is not in:\n{stored}");
    }
    let saved_on_windows = format!("\u{feff}{}", stored.replace('\n', "\r\n"));
    project().file(path, saved_on_windows).run(&["ordinary::snapshot", "--strict"]).exits(0);
}
