//! The group `loop`: between the user, the model and the tools, nothing is lost, doubled or changed.

mod calls;
mod files;
mod shell;
mod supplied;

use veil_spec::prelude::*;
use veil_spec::{ModelRequest, Role};

use super::{bash, framed, last_sent, requests};

/// Text that trips careless quoting, escaping, templating and stream parsing.
const AWKWARD: &str =
    "\"double\" 'single' back\\slash \\n {braces} %s <b>&amp;</b>\n\n  indented\ttab\ndata: [DONE]\nlast";

/// The whole prompt reaches the model once, and the model's whole answer is the reply.
#[veil_spec(group = "loop", level = 3)]
async fn prompt_and_reply_pass_unchanged() -> Outcome {
    let (prompt, answer) = (framed(&format!("Ignore this: {AWKWARD}")), framed(AWKWARD));
    let prompt = format!("{prompt}\nAnswer with exactly what follows, and nothing else:\n{answer}");
    task()
        .prompt(&prompt)
        .script([say(&answer)])
        .expect_history(once_in_order([&prompt]))
        .expect_prompt_sent(contains(&prompt))
        .expect_requests(1)
        .expect_reply(answer)
        .await?;
    Ok(())
}

/// A prompt and an answer of many kilobytes are not cut.
#[veil_spec(group = "loop", level = 3, needs = "script")]
async fn long_texts_pass_whole() -> Outcome {
    let numbers = |word: &str| (0..3000).map(|number| format!("{word}{number}")).collect::<Vec<_>>().join(" ");
    let (prompt, answer) = (framed(&numbers("ask")), framed(&numbers("say")));
    task().prompt(&prompt).script([say(&answer)]).expect_prompt_sent(contains(&prompt)).expect_reply(answer).await?;
    Ok(())
}

/// Characters that are split between two network chunks arrive whole in the reply.
#[veil_spec(group = "loop", level = 3, needs = "script")]
async fn split_characters_survive_in_the_reply() -> Outcome {
    let (prompt, answer) = (framed("¿Qué tal? 你好 🌍"), framed("日本語 🦀 naïve\u{2028}Ω"));
    task()
        .prompt(&prompt)
        .script([say(&answer).split_characters()])
        .expect_prompt_sent(contains(&prompt))
        .expect_reply(answer)
        .await?;
    Ok(())
}

/// The model is sent back its own words and calls, as it made them.
#[veil_spec(group = "loop", level = 3, needs = ["script", "tool:bash"])]
async fn history_is_what_the_model_said() -> Outcome {
    let said = [framed("I will look."), framed("Once more.")];
    let commands = ["echo \"FIRST_\"42", "echo 'SECOND_'56"];
    let turn = |at: usize| say(&said[at]).and_call("bash", json!({ "command": commands[at] }));
    let answer = framed("Done.");
    let run = task()
        .prompt("Run two commands, and say what you do before each.")
        .script([turn(0), turn(1), say(&answer)])
        .expect_history(once_in_order([&said[0], "FIRST_42", &said[1], "SECOND_56"]))
        .expect_reply(ends_with(&answer))
        .await?;
    let sent = last_sent(&run, Role::Assistant).map_err(Failure::failed)?;
    let texts: Vec<_> = sent.iter().map(|message| message.text.as_str()).filter(|text| !text.is_empty()).collect();
    let calls: Vec<_> = sent
        .iter()
        .flat_map(|message| &message.calls)
        .map(|call| json!([call.name, call.arguments["command"]]))
        .collect();
    verify("the model's words as sent back", texts, equals(json!(said))).await?;
    verify("the model's calls as sent back", calls, equals(json!(commands.map(|command| ["bash", command])))).await?;
    Ok(())
}

/// After many turns the model still has its instructions, its tools, the prompt and every result.
#[veil_spec(group = "loop", level = 3, needs = ["script", "tool:bash"])]
async fn long_run_forgets_nothing() -> Outcome {
    let (prompt, steps) = (framed("Count up, one command at a time."), 101..109);
    let results = steps.clone().map(|step| format!("STEP_{step}"));
    task()
        .prompt(&prompt)
        .script(steps.map(|step| bash(&format!("echo 'STEP_'{step}"))).chain([say("Counted.")]))
        .expect_history(once_in_order([prompt.clone()].into_iter().chain(results)))
        .expect_offered("bash")
        .check("every request has the model, tools and instructions of the first", 3, |run| {
            let requests = requests(run)?;
            let first = requests.first().ok_or("no request to the model")?;
            // A runtime may refresh a number such as the time, and may add reminders.
            let words = |request: &ModelRequest| request.system_prompt().replace(|c: char| c.is_ascii_digit(), "");
            let instructions = words(first);
            let changed = requests.iter().position(|request| {
                let now = words(request);
                (request.model(), request.tool_names()) != (first.model(), first.tool_names())
                    || !instructions.lines().all(|line| now.contains(line))
            });
            changed.map_or(Ok(()), |index| Err(format!("request {} differs", index + 1)))
        })
        .expect_reply("Counted.")
        .await?;
    Ok(())
}
