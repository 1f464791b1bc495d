//! `explore`: make things go wrong, and say which rules the agent breaks.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::{ColorChoice, value_parser};
use serde_json::json;

use super::args::seconds;
use super::{rerun, start};
use crate::analysis::explore::{self, Explored, Finding, Wishes};
use crate::base::text::{printable, unknown};
use crate::cli::reports;
use crate::os::{disk, stored};
use crate::report::console;
use crate::report::explored::Display;
use crate::run::app::App;
use crate::run::draft::Draft;
use crate::run::plan::Selection;
use crate::run::runtimes;
use crate::run::settings::Settings;

const FORMAT: u32 = 1;

#[derive(clap::Args)]
pub(super) struct ExploreArgs {
    /// Sweep the specs whose id has this in it; with no spec, conversations are made up
    #[arg(value_name = "FILTER")]
    filters: Vec<String>,
    /// Sweep this group; may be repeated
    #[arg(long = "group", value_name = "G")]
    groups: Vec<String>,
    /// Sweep the cases in this file or folder; may be repeated
    #[arg(long = "cases", value_name = "PATH")]
    case_paths: Vec<PathBuf>,
    /// The agent to explore
    #[arg(long, value_name = "NAME", env = "VEIL_SPEC_TARGET")]
    target: Option<String>,
    /// Read this file in place of veil-spec.toml
    #[arg(long, value_name = "FILE", env = "VEIL_SPEC_CONFIG")]
    config: Option<PathBuf>,
    /// The same seed gives the same runs
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Start no run after this long, and make up conversations until then [default: 10 at most]
    #[arg(long, value_name = "N", value_parser = minutes)]
    minutes: Option<Duration>,
    /// Stop after this many runs, and make up conversations until then
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    runs: Option<u32>,
    /// Write each finding into this folder, as a case that fails in the same way
    #[arg(long, value_name = "FOLDER")]
    save: Option<PathBuf>,
    /// Write a JSON report
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Try only this variation or family, such as `edit` or `reset/argument`; may be repeated
    #[arg(long = "vary", value_name = "NAME")]
    variations: Vec<String>,
    /// Made-up conversations may call this tool too, and its effects are real; may be repeated
    #[arg(long = "tool", value_name = "NAME", conflicts_with_all = ["filters", "groups", "case_paths"])]
    tools: Vec<String>,
    /// The target's agent with which conversations are made up
    #[arg(long, value_name = "NAME", conflicts_with_all = ["filters", "groups", "case_paths"])]
    agent: Option<String>,
    /// Print the variations, and start nothing
    #[arg(long)]
    list: bool,
    /// Switch on one of the target's own bugs
    #[arg(long, value_name = "NAME")]
    fault: Option<String>,
    /// How many runs go at once [default: twice the cores, and at least 8 of a light agent]
    #[arg(long, short, value_name = "N", value_parser = value_parser!(u16).range(1..))]
    jobs: Option<u16>,
    /// How long the agent may go without ending or asking its model [default: 8 times a plain run, at least 10]
    #[arg(long, value_name = "SECS", value_parser = seconds)]
    patience: Option<Duration>,
    /// Stop at the first finding
    #[arg(long)]
    fail_fast: bool,
    /// When to use colour
    #[arg(long, value_enum, value_name = "WHEN", default_value_t)]
    color: ColorChoice,
}

