//! Results for the reports' tests.

use proptest::prelude::*;

use crate::base::failure::Failure;
use crate::base::place::Place;
use crate::data::results::{
    Attempt, CheckResult, Judgement, Line, RequestRecord, RunInfo, RunRecord, RunResult, SpecResult, Status,
    StepResult, TargetInfo,
};

pub(super) fn spec(id: &str, status: Status) -> SpecResult {
    let problem = (status != Status::Passed).then(|| Failure::failed("it went wrong"));
    let outcome = Attempt { status, problem, ..Attempt::default() };
    SpecResult { id: id.into(), group: "g".into(), level: 2, target: "t".into(), outcome, ..SpecResult::default() }
}

pub(super) fn run(specs: Vec<SpecResult>) -> RunResult {
    let targets = specs.iter().take(1).map(|spec| TargetInfo { name: spec.target.clone(), ..TargetInfo::default() });
    let info = RunInfo { targets: targets.collect(), ..RunInfo::default() };
    RunResult {
        format: 1,
        info,
        exit_code: crate::data::results::exit_code(&specs, None),
        specs,
        ..RunResult::default()
    }
}

/// A failed run with this text wherever a user, an agent or a judge has a say.
pub(super) fn filled_with(text: &str) -> RunResult {
    let own = || text.to_owned();
    let place = Place { file: own().into(), line: 1, column: 1 };
    let entries = vec![Line { kind: own(), text: own() }];
    let request =
        RequestRecord { agent: own(), sent: entries.clone(), answered: entries.clone(), ..Default::default() };
    let record = RunRecord {
        agent: own(),
        prompt: own(),
        reply: own(),
        events: entries,
        requests: vec![request.clone(), RequestRecord { conversation: 1, ..request }],
        files_changed: vec![own()],
        ..RunRecord::default()
    };
    let check = CheckResult {
        name: own(),
        status: Status::Failed,
        place: place.clone(),
        problem: Some(Failure::failed(text).with(text, text)),
        judgement: Some(Box::new(Judgement { reason: own(), scores: [(own(), 1)].into(), ..Judgement::default() })),
        ..CheckResult::default()
    };
    let run_record = Some(Box::new(record));
    let step =
        StepResult { name: own(), status: Status::Failed, checks: vec![check], run: run_record, ..Default::default() };
    let attempt = Attempt {
        status: Status::Failed,
        steps: vec![step],
        warnings: vec![own()],
        kept: Some(text.into()),
        ..Attempt::default()
    };
    run(vec![SpecResult {
        id: own(),
        group: own(),
        target: own(),
        description: own(),
        place,
        attempts: vec![attempt.clone(), attempt.clone()],
        outcome: attempt,
        rerun: Some(own()),
        ..SpecResult::default()
    }])
}

/// Text that is rich in what means something to XML, HTML, Markdown, a terminal or a workflow.
pub(super) fn awkward_text() -> impl Strategy<Value = String> {
    let known =
        ["<b>", "</pre>", "]]>", "&#0;", "\"", "'", "```", "|", "\n", "\r", "\n::error::", "\x1b[2J", "\0", "\u{ffff}"];
    let piece = prop_oneof![
        proptest::sample::select(known.to_vec()).prop_map(str::to_owned),
        any::<char>().prop_map(String::from)
    ];
    proptest::collection::vec(piece, 0..8).prop_map(|pieces| pieces.concat())
}
