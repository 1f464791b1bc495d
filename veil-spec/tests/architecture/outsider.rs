//! A target outside the crate can do what ours do.

#[path = "../../src/agents/command/target.rs"]
mod command;

use veil_spec::{Capability, Profile, Program, Target};

/// That the file compiles here is the proof: this crate sees only the public API.
#[test]
fn the_command_target_needs_only_the_public_api() {
    let profile = Profile::new().can([Capability::ModelSwitch]).with_one_agent();
    let target = command::AnyCommand {
        program: Program::new(["agent"]).with_template(["--model={model}"]),
        profile: profile.clone(),
        takes_prompt: false,
        takes_session: false,
        read: Box::new(|_, _, _, _| Ok(())),
    };
    assert_eq!(format!("{:?}", target.profile()), format!("{profile:?}"));
}
