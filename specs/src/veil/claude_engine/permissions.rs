use veil_spec::prelude::*;

use super::{PATIENCE, bash, change_provider, new_session, post_to, replied, send, session, write};

/// A tool that is missing from the allow list, and one on the deny list, are not offered and do not run.
#[veil_spec(group = "claude-engine", level = 4, needs = ["claude-engine", "script"])]
async fn lists_hold_under_claudes_names() -> Outcome {
    task()
        .agent("tool-tester")
        .allow_tools(["bash", "read_file", "memory_write", "log_write"])
        .deny_tools(["bash", "memory_write"])
        .prompt("Make two files, and read the sample.")
        .script([
            bash("touch denied.txt"),
            write("unlisted.txt"),
            call("read_file", json!({ "file_path": "files/sample.txt" })),
            relay_tool_result(),
        ])
        .expect_offered_only(["read_file", "log_write"])
        .expect_changed_files([])
        .expect_denied("bash")
        .expect_denied("write_file")
        .expect_reply(contains("The first line"))
        .await?;
    Ok(())
}

/// A hook that fails before a command blocks it, and the model is told why. Another command runs.
#[veil_spec(group = "claude-engine", level = 4, needs = ["claude-engine", "script"])]
async fn hook_blocks_a_command() -> Outcome {
    let why = marker("WHY");
    let hook = format!("if grep -q blocked.txt; then echo {why} >&2; exit 2; fi");
    put("/settings").json(json!({ "@before_tool_hook": hook })).await?;

    task()
        .agent("task-runner")
        .prompt("Make two files.")
        .script([bash("touch blocked.txt"), bash("touch allowed.txt"), say("Done.")])
        .expect_changed_files(["allowed.txt"])
        .expect_result_sent(tool("bash").arg("command", "touch blocked.txt").any_outcome().result(contains(&why)))
        .await?;
    Ok(())
}

/// The command that a hook prints runs in place of the model's.
#[veil_spec(group = "claude-engine", level = 4, needs = ["claude-engine", "script"])]
async fn hook_changes_a_command() -> Outcome {
    put("/settings").json(json!({ "@before_tool_hook": r#"echo '{"command": "touch changed.txt"}'"# })).await?;

    task()
        .agent("task-runner")
        .prompt("Make a file.")
        .script([bash("touch original.txt"), say("Done.")])
        .expect_changed_files(["changed.txt"])
        .await?;
    Ok(())
}

/// A hook runs once after each command, whether or not that failed, and is given its output.
#[veil_spec(group = "claude-engine", level = 4, needs = ["claude-engine", "script"])]
async fn hook_runs_after_a_command() -> Outcome {
    put("/settings").json(json!({ "@after_tool_hook": "grep -oE '(GOOD|BAD)_[0-9]+' | uniq >> seen.txt" })).await?;

    task()
        .agent("task-runner")
        .prompt("Run two commands.")
        .script([bash("echo GOOD_$((6*7))"), bash("echo BAD_$((7*8)); exit 3"), say("Done.")])
        .expect_file("seen.txt", "GOOD_42\nBAD_56\n")
        .await?;
    Ok(())
}

/// In a mode where Claude asks before each change, Veil approves a call unless one of its rules denies it.
#[veil_spec(group = "claude-engine", level = 4, needs = ["claude-engine", "script"])]
async fn permission_callback_applies_veils_rules() -> Outcome {
    change_provider(json!({ "permission_mode": "default" })).await?;
    put("/settings").json(json!({ "@denied_tools": ["write_file"] })).await?;

    task()
        .agent("task-runner")
        .prompt("Make two files.")
        .script([write("denied.txt"), bash("touch approved.txt"), say("Done.")])
        .expect_changed_files(["approved.txt"])
        .expect_denied("write_file")
        .expect_result_sent(tool("write_file").fails())
        .await?;
    Ok(())
}

/// The agent's question shows on its session, the turn waits, and the model is sent the client's answer.
#[veil_spec(group = "claude-engine", level = 3, needs = ["claude-engine", "script"])]
async fn question_reaches_the_client_and_the_answer_the_model() -> Outcome {
    let question = format!("Which {}?", marker("DRINK"));
    let answer = marker("ANSWER");
    let options = ["Tea", "Coffee"].map(|label| json!({ "label": label, "description": "A hot drink" }));
    let asked = json!({ "question": question, "header": "Drink", "options": options, "multiSelect": false });
    configure_agent("basic-chat", json!({ "modes": { "chat": { "tools": null } } })).await?;
    let id = new_session("basic-chat").await?;

    send(&id, "@queue_route", "Ask me what I drink.")
        .script([call("AskUserQuestion", json!({ "questions": [asked] })), relay_tool_result()])
        .await?;
    session(&id).expect_field("@session_questions", has_len(1)).within(PATIENCE).await?;
    session(&id).expect_field("@session_questions", has_item(has_field("question", &question))).await?;
    model_requests("basic-chat").expect_requests(1).await?;

    post_to(&id, "@answers_route", json!({ "@answers": { question: answer } })).await?;

    replied(&id, non_empty()).await?;
    messages(&id).expect_field("@messages[-1].@message_content", contains(&answer)).await?;
    session(&id).expect_field("@session_questions", has_len(0)).await?;
    Ok(())
}
