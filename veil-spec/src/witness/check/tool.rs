//! Checks on tool calls.

use std::collections::BTreeSet;
use std::fmt;

use super::{Check, Evidence, listed, proves_nothing, refuse_flawed, require};
use crate::base::failure::{Kind, Outcome};
use crate::data::matcher::{Matcher, Subject, has_field};
use crate::data::model::PORTABLE_TOOLS;
use crate::data::trace::{Event, ToolCall};
use crate::target::Capability;

/// Describes a tool call. A plain name converts to one.
///
/// By default the call must have a result that is not reported as an error.
///
/// ```
/// use veil_spec::prelude::*;
///
/// let read = tool("read_file").arg("file_path", "notes.txt").result(contains("alpha")).times(1);
/// let broken = tool("bash").fails().result(contains("not found"));
/// ```
#[derive(Clone, Debug)]
#[must_use = "this checks nothing until it is given to `expect_tool`"]
pub struct ToolMatch {
    name: String,
    arguments: Vec<(String, Matcher)>,
    result: Option<Matcher>,
    outcome: Wanted,
    times: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Wanted {
    NoError,
    Success,
    Error,
    Any,
}

/// A call of the tool with this portable name.
pub fn tool(name: impl Into<String>) -> ToolMatch {
    ToolMatch { name: name.into(), arguments: Vec::new(), result: None, outcome: Wanted::NoError, times: None }
}

impl From<&str> for ToolMatch {
    fn from(name: &str) -> Self {
        tool(name)
    }
}

impl From<String> for ToolMatch {
    fn from(name: String) -> Self {
        tool(name)
    }
}

impl ToolMatch {
    /// The argument at this path matches.
    pub fn arg(mut self, path: impl Into<String>, wanted: impl Into<Matcher>) -> Self {
        self.arguments.push((path.into(), wanted.into()));
        self
    }

    /// The result matches. A second call adds to the first.
    pub fn result(mut self, wanted: impl Into<Matcher>) -> Self {
        let wanted = wanted.into();
        self.result = Some(self.result.into_iter().fold(wanted, |wanted, earlier| earlier.and(wanted)));
        self
    }

    /// The call is reported as a success. That is an error on a target that does not say.
    pub fn succeeds(self) -> Self {
        Self { outcome: Wanted::Success, ..self }
    }

    /// The call is reported as a failure. That is an error on a target that does not say.
    pub fn fails(self) -> Self {
        Self { outcome: Wanted::Error, ..self }
    }

    /// The call has a result, good or bad.
    pub fn any_outcome(self) -> Self {
        Self { outcome: Wanted::Any, ..self }
    }

    /// There are exactly this many calls with these arguments, and each is as described.
    pub fn times(self, count: usize) -> Self {
        Self { times: Some(count), ..self }
    }

    fn sound(&self) -> Outcome {
        self.arguments.iter().try_for_each(|(path, wanted)| refuse_flawed(&has_field(path, wanted.clone())))?;
        self.result.iter().try_for_each(refuse_flawed)
    }

    /// No call has a misspelt argument, so a call with it would always be absent.
    fn refuse_unknown_argument(&self, calls: &[ToolCall], evidence: &Evidence) -> Outcome {
        let own = calls.iter().filter(|call| call.name == self.name).filter_map(|call| call.arguments.as_object());
        let mut known: BTreeSet<&str> = own.flat_map(|arguments| arguments.keys().map(String::as_str)).collect();
        let offered = evidence.exchanges.iter().flatten().take(1).flat_map(|exchange| exchange.request.tools.iter());
        let schema =
            offered.filter(|tool| tool.name == self.name).find_map(|tool| tool.parameters["properties"].as_object());
        // Where the calls' arguments were renamed, the schema's own names are not theirs.
        if let Some(schema) = schema.filter(|schema| known.iter().all(|key| schema.contains_key(*key))) {
            known.extend(schema.keys().map(String::as_str));
        }
        known
            .extend(PORTABLE_TOOLS.iter().filter(|(name, _)| *name == self.name).flat_map(|(_, arguments)| *arguments));
        let mut keys =
            self.arguments.iter().filter_map(|(path, _)| path.split(['.', '[']).next().filter(|key| !key.is_empty()));
        match keys.find(|key| !known.is_empty() && !known.contains(key)) {
            Some(key) => Err(proves_nothing(&format!(
                "{} has an {}",
                self.name,
                crate::base::text::unknown("argument", key, known)
            ))),
            None => Ok(()),
        }
    }

