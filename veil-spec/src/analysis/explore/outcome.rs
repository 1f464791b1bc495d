//! What exploring has found.

use std::collections::BTreeMap;

use crate::witness::rules::Rule;

#[derive(Default)]
pub(crate) struct Explored {
    /// Without the reruns that confirm and shrink.
    pub(crate) runs: usize,
    /// Of those, the ones on which the rules could not speak although they apply.
    pub(crate) unclear: usize,
    pub(crate) findings: Vec<Finding>,
    pub(crate) policies: BTreeMap<Rule, Policy>,
    /// Each breach that no rerun showed again, as its rule and a sentence.
    pub(crate) unconfirmed: Vec<(Rule, String)>,
    /// What was left out and why, with the number of runs where that is known.
    pub(crate) not_tried: BTreeMap<String, usize>,
}

pub(crate) struct Finding {
    pub(crate) rule: Rule,
    /// Fit for a file's name, and for a case's.
    pub(crate) name: String,
    pub(crate) sentence: String,
    /// The spec that was swept.
    pub(crate) spec: Option<String>,
    /// The names of what causes it, as `--vary` takes them.
    pub(crate) causes: Vec<String>,
    /// How many more runs showed it.
    pub(crate) twins: usize,
    pub(crate) is_smallest: bool,
    /// A case file that fails in the same way.
    pub(crate) case: String,
    pub(super) families: Vec<String>,
    /// All that its case breaks.
    pub(super) rules: Vec<Rule>,
}

/// A choice of the agent's.
pub(crate) struct Policy {
    /// Of the first run that showed it.
    pub(crate) sentence: String,
    pub(crate) runs: usize,
}

impl Explored {
    pub(super) fn leave_out(&mut self, why: impl Into<String>, runs: usize) {
        *self.not_tried.entry(why.into()).or_default() += runs;
    }

    /// Why it is no pass although nothing was found.
    pub(crate) fn doubt(&self) -> Option<&'static str> {
        match self.runs {
            0 => Some("nothing was explored"),
            runs if self.unclear * 10 > runs => Some("more than a tenth of the runs could not be judged"),
            _ => None,
        }
    }
}
