//! Making everything go wrong at every point, and holding each run to rules that are always true.
//!
//! A [`plot`] comes from a spec of the user's ([`sweep`]) or from a seed ([`generate`]). It is written as a case
//! ([`render`]), run ([`stage`]), and cut down if it breaks a rule ([`shrink`]).

mod generate;
mod outcome;
mod plot;
mod render;
mod shrink;
mod stage;
mod start;
mod sweep;
mod upsets;

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use futures::StreamExt;
use serde_json::json;

pub(crate) use self::generate::names;
use self::outcome::Policy;
pub(crate) use self::outcome::{Explored, Finding};
use self::plot::Plot;
use self::shrink::{Shown, Shrinker};
use self::stage::{Stage, Tried};
pub(crate) use self::start::{explore, greeting};
use crate::witness::rules::{Breach, Rule};

/// This many plots run side by side before any is looked into, so that findings do not depend on which ends first.
const ROUND: usize = 64;
/// When the time is up, the findings so far are still cut down for this long.
const TIME_TO_SHRINK: Duration = Duration::from_secs(60);

/// What the user asks of `explore`.
#[derive(Default)]
pub(crate) struct Wishes {
    pub(crate) seed: u64,
    pub(crate) time: Option<Duration>,
    pub(crate) runs: Option<usize>,
    /// Only the variations whose names begin with one of these.
    pub(crate) only: Vec<String>,
    /// Tools beside the portable ones that may be called.
    pub(crate) tools: Vec<String>,
    pub(crate) agent: Option<String>,
    pub(crate) patience: Option<Duration>,
    pub(crate) jobs: Option<usize>,
    pub(crate) fail_fast: bool,
}

pub(crate) enum Progress<'a> {
    /// With the number of plots, where that is known.
    Planned {
        what: &'a str,
        plots: Option<usize>,
    },
    Ran,
    RoundEnded(&'a Explored),
    Found(&'a Finding),
}

struct Explorer<'a> {
    stage: Stage,
    wishes: &'a Wishes,
    deadline: Option<Instant>,
    explored: Explored,
    show: &'a dyn Fn(Progress<'_>),
}

