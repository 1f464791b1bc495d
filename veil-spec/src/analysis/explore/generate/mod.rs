//! Making up conversations from a seed: first each variation once, and then mixes of them.

mod catalogue;
mod known;
mod listed;

use std::collections::BTreeMap;

use serde_json::json;

use self::catalogue::{Role, Variation};
pub(super) use self::known::Known;
use super::plot::{Kind, Piece, Plot, is_in};
use super::{Wishes, upsets};
use crate::base::text::{count, unknown};
use crate::data::model::Api;
use crate::data::script::{Quirk, Scope};
use crate::target::Capability;

/// An agent may take seconds to start, so one run tries several kinds of call.
const CALLS_PER_PLOT: usize = 3;
/// The calls that carry a manner or an upset, of which the first that the agent has is taken.
const CARRIERS: [&str; 4] = ["shell/plain", "supplied/plain", "write/plain", "read/plain"];

pub(super) struct Generator {
    known: Known,
    random: fastrand::Rng,
    /// All that the agent can do, wanted or not.
    possible: Vec<Variation>,
    only: Vec<String>,
    /// How many variations need each thing that it lacks.
    lacks: BTreeMap<String, usize>,
    unlisted: Vec<String>,
}

/// The name of each variation and upset, with what happens in it.
pub(crate) fn names() -> Result<BTreeMap<String, String>, String> {
    let when = |it: &Variation| it.source["when"].as_str().unwrap_or_default().to_owned();
    let mut names: BTreeMap<_, _> = catalogue::all()?.iter().map(|it| (it.name.clone(), when(it))).collect();
    for (api, has_calls) in [(Api::OpenAiChat, true), (Api::Anthropic, false)] {
        let target = upsets::Target { api, is_streamed: true, has_calls, can_interrupt: true, can_kill: true };
        names.extend(upsets::all(target).into_iter().map(|piece| (piece.name, piece.when)));
    }
    let of_a_sweep = [
        ("tool-fails", "in a sweep, a supplied tool fails"),
        ("stub-fails", "in a sweep, a stub fails"),
        ("listed", "the model calls a tool that --tool names"),
    ];
    names.extend(of_a_sweep.map(|(name, when)| (name.to_owned(), when.to_owned())));
    Ok(names)
}

impl Generator {
    pub(super) fn new(known: Known, wishes: &Wishes) -> Result<Self, String> {
        let mut possible = Vec::new();
        let mut lacks = BTreeMap::new();
        for variation in catalogue::all()? {
            match variation.lack(&known) {
                Some(lack) if is_wanted(&wishes.only, &variation.name) => *lacks.entry(lack).or_default() += 1,
                Some(_) => {}
                None => possible.push(variation),
            }
        }
        for tool in &wishes.tools {
            let absent = || format!("--tool: {}", unknown("tool", tool, known.tool_names()));
            possible.push(listed::variation(tool, known.schema_of(tool).ok_or_else(absent)?));
        }
        let is_used = |tool: &&str| ["bash", "read_file", "write_file", "edit_file", "agent_spawn"].contains(tool);
        let unlisted =
            known.tool_names().into_iter().filter(|tool| !is_used(tool) && wishes.tools.iter().all(|it| it != tool));
        let unlisted = unlisted.map(str::to_owned).collect();
        Ok(Self {
            known,
            random: fastrand::Rng::with_seed(wishes.seed),
            possible,
            only: wishes.only.clone(),
            lacks,
            unlisted,
        })
    }

    pub(super) fn left_out(&self) -> Vec<String> {
        let lack =
            |(lack, variations): (&String, &usize)| format!("{}, for want of {lack}", count(*variations, "variation"));
        let mut all: Vec<_> = self.lacks.iter().map(lack).collect();
        let request = self.known.request_for(true);
        all.extend(
            (!request.can_interrupt)
                .then(|| "interrupts, for want of the capabilities `cancel` and `resume`".to_owned()),
        );
        all.extend((!request.can_kill).then(|| "kills, for want of the capability `resume`".to_owned()));
        if !self.unlisted.is_empty() {
            let tools = crate::witness::check::listed(&self.unlisted, ", ", "");
            all.push(format!("tools of unknown effect, which --tool allows: {tools}"));
        }
        all
    }

