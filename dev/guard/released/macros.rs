//! Each option of `#[veil_spec]` and each form of `main!` that was released.

use veil_spec as renamed;
use veil_spec::prelude::*;

async fn greet() -> Outcome {
    chat().prompt("Hello").script([say("Hi").cost(0.01)]).expect_reply("Hi").await?;
    Ok(())
}

#[veil_spec(group = "macros", level = 2, needs = "script", timeout = 30, non_blocking, runs = 2, min_pass_rate = 0.5)]
async fn plain_forms() -> Outcome {
    greet().await
}

#[veil_spec(group = "macros", level = 2, needs = ["script", "tool:bash"], timeout = "2m", non_blocking = false)]
async fn other_forms() -> Outcome {
    greet().await
}

#[veil_spec(crate = renamed, group = "macros", level = 2, timeout = "30000ms", passes = "2 of 3")]
async fn renamed_crate() -> Outcome {
    greet().await
}

#[veil_spec(group = "macros", level = 2, timeout = "30s", max_tokens = 100000, max_cost = 0.5)]
async fn budget() -> Outcome {
    greet().await
}

mod no_arguments {
    veil_spec::main!();
}

mod libraries {
    veil_spec::main!(specs, veil_fixtures,);
}

mod both {
    veil_spec::main!(specs; setup = specs::setup,);
}

veil_spec::main!(setup = specs::setup);
