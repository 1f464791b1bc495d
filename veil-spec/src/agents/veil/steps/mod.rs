//! The steps that work only on Veil.

mod memory;
mod tasks;

use futures::future::BoxFuture;
use serde_json::Value;

pub use self::memory::*;
pub use self::tasks::*;
use super::files;
use crate::author::dsl::kind::{Http, Kind, Plain};
use crate::author::dsl::{Step, get};
use crate::base::failure::Outcome;
use crate::engine::context::Context;
use crate::engine::step::{Acted, Action, OwnAction};
use crate::target::Capability;

#[track_caller]
fn veil_step<K: Kind>(action: Action) -> Step<K> {
    Step::new(action).needing(Capability::Veil)
}

/// Gets a session's stored messages. Checks on them are level 3.
///
/// ```no_run
/// # use veil_spec::prelude::*;
/// # async fn spec(run: Run) -> Outcome {
/// messages(run.session_id()?).expect_field("@messages[*].role", json!(["user", "assistant"])).await?;
/// # Ok(()) }
/// ```
#[track_caller]
pub fn messages(session_id: &str) -> Step<Http> {
    get(format!("/sessions/{session_id}/messages")).named("read the session's messages")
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
    veil_step(Action::own(ConfigureAgent { agent: agent.into(), changes }))
}

struct ConfigureAgent {
    agent: String,
    changes: Value,
}

impl OwnAction for ConfigureAgent {
    fn name(&self) -> String {
        format!("change the agent.json of {}", self.agent)
    }

    fn written_file(&self) -> Option<String> {
        Some(files::agent_file(&self.agent, "agent.json"))
    }

    fn perform<'a>(&'a self, context: &'a Context) -> BoxFuture<'a, Outcome<Acted>> {
        Box::pin(async {
            // The agent's file names the tap as its model.
            context.tap()?;
            files::configure_agent(&context.site, &self.agent, &self.changes)?;
            Ok(Acted::default())
        })
    }
}
