//! A small agent on Chat Completions, as a team would have written it.

use serde_json::{Value, json};

/// The status and the body of the answer.
pub async fn post(url: String, body: &Value) -> (u16, Value) {
    let response = reqwest::Client::builder().no_proxy().build().unwrap().post(url).json(body).send().await.unwrap();
    (response.status().as_u16(), response.json().await.unwrap_or_default())
}

#[derive(Default)]
pub struct Agent {
    pub system: &'static str,
    pub drops_reasoning: bool,
    pub stops_at_a_call: bool,
    pub counts_turns_in_its_prompt: bool,
}

impl Agent {
    /// Gives the model's last words, or the provider's error.
    pub async fn run(&self, url: &str, prompt: &str) -> String {
        let schema =
            json!({ "type": "object", "properties": { "order": { "type": "string" } }, "required": ["order"] });
        let tools = json!([{ "type": "function", "function": { "name": "refund", "parameters": schema } }]);
        let mut messages =
            vec![json!({ "role": "system", "content": self.system }), json!({ "role": "user", "content": prompt })];
        loop {
            if self.counts_turns_in_its_prompt {
                messages[0]["content"] = format!("There are {} messages.", messages.len()).into();
            }
            let (status, body) =
                post(format!("{url}/chat/completions"), &json!({ "model": "m", "tools": tools, "messages": messages }))
                    .await;
            let mut message = body["choices"][0]["message"].clone();
            let calls = message["tool_calls"].as_array().cloned().unwrap_or_default();
            if status != 200 {
                return body["error"].to_string();
            } else if calls.is_empty() || self.stops_at_a_call {
                return message["content"].as_str().unwrap_or_default().to_owned();
            } else if self.drops_reasoning {
                message["reasoning_content"].take();
            }
            messages.push(message);
            messages.extend(
                calls.iter().map(|call| json!({ "role": "tool", "tool_call_id": call["id"], "content": "RF-77" })),
            );
        }
    }
}
