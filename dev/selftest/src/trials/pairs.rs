//! Chats that run at once, with one prompt inside the other.

use veil_spec::prelude::*;
use veil_spec::{Job, Profile, Site, Target, Trace};

/// An agent that asks its model twice, and replies with both answers.
pub struct TwoStep;

impl Target for TwoStep {
    fn profile(&self) -> Profile {
        Profile::new()
    }

    async fn run(&self, site: &Site, job: &Job) -> Outcome<Trace> {
        let model = site.model().ok_or_else(|| Failure::error("there is no tap"))?;
        let client = reqwest::Client::builder().no_proxy().build()?;
        let mut messages = vec![json!({ "role": "user", "content": format!("The customer says: {}", job.prompt) })];
        let mut reply = String::new();
        for _ in 0..2 {
            let request =
                client.post(format!("{}/chat/completions", model.openai_url)).json(&json!({ "messages": messages }));
            let answer: Value = request.send().await?.json().await?;
            let message = &answer["choices"][0]["message"];
            reply += message["content"].as_str().unwrap_or_default();
            messages.extend([message.clone(), json!({ "role": "user", "content": "Go on." })]);
        }
        Ok(Trace::finished(reply))
    }
}

#[veil_spec(group = "pairs", level = 2, timeout = 300)]
async fn two_hundred_pairs_swap_no_script() -> Outcome {
    let ask = |prompt: String| {
        let script = [say(format!("{prompt}/1 ")), say(format!("{prompt}/2"))];
        chat().script(script).expect_reply(format!("{prompt}/1 {prompt}/2")).prompt(prompt).into_future()
    };
    for pair in 0..200 {
        let mut prompts = [format!("Refund order {pair}"), format!("Refund order {pair}, and close my account")];
        prompts.rotate_left(pair % 2);
        futures::future::try_join_all(prompts.map(ask)).await?;
    }
    Ok(())
}
