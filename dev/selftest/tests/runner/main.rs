//! Runs the real runner on specs, servers and models that misbehave.
#![cfg(unix)]

mod budgets;
mod judge;
mod keys;
mod live;
mod manual;
mod ordinary;
mod outcomes;
mod recordings;
mod repeats;
mod robustness;
mod sent;
mod service;
mod stand_in;
mod streams;
mod stubs;
mod unseen;
mod veil_targets;

use testkit::Project;

const RUNNER: &str = env!("CARGO_BIN_EXE_selftest");
const VEIL_GROUPS: [&str; 9] = [
    "basic-api",
    "flows",
    "agent-behaviors",
    "tool-coverage",
    "multi-agent",
    "debuggability",
    "cli",
    "daemon",
    "memory",
];

fn project() -> Project {
    Project::new(RUNNER)
}

/// A project whose default target runs this shell script: for each prompt if `kind` is `command`,
/// and for `--version`, `start` and the rest if it is `veil`.
fn shell_target(kind: &str, script: &str) -> Project {
    let config =
        format!("default_target = \"mine\"\n[targets.mine]\nkind = \"{kind}\"\ncommand = [\"sh\", \"agent.sh\"]\n");
    let project = project().config(config);
    let preamble = format!("[ \"$1\" = --version ] && exit 0\nPROJECT='{}'\n", project.path("").display());
    project.file("agent.sh", preamble + script)
}

/// The flags that select the nine Veil groups, and then these.
fn veil_suite<'a>(more: &[&'a str]) -> Vec<&'a str> {
    VEIL_GROUPS.into_iter().flat_map(|group| ["--group", group]).chain(more.iter().copied()).collect()
}
