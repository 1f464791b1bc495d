//! An agent with no model, which replies with its `GREETING`, the supplied tools, and three calls of one.

use veil_spec::prelude::*;
use veil_spec::{Capability, Job, Profile, Site, Target, Trace};

pub struct Caller;

impl Target for Caller {
    fn profile(&self) -> Profile {
        Profile::new().can([Capability::SuppliedTools])
    }

    /// The prompt is the tool's name.
    async fn run(&self, site: &Site, job: &Job) -> Outcome<Trace> {
        let ask = async |method: &str, params: Value| -> Outcome<Value> {
            let request = reqwest::Client::new().post(job.mcp_url().unwrap_or_default());
            let request = request.header("accept", "application/json, text/event-stream");
            let body = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
            Ok(request.json(&body).send().await?.json::<Value>().await?["result"].take())
        };
        let mut reply = json!({ "greeting": site.variable("GREETING"), "listed": ask("tools/list", json!({})).await? });
        for call in ["first", "second", "third"] {
            reply[call] = ask("tools/call", json!({ "name": job.prompt, "arguments": { "item": "bolt" } })).await?;
        }
        Ok(Trace::finished(reply.to_string()))
    }
}
