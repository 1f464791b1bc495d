//! A tool that a spec defines.

use std::fmt;
use std::sync::Arc;

use serde_json::{Value, json};

use crate::base::shared::Shared;

/// A call's result, as MCP has it, or else an `error` with the words of an error of the protocol.
type Answer = Value;

type Compute = Arc<dyn Fn(&Value) -> Answer + Send + Sync>;

/// A tool that a spec defines and hands to the agent over MCP. Start with
/// [`supplied_tool`](crate::prelude::supplied_tool).
///
/// Calls get its answers in order, and the last answer repeats. Clones share their calls.
#[derive(Clone)]
#[must_use = "a tool does nothing until it is given to a step's `supply`"]
pub struct SuppliedTool {
    pub(crate) name: String,
    #[cfg_attr(not(feature = "mcp"), allow(dead_code))]
    pub(crate) description: String,
    pub(crate) schema: Value,
    pub(crate) answers: Vec<Compute>,
    /// The server lists it on a second page.
    pub(crate) is_listed_late: bool,
    /// The arguments of each call, and its answer once it has one.
    calls: Shared<Vec<(Value, Answer)>>,
}

impl SuppliedTool {
    pub(crate) fn new(name: String, description: String) -> Self {
        let schema = json!({ "type": "object", "properties": {} });
        Self { name, description, schema, answers: Vec::new(), is_listed_late: false, calls: Shared::default() }
    }

    /// Adds a required argument, with its JSON Schema.
    pub fn parameter(mut self, name: impl Into<String>, schema: Value) -> Self {
        let name = name.into();
        let mut required = self.schema["required"].as_array().cloned().unwrap_or_default();
        required.push(name.as_str().into());
        self.schema["required"] = required.into();
        self.optional_parameter(name, schema)
    }

    /// Adds an argument that the model may leave out.
    pub fn optional_parameter(mut self, name: impl Into<String>, schema: Value) -> Self {
        self.schema["properties"][name.into()] = schema;
        self
    }

    /// Adds this text as the next answer.
    pub fn returns(self, text: impl Into<String>) -> Self {
        self.returns_blocks([text])
    }

    /// Adds an answer of several text blocks.
    pub fn returns_blocks(self, blocks: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.answers_with(in_blocks(blocks.into_iter().map(Into::into), false))
    }

    /// Adds a failure as the next answer.
    pub fn fails(self, why: impl Into<String>) -> Self {
        self.answers_with(failure(why.into()))
    }

    /// Adds an answer that is computed from the call's arguments. `Err` is a failed call.
    pub fn computes(self, answer: impl Fn(&Value) -> Result<String, String> + Send + Sync + 'static) -> Self {
        self.then(move |arguments| answer(arguments).map_or_else(failure, |text| in_blocks([text], false)))
    }

    /// The arguments of each call that has reached the tool, whatever the agent reports.
    pub fn calls(&self) -> Vec<Value> {
        self.calls.lock().iter().map(|(arguments, _)| arguments.clone()).collect()
    }

    pub(crate) fn answers_given(&self) -> Vec<Answer> {
        self.calls.lock().iter().map(|(_, answer)| answer.clone()).collect()
    }

    pub(crate) fn answers_with(self, answer: Answer) -> Self {
        self.then(move |_| answer.clone())
    }

    /// The same tool, with no call yet.
    pub(crate) fn anew(&self) -> Self {
        Self { calls: Shared::default(), ..self.clone() }
    }

    fn then(mut self, answer: impl Fn(&Value) -> Answer + Send + Sync + 'static) -> Self {
        self.answers.push(Arc::new(answer));
        self
    }

    #[cfg(feature = "mcp")]
    pub(crate) fn call_count(&self) -> usize {
        self.calls.lock().len()
    }

    #[cfg(feature = "mcp")]
    pub(crate) fn answer(&self, arguments: &Value) -> Answer {
        let earlier = {
            let mut calls = self.calls.lock();
            calls.push((arguments.clone(), Value::Null));
            calls.len() - 1
        };
        let compute = self.answers.get(earlier).or(self.answers.last());
        let answer = compute.map_or_else(|| failure("the tool has no answer".into()), |compute| compute(arguments));
        self.calls.lock()[earlier].1 = answer.clone();
        answer
    }
}

fn failure(why: String) -> Answer {
    in_blocks([why], true)
}

fn in_blocks(texts: impl IntoIterator<Item = String>, is_error: bool) -> Answer {
    let blocks: Value = texts.into_iter().map(|text| json!({ "type": "text", "text": text })).collect();
    json!({ "content": blocks, "isError": is_error })
}

impl fmt::Debug for SuppliedTool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SuppliedTool({})", self.name)
    }
}
