//! Replaying format 2.

use super::answer::parsed;
use super::divergence::{DIFFERS, Divergence, NEVER_MADE, NO_VERDICT, TOO_MANY};
use super::file::{Expanded, File, OtherRoute};
use super::masks::Bindings;
use super::shape::{Ignored, Shape, render};
use super::volatile::{each_string, map_reply};
use super::{Verdict, Volatile};
use crate::data::model::{Answer, BodyEnd, ModelReply, ModelRequest};

/// What has not been used yet, in the order recorded.
pub(super) struct Remaining {
    volatile: Volatile,
    ignored: Ignored,
    pub(super) bindings: Bindings,
    exchanges: Vec<Expanded>,
    /// Each with whether it has been asked for. These may be asked for again.
    other_routes: Vec<(OtherRoute, bool)>,
    verdicts: Vec<Verdict>,
}

impl Remaining {
    pub(super) fn new(mut file: File, volatile: Volatile, ignored: Ignored) -> Self {
        let compared = |exchange: Expanded| Expanded { shape: exchange.shape.without(&ignored), ..exchange };
        Self {
            exchanges: file.take_exchanges().into_iter().map(compared).collect(),
            other_routes: file.other_routes.into_iter().map(|route| (route, false)).collect(),
            verdicts: file.verdicts,
            bindings: Bindings::default(),
            volatile,
            ignored,
        }
    }

    pub(super) fn answer(&mut self, agent: &str, request: &ModelRequest, is_aside: bool) -> Result<Answer, Divergence> {
        let now = Shape::of(agent, request, &mut |text| self.volatile.hide(text)).without(&self.ignored);
        let candidates = || self.exchanges.iter().enumerate().filter(|(_, recorded)| recorded.is_aside == is_aside);
        if let Some((position, bindings)) =
            candidates().find_map(|(at, recorded)| Some((at, recorded.shape.fit(&now, &self.bindings)?)))
        {
            self.bindings = bindings;
            let answer = self.exchanges.remove(position).answer;
            return Ok(answer.into_answer(&mut |text| self.fill(text)));
        }
        let likeness = |recorded: &&Shape| {
            let mut bindings = self.bindings.clone();
            (
                recorded.agent == now.agent,
                recorded.entries.iter().zip(&now.entries).filter(|(a, b)| bindings.fit(a, b)).count(),
            )
        };
        // Of equals, the earliest.
        Err(match candidates().rev().map(|(_, recorded)| &recorded.shape).max_by_key(likeness) {
            Some(recorded) => self.diverged(DIFFERS, &recorded.render(), &now.render()),
            None => Divergence::new(TOO_MANY, "", &now.last_entry().render()),
        })
    }

    /// `None` where the tap answered by itself.
    pub(super) fn answer_route(
        &mut self,
        route: &str,
        body: &str,
        is_a_must: bool,
    ) -> Result<Option<Answer>, Divergence> {
        let mut now = OtherRoute { route: self.volatile.hide(route), body: parsed(body), answer: None };
        each_string(&mut now.body, &mut |text| self.volatile.hide(text));
        self.other_routes.sort_by_key(|(_, is_used)| *is_used);
        for position in 0..self.other_routes.len() {
            let (recorded, is_used) = &mut self.other_routes[position];
            let mut bindings = self.bindings.clone();
            // What only reads may be asked again. What the provider charges for may not.
            let may_repeat =
                !is_a_must || recorded.answer.is_none() || ["GET ", "embed"].iter().any(|it| route.contains(it));
            if (may_repeat || !*is_used)
                && bindings.fit_text(&recorded.route, &now.route)
                && bindings.fit(&recorded.body, &now.body)
            {
                *is_used = true;
                self.bindings = bindings;
                return Ok(recorded.answer.clone().map(|answer| answer.into_answer(&mut |text| self.fill(text))));
            }
        }
        Err(match self.other_routes.iter().find(|(recorded, is_used)| !is_used && recorded.route == now.route) {
            Some((recorded, _)) => self.diverged(DIFFERS, &lines_of(recorded), &lines_of(&now)),
            None => Divergence::new(TOO_MANY, "", &lines_of(&now)),
        })
    }

    pub(super) fn verdict_on(&mut self, question: &str) -> Result<ModelReply, Divergence> {
        let question = self.volatile.hide(question);
        for position in 0..self.verdicts.len() {
            let mut bindings = self.bindings.clone();
            if bindings.fit_text(&self.verdicts[position].question, &question) {
                self.bindings = bindings;
                let answer = self.verdicts.remove(position).answer;
                return Ok(map_reply(&answer, &mut |text| self.fill(text)));
            }
        }
        Err(self.diverged(NO_VERDICT, self.verdicts.first().map_or("", |first| &first.question), &question))
    }

    pub(super) fn finish(&self) -> Result<(), Divergence> {
        // Whether a request is sent before the agent gives it up is a matter of timing.
        let exchange = self.exchanges.iter().find(|unused| !unused.is_aside && unused.answer.end != BodyEnd::Open);
        // A look-up and a count of tokens change nothing that the model sees.
        let matters = |route: &str| !route.starts_with("GET ") && !route.to_lowercase().contains("token");
        let route = self.other_routes.iter().find(|(recorded, is_used)| !is_used && matters(&recorded.route));
        let unused =
            exchange.map(|unused| unused.shape.last_entry().render()).or(route.map(|(unused, _)| lines_of(unused)));
        unused.map_or(Ok(()), |lines| Err(Divergence::new(NEVER_MADE, &lines, "")))
    }

    fn fill(&self, text: &str) -> String {
        self.bindings.fill(text, &self.volatile)
    }

    fn diverged(&self, message: &'static str, recorded: &str, now: &str) -> Divergence {
        Divergence::new(message, &self.bindings.aligned(recorded, now), &format!("{}\n", now.trim_end_matches('\n')))
    }
}

fn lines_of(route: &OtherRoute) -> String {
    let mut lines = format!("{}\n", route.route);
    render("body", &route.body, &mut lines);
    lines
}
