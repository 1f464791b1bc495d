//! A run as all three witnesses saw it, whether it is a chat, a task or a stretch of a conversation.

use std::time::{Duration, Instant};

use super::Acted;
use crate::base::failure::{Failure, Outcome};
use crate::base::shared::Backoff;
use crate::data::budget::Spend;
use crate::data::model::{Exchange, Role};
use crate::data::trace::{CallState, Ending, Event, Trace};
use crate::engine::context::Context;
use crate::os::workspace::Listing;
use crate::target::Capability;
use crate::witness::check::{Evidence, RunEvidence};
use crate::witness::tap::{Claim, Script, TapServer};

/// How long an agent has to end by itself once the tap refuses it.
const HALT_GRACE: Duration = Duration::from_secs(1);

/// Where the tap and the workspace stood when a run began.
pub(super) struct Watched {
    agent: String,
    prompt: String,
    first_request: usize,
    claim: Option<usize>,
    files: Option<Listing>,
    pub(super) began: Instant,
    pub(super) looks_for_processes: bool,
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
            && exchange.request.history.newest_first().all(|message| message.role != Role::Assistant)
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

/// An agent that is refused may go on retrying for minutes.
pub(crate) async fn halted(tap: Option<&TapServer>) -> Failure {
    let Some(tap) = tap else { return std::future::pending().await };
    tap.halted().await;
    tokio::time::sleep(HALT_GRACE).await;
    tap.problem().unwrap_or_else(|| Failure::error("the tap stopped"))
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
