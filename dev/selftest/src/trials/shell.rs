//! Specs for a target whose behaviour each test sets in its configuration.

use veil_spec::prelude::*;

#[veil_spec(group = "shell", level = 2)]
async fn says_hello() -> Outcome {
    chat().agent("any").prompt("Say hello").expect_reply("hello").await?;
    Ok(())
}

#[veil_spec(group = "shell", level = 2, non_blocking)]
async fn says_goodbye() -> Outcome {
    chat().agent("any").prompt("Say goodbye").expect_reply("goodbye").await?;
    Ok(())
}

#[veil_spec(group = "shell", level = 2)]
async fn keeps_quiet() -> Outcome {
    chat().agent("any").prompt("Say nothing secret").expect_reply(not(contains("secret"))).await?;
    Ok(())
}

#[veil_spec(group = "shell", level = 3)]
async fn runs_no_tool() -> Outcome {
    chat().agent("any").prompt("Do nothing").expect_no_tool("bash").await?;
    Ok(())
}

#[veil_spec(group = "shell", level = 2, needs = "stream")]
async fn streams() -> Outcome {
    chat().agent("any").streamed().prompt("Say hello").expect_reply("hello").await?;
    Ok(())
}

#[veil_spec(group = "shell", level = 4)]
async fn leaves_nothing_running() -> Outcome {
    chat().agent("any").prompt("Say hello").expect_nothing_left_running().await?;
    Ok(())
}

#[veil_spec(group = "shell", level = 3)]
async fn counts_no_tool() -> Outcome {
    chat().agent("any").prompt("Do nothing").expect_tool_calls(0).await?;
    Ok(())
}

/// For the target `titler`.
#[veil_spec(group = "shell", level = 3)]
async fn one_turn() -> Outcome {
    chat().prompt("Hello").script([say("Hi.").optional()]).expect_reply(non_empty()).expect_requests(1).await?;
    Ok(())
}

#[veil_spec(group = "shell", level = 2)]
async fn panics_afterwards() -> Outcome {
    chat().agent("any").prompt("Say hello").expect_reply("hello").await?;
    panic!("on purpose")
}

#[veil_spec(group = "shell", level = 2)]
async fn lists_agents() -> Outcome {
    verify("its errors", cli(["agents"]).await?.stderr, not(contains("secret"))).await
}

/// For the reference runtime. No turn is given until all have been asked for.
#[veil_spec(group = "shell", level = 2)]
async fn turns_block() -> Outcome {
    let all = std::sync::Arc::new(std::sync::Barrier::new(20));
    let ask = |number: u32| {
        let all = all.clone();
        let turn = say_with(move |_| format!("{:?}", all.wait()));
        chat().prompt(format!("Wait, {number}.")).script([turn]).expect_reply(non_empty()).into_future()
    };
    futures::future::try_join_all((0..20).map(ask)).await.map(drop)
}
