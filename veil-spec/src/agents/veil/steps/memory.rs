//! Veil's global memory, and its routes for memory.

use super::veil_step;
use crate::author::dsl::Step;
use crate::author::dsl::kind::{Plain, Text};
use crate::engine::step::{Action, Memory};

/// Like [`seed_memory`](crate::prelude::seed_memory), for the memory that all of a Veil runtime's agents share.
///
/// ```no_run
/// # use veil_spec::prelude::*;
/// # async fn spec() -> Outcome {
/// seed_global_memory("This project is called Lighthouse.").await?;
/// # Ok(()) }
/// ```
#[track_caller]
pub fn seed_global_memory(content: impl Into<String>) -> Step<Plain> {
    veil_step(Action::SeedMemory { of: Memory::Global, content: content.into() })
}

/// Replaces a Veil agent's memory through the API.
///
/// ```no_run
/// # use veil_spec::prelude::*;
/// # async fn spec() -> Outcome {
/// put_memory("memory-agent", "A note.").await?;
/// # Ok(()) }
/// ```
#[track_caller]
pub fn put_memory(agent: impl Into<String>, content: impl Into<String>) -> Step<Plain> {
    veil_step(Action::PutMemory { of: Memory::Agent(agent.into()), content: content.into() })
}

/// Replaces a Veil runtime's global memory through the API.
///
/// ```no_run
/// # use veil_spec::prelude::*;
/// # async fn spec() -> Outcome {
/// put_global_memory("A note for all.").await?;
/// # Ok(()) }
/// ```
#[track_caller]
pub fn put_global_memory(content: impl Into<String>) -> Step<Plain> {
    veil_step(Action::PutMemory { of: Memory::Global, content: content.into() })
}

/// Reads a Veil runtime's global memory through the API.
///
/// ```no_run
/// # use veil_spec::prelude::*;
/// # async fn spec() -> Outcome {
/// global_memory().expect(not(contains("tea"))).await?;
/// # Ok(()) }
/// ```
#[track_caller]
pub fn global_memory() -> Step<Text> {
    veil_step(Action::ReadMemory(Memory::Global))
}
