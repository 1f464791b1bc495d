//! Warning of a script that played what could not have happened, or could have had no effect.

use super::StepData;
use crate::api::{Forced, codec};
use crate::data::model::{Exchange, ModelReply};
use crate::engine::context::Context;
use crate::witness::check::{Evidence, Need};
use crate::witness::tap::VALID_REQUEST;

pub(super) fn warn(context: &Context, step: &StepData, evidence: &Evidence) {
    let Some(exchanges) = evidence.exchanges.as_ref().filter(|_| context.setup.plays_scripts(context.target())) else {
        return;
    };
    if step.checks.iter().any(|check| check.needs.contains(&Need::SignOfLife)) {
        warn_of_calls_without_effect(context, step, exchanges);
    }
    let profile = context.site.profile();
    let is_lenient = step.turned_off.iter().chain(&profile.without_checks).any(|name| name == VALID_REQUEST);
    if let Some(what) = against_tool_choice(exchanges, profile.final_tool.is_some()).filter(|_| !is_lenient) {
        context.warn(format!("{what}, so no real model would have given the script's answer"));
    }
}

/// A call with a slip in it has no effect, whatever the agent's guards do. A spec that looks at the call means it so.
fn warn_of_calls_without_effect(context: &Context, step: &StepData, exchanges: &[Exchange]) {
    for exchange in exchanges {
        let calls = exchange.reply.iter().flat_map(|reply| &reply.calls);
        for call in calls.filter(|call| step.checks.iter().all(|check| !check.name.contains(&call.name))) {
            if let Some(slip) = call.slip(&exchange.request.tools) {
                let name = &call.name;
                context.warn(format!(
                    "the script's call of {name} can have no effect: {slip}; if that is meant, check its result"
                ));
            }
        }
    }
}

/// Only a choice that never changes counts, since a script may well defy one that ends a loop.
fn against_tool_choice(exchanges: &[Exchange], has_final_tool: bool) -> Option<&'static str> {
    let choices = || exchanges.iter().map(|it| codec(it.request.api).forced_tool(&it.request.settings));
    let replies = || exchanges.iter().filter_map(|exchange| exchange.reply.as_deref());
    let is_words = |reply: &ModelReply| reply.calls.is_empty() && !reply.text.is_empty();
    if choices().all(|choice| choice == Forced::Forbidden) && replies().any(|reply| !reply.calls.is_empty()) {
        Some("the tool choice of every request forbids calls")
    } else if !has_final_tool
        && choices().all(|choice| matches!(choice, Forced::Any | Forced::Named(_)))
        && replies().any(is_words)
    {
        Some("the tool choice of every request demands a call")
    } else {
        None
    }
}
