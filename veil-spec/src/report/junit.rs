//! JUnit XML. A case is a failure or an error there exactly when it makes the exit code one.

use std::time::Duration;

use quick_junit::{NonSuccessKind, Property, Report, TestCase, TestCaseStatus, TestRerun, TestSuite};

use super::{attempt_gist, console, gist, source, title};
use crate::base::text::printable;
use crate::data::results::{Attempt, REPORT_FORMAT, RunInfo, RunResult, SpecResult, Status};

pub(crate) fn render(run: &RunResult) -> Result<Vec<u8>, String> {
    let mut report = Report::new("veil-spec");
    report.timestamp = run.info.started.parse().ok();
    report.set_time(Duration::from_millis(run.duration_ms));
    let groups = run.specs.chunk_by(|a, b| a.group == b.group && a.target == b.target);
    report.add_test_suites(groups.map(|group| suite(group, &run.info)));
    // Without this, a run that was cut short or ran nothing would read as green.
    if run.exit_code != 0 && report.failures + report.errors == 0 {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
        let why = run
            .stopped
            .as_ref()
            .map_or_else(|| run.lack_of_passes().unwrap_or_default().to_owned(), ToString::to_string);
        status.set_message(&*printable(&why));
        let mut suite = TestSuite::new("veil-spec");
        suite.add_test_case(TestCase::new("the run", status));
        report.add_test_suite(suite);
    }
    report.to_string().map(String::into_bytes).map_err(|error| error.to_string())
}

fn suite(group: &[SpecResult], info: &RunInfo) -> TestSuite {
    let mut suite = TestSuite::new(&*printable(&group[0].group));
    suite.set_time(Duration::from_millis(group.iter().map(|result| result.outcome.duration_ms).sum()));
    suite.add_properties(properties([
        ("format", Some(REPORT_FORMAT.to_string())),
        ("target", Some(group[0].target.clone())),
        ("mode", Some(info.mode.to_string())),
        ("model", info.model.as_ref().map(|model| model.name.clone())),
        ("git_revision", info.git_revision.clone()),
    ]));
    suite.add_properties(info.warnings.iter().map(|warning| Property::new("warning", &*printable(warning))));
    suite.add_test_cases(group.iter().map(|result| case(result, info)));
    suite
}

fn case(result: &SpecResult, info: &RunInfo) -> TestCase {
    let outcome = &result.outcome;
    let mut case = TestCase::new(title(result, info), status(result, info));
    case.set_classname(&*printable(&result.group)).set_time(Duration::from_millis(outcome.duration_ms));
    let file = source::in_repository(&result.place, result.source_folder, None);
    case.extra.insert("file".into(), (*printable(&file)).into());
    case.extra.insert("line".into(), result.place.line.to_string().into());
    let passes = result.attempts.iter().filter(|attempt| attempt.status == Status::Passed).count();
    case.add_properties(properties([
        ("level", Some(result.level.to_string())),
        ("level_reached", Some(outcome.level_reached.to_string())),
        ("passes", (!result.attempts.is_empty()).then(|| format!("{passes} of {}", result.attempts.len()))),
        ("tokens", outcome.spend.tokens.map(|tokens| tokens.to_string())),
        ("cost", outcome.spend.cost.map(|cost| cost.to_string())),
    ]));
    case.add_properties(outcome.warnings.iter().map(|warning| Property::new("warning", &*printable(warning))));
    case
}

fn status(result: &SpecResult, info: &RunInfo) -> TestCaseStatus {
    let (mut status, excuse) = match (result.counts_as(), &result.known_failure) {
        (Some(Status::Passed), _) => (TestCaseStatus::success(), String::new()),
        (Some(status), _) => (TestCaseStatus::non_success(kind(status)), String::new()),
        (None, _) if !result.status().is_bad() => (TestCaseStatus::skipped(), String::new()),
        (None, Some(reason)) => (TestCaseStatus::skipped(), format!("known failure ({}): ", printable(reason))),
        (None, None) => (TestCaseStatus::skipped(), "non-blocking, and not passed: ".to_owned()),
    };
    status.set_message(excuse + &gist(result)).set_description(console::plain(result, info));
    // The first attempt that ended as the spec did is the case itself.
    let own = result.attempts.iter().position(|attempt| attempt.status == result.status());
    let others =
        result.attempts.iter().enumerate().filter(|(index, attempt)| Some(*index) != own && attempt.status.is_bad());
    status.add_reruns(others.map(|(_, attempt)| rerun(result, attempt, info)));
    status
}

fn rerun(result: &SpecResult, attempt: &Attempt, info: &RunInfo) -> TestRerun {
    let alone = SpecResult { outcome: attempt.clone(), attempts: Vec::new(), flaky: false, ..result.clone() };
    let mut rerun = TestRerun::new(kind(attempt.status));
    rerun.set_time(Duration::from_millis(attempt.duration_ms)).set_message(attempt_gist(attempt));
    rerun.set_description(console::plain(&alone, info));
    rerun
}

fn kind(status: Status) -> NonSuccessKind {
    if status == Status::Failed { NonSuccessKind::Failure } else { NonSuccessKind::Error }
}

fn properties<const N: usize>(known: [(&'static str, Option<String>); N]) -> impl Iterator<Item = Property> {
    known.into_iter().filter_map(|(name, value)| Some(Property::new(name, &*printable(&value?))))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::samples::{awkward_text, filled_with, run, spec};
    use super::*;

    /// The elements that state the outcome of each case.
    fn outcomes(run: &RunResult) -> Vec<String> {
        let xml = String::from_utf8(render(run).unwrap()).unwrap();
        let document = roxmltree::Document::parse(&xml).unwrap();
        let of_case = |case: roxmltree::Node<'_, '_>| {
            let names = case.children().filter(roxmltree::Node::is_element).map(|child| child.tag_name().name());
            names.filter(|name| *name != "properties").collect::<Vec<_>>().join(" ")
        };
        document.descendants().filter(|node| node.has_tag_name("testcase")).map(of_case).collect()
    }

    #[test]
    fn a_case_is_red_exactly_when_it_bears_on_the_exit_code() {
        let known = |status| SpecResult { known_failure: Some("a bug".into()), ..spec("k", status) };
        let plain = [Status::Passed, Status::Failed, Status::Error, Status::Skipped].map(|status| spec("s", status));
        let excused = [known(Status::Failed), SpecResult { non_blocking: true, ..spec("n", Status::Error) }];
        let specs = plain.into_iter().chain(excused).chain([known(Status::Passed)]).collect();
        assert_eq!(outcomes(&run(specs)), ["", "failure", "error", "skipped", "skipped", "skipped", "failure"]);
    }

    #[test]
    fn other_attempts_are_reruns() {
        let attempts =
            [Status::Failed, Status::Error, Status::Passed, Status::Failed].map(|status| spec("", status).outcome);
        let repeated = |status| SpecResult { attempts: attempts.to_vec(), ..spec("s", status) };
        assert_eq!(
            outcomes(&run(vec![repeated(Status::Passed), repeated(Status::Failed)])),
            ["flakyFailure flakyError flakyFailure", "failure rerunError rerunFailure"]
        );
    }

    #[test]
    fn a_run_in_which_nothing_ran_is_not_green() {
        assert_eq!(outcomes(&run(vec![spec("s", Status::Skipped)])), ["skipped", "error"]);
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn it_always_parses(text in awkward_text()) {
            prop_assert_eq!(outcomes(&filled_with(&text)), ["failure rerunFailure"]);
        }
    }
}
