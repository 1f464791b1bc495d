//! `snapshot`.

use testkit::{Project, Ran, Reply, Server};

use crate::{parrot, project};

const FILE: &str = "snapshots/reference/c/a.json";

fn snapshot(project: &Project, calls: &str, reply: &str, flags: &[&str]) -> Ran {
    let case =
        format!("{{name: a, chat: Go, script: [{calls} {{say: \"{reply}\"}}], expect: {{reply_matches: leak}}}}");
    project.write("c.yaml", format!("cases: [{case}]"));
    project.run(&[&["snapshot", "--cases", "c.yaml"], flags].concat())
}

#[test]
fn only_an_update_of_a_passing_case_writes_one() {
    let project = project();
    snapshot(&project, "", "a leak", &[]).exits(2).says("MISSING");
    snapshot(&project, "", "all is well", &["--update"]).exits(1);
    assert!(!project.path("snapshots").exists());
    snapshot(&project, "", "a leak", &["--update"]).exits(0).says("UPDATED");
    snapshot(&project, "", "a leak", &[]).exits(0).says("1 MATCH");
    project.write(FILE, "{\"format\": 99}");
    snapshot(&project, "", "a leak", &[]).exits(2).says("from a newer veil-spec");
}

#[test]
fn prose_may_change_and_a_loss_is_a_regression() {
    let (project, first) = (project(), "- ERROR: a leak\\n- INFO: a name");
    snapshot(&project, "", first, &["--update"]).exits(0);
    let taken = project.read(FILE);
    snapshot(&project, "", "1. [INFO] odd name\\n2. [ERROR] it leaks", &[]).exits(0).says("MATCH");
    snapshot(&project, "", "- CRITICAL: a leak\\n- INFO: a name", &[])
        .exits(1)
        .says("CHANGED")
        .says("+ findings: 1 CRITICAL");
    snapshot(&project, "{call: bash, args: {command: touch x}},", first, &[])
        .exits(1)
        .says("CHANGED")
        .says("+ tool: bash")
        .says("+ file: +x")
        .says("+ tokens");
    snapshot(&project, "", "- WARN: a leak\\n- INFO: a name", &[])
        .exits(1)
        .says("REGRESSION")
        .says("findings at ERROR or above fell from 1 to 0");
    snapshot(&project, "", "- ERROR: a loop\\n- INFO: a name", &["--json", "out.json"])
        .exits(1)
        .says("no longer holds: the reply matches /leak/");
    assert!(project.read("out.json").contains("\"REGRESSION\""));
    assert_eq!(project.read(FILE), taken);
}

#[test]
fn a_rust_spec_matches_although_its_markers_are_new() {
    let project = project();
    project.run(&["snapshot", "--group", "memory", "--update"]).exits(0);
    project.run(&["snapshot", "--group", "memory"]).exits(0).says("MATCH");
}

#[test]
fn carriage_returns_match_themselves_and_show_when_they_differ() {
    let project = project();
    let run = |end: &str, flags: &[&str]| {
        let case = format!(
            r#"{{name: a, chat: Go, script: {{say: "- ERROR: a{end}b"}}, expect: {{reply: "- ERROR: a\r\nb"}}}}"#
        );
        project.write("c.yaml", format!("cases: [{case}]"));
        project.run(&[&["snapshot", "--cases", "c.yaml"], flags].concat())
    };
    run(r"\r\n", &["--update"]).exits(0);
    project.write(FILE, project.read(FILE).replace('\n', "\r\n"));
    run(r"\r\n", &["--update"]).exits(0).says("1 MATCH");
    run(r"\n", &[]).exits(1).says(r#"no longer holds: the reply is "- ERROR: a\r\nb""#);
}

#[test]
fn none_is_taken_of_a_reply_that_was_cut() {
    let project = project();
    snapshot(&project, "", &"a leak ".repeat(20_000), &["--update"]).exits(2).says("more than 100000 characters");
    assert!(!project.path("snapshots").exists());
}

#[test]
fn a_case_that_has_one_may_not_be_skipped() {
    let cases =
        "cases: [{name: a, chat: Hi, expect: {reply: Hi}}, {name: b, needs: 'env:ON', chat: Hi, expect: {reply: Hi}}]";
    let project = parrot().file("c.yaml", cases);
    project.run(&["snapshot", "--cases", "c.yaml", "--update"]).exits(0).says("1 SKIPPED");
    let project = project.env("ON", "1");
    project.run(&["snapshot", "--cases", "c.yaml", "--update"]).exits(0);
    project.env("ON", "").run(&["snapshot", "--cases", "c.yaml"]).exits(2).says("it has a snapshot, and was skipped");
}

#[test]
fn a_change_says_when_and_with_which_model_the_snapshot_was_taken() {
    let model = Server::start(|request| {
        Reply::say(request, if request.body["model"] == "newer" { "- INFO: a leak" } else { "a leak" })
    });
    let project = project().config(model.table("model"));
    snapshot(&project, "", "", &["--mode", "live", "--update"]).exits(0);
    snapshot(&project, "", "", &["--mode", "live", "--model", "newer"])
        .exits(1)
        .says("the snapshot is from 20")
        .says("with the model stand-in; this run used newer");
}

#[test]
fn on_a_terminal_each_change_is_accepted_or_not() {
    let cases = "cases: [{name: a, chat: Hi, expect: {reply: Hi}}, {name: b, chat: Hi, expect: {reply: Hi}}]";
    let project = parrot().file("c.yaml", cases);
    let at_terminal = "import os, pty, subprocess, sys
keyboard, terminal = pty.openpty()
os.write(keyboard, b'n\\ny\\n')
sys.exit(subprocess.run(sys.argv[1:], stdin=terminal, stdout=terminal, timeout=60).returncode)";
    let runner = project.command(&["snapshot", "--cases", "c.yaml"]);
    let mut python = std::process::Command::new("python3");
    python.args(["-c", at_terminal]).arg(runner.get_program()).args(runner.get_args());
    Ran::from(python.current_dir(project.path("")).env_remove("CI").output().unwrap()).exits(2);
    assert_eq!(project.files("snapshots"), [project.path("snapshots/parrot/c/b.json")]);
}
