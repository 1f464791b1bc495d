//! What changed since an earlier JSON report.

use std::collections::HashMap;
use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::title;
use crate::base::text::count;
use crate::data::budget::{Spend, dollars};
use crate::data::config::Mode;
use crate::data::results::{REPORT_FORMAT, RunResult, SpecResult, Status};
use crate::os::stored;

/// A smaller rise is noise: temporary paths and ids alone move a count of tokens.
const NOTABLE_RISE: f64 = 1.05;

/// The part of a report that a comparison needs.
#[derive(Deserialize)]
pub(crate) struct Baseline {
    mode: Option<Mode>,
    model: Option<Named>,
    specs: Vec<Earlier>,
}

#[derive(Deserialize)]
struct Named {
    name: String,
}

#[derive(Deserialize)]
struct Earlier {
    id: String,
    #[serde(default)]
    target: String,
    status: Status,
    spend: Option<Spend>,
    #[serde(default)]
    attempts: Vec<IgnoredAny>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Shift {
    NewlyFails,
    NoLongerRuns,
    CostsMore,
    NewlyPasses,
}

pub(crate) struct Change {
    pub(crate) shift: Shift,
    /// The spec's position in the run.
    #[cfg_attr(not(feature = "html"), expect(dead_code))]
    pub(crate) index: usize,
    pub(crate) title: String,
    pub(crate) detail: String,
}

/// The changes, the worst first, and what to bear in mind when reading them.
pub(crate) struct Comparison {
    pub(crate) changes: Vec<Change>,
    pub(crate) notes: Vec<String>,
}

impl Shift {
    pub(crate) fn words(self) -> &'static str {
        match self {
            Self::NewlyFails => "newly fails",
            Self::NoLongerRuns => "no longer runs",
            Self::CostsMore => "costs more",
            Self::NewlyPasses => "newly passes",
        }
    }
}

impl Baseline {
    pub(crate) fn read(path: &Path) -> Result<Self, String> {
        stored::read(path, "report from --json", REPORT_FORMAT)
            .map_err(|problem| format!("cannot read the baseline {problem}"))
    }

    pub(crate) fn compare(&self, run: &RunResult) -> Comparison {
        // With one target on each side, they are compared whatever their names.
        let only_target =
            self.specs.first().map(|first| first.target.as_str()).filter(|target| {
                run.info.targets.len() == 1 && self.specs.iter().all(|earlier| earlier.target == *target)
            });
        let mut unmatched: HashMap<_, _> =
            self.specs.iter().map(|earlier| ((earlier.id.as_str(), earlier.target.as_str()), earlier)).collect();
        let mut changes = Vec::new();
        let mut new = 0;
        for (index, result) in run.specs.iter().enumerate() {
            let earlier = unmatched.remove(&(result.id.as_str(), only_target.unwrap_or(&result.target)));
            new += usize::from(earlier.is_none());
            let shifts = [in_status(earlier, result), earlier.and_then(|earlier| in_cost(earlier, result))];
            let change = |(shift, detail)| Change { shift, index, title: title(result, &run.info), detail };
            changes.extend(shifts.into_iter().flatten().map(change));
        }
        changes.sort_by_key(|change| change.shift);
        let other_target = only_target.filter(|target| !target.is_empty() && *target != run.info.targets[0].name);
        let other_model =
            self.model.as_ref().filter(|model| run.info.model.as_ref().is_none_or(|own| own.name != model.name));
        let notes = [
            other_target.map(|target| format!("the baseline ran on the target {target}")),
            self.mode.filter(|mode| *mode != run.info.mode).map(|mode| format!("the baseline ran in {mode} mode")),
            other_model.map(|model| format!("the baseline ran with the model {}", model.name)),
            (new > 0).then(|| format!("this run has {} that the baseline lacks", count(new, "spec"))),
            (!unmatched.is_empty())
                .then(|| format!("the baseline has {} that this run lacks", count(unmatched.len(), "spec"))),
        ];
        Comparison { changes, notes: notes.into_iter().flatten().collect() }
    }
}

