//! Specs for your agent. `script` is what the scripted model does; a live model gets only the prompt.

use veil_spec::prelude::*;

veil_spec::main!();

/// The user's words reach the model, and the model's words reach the user.
#[veil_spec(group = "starter", level = 3)]
async fn the_prompt_reaches_the_model() -> Outcome {
    let word = marker("WORD");
    chat()
        .prompt(format!("Say the word {word}."))
        .script([relay_prompt()])
        .expect_model_saw(contains(&word))
        .expect_reply(contains(&word))
        .await?;
    Ok(())
}

/// What a tool returns is sent back to the model.
#[veil_spec(group = "starter", level = 3)]
async fn a_tool_result_reaches_the_model() -> Outcome {
    let word = marker("CODE");
    write_file("notes.txt", format!("The code word is {word}.")).await?;

    task()
        .prompt("What is the code word in notes.txt?")
        .script([call("read_file", json!({ "file_path": "notes.txt" })), relay_tool_result()])
        .expect_tool("read_file")
        .expect_model_saw(contains(&word))
        .await?;
    Ok(())
}

/// A tool that the model calls really runs.
#[veil_spec(group = "starter", level = 4)]
async fn a_tool_call_changes_the_file() -> Outcome {
    let word = marker("TEXT");
    task()
        .prompt(format!("Write the word {word} to out.txt."))
        .script([call("write_file", json!({ "file_path": "out.txt", "content": word })), say("Done.")])
        .expect_file("out.txt", contains(&word))
        .await?;
    Ok(())
}
