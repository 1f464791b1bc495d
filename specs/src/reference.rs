//! The reference runtime as two targets, and the fixtures of every Veil target.

use veil_spec::{App, Profile, Veil};

/// `cargo run -p specs` builds no other binary, so the runtime is this one under another word.
const SUBCOMMAND: &str = "__reference";

/// Adds the targets `reference`, which becomes the default, and `reference-claude`, which is the same runtime on
/// Claude Code. It also gives every Veil target the base fixtures.
pub fn setup(app: App) -> App {
    app.hidden_subcommand(SUBCOMMAND, veil_reference::main)
        .target("reference", runtime(veil_reference::faults()))
        .target("reference-claude", runtime(veil_reference::claude_faults()).on_claude_cli())
        .default_target("reference")
        .for_veil_targets(with_fixtures)
}

fn runtime(faults: impl Iterator<Item = (&'static str, &'static str)>) -> Veil {
    let this_binary = std::env::current_exe().unwrap_or_default().to_string_lossy().into_owned();
    Veil::command([this_binary.as_str(), SUBCOMMAND]).with_profile(|profile| {
        faults.fold(profile.without_own_model(), |profile, (name, description)| profile.fault(name, description))
    })
}

fn with_fixtures(profile: Profile) -> Profile {
    let profile = profile.default_agent("tool-tester");
    veil_fixtures::BASE.iter().fold(profile, |profile, (path, content)| profile.fixture(*path, *content))
}