fn in_status(earlier: Option<&Earlier>, now: &SpecResult) -> Option<(Shift, String)> {
    let before = earlier.map(|earlier| earlier.status);
    let shift = match (before, now.status()) {
        (before, now) if now.is_bad() && !before.is_some_and(Status::is_bad) => Shift::NewlyFails,
        (Some(before), Status::Passed) if before != Status::Passed => Shift::NewlyPasses,
        (Some(before), Status::Skipped) if before != Status::Skipped => Shift::NoLongerRuns,
        _ => return None,
    };
    let word = if now.not_run { "not run" } else { now.status().word() };
    Some((shift, format!("{} → {word}", before.map_or("new", Status::word))))
}

/// Compares one attempt with one attempt. A spec that stopped early in the baseline has no cost to go by.
fn in_cost(earlier: &Earlier, now: &SpecResult) -> Option<(Shift, String)> {
    let before = earlier.spend.filter(|_| earlier.status == Status::Passed || earlier.status == now.status())?;
    let attempts = [earlier.attempts.len(), now.attempts.len()].map(|attempts| attempts.max(1) as f64);
    let rise = |amounts: Option<(f64, f64)>| {
        amounts.map(|(old, new)| (old / attempts[0], new / attempts[1])).filter(|(old, new)| *new > old * NOTABLE_RISE)
    };
    let spend = now.outcome.spend;
    let cost = rise(before.cost.zip(spend.cost)).map(|(old, new)| format!("{} → {}", dollars(old), dollars(new)));
    let tokens = rise(before.tokens.zip(spend.tokens).map(|(old, new)| (old as f64, new as f64)));
    let rises: Vec<_> =
        cost.into_iter().chain(tokens.map(|(old, new)| format!("{old:.0} → {new:.0} tokens"))).collect();
    let each = if attempts == [1.0, 1.0] { "" } else { " per attempt" };
    (!rises.is_empty()).then(|| (Shift::CostsMore, rises.join(", ") + each))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::json;
    use super::super::samples::{run, spec};
    use super::*;

    fn parse(json: &[u8]) -> Option<Baseline> {
        stored::parse(std::str::from_utf8(json).unwrap(), "report", REPORT_FORMAT).ok()
    }

    fn changes(before: SpecResult, now: SpecResult) -> Vec<String> {
        let comparison = parse(&json::render(&run(vec![before]))).unwrap().compare(&run(vec![now]));
        comparison.changes.iter().map(|change| format!("{}: {}", change.shift.words(), change.detail)).collect()
    }

    #[test]
    fn each_move_between_statuses_is_named() {
        use Status::{Error, Failed, Passed, Skipped};
        let between = |before, now| changes(spec("a", before), spec("a", now)).join("");
        assert_eq!(between(Passed, Error), "newly fails: passed → error");
        assert_eq!(between(Failed, Passed), "newly passes: failed → passed");
        assert_eq!(between(Failed, Skipped), "no longer runs: failed → skipped");
        assert_eq!([between(Passed, Passed), between(Failed, Error), between(Skipped, Skipped)], ["", "", ""]);
        assert_eq!(changes(spec("a", Passed), spec("b", Failed)), ["newly fails: new → failed"]);
    }

    #[test]
    fn cost_is_compared_per_attempt_and_never_with_an_unknown() {
        let costing = |tokens, cost, attempts| {
            let mut result = spec("a", Status::Passed);
            result.attempts = vec![result.outcome.clone(); attempts];
            result.outcome.spend = Spend { tokens: Some(tokens), cost, fee: 0.0 };
            result
        };
        let against = |now| changes(costing(100, Some(1.0), 0), now).join("");
        assert_eq!(against(costing(200, Some(2.0), 0)), "costs more: $1.0000 → $2.0000, 100 → 200 tokens");
        assert_eq!(against(costing(600, None, 3)), "costs more: 100 → 200 tokens per attempt");
        assert_eq!([against(costing(300, Some(3.0), 3)), against(costing(104, Some(0.5), 0))], ["", ""]);
        assert!(changes(costing(100, None, 0), costing(100, Some(9.0), 0)).is_empty());
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn a_report_that_was_cut_short_is_refused(cut in 2..300_usize) {
            let whole = json::render(&run(vec![spec("a", Status::Passed)]));
            prop_assert!(parse(&whole[..whole.len().saturating_sub(cut)]).is_none());
        }
    }
}
