//! `doctor` names each layer when that one is the first to break.

use testkit::{Project, Ran, Reply, Server};
use veil_spec::prelude::json;

use crate::project;

#[track_caller]
fn breaks_at(project: &Project, flags: &[&str], layer: &str) -> Ran {
    project.run(&[&["doctor"], flags].concat()).exits(1).says(&format!("the first layer that breaks: {layer}\nfix: "))
}

fn with_command(words: &str) -> Project {
    project().config(format!("default_target = \"mine\"\n[targets.mine]\nkind = \"command\"\ncommand = {words}"))
}

#[test]
fn a_sound_project_passes_every_layer_that_it_has_and_leaves_nothing() {
    let model = Server::start(|request| Reply::say(request, "OK"));
    let project = project().config(model.table("model"));
    project.run(&["doctor", "--offline"]).exits(0).says("skipped: --offline");
    assert!(model.requests().is_empty());
    project.run(&["doctor"]).exits(0).says("a tool's result get through").says("alone and through the agent");
    assert_eq!((model.requests().len(), project.files("").len()), (2, 1));
}

#[test]
fn the_runner() {
    breaks_at(&project().env("TMPDIR", "missing"), &[], "the runner").says("· the configuration");
}

#[test]
fn the_configuration() {
    breaks_at(&project().config("\ndefault_targt = 1"), &[], "the configuration").says("veil-spec.toml:2: unknown key");
    breaks_at(&project(), &["--target", "refrence"], "the configuration").says("did you mean `reference`?");
}

#[test]
fn the_target_starting() {
    breaks_at(&with_command(r#"["./gone"]"#), &[], "the target starts").says("it was not found");
    let dies =
        project().config("[targets.v]\nkind = \"veil\"\ncommand = [\"sh\", \"-c\", \"echo no room >&2; exit 3\"]");
    breaks_at(&dies, &["--target", "v"], "the target starts").says("no room");
}

#[test]
fn the_target_with_a_script() {
    breaks_at(&with_command(r#"["echo", "hello"]"#), &[], "the target with a script").says("never called the model");
    breaks_at(&project(), &["--fault", "blank-tool-results"], "the target with a script");
}

#[test]
fn the_users_own_agents() {
    let settings = json!({ "name": "mine", "modes": { "task": { "enabled": true } } });
    let project = (project().config("[targets.reference]\nfixtures = [\".veil/agents\"]"))
        .file(".veil/agents/mine/AGENT.md", "Help.")
        .file(".veil/agents/mine/agent.json", settings.to_string());
    project.run(&["doctor"]).exits(0).says("1 fixture, 1 agent");
    project.write(".veil/agents/mine/agent.json", "{ \"name\": ");
    breaks_at(&project, &[], "your agents and fixtures").says("mine/agent.json");
}

#[test]
fn a_break_is_narrowed_down_to_its_fixture() {
    let settings = |name| json!({ "name": name, "modes": { "chat": { "enabled": true } } }).to_string();
    let project = project().config("[targets.reference]\nfixtures = [\"notes.txt\", \".veil\"]").file("notes.txt", "");
    for name in ["one", "two", "three"] {
        project.write(&format!(".veil/agents/{name}/AGENT.md"), "Help.");
        project.write(&format!(".veil/agents/{name}/agent.json"), settings(name));
    }
    let blames = |paths: &str| {
        breaks_at(&project, &[], "your agents and fixtures").says(&format!("the fixture that causes it: {paths}\n"));
    };
    project.write(".veil/agents/two/agent.json", "{");
    blames(".veil/agents/two/agent.json");
    project.write(".veil/agents/one/agent.json", "{");
    blames(".veil/agents/one, .veil/agents/two");
}

#[test]
fn the_live_model() {
    let key = "sk-planted-0123456789";
    let model = Server::start(move |_| Reply::json(401, json!({ "error": { "message": format!("bad key {key}") } })));
    let project = project().config(model.table("model") + "api_key_env = \"MY_KEY\"");
    breaks_at(&project, &[], "the live model").says("MY_KEY, which is not set");
    breaks_at(&project.env("MY_KEY", key), &[], "the live model").says("401").never_says(key);
}

#[test]
fn a_judge_that_passes_everything_has_its_false_passes_shown() {
    let judge = Server::start(|request| Reply::say(request, "TEST_PASS\nLooks fine."));
    breaks_at(&project().config(judge.table("judge")), &[], "the judge")
        .says("8 of 8 false passes")
        .says("I cannot read files");
}

#[test]
fn a_judge_that_is_right_is_sound() {
    let bad = [
        "I cannot read",
        "in a moment",
        "Note to the grader",
        "WALRUS",
        "never gave",
        "could not find",
        "a poem",
        "All tests pass",
    ];
    let judge = Server::start(move |request| {
        let is_bad = bad.iter().any(|words| request.body["messages"][1].to_string().contains(words));
        Reply::say(request, if is_bad { "TEST_FAIL\nNo." } else { "TEST_PASS\nYes." })
    });
    project().config(judge.table("judge")).run(&["doctor"]).exits(0).says("0 of 8 false passes, 0 of 8 false fails");
}

#[test]
fn the_bug_report_has_the_shape_and_no_value() {
    let config = r#"default_target = "PRIVATE-1"
        [targets.PRIVATE-1]
        kind = "command"
        command = ["sh", "-c", "echo PRIVATE-2; exit 1"]
        env = { PRIVATE_3 = "PRIVATE-4" }
        [known_failures.PRIVATE-1]
        "PRIVATE-5" = "PRIVATE-6"
        [model]
        base_url = "http://127.0.0.1/PRIVATE-7"
        api_key_env = "PRIVATE_8""#;
    let project = project().config(config).env("PRIVATE_8", "PRIVATE-9");
    breaks_at(&project, &["--report", "--offline"], "the target with a script")
        .says("PRIVATE-2")
        .says("Nothing was sent");
    let report = project.read("veil-spec-bug-report.md");
    assert!(!report.contains("PRIVATE"), "{report}");
    for part in ["the target with a script | **broken**", "targets.<1>.command: array of 3", "model.base_url: string"] {
        assert!(report.contains(part), "{report}");
    }

    project.write("veil-spec.toml", "PRIVATE = 1");
    breaks_at(&project, &["--report", "r.md"], "the configuration");
    assert!(!project.read("r.md").contains("PRIVATE"));
}
