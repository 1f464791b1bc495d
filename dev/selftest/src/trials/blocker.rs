//! An agent that asks its model with a blocking client.

use std::io::{Read, Write};

use veil_spec::prelude::*;
use veil_spec::{Job, Profile, Site, Target, Trace};

pub struct Blocker;

impl Target for Blocker {
    fn profile(&self) -> Profile {
        Profile::new()
    }

    async fn run(&self, site: &Site, job: &Job) -> Outcome<Trace> {
        let url = &site.model().ok_or_else(|| Failure::error("there is no tap"))?.anthropic_url;
        let mut stream = std::net::TcpStream::connect(url.trim_start_matches("http://"))?;
        let body = json!({ "messages": [{ "role": "user", "content": job.prompt }] }).to_string();
        write!(stream, "POST /chat/completions HTTP/1.0\r\ncontent-length: {}\r\n\r\n{body}", body.len())?;
        let mut answer = String::new();
        stream.read_to_string(&mut answer)?;
        let answer: Value = serde_json::from_str(answer.split_once("\r\n\r\n").unwrap_or_default().1)?;
        Ok(Trace::finished(answer["choices"][0]["message"]["content"].as_str().unwrap_or_default()))
    }
}
