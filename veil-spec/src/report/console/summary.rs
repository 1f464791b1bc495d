//! The lines that open and close a run.

use super::{BAD, GOOD, QUIET, UNSURE, paint, seconds, spec};
use crate::base::text::{count, printable};
use crate::data::results::{RunInfo, RunResult, SpecResult, Status};
use crate::report::skipped_checks;

pub(in crate::report) fn opening(info: &RunInfo, specs: usize) -> String {
    let targets = info.targets.iter().map(|target| {
        let fault = target.fault.as_ref().map(|fault| format!(" with the fault {fault}")).unwrap_or_default();
        format!("{}{fault}{}", target.name, if target.tapped { "" } else { " with its own model" })
    });
    let mut parts = vec![format!(
        "running {} on {}",
        count(specs / info.targets.len().max(1), "spec"),
        targets.collect::<Vec<_>>().join(" and ")
    )];
    parts.extend(info.targets.iter().any(|target| target.tapped).then(|| info.mode.to_string()));
    parts.extend(
        [("model", &info.model), ("judge", &info.judge)]
            .into_iter()
            .filter_map(|(role, model)| Some(format!("{role} {}", model.as_ref()?.name))),
    );
    format!("{}\n", printable(&parts.join(", ")))
}

pub(super) fn closing(run: &RunResult) -> String {
    let mut text = String::from("\n");
    if run.info.targets.len() > 1 {
        text += &table(run);
    }
    // On a long run the failures have scrolled away.
    for result in run.specs.iter().filter(|result| run.specs.len() > 10 && result.blocks()).take(50) {
        let (style, label) = spec::label(result);
        let target = if run.info.targets.len() > 1 { format!("  target {}", result.target) } else { String::new() };
        text += &format!("  {} {}\n", paint(style, label.to_lowercase()), printable(&format!("{}{target}", result.id)));
    }
    if let Some(reason) = &run.stopped {
        text += &format!("{} {}\n", paint(BAD, "stopped:"), printable(&reason.to_string()));
        let not_run = crate::witness::check::listed(
            run.specs.iter().filter(|result| result.not_run).map(|result| &result.id),
            ", ",
            "nothing",
        );
        text += &format!("{} {}\n", paint(UNSURE, "not run:"), printable(&not_run));
    }
    let spend = if run.info.calls_a_real_model() { format!("; {}", run.spend) } else { String::new() };
    text += &format!(
        "{} {}\n",
        paint(if run.exit_code == 0 { GOOD } else { BAD }, counts(&run.specs)),
        paint(QUIET, format!("in {}{spend}", seconds(run.duration_ms)))
    );
    text.extend(run.lack_of_passes().map(|why| format!("{why}\n")));
    text
}

pub(in crate::report) fn counts(specs: &[SpecResult]) -> String {
    let tally = |wanted: &dyn Fn(&SpecResult) -> bool| specs.iter().filter(|result| wanted(result)).count();
    let labelled = |label: &str| {
        tally(&|result| {
            spec::label(result).1 == label
                && !result.not_run
                && (!result.non_blocking || !result.status().is_bad() || label == "KNOWN")
        })
    };
    let skipped_checks = skipped_checks(specs);
    let others = [
        (tally(&|result| result.flaky && result.status() == Status::Passed), "flaky and passed".to_owned()),
        (tally(&|result| result.flaky && result.counts_as() == Some(Status::Failed)), "flaky and failed".to_owned()),
        (labelled("ERROR"), "in error".to_owned()),
        (labelled("KNOWN"), "failed as known".to_owned()),
        (labelled("FIXED"), "known to fail but passed".to_owned()),
        (
            tally(&|result| result.non_blocking && result.status().is_bad() && spec::label(result).1 != "KNOWN"),
            "non-blocking and not passed".to_owned(),
        ),
        (labelled("SKIP"), "skipped".to_owned()),
        (tally(&|result| result.not_run), "not run".to_owned()),
        (tally(&|result| !result.outcome.warnings.is_empty()), "with a warning".to_owned()),
        (skipped_checks, format!("check{} skipped", if skipped_checks == 1 { "" } else { "s" })),
    ];
    let others =
        others.into_iter().filter(|(number, _)| *number > 0).map(|(number, what)| format!(", {number} {what}"));
    format!("{} passed, {} failed{}", labelled("PASS"), labelled("FAIL"), others.collect::<String>())
}

/// Specs down the side, and targets across the top.
fn table(run: &RunResult) -> String {
    let rows = run.specs.len() / run.info.targets.len();
    let side = run.specs.iter().map(|result| printable(&result.id).chars().count()).max().unwrap_or(0);
    let width = |target: &str| target.chars().count().max(5);
    let mut text = " ".repeat(side);
    for target in &run.info.targets {
        text += &format!("  {:1$}", printable(&target.name), width(&target.name));
    }
    for row in 0..rows {
        text.truncate(text.trim_end().len());
        text += &format!("\n{:side$}", printable(&run.specs[row].id));
        for result in run.specs.iter().skip(row).step_by(rows) {
            let (style, label) = spec::label(result);
            text +=
                &format!("  {}{}", paint(style, label.to_lowercase()), " ".repeat(width(&result.target) - label.len()));
        }
    }
    text = format!("{}\n\n", text.trim_end());
    for (target, results) in run.info.targets.iter().zip(run.specs.chunks(rows.max(1))) {
        let version = target.version.as_ref().map(|version| format!(" ({version})")).unwrap_or_default();
        text += &format!("{}\n", printable(&format!("{}{version}: {}", target.name, counts(results))));
    }
    text + "\n"
}
