//! Questions for the tap: what the model was sent.

use std::time::Duration;

use super::Step;
use super::kind::{Plain, Requests, WithRequests};
use crate::data::matcher::Matcher;
use crate::data::script::{Asker, Gate};
use crate::engine::step::{Action, Agent};
use crate::witness::check::ToolMatch;
use crate::witness::check::{model, prefix, saw, tool};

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
    Step::new(Action::ModelRequests(Some(Agent::Named(agent.into()))))
}

/// Every request that fits this description, since the spec began. See [`Asker`] for an example.
#[track_caller]
pub fn model_requests_of(asker: Asker) -> Step<Requests> {
    Step::new(Action::ModelRequests(Some(Agent::Described(asker))))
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

/// These are level 3. They look at the step's own agent, and what is forbidden also at its sub-agents. They
/// are skipped in a run with no tap.
impl<K: WithRequests> Step<K> {
    /// Some message that the model was sent matches; under [`not`](crate::prelude::not), none does.
    ///
    /// No assistant's message that this step added can satisfy it. A negation looks everywhere else too: at
    /// sub-agents' and side requests, documents, tools' descriptions, settings, and calls that the model did not
    /// make. It is an error if a part could not be read, such as an image.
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

    /// The tool is offered, and the JSON Schema of its arguments matches wherever it is.
    #[track_caller]
    pub fn expect_tool_schema(self, tool: impl Into<String>, wanted: impl Into<Matcher>) -> Self {
        self.with(model::tool_schema(tool.into(), wanted.into()))
    }

    /// The model's earlier reasoning, as the last request sends it back, matches.
    #[track_caller]
    pub fn expect_reasoning_sent(self, wanted: impl Into<Matcher>) -> Self {
        self.with(model::reasoning(wanted.into()))
    }

    /// Every request asks for a stream, or with `false` none does.
    #[track_caller]
    pub fn expect_requests_streamed(self, is_streamed: bool) -> Self {
        self.with(model::streamed(is_streamed))
    }

    /// Some request has an image or a document with exactly this content.
    #[track_caller]
    pub fn expect_attachment_sent(self, content: impl AsRef<[u8]>) -> Self {
        self.with(model::attachment_sent(content.as_ref().to_vec()))
    }

    /// The last request's attachments match, as a list of `{media_type, size, text, reference}`.
    #[track_caller]
    pub fn expect_attachments(self, wanted: impl Into<Matcher>) -> Self {
        self.with(model::attachments(wanted.into()))
    }

    /// There are several requests, and each begins with the one before it, model, tools and system prompt
    /// included. A failure names the first byte that would break the provider's cache.
    #[track_caller]
    pub fn expect_stable_prefix(self) -> Self {
        self.with(prefix::stable())
    }

    /// During this step's script, the tap refuses any request of more tokens, as the agent's API would. It counts
    /// one token for every four bytes of text.
    pub fn context_window(mut self, tokens: u64) -> Self {
        self.step.context_window = Some(tokens);
        self
    }

    /// During this step's script, a request for a summary of the conversation gets this answer, and uses up no turn.
    ///
    /// ```no_run
    /// # use veil_spec::prelude::*;
    /// # async fn spec() -> Outcome {
    /// task()
    ///     .prompt("Work.")
    ///     .script([context_overflow(), say("Done.")])
    ///     .summary("The user asked for work.")
    ///     .expect_history(contains("The user asked for work."))
    ///     .await?;
    /// # Ok(()) }
    /// ```
    pub fn summary(mut self, summary: impl Into<String>) -> Self {
        self.step.summary = Some(summary.into());
        self
    }

    /// Lets a negation pass over the images and documents that are not text.
    pub fn ignore_attachments(mut self) -> Self {
        self.step.ignores_attachments = true;
        self
    }

    /// Turns off one of the checks that every run gets: `valid-request`, `tool-results`, `history`, `reply`,
    /// `events` or `usage`.
    pub fn without_check(mut self, name: impl Into<String>) -> Self {
        self.step.turned_off.push(name.into());
        self
    }
}
