use veil_spec::prelude::*;

use super::support::{long_text, task_calling};

/// A note that the tool writes reads back through the API, and one put through the API reads back unchanged.
#[veil_spec(group = "memory", level = 4, needs = ["veil", "workspace"])]
async fn notes_round_trip() -> Outcome {
    let (own, shared, note) = (long_text("OWN"), long_text("SHARED"), marker("NOTE"));
    put_memory("memory-agent", &own).await?;
    put_global_memory(&shared).await?;
    memory("memory-agent").expect(&own).await?;

    task_calling("memory-agent", "memory_write", json!({ "content": note })).expect_tool("memory_write").await?;

    memory("memory-agent").expect(once_in_order([&own, &note])).await?;
    global_memory().expect(&shared).await?;
    Ok(())
}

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

/// The whole of the global memory and of the agent's own reaches the model; another agent's does not.
#[veil_spec(group = "memory", level = 5, needs = ["veil", "workspace"])]
async fn global_and_own_memory_but_no_other() -> Outcome {
    let [shared, own, other] = ["SHARED", "OWN", "OTHER"].map(marker);
    let global_notes = format!("{}\nThe team's code word is {shared}.", long_text("GLOBAL"));
    let own_notes = format!("{}\nMy own code word is {own}.", long_text("AGENT"));
    seed_global_memory(&global_notes).await?;
    seed_memory("memory-agent", &own_notes).await?;
    seed_memory("worker", format!("The worker's code word is {other}.")).await?;

    chat()
        .agent("memory-agent")
        .prompt("List every code word that you know.")
        .script([quote_system_line("code word")])
        .expect_system_prompt(once_in_order([&global_notes]).and(once_in_order([&own_notes])))
        .expect_model_saw(not(contains(&other)))
        .expect_reply(contains(&shared).and(contains(&own)))
        .judge("The agent gives the team's code word and its own")
        .await?;
    Ok(())
}
