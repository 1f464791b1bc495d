//! `explore`, and cases with `rules`, on the reference runtime. `dev/run small-agent` shows that each kind of bug is found.

use serde_json::Value;
use testkit::Project;

use crate::{parrot, project};

const PAGE: &str = include_str!("../../../docs/explore.md");
const CASE: &str = "cases:
- name: counts
  task: Count.
  script: [{call: bash, args: {command: echo x >> runs.txt; echo COUNTED_$((6*7))}}, say: There are 42.]
  expect: {reply: There are 42.}
";

fn report(project: &Project) -> Value {
    serde_json::from_str(&project.read("found.json")).unwrap()
}

fn sweep(project: &Project, more: &[&str]) -> testkit::Ran {
    project.run(&[&["explore", "--cases=c.yaml", "--json=found.json", "--save=found"], more].concat())
}

#[test]
fn a_sweep_finds_nothing_in_a_sound_runtime() {
    let project = project().file("c.yaml", CASE);
    sweep(&project, &["--vary=early-end", "--vary=status/500", "--vary=kill"]).exits(0).says("no finding in");
    assert!(report(&project)["runs"].as_u64().unwrap() >= 15);
    assert_eq!(report(&project)["findings"], serde_json::json!([]));
}

#[test]
fn a_finding_is_cut_down_and_its_case_fails_only_with_the_fault() {
    for (fault, variation, rule) in [
        ("--fault=accept-cut-stream", "--vary=early-end/text", "no-broken-answer"),
        ("--fault=retry-reruns-tools", "--vary=status/500/once", "files-as-asked"),
        ("--fault=swallow-model-failure", "--vary=status/400/once", "fails-openly"),
    ] {
        let project = project().file("c.yaml", CASE);
        sweep(&project, &[fault, variation]).exits(1).says("FOUND");
        let found = report(&project);
        let finding = found["findings"].as_array().unwrap().iter().find(|it| it["rule"] == rule).expect(rule);
        let case = finding["case"].as_str().unwrap();
        assert_eq!(project.read(case).contains("runs.txt"), rule == "files-as-asked", "{}", project.read(case));
        project.run(&["--cases", case, fault]).exits(1).says(rule);
        project.run(&["--cases", case]).exits(0);
    }
}

#[test]
fn the_same_seed_makes_up_the_same_conversations() {
    let saved = |seed: &str| {
        let project = project();
        project.run(&["explore", "--fault=blank-tool-results", "--vary=shell/plain", "--save=found", seed]).exits(1);
        project.files("found").iter().map(|path| project.read(path)).collect::<Vec<_>>()
    };
    assert_eq!(saved("--seed=7"), saved("--seed=7"));
    assert_ne!(saved("--seed=7"), saved("--seed=8"));
}

#[test]
fn a_tool_of_unknown_effect_is_called_only_if_it_is_listed() {
    let ran = project().run(&["explore", "--vary=listed"]).exits(2);
    ran.says("nothing was explored").says("tools of unknown effect").says("todo_read");
    project().run(&["explore", "--vary=listed", "--tool=todo_read"]).exits(0).says("no finding in 1 run");
    project().run(&["explore", "--tool=todo_raed"]).exits(2).says("did you mean `todo_read`?");
}

#[test]
fn what_cannot_be_explored_is_no_pass() {
    let failing = project().file("c.yaml", CASE.replace("{reply: There are 42.}", "{reply: Other.}"));
    sweep(&failing, &[]).exits(2).says("does not pass undisturbed");
    parrot().run(&["explore"]).exits(2).says("did not ask the tap");
    project().run(&["explore", "--vary=edti"]).exits(2).says("did you mean `edit`?");
    project().run(&["explore", "--vary=throttled/typo"]).exits(2).says("unknown variation");
    project().run(&["explore", "no-such-spec"]).exits(2);
    let sound = project().file("c.yaml", CASE);
    sweep(&sound, &["--vary=status/401/once", "--vary=stub-fails/typo"]).says("--vary stub-fails/typo fits no point");
}

#[test]
fn no_command_s_report_replaces_a_case_file() {
    let project = project().file("c.yaml", CASE);
    for command in ["explore", "snapshot"] {
        project.run(&[command, "--cases=c.yaml", "--json=./c.yaml"]).exits(2).says("which this run reads");
    }
    assert_eq!(project.read("c.yaml"), CASE);
}

#[test]
fn the_manuals_case_passes_and_fails_with_its_fault() {
    let case = PAGE.split("```yaml\n").nth(1).unwrap().split("```").next().unwrap();
    let project = project().file("c.yaml", case);
    project.run(&["--cases=c.yaml"]).exits(0);
    project.run(&["--cases=c.yaml", "--fault=accept-cut-stream"]).exits(1).says("no-broken-answer");
    project.write("c.yaml", case.replace("rules: all", "rules: no-borken-answer"));
    project.run(&["--cases=c.yaml"]).exits(2).says("did you mean `no-broken-answer`?");
}

#[test]
fn each_flag_is_documented() {
    let help = project().run(&["explore", "--help"]).exits(0).text;
    let flags = help.lines().filter_map(|line| line.split_whitespace().take(2).find(|word| word.starts_with("--")));
    for flag in flags.filter(|flag| *flag != "--help") {
        assert!(PAGE.contains(&format!("`{flag}")), "{flag}");
    }
}

#[test]
fn each_rule_is_documented_under_its_name() {
    let source = include_str!("../../../veil-spec/src/witness/rules/rule.rs");
    let rows = source.lines().filter(|line| line.starts_with("    defect ") || line.starts_with("    policy "));
    let rules: Vec<Vec<_>> = rows.map(|row| row.split('"').collect()).collect();
    assert!(rules.len() > 30);
    for rule in rules {
        assert!(PAGE.contains(&format!("| `{}` | {} |", rule[1], rule[3])), "{}", rule[1]);
    }
}

#[test]
fn each_kind_of_report_is_in_the_manual_and_has_a_bug_in_the_small_agent() {
    let bugs = [include_str!("../portable/bugs.py"), include_str!("../portable/field_bugs.py")].concat();
    for line in include_str!("../../../dev/field/reports.tsv").lines().skip(1) {
        let kind = line.split('\t').next().unwrap();
        assert!(bugs.contains(&format!("\"{kind}\": (")), "{kind}");
        assert!(include_str!("../../../docs/field.md").contains(&format!("| `{kind}` |")), "{kind}");
    }
}