    pub(super) fn each_once(&mut self) -> Vec<Plot> {
        let mut plots = self.each_variation();
        let mut upset = self.each_upset();
        self.random.shuffle(&mut upset);
        // In alternation, so that a run which is cut short has tried some of each.
        let mut upset = upset.into_iter();
        let mut all: Vec<_> = plots.drain(..).flat_map(|plot| [Some(plot), upset.next()]).flatten().collect();
        all.extend(upset);
        all.into_iter().map(|pieces| Plot { pieces, origin: None }).collect()
    }

    fn each_variation(&mut self) -> Vec<Vec<Piece>> {
        let [mut prompts, mut settings, mut calls, mut answers, mut manners, stopped] =
            [Role::Prompt, Role::Setting, Role::Calls, Role::Answer, Role::Manner, Role::Stopped]
                .map(|role| self.wanted(role));
        // A plot has one script for its sub-agent.
        let mut delegations: Vec<_> = calls.extract_if(.., |it| it.name.starts_with("agent/")).collect();
        let mut plots = Vec::new();
        while [&prompts, &settings, &calls, &delegations, &answers, &manners].iter().any(|left| !left.is_empty()) {
            let mut pieces = Vec::from_iter([prompts.pop(), settings.pop()].iter().flatten().map(|it| self.make(it)));
            let manner = manners.pop();
            if let Some(manner) = &manner {
                // Twice, since some faults need an earlier turn of the same kind.
                for _ in 0..2 {
                    pieces.push(self.make(manner));
                    pieces.extend(self.two_calls());
                }
            }
            let own: Vec<_> = (0..CALLS_PER_PLOT).filter_map(|_| calls.pop()).chain(delegations.pop()).collect();
            pieces.extend(own.iter().map(|it| self.make(it)).collect::<Vec<_>>());
            pieces.extend(manner.as_ref().map(|it| self.make(it)));
            let answer = answers.pop().or_else(|| manner.and_then(|_| self.find("answer/unicode")));
            pieces.extend(answer.map(|it| self.make(&it)));
            pieces.extend(self.next_prompt());
            plots.push(pieces);
        }
        for variation in stopped {
            plots.push(self.carrier().into_iter().chain([self.make(&variation)]).collect());
        }
        plots
    }

    /// After a call that has had its effect: at a turn with calls, or at the answer.
    fn each_upset(&mut self) -> Vec<Vec<Piece>> {
        let can_call = self.carrier().is_some();
        let mut plots = Vec::new();
        for has_calls in [true, false].into_iter().filter(|has_calls| can_call || !has_calls) {
            for (index, upset) in self.upsets(has_calls).into_iter().enumerate() {
                if can_call && upset.is_alike_anywhere() && (index % 2 == 0) == has_calls {
                    continue;
                }
                let goes_on = upset.leaves_a_mark();
                // What an agent was given at its start must outlast a compaction and a restart.
                let starts_anew = ["overflow", "kill", "interrupt"].iter().any(|family| upset.is_in(family));
                let settings = ["memory/plain", "instructions/plain"].into_iter().filter(|_| starts_anew);
                let mut pieces: Vec<_> = settings.filter_map(|name| self.named(name)).collect();
                pieces.extend(self.carrier());
                pieces.extend(if upset.is_in("overflow") { self.two_calls() } else { Vec::new() });
                pieces.push(upset);
                pieces.extend(if has_calls { self.two_calls() } else { Vec::new() });
                pieces.extend(self.next_prompt().filter(|_| goes_on));
                plots.push(pieces);
            }
        }
        plots
    }

    /// `None` if nothing that is wanted is possible.
    pub(super) fn mixed(&mut self) -> Option<Plot> {
        let only = self.only.clone();
        let pieces = (0..50).map(|_| self.mix()).find(|pieces| pieces.iter().any(|it| is_wanted(&only, &it.name)))?;
        Some(Plot { pieces, origin: None })
    }

