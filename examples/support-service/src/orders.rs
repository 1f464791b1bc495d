//! Orders, which are kept in a file, and their refunds.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::Mutex;

use crate::{Fallible, has_bug};

const FILE: &str = "orders.json";
const ATTEMPTS: usize = 3;

#[derive(Clone, Serialize, Deserialize)]
pub struct Order {
    id: String,
    customer: String,
    cents: u32,
    refund: Option<String>,
}

pub struct Orders(Mutex<Vec<Order>>);

impl Orders {
    pub fn open() -> Fallible<Self> {
        let orders = if std::fs::exists(FILE)? { serde_json::from_slice(&std::fs::read(FILE)?)? } else { Vec::new() };
        Ok(Self(Mutex::new(orders)))
    }

    pub async fn of(&self, customer: &str) -> Vec<Order> {
        self.0.lock().await.iter().filter(|order| order.customer == customer).cloned().collect()
    }

    pub async fn refund(&self, customer: &str, id: &str) -> Fallible<String> {
        let mut orders = self.0.lock().await;
        let is_theirs = |order: &Order| order.customer == customer || has_bug("refunds-any-order");
        let order = orders.iter_mut().find(|order| order.id == id && is_theirs(order)).ok_or("no such order")?;
        if order.refund.is_some() && !has_bug("refunds-twice") {
            return Err("this order is already refunded".into());
        }
        let refund = pay_back(order).await?;
        order.refund = Some(refund.clone());
        std::fs::write(FILE, serde_json::to_vec(&*orders)?)?;
        Ok(format!("Refunded as {refund}."))
    }
}

/// A server error may come after the money has moved. The key keeps a retry from moving it again.
async fn pay_back(order: &Order) -> Fallible<String> {
    for attempt in 0..ATTEMPTS {
        let suffix = if has_bug("retries-with-a-new-key") { format!("-{attempt}") } else { String::new() };
        let request = reqwest::Client::new()
            .post(std::env::var("PAYMENTS_URL")? + "/refunds")
            .header("idempotency-key", format!("refund-{}{suffix}", order.id))
            .json(&json!({ "order": order.id, "cents": order.cents }));
        let answer = request.send().await?;
        if answer.status().is_client_error() {
            return Err(format!("the refund was declined: {}", answer.text().await?).into());
        }
        if answer.status().is_success() {
            let refund: Value = answer.json().await?;
            return Ok(refund["id"].as_str().ok_or("the refund has no id")?.to_owned());
        }
    }
    Err("the payments API is down".into())
}
