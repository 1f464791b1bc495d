//! What `dev/run bench` measures with. Each figure is printed as `figure NAME VALUE`.

mod stub;

use std::time::Instant;

use veil_spec::prelude::*;
use veil_spec::{Api, App, Job, Profile, Site, Target, Trace};

pub fn setup(app: App) -> App {
    app.hidden_subcommand("__stub", stub::serve).target("stopwatch", Stopwatch).target("echo", Echo)
}

#[veil_spec(group = "bench", level = 3)]
async fn one_tool_call() -> Outcome {
    task()
        .prompt("Work.")
        .script([call("bash", json!({ "command": "echo 42" })), say("Done.")])
        .expect_tool("bash")
        .await?;
    Ok(())
}

/// `TURNS` turns of about 300 bytes each.
#[veil_spec(group = "bench", level = 3, timeout = "10m", needs = "env:TURNS")]
async fn long_conversation() -> Outcome {
    let turns: u32 = std::env::var("TURNS")?.parse()?;
    let script = (0..turns).map(|turn| say(format!("{turn:0300}")).and_call("todo_read", json!({})));
    task().prompt("Work.").max_turns(turns + 1).script(script).script([say("Done.")]).expect_tool_calls(turns).await?;
    let status = std::fs::read_to_string("/proc/self/status")?;
    eprintln!(
        "figure peak_kb {}",
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap_or_default().trim_end_matches("kB").trim()
    );
    Ok(())
}

/// For the target `stopwatch`, whose prompt is the URL of the live model.
#[veil_spec(group = "bench", level = 2, needs = "env:UPSTREAM")]
async fn live_stream() -> Outcome {
    chat().prompt(std::env::var("UPSTREAM")?).expect_reply("Timed.").await?;
    Ok(())
}

/// Replies with its prompt and starts nothing, so that only the runner is timed.
struct Echo;

impl Target for Echo {
    fn profile(&self) -> Profile {
        Profile::new()
    }

    async fn run(&self, _: &Site, job: &Job) -> Outcome<Trace> {
        Ok(Trace::finished(&job.prompt))
    }
}

/// Streams from the model directly and through the tap, in alternation.
struct Stopwatch;

impl Target for Stopwatch {
    fn profile(&self) -> Profile {
        Profile::new().api(Api::OpenAiChat)
    }

    async fn run(&self, site: &Site, job: &Job) -> Outcome<Trace> {
        let tap = &site.model().ok_or_else(|| Failure::error("there is no tap"))?.openai_url;
        let client = reqwest::Client::builder().no_proxy().build()?;
        let mut added = Vec::new();
        for _ in 0..400 {
            added.push(time(&client, tap, "quick").await?.1 - time(&client, &job.prompt, "quick").await?.1);
        }
        added.sort_by(f64::total_cmp);
        let (first, whole) = time(&client, tap, "slow").await?;
        eprintln!("figure added_ms {}\nfigure first_chunk_ms {first}\nfigure whole_ms {whole}", added[added.len() / 2]);
        Ok(Trace::finished("Timed."))
    }
}

/// The milliseconds to the first chunk, and to the end.
async fn time(client: &reqwest::Client, url: &str, pace: &str) -> Outcome<(f64, f64)> {
    let messages = json!([{ "role": "system", "content": "x".repeat(4000) }, { "role": "user", "content": pace }]);
    let body =
        json!({ "model": "m", "stream": true, "stream_options": { "include_usage": true }, "messages": messages });
    let began = Instant::now();
    let mut response = client.post(format!("{url}/chat/completions")).json(&body).send().await?.error_for_status()?;
    response.chunk().await?;
    let first = began.elapsed();
    while response.chunk().await?.is_some() {}
    Ok((first.as_secs_f64() * 1e3, began.elapsed().as_secs_f64() * 1e3))
}