impl Explorer<'_> {
    /// Gives how many plots were taken and not run.
    async fn run(&mut self, plots: &mut impl Iterator<Item = Plot>) -> usize {
        let mut again: Vec<Plot> = Vec::new();
        let mut size = ROUND / 8;
        loop {
            let room = self.wishes.runs.map_or(size, |most| most.saturating_sub(self.explored.runs).min(size));
            if room == 0 || self.is_over() {
                return again.len();
            }
            let mut round: Vec<_> = again.drain(..again.len().min(room)).collect();
            round.extend(plots.take(room - round.len()).map(|plot| self.without_known_causes(plot)));
            if round.is_empty() {
                return 0;
            }
            let tried = self.try_all(&round).await;
            let left = round.len() - tried.len();
            for (position, tried) in tried {
                again.extend(self.look_into(&round[position], tried).await);
            }
            (self.show)(Progress::RoundEnded(&self.explored));
            if left > 0 {
                return left + again.len();
            }
            size = (size * 2).min(ROUND);
        }
    }

    fn has_enough(&self) -> bool {
        self.wishes.fail_fast && !self.explored.findings.is_empty()
    }

    fn is_over(&self) -> bool {
        self.has_enough()
            || self.stage.runner.stopper.reason().is_some()
            || self.deadline.is_some_and(|end| Instant::now() > end)
    }

    async fn try_all(&self, round: &[Plot]) -> Vec<(usize, Tried)> {
        let one = async |(position, plot): (usize, &Plot)| {
            let tried = if self.is_over() { None } else { Some(self.stage.try_out(plot, false).await) };
            tried.inspect(|_| (self.show)(Progress::Ran)).map(|tried| (position, tried))
        };
        let width = self.stage.room.available_permits().max(1);
        let all: Vec<_> =
            futures::stream::iter(round.iter().enumerate()).map(one).buffer_unordered(width).collect().await;
        // A run that was interrupted says nothing.
        let mut all: Vec<_> =
            all.into_iter().flatten().filter(|_| self.stage.runner.stopper.reason().is_none()).collect();
        all.sort_by_key(|(position, _)| *position);
        all
    }

    /// Gives the plot without what was found in it, if that may have hidden more.
    async fn look_into(&mut self, plot: &Plot, tried: Tried) -> Option<Plot> {
        match tried.unclear {
            Some((why, true)) => {
                self.explored.leave_out(why, 1);
                return None;
            }
            Some((why, false)) => {
                self.explored.unclear += 1;
                let families: Vec<_> =
                    plot.pieces.iter().filter(|it| it.is_upset()).map(|it| format!(" on {}", it.family)).collect();
                self.explored.leave_out(format!("could not be judged{}: {why}", families.concat()), 1);
            }
            None => {}
        }
        self.explored.runs += 1;
        let (defects, policies): (Vec<_>, Vec<_>) = tried.breaches.into_iter().partition(|it| it.rule.is_defect());
        for breach in policies.iter().filter(|_| defects.is_empty()) {
            let upsets = plot.with_pieces(plot.pieces.iter().filter(|piece| piece.is_upset()).cloned().collect());
            let sentence = if upsets.pieces.is_empty() {
                format!("{}.", capitalised(&breach.how))
            } else {
                sentence(&upsets, breach)
            };
            self.explored.policies.entry(breach.rule).or_insert(Policy { sentence, runs: 0 }).runs += 1;
        }
        let is_twin = |known: &&mut Finding| {
            defects.first().is_some_and(|first| known.rules.contains(&first.rule)) && plot.has_all(&known.families)
        };
        let has_enough = self.has_enough();
        match self.explored.findings.iter_mut().find(is_twin) {
            Some(known) => known.twins += 1,
            None if has_enough || defects.is_empty() => return None,
            None => self.investigate(plot, &defects).await,
        }
        let rest = self.without_known_causes(plot.clone());
        (rest.pieces.len() < plot.pieces.len() && rest.pieces.iter().any(|piece| !piece.is_plain())).then_some(rest)
    }

    /// A breach that came by chance must not hide one that always comes.
    async fn investigate(&mut self, plot: &Plot, defects: &[Breach]) {
        let mut tried = BTreeSet::new();
        for breach in defects.iter().filter(|breach| tried.insert(breach.rule)) {
            if self.pin_down(plot, breach).await {
                return;
            }
        }
    }

    /// Says whether the breach came again.
    async fn pin_down(&mut self, plot: &Plot, breach: &Breach) -> bool {
        let has_time = || {
            self.stage.runner.stopper.reason().is_none()
                && self.deadline.is_none_or(|end| Instant::now() < end + TIME_TO_SHRINK)
        };
        let shrinker = Shrinker { stage: &self.stage, rule: breach.rule, has_time: &has_time };
        let Some(shown) = shrinker.confirm(plot, &breach.how).await else {
            self.explored.unconfirmed.push((breach.rule, sentence(plot, breach)));
            return false;
        };
        let (shown, is_smallest) = shrinker.shrink(shown).await;
        let families = shown.plot.families();
        let is_twin = |known: &&mut Finding| known.rules.contains(&breach.rule) && shown.plot.has_all(&known.families);
        if let Some(known) = self.explored.findings.iter_mut().find(is_twin) {
            known.twins += 1;
            return true;
        }
        let finding = self.finding(&shown, breach.rule, families, is_smallest);
        finding.iter().for_each(|finding| (self.show)(Progress::Found(finding)));
        self.explored.findings.extend(finding);
        true
    }

    fn finding(&self, shown: &Shown, rule: Rule, families: Vec<String>, is_smallest: bool) -> Option<Finding> {
        let Shown { plot, tried } = shown;
        let sentence = sentence(plot, tried.breach_of(rule)?);
        let named = || plot.pieces.iter().filter(|piece| !piece.name.is_empty());
        let cause = named()
            .find(|piece| piece.is_upset())
            .or_else(|| named().find(|piece| !piece.is_plain()))
            .or_else(|| named().next());
        let stem = cause.map_or_else(
            || rule.to_string(),
            |cause| format!("{rule}--{}", cause.name.replace(|c: char| !c.is_ascii_alphanumeric(), "-")),
        );
        let numbered = |number: usize| if number == 1 { stem.clone() } else { format!("{stem}-{number}") };
        let name = (1..).map(numbered).find(|name| self.explored.findings.iter().all(|known| known.name != *name))?;
        let case =
            self.stage.file(plot, false, json!({ "name": name, "description": sentence, "rules": [rule.name()] }));
        let redactor = plot.origin.as_ref().map_or(&self.stage.runner.setup.redactor, |origin| &origin.redactor);
        Some(Finding {
            rule,
            name,
            sentence,
            spec: plot.origin.as_ref().map(|origin| origin.id.clone()),
            causes: named().map(|piece| piece.name.clone()).collect(),
            twins: 0,
            is_smallest,
            case: redactor.text(&case),
            families,
            rules: tried.breaches.iter().map(|breach| breach.rule).collect(),
        })
    }

    /// What is known to break a run would hide all else in it. What goes wrong on purpose stays, since each
    /// place is worth a try.
    fn without_known_causes(&self, mut plot: Plot) -> Plot {
        if plot.origin.is_some() {
            return plot;
        }
        for known in &self.explored.findings {
            let is_cause = |piece: &plot::Piece| known.families.iter().any(|family| piece.is_in(family));
            let is_odd = |family: &&String| family.contains('/');
            let family = known.families.iter().find(is_odd).or(known.families.first());
            let has_upset = plot.pieces.iter().any(|piece| piece.is_upset() && is_cause(piece));
            if let Some(family) = family.filter(|_| plot.has_all(&known.families) && !has_upset) {
                plot.pieces.retain(|piece| !piece.is_in(family));
            }
        }
        plot
    }
}

fn sentence(plot: &Plot, breach: &Breach) -> String {
    format!("When {}, {}.", plot.when(), breach.how)
}

fn capitalised(clause: &str) -> String {
    ["the ", "request ", "after "]
        .iter()
        .find(|word| clause.starts_with(**word))
        .map_or_else(|| clause.to_owned(), |_| clause[..1].to_uppercase() + &clause[1..])
}
