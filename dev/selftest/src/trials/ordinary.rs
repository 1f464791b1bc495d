//! Specs in the forms that a Rust team would try. `tests/runner/ordinary.rs` says how each must end.

use std::collections::HashMap;
use std::error::Error;

use veil_spec::prelude::*;

use super::{errand, greeting};

#[veil_spec(tags = "quick")]
async fn plain() -> anyhow::Result<()> {
    errand().expect_tool("bash").await?;
    Ok(())
}

#[veil_spec(level = 2, tags = ["slow", "table"], cases = [(1, "Hi."), (2, "Bye."), (3, "Hi.")])]
async fn rows(_number: u32, reply: &str) -> Result<(), Box<dyn Error + Send + Sync>> {
    greeting().expect_reply(reply).await?;
    Ok(())
}

#[veil_spec]
async fn checks_nothing() -> Outcome {
    greeting().await?;
    Ok(())
}

#[veil_spec]
async fn foreign_error() -> Result<(), Box<dyn Error>> {
    for text in ["1", "one"] {
        verify("a number", text.parse::<u32>()?, 1).await?; // the bad number
    }
    Ok(())
}

#[veil_spec]
async fn skips() -> anyhow::Result<()> {
    verify("it", 1, 1).await?;
    skip("there is no database")?;
    Ok(())
}

#[veil_spec]
async fn skips_after_a_failure() -> Outcome {
    let _ = verify("it", 1, 2).await;
    skip("never mind")
}

#[veil_spec]
#[ignore = "it takes a day"]
async fn put_aside() -> Outcome {
    verify("it", 1, 2).await
}

#[veil_spec(level = 4, cases = [4, 3, 5])]
async fn deep(level: u8) -> Outcome {
    verify("the rows", 1, 1).level(level).await
}

#[veil_spec(cases = ["[1, 2]", "[1, \"two\"]"])]
async fn typed_reply(reply: &str) -> Outcome {
    let numbers: Vec<u32> = chat().agent("basic-chat").prompt("Count").script([say(reply)]).await?.reply_as()?;
    verify("the sum", numbers.iter().sum::<u32>(), 3).await
}

#[veil_spec(cases = ["bash", "read_file"])]
async fn typed_arguments(tool: &str) -> Outcome {
    let arguments: HashMap<String, String> = errand().await?.tool_arguments(tool)?;
    verify("the command", arguments["command"].as_str(), contains("echo 42")).await
}

#[veil_spec]
async fn mistyped_arguments() -> Outcome {
    let arguments: HashMap<String, u32> = errand().await?.tool_arguments("bash")?;
    verify("the arguments", arguments.len(), 1).await
}

async fn replies(wanted: &str) -> Outcome {
    greeting().expect_reply(wanted).await?;
    Ok(())
}

#[veil_spec]
async fn through_a_helper() -> Outcome {
    replies("Hi.").await?;
    replies("Bye.").await?; // the failing call
    replies("Hi.").await
}

#[veil_spec]
async fn snapshot() -> Outcome {
    let word = marker("WORD");
    task()
        .agent("task-runner")
        .prompt(format!("Remember {word}."))
        .script([call("bash", json!({ "command": "pwd" })), say("Done.")])
        .expect_prompt_snapshot("errand")
        .await?;
    Ok(())
}
