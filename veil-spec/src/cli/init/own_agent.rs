//! The configuration for the agent whose command `init` was given.

use std::path::Path;

use crate::agents::BUILT_IN;
use crate::agents::presets::PRESETS;
use crate::cli::doctor::without_specs;
use crate::data::config::{Config, FILE_NAME};
use crate::data::results::TROUBLE;
use crate::run::app::App;
use crate::run::connect::{self, as_toml};
use crate::run::settings::Settings;
use crate::run::{runtimes, targets};

pub(super) struct Described {
    /// The start of veil-spec.toml.
    pub(super) table: String,
    /// What the probes saw, and could not settle.
    pub(super) notes: Vec<String>,
}

/// Watches the agent, and writes nothing.
pub(super) fn describe(app: &App, command: &[String], folder: &Path) -> Result<Described, String> {
    let mut built_in = BUILT_IN.iter().map(|(name, _)| name).chain(PRESETS.iter().map(|(name, _)| name));
    if let [name] = command
        && built_in.any(|known| known == name)
    {
        return Ok(Described { table: format!("default_target = \"{name}\"\n"), notes: Vec::new() });
    }
    // A path in the file starts from the file's own folder.
    let from_folder = |word: &String| match std::path::absolute(word) {
        Ok(path) if folder != Path::new(".") && path.is_file() && word.contains(['/', '.']) => {
            path.display().to_string()
        }
        _ => word.clone(),
    };
    let words = toml::Value::from(Vec::from_iter(command.iter().map(from_folder)));
    let mut table = format!("default_target = \"mine\"\n\n[targets.mine]\nkind = \"command\"\ncommand = {words}\n");
    let config = Config::parse(Path::new(FILE_NAME), table.clone())?;
    let mut settings = None;
    runtimes::drive(async |runtime, stopper| {
        let run = without_specs(app, &Settings::default(), config.clone(), Vec::new()).setup(runtime)?;
        tokio::select! {
            advice = connect::advise(&run, |lines| targets::build(app, "mine", &config, lines)) => settings = Some(advice),
            () = stopper.interrupted() => {}
        }
        Ok(TROUBLE)
    })?;
    let settings = settings.ok_or("init was interrupted, and wrote nothing")?.map_err(|failure| {
        format!(
            "the agent did not get through a scripted prompt, so init wrote nothing\n{failure}\n\
             It runs in a fresh folder with a cleared environment, and must find its model through the usual variables, \
             such as OPENAI_BASE_URL. To set others, start the command with: env MY_URL={{openai_url}} MY_KEY={{api_key}}"
        )
    })?;
    table += &as_toml(&settings);
    let notes = settings.into_iter().filter(|setting| setting.line.is_empty()).map(|setting| setting.why).collect();
    Ok(Described { table, notes })
}
