//! The configuration for the agent whose command `init` was given.

use std::path::Path;
use std::time::Duration;

use crate::agents::BUILT_IN;
use crate::agents::presets::PRESETS;
use crate::cli::doctor::without_specs;
use crate::data::config::{Config, FILE_NAME};
use crate::data::results::TROUBLE;
use crate::report::console;
use crate::run::app::App;
use crate::run::connect::{self, as_toml};
use crate::run::settings::Settings;
use crate::run::{runtimes, targets};

pub(super) struct Described {
    /// The start of veil-spec.toml.
    pub(super) table: String,
    /// What the probes saw.
    pub(super) notes: Vec<String>,
}

/// Watches the agent, and writes nothing.
pub(super) fn describe(
    app: &App,
    command: &[String],
    folder: &Path,
    timeout: Option<Duration>,
) -> Result<Described, String> {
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
    console::print("giving the agent a few scripted prompts\n");
    let mut settings = None;
    runtimes::drive(async |runtime, stopper| {
        let mut run = without_specs(app, &Settings::default(), config.clone(), Vec::new()).setup(runtime)?;
        run.probe_timeout = timeout.unwrap_or(run.probe_timeout);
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
             such as OPENAI_BASE_URL. To set others, start the command with: env MY_URL={{openai_url}} MY_KEY={{api_key}}\n\
             If it needs a file in its home, run `init` alone, set `home_files`, and run `doctor`. If it is only slow, pass --timeout."
        )
    })?;
    table += &as_toml(&settings);
    let notes = settings.into_iter().map(|setting| setting.why).filter(|why| !why.is_empty()).collect();
    Ok(Described { table, notes })
}
