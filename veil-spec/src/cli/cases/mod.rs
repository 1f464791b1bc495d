//! The flags and subcommands for case files and for the authors of personas.

mod mutate;
mod review;
mod snapshot;
mod thrift;

use std::path::PathBuf;

use clap::{Args, Subcommand};

pub(super) use self::mutate::mutate;
pub(super) use self::thrift::run_plan;
use super::App;
use super::prepare::Request;
use crate::author::case;
use crate::base::text;
use crate::engine::spec::Spec;
use crate::report::console;
use crate::run::plan::Entry;
use crate::run::registry;
use crate::target::ConfiguredTarget;

#[derive(Args, Clone, Debug, Default)]
pub(super) struct CaseArgs {
    /// Run the cases in this file or folder, in place of the Rust specs; may be repeated
    #[arg(long = "cases", value_name = "PATH", help_heading = "Selection")]
    pub(super) paths: Vec<PathBuf>,
    /// Run the cases of this agent; with `mutate`, mutate its instructions
    #[arg(long, value_name = "NAME", requires = "paths", help_heading = "Selection")]
    pub(super) agent: Option<String>,
    /// Skip an agent's judged cases when its other cases passed
    #[arg(long, conflicts_with_all = ["strict", "no_judge"], help_heading = "Target and model")]
    pub(super) judge_if_needed: bool,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Run, and compare the structure of each run with its snapshot
    Snapshot(Box<snapshot::SnapshotArgs>),
    /// Go through a sample of a stored run's replies, and save what you think of them
    Review(review::ReviewArgs),
    /// Print the JSON Schema of a case file
    Schema,
}

impl Command {
    pub(super) fn run(&self, app: &App) -> Result<u8, String> {
        match self {
            Self::Snapshot(args) => snapshot::snapshot(app, args),
            Self::Review(args) => review::review(args),
            Self::Schema => {
                console::print(&format!("{:#}\n", case::schema()));
                Ok(0)
            }
        }
    }
}

impl CaseArgs {
    /// The cases that the flags ask for, else the Rust specs.
    pub(super) fn specs(&self, app: &App, targets: &[ConfiguredTarget]) -> Result<Vec<Spec>, String> {
        if self.paths.is_empty() {
            return registry::collect(app.build.packs);
        }
        let mut specs = case::load(&self.paths)?;
        let Some(wanted) = self.agent.as_deref() else { return Ok(specs) };
        let default = targets.first().and_then(|target| target.profile.default_agent.as_deref());
        let agents: std::collections::BTreeSet<_> = specs.iter().filter_map(|spec| spec.agent().or(default)).collect();
        if !agents.contains(wanted) {
            return Err(format!("no case is for that agent: {}", text::unknown("agent", wanted, agents)));
        }
        specs.retain(|spec| spec.agent().or(default) == Some(wanted));
        Ok(specs)
    }
}

impl Request<'_> {
    /// A case for another provider is skipped, unless it was asked for by name and can run nowhere.
    pub(super) fn refuse_named_case(&self, plan: &[Entry]) -> Result<(), String> {
        let is_named = |spec: &Spec| self.args.filters.iter().any(|name| *name == spec.name || *name == spec.id());
        for spec in self.specs.iter().filter(|spec| spec.case.is_some() && is_named(spec)) {
            let entries = plan.iter().filter(|entry| std::sync::Arc::ptr_eq(&entry.spec, spec));
            let reasons: Option<Vec<_>> =
                entries.map(|entry| entry.skip.as_ref().filter(|_| entry.has_other_api())).collect();
            if let Some(reason) = reasons.as_ref().and_then(|reasons| reasons.first()) {
                return Err(format!("{}: {} was asked for by name, and {reason}", spec.place, spec.id()));
            }
        }
        Ok(())
    }
}