    fn mix(&mut self) -> Vec<Piece> {
        let mut pieces: Vec<Piece> = Vec::new();
        let prompts = if self.known.has(Capability::Resume) { self.random.usize(1..=3) } else { 1 };
        let mut upsets = self.random.usize(0..=2);
        for number in 0..prompts {
            let prompt = self.maybe(3, Role::Prompt).filter(|it| prompts == 1 || !it.is_in("prompt/form"));
            pieces.extend(prompt.or_else(|| self.next_prompt().filter(|_| number > 0)));
            pieces.extend(self.maybe(4, Role::Setting).filter(|_| number == 0));
            let turns = self.random.usize(0..=4);
            for turn in 0..=turns {
                let act = if turn < turns { self.maybe(1, Role::Calls) } else { self.maybe(2, Role::Answer) };
                let is_second_delegation =
                    act.as_ref().is_some_and(|it| it.is_in("agent")) && pieces.iter().any(|it| it.is_in("agent"));
                if turn < turns && (act.is_none() || is_second_delegation) {
                    continue;
                }
                pieces.extend([self.maybe(3, Role::Manner), self.maybe(5, Role::Manner)].into_iter().flatten());
                // A call that is wrong on purpose has gone wrong enough.
                let is_wrong = act.as_ref().is_some_and(|it| it.is_in("wrong"));
                if upsets > 0 && !is_wrong && self.random.u8(..3) == 0 {
                    let mut all = self.upsets(turn < turns);
                    // A stall only waits, and would hide the rest. What went wrong before a stop may end the run first.
                    let is_stop = |it: &Piece| it.is_in("kill") || it.is_in("interrupt");
                    let can_stop =
                        !pieces.iter().any(|it| it.is_upset() || it.is_in("wrong") || it.is_in("prompt/form"));
                    all.retain(|it| !it.is_in("stall") && (can_stop || !is_stop(it)));
                    // There are many statuses, and they are much alike.
                    all.retain(|it| !it.is_in("status") || self.random.u8(..4) == 0);
                    pieces.extend(self.random.choice(all));
                    upsets -= 1;
                }
                pieces.extend(act);
            }
        }
        // A stream that breaks its API's rules has no other quirk, or nobody could read it.
        if let Some(only) = pieces.iter().find(|piece| is_off_spec(piece)).map(|piece| piece.name.clone()) {
            pieces.retain(|piece| !piece.is_in("quirk") || piece.name == only);
        }
        pieces
    }

    /// One time in this many. What is wanted comes more often than the rest.
    fn maybe(&mut self, one_in: u8, role: Role) -> Option<Piece> {
        let wanted = self.wanted(role);
        let any = self.possible.iter().filter(|it| it.role() == role).cloned().collect();
        let variation = self.random.choice(if wanted.is_empty() { any } else { wanted })?;
        (self.random.u8(..one_in) == 0).then(|| self.make(&variation))
    }

    fn upsets(&self, has_calls: bool) -> Vec<Piece> {
        let mut all = upsets::all(self.known.request_for(has_calls));
        all.retain(|piece| is_wanted(&self.only, &piece.name));
        all
    }

    fn wanted(&mut self, role: Role) -> Vec<Variation> {
        let is_it = |it: &&Variation| it.role() == role && is_wanted(&self.only, &it.name);
        let mut wanted: Vec<_> = self.possible.iter().filter(is_it).cloned().collect();
        self.random.shuffle(&mut wanted);
        wanted
    }

    fn find(&self, name: &str) -> Option<Variation> {
        self.possible.iter().find(|it| it.name == name).cloned()
    }

    fn make(&mut self, variation: &Variation) -> Piece {
        let mut piece = variation.make(&self.known, &mut self.random);
        let plain = format!("{}/plain", variation.name.split('/').next().unwrap_or_default());
        let plain = self.find(&plain).filter(|plain| plain.name != variation.name);
        piece.plainer = plain.map(|plain| Box::new(plain.make(&self.known, &mut self.random)));
        piece
    }

    fn named(&mut self, name: &str) -> Option<Piece> {
        Some(self.make(&self.find(name)?))
    }

    fn carrier(&mut self) -> Option<Piece> {
        CARRIERS.iter().find_map(|name| self.named(name))
    }

    /// One turn, with words and two calls.
    fn two_calls(&mut self) -> Vec<Piece> {
        let Some(first) = self.carrier() else { return Vec::new() };
        let second = self.named("shell/unicode").or_else(|| self.carrier());
        [Some(first), self.named("manner/beside"), self.named("manner/words"), second].into_iter().flatten().collect()
    }

    /// Whatever a turn has left in its session shows in the next.
    fn next_prompt(&self) -> Option<Piece> {
        let piece = Piece {
            with: json!({}),
            ..Piece::named("resume/plain", "the user goes on in the same session", Kind::Prompt)
        };
        self.known.has(Capability::Resume).then_some(piece)
    }
}

fn is_off_spec(piece: &Piece) -> bool {
    piece.name.strip_prefix("quirk/").and_then(Quirk::named).is_some_and(|quirk| quirk.scope() == Scope::OffSpec)
}

fn is_wanted(only: &[String], name: &str) -> bool {
    only.is_empty() || only.iter().any(|family| is_in(name, family))
}
