//! The values that a run must never show or store.

use crate::base::redact::Redactor;
use crate::data::config::{Config, Mode};
use crate::target::{Capability, ConfiguredTarget};

/// Knows our own keys, and whatever looks like one among the variables that an agent gets.
pub(super) fn redactor(config: &Config, targets: &[ConfiguredTarget], mode: Mode, has_model: bool) -> Redactor {
    let redactor = Redactor::default();
    let profiles = || targets.iter().map(|target| &target.profile);
    let inherits_all =
        |target: &ConfiguredTarget| !target.is_tapped(mode, has_model) && target.profile.has(Capability::Workspace);
    let mut exposed: Vec<String> = profiles().flat_map(|profile| profile.pass_env.clone()).collect();
    if targets.iter().any(inherits_all) {
        exposed.extend(std::env::vars_os().filter_map(|(name, _)| name.into_string().ok()));
    }
    let exposed = exposed.iter().map(String::as_str).filter(|name| looks_secret(name));
    for name in config.key_variables().into_iter().chain(exposed) {
        config.variable(name).iter().for_each(|key| redactor.add(key));
    }
    for (_, key) in profiles().flat_map(|profile| &profile.env).filter(|(name, _)| looks_secret(name)) {
        redactor.add(key);
    }
    redactor
}

fn looks_secret(variable: &str) -> bool {
    let name = variable.to_uppercase();
    ["KEY", "TOKEN", "SECRET", "PASSWORD"].iter().any(|word| name.contains(word))
        || name.split('_').any(|word| word == "PAT" || word == "AUTH")
}
