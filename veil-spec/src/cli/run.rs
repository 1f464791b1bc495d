//! The main command: run the plan, and report.

use std::path::Path;
use std::time::Instant;

use super::args::RunArgs;
use super::prepare::{Prepared, Request};
use super::{App, TROUBLE, engine, list};
use crate::disk;
use crate::outcome::{REPORT_FORMAT, RunResult, exit_code};
use crate::report::console::{self, Console};
use crate::report::json;

/// A report's file, and what makes its content.
type Report<'a> = (&'a Path, fn(&RunResult) -> Vec<u8>);

pub(super) fn run(app: &App, args: &RunArgs) -> Result<u8, String> {
    let request = Request::read(app, args)?;
    if args.list {
        list::list(&request);
        return Ok(0);
    }
    // Only under `cargo test`, whose filters and `--ignored` are meant for every test binary at once.
    if request.specs.is_empty() || (args.harness.ignored && app.build.is_test && !args.harness.exact) {
        console::print("running 0 specs\n");
        return Ok(0);
    }
    let reports: Vec<Report<'_>> = args.json.as_deref().map(|path| (path, json::render as _)).into_iter().collect();
    for (path, _) in &reports {
        disk::check_writable(path).map_err(|cause| cannot_write(path, &cause))?;
    }
    engine::drive(async |runtime, stopper| {
        let began = Instant::now();
        let Prepared { runner, plan, mut info } = request.prepare(runtime, stopper).await?;
        if !reports.is_empty() {
            info.git_revision = git_revision();
        }
        let rerun = |id: &str, target: &str| request.rerun_command(id, target);
        let console = Console::start(&info, plan.len(), &rerun, args.quiet);
        let mut specs = runner.run(&plan, &|event| console.show(event)).await;
        for result in specs.iter_mut().filter(|result| result.status().is_bad() || result.flaky) {
            result.rerun = Some(rerun(&result.id, &result.target));
        }
        let stopped = runner.stopper.reason();
        let run = RunResult {
            format: REPORT_FORMAT,
            info: info.clone(),
            duration_ms: began.elapsed().as_millis() as u64,
            spend: runner.surroundings.meter.spent(),
            exit_code: exit_code(&specs, stopped.as_ref()),
            stopped,
            specs,
        };
        // Before the console's last lines, which a stuck reader of the pipe could hold up.
        let unwritten: Vec<_> = reports
            .iter()
            .filter_map(|(path, render)| Some(cannot_write(path, &disk::replace(path, &render(&run)).err()?)))
            .collect();
        console.finish(&run);
        unwritten.iter().for_each(|problem| console::complain(problem));
        Ok(if run.exit_code == 0 && !unwritten.is_empty() { TROUBLE } else { run.exit_code })
    })
}

fn cannot_write(path: &Path, cause: &std::io::Error) -> String {
    format!("cannot write the report {}: {cause}", path.display())
}

fn git_revision() -> Option<String> {
    let output = std::process::Command::new("git")
        .args(["rev-parse", "HEAD"])
        .stdin(std::process::Stdio::null())
        .output()
        .ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
