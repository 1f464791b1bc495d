//! The routing rule: a request goes to the claim with the greatest fit.

use super::{Claim, Whose};
use crate::data::model::ModelRequest;

/// Who sent a request, as far as the target can tell.
#[derive(Clone, Debug, PartialEq)]
pub(in crate::witness::tap) enum Sender {
    Main,
    Named(String),
    /// With the name that the model gave when it asked for one, if that is known.
    SubAgent(Option<String>),
}

/// The fields count in their order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Fit {
    /// The claim describes the request's sender.
    is_described: bool,
    /// The claim has a turn left for this conversation, or needs none.
    has_turn: bool,
    closeness: Closeness,
    /// The step's prompt is in the latest user message, and not only in the history.
    is_latest: bool,
}

/// What ties a request to a claim, from the weakest tie to the strongest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Closeness {
    /// A second conversation of a step's own agent, without the step's prompt.
    Stray,
    /// A new conversation, which this script for another agent could serve.
    OtherAgent,
    /// The step has had no request yet, or the model asked for a sub-agent of this name.
    Awaited,
    /// The claim has served this conversation before.
    Continues,
    /// The claim's first request, with the step's prompt in it.
    OpensWithPrompt,
    /// The claim has served this conversation before, and the step's prompt is still in it.
    ContinuesWithPrompt,
}

/// What a claim has served so far.
pub(super) struct Progress {
    pub(super) knows_conversation: bool,
    pub(super) is_waiting: bool,
    pub(super) has_turn: bool,
}

/// `None` when the request cannot be this claim's.
pub(super) fn fit(claim: &Claim, progress: &Progress, sender: &Sender, request: &ModelRequest) -> Option<Fit> {
    let Progress { knows_conversation, is_waiting, has_turn } = *progress;
    let prompt = claim.prompt.as_deref().filter(|prompt| request.has_user_text(prompt));
    let closeness = match (&claim.whose, sender) {
        (Whose::Described(asker), _) if !asker.sent(request) => return None,
        (Whose::StepsAgent | Whose::Named, Sender::Named(name)) if *name != claim.agent => return None,
        (Whose::StepsAgent | Whose::Anyone, Sender::SubAgent(_)) | (Whose::Named, Sender::Main) => return None,
        _ if knows_conversation && prompt.is_some() => Closeness::ContinuesWithPrompt,
        _ if is_waiting && prompt.is_some() => Closeness::OpensWithPrompt,
        _ if knows_conversation => Closeness::Continues,
        (Whose::StepsAgent | Whose::Anyone, _) if is_waiting => Closeness::Awaited,
        (Whose::Named, Sender::SubAgent(Some(name))) if *name == claim.agent => Closeness::Awaited,
        (Whose::Named | Whose::Described(_), _) => Closeness::OtherAgent,
        // Without a script to be strict with, another conversation is somebody else's.
        (Whose::StepsAgent, Sender::Named(_)) if claim.script.is_none() => return None,
        _ => Closeness::Stray,
    };
    let is_latest = prompt.is_some_and(|prompt| request.prompt().contains(prompt));
    Some(Fit { is_described: matches!(claim.whose, Whose::Described(_)), has_turn, closeness, is_latest })
}

/// Whether the request has one claim's prompt only because that is a part of the other's.
pub(super) fn is_shadowed(claim: &Claim, other: &Claim, request: &ModelRequest) -> bool {
    let prompts = claim.prompt.as_ref().zip(other.prompt.as_ref());
    prompts.is_some_and(|(own, other)| own != other && other.contains(own) && request.has_user_text(other))
}
