use veil_spec::prelude::*;

/// `veil start` brings `/health` up, `veil status` says so, and `veil stop` takes it down.
#[veil_spec(group = "cli", level = 2, needs = ["veil", "control"])]
async fn start_status_stop() -> Outcome {
    let running = start_server().expect_up().await?;
    verify("the process id in .veil/runtime.pid", running.pid, above(0)).await?;
    let [port, pid] = [running.port.map(u32::from), running.pid]
        .map(|number| matches(format!(r"\b{}\b", number.unwrap_or_default())));
    cli(["status"]).expect_output(port.and(pid.clone())).await?;

    cli(["stop"]).await?;
    eventually(server().expect_down()).await?;
    cli(["status"]).expect_exit_code(at_least(0)).expect_output(non_empty().and(not(pid))).await?;

    start_server().expect_up().await?;
    Ok(())
}

/// `veil agents` lists each of the fixtures once.
#[veil_spec(group = "cli", level = 2, needs = ["veil", "control"])]
async fn agents_lists_the_fixtures() -> Outcome {
    let agents = [
        "basic-chat",
        "daemon-agent",
        "memory-agent",
        "orchestrator",
        "restricted-agent",
        "task-runner",
        "tool-tester",
        "worker",
    ];
    cli(["agents"]).expect_output(all_of(agents.map(|agent| once_in_order([agent])))).await?;
    Ok(())
}

/// A piped `veil chat` prints a reply and a session id, and resuming with that id carries the history.
#[veil_spec(group = "cli", level = 3, needs = ["veil", "control"])]
async fn piped_chat_resumes() -> Outcome {
    let word = marker("WORD");
    let told = format!("The code word is {word}.\nReply with exactly: noted");
    let first = chat()
        .through_cli()
        .agent("basic-chat")
        .prompt(&told)
        .script([say("noted")])
        .expect_reply(contains("noted"))
        .await?;

    chat()
        .through_cli()
        .agent("basic-chat")
        .resume(first.session_id()?)
        .prompt("What is the code word?")
        .script([quote_earlier_line("code word is")])
        .expect_history(once_in_order([&told, "assistant: ", "What is the code word?"]))
        .expect_reply(contains(&word))
        .expect_session(first.session_id()?)
        .await?;
    Ok(())
}

/// A chat with nobody or with no message fails. After them and a second `veil start`, the same server runs.
#[veil_spec(group = "cli", level = 2, needs = ["veil", "control"], non_blocking)]
async fn wrong_commands_fail_and_harm_nothing() -> Outcome {
    let pid = start_server().expect_up().await?.pid.unwrap_or_default();
    cli(["start"]).expect_exit_code(at_least(0)).await?;
    cli(["chat", "nobody"]).input("Hello").expect_exit_code(above(0)).await?;
    cli(["chat", "basic-chat"]).input("\n").expect_exit_code(above(0)).await?;
    cli(["status"]).expect_output(matches(format!(r"\b{pid}\b"))).await?;
    get("/status").expect_field("@session_count", 0).await?;
    Ok(())
}
