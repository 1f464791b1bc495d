//! A chat or a task, watched by all three witnesses.

use std::path::Path;
use std::time::{Duration, Instant};

use super::acted::Acted;
use super::{Prompting, StepData, watch};
use crate::base::failure::{Doing, Failure, Outcome};
use crate::base::shared::{Backoff, Signal};
use crate::data::budget::Spend;
use crate::data::model::{Attachment, Exchange};
use crate::data::trace::{CallState, Ending, Event, Trace};
use crate::engine::context::Context;
use crate::engine::supply::Supply;
use crate::os::workspace::Listing;
use crate::target::{Capability, Job};
use crate::witness::check::{Evidence, RunEvidence};
use crate::witness::tap::{Claim, Script, TapServer};

/// How long an agent has to end by itself once the tap refuses it.
const HALT_GRACE: Duration = Duration::from_secs(1);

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
    let watched = Watched { looks_for_processes: run.looks_for_processes, ..Watched::begin(context, claim)? };
    let trace = tokio::select! {
        trace = context.target().adapter.run(&context.site, &job) => trace?,
        failure = halted(tap.as_deref()) => return Err(failure),
        failure = cancel_on_cue(context, run, &job) => return Err(failure),
    };
    supply.iter().try_for_each(Supply::verify)?;
    watched.conclude(context, trace, false).await
}

/// Where the tap and the workspace stood when a run began.
pub(super) struct Watched {
    agent: String,
    prompt: String,
    first_request: usize,
    claim: Option<usize>,
    files: Option<Listing>,
    pub(super) began: Instant,
    looks_for_processes: bool,
}

impl Watched {
    pub(super) fn begin(context: &Context, claim: Claim) -> Outcome<Self> {
        let tap = context.tap()?;
        let profile = context.site.profile();
        let workspace = profile.has(Capability::Workspace).then(|| context.site.files()).transpose()?;
        Ok(Self {
            agent: claim.agent.clone(),
            prompt: claim.prompt.clone().unwrap_or_default(),
            first_request: tap.as_ref().map_or(0, |tap| tap.request_count()),
            claim: tap.map(|tap| tap.claim(claim)),
            files: workspace.map(|files| Listing::of(files.root(), &profile.state_folders)),
            began: Instant::now(),
            looks_for_processes: false,
        })
    }

    /// For a run that takes several messages. The first of them is its prompt.
    pub(super) fn extend(&mut self, context: &Context, message: Option<&str>, script: Option<Script>) {
        if self.prompt.is_empty() {
            self.prompt = message.unwrap_or_default().to_owned();
        }
        if let (Some(tap), Some(claim), Some(script)) = (context.tap_if_started(), self.claim, script) {
            tap.extend(claim, script);
        }
    }

    /// Those of its own agent and of its sub-agents.
    pub(super) fn exchanges(&self, context: &Context) -> Vec<Exchange> {
        let mut all = context.tap_if_started().map(|tap| tap.exchanges_from(self.first_request)).unwrap_or_default();
        all.retain(|exchange| !exchange.aside && (exchange.owner.is_none() || exchange.owner == self.claim));
        all
    }

    /// A run that `goes_on` keeps its script, and is concluded again later.
    pub(super) async fn conclude(&self, context: &Context, trace: Trace, goes_on: bool) -> Outcome<Acted> {
        let tap = context.tap()?;
        let mut seen = RunEvidence {
            agent: self.agent.clone(),
            prompt: self.prompt.clone(),
            duration: self.began.elapsed(),
            ..RunEvidence::default()
        };
        if let Some(before) = &self.files {
            let after = Listing::of(context.site.files()?.root(), &context.site.profile().state_folders);
            seen.files_changed = after.changes_since(before);
            seen.unlisted = after.cut.or_else(|| before.cut.clone());
        }
        if self.looks_for_processes {
            seen.left_running = left_running(context, |_| true).await;
        }
        let has_ended = trace.ending != Ending::Running && !goes_on;
        if tap.is_none() && has_ended {
            context.meter.add(Spend::new(trace.usage, trace.cost));
        }
        if let Some((tap, claim)) = tap.as_ref().zip(self.claim).filter(|_| has_ended) {
            tap.settled(claim).await;
        }
        let during = tap.as_ref().map(|tap| tap.exchanges_from(self.first_request)).unwrap_or_default();
        if let Some(failure) = trace.if_model_unasked.clone().filter(|_| during.is_empty()) {
            return Err(failure);
        }
        let has_only_asides = !during.is_empty() && during.iter().all(|exchange| exchange.aside);
        if trace.ending == Ending::Finished && has_only_asides && !self.prompt.is_empty() {
            return Err(Failure::error(
                "the agent's only request was taken for a side request, so no script answered it",
            )
            .with(
                "cause",
                "it fits one of the target's `asides`, or it offers no tools and begins by asking for a title",
            ));
        }
        let exchanges = tap.map(|_| self.exchanges(context).into_iter().partition(|it| it.owner == self.claim));
        Ok(conclude(context, seen, trace, exchanges, self.claim.filter(|_| !goes_on)))
    }
}

/// A task that has come to rest.
pub(crate) struct Followed {
    pub(crate) agent: String,
    pub(crate) input: String,
    pub(crate) trace: Trace,
}

