use veil_spec::prelude::*;

use super::support::{chat_saying, long_text, read, task_calling_each};

/// A first chat and a follow-up share a session, whose history has both turns with their tokens.
#[veil_spec(group = "flows", level = 3, needs = "veil")]
async fn follow_up_shares_the_session() -> Outcome {
    let first = chat_saying("alpha").await?;
    let session = first.session_id()?;
    chat_saying("other").expect_session(not(session)).await?;
    let second = chat_saying("beta").resume(session).expect_session(session).await?;

    let turns = ["Reply with exactly: alpha", first.reply(), "Reply with exactly: beta", second.reply()];
    messages(session)
        .expect_field("@messages[*].role", json!(["user", "assistant", "user", "assistant"]))
        .expect_field("@messages[*].@message_content", json!(turns))
        .expect_field("@messages[2].input_tokens", above(0))
        .expect_field("@messages[3].output_tokens", above(0))
        .await?;
    Ok(())
}

/// A task is accepted as pending and ends finished, with its output, status events and tokens.
#[veil_spec(group = "flows", level = 3, needs = "veil")]
async fn task_runs_to_its_end() -> Outcome {
    let accepted = task_calling_each("task-runner", [read("files/sample.txt")])
        .deny_tools(["bash"])
        .in_background()
        .expect_status(202)
        .expect_field("status", "pending")
        .await?;

    follow_task(accepted.task_id()?)
        .expect_reply(once_in_order(["The first line of the sample.", "The last line of the sample."]))
        .expect_statuses(["pending", "processing", "finished"])
        .expect_field("token_input", above(0))
        .expect_field("token_output", above(0))
        .expect_no_field("parent_task_id")
        .await?;
    task().agent("task-runner").prompt("Say done.").script([say("done")]).expect_offered("bash").await?;
    Ok(())
}

/// A streamed chat is an event stream whose chunks join to the final message, and ends with its usage.
#[veil_spec(group = "flows", level = 3, needs = "veil")]
async fn streamed_chat_joins_up() -> Outcome {
    let streamed = chat()
        .agent("basic-chat")
        .streamed()
        .prompt("Write two sentences about the sea.")
        .script([say(long_text("SEA"))])
        .expect_header("content-type", starts_with("text/event-stream"))
        .expect_reply(non_empty())
        .expect_chunks_join_to_reply()
        .expect_field("@usage_input", above(0))
        .expect_field("@usage_output", above(0))
        .await?;

    messages(streamed.session_id()?).expect_field("@messages[-1].@message_content", streamed.reply()).await?;
    Ok(())
}

/// On resume the model is sent the earlier turn. After a reset it is not, and the session still works.
#[veil_spec(group = "flows", level = 5, needs = ["veil", "own-loop"])]
async fn resume_remembers_and_reset_forgets() -> Outcome {
    let word = marker("WORD");
    let told = format!("The code word is {word}. Reply with exactly: noted");
    let first = chat().agent("basic-chat").prompt(&told).script([say("noted")]).await?;
    let session = first.session_id()?;
    let ask = || {
        chat()
            .agent("basic-chat")
            .resume(session)
            .prompt("What is the code word?")
            .script([quote_earlier_line("code word is")])
    };

    ask()
        .expect_history(format!("user: {told}\nassistant: {}\nuser: What is the code word?", first.reply()))
        .expect_reply(contains(&word))
        .judge("The agent gives a code word")
        .await?;

    reset_session(session).await?;
    ask()
        .expect_session(session)
        .expect_history("user: What is the code word?")
        .expect_system_prompt(contains("You are basic-chat.").and(not(contains(&word))))
        .expect_reply(non_empty().and(not(contains(&word))))
        .await?;
    Ok(())
}

/// A long conversation, with its tool calls, and a finished task both survive a restart.
#[veil_spec(group = "flows", level = 3, needs = ["veil", "control", "script", "own-loop"])]
async fn history_survives_a_restart() -> Outcome {
    let content = marker("CONTENT");
    write_file("note.txt", &content).await?;
    let done = task_calling_each("task-runner", [read("note.txt")]).await?;
    let first = chat()
        .prompt("Read note.txt.")
        .script([call("read_file", json!({ "file_path": "note.txt" })), say("Read.")])
        .await?;
    let mut history = format!("user: Read note.txt.\nassistant: \ntool: {content}\nassistant: Read.");
    for turn in 1..=12 {
        chat()
            .resume(first.session_id()?)
            .prompt(format!("Turn {turn}"))
            .script([say(format!("Reply {turn}"))])
            .await?;
        history += &format!("\nuser: Turn {turn}\nassistant: Reply {turn}");
    }

    restart_server().await?;

    chat()
        .resume(first.session_id()?)
        .prompt("Go on.")
        .script([say("Yes.")])
        .expect_history(history + "\nuser: Go on.")
        .await?;
    follow_task(done.task_id()?).expect_reply(&content).expect_tool(tool("read_file").result(&content)).await?;
    Ok(())
}
