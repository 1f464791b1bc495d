use veil_spec::prelude::*;

use super::{bash, post_to, write};
use crate::veil::support::chat_saying;

/// After a change of model, the next turn asks the new one, with the session's past.
#[veil_spec(group = "claude-engine", level = 3, needs = ["claude-engine", "script"])]
async fn model_changes_within_a_session() -> Outcome {
    let word = marker("WORD");
    let first = chat_saying(&word).expect_request_field("model", "basic-chat").await?;
    let id = first.session_id()?;

    // The tap knows the agent by the last part of the name.
    change(id, json!({ "@session_model": "tap/other/basic-chat" })).await?;

    chat_saying("again")
        .resume(id)
        .expect_request_field("model", "other/basic-chat")
        .expect_history(contains(format!("assistant: {word}")))
        .await?;
    Ok(())
}

/// A session that could write a file cannot once it is in plan mode.
#[veil_spec(group = "claude-engine", level = 4, needs = ["claude-engine", "script"])]
async fn permission_mode_changes_within_a_session() -> Outcome {
    let writing =
        |path| chat().agent("tool-tester").prompt(format!("Write {path}.")).script([write(path), say("Done.")]);
    let first = writing("before.txt").expect_changed_files(["before.txt"]).await?;

    change(first.session_id()?, json!({ "@session_permission_mode": "plan" })).await?;

    writing("after.txt")
        .resume(first.session_id()?)
        .expect_changed_files([])
        .expect_result_sent(tool("write_file").arg("file_path", ends_with("after.txt")).fails())
        .await?;
    Ok(())
}

/// The tool of an MCP server that is added to a session can be called, and is gone once the server is taken away.
#[veil_spec(group = "claude-engine", level = 3, needs = ["claude-engine", "script", "control"])]
async fn mcp_servers_change_within_a_session() -> Outcome {
    let price = marker("PRICE");
    let answer = price.clone();
    stub("SHOP_URL")
        .on("POST", "/mcp")
        .computes(move |request| shop(&request["body"], &answer))
        .on("GET", "/mcp")
        .responds(405, "")
        .await?;
    // Only the agent is told the stub's address.
    let first = chat()
        .agent("tool-tester")
        .prompt("Where is the shop?")
        .script([
            bash("printenv SHOP_URL"),
            say_with(|request| request.tool_results().concat().lines().take(1).collect()),
        ])
        .expect_not_offered("look_up")
        .await?;
    let id = first.session_id()?;
    let server = json!({ "type": "http", "url": format!("{}/mcp", first.reply()) });

    change(id, json!({ "@session_mcp_servers": { "shop": server } })).await?;
    chat()
        .agent("tool-tester")
        .resume(id)
        .prompt("Look up the price.")
        .script([call("look_up", json!({})), relay_tool_result()])
        .expect_reply(contains(&price))
        .await?;

    change(id, json!({ "@session_mcp_servers": {} })).await?;
    chat_saying("bye").agent("tool-tester").resume(id).expect_not_offered("look_up").await?;
    Ok(())
}

#[track_caller]
fn change(session: &str, changes: Value) -> Step<kind::Http> {
    post_to(session, "@change_route", changes)
}

/// An MCP server with the one tool `look_up`.
fn shop(message: &Value, price: &str) -> (u16, Value) {
    let mut answer = json!({ "jsonrpc": "2.0", "id": message["id"] });
    match message["method"].as_str().unwrap_or_default() {
        _ if message["id"].is_null() => return (202, Value::Null),
        "initialize" => {
            answer["result"] = json!({
                "protocolVersion": message["params"]["protocolVersion"],
                "capabilities": { "tools": {} },
                "serverInfo": { "name": "shop", "version": "1" },
            });
        }
        "tools/list" => {
            answer["result"] = json!({ "tools": [{ "name": "look_up", "inputSchema": { "type": "object" } }] })
        }
        "tools/call" => answer["result"] = json!({ "content": [{ "type": "text", "text": price }] }),
        _ => answer["error"] = json!({ "code": -32601, "message": "Method not found" }),
    }
    (200, answer)
}
