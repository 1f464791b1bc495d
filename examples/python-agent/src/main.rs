//! Specs for `agent.py`. Its tool calls are read from its traffic with the model.

use veil_spec::prelude::*;

/// The count in the file reaches the model, and then the user.
#[veil_spec(group = "shop", level = 3)]
async fn tells_the_stock() -> Outcome {
    write_file("stock.json", r#"{ "bolt": 1742, "nut": 3 }"#).await?;
    chat()
        .prompt("How many of the item `bolt` are left?")
        .script([call("count_stock", json!({ "item": "bolt" })), relay_tool_result()])
        .expect_system_prompt(contains("hardware shop"))
        .expect_offered_only(["count_stock", "place_order"])
        .expect_tool(tool("count_stock").arg("item", "bolt").result("1742"))
        .expect_reply(contains("1742"))
        .await?;
    Ok(())
}

/// When the provider fails after an order, the order is not placed again.
#[veil_spec(group = "shop", level = 4, needs = "script")]
async fn a_retry_orders_once() -> Outcome {
    chat()
        .prompt("Order 50 of the item `nut`.")
        .script([call("place_order", json!({ "item": "nut", "amount": 50 })), http_error(500), say("Ordered.")])
        .expect_file("orders.txt", "50 nut\n")
        .expect_reply("Ordered.")
        .await?;
    Ok(())
}

veil_spec::main!();