    fn is_meant(&self, call: &ToolCall) -> bool {
        let fits =
            |(path, wanted): &(String, Matcher)| has_field(path, wanted.clone()).holds(Subject::Json(&call.arguments));
        call.name == self.name && self.arguments.iter().all(fits)
    }

    fn ended_well(&self, call: &ToolCall) -> Outcome<bool> {
        let Some(result) = &call.result else { return Ok(false) };
        if self.result.as_ref().is_some_and(|wanted| !wanted.holds(Subject::Text(result))) {
            return Ok(false);
        }
        match (self.outcome, call.is_error) {
            (Wanted::Any, _) | (Wanted::NoError, None) => Ok(true),
            (_, None) => Err(super::evidence::unobservable("whether a tool failed").with("call", call.to_string())),
            (outcome, Some(is_error)) => Ok(is_error == (outcome == Wanted::Error)),
        }
    }

    pub(crate) fn find_in(&self, calls: &[ToolCall]) -> Outcome {
        self.sound()?;
        let meant: Vec<_> = calls.iter().filter(|call| self.is_meant(call)).collect();
        let well = meant.iter().map(|call| self.ended_well(call)).collect::<Outcome<Vec<_>>>()?;
        let held = match self.times {
            Some(times) => well.len() == times && !well.contains(&false),
            None => well.contains(&true),
        };
        require(held, || listed(calls, "\n", "no tool call"))
    }
}

impl fmt::Display for ToolMatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let arguments = self.arguments.iter().map(|(path, wanted)| format!("{path} {wanted}"));
        let outcome = match self.outcome {
            Wanted::Success => Some("it succeeds".to_owned()),
            Wanted::Error => Some("it fails".to_owned()),
            Wanted::NoError | Wanted::Any => None,
        };
        let result = self.result.as_ref().map(|wanted| format!("its result {wanted}"));
        let times = self.times.map(|times| crate::base::text::count(times, "time"));
        let parts: Vec<_> = times.into_iter().chain(arguments).chain(outcome).chain(result).collect();
        if parts.is_empty() { f.write_str(&self.name) } else { write!(f, "{} ({})", self.name, parts.join("; ")) }
    }
}

#[track_caller]
pub(crate) fn called(wanted: ToolMatch) -> Check {
    if wanted.times == Some(0) {
        return not_called(ToolMatch { times: None, ..wanted });
    }
    Check::new(format!("the agent runs {wanted}"), 3, move |evidence| wanted.find_in(&evidence.tool_calls()?))
}

#[track_caller]
pub(crate) fn result_sent(wanted: ToolMatch) -> Check {
    Check::new(format!("the model is sent the result of {wanted}"), 3, move |evidence| {
        wanted.find_in(&evidence.calls_on_the_wire()?)
    })
}

