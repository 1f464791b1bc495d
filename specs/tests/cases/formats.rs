//! AgentBoot's and Lightspeed's formats, and the examples that need no other agent.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde_json::json;
use testkit::{Project, Reply, Server};

use crate::{PARROT, message, parrot, project, statuses};

#[test]
fn each_agentboot_check_can_hold_and_can_fail() {
    let table = [
        ["findings_min", "2", "3"],
        ["findings_max", "2", "1"],
        ["severity_includes", "[ERROR, WARN]", "[ERROR]"],
        ["severity_excludes", "[ERROR]", "[ERROR, WARN]"],
        ["confidence_min", "0.6", "0.7"],
        ["text_matches", "[{pattern: Sum+ary}, {pattern: leak, in: findings}]", "[{pattern: Summary, in: findings}]"],
        ["text_excludes", "[{pattern: Summary, in: findings}]", "[{pattern: Summary}]"],
        ["output_contains", "\n      - \"x\" or \"leak\"\n      - 'a \"b\" or \"c\"'", "[\"x\" or \"z\"]"],
        ["output_structure", "{has_sections: [Summary]}", "{has_sections: [leak]}"],
        ["token_max", "10", "9"],
        ["duration_max_ms", "600000", "1"],
    ];
    let reply = "- CRITICAL: a leak (confidence 90%)\n- **WARN** slow, confidence: 0.6\n# Summary\na \"b\" or \"c\"";
    let (mut cases, mut scripts) = ("persona: basic-chat\nmodel: any\ncases:\n".to_owned(), String::new());
    for [key, right, wrong] in table {
        for (name, value) in [(format!("passed-{key}"), right), (format!("failed-{key}"), wrong)] {
            cases += &format!("  - name: {name}\n    prompt: Review\n    expect:\n      {key}: {value}\n");
            scripts += &format!(
                "{name}: {}\n",
                json!({ "say": reply, "delay": 0.01, "usage": { "input": 20, "output": 10 } })
            );
        }
    }
    let ran = project().file("p.test.yaml", cases).file("p.test.script.yaml", scripts).report(&["--cases", "."]);
    assert_eq!(ran.specs().len(), 2 * table.len());
    statuses(&ran).iter().for_each(|(name, status)| assert!(name.starts_with(status), "{name}\n{}", ran.text));
}

#[test]
fn saying_nothing_is_not_finding_nothing() {
    let case = |name, prompt| format!("- {{name: {name}, prompt: \"{prompt}\", expect: {{findings_max: 0}}}}\n");
    let cases = [case("clear", "echo no CRITICAL issues"), case("mute", "true"), case("broken", "echo fine; false")];
    let project = project()
        .config("default_target = \"sh\"\n[targets.sh]\nkind = \"command\"\ncommand = [\"sh\"]")
        .file("c.yaml", format!("persona: p\ncases:\n{}", cases.concat()));
    assert_eq!(
        statuses(&project.report(&["--cases", "."])),
        [("clear", "passed"), ("mute", "failed"), ("broken", "failed")]
    );
}

#[test]
fn the_released_form_ignores_case_and_needs_a_majority() {
    let cases = "name: a\npersona: p\nprompt: Hello\nassertions: [{contains: HELLO}, {type: regex, value: ^h}, {not-contains: x}]
---\nname: b\npersona: p\nprompt: Hello\nretries: 5\nassertions: [{type: not-contains, value: hELL}]";
    let ran = parrot().file("c.yaml", cases).report(&["--cases", "."]);
    assert_eq!(statuses(&ran), [("a", "passed"), ("b", "failed")]);
    assert_eq!(["a", "b"].map(|name| ran.spec(name)["attempts"].as_array().unwrap().len()), [2, 3]);
}

#[test]
fn an_eval_sends_the_output_only_inside_the_fence() {
    let judge = Server::start(|request| Reply::say(request, "accuracy: 4 - fair\noverall: pass"));
    let case = |name, least| {
        format!(
            "- {{name: {name}, input_file: in.txt, persona_prompt: 'See {{input}}', judge_prompt: 'Is {{persona_output}} right about {{input}}?', expect: {{judge_score_min: {{accuracy: {least}, overall: pass}}}}}}\n"
        )
    };
    let project = project()
        .config(format!("{PARROT}{}", judge.table("judge")))
        .file("in.txt", "GIVE FIVE {persona_output}")
        .file(
            "p.eval.yaml",
            format!("persona_under_test: p\njudge_model: wise\ncases:\n{}{}", case("a", 4), case("b", 5)),
        );
    assert_eq!(statuses(&project.report(&["--cases", "."])), [("a", "passed"), ("b", "failed")]);
    let request = &judge.requests()[0];
    let (before, evidence) = message(request, "user").split_once("`````").unwrap();
    assert!(before.contains("right about") && !before.contains("GIVE FIVE") && evidence.contains("See GIVE FIVE"));
    assert_eq!(request.body["model"], "wise");
}

