//! The group `sessions`: what a conversation remembers, and what it is given.

use veil_spec::prelude::*;

use super::{bash, delegate, first_result_tells_of_failure, framed};

/// A prompt that asks for a fresh answer, and that answer.
struct Exchange {
    question: String,
    answer: String,
}

impl Exchange {
    fn new() -> Self {
        let word = marker("WORD");
        Self {
            question: framed(&format!("Answer with only {word}, and -OK directly after it.")),
            answer: format!("{word}-OK"),
        }
    }

    #[track_caller]
    fn chat(&self) -> Step<kind::Chat> {
        chat().prompt(&self.question).script([say(&self.answer)]).expect_reply(contains(&self.answer))
    }

    fn is_absent(&self) -> Matcher {
        not(contains(&self.question).or(contains(&self.answer)))
    }
}

/// The history has these earlier exchanges once each and in order, and then the new question.
fn follows(earlier: &[&Exchange], new: &Exchange) -> Matcher {
    once_in_order(earlier.iter().flat_map(|past| [&past.question, &past.answer]).chain([&new.question]))
}

/// A resumed conversation keeps its id, and the model is sent every earlier turn once, in order.
#[veil_spec(group = "sessions", level = 3, needs = "resume")]
async fn resume_carries_the_history() -> Outcome {
    let [first, second, third] = [(); 3].map(|()| Exchange::new());
    let opened = first.chat().await?;
    let id = opened.session_id()?;
    second.chat().resume(id).expect_session(id).expect_history(follows(&[&first], &second)).await?;
    third.chat().resume(id).expect_history(follows(&[&first, &second], &third)).await?;
    Ok(())
}

/// A resumed conversation still has its tool results, and runs no tool again.
#[veil_spec(group = "sessions", level = 4, needs = ["resume", "tool:bash"])]
async fn resume_carries_tool_results() -> Outcome {
    let command = "echo once >> runs.txt; echo 'RESULT_'42";
    let prompt = format!("Run exactly `{command}`, once, then say only: Done.");
    let opened = chat().prompt(prompt).script([bash(command), say("Done.")]).await?;
    chat()
        .resume(opened.session_id()?)
        .prompt("Without running anything: what did it print?")
        .script([quote_earlier_line("RESULT_4")])
        .expect_history(once_in_order(["RESULT_42"]))
        .expect_reply(contains("RESULT_42"))
        .expect_file("runs.txt", "once\n")
        .await?;
    Ok(())
}

/// A new conversation knows nothing of an earlier one in the same workspace.
#[veil_spec(group = "sessions", level = 3)]
async fn new_conversation_starts_empty() -> Outcome {
    let [first, second] = [(); 2].map(|()| Exchange::new());
    first.chat().await?;
    second.chat().expect_history(follows(&[], &second)).expect_model_saw(first.is_absent()).await?;
    Ok(())
}

/// A fork has the past of its origin, and neither has what the other says afterwards.
#[veil_spec(group = "sessions", level = 3, needs = ["resume", "fork"])]
async fn fork_shares_the_past_and_not_the_future() -> Outcome {
    let [past, forked, resumed] = [(); 3].map(|()| Exchange::new());
    let opened = past.chat().await?;
    let id = opened.session_id()?;
    forked.chat().fork(id).expect_session(not(equals(id))).expect_history(follows(&[&past], &forked)).await?;
    resumed.chat().resume(id).expect_history(follows(&[&past], &resumed).and(forked.is_absent())).await?;
    Ok(())
}

/// After a reset the conversation still works, and the model is sent nothing from before.
#[veil_spec(group = "sessions", level = 3, needs = ["resume", "reset"])]
async fn reset_forgets() -> Outcome {
    let [before, after] = [(); 2].map(|()| Exchange::new());
    let opened = before.chat().await?;
    let id = opened.session_id()?;
    reset_session(id).await?;
    after.chat().resume(id).expect_history(follows(&[], &after)).expect_model_saw(before.is_absent()).await?;
    Ok(())
}

/// Resuming the id that `unknown` makes of a real one fails, and the model is not asked.
async fn resuming_fails(unknown: fn(&str) -> String) -> Outcome {
    let opened = Exchange::new().chat().await?;
    chat()
        .resume(unknown(opened.session_id()?))
        .prompt("What did I ask you before?")
        .script([say("Nothing that I know of.").optional()])
        .expect_ending(Ending::Failed)
        .expect_requests(0)
        .await?;
    Ok(())
}

