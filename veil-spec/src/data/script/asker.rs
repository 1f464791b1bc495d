//! Telling one of a program's agents from the others, by what it sends.

use std::fmt;

use crate::data::matcher::{Matcher, Subject};
use crate::data::model::ModelRequest;

/// Picks out the requests of one agent, in a program that has several.
///
/// ```no_run
/// # use veil_spec::prelude::*;
/// # async fn spec() -> Outcome {
/// chat()
///     .prompt("Refund order A1.")
///     .script([call("transfer_to_billing", json!({}))])
///     .script_when(offering("refund"), [call("refund", json!({ "order": "A1" })), relay_tool_result()])
///     .await?;
/// model_requests_of(system_prompt(contains("billing"))).expect_model_saw(contains("A1")).await?;
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
#[must_use = "this picks nothing until it is given to `script_when` or `model_requests_of`"]
pub struct Asker(Vec<Sign>);

#[derive(Clone, Debug)]
enum Sign {
    SystemPrompt(Matcher),
    Tool(String),
}

/// The agent whose system prompt matches.
pub fn system_prompt(wanted: Matcher) -> Asker {
    Asker(vec![Sign::SystemPrompt(wanted)])
}

/// The agent that offers its model this tool.
pub fn offering(tool: impl Into<String>) -> Asker {
    Asker(vec![Sign::Tool(tool.into())])
}

impl Asker {
    /// The agent that both describe.
    pub fn and(mut self, other: Asker) -> Self {
        self.0.extend(other.0);
        self
    }

    pub(crate) fn sent(&self, request: &ModelRequest) -> bool {
        self.0.iter().all(|sign| match sign {
            Sign::SystemPrompt(wanted) => wanted.holds(Subject::Text(&request.system_prompt())),
            Sign::Tool(name) => request.tools.iter().any(|tool| tool.name == *name || tool.own_name == *name),
        })
    }
}

impl fmt::Display for Asker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let describe = |sign: &Sign| match sign {
            Sign::SystemPrompt(wanted) => format!("whose system prompt {wanted}"),
            Sign::Tool(name) => format!("that offers {name}"),
        };
        write!(f, "the agent {}", self.0.iter().map(describe).collect::<Vec<_>>().join(" and "))
    }
}
