//! `doctor`: whose bug is it? Each layer adds one thing to those before it, so the first that
//! breaks names the culprit.

mod agent;
mod bug_report;
mod description;
mod exchange;
mod models;
mod narrow;
mod own;

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use tokio::runtime::Handle;

use super::reports::cannot_write;
use crate::base::text::{clip, printable};
use crate::data::config::Config;
use crate::data::results::TROUBLE;
use crate::engine::context::RunSetup;
use crate::os::disk;
use crate::report::console::{self, BAD, GOOD, LABEL, QUIET, paint};
use crate::run::app::App;
use crate::run::draft::Draft;
use crate::run::settings::Settings;
use crate::run::{registry, runtimes, targets};
use crate::target::ConfiguredTarget;

#[derive(Args)]
pub(super) struct DoctorArgs {
    /// The agent to examine
    #[arg(long, value_name = "NAME", env = "VEIL_SPEC_TARGET")]
    target: Option<String>,
    /// Read this file in place of veil-spec.toml
    #[arg(long, value_name = "FILE", env = "VEIL_SPEC_CONFIG")]
    config: Option<PathBuf>,
    /// How long the agent may take over each prompt [default: 120]
    #[arg(long, value_name = "SECS", value_parser = super::args::seconds)]
    timeout: Option<Duration>,
    /// Call neither the live model nor the judge, so that nothing is spent
    #[arg(long)]
    offline: bool,
    /// Write a bug report to read and then send. It holds no prompt, transcript or key
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "veil-spec-bug-report.md")]
    report: Option<PathBuf>,
    /// Switch on one of the target's own bugs
    #[arg(long, value_name = "NAME", hide = true)]
    fault: Option<String>,
}

const LAYERS: [&str; 8] = [
    "the runner",
    "the configuration",
    "the target starts",
    "its description",
    "the target with a script",
    "your agents and fixtures",
    "the live model",
    "the judge",
];

enum Health {
    /// With what was seen.
    Sound(String),
    /// Sound, with a table of settings that are worth adding.
    Improvable {
        seen: &'static str,
        table: String,
    },
    Skipped(&'static str),
}

/// Only the fixed sentences go into a bug report; the evidence may hold anything.
struct Broken {
    cause: &'static str,
    evidence: String,
    fix: &'static str,
}

type Examined = Result<Health, Broken>;

fn broken<E: ToString>(cause: &'static str, fix: &'static str) -> impl Fn(E) -> Broken {
    move |evidence| Broken { cause, evidence: evidence.to_string(), fix }
}

/// The layers so far, in the order of [`LAYERS`].
#[derive(Default)]
struct Diagnosis {
    layers: Vec<Examined>,
    /// `None` when it did not load.
    config: Option<Config>,
    target: Option<ConfiguredTarget>,
}

pub(super) fn doctor(app: &App, args: &DoctorArgs) -> Result<u8, String> {
    if let Some(path) = &args.report {
        disk::check_writable(path).map_err(|cause| cannot_write(path, &cause))?;
    }
    runtimes::drive(async |runtime, stopper| {
        let mut diagnosis = Diagnosis::default();
        tokio::select! {
            _ = diagnosis.examine(app, args, runtime) => {}
            () = stopper.interrupted() => return Ok(TROUBLE),
        }
        console::print(&diagnosis.closing());
        if let Some(path) = &args.report {
            let report = bug_report::render(app, &diagnosis);
            disk::replace(path, report.as_bytes()).map_err(|cause| cannot_write(path, &cause))?;
            let path = path.display().to_string();
            console::print(&format!("wrote {}. Nothing was sent; read it before you send it.\n", printable(&path)));
        }
        Ok(u8::from(diagnosis.first_broken().is_some()))
    })
}

impl Diagnosis {
    /// Gives `None` at the first layer that breaks.
    async fn examine(&mut self, app: &App, args: &DoctorArgs, runtime: Handle) -> Option<()> {
        let scripted = Settings {
            targets: Vec::from_iter(args.target.clone()),
            config_file: args.config.clone(),
            fault: args.fault.clone(),
            no_judge: true,
            ..Settings::default()
        };
        self.note(own::runner(&without_specs(app, &scripted, Config::default(), Vec::new()), runtime.clone()).await)?;
        let (draft, mut run) = match self.configure(app, &scripted, runtime) {
            Ok(configured) => configured,
            Err(problem) => return self.note(Err(problem)),
        };
        run.probe_timeout = args.timeout.unwrap_or(run.probe_timeout);
        let mut target = draft.targets[0].clone();
        let file = draft.config.source.path.as_ref().map_or("no file".into(), |path| path.to_string_lossy());
        self.note(Ok(Health::Sound(format!("{file}, target {}", target.name))))?;
        target.slips.iter().for_each(|slip| console::print(&format!("  {}\n", console::warning(slip))));
        let started = agent::starts(&run, &mut target).await;
        self.target = Some(target.clone());
        self.note(started)?;
        self.note(description::fits(app, &draft.config, &run, &target).await)?;
        self.note(agent::with_script(&run, &mut target).await)?;
        self.note(agent::with_own_fixtures(&run, &target).await)?;
        let offline = || Ok(Health::Skipped("--offline"));
        self.note(if args.offline { offline() } else { models::live(&draft.config, &run, &target).await })?;
        self.note(if args.offline { offline() } else { models::judge(&draft.config, &run).await })
    }

