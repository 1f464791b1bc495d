//! Watching the tap during a step: giving it the step's scripts, and gathering what it saw.

use serde_json::Value;

use super::{Action, Agent, StepData};
use crate::base::failure::Outcome;
use crate::base::shared::Shared;
use crate::data::model::Exchange;
use crate::engine::context::Context;
use crate::witness::check::{Earlier, Evidence};
use crate::witness::tap::{Claim, VALID_REQUEST, Whose};

/// How much the tap had seen when a step began.
#[derive(Clone, Copy, Default)]
pub(super) struct Start {
    requests: usize,
    side_requests: usize,
    /// That of the step's own script, if it is no chat or task.
    claim: Option<usize>,
}

/// How many requests the tap had seen when the latest prompt, or request to a service, was given.
#[derive(Default)]
struct TurnStart(Shared<usize>);

/// What the step sets for its own agent's requests.
pub(super) fn claim_of(step: &StepData) -> Claim {
    Claim {
        prompt: prompt_of(&step.action),
        context_window: step.context_window,
        summary: step.summary.clone(),
        is_lenient: step.turned_off.iter().any(|name| name == VALID_REQUEST),
        ..Claim::default()
    }
}

/// In a request to a service, the longest text is the likeliest to reach the model.
fn prompt_of(action: &Action) -> Option<String> {
    fn longest(value: &Value) -> Option<&str> {
        match value {
            Value::Array(items) => items.iter().filter_map(longest).max_by_key(|text| text.len()),
            Value::Object(fields) => fields.values().filter_map(longest).max_by_key(|text| text.len()),
            _ => value.as_str(),
        }
    }
    match action {
        Action::Prompt(run) => Some(run.job.prompt.clone()),
        Action::Http(request) => {
            let raw = || std::str::from_utf8(request.raw_body.as_ref()?).ok();
            request.body.as_ref().and_then(longest).or_else(raw).map(str::to_owned)
        }
        _ => None,
    }
}

/// Gives the tap every script of the step but a chat's or a task's own.
pub(super) fn start(context: &Context, step: &StepData) -> Outcome<Start> {
    if step.context_window.is_some() && !context.setup.taps(context.target()) {
        context.warn("`context_window` needs the tap, and this run has none");
    }
    let seen = context.tap_if_started().map(|tap| (tap.request_count(), tap.side_request_count()));
    let (requests, side_requests) = seen.unwrap_or_default();
    if matches!(step.action, Action::Prompt(_) | Action::Http(_)) {
        *context.site.state::<TurnStart>().0.lock() = requests;
    }
    for (agent, script) in &step.other_scripts {
        let script = context.playable(script.clone())?;
        let (whose, prompt) = match agent {
            Agent::Named(_) => (Whose::Named, None),
            Agent::Described(asker) => (Whose::Described(asker.clone()), prompt_of(&step.action)),
        };
        context
            .tap()?
            .map(|tap| tap.claim(Claim { agent: agent.to_string(), whose, prompt, script, ..Claim::default() }));
    }
    let script = step.script.clone().map(|script| context.playable(script)).transpose()?;
    let claim = match script {
        Some(script) => context.tap()?.map(|tap| tap.claim(Claim { whose: Whose::Anyone, script, ..claim_of(step) })),
        None => None,
    };
    Ok(Start { requests, side_requests, claim })
}

/// Adds what the tap saw to the evidence of a step that has acted.
pub(super) fn gather(context: &Context, step: &StepData, start: Start, evidence: &mut Evidence) {
    let profile = context.site.profile();
    evidence.ignores_attachments = step.ignores_attachments;
    evidence.without_result.extend(step.without_result.iter().chain(&profile.without_result).cloned());
    evidence.tools_of_target = profile.tools.clone().unwrap_or_default();
    evidence.known_tools.extend(profile.tool_map.aliases.keys().cloned());
    if let Action::Prompt(run) = &step.action {
        evidence.known_tools.extend(run.job.supplied_tools().map(str::to_owned));
    }
    let Some(tap) = context.tap_if_started() else { return };
    let earlier = context.site.state::<Shared<Earlier>>();
    let mut earlier = earlier.lock();
    let during = earlier.advance_to(start.requests, |first| tap.exchanges_from(first));
    evidence.without_result.extend(tap.structured_calls());
    evidence.known_tools.extend(earlier.tools().cloned());
    if let Action::ModelRequests(agent) = &step.action {
        let is_meant = |exchange: &Exchange| match agent {
            Some(Agent::Named(name)) => exchange.agent == *name,
            Some(Agent::Described(asker)) => asker.sent(&exchange.request),
            None => true,
        };
        let first = if step.is_of_one_turn { *context.site.state::<TurnStart>().0.lock() } else { 0 };
        evidence.exchanges = Some(tap.exchanges_from(first).into_iter().filter(is_meant).collect());
        evidence.side_exchanges = if agent.is_none() { tap.side_exchanges() } else { Vec::new() };
        return;
    }
    // A step that follows a task has all of that task's requests.
    if !evidence.run.as_ref().is_some_and(|run| run.is_followed) {
        evidence.carried_calls = earlier.unanswered_calls();
    }
    evidence.side_exchanges = tap.side_exchanges_from(start.side_requests);
    evidence.asides = during.iter().filter(|exchange| exchange.aside).cloned().collect();
    if evidence.run.is_none() {
        let meant = during
            .iter()
            .filter(|exchange| !exchange.aside && (exchange.owner.is_none() || exchange.owner == start.claim));
        let (own, others) = meant.cloned().partition(|exchange| exchange.owner == start.claim);
        evidence.exchanges = Some(own);
        evidence.others = others;
        // A script that is not used up is left for work in the background, until the spec ends.
        evidence.is_over = start.claim.is_some_and(|claim| step.patience.is_none() && tap.release_if_used(claim));
    }
}
