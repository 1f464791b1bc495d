//! `mutate`: break something on purpose, to measure what the specs catch.

mod faults;
mod instructions;

use tokio::runtime::Handle;

use super::args::RunArgs;
use super::{rerun, start};
use crate::analysis::experiment::{Detection, Experiment, Trial};
use crate::data::results::SpecResult;
use crate::report::console::{self, BAD, GOOD, QUIET, UNSURE, paint};
use crate::run::app::App;
use crate::run::draft::Draft;
use crate::run::runner::Stopper;
use crate::witness::check::listed;

const FORMAT: u32 = 1;

#[derive(clap::Args)]
pub(super) struct MutateArgs {
    /// With --agent: the file of its instructions, as a path in the workspace
    #[arg(long, value_name = "PATH", requires = "agent")]
    instructions: Option<String>,
    #[command(flatten)]
    run: RunArgs,
}

pub(super) fn mutate(app: &App, args: &MutateArgs) -> Result<u8, String> {
    let draft = Draft::read(app, args.run.settings(app))?;
    if draft.targets.len() != 1 {
        return Err("`mutate` works on exactly one target; name it with --target".to_owned());
    }
    match &args.run.agent {
        Some(agent) => instructions::mutate(&draft, args, agent),
        None => faults::mutate(draft, &args.run),
    }
}

/// Runs the specs as they are, and shows those that do not pass even so.
async fn begin(draft: &Draft<'_>, runtime: Handle, stopper: Stopper) -> Result<Experiment, String> {
    let prepared = start::prepare(draft, runtime, stopper).await?;
    let show = |result: &SpecResult| {
        console::print(&console::render_spec(result, &prepared.info, &|id, target| rerun::command(draft, id, target)));
    };
    Experiment::begin(&prepared.runner, &prepared.plan, show).await
}

/// `variation` must be printable already.
fn line(trial: &Trial, variation: &str) -> String {
    let style = match trial.detection() {
        Detection::Caught => GOOD,
        Detection::Survived => BAD,
        Detection::Unclear => UNSURE,
    };
    let notes: Vec<_> = [("by", &trial.caught_by), ("errors in", &trial.errors)]
        .into_iter()
        .filter(|(_, specs)| !specs.is_empty())
        .map(|(lead, specs)| format!("{lead} {}", listed(specs, ", ", "")))
        .collect();
    let notes = if notes.is_empty() { String::new() } else { format!("  {}", paint(QUIET, notes.join("; "))) };
    format!("{} {variation}{notes}\n", paint(style, format!("{:8}", trial.detection().word())))
}
