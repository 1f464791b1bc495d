//! The counts at the top of the page.

use std::collections::BTreeMap;
use std::fmt;

use crate::data::results::{SpecResult, Status};

/// How a spec is coloured, counted and filtered.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Tone {
    Failed,
    Error,
    Flaky,
    /// It did not pass, and is a known failure or non-blocking.
    Tolerated,
    Passed,
    Skipped,
}

impl Tone {
    pub(super) fn of(spec: &SpecResult) -> Self {
        match spec.counts_as() {
            Some(Status::Passed) if spec.flaky => Self::Flaky,
            Some(Status::Passed) => Self::Passed,
            Some(Status::Failed) => Self::Failed,
            Some(_) => Self::Error,
            None if spec.status().is_bad() => Self::Tolerated,
            None => Self::Skipped,
        }
    }

    pub(super) fn blocks(self) -> bool {
        self <= Self::Error
    }
}

impl fmt::Display for Tone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Failed => "failed",
            Self::Error => "error",
            Self::Flaky => "flaky",
            Self::Tolerated => "tolerated",
            Self::Passed => "passed",
            Self::Skipped => "skipped",
        })
    }
}

#[derive(Default)]
pub(super) struct Tally(pub(super) BTreeMap<Tone, usize>);

impl Tally {
    pub(super) fn of(specs: &[SpecResult]) -> Self {
        let mut tally = Self::default();
        specs.iter().for_each(|spec| tally.add(spec));
        tally
    }

    fn add(&mut self, spec: &SpecResult) {
        *self.0.entry(Tone::of(spec)).or_default() += 1;
    }

    pub(super) fn count(&self, tone: Tone) -> usize {
        self.0.get(&tone).copied().unwrap_or(0)
    }

    /// Those that passed, over all.
    pub(super) fn score(&self) -> String {
        format!("{}/{}", self.count(Tone::Passed) + self.count(Tone::Flaky), self.0.values().sum::<usize>())
    }

    pub(super) fn in_words(&self) -> String {
        self.0.iter().map(|(tone, count)| format!("{count} {tone}")).collect::<Vec<_>>().join(", ")
    }
}

/// One way to divide the specs, and the tally of each part.
pub(super) struct Facet {
    pub(super) name: &'static str,
    pub(super) parts: BTreeMap<String, Tally>,
}

pub(super) fn facets(specs: &[SpecResult]) -> Vec<Facet> {
    let by = |name, part: fn(&SpecResult) -> String| {
        let mut parts = BTreeMap::<_, Tally>::new();
        specs.iter().for_each(|spec| parts.entry(part(spec)).or_default().add(spec));
        Facet { name, parts }
    };
    vec![
        by("group", |spec| spec.group.clone()),
        by("level", |spec| format!("level {}", spec.level)),
        by("target", |spec| spec.target.clone()),
    ]
}
