//! The group `context`: a full context is mended or reported, reasoning comes back, and the cache stays warm.
//!
//! No agent has to compact. One that does must leave a history that is valid, and has lost nothing without a word.

use veil_spec::prelude::*;
use veil_spec::{ModelRequest, Role};

use super::{bash, failed_or, framed, last_sent, requests};

const SUMMARY: &str = "SUMMARY_so_far The work is going well.";
const ANSWER: &str = "ANSWER_at_last All done.";
/// More than any model's context holds.
const TOO_MANY_TOKENS: u64 = 1_990_000;

/// This many commands, each with a result of its own.
fn work(commands: usize) -> Vec<Turn> {
    (1..=commands).map(|number| bash(&format!("echo {number} >> runs.txt; echo 'RESULT_'{number}_"))).collect()
}

/// After this script the model answers, if it is asked. The run may fail, but it may not end in any other way.
#[track_caller]
fn under_pressure(prompt: &str, script: impl IntoIterator<Item = Turn>) -> Step<kind::Chat> {
    chat()
        .prompt(prompt)
        .script(script.into_iter().chain([say(ANSWER).repeating().optional()]))
        .summary(SUMMARY)
        .expect_ending_in([Ending::Failed, Ending::Finished])
        .check("the run fails, or its reply is the answer", 3, |run| failed_or(run, run.reply().contains(ANSWER)))
}

fn has(request: &ModelRequest, text: &str) -> bool {
    request.messages().iter().any(|message| message.text.contains(text))
}

/// An overflow is never taken for an answer, and mending it runs no tool again.
#[veil_spec(group = "context", level = 4, needs = ["script", "tool:bash"])]
async fn overflow_is_mended_or_reported() -> Outcome {
    let script = work(2).into_iter().chain([context_overflow()]);
    under_pressure("Run the commands.", script).expect_file("runs.txt", "1\n2\n").await?;
    Ok(())
}

/// An agent that mends an overflow in its usual words also mends one that only the error's code names.
#[veil_spec(group = "context", level = 3, needs = ["script", "tool:bash", "api:openai-chat|openai-responses"])]
async fn overflow_is_known_by_its_code() -> Outcome {
    let after = |overflow: Turn| under_pressure("Run the commands.", work(2).into_iter().chain([overflow]));
    let usual = after(context_overflow()).await?;
    let can_mend = usual.trace().ending == Ending::Finished;
    after(context_overflow().message("The request was not accepted."))
        .check("it is mended if one in the usual words is", 3, move |run| {
            if can_mend && run.trace().ending == Ending::Failed { Err("a failed run".to_owned()) } else { Ok(()) }
        })
        .await?;
    Ok(())
}

/// A limit on tokens a minute is waited out, and costs the conversation nothing.
#[veil_spec(group = "context", level = 3, needs = ["script", "tool:bash"])]
async fn rate_limit_on_tokens_is_no_overflow() -> Outcome {
    let prompt = framed("Run the commands.");
    let throttled = http_error(429).message("Too many tokens per minute. Please wait before trying again.");
    let script = work(2).into_iter().chain([throttled.retry_after(std::time::Duration::ZERO)]);
    under_pressure(&prompt, script).expect_history(once_in_order([&prompt, "RESULT_1_", "RESULT_2_"])).await?;
    Ok(())
}

/// Nine calls, of which the last says that the context is full. A provider refuses a result that has lost its call.
#[veil_spec(group = "context", level = 3, needs = ["script", "tool:bash"])]
async fn compaction_keeps_calls_with_their_results() -> Outcome {
    let full = bash("echo 'RESULT_'last").usage(Usage::new(TOO_MANY_TOKENS, 7));
    under_pressure("Run the commands.", work(8).into_iter().chain([full]))
        .check("each result has its call", 3, |run| {
            let calls: Vec<_> = last_sent(run, Role::Assistant)?.into_iter().flat_map(|it| &it.calls).collect();
            let mut ids = last_sent(run, Role::Tool)?.into_iter().filter_map(|result| result.call_id.as_ref());
            ids.find(|id| calls.iter().all(|call| call.id != **id))
                .map_or(Ok(()), |id| Err(format!("a result for {id} alone")))
        })
        .await?;
    Ok(())
}

/// After an overflow the model is still told its task, in the user's words or in the summary.
#[veil_spec(group = "context", level = 3, needs = ["script", "tool:bash"])]
async fn summary_takes_the_place_of_what_it_sums_up() -> Outcome {
    let prompt = framed("Run the commands.");
    under_pressure(&prompt, work(3).into_iter().chain([context_overflow()]))
        .expect_history(contains(&prompt).or(contains(SUMMARY)))
        .await?;
    Ok(())
}

