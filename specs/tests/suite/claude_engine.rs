//! The Claude CLI engine, as far as it goes without Claude Code. `dev/run claude-engine` has the rest.

use std::fs::{Permissions, set_permissions};
use std::os::unix::fs::PermissionsExt;

use crate::project;

#[test]
fn the_default_target_skips_the_group_and_has_none_of_its_faults() {
    project()
        .env("PATH", "")
        .run(&["claude_md_is_not_loaded", "notes_round_trip"])
        .exits(0)
        .says("needs `claude-engine`, which reference lacks");
    project().run(&["mutate", "--list"]).exits(0).says("forget-memory").never_says("claude-");
    project()
        .run(&["mutate", "--list", "--target", "reference-claude"])
        .exits(0)
        .says("claude-md-loaded")
        .never_says("forget-memory");
}

#[test]
fn without_claude_code_no_spec_runs() {
    project()
        .env("PATH", "")
        .run(&["--target", "reference-claude", "--group", "claude-engine"])
        .exits(2)
        .says("`claude`")
        .never_says("FAIL");
}

#[test]
fn a_provider_in_the_configuration_points_claude_code_at_the_tap() {
    let stand_in =
        "#!/bin/sh\necho \"stand-in at $ANTHROPIC_BASE_URL, retries $CLAUDE_CODE_MAX_RETRIES\" >&2\nexit 3\n";
    let project = project()
        .config("[targets.reference]\nprovider = \"claude-cli\"\nenv = { CLAUDE_CODE_MAX_RETRIES = \"7\" }")
        .file("bin/claude", stand_in);
    set_permissions(project.path("bin/claude"), Permissions::from_mode(0o755)).unwrap();
    let folder = project.path("bin").display().to_string();
    project
        .env("PATH", &folder)
        .run(&["claude_md_is_not_loaded", "sleep_takes_its_time", "reported_cost_wins"])
        .exits(1)
        .says("stand-in at http://127.0.0.1:")
        .says("retries 7")
        .says("needs the tool sleep, which reference lacks")
        .says("needs `own-loop`, which reference lacks");
}

#[test]
fn a_wrong_provider_gives_the_line_and_the_cause() {
    let cases = [
        ("[targets.reference]\nprovider = \"claude\"", "claude-cli"),
        ("[targets.codex]\nprovider = \"claude-cli\"", "`provider` goes with `kind = \"veil\"`"),
    ];
    for (config, cause) in cases {
        let arguments = ["--target", "reference", "--target", "codex", "--list"];
        project().config(config).run(&arguments).exits(2).says("veil-spec.toml:2:").says(cause);
    }
}
