use Status::{Error, Failed, Passed, Skipped};

use super::*;
use crate::data::results::CheckResult;

/// What became of one step.
enum Fate {
    /// It ended so, with one check of this status and level.
    Ended(Status, Status, u8),
    NeverEnded,
    NeverAwaited,
}

const GOOD: Fate = Fate::Ended(Passed, Passed, 3);

fn ledger(fates: &[Fate]) -> Ledger {
    let mut ledger = Ledger::default();
    let reason = |status| (status == Skipped).then(|| Failure::skipped("no tap"));
    for fate in fates {
        let built = Some(ledger.build(Place::default()));
        let pending = StepResult { status: Status::NotReached, ..StepResult::default() };
        match *fate {
            Fate::NeverAwaited => {}
            Fate::NeverEnded => drop(ledger.start(built, pending)),
            Fate::Ended(status, of_check, level) => {
                let check = CheckResult { status: of_check, level, problem: reason(of_check), ..Default::default() };
                let result = StepResult { status, checks: vec![check], problem: reason(status), ..Default::default() };
                let started = ledger.start(built, pending);
                ledger.update(started, result, true);
            }
        }
    }
    ledger
}

fn words(attempt: &Attempt) -> String {
    let of_steps = attempt.steps.iter().filter_map(|step| step.problem.as_ref());
    attempt.problem.iter().chain(of_steps).map(Failure::to_string).collect()
}

#[test]
fn the_verdict_on_a_level_3_spec() {
    let ok = || End::Returned(Ok(()));
    let returns = |failure| End::Returned(Err(failure));
    let rows: [(&[Fate], End, Status, &str); 15] = [
        (&[GOOD], ok(), Passed, ""),
        (&[], ok(), Failed, "checks nothing"),
        (&[Fate::Ended(Passed, Passed, 0)], ok(), Failed, "checks nothing"),
        (&[Fate::Ended(Passed, Passed, 2)], ok(), Failed, "its deepest check is level 2"),
        (&[Fate::Ended(Passed, Skipped, 3)], ok(), Skipped, "every check was skipped"),
        (&[Fate::Ended(Passed, Skipped, 3), Fate::Ended(Passed, Passed, 2)], ok(), Passed, ""),
        (&[GOOD, Fate::Ended(Skipped, Skipped, 3)], ok(), Skipped, "no tap"),
        (&[Fate::Ended(Failed, Failed, 3), GOOD], ok(), Failed, "went on after this step"),
        (&[Fate::Ended(Error, Error, 3), GOOD], ok(), Error, "went on after this step"),
        (&[Fate::Ended(Error, Error, 3), Fate::Ended(Failed, Failed, 3)], returns(Failure::error("")), Failed, ""),
        (&[GOOD], returns(Failure::error("no database")), Error, "no database"),
        (&[GOOD, Fate::NeverAwaited], ok(), Failed, "built and never run"),
        (&[GOOD, Fate::NeverEnded], ok(), Failed, "ended before this step did"),
        (&[GOOD, Fate::NeverEnded], End::Stopped(Failure::failed("timed out")), Failed, "timed out"),
        (&[GOOD], End::Stopped(Failure::error("interrupted")), Error, "interrupted"),
    ];
    for (row, (fates, end, status, cause)) in rows.into_iter().enumerate() {
        let attempt = ledger(fates).verdict(3, end, None);
        assert_eq!(attempt.status, status, "row {row}");
        assert!(words(&attempt).contains(cause), "row {row}: {}", words(&attempt));
    }
}

#[test]
fn a_panic_or_a_loose_end_fails_a_spec_whose_steps_all_passed() {
    let mut panicked = ledger(&[GOOD]);
    panicked.note_panic(Failure::failed("it panicked"), None);
    let loose_end = Some((Failure::failed("a turn was never used"), None));
    let attempts = [
        panicked.verdict(3, End::Returned(Ok(())), None),
        ledger(&[GOOD]).verdict(3, End::Returned(Ok(())), loose_end),
    ];
    let seen = attempts.map(|attempt| (attempt.status, words(&attempt)));
    assert_eq!(seen, [(Failed, "it panicked".to_owned()), (Failed, "a turn was never used".to_owned())]);
}