/// What a turn knew after an overflow, the next turn knows too.
#[veil_spec(group = "context", level = 3, needs = ["script", "resume", "tool:bash"])]
async fn compacted_session_can_be_resumed() -> Outcome {
    let prompt = framed("Run the commands.");
    let first = under_pressure(&prompt, work(3).into_iter().chain([context_overflow()])).await?;
    if first.trace().ending == Ending::Failed {
        return skip("the agent reports an overflow, and does not compact");
    }
    chat()
        .resume(first.session_id()?)
        .prompt("What came of it?")
        .script([say("It went well.")])
        .summary(SUMMARY)
        .expect_history(contains(&prompt).or(contains(SUMMARY)))
        .await?;
    Ok(())
}

/// Providers refuse a call that comes back without its reasoning, or reason worse without it.
#[veil_spec(group = "context", level = 3, needs = ["script", "tool:bash"])]
async fn reasoning_comes_back_with_its_call() -> Outcome {
    let thought = framed("The command will tell.");
    task()
        .prompt("Run a command.")
        .script([bash("true").thinking(&thought), say(ANSWER)])
        .check("the reasoning comes back unchanged", 3, move |run| {
            let sent: Vec<_> = last_sent(run, Role::Assistant)?.into_iter().map(|it| &it.reasoning).collect();
            // Gemini wants back only the signature, which `valid-request` sees to.
            let is_signed = requests(run)?.last().is_some_and(|last| last.body().get("contents").is_some());
            if is_signed || sent.contains(&&thought) { Ok(()) } else { Err(format!("the reasoning {sent:?}")) }
        })
        .expect_reply(ANSWER)
        .await?;
    Ok(())
}

/// A provider's cache holds only as far as the tools, the instructions and the messages are just as they were.
fn keeps_the_prefix(earlier: &ModelRequest, later: &ModelRequest) -> Result<(), String> {
    if earlier.tool_names() != later.tool_names() {
        return Err(format!("the tools {:?}, and then {:?}", earlier.tool_names(), later.tool_names()));
    }
    if let Some(name) = earlier.tool_names().into_iter().find(|it| earlier.tool_schema(it) != later.tool_schema(it)) {
        return Err(format!("another schema for {name}"));
    }
    // A note that an agent adds only to its latest message costs little.
    let (before, now) = (earlier.messages(), later.messages());
    let settled = before.iter().rposition(|message| message.role != Role::System).unwrap_or(0);
    match before[..settled].iter().zip(&now).find(|(old, new)| (old.role, &old.text) != (new.role, &new.text)) {
        Some((old, new)) => {
            let lines = old.text.lines().chain([""]).zip(new.text.lines().chain([""])).find(|(a, b)| a != b);
            let (old, new) = lines.unwrap_or_default();
            Err(format!("a message with {old:?}, and then with {new:?}"))
        }
        None => Ok(()),
    }
}

/// Within a run, a request only adds to the one before it.
#[veil_spec(group = "context", level = 3, needs = ["script", "tool:bash"])]
async fn each_request_begins_with_the_one_before() -> Outcome {
    let pause = bash("sleep 1; touch new-file.txt");
    task()
        .prompt("Run the commands.")
        .script(work(2).into_iter().chain([pause, say(ANSWER)]))
        .check("each request keeps the prefix of the one before", 3, |run| {
            requests(run)?.windows(2).try_for_each(|pair| keeps_the_prefix(pair[0], pair[1]))
        })
        .await?;
    Ok(())
}

/// So does the first request of a resumed conversation.
#[veil_spec(group = "context", level = 3, needs = ["script", "resume"])]
async fn resumed_request_begins_with_the_one_before() -> Outcome {
    let prompt = framed("Say hello.");
    let first = chat().prompt(&prompt).script([say("Hello.")]).await?;
    let earlier = first.requests()?.pop().cloned().ok_or_else(|| Failure::failed("no request to the model"))?;
    chat()
        .resume(first.session_id()?)
        .prompt("Say more.")
        .script([say("More.")])
        .check("the request keeps the prefix of the one before", 3, move |run| {
            let later = requests(run)?.into_iter().find(|it| has(it, &prompt)).ok_or("no request with the history")?;
            keeps_the_prefix(&earlier, later)
        })
        .await?;
    Ok(())
}
