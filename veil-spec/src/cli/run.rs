//! The main command: run the plan, and report.

use std::time::Instant;

use super::args::RunArgs;
use super::ci::{Workflow, is_under_nextest};
use super::reports::{ReportArgs, Reports};
use super::{list, rerun, start};
use crate::data::results::{REPORT_FORMAT, RunResult, SpecResult, TROUBLE};
use crate::report::console::{self, Console};
use crate::run::app::App;
use crate::run::draft::Draft;
use crate::run::{failed_list, prepare, runtimes};

pub(super) fn run(app: &App, args: &RunArgs, report_args: &ReportArgs) -> Result<u8, String> {
    let mut draft = Draft::read(app, args.settings(app))?;
    if report_args.rerun_failed {
        failed_list::select(&mut draft)?;
    }
    if args.list {
        return list::list(draft, &args.harness);
    }
    if draft.specs.is_empty() && is_under_nextest() {
        return Err(format!("nextest asked for `{}`, and there is no such spec", args.filters.join(" ")));
    }
    let has_ignored = draft.specs.iter().any(|spec| spec.ignored.is_some());
    if args.harness.ignored && !args.harness.exact && (app.build.is_test || has_ignored) {
        draft.specs.retain(|spec| spec.ignored.is_some());
    }
    // Only under `cargo test`, whose filters and `--ignored` are meant for every test binary at once.
    if draft.specs.is_empty() {
        console::print("running 0 specs\n");
        return Ok(0);
    }
    let reports = Reports::prepare(args, report_args, &draft)?;
    if let [only] = draft.targets.as_mut_slice() {
        only.shows_version = reports.has_files();
    }
    runtimes::drive(async |runtime, stopper| {
        let began = Instant::now();
        let workflow = Workflow::detect();
        let mut prepared = match start::prepare(&draft, runtime, stopper).await {
            Ok(prepared) => prepared,
            Err(problem) => {
                let Some(workflow) = workflow else { return Err(problem) };
                console::complain(&problem);
                workflow.refused(&problem);
                return Ok(TROUBLE);
            }
        };
        if reports.has_files() {
            prepared.info.git_revision = prepare::git_revision();
        }
        let rerun = |id: &str, target: &str| rerun::command(&draft, id, target);
        let console = Console::start(&prepared.info, prepared.plan.len(), &rerun, args.quiet);
        let mut specs = prepared.run(&|event| console.show(event)).await;
        let needs_a_look = |result: &SpecResult| {
            result.status().is_bad() || result.flaky || result.attempts.iter().any(|attempt| attempt.status.is_bad())
        };
        for result in specs.iter_mut().filter(|result| needs_a_look(result)) {
            result.rerun = Some(rerun(&result.id, &result.target));
        }
        let stopped = prepared.runner.stopper.reason();
        let run = RunResult {
            format: REPORT_FORMAT,
            info: prepared.info.clone(),
            duration_ms: began.elapsed().as_millis() as u64,
            spend: prepared.runner.setup.meter.spent(),
            exit_code: prepared.exit_code(&specs),
            stopped,
            specs,
        };
        let comparison = reports.baseline.as_ref().map(|baseline| baseline.compare(&run));
        // Before the console's last lines, which a stuck reader of the pipe could hold up.
        let unwritten = reports.write(&run, comparison.as_ref());
        // nextest's processes would race for the file, and it has a rerun of its own.
        let unnoted =
            (!is_under_nextest()).then(|| failed_list::note(&draft, report_args.rerun_failed, &run.specs).err());
        console.finish(&run);
        comparison.iter().for_each(|comparison| console::print(&console::render_changes(comparison)));
        unwritten.iter().chain(&unnoted.flatten()).for_each(|problem| console::complain(problem));
        if let Some(workflow) = workflow {
            workflow.finish(&run, comparison.as_ref());
        }
        let code = if run.exit_code == 0 && !unwritten.is_empty() { TROUBLE } else { run.exit_code };
        // The program is about to end, and freeing thousands of cases and results one by one only delays that.
        std::mem::forget((run, draft.specs.clone()));
        Ok(code)
    })
}
