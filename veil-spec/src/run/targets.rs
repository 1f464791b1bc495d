//! Choosing the targets of a run.

use super::app::App;
use super::runner::evidence_root;
use super::settings::Settings;
use crate::agents::{self, BUILT_IN, presets};
use crate::base::text;
use crate::data::config::Config;
use crate::target::{Capability, ConfiguredTarget, Profile};

/// The targets that the settings name, else the default; none when there is no default either.
pub(crate) fn choose(app: &App, settings: &Settings, config: &Config) -> Result<Vec<ConfiguredTarget>, String> {
    let known = known_names(app, config);
    let unknown = |name: &str| (!known.contains(&name)).then(|| text::unknown("target", name, known.iter().copied()));
    for name in config.default_target.iter().chain(config.known_failures.keys()) {
        unknown(name.get_ref()).map_or(Ok(()), |problem| Err(config.problem(name.span(), problem)))?;
    }
    let default = config.default_target.as_ref().map(|name| name.get_ref()).or(app.default_target.as_ref());
    let mut targets: Vec<ConfiguredTarget> = Vec::new();
    for name in settings.targets.iter().chain(default.filter(|_| settings.targets.is_empty())) {
        unknown(name).map_or(Ok(()), Err)?;
        if targets.iter().all(|earlier| earlier.name != *name) {
            targets.push(with_fault(build(app, name, config, "")?, settings.fault.as_deref())?);
        }
    }
    Ok(targets)
}

/// Says how to set a target.
pub(crate) fn none_chosen(app: &App, config: &Config) -> String {
    format!(
        "no target is set. Pass --target NAME ({}), or describe your agent in veil-spec.toml:\n\n  default_target = \"mine\"\n\n  [targets.mine]\n  kind = \"command\"\n  command = [\"python3\", \"agent.py\", \"{{prompt}}\"]",
        known_names(app, config).join(", ")
    )
}

fn known_names<'a>(app: &'a App, config: &'a Config) -> Vec<&'a str> {
    let own = app.targets.iter().map(|(name, _)| name.as_str()).chain(config.targets.keys().map(String::as_str));
    let built_in = BUILT_IN.iter().map(|(name, _)| *name).chain(presets::PRESETS.iter().map(|(name, _)| *name));
    own.chain(built_in).collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

/// `overrides` is TOML that is laid over the target's table.
pub(crate) fn build(app: &App, name: &str, config: &Config, overrides: &str) -> Result<ConfiguredTarget, String> {
    let registered = app.targets.iter().rfind(|(own, _)| own == name);
    let names_preset = config.targets.get(name).is_some_and(|table| table.get_ref().preset.is_some());
    let preset = if registered.is_some() && !names_preset { "" } else { presets::under(name, config)? };
    let layered = (!preset.is_empty() || !overrides.is_empty()).then(|| config.with_layers(name, preset, overrides));
    let layered = layered.transpose()?;
    let config = layered.as_ref().unwrap_or(config);
    let settings = config.targets.get(name).filter(|table| table.get_ref().kind.is_none());
    let is_redefined = config.targets.contains_key(name) && settings.is_none();
    let adapter = match registered.filter(|_| !is_redefined) {
        Some((_, target)) => {
            if let Some(table) =
                settings.filter(|table| table.get_ref().command.is_some() || table.get_ref().url.is_some())
            {
                return Err(config.problem(
                    table.span(),
                    format!("[targets.{name}] needs a `kind` to go with its `command` or `url`"),
                ));
            }
            target.clone()
        }
        None => agents::build(name, config)?,
    };
    let profile = match (adapter.profile(), app.veil_profile) {
        (profile, Some(change)) if profile.has(Capability::Veil) => change(profile),
        (profile, _) => profile,
    };
    let profile = Profile { cache: Some(evidence_root().join("cache").join(text::file_name(name))), ..profile };
    Ok(ConfiguredTarget {
        name: name.to_owned(),
        profile: agents::apply_settings(name, profile, config)?,
        adapter,
        version: None,
        shows_version: true,
        fault: None,
        slips: agents::slips(name, config),
    })
}

fn with_fault(target: ConfiguredTarget, fault: Option<&str>) -> Result<ConfiguredTarget, String> {
    let faults = || target.profile.faults.iter().map(|(name, _)| name.as_str());
    match fault {
        Some(_) if faults().count() == 0 => Err(format!("the target {} has no faults to switch on", target.name)),
        Some(fault) if faults().all(|known| known != fault) => Err(text::unknown("fault", fault, faults())),
        fault => Ok(ConfiguredTarget { fault: fault.map(str::to_owned), ..target }),
    }
}