/// Waits for a task that an earlier step, a tool or a daemon started.
pub(crate) async fn follow(
    context: &Context,
    id: &str,
    task: impl Future<Output = Outcome<Followed>>,
) -> Outcome<Acted> {
    let tap = context.tap()?;
    let began = Instant::now();
    let followed = tokio::select! {
        followed = task => followed?,
        failure = halted(tap.as_deref()) => return Err(failure),
    };
    let claim = context.open_tasks.lock().get(id).copied();
    let exchanges = tap.map(|tap| {
        let mut own = tap.exchanges_from(0);
        own.retain(|exchange| if claim.is_some() { exchange.owner == claim } else { exchange.agent == followed.agent });
        // If the input never reached the model, all of the agent's requests are the evidence of that.
        if claim.is_none() && own.iter().any(|exchange| exchange.request.has_user_text(&followed.input)) {
            own.retain(|exchange| exchange.request.has_user_text(&followed.input));
        }
        // Only a step's own task is known to be the parent of the requests that no step owns.
        let began = own.first().map(|first| first.at).filter(|_| claim.is_some());
        let mut others = tap.exchanges_from(0);
        others.retain(|other| other.owner.is_none() && !other.aside && began.is_some_and(|began| other.at >= began));
        (own, others)
    });
    // Two tasks of one agent with the same input cannot be told apart at the tap.
    let openings = exchanges.iter().flat_map(|(own, _)| own).filter(|exchange| {
        exchange.reply.is_some()
            && exchange
                .request
                .history
                .newest_first()
                .all(|message| message.role != crate::data::model::Role::Assistant)
    });
    let is_ambiguous = claim.is_none() && openings.count() > 1;
    let seen = RunEvidence {
        agent: followed.agent,
        prompt: followed.input,
        duration: began.elapsed(),
        is_ambiguous,
        is_followed: true,
        ..RunEvidence::default()
    };
    Ok(conclude(context, seen, followed.trace, exchanges, claim))
}

/// `exchanges` holds those of the run's own agent, then those of others.
fn conclude(
    context: &Context,
    mut seen: RunEvidence,
    mut trace: Trace,
    exchanges: Option<(Vec<Exchange>, Vec<Exchange>)>,
    claim: Option<usize>,
) -> Acted {
    let profile = context.site.profile();
    let tap = context.tap_if_started();
    let tools = context.tool_map();
    for event in &mut trace.events {
        match event {
            Event::ToolStart { name, arguments, .. } => tools.to_portable(name, arguments),
            Event::ToolDenied { name } => *name = tools.portable_name(name).to_owned(),
            _ => {}
        }
    }
    let unused = match (tap.zip(claim), &trace.task_id) {
        (Some((_, claim)), Some(id)) if matches!(trace.ending, Ending::Running | Ending::Waiting) => {
            context.open_tasks.lock().insert(id.clone(), claim);
            None
        }
        (claimed, _) => claimed.and_then(|(tap, claim)| tap.release(claim)),
    };
    seen.shows =
        profile.capabilities.iter().copied().filter(|capability| !trace.lacks.contains(&capability.name())).collect();
    let (exchanges, others) = exchanges.map_or((None, Vec::new()), |(own, others)| (Some(own), others));
    let is_its_own = |owner: &Option<String>| owner.as_ref().is_none_or(|owner| *owner == seen.agent);
    let memory =
        context.seeded.lock().iter().filter(|(owner, _)| is_its_own(owner)).map(|(_, notes)| notes.clone()).collect();
    let run = Some(RunEvidence { trace, memory, ..seen });
    let mut evidence =
        Evidence { run, exchanges, others, workspace: context.site.files_if_made(), ..Evidence::default() };
    if profile.has_silent_tools {
        add_silent_calls(&mut evidence);
    }
    Acted { evidence, unused }
}

/// Without these, "the agent does not run it" would hold for any tool that leaves no event.
fn add_silent_calls(evidence: &mut Evidence) {
    let mut calls = evidence.calls_on_the_wire().unwrap_or_default();
    let Some(RunEvidence { trace, .. }) = &mut evidence.run else { return };
    let told = trace.tool_calls();
    calls.retain(|call| call.state != CallState::Refused && told.iter().all(|told| told.name != call.name));
    for call in calls {
        trace.tool_started(&call.id, call.name, call.arguments);
        trace.events.extend(call.result.map(|result| Event::ToolEnd { id: call.id, result, is_error: call.is_error }));
    }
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
        job.attachments.push(attach(context, name, bytes)?);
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
fn attach(context: &Context, name: &str, bytes: &[u8]) -> Outcome<Attachment> {
    let name =
        Path::new(name).file_name().ok_or_else(|| Failure::error(format!("`{name}` is no name for an attachment")))?;
    let folder = context.site.files()?.scratch().join("attachments");
    let path = folder.join(name);
    std::fs::create_dir_all(&folder).and_then(|()| std::fs::write(&path, bytes)).doing("write an attachment")?;
    let media_type = mime_guess::from_path(&path).first_or_octet_stream().to_string();
    Ok(Attachment { media_type, bytes: bytes.to_vec(), reference: Some(path.to_string_lossy().into_owned()) })
}

/// An agent that is refused may go on retrying for minutes.
pub(crate) async fn halted(tap: Option<&TapServer>) -> Failure {
    let Some(tap) = tap else { return std::future::pending().await };
    tap.halted().await;
    tokio::time::sleep(HALT_GRACE).await;
    tap.problem().unwrap_or_else(|| Failure::error("the tap stopped"))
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

/// A process that was told to end gets a moment to do so.
pub(super) async fn left_running(context: &Context, counts: impl Fn(&str) -> bool) -> Option<Vec<String>> {
    let began = Instant::now();
    let mut backoff = Backoff::new();
    loop {
        let mut left = context.site.family.running()?;
        left.retain(|line| counts(line));
        if left.is_empty() || began.elapsed() > Duration::from_secs(3) {
            return Some(left);
        }
        backoff.pause().await;
    }
}
