use veil_spec::prelude::*;

use super::support::{chat_saying, read, task_calling_each};

/// Every user message has the input tokens that were served for it, and every reply its output tokens.
#[veil_spec(group = "debuggability", level = 2, needs = ["veil", "script"])]
async fn messages_carry_their_tokens() -> Outcome {
    let session = two_turns(None).await?;
    messages(&session)
        .expect_field("@messages[0].input_tokens", 1009)
        .expect_field("@messages[1].output_tokens", 31)
        .expect_field("@messages[2].input_tokens", 2003)
        .expect_field("@messages[3].output_tokens", 47)
        .await?;
    Ok(())
}

/// A session's totals are the usage that was served, and cover the sum of its messages.
#[veil_spec(group = "debuggability", level = 2, needs = ["veil", "script"])]
async fn session_totals_add_up() -> Outcome {
    let session = two_turns(None).await?;
    chat_saying("elsewhere").await?;
    let totals = json!({ "id": session, "token_input": 1009 + 2003, "token_output": 31 + 47, "message_count": 4 });

    get(format!("/sessions/{session}")).expect_body(includes(totals.clone())).await?;
    get("/sessions").expect_field("@sessions", has_item(includes(totals))).await?;
    verify("the messages' input tokens", sum(&session, "input_tokens").await?, 1009 + 2003).await?;
    verify("the messages' output tokens", sum(&session, "output_tokens").await?, 31 + 47).await?;
    Ok(())
}

/// When the provider reports no cost, it follows the model's pricing, and the messages add up to the session.
#[veil_spec(group = "debuggability", level = 2, needs = ["veil", "script", "own-loop"])]
async fn cost_follows_the_pricing() -> Outcome {
    let session = two_turns(None).await?;
    let model: String = get("/agents/basic-chat").await?.field("@agent_model")?;
    let pricing = get(format!("/models/{model}")).await?;
    let cost = (1009.0 + 2003.0) * number(&pricing.field("@input_price")?)
        + (31.0 + 47.0) * number(&pricing.field("@output_price")?);

    get(format!("/sessions/{session}")).expect_field("cost", above(0).and(about(cost))).await?;
    verify("the messages' cost", sum(&session, "cost").await?, about(cost)).await?;
    Ok(())
}

/// A cost that the provider reports takes the place of the pricing.
#[veil_spec(group = "debuggability", level = 2, needs = ["veil", "script", "own-loop"])]
async fn reported_cost_wins() -> Outcome {
    let session = two_turns(Some(0.125)).await?;
    get(format!("/sessions/{session}")).expect_field("cost", about(0.25)).await?;
    verify("the messages' cost", sum(&session, "cost").await?, about(0.25)).await?;
    Ok(())
}

/// A two-tool task has its status changes in order, around one complete start and end pair per call.
#[veil_spec(group = "debuggability", level = 3, needs = "veil")]
async fn events_tell_the_whole_story() -> Outcome {
    let run = task_calling_each(
        "task-runner",
        [read("files/sample.txt"), ("bash", json!({ "command": "echo SUM_$((40+2))" }))],
    )
    .expect_statuses(["pending", "processing", "finished"])
    .expect_tools_in_order([tool("read_file").result(contains("first line")), tool("bash").result(contains("SUM_42"))])
    .expect_tool_calls(2)
    .expect_field("iterations", 3)
    .await?;

    get(format!("/tasks/{}/events", run.task_id()?))
        .expect_field("@events[0].type", "status.change")
        .expect_field("@events[-1].@status_to", "finished")
        .expect_field("@events[*].type", has_len(6))
        .await?;
    Ok(())
}

/// Two calls of one tool in one turn, the first slower, each keep their own result in the events.
#[veil_spec(group = "debuggability", level = 3, needs = ["veil", "script"])]
async fn parallel_calls_keep_their_events() -> Outcome {
    // Bounded, so that a runtime which runs the calls one after the other passes too.
    let slow = "for _ in $(seq 40); do [ -e fast ] && break; sleep 0.05; done; sleep 0.2; echo SLOW_$((6*7))";
    let fast = "touch fast; echo FAST_$((7*8))";
    task()
        .agent("task-runner")
        .prompt("Run a slow command and a fast one together.")
        .script([
            call("bash", json!({ "command": slow })).and_call("bash", json!({ "command": fast })),
            relay_tool_result(),
        ])
        .expect_tool(tool("bash").arg("command", slow).result(contains("SLOW_42")).times(1))
        .expect_tool(tool("bash").arg("command", fast).result(contains("FAST_56")).times(1))
        .await?;
    Ok(())
}

/// The context snapshot has the messages, the tools and the iteration, as the model last got them.
#[veil_spec(group = "debuggability", level = 2, needs = ["veil", "tap", "own-loop"])]
async fn context_is_what_the_model_got() -> Outcome {
    let run = task_calling_each("task-runner", [read("files/sample.txt")]).expect_requests(2).await?;
    let sent = run.requests()?[1];

    get(format!("/tasks/{}/context", run.task_id()?))
        .expect_field("messages[*].role", json!(["system", "user", "assistant", "tool"]))
        .expect_field("messages[0].@message_content", sent.system_prompt())
        .expect_field("messages[1].@message_content", sent.prompt())
        .expect_field("messages[3].@message_content", sent.tool_results().concat())
        .expect_field("tools[*].@tool_name", json!(sent.tool_names()))
        .expect_field("tools[*].@tool_schema", each(non_empty()))
        .expect_field("iteration", 2)
        .await?;
    Ok(())
}

/// Over ten turns, pages of three are in order, with no overlap and no gap, and every role is right.
#[veil_spec(group = "debuggability", level = 2, needs = "veil")]
async fn pages_have_no_gap_or_overlap() -> Outcome {
    let session: String = post("/sessions").json(json!({ "@session_agent": "basic-chat" })).await?.field("id")?;
    let mut said = Vec::new();
    for turn in 1..=10 {
        let run = chat_saying(&format!("turn {turn}")).resume(&session).await?;
        said.extend([("user", format!("Reply with exactly: turn {turn}")), ("assistant", run.reply().to_owned())]);
    }

    for (page, wanted) in said.chunks(3).chain([&[][..]]).enumerate() {
        let (roles, texts): (Vec<_>, Vec<_>) = wanted.iter().cloned().unzip();
        get(format!("/sessions/{session}/messages?limit=3&offset={}", 3 * page))
            .expect_field("@messages[*].role", json!(roles))
            .expect_field("@messages[*].@message_content", json!(texts))
            .await?;
    }
    Ok(())
}

/// A session of a plain turn and a streamed one, with counts that are all different primes.
async fn two_turns(cost_of_each: Option<f64>) -> Outcome<String> {
    let reply = |input, output| cost_of_each.into_iter().fold(say("Yes.").usage(Usage::new(input, output)), Turn::cost);
    let first = chat().agent("basic-chat").prompt("One?").script([reply(1009, 31)]).await?;
    chat().agent("basic-chat").resume(first.session_id()?).streamed().prompt("Two?").script([reply(2003, 47)]).await?;
    Ok(first.session_id()?.to_owned())
}

async fn sum(session: &str, field: &str) -> Outcome<f64> {
    let stored: Vec<Value> = messages(session).await?.field("@messages[*]")?;
    Ok(stored.iter().map(|message| number(&message[field])).sum())
}

/// Prices come as numbers or as strings. Anything else counts for nothing.
fn number(value: &Value) -> f64 {
    value.as_f64().or_else(|| value.as_str()?.parse().ok()).unwrap_or(0.0)
}
