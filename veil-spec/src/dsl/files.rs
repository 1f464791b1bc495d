//! Files and memory.

use serde_json::Value;

use super::Step;
use super::kind::{Plain, Served, Text};
use crate::check::other;
use crate::matcher::Matcher;
use crate::step::{Action, Memory, Page};

/// Writes a file in the workspace, with the folders that it needs.
///
/// ```no_run
/// # use veil_spec::prelude::*;
/// # async fn spec() -> Outcome {
/// write_file("notes/today.txt", marker("NOTE")).await?;
/// # Ok(()) }
/// ```
#[track_caller]
pub fn write_file(path: impl Into<String>, content: impl Into<String>) -> Step<Plain> {
    Step::new(Action::WriteFile { path: path.into(), content: content.into() })
}

/// Reads a file in the workspace.
///
/// ```no_run
/// # use veil_spec::prelude::*;
/// # async fn spec() -> Outcome {
/// let report = file("report.txt").expect(starts_with("Summary")).await?;
/// # Ok(()) }
/// ```
#[track_caller]
pub fn file(path: impl Into<String>) -> Step<Text> {
    Step::new(Action::ReadFile(path.into()))
}

/// Merges changes into a Veil agent's `agent.json`, or makes one. A running server needs a reload.
///
/// ```no_run
/// # use veil_spec::prelude::*;
/// # async fn spec() -> Outcome {
/// configure_agent("worker", json!({ "temperature": 0.9 })).await?;
/// post("/agents/worker/reload").await?;
/// # Ok(()) }
/// ```
#[track_caller]
pub fn configure_agent(agent: impl Into<String>, changes: Value) -> Step<Plain> {
    Step::new(Action::ConfigureAgent { agent: agent.into(), changes })
}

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

/// Like [`seed_memory`], for the memory that all of a Veil runtime's agents share.
///
/// ```no_run
/// # use veil_spec::prelude::*;
/// # async fn spec() -> Outcome {
/// seed_global_memory("This project is called Lighthouse.").await?;
/// # Ok(()) }
/// ```
#[track_caller]
pub fn seed_global_memory(content: impl Into<String>) -> Step<Plain> {
    Step::new(Action::SeedMemory { of: Memory::Global, content: content.into() })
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
    Step::new(Action::PutMemory { of: Memory::Agent(agent.into()), content: content.into() })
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
    Step::new(Action::PutMemory { of: Memory::Global, content: content.into() })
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
    Step::new(Action::ReadMemory(Memory::Global))
}

/// Serves a web page on loopback until the spec ends.
///
/// ```no_run
/// # use veil_spec::prelude::*;
/// # async fn spec() -> Outcome {
/// let page = serve_page("<p>Open until six.</p>").await?;
/// task().prompt(format!("When does {} say they close?", page.url())).expect_tool("web_fetch").await?;
/// # Ok(()) }
/// ```
#[track_caller]
pub fn serve_page(html: impl Into<String>) -> Step<Served> {
    Step::new(Action::ServePage(Page::new(html.into())))
}

impl Step<Text> {
    /// It exists, and its text matches (level 4).
    #[track_caller]
    pub fn expect(self, wanted: impl Into<Matcher>) -> Self {
        self.with(other::value("it", 4, "no such file", wanted.into()))
    }

    /// It does not exist (level 4).
    #[track_caller]
    pub fn expect_absent(self) -> Self {
        self.with(other::no_value("it does not exist", 4))
    }
}
