//! A target outside the crate can do what ours do.

#[path = "../../src/agents/command.rs"]
mod command;

use veil_spec::{Capability, Profile, Target};

/// That the file compiles here is the proof: this crate sees only the public API.
#[test]
fn the_command_target_needs_only_the_public_api() {
    let target = command::AnyCommand::new(vec!["agent".to_owned(), "--model={model}".to_owned()]);
    assert_eq!(
        format!("{:?}", target.profile()),
        format!("{:?}", Profile::new().can([Capability::ModelSwitch]).with_one_agent())
    );
}
