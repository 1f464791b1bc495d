//! Veil runtimes other than the reference one.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;
use testkit::{Project, Reply, Server};

use crate::{RUNNER, project, shell_target, veil_suite};

const DIALECT: &str = r#"
[targets.mine.names]
port = "http.listen"
session_flag = "--resume"
agents = "data.items"
skills = "data.items"
sessions = "data.items"
messages = "data.items"
tasks = "data.items"
events = "data.items"
daemons = "data.items"
chat_message = "text"
session_agent = "who"
tasks_route = "/jobs"
error = "problem"
agent_count = "agentCount"
session_count = "sessionCount"
task_count = "taskCount"
skill_name = "title"
daemon_name = "title"
chunk_text = "delta"
done_message = "whole"
usage_input = "tokenUsage.prompt"
usage_output = "tokenUsage.completion"
message_content = "text"
memory_content = "text"
trigger_task = "job"
task_id = "uuid"
task_agent = "owner"
task_input = "order"
task_error = "problem"
task_cost = "usd"
status_from = "old"
status_to = "new"
call_id = "call"
is_error = "failed"
denied_event = "tool.refused"
log_message = "line"
"#;

fn hidden_server(words: &str, more: &str) -> Project {
    project().config(format!(
        "default_target = \"mine\"\n[targets.mine]\nkind = \"veil\"\ncommand = [\"{RUNNER}\", {words}]\n{more}"
    ))
}

#[test]
fn the_suite_passes_on_a_detaching_server_that_spells_things_differently() {
    // `status` prints the port behind the proxy.
    let project = hidden_server("\"__dialect\"", DIALECT);
    project.run(&veil_suite(&["--skip", "cli::start_status_stop"])).exits(0).never_says("FAIL").never_says("ERROR");
}

#[test]
fn a_missing_field_shows_the_response_and_the_key_to_set() {
    let project = hidden_server(
        "\"__dialect\"",
        &DIALECT.replace("is_error = \"failed\"", "").replace("agent_count = \"agentCount\"", ""),
    );
    project
        .run(&["status_counts_what_exists"])
        .exits(1)
        .says("\"agentCount\":8")
        .says("set `agent_count` under [targets.mine.names]");
    project
        .run(&["bash_output_reaches_the_model"])
        .exits(1)
        .says("\"failed\":false")
        .says("set `is_error` under [targets.mine.names]");
}

#[test]
fn no_spec_passes_on_a_runtime_that_does_nothing() {
    for answer in ["empty", "list", "plausible"] {
        let arguments = ["bench::", "models::", "ordinary::", "shell::", "unruly::", "vacuous::", "wrong::"]
            .map(|own| ["--skip", own])
            .concat();
        let arguments = [&arguments[..], &["--timeout", "5", "--jobs", "16"]].concat();
        let ran = hidden_server(&format!("\"__idle\", \"{answer}\""), "").report(&arguments).exits(1);
        assert!(
            ran.specs().len() >= 59 + 30 && ran.specs().iter().all(|spec| spec["status"] != "passed"),
            "{}",
            ran.text
        );
    }
}

#[test]
fn the_veil_on_path_is_started_with_the_projects_keys() {
    let project = project().file(".veil/auth.json", r#"{"openrouter": {"api_key": "sk-from-auth-json"}}"#);
    project.run(&["--target", "veil", "models::plain"]).exits(2).says("the program `veil` is not on PATH");

    let seen = project.path("seen.json");
    project.write(
        "bin/veil",
        format!("#!/bin/sh\ncp .veil/auth.json '{}' 2>/dev/null\nexec '{RUNNER}' __reference \"$@\"\n", seen.display()),
    );
    std::fs::set_permissions(project.path("bin/veil"), PermissionsExt::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", project.path("bin").display(), std::env::var("PATH").unwrap());
    let project = project.env("PATH", path);
    // Another test's child may still hold the script open, so a first start can be refused.
    let ran =
        (0..3).map(|_| project.report(&["--target", "veil", "--group", "memory"])).find(|ran| ran.code == 0).unwrap();
    assert_eq!(ran.json["targets"][0]["name"], "veil");
    assert!(project.read(seen).contains("sk-from-auth-json"));
}

#[test]
fn an_attached_server_gets_its_secret_and_skips_what_needs_control() {
    let server = Server::start(|request| match request.headers.get("x-veil-secret") {
        Some(secret) if secret == "open-sesame" => Reply::json(200, json!({ "message": "yes", "sessionId": 7 })),
        _ => Reply::json(401, json!({})),
    });
    let config = format!(
        "default_target = \"up\"\n[targets.up]\nkind = \"veil\"\nurl = \"{}/\"\nsecret_env = \"SECRET\"",
        server.url
    );
    project()
        .config(&config)
        .run(&["models::plain"])
        .exits(2)
        .says("veil-spec.toml:5: `secret_env` names SECRET, which is not set");

    let project = project().config(&config).env("SECRET", "open-sesame");
    project
        .run(&["models::plain", "cli::start_status_stop", "denied_tool_is_blocked"])
        .exits(0)
        .says("needs `control`, which up lacks")
        .says("1 passed, 0 failed, 2 skipped");
    project.run(&["shell::runs_no_tool"]).exits(2).says("does not show its tool calls");
    project.run(&["models::plain", "--mode", "replay"]).exits(2).says("needs the tap");
    assert!(project.files("tmp").is_empty());
    drop(server);
    project.run(&["models::plain"]).exits(2).says("no healthy server is at");
}

#[test]
fn a_server_that_dies_is_an_error_with_its_last_words() {
    for code in [0, 3] {
        let project = shell_target("veil", &format!("echo 'cannot open the database' >&2; exit {code}"));
        let ran = project.report(&["models::plain"]);
        assert_eq!(ran.spec("plain")["status"], "error");
        let log = format!("{}/server.log", ran.spec("plain")["kept"].as_str().unwrap());
        assert_eq!(project.read(log), "cannot open the database\n");
        ran.exits(2).says("the server ended before it was healthy").says("cannot open the database");
    }
}

#[test]
fn a_server_that_never_gets_healthy_is_an_error_with_its_last_words() {
    let project = shell_target("veil", "echo 'warming up'; exec sleep 600");
    project
        .run(&["models::plain", "--timeout", "1"])
        .exits(2)
        .says("waiting for the target to start")
        .says("warming up");
    project.write("veil-spec.toml", project.read("veil-spec.toml") + "start_timeout = 1");
    project.run(&["models::plain"]).exits(2).says("did not answer /health with 200 within 1s").says("warming up");
}

#[test]
fn a_program_is_asked_for_its_version_only_when_a_report_shows_it() {
    let project = crate::shell_target("veil", "");
    let asked = project.path("asked");
    let answer = format!("touch '{}'; echo veil 7.1; exit", asked.display());
    project
        .write("agent.sh", format!("[ \"$1\" = --version ] && {{ {answer}; }}\nexec '{RUNNER}' __reference \"$@\"\n"));

    project.run(&["models::plain"]).exits(0);
    assert!(!asked.exists());
    assert_eq!(project.report(&["models::plain"]).json["targets"][0]["version"], "veil 7.1");
    assert!(asked.exists());
}
