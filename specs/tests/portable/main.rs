//! The portable suite must fail an agent that only pretends. `dev/run small-agent` tries
//! it on a real one, with and without bugs.

#[cfg(unix)]
mod acp;
#[cfg(unix)]
mod connect;
#[cfg(unix)]
mod described;

use testkit::Project;

const GROUPS: [&str; 7] = [
    "--group=loop",
    "--group=permissions",
    "--group=sessions",
    "--group=accounting",
    "--group=resilience",
    "--group=context",
    "--group=steering",
];

/// Runs the suite on a shell command that stands in for an agent, and gives how many specs failed.
fn fails_every_spec(kind: &str, script: &str) -> usize {
    let config = format!(
        "default_target = 'idle'\n[targets.idle]\nkind = '{kind}'\ncommand = ['sh', '-c', '''{script}''', 'sh']"
    );
    let ran = Project::new(env!("CARGO_BIN_EXE_specs")).config(config).report(&GROUPS).exits(1);
    let run: Vec<_> = ran.specs().iter().filter(|spec| spec["status"] != "skipped").collect();
    for spec in &run {
        assert_eq!(spec["status"], "failed", "{}:\n{}", spec["id"], ran.text);
    }
    run.len()
}

#[test]
fn a_program_that_does_nothing_passes_no_spec() {
    assert!(fails_every_spec("command", "true") >= 10);
}

#[test]
fn an_agent_that_only_claims_success_passes_no_spec() {
    let claim = r#"echo '{"type":"result","is_error":false,"result":"Done."}';"#;
    assert!(fails_every_spec("claude", claim) >= 50);
}

#[test]
fn an_agent_that_only_fails_passes_no_spec() {
    assert!(fails_every_spec("claude", "exit 1") >= 50);
}

#[test]
fn a_missing_agent_is_an_error_and_no_other_target_stands_in() {
    for target in ["claude", "codex", "opencode"] {
        let project = Project::new(env!("CARGO_BIN_EXE_specs")).env("PATH", "/nonexistent");
        let ran = project.run(&["--target", target, "--group=loop"]).exits(2);
        ran.says(&format!("`{target}` is not on PATH")).never_says("PASS");
    }
}
