use veil_spec::prelude::*;

#[veil_spec(group = "first", level = 5)]
async fn saves_a_greeting() -> Outcome {
    let write = call("write_file", json!({ "file_path": "hi.txt", "content": "hello" }));
    let step = task().agent("writer").prompt("Write hello to hi.txt.").script([write, say("It is saved.")]);
    step.expect_tool("write_file").expect_file("hi.txt", "hello").judge("It says that the file is saved").await?;
    Ok(())
}

veil_spec::main!();
