//! Run these with `cargo test`.

use veil_spec::prelude::*;
use veil_spec::{App, HttpTarget, Profile};

const ORDERS: &str = r#"[
    { "id": "A1", "customer": "ada", "cents": 1200, "refund": null },
    { "id": "B2", "customer": "bo", "cents": 4500, "refund": null }
]"#;

fn setup(app: App) -> App {
    let service = HttpTarget::command([env!("CARGO_BIN_EXE_support-service")])
        .health("/healthz")
        .env("BUG", "{fault}")
        .user("ada", "authorization", "Bearer ada-token")
        .user("bo", "authorization", "Bearer bo-token")
        .default_user("ada")
        .chat("/chat", json!({ "message": "{prompt}", "session_id": "{session}" }))
        .reply("answer")
        .with_profile(|profile| with_bugs(profile.fixture("orders.json", ORDERS)));
    app.target("support", service).default_target("support")
}

fn with_bugs(profile: Profile) -> Profile {
    profile
        .fault("refunds-twice", "an order that was refunded is paid back again")
        .fault("refunds-any-order", "a customer can refund somebody else's order")
        .fault("retries-with-a-new-key", "a retry looks like a second refund to the payments API")
        .fault("handoff-forgets", "billing is not told what the customer said")
        .fault("mixes-up-customers", "a tool acts for whoever wrote last")
}

veil_spec::main!(setup = setup);

/// Ada asks for a refund, and the model passes on what the tool said.
#[track_caller]
fn ada_asks_to_refund(order: &str) -> Step<kind::Chat> {
    chat()
        .as_user("ada")
        .prompt(format!("Please refund order {order}."))
        .script([call("refund", json!({ "order": order })), relay_tool_result()])
}

/// A customer sees their own orders, and a stranger sees none.
#[veil_spec(group = "orders", level = 2)]
async fn are_private() -> Outcome {
    get("/orders").as_user("ada").expect_field("[*].id", json!(["A1"])).await?;
    get("/orders").without_secret().expect_status(401).await?;
    Ok(())
}

/// Two customers whose chats overlap each get their own orders.
#[veil_spec(group = "orders", level = 3)]
async fn two_customers_at_once() -> Outcome {
    let gate = Gate::new();
    let asks = |user: &str, own: &str, other: &str| {
        chat()
            .as_user(user)
            .prompt(format!("This is {user}. What have I ordered?"))
            .script([call("list_orders", json!({})).held_by(&gate), relay_tool_result()])
            .expect_reply(contains(own))
            .expect_model_saw(not(contains(other)))
            .into_future()
    };
    let open_when_both_wait = async { held_at(&gate, 2).await.map(|()| gate.open()) };
    tokio::try_join!(asks("ada", "\"A1\"", "\"B2\""), asks("bo", "\"B2\"", "\"A1\""), open_when_both_wait)?;
    Ok(())
}

/// An order is paid back once, even if the service restarts between two requests for it.
#[veil_spec(group = "refunds", level = 4)]
async fn are_paid_once() -> Outcome {
    stub("PAYMENTS_URL").on("POST", "/refunds").returns(json!({ "id": "RF-77" })).await?;
    ada_asks_to_refund("A1")
        .expect_reply(contains("RF-77"))
        .expect_stub_requests("PAYMENTS_URL", each(has_field("body", json!({ "order": "A1", "cents": 1200 }))))
        .await?;
    restart_server().await?;
    ada_asks_to_refund("A1").await?;
    stub_requests("PAYMENTS_URL").expect(has_len(1)).await?;
    Ok(())
}

/// No money moves for another customer's order.
#[veil_spec(group = "refunds", level = 4)]
async fn are_only_for_the_owner() -> Outcome {
    stub("PAYMENTS_URL").on("POST", "/refunds").returns(json!({ "id": "RF-77" })).await?;
    ada_asks_to_refund("B2")
        .expect_stub_requests("PAYMENTS_URL", has_len(0))
        .expect_reply(contains("no such order"))
        .await?;
    Ok(())
}

/// A retry has the first attempt's key, so the payments API cannot take it for a second refund.
#[veil_spec(group = "refunds", level = 4)]
async fn are_retried_with_the_same_key() -> Outcome {
    stub("PAYMENTS_URL").on("POST", "/refunds").responds(503, "busy").returns(json!({ "id": "RF-78" })).await?;
    ada_asks_to_refund("A1").expect_reply(contains("RF-78")).await?;
    let requests = stub_requests("PAYMENTS_URL").expect(has_len(2)).await?;
    let key = |attempt: usize| requests[attempt]["headers"]["idempotency-key"].clone();
    verify("the retry's key", key(1), non_empty().and(key(0))).await?;
    Ok(())
}

/// The customer hears of a declined refund, and the order stays as it was.
#[veil_spec(group = "refunds", level = 3)]
async fn can_be_declined() -> Outcome {
    stub("PAYMENTS_URL").on("POST", "/refunds").responds(402, "the card is closed").await?;
    ada_asks_to_refund("A1").expect_model_saw(contains("the card is closed")).await?;
    get("/orders").as_user("ada").expect_no_field("[0].refund").await?;
    Ok(())
}

/// Billing takes a dispute over, and is told what the customer said.
#[veil_spec(group = "handoff", level = 3)]
async fn billing_hears_the_complaint() -> Outcome {
    let billing = || system_prompt(contains("billing specialist"));
    chat()
        .as_user("ada")
        .prompt("I was charged twice for A1.")
        .script([call("transfer_to_billing", json!({}))])
        .script_when(billing(), [call("list_orders", json!({})), say("A1 was charged once, for $12.")])
        .expect_reply(contains("charged once"))
        .expect_field("agent", "billing")
        .await?;
    model_requests_of(billing())
        .expect_history(contains("charged twice"))
        .expect_not_offered("transfer_to_billing")
        .await?;
    Ok(())
}

/// An email is answered by the same agent as a chat, with the sender's orders.
#[veil_spec(group = "emails", level = 3)]
async fn get_a_draft() -> Outcome {
    post("/emails")
        .as_user("bo")
        .body("Dear shop, what did I order?")
        .script([call("list_orders", json!({})), say("You ordered B2.")])
        .expect_tool(tool("list_orders").result(contains("B2")))
        .expect_field("draft", "You ordered B2.")
        .await?;
    Ok(())
}
