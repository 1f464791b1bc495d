#![allow(unused)]
use veil_spec::prelude::*;

#[veil_spec(group = "memory", level = 1)]
async fn missing_await() -> Outcome {
    get("/health").expect_status(200);
    Ok(())
}

#[veil_spec(group = "memory", level = 1)]
async fn missing_question_mark() -> Outcome {
    get("/health").expect_status(200).await;
    Ok(())
}

fn main() {}
