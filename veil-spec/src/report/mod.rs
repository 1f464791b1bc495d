//! Turning results into what people and programs read.

pub(crate) mod baseline;
pub(crate) mod console;
pub(crate) mod explored;
pub(crate) mod github;
#[cfg(feature = "html")]
pub(crate) mod html;
pub(crate) mod json;
#[cfg(feature = "junit")]
pub(crate) mod junit;
#[cfg(test)]
mod samples;
mod source;

pub(crate) use self::source::repository_top;
use crate::base::text::{clip, printable};
use crate::data::results::{Attempt, RunInfo, SpecResult, Status};

/// A spec's id, with its target where the run has several.
fn title(result: &SpecResult, info: &RunInfo) -> String {
    let title = if info.targets.len() > 1 { format!("{} on {}", result.id, result.target) } else { result.id.clone() };
    printable(&title).into_owned()
}

/// A spec's level, with the one that it reached where it passed below that.
fn level(result: &SpecResult) -> String {
    let (declared, reached) = (result.level, result.outcome.level_reached);
    let fell_short = result.status() == Status::Passed && reached < declared;
    if fell_short { format!("level {reached} of {declared}") } else { format!("level {declared}") }
}

/// How many checks were skipped in the specs that passed.
fn skipped_checks(specs: &[SpecResult]) -> usize {
    let passed = specs.iter().filter(|result| result.status() == Status::Passed);
    passed.flat_map(|result| result.outcome.checks()).filter(|check| check.status == Status::Skipped).count()
}

/// Why a spec did not simply pass, on one line. It is empty for one that did.
fn gist(result: &SpecResult) -> String {
    match (result.status(), &result.known_failure) {
        (Status::Passed, Some(_)) => "it is listed as a known failure, and passed".to_owned(),
        _ => {
            let warning = || result.outcome.warnings.first().map(|warning| format!("warning: {}", printable(warning)));
            explaining(result).map(attempt_gist).or_else(warning).unwrap_or_default()
        }
    }
}

/// The attempt that shows what went wrong, which for a flaky pass is one of the others.
fn explaining(result: &SpecResult) -> Option<&Attempt> {
    std::iter::once(&result.outcome).chain(&result.attempts).find(|attempt| attempt.status != Status::Passed)
}

fn attempt_gist(attempt: &Attempt) -> String {
    let Some((name, _, problem)) = attempt.first_problem() else { return String::new() };
    let evidence = problem.to_string();
    let parts: Vec<_> =
        [name.as_str()].into_iter().chain(evidence.lines().next()).filter(|part| !part.is_empty()).collect();
    printable(&clip(&parts.join(": "), 400)).into_owned()
}

#[cfg(test)]
mod tests {
    use super::samples::{run, spec};
    use super::*;

    #[test]
    fn every_report_shows_the_warning_of_a_spec_that_passed() {
        let mut passed = spec("g::a", Status::Passed);
        passed.outcome.warnings.push("nobody chose the agent".into());
        let run = run(vec![passed]);
        let reports = [
            console::plain(&run.specs[0], &run.info).into_bytes(),
            github::annotations(&run, None).into_bytes(),
            github::summary(&run, None).into_bytes(),
            json::render(&run),
            #[cfg(feature = "junit")]
            junit::render(&run).unwrap(),
            #[cfg(feature = "html")]
            html::render(&run, None).unwrap(),
        ];
        for report in reports.map(|bytes| String::from_utf8(bytes).unwrap()) {
            assert!(report.contains("nobody chose the agent"), "{report}");
        }
    }
}
