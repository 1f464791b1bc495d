//! The JSON report, and what a run leaves behind.

use serde_json::json;

use crate::project;

const FAILING: [&str; 3] = ["seeded_note_reaches_next_session", "--fault", "forget-memory"];

#[test]
fn every_group_passes_and_leaves_nothing() {
    let project = project();
    project.run(&[]).exits(0).never_says("FAIL").never_says("ERROR");
    assert_eq!(project.files(""), Vec::<std::path::PathBuf>::new());
    assert!(!project.path("target").exists() && std::fs::read_dir(project.path("tmp")).unwrap().next().is_none());
}

#[test]
fn the_report_has_what_is_needed_to_compare_runs() {
    let ran = project().report(&["--group", "memory", "--fault", "forget-memory"]).exits(1);
    assert_eq!(
        (&ran.json["format"], &ran.json["mode"], &ran.json["exit_code"]),
        (&json!(1), &json!("scripted"), &json!(1))
    );
    assert!(ran.json["targets"][0]["version"].as_str().unwrap().contains(env!("CARGO_PKG_VERSION")));
    assert!(["git_revision", "model", "judge", "runs"].iter().all(|key| ran.json.get(key).is_some()));
    let failed = ran.spec("memory::seeded_note_reaches_next_session");
    assert_eq!(
        (&failed["group"], &failed["level"], &failed["status"]),
        (&json!("memory"), &json!(5), &json!("failed"))
    );
    assert_eq!(
        (&failed["steps"][1]["name"], &failed["steps"][1]["status"]),
        (&json!("chat with memory-agent"), &json!("failed"))
    );
    assert_eq!(ran.spec("notes_round_trip").get("kept"), Some(&json!(null)));
}

#[test]
fn a_failed_spec_keeps_its_evidence_without_the_secret() {
    let project = project();
    let ran = project.report(&FAILING).exits(1);
    let kept = |file: &str| project.read(format!("{}/{file}", ran.specs()[0]["kept"].as_str().unwrap()));
    assert!(
        kept("http.log").contains("> POST /agents/memory-agent/chat")
            && kept("model.json").contains("What is your code word?")
    );
    assert!(kept("workspace/.veil/memory/agents/memory-agent/MEMORY.md").contains("My code word"));
    assert!(kept("workspace/.veil/settings.json").contains("\"secret\": \"[redacted]\""));
    assert_eq!(kept("server.log"), "", "the reference runtime prints nothing when all is well");
}

#[test]
fn only_the_last_five_runs_are_kept() {
    let project = project().file("target/veil-spec/mine/notes.txt", "not a run");
    let kept: Vec<_> =
        (0..7).map(|_| project.report(&FAILING).specs()[0]["kept"].as_str().unwrap().to_owned()).collect();
    assert_eq!(
        kept.iter().map(|folder| project.path(folder).exists()).collect::<Vec<_>>(),
        [false, false, true, true, true, true, true]
    );
    assert!(project.path("target/veil-spec/mine/notes.txt").exists());
}

#[test]
fn the_rerun_command_fails_in_the_same_way() {
    let project = project();
    let ran = project.report(&["--group", "memory", "--fault", "forget-memory"]);
    let words: Vec<_> =
        ran.spec("seeded_note_reaches_next_session")["rerun"].as_str().unwrap().split(' ').skip(1).collect();
    project.run(&words).exits(1).says("0 passed, 1 failed");
}

/// Whatever a released version wrote must open in every later one.
#[test]
fn a_report_of_format_1_still_opens() {
    let project = project().file("old.json", include_str!("stored/report-1.json"));
    project.run(&["--group", "memory", "--baseline", "old.json"]).exits(0).says("newly pass");
}
