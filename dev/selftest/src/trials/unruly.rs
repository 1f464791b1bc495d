//! Specs that panic, hang or use threads. Each must end alone.

use std::time::Duration;

use veil_spec::prelude::*;

use super::greeting;

/// failed: the spec panicked: on purpose
#[veil_spec(group = "unruly", level = 1)]
async fn panics() -> Outcome {
    get("/health").expect_status(200).await?;
    panic!("on purpose")
}

/// failed: the spec panicked: unseen
#[veil_spec(group = "unruly", level = 1)]
async fn panics_in_a_task() -> Outcome {
    let _ = tokio::spawn(async { panic!("unseen") }).await;
    get("/health").expect_status(200).await?;
    Ok(())
}

/// failed: the check panicked: in the check
#[veil_spec(group = "unruly", level = 2)]
async fn panics_in_a_check() -> Outcome {
    greeting().check("it holds", 2, |_| panic!("in the check")).await?;
    Ok(())
}

/// failed: a computed turn panicked: in the turn
#[veil_spec(group = "unruly", level = 2)]
async fn panics_in_a_turn() -> Outcome {
    chat().prompt("Hi").script([say_with(|_| panic!("in the turn"))]).expect_reply("x").await?;
    Ok(())
}

/// failed: timed out after 100ms
#[veil_spec(group = "unruly", level = 1, timeout = "100ms")]
async fn waits_for_ever() -> Outcome {
    std::future::pending().await
}

/// failed: timed out after 100ms
#[veil_spec(group = "unruly", level = 1, timeout = 0.1)]
async fn blocks_its_thread() -> Outcome {
    std::thread::sleep(Duration::from_secs(3600));
    Ok(())
}

/// error: No such file
#[veil_spec(group = "unruly", level = 1)]
async fn returns_an_io_error() -> Outcome {
    std::fs::read("/no/such/file")?;
    Ok(())
}

/// failed: it looked wrong
#[veil_spec(group = "unruly", level = 1)]
async fn returns_its_own_failure() -> Outcome {
    get("/health").expect_status(200).await?;
    Err(Failure::failed("it looked wrong"))
}

/// skipped: the program `no-such-program`
#[veil_spec(group = "unruly", level = 1, needs = "no-such-program")]
async fn lacks_a_program() -> Outcome {
    get("/health").expect_status(200).await?;
    Ok(())
}

/// error: this step needs `fork`
#[veil_spec(group = "unruly", level = 2)]
async fn uses_what_the_target_lacks() -> Outcome {
    greeting().fork("x").expect_reply("Hi.").await?;
    Ok(())
}

/// passed: level 2
#[veil_spec(group = "unruly", level = 2)]
async fn steps_run_side_by_side() -> Outcome {
    let ask = |word: &str| chat().prompt(format!("Say {word}")).script([say(word)]).expect_reply(word).into_future();
    let spawned = tokio::spawn(async move { ask("three").await.map(drop) });
    tokio::try_join!(ask("one"), ask("two"))?;
    spawned.await?
}
