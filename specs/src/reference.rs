//! The reference runtime as a target, and the fixtures of every Veil target.

use veil_spec::{App, Profile, Veil};

/// `cargo run -p specs` builds no other binary, so the runtime is this one under another word.
const SUBCOMMAND: &str = "__reference";

/// Adds the target `reference`, makes it the default, and gives every Veil target the base fixtures.
pub fn setup(app: App) -> App {
    let this_binary = std::env::current_exe().unwrap_or_default().to_string_lossy().into_owned();
    let reference = Veil::command([this_binary.as_str(), SUBCOMMAND])
        .with_profile(|profile| with_faults(profile.without_own_model()));
    app.hidden_subcommand(SUBCOMMAND, veil_reference::main)
        .target("reference", reference)
        .default_target("reference")
        .for_veil_targets(with_fixtures)
}

fn with_faults(profile: Profile) -> Profile {
    veil_reference::faults().fold(profile, |profile, (name, description)| profile.fault(name, description))
}

fn with_fixtures(profile: Profile) -> Profile {
    let profile = profile.default_agent("tool-tester");
    veil_fixtures::BASE.iter().fold(profile, |profile, (path, content)| profile.fixture(*path, *content))
}
