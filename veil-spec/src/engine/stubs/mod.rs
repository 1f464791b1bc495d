//! Stubs: loopback servers that stand where the APIs of an agent's tools would, and see every request.

mod rule;
mod serve;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Instant;

use axum::extract::Request;
use serde_json::Value;

pub(crate) use self::rule::{Answer, Content, Pattern, Rule};
use crate::base::failure::{Failure, Outcome};
use crate::base::shared::Shared;
use crate::base::text::clip;
use crate::data::results::Line;
use crate::os::loopback::{self, Listener};
use crate::target::Site;
use crate::witness::check::StubEvidence;

/// Of one step's requests, in a report.
const SHOWN: usize = 50;

/// One spec's stubs.
#[derive(Default)]
pub(crate) struct Stubs {
    state: Shared<State>,
    /// Apart from the state, which their handlers hold.
    listeners: Shared<Vec<Listener>>,
}

#[derive(Default)]
struct State {
    /// By the variable that points to each.
    stubs: BTreeMap<String, Stub>,
    received: Vec<Received>,
    bytes: usize,
    /// The first request that could not be answered.
    problem: Option<Failure>,
}

struct Stub {
    url: String,
    /// The first that fits answers. Each has at least one answer.
    rules: Vec<Rule>,
}

struct Received {
    variable: String,
    /// The method, the path and the query.
    line: String,
    request: Value,
    /// The status, or what came in its place.
    answer: String,
    /// The rule that answered it, with only that answer, and nothing left to compute.
    served: Option<Rule>,
    at: Instant,
}

/// What stands for the answer of a stub that broke the connection.
const RESET: &str = "connection reset";

/// A request that a stub answered.
pub(crate) struct Served {
    pub(crate) variable: String,
    pub(crate) rule: Rule,
    /// It is neither a `GET` nor a `HEAD`, and was answered with success.
    pub(crate) is_a_change: bool,
    pub(crate) at: Instant,
}

impl Stubs {
    pub(crate) fn of(site: &Site) -> Arc<Self> {
        site.state()
    }

    /// The URL of the stub that this variable points to. One that is new answers nothing yet.
    pub(crate) fn serve(site: &Site, variable: &str) -> Outcome<String> {
        let stubs = Self::of(site);
        let mut state = stubs.state.lock();
        if let Some(stub) = state.stubs.get(variable) {
            return Ok(stub.url.clone());
        }
        let shared = stubs.state.clone();
        let name = variable.to_owned();
        let router = axum::Router::new().fallback(move |request: Request| serve::handle(shared, name, request));
        let (url, listener) = loopback::serve(router)?;
        site.set_variable(variable, &url)?;
        stubs.listeners.lock().push(listener);
        state.stubs.insert(variable.to_owned(), Stub { url: url.clone(), rules: Vec::new() });
        Ok(url)
    }

    /// Puts these rules before those that the stub has, and gives its URL. Rules with one pattern are joined.
    pub(crate) fn add(site: &Site, variable: &str, rules: &[Rule]) -> Outcome<String> {
        if let Some(flaw) = rules.iter().find_map(Rule::flaw) {
            return Err(Failure::error(format!("in the stub {variable}, {flaw}")));
        }
        let url = Self::serve(site, variable)?;
        let mut merged: Vec<Rule> = Vec::new();
        for rule in rules.iter().cloned() {
            match merged.iter_mut().find(|earlier| earlier.pattern == rule.pattern) {
                Some(earlier) => earlier.answers.extend(rule.answers),
                None => merged.push(rule),
            }
        }
        if let Some(stub) = Self::of(site).state.lock().stubs.get_mut(variable) {
            stub.rules.splice(..0, merged);
        }
        Ok(url)
    }

    pub(crate) fn variables(&self) -> BTreeSet<String> {
        self.state.lock().stubs.keys().cloned().collect()
    }

    pub(crate) fn problem(&self) -> Option<Failure> {
        self.state.lock().problem.clone()
    }

    /// What each stub was asked since then, or with `None` ever. Silence counts only if the agent had its address.
    pub(crate) fn evidence(site: &Site, since: Option<Instant>) -> StubEvidence {
        let stubs = Self::of(site);
        let state = stubs.state.lock();
        let requests = |variable: &String, stub: &Stub| {
            site.confirm_delivered(variable)?;
            if site.variables().get(variable) != Some(&stub.url) {
                return Err(Failure::error(format!("{variable} was set again, and no longer points to its stub")));
            }
            let own = state.received.iter().filter(|received| received.variable == *variable);
            Ok(own.filter(|received| Some(received.at) >= since).map(|received| received.request.clone()).collect())
        };
        state.stubs.iter().map(|(variable, stub)| (variable.clone(), requests(variable, stub))).collect()
    }

    pub(crate) fn served(&self) -> Vec<Served> {
        let served = |received: &Received| {
            let only_reads = ["GET ", "HEAD "].iter().any(|method| received.line.starts_with(method));
            let is_a_change = !only_reads && received.answer.starts_with('2');
            Some(Served {
                variable: received.variable.clone(),
                rule: received.served.clone()?,
                is_a_change,
                at: received.at,
            })
        };
        self.state.lock().received.iter().filter_map(served).collect()
    }

    /// By each stub's variable: how many requests changed something.
    pub(crate) fn changes(&self) -> BTreeMap<String, usize> {
        let mut changes = BTreeMap::new();
        for served in self.served().into_iter().filter(|served| served.is_a_change) {
            *changes.entry(served.variable).or_default() += 1;
        }
        changes
    }

    /// The first `POST` or `PATCH` that may have had its effect before a reset, and came again with no key to show that.
    pub(crate) fn resent_blindly(&self) -> Option<String> {
        let key = |received: &Received| {
            let mut headers = received.request["headers"].as_object().into_iter().flatten();
            headers.find(|(name, _)| name.contains("idempoten")).map(|(_, key)| key.clone())
        };
        let state = self.state.lock();
        let is_resent = |(position, first): &(usize, &Received)| {
            let is_the_same = |again: &&Received| {
                (&first.variable, &first.line, &first.request["body"])
                    == (&again.variable, &again.line, &again.request["body"])
            };
            // An agent may look whether the first arrived, and then it is not blind.
            let mut later = state.received[position + 1..].iter().filter(|it| it.variable == first.variable);
            first.answer == RESET
                && ["POST ", "PATCH "].iter().any(|it| first.line.starts_with(it))
                && later
                    .next()
                    .filter(is_the_same)
                    .is_some_and(|again| key(first).is_none() || key(first) != key(again))
        };
        state.received.iter().enumerate().find(is_resent).map(|(_, first)| format!("{} {}", first.variable, first.line))
    }

    /// The requests since then, for a report.
    pub(crate) fn record(&self, since: Instant) -> Vec<Line> {
        let state = self.state.lock();
        let mut recent = state.received.iter().filter(|received| received.at >= since);
        let mut lines: Vec<_> = recent.by_ref().take(SHOWN).map(Received::line).collect();
        if let more @ 1.. = recent.count() {
            lines.push(Line { kind: "cut".to_owned(), text: format!("{more} more are left out here") });
        }
        lines
    }
}

impl Received {
    fn line(&self) -> Line {
        let body = match &self.request["body"] {
            Value::Null => String::new(),
            body => format!(" {}", clip(&body.to_string(), 600)),
        };
        Line { kind: self.variable.clone(), text: format!("{}{body} → {}", clip(&self.line, 300), self.answer) }
    }
}