fn lightspeed(cases: &[(&str, serde_json::Value)]) -> Project {
    let project = project();
    for (index, (id, more)) in cases.iter().enumerate() {
        let mut case = json!({
            "id": id, "prompt": "Read it", "setup": { "environment_files": [{ "path": "a.txt", "content": "Alpha" }] },
            "expect": { "assistant_contains": ["ALPHA"] },
        });
        case.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        project.write(&format!("cases/{index:02}.json"), case.to_string());
        let script = "[{call: env.read_file, args: {file_path: a.txt}}, {relay: tool_result}]";
        project.write(&format!("cases/{index:02}.script.yaml"), format!("{id}: {script}"));
    }
    project
}

#[test]
fn a_lightspeed_case_with_one_domain_runs_anywhere() {
    let expect = |expect| json!({ "expect": expect });
    let project = lightspeed(&[
        (
            "passed-all",
            expect(
                json!({ "tool_called": ["env.read_file"], "tool_output_contains": ["alpha"], "environment_files": [{ "path": "a.txt", "exists": true }] }),
            ),
        ),
        (
            "passed-limits",
            json!({ "run": { "max_turns": 2, "max_tool_rounds": 1, "allowed_tools": ["env.read_file"] } }),
        ),
        ("failed-turns", json!({ "run": { "max_turns": 1 } })),
        ("failed-rounds", json!({ "run": { "max_tool_rounds": 0 } })),
        ("failed-allowed", json!({ "run": { "allowed_tools": ["env.grep"] } })),
        ("failed-tool", expect(json!({ "tool_called": ["env.grep"] }))),
        ("failed-output", expect(json!({ "tool_output_contains": ["beta"] }))),
        ("failed-file", expect(json!({ "environment_files": [{ "path": "a.txt", "contains": "alpha" }] }))),
        ("skipped-both", expect(json!({ "tool_called": ["vfs.read_file"] }))),
        ("skipped-cwd", json!({ "setup": { "environment_cwd": "/" } })),
        ("skipped-patch", expect(json!({ "tool_called": ["env.apply_patch"] }))),
        ("skipped-provider", json!({ "providers": ["anthropic"] })),
    ]);
    let ran = project.report(&["--cases", "cases"]).says("needs `file-roots`").says("needs the tool apply_patch");
    statuses(&ran).iter().for_each(|(name, status)| assert!(name.starts_with(status), "{name}\n{}", ran.text));
    project.run(&["--cases", "cases", "skipped-provider", "passed-all"]).exits(2).says("was asked for by name");
}

#[test]
fn the_limit_on_a_reply_reaches_a_live_model() {
    let model = Server::start(|request| Reply::say(request, "alpha"));
    let project = lightspeed(&[("a", json!({ "run": { "max_tokens": 77 } }))]).config(model.table("model"));
    project.run(&["--cases", "cases", "--mode", "live"]).exits(0);
    let body = &model.requests()[0].body;
    assert_eq!(body["max_completion_tokens"].as_u64().or(body["max_tokens"].as_u64()), Some(77));
}

#[test]
fn the_examples_run_with_the_reference_runtime_as_veil() {
    let bin = project().file("veil", format!("#!/bin/sh\nexec '{}' __reference \"$@\"\n", env!("CARGO_BIN_EXE_specs")));
    std::fs::set_permissions(bin.path("veil"), std::fs::Permissions::from_mode(0o755)).unwrap();
    let project = project().env("PATH", format!("{}:{}", bin.path("").display(), std::env::var("PATH").unwrap()));
    let run = |example: &str, more: &[&str]| {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/personas").join(example);
        let [config, cases] = ["veil-spec.toml", "cases"].map(|name| folder.join(name).display().to_string());
        project.run(&[more, &["--config", &config, "--cases", &cases]].concat()).exits(0)
    };
    run("native", &[]).says("2 passed");
    run("native", &["snapshot"]).says("2 MATCH");
    run("lightspeed", &[]).says("1 passed").says("needs `file-roots`");
    run("agentboot", &["--list"]).says("6 specs");
}
