//! An agent's standing notes.

use super::Step;
use super::kind::{Plain, Text};
use crate::engine::step::{Action, Memory};

/// Makes this the whole of an agent's memory, by writing its file. Needs `memory`.
///
/// On an attached server, whose files are out of reach, it goes through the API.
///
/// ```no_run
/// # use veil_spec::prelude::*;
/// # async fn spec() -> Outcome {
/// seed_memory("memory-agent", "The user likes tea.").await?;
/// # Ok(()) }
/// ```
#[track_caller]
pub fn seed_memory(agent: impl Into<String>, content: impl Into<String>) -> Step<Plain> {
    Step::new(Action::SeedMemory { of: Memory::Agent(agent.into()), content: content.into() })
}

/// Like [`seed_memory`], for the target's default agent.
///
/// ```no_run
/// # use veil_spec::prelude::*;
/// # async fn spec() -> Outcome {
/// seed_default_memory("The user likes tea.").await?;
/// # Ok(()) }
/// ```
#[track_caller]
pub fn seed_default_memory(content: impl Into<String>) -> Step<Plain> {
    Step::new(Action::SeedMemory { of: Memory::DefaultAgent, content: content.into() })
}

/// Reads an agent's memory: on Veil through the API, and elsewhere from its file.
///
/// ```no_run
/// # use veil_spec::prelude::*;
/// # async fn spec() -> Outcome {
/// memory("memory-agent").expect(contains("tea")).await?;
/// # Ok(()) }
/// ```
#[track_caller]
pub fn memory(agent: impl Into<String>) -> Step<Text> {
    Step::new(Action::ReadMemory(Memory::Agent(agent.into())))
}
