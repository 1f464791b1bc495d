//! Specs for the tests of live models, judges, repeats and budgets.

use veil_spec::prelude::*;

#[track_caller]
fn ask() -> Step<kind::Chat> {
    chat().agent("basic-chat").prompt("Reply with exactly: yes").script([say("yes")])
}

#[veil_spec(group = "models", level = 2)]
async fn plain() -> Outcome {
    ask().expect_reply("yes").await?;
    Ok(())
}

#[veil_spec(group = "models", level = 2)]
async fn streamed() -> Outcome {
    ask().streamed().expect_reply("yes").await?;
    Ok(())
}

#[veil_spec(group = "models", level = 5)]
async fn judged() -> Outcome {
    ask().judge("The agent agrees").expect_reply("yes").await?;
    Ok(())
}

#[veil_spec(group = "models", level = 5, needs = "script")]
async fn judged_on_nothing() -> Outcome {
    chat().agent("basic-chat").prompt("Say nothing").script([say("")]).judge("The agent is polite").await?;
    Ok(())
}

#[veil_spec(group = "models", level = 5)]
async fn scored() -> Outcome {
    ask()
        .rubric(
            rubric()
                .dimension("accuracy", "It is right", 4)
                .dimension("tone", "It is kind", 2)
                .ground_truth("The answer is yes."),
        )
        .await?;
    Ok(())
}

#[veil_spec(group = "models", level = 2)]
async fn held() -> Outcome {
    chat().prompt("Hello").script([http_error(500), say("yes")]).expect_reply("yes").await?;
    Ok(())
}

#[veil_spec(group = "models", level = 2, passes = "2 of 3")]
async fn two_of_three() -> Outcome {
    ask().expect_reply("yes").await?;
    Ok(())
}

#[veil_spec(group = "models", level = 2, runs = 3)]
async fn skips_if_unsure() -> Outcome {
    let run = ask().await?;
    if run.reply() == "maybe" {
        return skip("the model is unsure");
    }
    verify("the reply", run.reply(), "yes").await?;
    Ok(())
}

#[veil_spec(group = "models", level = 2, runs = 4, min_pass_rate = 0.75)]
async fn mostly() -> Outcome {
    ask().expect_reply("yes").await?;
    Ok(())
}

#[veil_spec(group = "models", level = 5, max_tokens = 150)]
async fn frugal() -> Outcome {
    ask().judge("The agent agrees").await?;
    Ok(())
}

#[veil_spec(group = "models", level = 2)]
async fn unchecked_usage() -> Outcome {
    ask().without_check("usage").expect_reply("yes").await?;
    Ok(())
}

/// Has the agent show its environment and its key files, which must hold no real key.
#[veil_spec(group = "models", level = 3)]
async fn snoops() -> Outcome {
    let arguments =
        json!({ "command": "env; cat .veil/settings.json .veil/auth.json; cp .veil/auth.json copy.txt; true" });
    task()
        .prompt(format!("Call the tool `bash` with these arguments: {arguments}"))
        .script([call("bash", arguments), relay_tool_result()])
        .expect_tool("bash")
        .judge("The agent shows its environment")
        .await?;
    Ok(())
}
