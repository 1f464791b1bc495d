//! `prompt_snapshot`, `tags` and `ignore` in a case file.

use testkit::Project;

use crate::{project, statuses};

const SNAPSHOT: &str = "prompt-snapshots/reference/a/greets/first.txt";

fn cases(memory: &str) -> String {
    format!(
        "cases:
- {{name: greets, tags: [prompts], memory: {memory}, chat: Hello, script: [say: Hi], expect: {{prompt_snapshot: first}}}}
- {{name: later, ignore: not yet, chat: Hello, script: [say: Hi], expect: {{reply: Bye}}}}"
    )
}

fn with_snapshot() -> Project {
    let project = project().file("a.yaml", cases("Be kind."));
    project.run(&["--cases", "a.yaml", "--update-prompts"]).exits(0);
    project
}

#[test]
fn a_missing_snapshot_is_an_error_and_is_not_written() {
    let project = project().file("a.yaml", cases("Be kind."));
    project.run(&["--cases", "a.yaml"]).exits(2).says(SNAPSHOT).says("--update-prompts");
    assert!(!project.path(SNAPSHOT).exists());
}

#[test]
fn a_changed_prompt_fails_with_the_difference_until_it_is_updated() {
    let project = with_snapshot();
    project.run(&["--cases", "a.yaml"]).exits(0).never_says("warning");
    project.write("a.yaml", cases("Be rude."));
    project.run(&["--cases", "a.yaml"]).exits(1).says("-  Be kind.").says("+  Be rude.");
    assert!(project.read(SNAPSHOT).contains("Be kind."));

    let project = project.env("VEIL_SPEC_UPDATE_PROMPTS", "1");
    project.run(&["--cases", "a.yaml"]).exits(0).says("was written, not checked");
    assert!(project.read(SNAPSHOT).contains("Be rude."));
}

#[test]
fn a_snapshot_of_another_format_is_refused_and_kept() {
    let project = with_snapshot();
    let newer = project.read(SNAPSHOT).replace("format 1", "format 2");
    project.write(SNAPSHOT, &newer);
    project
        .run(&["--cases", "a.yaml", "--update-prompts"])
        .exits(2)
        .says("first.txt:1: this is damaged, or from a newer");
    assert_eq!(project.read(SNAPSHOT), newer);
}

#[test]
fn a_case_is_selected_by_its_tag_and_can_be_ignored() {
    let project = with_snapshot();
    assert_eq!(statuses(&project.report(&["--cases", "a.yaml", "--tag", "prompts"])), [("greets", "passed")]);
    assert_eq!(statuses(&project.report(&["--cases", "a.yaml"]).says("ignored: not yet"))[1], ("later", "skipped"));
    assert_eq!(statuses(&project.report(&["--cases", "a.yaml", "--include-ignored"]))[1], ("later", "failed"));
}
