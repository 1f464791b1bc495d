//! A planted key is found nowhere.

use serde_json::json;
use testkit::{Project, Reply, Server};

use crate::stand_in::obedient;
use crate::{RUNNER, project};

const KEYS: [&str; 3] = ["sk-PLANTED-model-1", "sk-PLANTED-judge-2", "sk-PLANTED-auth-3"];

fn planted(model: &Server, judge: &Server) -> Project {
    let target = format!(
        "default_target = \"mine\"\n[targets.mine]\nkind = \"veil\"\ncommand = [\"{RUNNER}\", \"__reference\"]\n"
    );
    let config = format!(
        "{target}{}api_key_env = \"MODEL_KEY\"\n{}api_key_env = \"JUDGE_KEY\"",
        model.table("model"),
        judge.table("judge")
    );
    let auth = json!({ "other": { "api_key": KEYS[2] } }).to_string();
    project()
        .config(config)
        .env("MODEL_KEY", KEYS[0])
        .file(".env", format!("JUDGE_KEY={}", KEYS[1]))
        .file(".veil/auth.json", auth)
}

/// Runs with every report on, and searches the console and all that was written.
fn assert_no_key(project: &Project, exit_code: i32) {
    let ran = project
        .report(&["models::snoops", "--mode", "record", "--keep", "--html", "r.html", "--junit", "r.xml"])
        .exits(exit_code)
        .never_says("PLANTED")
        .says("kept:");
    let written: Vec<_> = project
        .files("")
        .into_iter()
        .filter(|file| ![".env", ".veil/auth.json"].iter().any(|own| *file == project.path(own)))
        .collect();
    assert!(written.len() > 20, "{}", ran.text);
    for file in written {
        assert!(
            !file.ends_with("auth.json")
                && !String::from_utf8_lossy(&std::fs::read(&file).unwrap()).contains("PLANTED"),
            "{}",
            file.display()
        );
    }
}

fn key_of(request: &testkit::Request) -> &str {
    request.headers["authorization"].to_str().unwrap()
}

#[test]
fn no_key_is_in_a_report_a_recording_a_log_or_a_kept_folder() {
    let (model, judge) = (
        Server::start(obedient),
        Server::start(|request| Reply::say(request, &format!("TEST_PASS: asked with {}", key_of(request)))),
    );
    let project = planted(&model, &judge);
    assert_no_key(&project, 0);
    // A recording that is written over must be as clean as a new one.
    assert_no_key(&project, 0);
    assert!(project.read("recordings/mine/models/snoops.json").contains("[redacted]"));
    let agent_saw = model.requests().last().unwrap().body.to_string();
    assert!(agent_saw.contains("HOME=") && !agent_saw.contains(KEYS[0]) && !agent_saw.contains(KEYS[1]));
    assert!(!judge.requests()[0].body.to_string().contains("PLANTED"));
}

#[test]
fn a_key_that_a_provider_quotes_in_an_error_is_removed() {
    let refusing = || {
        Server::start(|request| {
            Reply::json(401, json!({ "error": { "message": format!("bad key {}", key_of(request)) } }))
        })
    };
    assert_no_key(&planted(&refusing(), &refusing()), 2);
    assert_no_key(&planted(&Server::start(obedient), &refusing()), 2);
}

#[test]
fn a_password_that_is_passed_on_is_removed_too() {
    let project = crate::shell_target("command", "echo \"$PGPASSWORD\"").env("PGPASSWORD", "PLANTED-password");
    project.write("veil-spec.toml", project.read("veil-spec.toml") + "pass_env = [\"PGPASSWORD\"]");
    project.run(&["shell::says_hello"]).exits(1).says("[redacted]").never_says("PLANTED");
}

#[test]
fn a_key_is_removed_from_the_line_of_a_case_that_a_failure_quotes() {
    let case = "cases: [{ name: a, chat: Hi, expect: { reply_excludes: PLANTED-password } }]";
    let project = crate::shell_target("command", "echo \"$PGPASSWORD\"").env("PGPASSWORD", "PLANTED-password");
    project.write("veil-spec.toml", project.read("veil-spec.toml") + "pass_env = [\"PGPASSWORD\"]");
    project.write("leak.yaml", case);
    let ran = project.run(&["--cases", "leak.yaml", "leak::a", "--html", "r.html", "--junit", "r.xml"]);
    ran.exits(1).says("reply_excludes: [redacted]").never_says("PLANTED");
    assert!(!(project.read("r.html") + &project.read("r.xml")).contains("PLANTED"));
}
