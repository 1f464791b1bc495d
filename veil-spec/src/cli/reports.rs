//! The reports of a run: their flags, the checks before it, and the writing after it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use clap::Args;

use super::args::RunArgs;
use crate::data::config;
use crate::data::results::RunResult;
use crate::os::disk;
use crate::report;
use crate::report::baseline::{Baseline, Comparison};
use crate::run::draft::Draft;

/// The flags that only a plain run has.
#[derive(Args, Clone, Debug, Default)]
pub(super) struct ReportArgs {
    /// Run only the specs that did not pass when they last ran
    #[arg(long, help_heading = "Selection")]
    pub(super) rerun_failed: bool,
    /// Write a JUnit XML report
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    junit: Option<PathBuf>,
    /// Write an HTML report: one file, which works offline
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    html: Option<PathBuf>,
    /// List what newly fails, newly passes or costs more than in this JSON report
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    baseline: Option<PathBuf>,
}

type Render = fn(&RunResult, Option<&Comparison>) -> Result<Vec<u8>, String>;

const JSON: Option<Render> = Some(|run, _| Ok(report::json::render(run)));
#[cfg(feature = "junit")]
const JUNIT: Option<Render> = Some(|run, _| report::junit::render(run));
#[cfg(not(feature = "junit"))]
const JUNIT: Option<Render> = None;
#[cfg(feature = "html")]
const HTML: Option<Render> = Some(report::html::render);
#[cfg(not(feature = "html"))]
const HTML: Option<Render> = None;

pub(super) struct Reports<'a> {
    files: Vec<(&'a Path, Render)>,
    pub(super) baseline: Option<Baseline>,
}

impl<'a> Reports<'a> {
    /// Finds every problem that would otherwise show only once the run is over.
    pub(super) fn prepare(run: &'a RunArgs, args: &'a ReportArgs, draft: &Draft<'_>) -> Result<Self, String> {
        let baseline = args.baseline.as_deref().map(Baseline::read).transpose()?;
        let mut files = Vec::new();
        let mut taken = Vec::new();
        // `--json` may replace the baseline, so that each run is compared with the one before.
        let as_baseline = args.baseline.as_deref().map(|path| ("baseline", identity(path)));
        for (flag, path, render) in
            [("json", &run.json, JSON), ("junit", &args.junit, JUNIT), ("html", &args.html, HTML)]
        {
            let Some(path) = path.as_deref() else { continue };
            let render = render.ok_or_else(|| crate::base::feature::missing(&format!("--{flag}"), flag))?;
            check_file(flag, path, draft)?;
            let own = identity(path);
            let others = taken.iter().chain(as_baseline.iter().filter(|_| flag != "json"));
            if let Some((other, _)) = others.into_iter().find(|(_, taken)| *taken == own) {
                return Err(format!("--{other} and --{flag} both name {}; give each its own file", path.display()));
            }
            taken.push((flag, own));
            files.push((path, render));
        }
        Ok(Self { files, baseline })
    }

    pub(super) fn has_files(&self) -> bool {
        !self.files.is_empty()
    }

    /// Writes each that it can, and gives the problems of the rest.
    pub(super) fn write(&self, run: &RunResult, comparison: Option<&Comparison>) -> Vec<String> {
        let write = |(path, render): &(&Path, Render)| {
            let content = render(run, comparison).map_err(|cause| cannot_write(path, &cause))?;
            disk::replace(path, &content).map_err(|cause| cannot_write(path, &cause))
        };
        self.files.iter().filter_map(|file| write(file).err()).collect()
    }
}

/// Finds out before any work is done whether a report can go there, and would replace nothing that the run reads.
pub(super) fn check_file(flag: &str, path: &Path, draft: &Draft<'_>) -> Result<(), String> {
    disk::check_writable(path).map_err(|cause| cannot_write(path, &cause))?;
    if inputs(draft).contains(&identity(path)) {
        return Err(format!("--{flag} names {}, which this run reads; give the report its own file", path.display()));
    }
    Ok(())
}

/// The [`identity`] of each file that the run reads.
fn inputs(draft: &Draft<'_>) -> BTreeSet<PathBuf> {
    let named = draft.settings.case_paths.iter().chain(&draft.settings.config_file).map(PathBuf::as_path);
    let sources: BTreeSet<_> = draft.specs.iter().map(|spec| Path::new(&*spec.place.file)).collect();
    named.chain(sources).chain([Path::new(config::FILE_NAME)]).map(identity).collect()
}

/// One name for a file, however its path was spelt and whether or not it exists yet.
fn identity(path: &Path) -> PathBuf {
    let in_folder = || Some(Path::new(".").join(path.parent()?).canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_folder).unwrap_or_else(|| path.to_owned())
}

pub(super) fn cannot_write(path: &Path, cause: &dyn std::fmt::Display) -> String {
    format!("cannot write the report {}: {cause}", path.display())
}
