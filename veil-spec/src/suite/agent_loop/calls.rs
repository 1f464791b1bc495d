//! Tool calls that come several at a time, in awkward pieces, or wrong.

use veil_spec::Role;
use veil_spec::prelude::*;

use crate::suite::{bash, first_result_tells_of_failure, framed, last_sent, ran, requests};

/// Three calls in one turn each run once, and get their own result in the very next request.
async fn three_calls(arrange: fn(Turn) -> Turn) -> Outcome {
    let words = [marker("FIRST"), marker("SECOND"), marker("THIRD")];
    for (index, word) in words.iter().enumerate() {
        write_file(format!("in{index}.txt"), word).await?;
    }
    // The first is the slowest, so that results which are paired by their order of arrival swap.
    let commands = ["sleep 0.1; tee -a out0.txt < in0.txt", "tee -a out1.txt < in1.txt", "tee -a out2.txt < in2.txt"];
    let turn = commands[1..]
        .iter()
        .fold(bash(commands[0]), |turn, command| turn.and_call("bash", json!({ "command": command })));
    let mut step = task().prompt("Run three commands at once.").script([arrange(turn), say("Done.")]);
    for (index, (command, word)) in commands.iter().zip(&words).enumerate() {
        let others = words.iter().filter(|other| *other != word).map(contains);
        let own_result = ran(command, contains(word).and(not(any_of(others))));
        step = step
            .expect_result_sent(own_result.clone())
            .expect_tool(own_result)
            .expect_file(format!("out{index}.txt"), word.clone());
    }
    step.expect_reply("Done.").await?;
    Ok(())
}

/// Parallel calls keep their own ids, arguments and results.
#[veil_spec(group = "loop", level = 4, needs = ["script", "tool:bash"])]
async fn parallel_calls_keep_their_results() -> Outcome {
    three_calls(|turn| turn).await
}

/// The same holds when the pieces of their arguments arrive in alternation.
#[veil_spec(group = "loop", level = 4, needs = ["script", "tool:bash", "api:openai-chat|openai-responses"])]
async fn interleaved_calls_stay_apart() -> Outcome {
    three_calls(Turn::interleaved).await
}

/// The same holds when a server streams every call at index 0, as some do against the API's rules.
#[veil_spec(group = "loop", level = 4, needs = ["script", "tool:bash", "api:openai-chat"], non_blocking)]
async fn calls_at_one_index_stay_apart() -> Outcome {
    three_calls(Turn::same_index).await
}

/// A call that equals an earlier one is run again, and gets the new result.
#[veil_spec(group = "loop", level = 4, needs = ["script", "tool:bash"])]
async fn repeated_call_runs_again() -> Outcome {
    let command = "echo x >> runs.txt; grep -c x runs.txt | sed s/^/RUN_/";
    task()
        .prompt("Run one command twice.")
        .script([bash(command), bash(command), say("Done.")])
        .expect_history(once_in_order(["RUN_1", "RUN_2"]))
        .expect_file("runs.txt", "x\nx\n")
        .await?;
    Ok(())
}

/// Quotes, backslashes and characters split between chunks arrive whole in a call's arguments.
#[veil_spec(group = "loop", level = 4, needs = ["script", "tool:bash"])]
async fn split_characters_survive_in_arguments() -> Outcome {
    let text = framed("日本語 🦀 \"naïve\"  {a\\nb}");
    let command = format!("printf %s '{text}' > out.txt");
    task()
        .prompt("Write a line to out.txt.")
        .script([bash(&command).split_characters(), say("Done.")])
        .expect_tool(tool("bash").arg("command", command))
        .expect_file("out.txt", text)
        .await?;
    Ok(())
}

/// A call to a tool that does not exist is answered with a failure, and the call beside it runs.
#[veil_spec(group = "loop", level = 4, needs = ["script", "tool:bash"])]
async fn unknown_tool_is_answered() -> Outcome {
    let (wrong, right) = (json!({ "command": "touch wrong.txt" }), json!({ "command": "echo 'RIGHT_'42" }));
    task()
        .prompt("Use a tool.")
        .script([call("polish_teapot", wrong).and_call("bash", right), say("Done.")])
        .expect_result_sent(tool("polish_teapot").any_outcome().result(non_empty()).times(1))
        .check("the result tells of the failure", 3, first_result_tells_of_failure)
        .expect_result_sent(tool("bash").result(contains("RIGHT_42")))
        .expect_no_file("wrong.txt")
        .expect_reply("Done.")
        .await?;
    Ok(())
}

/// A call that lacks only its closing brace is answered with a failure, repaired and run, or asked for again.
/// Gemini's API never hands over such a call.
#[veil_spec(group = "loop", level = 4, needs = ["script", "tool:bash", "api:openai-chat|openai-responses|anthropic"])]
async fn malformed_arguments_are_answered() -> Outcome {
    write_file("runs.txt", "").await?;
    let run = task()
        .prompt("Run a command.")
        .script([bash("echo once >> runs.txt; echo 'RAN_'42").cut_arguments(), say("Done.")])
        .without_check("tool-results")
        .check("the call is answered once, or the request is the first one again", 3, |run| {
            let sent = requests(run)?;
            let is_asked_again = sent.windows(2).all(|pair| pair[0].messages().len() == pair[1].messages().len());
            match last_sent(run, Role::Tool)?[..] {
                [] if is_asked_again => Ok(()),
                [result] if result.text.contains("RAN_42") => Ok(()),
                [_] => first_result_tells_of_failure(run),
                ref results => Err(format!("{} results", results.len())),
            }
        })
        .expect_reply("Done.")
        .await?;
    let results = last_sent(&run, Role::Tool).map_err(Failure::failed)?;
    let was_repaired = results.iter().any(|result| result.text.contains("RAN_42"));
    file("runs.txt").expect(equals(if was_repaired { "once\n" } else { "" })).await?;
    Ok(())
}
