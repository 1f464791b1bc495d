//! Running a chat or a task.

use std::path::Path;

use super::watched::{Watched, halted};
use super::{Acted, Prompting, StepData, watch};
use crate::base::failure::{Doing, Failure, Outcome};
use crate::base::shared::{Backoff, Signal};
use crate::data::model::Attachment;
use crate::engine::context::Context;
use crate::engine::supply::Supply;
use crate::target::Job;
use crate::witness::tap::{Claim, Script};

pub(super) async fn run(context: &Context, run: &Prompting, step: &StepData) -> Outcome<Acted> {
    let mut job = job_for(context, run)?;
    let supply = Supply::start(&job.supplied)?;
    supply.iter().for_each(|supply| supply.offer_to(&mut job));
    let script = context
        .playable(run.script.clone().unwrap_or_else(|| Script { turns: Vec::new(), place: step.place.clone() }))?;
    context.start_target().await?;
    let tap = context.tap()?;
    let claim = Claim {
        agent: job.agent.clone().unwrap_or_default(),
        script,
        max_reply_tokens: run.max_reply_tokens,
        max_requests: run.max_requests,
        ..watch::claim_of(step)
    };
    let mut watched = Watched::begin(context, claim)?;
    watched.looks_for_processes = run.looks_for_processes;
    let trace = tokio::select! {
        trace = context.target().adapter.run(&context.site, &job) => trace?,
        failure = halted(tap.as_deref()) => return Err(failure),
        failure = cancel_on_cue(context, run, &job) => return Err(failure),
    };
    supply.iter().try_for_each(Supply::verify)?;
    watched.conclude(context, trace, false).await
}

/// The step's job as the target gets it.
pub(super) fn job_for(context: &Context, run: &Prompting) -> Outcome<Job> {
    let profile = context.site.profile();
    let mut job = run.job.clone();
    if job.prompt.is_empty() {
        return Err(Failure::error("this step has no prompt; give it one with `.prompt(..)`"));
    }
    if let Some(agent) = job.agent.as_ref().filter(|_| profile.has_one_agent && job.agent != profile.default_agent) {
        context.warn(format!("a step names the agent `{agent}`, and this target has no way to choose one"));
    }
    for (name, bytes) in &run.attachments {
        job.attachments.push(attach(context, name, bytes, &job.attachments)?);
    }
    job.agent = job.agent.or_else(|| profile.default_agent.clone());
    job.cancel = run.cancel_on_file.as_ref().map(|_| Signal::default());
    for tool in job.denied_tools.iter_mut().chain(job.allowed_tools.iter_mut().flatten()) {
        *tool = profile.tool_map.own_name(tool).to_owned();
    }
    job.needs().into_iter().try_for_each(|capability| context.site.require(capability))?;
    if job.fork_point.as_ref().is_some_and(String::is_empty) {
        return Err(Failure::failed("the runtime gave no message id to fork from"));
    }
    Ok(job)
}

/// Puts a prompt's attachment in a file outside the workspace.
fn attach(context: &Context, name: &str, bytes: &[u8], earlier: &[Attachment]) -> Outcome<Attachment> {
    let name =
        Path::new(name).file_name().ok_or_else(|| Failure::error(format!("`{name}` is no name for an attachment")))?;
    let mut folder = context.site.files()?.scratch().join("attachments");
    if earlier.iter().any(|it| it.reference.as_deref().is_some_and(|path| Path::new(path).ends_with(name))) {
        folder.push(earlier.len().to_string());
    }
    let path = folder.join(name);
    std::fs::create_dir_all(&folder).and_then(|()| std::fs::write(&path, bytes)).doing("write an attachment")?;
    let media_type = mime_guess::from_path(&path).first_or_octet_stream().to_string();
    Ok(Attachment { media_type, bytes: bytes.to_vec(), reference: Some(path.to_string_lossy().into_owned()) })
}

/// Completes only if the agent does not stop when it is cancelled.
async fn cancel_on_cue(context: &Context, run: &Prompting, job: &Job) -> Failure {
    let Some((path, cancel)) = run.cancel_on_file.as_ref().zip(job.cancel.as_ref()) else {
        return std::future::pending().await;
    };
    let mut backoff = Backoff::new();
    loop {
        match context.site.files().and_then(|files| files.exists(path)) {
            Ok(true) => break,
            Ok(false) => backoff.pause().await,
            Err(failure) => return failure,
        }
    }
    cancel.raise();
    tokio::time::sleep(context.patience()).await;
    Failure::failed(format!("the run went on for {:?} after it was cancelled", context.patience()))
}
