//! The service's routes. It needs `PORT`, `OPENAI_BASE_URL`, `OPENAI_API_KEY` and, to refund, `PAYMENTS_URL`.

mod agents;
mod orders;

use std::collections::HashMap;
use std::error::Error;
use std::sync::Arc;

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::Mutex;

use crate::agents::Conversation;
use crate::orders::{Order, Orders};

type Fallible<T> = Result<T, Box<dyn Error + Send + Sync>>;

/// Whether `BUG` switches this bug on, for the specs to catch.
fn has_bug(name: &str) -> bool {
    std::env::var("BUG").is_ok_and(|bug| bug == name)
}

struct Shop {
    orders: Orders,
    /// By customer and session.
    conversations: Mutex<HashMap<(String, String), Conversation>>,
    /// Only the bug `mixes-up-customers` reads this.
    latest_customer: Mutex<String>,
}

#[tokio::main]
async fn main() -> Fallible<()> {
    let shop = Shop { orders: Orders::open()?, conversations: Mutex::default(), latest_customer: Mutex::default() };
    let routes = Router::new()
        .route("/healthz", get(async || "ok"))
        .route("/orders", get(list_orders))
        .route("/chat", post(chat))
        .route("/emails", post(answer_email))
        .with_state(Arc::new(shop));
    let listener = tokio::net::TcpListener::bind(("127.0.0.1", std::env::var("PORT")?.parse()?)).await?;
    Ok(axum::serve(listener, routes).await?)
}

fn customer(headers: &HeaderMap) -> Result<&'static str, StatusCode> {
    match headers.get("authorization").and_then(|value| value.to_str().ok()) {
        Some("Bearer ada-token") => Ok("ada"),
        Some("Bearer bo-token") => Ok("bo"),
        _ => Err(StatusCode::UNAUTHORIZED),
    }
}

async fn list_orders(State(shop): State<Arc<Shop>>, headers: HeaderMap) -> Result<Json<Vec<Order>>, StatusCode> {
    Ok(Json(shop.orders.of(customer(&headers)?).await))
}

#[derive(Deserialize)]
struct Chat {
    message: String,
    session_id: String,
}

async fn chat(
    State(shop): State<Arc<Shop>>,
    headers: HeaderMap,
    Json(chat): Json<Chat>,
) -> Result<Json<Value>, StatusCode> {
    let customer = customer(&headers)?;
    let key = (customer.to_owned(), chat.session_id);
    let mut conversation = shop.conversations.lock().await.get(&key).cloned().unwrap_or_default();
    let answer = conversation.answer(&shop, customer, &chat.message).await.map_err(logged)?;
    let agent = conversation.agent.name();
    shop.conversations.lock().await.insert(key, conversation);
    Ok(Json(json!({ "answer": answer, "agent": agent })))
}

/// The body is the text of a customer's email.
async fn answer_email(
    State(shop): State<Arc<Shop>>,
    headers: HeaderMap,
    email: String,
) -> Result<Json<Value>, StatusCode> {
    let draft = Conversation::default().answer(&shop, customer(&headers)?, &email).await.map_err(logged)?;
    Ok(Json(json!({ "draft": draft })))
}

fn logged(error: Box<dyn Error + Send + Sync>) -> StatusCode {
    eprintln!("no answer: {error}");
    StatusCode::BAD_GATEWAY
}
