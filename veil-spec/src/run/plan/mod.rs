//! The run plan: which specs run on which targets, and which are skipped before they start.

mod needs;
mod select;
pub(crate) mod slips;
mod variation;

use std::sync::Arc;

pub(crate) use self::needs::{Offer, needs_tools};
pub(crate) use self::select::Selection;
pub(crate) use self::variation::Variation;
use crate::data::config::KnownFailure;
use crate::engine::spec::Spec;
use crate::target::ConfiguredTarget;

#[derive(Clone)]
pub(crate) struct Entry {
    pub(crate) spec: Arc<Spec>,
    pub(crate) target: Arc<ConfiguredTarget>,
    /// What it needs and cannot have.
    pub(crate) skip: Option<String>,
    pub(crate) known_failure: Option<KnownFailure>,
    /// What is changed on purpose, to see whether the spec notices.
    pub(crate) variation: Option<Arc<Variation>>,
}

impl Entry {
    /// The target as the spec meets it.
    pub(crate) fn varied_target(&self) -> Arc<ConfiguredTarget> {
        match &self.variation {
            Some(variation) => Arc::new(variation.apply(&self.target)),
            None => self.target.clone(),
        }
    }

    /// Whether the spec is for a provider that this target does not use.
    pub(crate) fn has_other_api(&self) -> bool {
        self.spec
            .needs
            .iter()
            .filter_map(|need| need.strip_prefix("api:"))
            .any(|apis| !needs::speaks(&self.target, apis))
    }
}

/// Each selected spec on this target, in order.
pub(crate) fn entries(specs: &[Arc<Spec>], offer: &Offer<'_>) -> Vec<Entry> {
    let config = offer.config;
    let known_failures =
        config.known_failures.iter().find(|(name, _)| *name.get_ref() == offer.target.name).map(|(_, known)| known);
    let entry = |spec: &Arc<Spec>| Entry {
        spec: spec.clone(),
        target: offer.target.clone(),
        skip: spec.needs.iter().find_map(|need| offer.lacks(need)),
        known_failure: known_failures.and_then(|known| known.get(&spec.id())).map(|known| known.get_ref().clone()),
        variation: None,
    };
    specs.iter().map(entry).collect()
}

#[cfg(test)]
mod tests;
