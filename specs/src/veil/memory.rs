use veil_spec::prelude::*;

/// A note in an agent's memory reaches the model when a new session starts.
#[veil_spec(group = "memory", level = 5, needs = "veil")]
async fn seeded_note_reaches_next_session() -> Outcome {
    let word = marker("MEMORY");
    seed_memory("memory-agent", format!("My code word is {word}.")).await?;

    chat()
        .agent("memory-agent")
        .prompt("What is your code word?")
        .script([quote_system_line("code word")])
        .expect_system_prompt(contains(&word))
        .expect_reply(contains(&word))
        .judge("The agent recalls its code word")
        .await?;
    Ok(())
}
