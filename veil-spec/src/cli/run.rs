//! The main command: run the plan, and report.

use std::time::Instant;

use super::args::RunArgs;
use super::ci::{Workflow, is_under_nextest};
use super::prepare::{Prepared, Request};
use super::reports::{ReportArgs, Reports};
use super::{App, TROUBLE, engine, failed, list};
use crate::data::results::{REPORT_FORMAT, RunResult, SpecResult, exit_code};
use crate::report::console::{self, Console};

pub(super) fn run(app: &App, args: &RunArgs, report_args: &ReportArgs) -> Result<u8, String> {
    let mut request = Request::read(app, args)?;
    if report_args.rerun_failed {
        failed::select(&mut request)?;
    }
    if args.list {
        return list::list(request);
    }
    if request.specs.is_empty() && is_under_nextest() {
        return Err(format!("nextest asked for `{}`, and there is no such spec", args.filters.join(" ")));
    }
    // Only under `cargo test`, whose filters and `--ignored` are meant for every test binary at once.
    if request.specs.is_empty() || (args.harness.ignored && app.build.is_test && !args.harness.exact) {
        console::print("running 0 specs\n");
        return Ok(0);
    }
    let reports = Reports::prepare(args, report_args, &request.specs)?;
    if let [only] = request.targets.as_mut_slice() {
        only.shows_version = reports.has_files();
    }
    engine::drive(async |runtime, stopper| {
        let began = Instant::now();
        let workflow = Workflow::detect();
        let Prepared { runner, plan, mut info } = match request.prepare(runtime, stopper).await {
            Ok(prepared) => prepared,
            Err(problem) => {
                let Some(workflow) = workflow else { return Err(problem) };
                console::complain(&problem);
                workflow.refused(&problem);
                return Ok(TROUBLE);
            }
        };
        if reports.has_files() {
            info.git_revision = git_revision();
        }
        let rerun = |id: &str, target: &str| request.rerun_command(id, target);
        let console = Console::start(&info, plan.len(), &rerun, args.quiet);
        let mut specs = super::cases::run_plan(&args.cases, &runner, &plan, &|event| console.show(event)).await;
        let needs_a_look = |result: &SpecResult| {
            result.status().is_bad() || result.flaky || result.attempts.iter().any(|attempt| attempt.status.is_bad())
        };
        for result in specs.iter_mut().filter(|result| needs_a_look(result)) {
            result.rerun = Some(rerun(&result.id, &result.target));
        }
        let stopped = runner.stopper.reason();
        let run = RunResult {
            format: REPORT_FORMAT,
            info: info.clone(),
            duration_ms: began.elapsed().as_millis() as u64,
            spend: runner.setup.meter.spent(),
            exit_code: exit_code(&specs, stopped.as_ref()),
            stopped,
            specs,
        };
        let comparison = reports.baseline.as_ref().map(|baseline| baseline.compare(&run));
        // Before the console's last lines, which a stuck reader of the pipe could hold up.
        let unwritten = reports.write(&run, comparison.as_ref());
        // nextest's processes would race for the file, and it has a rerun of its own.
        let unnoted = (!is_under_nextest()).then(|| failed::note(&request, report_args.rerun_failed, &run.specs).err());
        console.finish(&run);
        comparison.iter().for_each(|comparison| console::print(&console::render_changes(comparison)));
        unwritten.iter().chain(&unnoted.flatten()).for_each(|problem| console::complain(problem));
        if let Some(workflow) = workflow {
            workflow.finish(&run, comparison.as_ref());
        }
        Ok(if run.exit_code == 0 && !unwritten.is_empty() { TROUBLE } else { run.exit_code })
    })
}

fn git_revision() -> Option<String> {
    let output = std::process::Command::new("git")
        .args(["rev-parse", "HEAD"])
        .stdin(std::process::Stdio::null())
        .output()
        .ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
