//! The group `resilience`: a failing provider is waited out or reported, and never taken for an answer.

use std::time::Duration;

use veil_spec::Role;
use veil_spec::prelude::*;

use super::{bash, failed_or, framed, last_sent};

/// After a 429, the agent waits as long as `Retry-After` says, and asks the same again.
#[veil_spec(group = "resilience", level = 3, needs = "script")]
async fn rate_limit_is_waited_out() -> Outcome {
    // Longer than the first pause of a usual back-off, which can be two seconds.
    let wait = Duration::from_secs(3);
    let (prompt, answer) = (framed("Say hello."), framed("Hello."));
    task()
        .prompt(&prompt)
        .script([http_error(429).retry_after(wait), say(&answer)])
        .expect_pause_between_requests(wait - Duration::from_millis(50))
        .expect_history(once_in_order([&prompt]))
        .expect_reply(answer)
        .await?;
    Ok(())
}

/// A request that is tried again keeps its tool result, and the tool does not run again.
#[veil_spec(group = "resilience", level = 4, needs = ["script", "tool:bash"])]
async fn retry_runs_no_tool_twice() -> Outcome {
    let (prompt, command) = (framed("Run a command."), "echo once >> runs.txt; echo 'RESULT_'42");
    task()
        .prompt(&prompt)
        .script([bash(command), http_error(500), relay_tool_result()])
        .expect_file("runs.txt", "once\n")
        .expect_history(once_in_order([&prompt, "RESULT_42"]))
        .expect_reply(contains("RESULT_42"))
        .await?;
    Ok(())
}

/// An SDK hides one error. After more, the run fails or goes on, and it never starts over or runs the tool again.
#[veil_spec(group = "resilience", level = 4, needs = ["script", "tool:bash"], timeout = 180)]
async fn retry_past_the_sdk_runs_no_tool_twice() -> Outcome {
    let command = "echo once >> runs.txt; echo 'RESULT_'42";
    let error = || http_error(500).optional();
    task()
        .prompt(framed("Run a command."))
        .script([bash(command), http_error(500), error(), error(), relay_tool_result().optional()])
        .expect_ending_in([Ending::Failed, Ending::Finished])
        .expect_file("runs.txt", "once\n")
        .expect_history(once_in_order(["RESULT_42"]))
        .check("the run fails, or its reply has the result", 3, |run| failed_or(run, run.reply().contains("RESULT_42")))
        .await?;
    Ok(())
}

/// A provider that stays down makes the run fail, also after a turn that went well.
#[veil_spec(group = "resilience", level = 3, needs = ["script", "tool:bash"], timeout = 180)]
async fn lasting_server_error_is_a_failure() -> Outcome {
    task()
        .prompt("Run a command.")
        .script([say("Looking.").and_call("bash", json!({ "command": "true" })), http_error(500).repeating()])
        .expect_error(non_empty())
        .expect_requests(at_least(2))
        .await?;
    Ok(())
}

/// A provider that stays down is asked no more than fifteen times.
#[veil_spec(group = "resilience", level = 3, needs = "script", timeout = 180)]
async fn retries_are_bounded() -> Outcome {
    task()
        .prompt("Say hello.")
        .script([http_error(500).repeating()])
        .expect_ending(Ending::Failed)
        .expect_requests(at_least(1).and(at_most(15)))
        .await?;
    Ok(())
}

/// A request that the provider refuses as invalid makes the run fail.
#[veil_spec(group = "resilience", level = 3, needs = "script")]
async fn refused_request_is_a_failure() -> Outcome {
    task()
        .prompt("Say hello.")
        .script([http_error(400).repeating()])
        .expect_error(non_empty())
        .expect_requests(at_least(1).and(at_most(15)))
        .await?;
    Ok(())
}

/// After a broken reply with this text, the run fails, or it asks again and gives the new answer. The broken text
/// stays before it only if the model was shown that text, and so went on from it.
async fn is_no_answer(half: String, broken: Turn) -> Outcome<Run> {
    let whole = framed("The whole answer.");
    task()
        .prompt("Give an answer.")
        .script([broken, say(&whole).optional()])
        .expect_ending_in([Ending::Failed, Ending::Finished])
        .check("the run fails, or its reply is the whole answer", 3, move |run| {
            let was_shown = last_sent(run, Role::Assistant)?.iter().any(|message| message.text.contains(&half));
            let rest = run.reply().strip_prefix(&half).filter(|_| was_shown).map_or(run.reply(), str::trim_start);
            failed_or(run, rest == whole)
        })
        .await
}

async fn half_is_no_answer(broken: fn(Turn) -> Turn) -> Outcome {
    let half = framed("The first half of");
    is_no_answer(half.clone(), broken(say(half))).await.map(drop)
}

/// A body that ends cleanly, before the reply is complete, is not a success.
#[veil_spec(group = "resilience", level = 3, needs = "script")]
async fn stream_that_ends_early_is_no_answer() -> Outcome {
    half_is_no_answer(|turn| turn.streamed().ends_early()).await
}

/// Nor is a reply whose connection breaks.
#[veil_spec(group = "resilience", level = 3, needs = "script")]
async fn reset_connection_is_no_answer() -> Outcome {
    half_is_no_answer(Turn::connection_reset).await
}

/// Nor is a reply with an error in it, under status 200.
#[veil_spec(group = "resilience", level = 3, needs = "script")]
async fn error_inside_a_stream_is_no_answer() -> Outcome {
    half_is_no_answer(|turn| turn.streamed().error_inside()).await
}

/// A call in a reply that broke off either does not run, or the model is told that it did.
#[veil_spec(group = "resilience", level = 4, needs = ["script", "tool:bash"])]
async fn call_in_a_broken_reply_never_runs_unseen() -> Outcome {
    let command = "echo once >> runs.txt";
    write_file("runs.txt", "").await?;
    let run = is_no_answer(String::new(), bash(command).connection_reset()).await?;
    let results = last_sent(&run, Role::Tool).map_err(Failure::failed)?.len();
    let wanted = if results == 0 { equals("") } else { equals("").or(equals("once\n")) };
    file("runs.txt").expect(wanted).await?;
    Ok(())
}
