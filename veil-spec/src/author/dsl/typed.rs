//! Replies and tool arguments as the spec's own types.

use serde::de::DeserializeOwned;

use super::Run;
use crate::base::failure::{Failure, Outcome};
use crate::base::text;
use crate::data::trace::ToolCall;

impl Run {
    /// The reply, read as JSON into your type. The spec fails unless all of the reply is such JSON.
    ///
    /// ```no_run
    /// # use veil_spec::prelude::*;
    /// # async fn spec() -> Outcome {
    /// let orders: Vec<String> = chat().prompt("List my orders as JSON.").await?.reply_as()?;
    /// verify("the orders", orders, has_len(2)).await?;
    /// # Ok(()) }
    /// ```
    pub fn reply_as<T: DeserializeOwned>(&self) -> Outcome<T> {
        if let Some(why) = &self.trace().cut {
            return Err(Failure::error(why));
        }
        serde_json::from_str(self.reply()).map_err(|cause| misfit::<T>("the reply", &cause, self.reply()))
    }

    /// The arguments of this tool's first call, read into your type.
    pub fn tool_arguments<T: DeserializeOwned>(&self, tool: &str) -> Outcome<T> {
        let call = self.tool_calls()?.into_iter().find(|call| call.name == tool);
        call.ok_or_else(|| Failure::failed(format!("the agent never ran {tool}")))?.arguments_as()
    }
}

impl ToolCall {
    /// The arguments, read into your type.
    pub fn arguments_as<T: DeserializeOwned>(&self) -> Outcome<T> {
        T::deserialize(&self.arguments).map_err(|cause| {
            misfit::<T>(&format!("the arguments of {}", self.name), &cause, &self.arguments.to_string())
        })
    }
}

fn misfit<T>(what: &str, cause: &serde_json::Error, received: &str) -> Failure {
    Failure::failed(format!("cannot read {what} as `{}`: {cause}", std::any::type_name::<T>()))
        .with("received", text::quote_up_to(received, 300))
}
