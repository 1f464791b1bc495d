//! Tools that a spec hands to the agent.

use super::Step;
use super::kind::Prompted;
use crate::target::SuppliedTool;

/// Defines a tool for a step to [`supply`](Step::supply). Scripts and checks know it by this name,
/// whatever prefix the agent gives it.
///
/// ```no_run
/// # use veil_spec::prelude::*;
/// # async fn spec() -> Outcome {
/// let stock = supplied_tool("count_stock", "Tells how many of an item are left.")
///     .parameter("item", json!({ "type": "string" }))
///     .fails("The warehouse is busy; ask again.")
///     .returns("17");
/// task()
///     .prompt("How many bolts are left?")
///     .supply(&stock)
///     .expect_tool(tool("count_stock").arg("item", contains("bolt")).result("17"))
///     .await?;
/// verify("the calls", stock.calls(), has_len(2)).await?;
/// # Ok(()) }
/// ```
pub fn supplied_tool(name: impl Into<String>, description: impl Into<String>) -> SuppliedTool {
    SuppliedTool::new(name.into(), description.into())
}

impl<K: Prompted> Step<K> {
    /// Hands the agent a tool over MCP, for this step. Needs `supplied-tools`.
    pub fn supply(self, tool: &SuppliedTool) -> Self {
        self.set_run(|run| run.job.supplied.push(tool.clone()))
    }
}
