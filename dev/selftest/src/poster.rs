//! An agent whose prompt is a JSON list of request bodies, which it posts to the route that it is given.

use std::ffi::OsString;
use std::process::ExitCode;

pub fn post(words: Vec<OsString>) -> ExitCode {
    let url = std::env::var("OPENAI_BASE_URL").unwrap() + words[0].to_str().unwrap();
    let bodies: Vec<serde_json::Value> = serde_json::from_reader(std::io::stdin()).unwrap();
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        let client = reqwest::Client::builder().no_proxy().build().unwrap();
        for body in bodies {
            client.post(&url).json(&body).send().await.unwrap().error_for_status().unwrap().bytes().await.unwrap();
        }
    });
    ExitCode::SUCCESS
}
