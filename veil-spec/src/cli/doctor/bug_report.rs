//! `doctor --report`. It is built from fixed sentences, versions and the names of settings, so
//! there is nothing to redact.

use std::fmt::Write;

use toml::{Table, Value};

use super::{Diagnosis, Health, LAYERS};
use crate::agents::BUILT_IN;
use crate::agents::presets::PRESETS;
use crate::data::config::Config;
use crate::run::app::App;
use crate::target::ConfiguredTarget;

pub(super) fn render(app: &App, diagnosis: &Diagnosis) -> String {
    let features = [
        ("acp", cfg!(feature = "acp")),
        ("mcp", cfg!(feature = "mcp")),
        ("html", cfg!(feature = "html")),
        ("json-schema", cfg!(feature = "json-schema")),
        ("junit", cfg!(feature = "junit")),
        ("suite", cfg!(feature = "suite")),
        ("tls", cfg!(feature = "tls")),
    ];
    let features: Vec<_> = features.into_iter().filter(|(_, is_on)| *is_on).map(|(name, _)| name).collect();
    let mut text = format!(
        "# veil-spec bug report (format 1)\n\n## What I did, and what I expected\n\n(Write that here.)\n\n## Versions\n\n\
         - veil-spec {}, with [{}]\n- {} on {}, as a {}\n",
        env!("CARGO_PKG_VERSION"),
        features.join(", "),
        std::env::consts::OS,
        std::env::consts::ARCH,
        if app.build.is_test { "test" } else { "program" },
    );
    if let Some((target, config)) = diagnosis.target.as_ref().zip(diagnosis.config.as_ref()) {
        let _ =
            writeln!(text, "- the target: {}, version {}", kind(target, config), version(target).unwrap_or("unknown"));
    }
    text += "\n## Diagnosis\n\n| layer | result |\n|---|---|\n";
    for (index, name) in LAYERS.iter().enumerate() {
        let result = match diagnosis.layers.get(index) {
            Some(Ok(Health::Sound(_) | Health::Improvable { .. })) => "sound".to_owned(),
            Some(Ok(Health::Skipped(why))) => format!("skipped: {why}"),
            Some(Err(broken)) => format!("**broken**: {}", broken.cause),
            None => "not reached".to_owned(),
        };
        let _ = writeln!(text, "| {name} | {result} |");
    }
    // A file that does not load may have anything in a key's place.
    let configuration = match &diagnosis.config {
        Some(config) if config.source.path.is_none() => "There is no file.".to_owned(),
        Some(config) => format!("```text\n{}```", shape(&config.source.text.parse().unwrap_or_default())),
        None => "It was not loaded.".to_owned(),
    };
    format!("{text}\n## The configuration's shape\n\n{configuration}\n")
}

fn kind(target: &ConfiguredTarget, config: &Config) -> String {
    let configured = config.targets.get(&target.name).and_then(|table| table.get_ref().kind);
    let built_in = BUILT_IN.iter().find(|(name, _)| *name == target.name).map(|(_, kind)| *kind);
    if PRESETS.iter().any(|(name, _)| *name == target.name) && configured.is_none() {
        return format!("the preset {}", target.name);
    }
    configured.or(built_in).map_or_else(|| "the runner's own".to_owned(), |kind| format!("{kind:?}").to_lowercase())
}

/// Only the number, since a program may print anything when it is asked for its version.
fn version(target: &ConfiguredTarget) -> Option<&str> {
    let numbers = target.version.as_ref()?.split(|c: char| !c.is_ascii_digit() && c != '.');
    numbers.map(|number| number.trim_matches('.')).find(|number| number.contains('.') && number.len() <= 16)
}

/// Each setting and its type. A table whose keys the user chose shows only its size.
fn shape(config: &Table) -> String {
    let mut settings = Vec::new();
    for (key, value) in config {
        let tables: Vec<_> = match (key.as_str(), value) {
            ("model" | "judge" | "budget", _) => vec![(key.clone(), value)],
            ("targets", Value::Table(targets)) => {
                (1..).zip(targets.values()).map(|(number, target)| (format!("targets.<{number}>"), target)).collect()
            }
            _ => {
                settings.push((key.clone(), value));
                continue;
            }
        };
        for (name, table) in tables {
            settings
                .extend(table.as_table().into_iter().flatten().map(|(key, value)| (format!("{name}.{key}"), value)));
        }
    }
    let line = |(key, value): (String, &Value)| match value {
        Value::Array(items) => format!("{key}: array of {}\n", items.len()),
        Value::Table(entries) => format!("{key}: table of {}\n", entries.len()),
        other => format!("{key}: {}\n", other.type_str()),
    };
    settings.into_iter().map(line).collect()
}
