//! Confirming a breach, and cutting its plot down to what causes it.

use futures::future::join_all;

use super::plot::Plot;
use super::stage::{Stage, Tried};
use crate::witness::rules::Rule;

/// A race does not show in every run.
const RERUNS: usize = 3;

/// A plot that breaks a rule, and the run that showed it.
pub(super) struct Shown {
    pub(super) plot: Plot,
    pub(super) tried: Tried,
}

pub(super) struct Shrinker<'a> {
    pub(super) stage: &'a Stage,
    pub(super) rule: Rule,
    pub(super) has_time: &'a dyn Fn() -> bool,
}

impl Shrinker<'_> {
    /// An agent may take seconds over a run, so the first rerun is of the pieces to which the breach points.
    pub(super) async fn confirm(&self, plot: &Plot, how: &str) -> Option<Shown> {
        let suspects: Vec<_> =
            plot.pieces.iter().filter(|piece| piece.is_upset() || piece.has_a_mark_in(how)).cloned().collect();
        if plot.origin.is_none()
            && (1..plot.pieces.len()).contains(&suspects.len())
            && let Some(shown) = self.shows(plot.with_pieces(suspects)).await
        {
            return Some(shown);
        }
        for _ in 0..RERUNS {
            if let Some(shown) = self.shows(plot.clone()).await {
                return Some(shown);
            }
        }
        None
    }

    /// Gives whether it is known to be the smallest.
    pub(super) async fn shrink(&self, mut best: Shown) -> (Shown, bool) {
        while (self.has_time)() {
            let plot = best.plot.clone();
            // A part of the user's spec is no finding without what goes wrong in it.
            let is_needed = |position: &usize| plot.origin.is_some() && plot.pieces[*position].is_upset();
            let positions: Vec<_> = (0..plot.pieces.len()).filter(|position| !is_needed(position)).collect();
            let tried = join_all(positions.iter().map(|position| self.shows(plot.without(&[*position])))).await;
            let (spare, mut smaller): (Vec<_>, Vec<_>) =
                positions.into_iter().zip(tried).filter_map(|(at, it)| Some((at, it?))).unzip();
            let Some(without_last) = smaller.pop() else { return (self.make_plain(best).await, true) };
            best = without_last;
            // Most can go together, unless one of several is needed.
            for many in [&spare[..], &spare[1..], &spare[..spare.len() - 1], &spare[spare.len() / 2..]] {
                if many.len() > 1
                    && let Some(shown) = self.shows(plot.without(many)).await
                {
                    best = shown;
                    break;
                }
            }
        }
        (best, false)
    }

    /// A finding names an odd piece only if a plain one would not do.
    async fn make_plain(&self, mut best: Shown) -> Shown {
        for position in 0..best.plot.pieces.len() {
            let Some(plainer) = best.plot.pieces[position].plainer.clone() else { continue };
            let mut pieces = best.plot.pieces.clone();
            pieces[position] = *plainer;
            best = self.shows(best.plot.with_pieces(pieces)).await.unwrap_or(best);
        }
        best
    }

    /// A spec that has lost a part may break a rule just for that, so it must keep it when nothing goes wrong.
    async fn shows(&self, plot: Plot) -> Option<Shown> {
        let tried = self.stage.try_out(&plot, false).await;
        tried.breach_of(self.rule)?;
        if plot.origin.is_some() && self.stage.try_out(&plot, true).await.breach_of(self.rule).is_some() {
            return None;
        }
        Some(Shown { plot, tried })
    }
}
