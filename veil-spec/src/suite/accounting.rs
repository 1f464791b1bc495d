//! The group `accounting`: what the runtime reports is what the model served.

use veil_spec::prelude::*;

use super::{bash, delegate};

/// The tokens of a run are those of all its requests, each counted once.
#[veil_spec(group = "accounting", level = 2, needs = ["script", "usage", "tool:bash"])]
async fn tokens_add_up_over_a_run() -> Outcome {
    task()
        .prompt("Run a command.")
        .script([bash("true").usage(Usage::new(1009, 31)), say("Done.").usage(Usage::new(2003, 17))])
        .expect_usage(Usage::new(3012, 48))
        .await?;
    Ok(())
}

/// Cached tokens are reported as such, and once.
#[veil_spec(group = "accounting", level = 2, needs = ["script", "cached-usage", "tool:bash"])]
async fn cached_tokens_are_counted_once() -> Outcome {
    task()
        .prompt("Run a command.")
        .script([
            bash("true").usage(Usage::new(1009, 31).cached(401)),
            say("Done.").usage(Usage::new(2003, 17).cached(997)),
        ])
        .expect_usage(Usage::new(3012, 48).cached(1398))
        .await?;
    Ok(())
}

/// A later turn of a conversation adds its own tokens, and not the earlier ones again.
#[veil_spec(group = "accounting", level = 2, needs = ["script", "usage", "resume"])]
async fn resumed_turn_adds_only_its_own_tokens() -> Outcome {
    let turn = |usage| chat().prompt("Say hello.").script([say("Hello.").usage(usage)]).expect_usage(usage);
    let first = turn(Usage::new(1009, 31)).await?;
    turn(Usage::new(2003, 17)).resume(first.session_id()?).await?;
    Ok(())
}

/// A run has a cost, which is plausible and grows in step with its tokens.
#[veil_spec(group = "accounting", level = 2, needs = ["script", "cost"])]
async fn cost_follows_the_tokens() -> Outcome {
    let run =
        |scale: u64| task().prompt("Say hello.").script([say("Hello.").usage(Usage::new(900 * scale, 100 * scale))]);
    // From 5 cents to $500 per million tokens.
    let small = run(1).expect_cost(at_least(0.000_05).and(at_most(0.5))).await?;
    run(3).expect_cost(about(3.0 * small.trace().cost.unwrap_or_default())).await?;
    Ok(())
}

/// A total that covers sub-agents has their tokens once.
#[veil_spec(group = "accounting", level = 2, needs = ["script", "total-usage", "tool:agent_spawn"])]
async fn sub_agent_tokens_are_counted_once() -> Outcome {
    task()
        .prompt("Have the worker do some counting.")
        .script([delegate("Count the files.").usage(Usage::new(1009, 31)), say("Done.").usage(Usage::new(2003, 17))])
        .script_for("worker", [say("Three.").usage(Usage::new(40_000, 500))])
        .expect_usage(Usage::new(43_012, 548))
        .await?;
    Ok(())
}