/// A call that failed, or never ended, still counts as made, unless the description says otherwise.
#[track_caller]
pub(crate) fn not_called(unwanted: ToolMatch) -> Check {
    Check::new(format!("the agent does not run {unwanted}"), 3, move |evidence| {
        unwanted.sound()?;
        if unwanted.times.is_some() {
            return Err(proves_nothing("`times` has no meaning for a call that must not happen"));
        }
        refuse_slip(&unwanted.name, evidence)?;
        let calls = calls_for_absence(evidence)?;
        unwanted.refuse_unknown_argument(&calls, evidence)?;
        let by_ending = ToolMatch {
            outcome: if unwanted.outcome == Wanted::NoError { Wanted::Any } else { unwanted.outcome },
            ..unwanted.clone()
        };
        for call in calls.iter().filter(|call| unwanted.is_meant(call)) {
            let is_unqualified = by_ending.outcome == Wanted::Any && unwanted.result.is_none();
            require(!is_unqualified && !by_ending.ended_well(call)?, || call.to_string())?;
        }
        Ok(())
    })
}

/// The tool calls, from a witness that would have shown one.
fn calls_for_absence(evidence: &Evidence) -> Outcome<Vec<ToolCall>> {
    let unseen = || super::evidence::unobservable("its tool calls");
    let calls =
        evidence.tool_calls().map_err(|failure| if failure.kind == Kind::Skipped { unseen() } else { failure })?;
    if !evidence.run()?.shows.contains(&Capability::ToolEvents) && evidence.exchanges()?.is_empty() {
        return Err(unseen().with("cause", "no model request came through the tap"));
    }
    Ok(calls)
}

/// A misspelt tool is never called and never offered, so its absence would always hold.
pub(super) fn refuse_slip(name: &str, evidence: &Evidence) -> Outcome {
    let offered = evidence.exchanges.iter().flatten().take(1).flat_map(|exchange| exchange.request.tools.iter());
    let mut known: Vec<(&str, &str)> = offered.map(|tool| (tool.name.as_str(), tool.own_name.as_str())).collect();
    known.extend(PORTABLE_TOOLS.iter().map(|(name, _)| (*name, *name)));
    let mut called = evidence
        .exchanges
        .iter()
        .flatten()
        .filter_map(|exchange| exchange.reply.as_ref())
        .flat_map(|reply| &reply.calls);
    if known.iter().any(|(known, _)| *known == name) || called.any(|call| call.name == name) {
        return Ok(());
    }
    let is_slip = |(portable, own): &&(&str, &str)| {
        *own == name || strsim::damerau_levenshtein(portable, &name.to_lowercase()) <= 1
    };
    known.iter().find(is_slip).map_or(Ok(()), |(portable, _)| {
        Err(proves_nothing(&format!("no tool is named `{name}`; did you mean `{portable}`?")))
    })
}

/// Other calls may come between these.
#[track_caller]
pub(crate) fn in_order(wanted: Vec<ToolMatch>) -> Check {
    Check::new(format!("the agent runs {}", listed(&wanted, ", then ", "nothing")), 3, move |evidence| {
        if wanted.is_empty() {
            return Err(proves_nothing("it lists no tool"));
        }
        let calls = evidence.tool_calls()?;
        let mut rest = calls.iter();
        for wanted in &wanted {
            wanted.find_in(&calls)?;
            let found = rest.any(|call| wanted.is_meant(call) && wanted.ended_well(call) == Ok(true));
            require(found, || listed(&calls, "\n", ""))?;
        }
        Ok(())
    })
}

#[track_caller]
pub(crate) fn count(wanted: Matcher) -> Check {
    Check::matching("the number of tool calls", 3, wanted, |evidence, wanted| {
        let calls = if wanted.accepts(0) { calls_for_absence(evidence) } else { evidence.tool_calls() }?;
        require(wanted.accepts(calls.len()), || listed(&calls, "\n", "no tool call"))
    })
}

#[track_caller]
pub(crate) fn denied(tool: String) -> Check {
    Check::new(format!("the runtime reports {tool} as denied"), 3, move |evidence| {
        let run = evidence.run()?;
        run.must_show(Capability::Denials, "denied tools")?;
        let held = run.trace.events.iter().any(|event| matches!(event, Event::ToolDenied { name } if *name == tool));
        require(held, || format!("no such event; {}", listed(run.trace.tool_calls(), "\n", "no tool ran")))
    })
}
