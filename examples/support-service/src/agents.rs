//! The two agents, and the loop that runs their tools.

use serde_json::{Value, json};

use crate::{Fallible, Shop, has_bug};

const MOST_TURNS: usize = 8;

#[derive(Clone, Copy, Default)]
pub enum Agent {
    #[default]
    FrontDesk,
    Billing,
}

impl Agent {
    pub fn name(self) -> &'static str {
        match self {
            Self::FrontDesk => "front desk",
            Self::Billing => "billing",
        }
    }

    fn instructions(self) -> &'static str {
        match self {
            Self::FrontDesk => "You are the shop's front desk. Help with orders and refunds, and transfer disputes.",
            Self::Billing => "You are the shop's billing specialist. Settle disputes about charges.",
        }
    }

    fn tools(self) -> Vec<Value> {
        let list = tool("list_orders", "Lists the customer's orders.", json!({}));
        let refund = tool("refund", "Pays an order back.", json!({ "order": { "type": "string" } }));
        let transfer = tool("transfer_to_billing", "Hands the conversation to billing.", json!({}));
        match self {
            Self::FrontDesk => vec![list, refund, transfer],
            Self::Billing => vec![list, refund],
        }
    }
}

fn tool(name: &str, description: &str, properties: Value) -> Value {
    let parameters = json!({ "type": "object", "properties": properties });
    json!({ "type": "function", "function": { "name": name, "description": description, "parameters": parameters } })
}

#[derive(Clone, Default)]
pub struct Conversation {
    pub agent: Agent,
    messages: Vec<Value>,
}

impl Conversation {
    pub async fn answer(&mut self, shop: &Shop, customer: &str, message: &str) -> Fallible<String> {
        *shop.latest_customer.lock().await = customer.to_owned();
        self.messages.push(json!({ "role": "user", "content": message }));
        for _ in 0..MOST_TURNS {
            let reply = self.ask_model().await?;
            self.messages.push(reply.clone());
            let Some(calls) = reply["tool_calls"].as_array().filter(|calls| !calls.is_empty()) else {
                return Ok(reply["content"].as_str().unwrap_or_default().to_owned());
            };
            for call in calls {
                let result = self.run_tool(shop, customer, &call["function"]).await;
                let content = result.unwrap_or_else(|error| format!("error: {error}"));
                self.messages.push(json!({ "role": "tool", "tool_call_id": call["id"], "content": content }));
            }
        }
        Err("the model never stopped calling tools".into())
    }

    async fn ask_model(&self) -> Fallible<Value> {
        let mut messages = vec![json!({ "role": "system", "content": self.agent.instructions() })];
        messages.extend(self.messages.iter().cloned());
        let model = std::env::var("MODEL").unwrap_or_else(|_| "default".to_owned());
        let request = reqwest::Client::new()
            .post(std::env::var("OPENAI_BASE_URL")? + "/chat/completions")
            .bearer_auth(std::env::var("OPENAI_API_KEY")?)
            .json(&json!({ "model": model, "messages": messages, "tools": self.agent.tools() }));
        let answer: Value = request.send().await?.error_for_status()?.json().await?;
        Ok(answer["choices"][0]["message"].clone())
    }

    async fn run_tool(&mut self, shop: &Shop, customer: &str, call: &Value) -> Fallible<String> {
        let latest = shop.latest_customer.lock().await.clone();
        let customer = if has_bug("mixes-up-customers") { &latest } else { customer };
        let arguments: Value = serde_json::from_str(call["arguments"].as_str().unwrap_or("{}"))?;
        match call["name"].as_str().unwrap_or_default() {
            "list_orders" => Ok(serde_json::to_string(&shop.orders.of(customer).await)?),
            "refund" => shop.orders.refund(customer, arguments["order"].as_str().unwrap_or_default()).await,
            "transfer_to_billing" => {
                self.agent = Agent::Billing;
                if has_bug("handoff-forgets") {
                    self.messages[0]["content"] = "A customer was transferred to you.".into();
                }
                Ok("Transferred.".to_owned())
            }
            other => Err(format!("there is no tool {other}").into()),
        }
    }
}
