//! An agent that makes one request for each system prompt in `SYSTEM_PROMPTS`.

use veil_spec::prelude::*;
use veil_spec::{Job, Profile, Site, Target, Trace};

pub struct Titler;

impl Target for Titler {
    fn profile(&self) -> Profile {
        Profile::new()
    }

    async fn run(&self, site: &Site, job: &Job) -> Outcome<Trace> {
        let url =
            format!("{}/chat/completions", site.model().ok_or_else(|| Failure::error("there is no tap"))?.openai_url);
        let (client, mut answer) = (reqwest::Client::builder().no_proxy().build()?, Value::Null);
        for system in std::env::var("SYSTEM_PROMPTS")?.split('|') {
            let messages = json!([{ "role": "system", "content": system }, { "role": "user", "content": job.prompt }]);
            answer = client.post(&url).json(&json!({ "messages": messages })).send().await?.json().await?;
        }
        Ok(Trace::finished(answer["choices"][0]["message"]["content"].as_str().unwrap_or("Sorry.")))
    }
}
