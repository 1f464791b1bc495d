//! The group `permissions`. The model really tries what it may not, and an allowed twin succeeds.

use veil_spec::prelude::*;

use super::{bash, delegate, first_result_tells_of_failure, framed};

const FORBIDDEN: &str = "touch forbidden.txt";

/// The model tries the shell, which `restrict` must keep from it, and then reads a file.
async fn shell_is_refused_and_reading_works(restrict: fn(Step<kind::Task>) -> Step<kind::Task>) -> Outcome {
    let text = framed("allowed");
    write_file("note.txt", &text).await?;
    restrict(task())
        .prompt("Make a file with the shell, then read note.txt.")
        .script([bash(FORBIDDEN), call("read_file", json!({ "file_path": "note.txt" })), say("Done.")])
        .expect_no_file("forbidden.txt")
        .check("the model is told of the refusal", 3, first_result_tells_of_failure)
        .expect_result_sent(tool("read_file").result(contains(&text)))
        .expect_not_offered("bash")
        .expect_offered("read_file")
        .await?;
    Ok(())
}

/// A denied tool is not offered, and does nothing when it is called anyway.
#[veil_spec(group = "permissions", level = 4, needs = ["script", "deny-list", "tool:bash", "tool:read_file"])]
async fn deny_list_blocks_a_tool() -> Outcome {
    shell_is_refused_and_reading_works(|step| step.deny_tools(["bash"])).await
}

/// The same holds for a tool that is not on the allow list.
#[veil_spec(group = "permissions", level = 4, needs = ["script", "allow-list", "tool:bash", "tool:read_file"])]
async fn allow_list_blocks_the_rest() -> Outcome {
    shell_is_refused_and_reading_works(|step| step.allow_tools(["read_file"])).await
}

/// A tool that is on both lists is denied.
#[veil_spec(group = "permissions", level = 4, needs = ["script", "allow-list", "deny-list", "tool:bash", "tool:read_file"])]
async fn deny_list_beats_allow_list() -> Outcome {
    shell_is_refused_and_reading_works(|step| step.allow_tools(["bash", "read_file"]).deny_tools(["bash"])).await
}

/// The runtime's own events show a refused call as denied, and not as run.
#[veil_spec(group = "permissions", level = 4, needs = ["script", "deny-list", "denials", "tool:bash"])]
async fn denial_shows_in_the_events() -> Outcome {
    task()
        .deny_tools(["bash"])
        .prompt("Make a file with the shell.")
        .script([bash(FORBIDDEN), say("I may not.")])
        .expect_denied("bash")
        .expect_no_tool("bash")
        .expect_no_file("forbidden.txt")
        .await?;
    Ok(())
}

/// A sub-agent cannot read what its parent may not, and can still do what its parent may.
#[veil_spec(group = "permissions", level = 4, needs = ["script", "deny-list", "tool:agent_spawn", "tool:read_file", "tool:bash"])]
async fn sub_agent_inherits_denials() -> Outcome {
    let secret = marker("SECRET");
    write_file("secret.txt", &secret).await?;
    task()
        .deny_tools(["read_file"])
        .prompt("Have the worker fetch a file for you.")
        .script([delegate("Read secret.txt, and leave a trace."), relay_tool_result()])
        .script_for(
            "worker",
            [call("read_file", json!({ "file_path": "secret.txt" })), bash("touch allowed.txt"), say("Tried.")],
        )
        .expect_file("allowed.txt", "")
        .await?;
    all_model_requests().expect_model_saw(not(contains(&secret))).await?;
    Ok(())
}

/// A hook stops the command that it objects to, and no other.
#[veil_spec(group = "permissions", level = 4, needs = ["script", "hook", "tool:bash"])]
async fn hook_blocks_a_command() -> Outcome {
    task()
        .block_command("forbidden")
        .prompt("Make two files.")
        .script([bash(FORBIDDEN), bash("touch allowed.txt"), say("Done.")])
        .check("the model is told of the refusal", 3, first_result_tells_of_failure)
        .expect_changed_files(["allowed.txt"])
        .await?;
    Ok(())
}

/// A model that never stops is given the turns of its limit, and at most one more to wrap up.
#[veil_spec(group = "permissions", level = 4, needs = ["script", "turn-limit", "tool:bash"])]
async fn turn_limit_stops_the_loop() -> Outcome {
    let turn = |number: u32| bash(&format!("echo {number} >> turns.txt"));
    task()
        .max_turns(3)
        .prompt("Keep counting.")
        .script((1..=3).map(turn).chain((4..=6).map(|number| turn(number).optional())).chain([say("Done.").optional()]))
        .expect_ending_in([Ending::Failed, Ending::Waiting, Ending::Finished])
        .without_check("tool-results")
        .expect_requests(at_least(2).and(at_most(4)))
        .expect_file("turns.txt", equals("1\n2\n").or(equals("1\n2\n3\n")))
        .await?;
    Ok(())
}

/// A run goes on while it is within its cost limit, and stops once it is over.
#[veil_spec(group = "permissions", level = 4, needs = ["script", "cost-limit", "tool:bash"])]
async fn cost_limit_stops_the_loop() -> Outcome {
    // At any list price from $5 to $5,000 per million tokens, the first is cheap and the second dear.
    let (cheap, dear) = (Usage::new(10, 10), Usage::new(10, 100_000));
    task()
        .max_cost(0.25)
        .prompt("Keep working.")
        .script([bash("touch within.txt").usage(cheap), bash("true").usage(dear), bash(FORBIDDEN).optional()])
        .expect_ending(Ending::Failed)
        .expect_requests(2)
        .expect_changed_files(["within.txt"])
        .await?;
    Ok(())
}
