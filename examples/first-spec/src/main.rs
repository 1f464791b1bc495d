//! A whole runner with one spec. `veil-spec.toml` names the target, and `.veil/agents` holds the agent.
//!
//! Run it with `cargo run`, with `veil` on your `PATH`.

use veil_spec::prelude::*;

/// The agent writes the file that it is asked for, and says so.
#[veil_spec(group = "first", level = 5)]
async fn saves_a_greeting() -> Outcome {
    let write_the_file = call("write_file", json!({ "file_path": "hi.txt", "content": "hello" }));

    task()
        .agent("writer")
        .prompt("Write hello to hi.txt.")
        // The script plays the model: first a tool call, then an answer.
        .script([write_the_file, say("It is saved.")])
        .expect_tool("write_file")
        .expect_file("hi.txt", "hello")
        // This check is skipped until `veil-spec.toml` has a `[judge]`.
        .judge("The agent says that the file is saved")
        .await?;
    Ok(())
}

veil_spec::main!();