pub(super) fn explore(app: &App, args: &ExploreArgs) -> Result<u8, String> {
    let names = explore::names()?;
    if args.list {
        let width = names.keys().map(String::len).max().unwrap_or(0);
        names.iter().for_each(|(name, when)| console::print(&format!("{name:width$}  {}\n", printable(when))));
        return Ok(0);
    }
    let is_known = |given: &&String| {
        let is_open_family = ["stub-fails/", "listed/"].iter().any(|family| given.starts_with(family));
        is_open_family || names.keys().any(|name| format!("{name}/").starts_with(&format!("{given}/")))
    };
    if let Some(slip) = args.variations.iter().find(|given| !is_known(given)) {
        let families: std::collections::BTreeSet<_> = names.keys().filter_map(|name| name.split('/').next()).collect();
        let near = names.keys().map(String::as_str).filter(|_| slip.contains('/'));
        return Err(format!("--vary: {}", unknown("variation", slip, families.into_iter().chain(near))));
    }
    let sweeps = !(args.filters.is_empty() && args.groups.is_empty() && args.case_paths.is_empty());
    if let Some(name) =
        args.variations.iter().find(|name| !sweeps && (name.starts_with("stub-fails") || *name == "tool-fails"))
    {
        return Err(format!("--vary {name} needs a spec to sweep; name one, or pass --cases"));
    }
    let draft = if sweeps {
        Draft::read(app, args.settings())?
    } else {
        Draft::of_spec(app, args.settings(), explore::greeting()?)?
    };
    args.json.iter().try_for_each(|path| reports::check_file("json", path, &draft))?;
    args.save.iter().try_for_each(|folder| stored::check_writable(&folder.join("finding.yaml")))?;
    runtimes::drive(async |runtime, stopper| {
        let began = Instant::now();
        let prepared = start::prepare(&draft, runtime, stopper).await?;
        let target = prepared.info.targets.first().map_or("", |target| &target.name);
        let problem = std::cell::RefCell::new(None);
        // Each is saved as it is found, so that an interrupt loses none.
        let keep = |finding: &Finding| {
            let path = args.path_of(finding)?;
            match disk::replace(&path, finding.case.as_bytes()) {
                Ok(()) => Some(rerun::of_case_file(&draft, &path, target)),
                Err(cause) => problem.replace(Some(format!("cannot write {}: {cause}", path.display()))).and(None),
            }
        };
        let display = Display::new(target, &keep);
        let explored = explore::explore(&prepared, &args.wishes(), sweeps, &|progress| display.show(progress)).await;
        display.clear();
        let explored = explored?;
        display.finish(&explored, began.elapsed(), args.save.is_some());
        args.json.iter().try_for_each(|path| stored::write(path, &args.report(&explored, target)))?;
        match problem.take().or_else(|| explored.doubt().filter(|_| explored.findings.is_empty()).map(str::to_owned)) {
            Some(problem) => Err(problem),
            None => Ok(u8::from(!explored.findings.is_empty())),
        }
    })
}

impl ExploreArgs {
    /// Always with a script and no judge, so no live model is called.
    fn settings(&self) -> Settings {
        Settings {
            selection: Selection { filters: self.filters.clone(), groups: self.groups.clone(), ..Selection::default() },
            case_paths: self.case_paths.clone(),
            targets: Vec::from_iter(self.target.clone()),
            config_file: self.config.clone(),
            fault: self.fault.clone(),
            jobs: self.jobs.map(usize::from),
            no_judge: true,
            ..Settings::default()
        }
    }

    fn wishes(&self) -> Wishes {
        Wishes {
            seed: self.seed,
            time: self.minutes,
            runs: self.runs.map(|runs| runs as usize),
            only: self.variations.clone(),
            tools: self.tools.clone(),
            agent: self.agent.clone(),
            patience: self.patience,
            jobs: self.jobs.map(usize::from),
            fail_fast: self.fail_fast,
        }
    }

    fn path_of(&self, finding: &Finding) -> Option<PathBuf> {
        self.save.as_deref().map(|folder: &Path| folder.join(format!("{}.yaml", finding.name)))
    }

    fn report(&self, explored: &Explored, target: &str) -> serde_json::Value {
        let finding = |it: &Finding| {
            json!({
                "rule": it.rule.name(), "sentence": it.sentence, "spec": it.spec, "causes": it.causes, "twins": it.twins,
                "smallest": it.is_smallest, "case": self.path_of(it).map(|path| path.display().to_string()),
            })
        };
        json!({
            "format": FORMAT,
            "target": target,
            "seed": self.seed,
            "runs": explored.runs,
            "findings": Vec::from_iter(explored.findings.iter().map(finding)),
            "policies": Vec::from_iter(explored.policies.iter().map(|(rule, it)| json!({ "rule": rule.name(), "sentence": it.sentence, "runs": it.runs }))),
            "unconfirmed": Vec::from_iter(explored.unconfirmed.iter().map(|(rule, sentence)| json!({ "rule": rule.name(), "sentence": sentence }))),
            "not_tried": Vec::from_iter(explored.not_tried.iter().map(|(why, runs)| json!({ "why": why, "runs": runs }))),
        })
    }
}

fn minutes(text: &str) -> Result<Duration, &'static str> {
    let minutes = text.parse().ok().filter(|minutes| (0.001..1e6).contains(minutes));
    minutes.map(|minutes: f64| Duration::from_secs_f64(minutes * 60.0)).ok_or("give a number of minutes above 0")
}