    fn configure<'a>(
        &mut self,
        app: &'a App,
        settings: &Settings,
        runtime: Handle,
    ) -> Result<(Draft<'a>, RunSetup), Broken> {
        let config = Config::load(settings.config_file.as_deref())
            .map_err(broken("the configuration does not load", "correct the file as the message says"))?;
        self.config = Some(config.clone());
        let invalid = broken("a setting cannot be used", "correct the setting as the message says");
        let targets = targets::choose(app, settings, &config).map_err(&invalid)?;
        if targets.is_empty() {
            return Err(broken("no target is set", "set one, or run `init` for a starter")(targets::none_chosen(
                app, &config,
            )));
        }
        registry::collect(app.build.packs)
            .map_err(broken("a crate of specs is empty", "correct the list in `main!`"))?;
        let draft = without_specs(app, settings, config, targets);
        let run = draft.setup(runtime).map_err(&invalid)?;
        Ok((draft, run))
    }

    /// Prints a layer as soon as it is known.
    fn note(&mut self, examined: Examined) -> Option<()> {
        let name = LAYERS[self.layers.len()];
        console::print(&match &examined {
            Ok(Health::Sound(seen)) => format!("{} {name:25} {}\n", paint(GOOD, "✓"), paint(QUIET, seen)),
            Ok(Health::Skipped(why)) => format!("{}\n", paint(QUIET, format!("· {name:25} skipped: {why}"))),
            Ok(Health::Improvable { seen, table }) => {
                format!("{} {name:25} {}\n{}", paint(GOOD, "✓"), paint(QUIET, seen), indented(table))
            }
            Err(Broken { cause, evidence, .. }) => {
                format!("{} {name:25} {cause}\n{}", paint(BAD, "✗"), indented(evidence))
            }
        });
        let is_sound = examined.is_ok();
        self.layers.push(examined);
        is_sound.then_some(())
    }

    fn first_broken(&self) -> Option<(&'static str, &Broken)> {
        LAYERS.into_iter().zip(&self.layers).find_map(|(name, layer)| Some((name, layer.as_ref().err()?)))
    }

    fn closing(&self) -> String {
        let unreached =
            LAYERS[self.layers.len()..].iter().map(|name| paint(QUIET, format!("· {name:25} not reached")) + "\n");
        let verdict = match self.first_broken() {
            Some((name, broken)) => {
                format!(
                    "{} {name}\n{} {}",
                    paint(BAD, "the first layer that breaks:"),
                    paint(LABEL, "fix:"),
                    broken.fix
                )
            }
            None => format!(
                "{} If a spec still fails, look at its evidence: the bug is in the spec, or in what it tests.",
                paint(GOOD, "No layer that was tried is broken.")
            ),
        };
        format!("{}\n{verdict}\n", unreached.collect::<String>())
    }
}

fn indented(text: &str) -> String {
    text.lines().take(60).map(|line| format!("    {}\n", printable(&clip(line, 1500)))).collect()
}

pub(super) fn without_specs<'a>(
    app: &'a App,
    settings: &Settings,
    config: Config,
    targets: Vec<ConfiguredTarget>,
) -> Draft<'a> {
    Draft { app, settings: settings.clone(), config, specs: Vec::new(), targets, warnings: Vec::new() }
}
