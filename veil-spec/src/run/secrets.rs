//! The values that a run must never show or store.

use reqwest::Url;

use crate::base::redact::{Redactor, looks_secret};
use crate::data::config::{Config, Mode};
use crate::target::ConfiguredTarget;

/// Knows our own keys, and whatever looks like one in our URLs or among the variables that an agent gets.
pub(super) fn redactor(config: &Config, targets: &[ConfiguredTarget], mode: Mode, has_model: bool) -> Redactor {
    let mut secrets: Vec<_> = config.key_variables().into_iter().filter_map(|name| config.variable(name)).collect();

    let models = [&config.model, &config.judge].into_iter().flatten().map(|model| &model.get_ref().base_url);
    let servers = config.targets.values().filter_map(|target| Some(target.get_ref().url.as_ref()?.get_ref()));
    secrets.extend(models.chain(servers).flat_map(|url| keys_in_url(url)));

    let profiles = || targets.iter().map(|target| &target.profile);
    let inherits_all =
        |target: &ConfiguredTarget| !target.is_tapped(mode, has_model) && target.profile.is_started_by_us();
    let mut passed: Vec<String> = profiles().flat_map(|profile| profile.pass_env.clone()).collect();
    if targets.iter().any(inherits_all) {
        passed.extend(std::env::vars_os().filter_map(|(name, _)| name.into_string().ok()));
    }
    let passed = passed.into_iter().filter_map(|name| config.variable(&name).map(|value| (name, value)));
    let set = profiles().flat_map(|profile| profile.env.clone()).filter(|(_, value)| value != "{api_key}");
    for (name, value) in passed.chain(set) {
        secrets.extend(keys_in_url(&value));
        secrets.extend(looks_secret(&name).then_some(value));
    }

    let redactor = Redactor::default();
    secrets.iter().for_each(|secret| redactor.add(secret));
    redactor
}

/// A password, a parameter with a key's name, and any part of the path that looks random.
fn keys_in_url(url: &str) -> Vec<String> {
    let Ok(url) = Url::parse(url) else { return Vec::new() };
    // A password such as "postgres" is a word of ordinary text too.
    let password = url.password().filter(|password| !password.chars().all(char::is_alphabetic));
    let in_path = url.path_segments().into_iter().flatten().chain([url.username()]).filter(|part| looks_random(part));
    let in_query = url.query_pairs().filter(|(name, _)| looks_secret(name)).map(|(_, value)| value.into_owned());
    password.into_iter().chain(in_path).map(str::to_owned).chain(in_query).collect()
}

/// A long run of letters and digits, or a UUID. A model's name has only short runs.
fn looks_random(text: &str) -> bool {
    let is_mixed = |run: &str| run.contains(char::is_numeric) && run.contains(char::is_alphabetic);
    let is_uuid = text.len() == 36 && text.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
    is_uuid || text.split(|c: char| !c.is_ascii_alphanumeric()).any(|run| run.len() >= 16 && is_mixed(run))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_parts_of_a_url_that_may_be_keys_are_secret() {
        assert_eq!(keys_in_url("https://gate.example/gw-4fTq81LmZx07Rb2K/v1"), ["gw-4fTq81LmZx07Rb2K"]);
        assert_eq!(keys_in_url("redis://app:pw-81726@db.example/0?api_key=abc%2F123&x=1"), ["pw-81726", "abc/123"]);
        for plain in ["https://a.example/deployments/gpt-4o-mini-2024-07-18", "postgres://app:postgres@db", "words"] {
            assert_eq!(keys_in_url(plain), [""; 0], "{plain}");
        }
    }
}
