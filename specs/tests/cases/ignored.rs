//! Nothing that a user wrote is ignored in silence.

use testkit::Project;

use crate::{PARROT, parrot, project, statuses};

const PASSES: &str = "cases: [{name: echoes, chat: Hi, expect: {reply: Hi}}]";

fn with_known_failure(entry: &str, cases: &str) -> Project {
    project().config(format!("{PARROT}[known_failures.parrot]\n{entry}\n")).file("cases/c.yaml", cases)
}

#[test]
fn no_case_file_drops_out_of_a_folder() {
    let project = parrot().file("cases/c.yaml", PASSES);
    project.write("cases/tool.json", r#"{"$schema": "https://tool.example/schema", "extends": "base"}"#);
    project.write("cases/reply.schema.json", r#"{"type": "object", "description": "A reply"}"#);
    for name in ["release.script.yaml", "db.schema.yaml", "saved.yaml.txt"] {
        project.write(&format!("cases/{name}"), PASSES);
    }
    project.run(&["--cases", "cases"]).exits(0).says("4 passed");

    project.write("cases/one.json", r#"{"$schema": "s.json", "id": "one", "prmpt": "Hi"}"#);
    project.run(&["--cases", "cases"]).exits(2).says("one.json:1").says("did you mean `prompt`?");
}

#[test]
fn scripts_that_no_case_file_reads_are_refused() {
    let project = parrot().file("cases/c.yaml", PASSES).file("cases/cc.script.yaml", "echoes: [say: Hi]");
    project.run(&["--cases", "cases"]).exits(2).says("cc.script.yaml: no case file reads these scripts");
}

#[test]
fn a_misspelt_tool_is_refused_once_the_agent_has_shown_its_own() {
    let case = "cases: [{name: a, needs: 'tool:raed_file', chat: Hi, script: [say: Hi], expect: {reply: Hi}}]";
    project().file("c.yaml", case).run(&["--cases", "c.yaml"]).exits(2).says("did you mean `read_file`?");
}

#[test]
fn a_known_failure_that_names_no_spec_is_a_warning() {
    let project = with_known_failure("'c::ecoes' = 'A slip'\n'elsewhere::spec' = 'Another runner has it'", PASSES);
    let ran = project.report(&["--cases", "cases"]).exits(0).never_says("elsewhere");
    let ran = ran.says("veil-spec.toml:6: the known failure `c::ecoes` names no spec; did you mean `c::echoes`?");
    assert_eq!(ran.json["warnings"].as_array().unwrap().len(), 1);
    project.run(&["--cases", "cases", "--strict"]).exits(2).says("--strict allows no warning");
}

#[test]
fn a_new_failure_does_not_hide_behind_a_known_one() {
    let cases = |first: &str| {
        format!(
            "cases: [{{name: a, turns: [{{task: one, expect: {{reply: {first}}}}}, {{task: two, expect: {{reply: 2}}}}]}}]"
        )
    };
    for step in ["2", "'the reply is \"2\"'"] {
        let entry = format!("'c::a' = {{ reason = 'It spells numbers', step = {step} }}");
        let project = with_known_failure(&entry, &cases("one"));
        project.run(&["--cases", "cases"]).exits(0).says("1 failed as known");
        project.write("cases/c.yaml", cases("1"));
        project.run(&["--cases", "cases"]).exits(1).says("this failure is another");
    }
}

#[test]
fn a_strict_run_needs_a_pass() {
    let project = with_known_failure("'c::echoes' = 'It is wrong'", &PASSES.replace("reply: Hi", "reply: Bye"));
    project.run(&["--cases", "cases"]).exits(0);
    project.run(&["--cases", "cases", "--strict", "--junit", "r.xml"]).exits(2).says("no spec passed");
    assert!(project.read("r.xml").contains("no spec passed"));
    project.write("cases/d.yaml", PASSES);
    let ran = project.report(&["--cases", "cases", "--strict"]).exits(0);
    assert_eq!(statuses(&ran), [("echoes", "failed"), ("echoes", "passed")]);
}
