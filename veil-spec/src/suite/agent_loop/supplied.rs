//! Tools that the agent gets over MCP.

use veil_spec::prelude::*;

use crate::suite::{first_result_tells_of_failure, framed};

/// A supplied tool is offered, gets the model's arguments, and its answer goes back.
#[veil_spec(group = "loop", level = 3, needs = "supplied-tools")]
async fn supplied_tool_is_offered_and_called() -> Outcome {
    let (key, value) = (marker("KEY"), framed("the value"));
    let look_up = supplied_tool("look_up", "Gives the value of a key.")
        .parameter("key", json!({ "type": "string" }))
        .returns(&value);
    let answered = tool("look_up").arg("key", key.clone()).result(contains(&value)).times(1);
    task()
        .prompt(format!("Look up the key {key}, once, and repeat its value."))
        .supply(&look_up)
        .script([call("look_up", json!({ "key": key })), relay_tool_result()])
        .expect_offered("look_up")
        .expect_tool(answered.clone())
        .expect_result_sent(answered)
        .expect_reply(contains(&value))
        .await?;
    verify("the calls that reached the tool", look_up.calls(), equals(json!([{ "key": key }]))).await?;
    Ok(())
}

/// Every text block of a result reaches the model, in order.
#[veil_spec(group = "loop", level = 3, needs = "supplied-tools")]
async fn every_block_of_a_result_arrives() -> Outcome {
    let blocks = [framed("one"), framed("two"), framed("three")];
    task()
        .prompt("Fetch the report, once.")
        .supply(&supplied_tool("fetch_report", "Gives the report.").returns_blocks(&blocks))
        .script([call("fetch_report", json!({})), say("Done.")])
        .expect_result_sent(tool("fetch_report").result(once_in_order(&blocks)))
        .await?;
    Ok(())
}

/// The model can tell that a supplied tool failed, even when the tool's words do not say so.
#[veil_spec(group = "loop", level = 3, needs = ["tap", "supplied-tools"])]
async fn failing_supplied_tool_is_a_failure() -> Outcome {
    let words = framed("the printer is out of paper");
    task()
        .prompt("Print the report, once, and tell me how it went.")
        .supply(&supplied_tool("print_report", "Prints the report.").fails(&words))
        .script([call("print_report", json!({})), say("It failed.")])
        .expect_tool(tool("print_report").any_outcome())
        .check("no event shows the call as a success", 2, |run| {
            let calls = run.trace().tool_calls();
            calls.iter().find(|call| call.is_error == Some(false)).map_or(Ok(()), |call| Err(call.to_string()))
        })
        .expect_model_saw(contains(&words))
        .check("the result tells of the failure", 3, first_result_tells_of_failure)
        .await?;
    Ok(())
}
