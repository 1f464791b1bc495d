//! `Cargo.toml` renames the dependency, so each spec says where the crate is.

use agent_test::prelude::*;

/// A program that never calls a model needs no script.
#[veil_spec(crate = agent_test, group = "shouter", level = 2)]
async fn answers_in_capitals() -> Outcome {
    let word = marker("quiet");
    chat().prompt(&word).expect_reply(word.to_uppercase()).await?;
    Ok(())
}

agent_test::main!();
