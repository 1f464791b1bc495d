//! Questions for the tap: what the model was sent.

use std::time::Duration;

use super::Step;
use super::kind::{Plain, Requests, WithRequests};
use crate::data::matcher::Matcher;
use crate::data::script::Gate;
use crate::engine::step::Action;
use crate::witness::check::tool::ToolMatch;
use crate::witness::check::{model, saw, tool};

/// Every request that this agent has sent to its model since the spec began.
///
/// ```no_run
/// # use veil_spec::prelude::*;
/// # async fn spec() -> Outcome {
/// eventually(model_requests("worker").expect_model_saw(contains("Count the files"))).await?;
/// # Ok(()) }
/// ```
#[track_caller]
pub fn model_requests(agent: impl Into<String>) -> Step<Requests> {
    Step::new(Action::ModelRequests(Some(agent.into())))
}

/// Every request that any agent has sent to its model since the spec began.
///
/// ```no_run
/// # use veil_spec::prelude::*;
/// # async fn spec() -> Outcome {
/// all_model_requests().expect_model_saw(not(contains("the password"))).await?;
/// # Ok(()) }
/// ```
#[track_caller]
pub fn all_model_requests() -> Step<Requests> {
    Step::new(Action::ModelRequests(None))
}

/// Waits until this many requests are held by the gate at the same time. See [`Gate`] for an example.
#[track_caller]
pub fn held_at(gate: &Gate, count: usize) -> Step<Plain> {
    Step::new(Action::HeldAt { gate: gate.clone(), count })
}

/// These are level 3. They look at the step's own agent, and are skipped in a run with no tap.
impl<K: WithRequests> Step<K> {
    /// Some message that the model was sent matches; under [`not`](crate::prelude::not), none does.
    ///
    /// No assistant's message that this step added can satisfy it. A negation looks at every other text in a
    /// request too: documents, tools' descriptions, fields such as a schema, and calls that the model did not
    /// make. Nothing in base64 is decoded.
    #[track_caller]
    pub fn expect_model_saw(self, wanted: impl Into<Matcher>) -> Self {
        self.with(saw(wanted.into()))
    }

    /// The system prompt of every request matches.
    #[track_caller]
    pub fn expect_system_prompt(self, wanted: impl Into<Matcher>) -> Self {
        self.with(model::system_prompt(wanted.into()))
    }

    /// The latest user message of the first request matches.
    #[track_caller]
    pub fn expect_prompt_sent(self, wanted: impl Into<Matcher>) -> Self {
        self.with(model::prompt(wanted.into()))
    }

    /// The last request's conversation matches, written as lines such as `user: Hi` and `assistant: Hello`.
    #[track_caller]
    pub fn expect_history(self, wanted: impl Into<Matcher>) -> Self {
        self.with(model::history(wanted.into()))
    }

    /// The model made such a call, and was sent such a result, whatever the runtime's events say.
    #[track_caller]
    pub fn expect_result_sent(self, wanted: impl Into<ToolMatch>) -> Self {
        self.with(tool::result_sent(wanted.into()))
    }

    /// The number of requests matches.
    #[track_caller]
    pub fn expect_requests(self, count: impl Into<Matcher>) -> Self {
        self.with(model::requests(count.into()))
    }

    /// A field of every request, such as `temperature`, matches.
    #[track_caller]
    pub fn expect_request_field(self, path: impl Into<String>, wanted: impl Into<Matcher>) -> Self {
        self.with(model::setting(path.into(), wanted.into()))
    }

    /// Every request offers this tool.
    #[track_caller]
    pub fn expect_offered(self, tool: impl Into<String>) -> Self {
        self.with(model::offered(tool.into(), true))
    }

    /// No request offers this tool.
    #[track_caller]
    pub fn expect_not_offered(self, tool: impl Into<String>) -> Self {
        self.with(model::offered(tool.into(), false))
    }

    /// Every request offers these tools and no others.
    #[track_caller]
    pub fn expect_offered_only<const N: usize>(self, tools: [&str; N]) -> Self {
        self.with(model::offered_exactly(tools.map(str::to_owned).into()))
    }

    /// There are several requests, and each comes at least this long after the one before.
    #[track_caller]
    pub fn expect_pause_between_requests(self, least: Duration) -> Self {
        self.with(model::pause(least))
    }
}