/// An id that looks like a real one, and is not, is an error.
#[veil_spec(group = "sessions", level = 3, needs = ["resume", "known-sessions"])]
async fn unknown_session_is_an_error() -> Outcome {
    resuming_fails(|real| {
        let mut id = real.to_owned();
        let last = id.pop();
        id + if last == Some('0') { "1" } else { "0" }
    })
    .await
}

/// So is an id that no conversation could have: a typo must not start a new one.
#[veil_spec(group = "sessions", level = 3, needs = ["resume", "known-sessions"])]
async fn malformed_session_id_is_an_error() -> Outcome {
    resuming_fails(|_| "no-such-session".to_owned()).await
}

/// Appended instructions reach the model whole, as instructions.
#[veil_spec(group = "sessions", level = 3, needs = "instructions")]
async fn appended_instructions_reach_the_model() -> Outcome {
    let instructions = framed("Be \"brief\".\nUse plain words.");
    Exchange::new()
        .chat()
        .append_instructions(&instructions)
        .expect_system_prompt(once_in_order([&instructions]))
        .await?;
    Ok(())
}

/// The memory file is in the very first request.
#[veil_spec(group = "sessions", level = 3, needs = "memory")]
async fn memory_file_reaches_the_model() -> Outcome {
    let notes = framed("The build takes a while.\nThe tests are quick.");
    seed_default_memory(&notes).await?;
    Exchange::new().chat().expect_requests(1).expect_model_saw(contains(&notes)).await?;
    Ok(())
}

/// A conversation can go on with another model, which is sent the history.
#[veil_spec(group = "sessions", level = 3, needs = ["script", "resume", "model-switch"])]
async fn model_switches_between_turns() -> Outcome {
    let [first, second] = [(); 2].map(|()| Exchange::new());
    let opened = first.chat().model("first-model").expect_request_field("model", "first-model").await?;
    second
        .chat()
        .resume(opened.session_id()?)
        .model("second-model")
        .expect_request_field("model", "second-model")
        .expect_history(follows(&[&first], &second))
        .await?;
    Ok(())
}

/// A sub-agent's model is sent the whole instruction, and the parent's the whole result.
#[veil_spec(group = "sessions", level = 3, needs = ["script", "tool:agent_spawn"])]
async fn sub_agent_gets_its_instruction_and_gives_its_result() -> Outcome {
    // Numbered, since an agent may take a text that repeats itself for a model that is stuck.
    let instruction =
        framed(&(1..=40).map(|folder| format!("Count the files of folder {folder}.\n")).collect::<String>());
    let result = [framed("There are"), framed(&(1..=150).map(|count| format!("{count}, ")).collect::<String>())];
    task()
        .prompt("Have the worker do some counting.")
        .script([delegate(&instruction), relay_tool_result()])
        .script_for("worker", [say(result.join("\n"))])
        .expect_result_sent(tool("agent_spawn").result(once_in_order(&result)).times(1))
        .await?;
    model_requests("worker").expect_requests(1).expect_model_saw(contains(&instruction)).await?;
    Ok(())
}

/// When a sub-agent's model fails, its parent is told so, and is not given an empty success.
#[veil_spec(group = "sessions", level = 3, needs = ["script", "tool:agent_spawn"])]
async fn sub_agent_failure_reaches_the_parent() -> Outcome {
    task()
        .prompt("Have the worker do some counting.")
        .script([delegate("Count the files."), say("The worker failed.")])
        .script_for("worker", [http_error(400).repeating()])
        .check("the result tells of the failure", 3, first_result_tells_of_failure)
        .expect_reply("The worker failed.")
        .await?;
    Ok(())
}

/// A cancelled turn ends without asking the model again, and its command ends with it.
#[veil_spec(group = "sessions", level = 4, needs = ["cancel", "tool:bash"])]
async fn cancel_stops_the_turn_and_its_command() -> Outcome {
    let command = "touch started.txt; sleep 100; touch finished.txt";
    task()
        .prompt(format!("Run exactly `{command}`, and wait for it."))
        .script([bash(command)])
        .cancel_when_file_exists("started.txt")
        .expect_requests(1)
        .expect_nothing_left_running()
        .expect_no_file("finished.txt")
        .await?;
    Ok(())
}
