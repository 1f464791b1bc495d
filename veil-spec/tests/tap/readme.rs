//! The README's first example in Rust.

async fn my_agent(url: &str, prompt: &str) -> anyhow::Result<String> {
    Ok(crate::agent::Agent::default().run(url, prompt).await)
}

use veil_spec::prelude::*;

#[tokio::test]
async fn refunds_the_order() -> anyhow::Result<()> {
    let tap = veil_spec::Tap::start([call("refund", json!({ "order": "A1" })), relay_tool_result()]).await?;
    my_agent(tap.openai_url(), "Refund A1").await?;
    tap.expect_model_saw(contains("A1")).expect_tool("refund").await?;
    Ok(())
}

#[test]
fn the_readme_has_it_as_it_is_here() {
    let (_, from_the_example_on) = include_str!("../../../README.md").split_once("```rust,ignore\n").unwrap();
    let (example, _) = from_the_example_on.split_once("```").unwrap();
    assert!(example.contains("Tap::start") && include_str!("readme.rs").contains(example));
}
