//! The first layer: the runner alone, with a stand-in agent of its own.

use serde_json::json;
use tokio::runtime::Handle;

use super::{Examined, Health, broken, exchange};
use crate::base::failure::{Doing, Failure, Outcome};
use crate::data::trace::Trace;
use crate::os::http;
use crate::run::draft::Draft;
use crate::run::runner::{evidence_root, preflight};
use crate::target::{ConfiguredTarget, Job, Profile, Site, Target, erase};

const FIX: &str = "see that the temporary folder (TMPDIR) can be written and that 127.0.0.1 can be reached. If both hold, the bug is in veil-spec: send what `doctor --report` writes";

/// Starts a child process and asks the tap, as any agent does.
struct StandIn;

impl Target for StandIn {
    fn profile(&self) -> Profile {
        Profile::new()
    }

    async fn run(&self, site: &Site, job: &Job) -> Outcome<Trace> {
        let this_binary = std::env::current_exe().doing("find this binary")?;
        let command = crate::target::Program::new([this_binary.to_string_lossy()]).command(site, ["--version"])?;
        let output = site.spawn(command, "")?.finish().await?;
        if !output.succeeded() {
            return Err(Failure::error("a child process failed").with("received", output.summary()));
        }
        let model = site.model().ok_or_else(|| Failure::error("the tap did not start"))?;
        let body = json!({ "model": "stand-in", "messages": [{ "role": "user", "content": job.prompt }] });
        let request = http::loopback_client()?.post(format!("{}/chat/completions", model.openai_url));
        let response = request.bearer_auth(&model.api_key).json(&body).send().await.doing("reach the tap")?;
        let answer: serde_json::Value = response.json().await.doing("read the tap's answer")?;
        Ok(Trace::finished(answer["choices"][0]["message"]["content"].as_str().unwrap_or_default()))
    }
}

pub(super) async fn runner(draft: &Draft<'_>, runtime: Handle) -> Examined {
    const CAUSE: &str = "it cannot run a stand-in agent of its own";
    let run = draft.setup(runtime).map_err(broken(CAUSE, FIX))?;
    let name = "stand-in".to_owned();
    let profile = StandIn.profile();
    let target = ConfiguredTarget {
        name,
        profile,
        adapter: erase(StandIn),
        version: None,
        shows_version: false,
        fault: None,
        slips: Vec::new(),
    };
    preflight::scripted(&run, &target, |context| async move { exchange::echo(&context, Job::default()).await })
        .await
        .map_err(broken(CAUSE, FIX))?;
    // The nearest folder that exists is tried, so that nothing is left behind.
    let root = evidence_root();
    let existing = root.ancestors().find(|folder| folder.exists()).unwrap_or(&root);
    tempfile::tempfile_in(existing)
        .doing(format_args!("write in {}", existing.display()))
        .map_err(broken("it cannot keep evidence", "set VEIL_SPEC_EVIDENCE to a folder that you can write in"))?;
    Ok(Health::Sound(format!("veil-spec {}: a workspace, a child process and the tap", env!("CARGO_PKG_VERSION"))))
}
