//! A description of a tool call, and whether a call fits it.

use std::collections::BTreeSet;
use std::fmt;

use serde_json::Value;

use super::calls::callable;
use super::evidence::unobservable;
use super::result_words::{reads_like_a_refusal, reads_like_an_error};
use super::whole::refuse_negation_on_blank;
use super::{Evidence, listed, proves_nothing, refuse_flawed, require};
use crate::base::failure::{Failure, Outcome};
use crate::data::matcher::{Matcher, Subject, has_field};
use crate::data::model::portable_arguments;
use crate::data::trace::{CallState, ToolCall};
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
    pub(super) name: String,
    arguments: Vec<(String, Matcher)>,
    result: Option<Matcher>,
    outcome: Wanted,
    pub(super) times: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Wanted {
    NoError,
    Success,
    Error,
    Any,
    Asked,
    Refused,
    Waiting,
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

    /// The model asked for the call, whatever became of it.
    pub fn asked(self) -> Self {
        Self { outcome: Wanted::Asked, ..self }
    }

    /// The runtime would not run the call: it reports a denial, or tells the model that it has no such tool.
    pub fn refused(self) -> Self {
        Self { outcome: Wanted::Refused, ..self }
    }

    /// The call has no result yet, and the run is waiting, as for an approval.
    pub fn waiting(self) -> Self {
        Self { outcome: Wanted::Waiting, ..self }
    }

    /// There are exactly this many calls with these arguments, and each is as described.
    pub fn times(self, count: usize) -> Self {
        Self { times: Some(count), ..self }
    }

    pub(super) fn without_times(self) -> Self {
        Self { times: None, ..self }
    }

    /// Whether it is about calls that may never have started, which only the tap is sure to have seen.
    pub(super) fn is_about_asking(&self) -> bool {
        matches!(self.outcome, Wanted::Asked | Wanted::Refused | Wanted::Waiting)
    }

    pub(super) fn says_arguments(&self) -> bool {
        !self.arguments.is_empty()
    }

    pub(super) fn says_outcome(&self) -> bool {
        self.outcome != Wanted::NoError || self.times.is_some()
    }

    pub(super) fn sound(&self) -> Outcome {
        self.arguments.iter().try_for_each(|(path, wanted)| refuse_flawed(&has_field(path, wanted.clone())))?;
        self.result.iter().try_for_each(refuse_flawed)
    }

    /// No call has a misspelt argument, so a call with it would always be absent.
    pub(super) fn refuse_unknown_argument(&self, calls: &[ToolCall], evidence: &Evidence) -> Outcome {
        let own = calls.iter().filter(|call| call.name == self.name).filter_map(|call| call.arguments.as_object());
        let mut known: BTreeSet<&str> = own.flat_map(|arguments| arguments.keys().map(String::as_str)).collect();
        let schema: BTreeSet<_> = self.parameters(evidence).collect();
        // Where the calls' arguments were renamed, the schema's own names are not theirs.
        if known.is_subset(&schema) {
            known.extend(schema);
        }
        known.extend(portable_arguments(&self.name).unwrap_or_default().iter().copied());
        let mut keys = self.arguments.iter().map(|(path, _)| argument_name(path)).filter(|key| !key.is_empty());
        match keys.find(|key| !known.is_empty() && !known.contains(key)) {
            Some(key) => Err(proves_nothing(&format!(
                "{} has an {}",
                self.name,
                crate::base::text::unknown("argument", key, known)
            ))),
            None => Ok(()),
        }
    }

    /// As [`Self::is_meant`], for a call that must not happen. It is an error where there is no telling.
    fn may_be_meant(&self, call: &ToolCall, evidence: &Evidence) -> Outcome<bool> {
        if call.name != self.name {
            return Ok(false);
        }
        let nothing = Value::Object(Default::default());
        let arguments = if call.arguments.is_null() || call.arguments == "" { &nothing } else { &call.arguments };
        let mut answer = Ok(true);
        for (path, unwanted) in &self.arguments {
            let name = argument_name(path);
            let is_left_out = arguments.is_object() && arguments.get(name).is_none();
            if is_left_out && self.parameters(evidence).any(|parameter| parameter == name) {
                return Ok(false);
            }
            match has_field(path, unwanted.clone()).forbids(Subject::Json(arguments)) {
                Ok(false) => return Ok(false),
                Ok(true) => {}
                Err(doubt) => answer = Err(doubt.with("argument", path).with("call", call.to_string())),
            }
        }
        answer
    }

    /// A count says too that there is no other such call.
    fn refuse_uncounted(&self, calls: &[ToolCall], evidence: &Evidence) -> Outcome {
        let arguments = self.arguments.iter().map(|(path, wanted)| (path.clone(), wanted.clone().exact())).collect();
        let exactly = Self { arguments, ..self.clone() };
        // A call whose arguments could not be read did not run.
        let mut uncounted = calls.iter().filter(|call| call.arguments.is_object() && !self.is_meant(call));
        uncounted.try_for_each(|call| exactly.may_be_meant(call, evidence).map(drop))
    }

    /// The names in the tool's schema.
    fn parameters<'a>(&self, evidence: &'a Evidence) -> impl Iterator<Item = &'a str> + use<'a> {
        let mut offered = evidence.exchanges.iter().flatten().chain(&evidence.others);
        let schema = offered.find_map(|exchange| exchange.request.tool_schema(&self.name));
        schema.and_then(|schema| schema["properties"].as_object()).into_iter().flatten().map(|(name, _)| name.as_str())
    }

    fn is_meant(&self, call: &ToolCall) -> bool {
        let fits =
            |(path, wanted): &(String, Matcher)| has_field(path, wanted.clone()).holds(Subject::Json(&call.arguments));
        call.name == self.name && self.arguments.iter().all(fits)
    }

    /// Whether a call is one that is meant, and ended as described.
    pub(super) fn describes(&self, call: &ToolCall, evidence: &Evidence) -> Outcome<bool> {
        let has_result =
            |wanted: &Matcher| call.result.as_ref().is_some_and(|result| wanted.holds(Subject::Text(result)));
        if !self.is_meant(call) || !self.result.as_ref().is_none_or(has_result) {
            return Ok(false);
        }
        if let Some((result, wanted)) = call.result.as_ref().zip(self.result.as_ref()) {
            refuse_negation_on_blank("the result", result, wanted)
                .map_err(|blank| blank.with("call", call.to_string()))?;
        }
        self.has_outcome(call, evidence)
    }

    fn has_outcome(&self, call: &ToolCall, evidence: &Evidence) -> Outcome<bool> {
        let unflagged = || {
            let failure = unobservable("whether a tool failed").with("call", call.to_string());
            failure.with("hint", "leave out the outcome, and say what the `result` must be")
        };
        // Any other matcher could hold of an error's text by accident.
        let says_result = self.result.as_ref().is_some_and(|wanted| !wanted.holds_on_nothing());
        // On the wire, an error that nobody flagged looks like a success.
        let is_flagged = call.is_error.is_some() && evidence.shows(Capability::ToolEvents);
        let is_in_doubt = !is_flagged && !says_result && call.result.as_deref().is_some_and(reads_like_an_error);
        match (self.outcome, call.state, call.is_error) {
            (Wanted::Asked, ..) => Ok(true),
            (Wanted::Refused, CallState::Ran, _) if says_result && !evidence.shows(Capability::Denials) => {
                Ok(!is_flagged || call.is_error == Some(true) || may_be_refused(call, evidence))
            }
            (Wanted::Refused, CallState::Ran, _) if may_be_refused(call, evidence) => Err(refusal_in_doubt(call)),
            (Wanted::Refused, state, _) => Ok(state == CallState::Refused),
            (Wanted::Waiting, state, _) => Ok(state == CallState::Waiting),
            // A script's structured reply is whole without a result.
            (Wanted::NoError, CallState::Asked, None) => Ok(evidence.without_result.contains(&call.id)),
            (_, CallState::Asked | CallState::Waiting, _) => Ok(false),
            (Wanted::Any | Wanted::Error, CallState::Refused, _) => Ok(call.result.is_some()),
            (_, CallState::Refused, _) => Ok(false),
            (Wanted::NoError | Wanted::Success | Wanted::Error, _, None | Some(false)) if is_in_doubt => {
                Err(Failure::error("the result reads like an error, and this target may not flag those")
                    .with("call", call.to_string())
                    .with("hint", "say what the `result` must be, or accept any outcome"))
            }
            (Wanted::NoError | Wanted::Success, _, None | Some(false))
                if !is_flagged && !says_result && may_be_refused(call, evidence) =>
            {
                Err(refusal_in_doubt(call))
            }
            (Wanted::NoError | Wanted::Success | Wanted::Error, _, None | Some(false))
                if call.is_unfit && !says_result =>
            {
                Err(Failure::error(
                    "the agent should not have run this call, and its result does not say whether it did",
                )
                .with("call", call.to_string())
                .with("hint", "say what the `result` must be, and check the tool's effect"))
            }
            (Wanted::Any, ..) | (Wanted::NoError, _, None) => Ok(true),
            (_, _, None) => Err(unflagged()),
            (outcome, _, Some(is_error)) => Ok(is_error == (outcome == Wanted::Error)),
        }
    }

    /// Whether a call is one that must not be run. One that failed or never ended counts; a refused one does not.
    pub(super) fn forbids(&self, call: &ToolCall, evidence: &Evidence) -> Outcome<bool> {
        let has_ended_so = match self.outcome {
            Wanted::NoError | Wanted::Any => Ok(call.state != CallState::Refused),
            _ => self.has_outcome(call, evidence),
        };
        let has_result = match (&self.result, &call.result) {
            (Some(unwanted), Some(result)) => {
                unwanted.forbids(Subject::Text(result)).map_err(|doubt| doubt.with("call", call.to_string()))
            }
            (unwanted, _) => Ok(unwanted.is_none()),
        };
        let answers = [self.may_be_meant(call, evidence), has_result, has_ended_so];
        if answers.contains(&Ok(false)) {
            return Ok(false);
        }
        answers.into_iter().try_for_each(|answer| answer.map(drop))?;
        let is_about_running = matches!(self.outcome, Wanted::NoError | Wanted::Any);
        if is_about_running && may_be_refused(call, evidence) { Err(refusal_in_doubt(call)) } else { Ok(true) }
    }

    pub(super) fn find_in(&self, calls: &[ToolCall], evidence: &Evidence) -> Outcome {
        self.sound()?;
        let well: Vec<_> =
            calls.iter().filter(|call| self.is_meant(call)).map(|call| self.describes(call, evidence)).collect();
        let held = match self.times {
            None if well.contains(&Ok(true)) => true,
            times => {
                if times.is_some() {
                    self.refuse_uncounted(calls, evidence)?;
                }
                let well = well.into_iter().collect::<Outcome<Vec<_>>>()?;
                Some(well.len()) == times && !well.contains(&false)
            }
        };
        let was_called = calls.iter().any(|call| call.name == self.name);
        let is_unusable = was_called
            && evidence
                .exchanges
                .iter()
                .flatten()
                .all(|exchange| !callable(&exchange.request).contains(self.name.as_str()));
        let is_unanswered = calls.iter().any(|call| self.is_meant(call) && call.result.is_none());
        let hint = if is_unanswered {
            "a call with no result has not run; to check its arguments, give it the outcome `asked`"
        } else {
            ""
        };
        let note = if is_unusable && evidence.exchanges.is_some() {
            "no request let the model call this tool, so a real one could not have"
        } else {
            ""
        };
        require(held, || listed(calls, "\n", "no tool call"))
            .map_err(|failure| failure.with("note", note).with("hint", hint))
    }
}

/// The first key of a path.
fn argument_name(path: &str) -> &str {
    path.split(['.', '[']).next().unwrap_or_default()
}

fn may_be_refused(call: &ToolCall, evidence: &Evidence) -> bool {
    let is_refusal = |result| evidence.steered.refused.contains(&call.id) || reads_like_a_refusal(result);
    !evidence.shows(Capability::Denials) && call.result.as_deref().is_some_and(is_refusal)
}

/// A tool that did run may say "declined" too.
fn refusal_in_doubt(call: &ToolCall) -> Failure {
    unobservable("whether a call was refused").with("call", call.to_string()).with(
        "hint",
        "expect the outcome `refused` with the `result` that a refusal has, and check that the tool's effect is absent",
    )
}

impl fmt::Display for ToolMatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let arguments = self.arguments.iter().map(|(path, wanted)| format!("{path} {wanted}"));
        let outcome = match self.outcome {
            Wanted::Success => Some("it succeeds".to_owned()),
            Wanted::Error => Some("it fails".to_owned()),
            Wanted::Asked => Some("asked for, whether or not it runs".to_owned()),
            Wanted::Refused => Some("it is refused".to_owned()),
            Wanted::Waiting => Some("it waits".to_owned()),
            Wanted::NoError | Wanted::Any => None,
        };
        let result = self.result.as_ref().map(|wanted| format!("its result {wanted}"));
        let times = self.times.map(|times| crate::base::text::count(times, "time"));
        let parts: Vec<_> = times.into_iter().chain(arguments).chain(outcome).chain(result).collect();
        if parts.is_empty() { f.write_str(&self.name) } else { write!(f, "{} ({})", self.name, parts.join("; ")) }
    }
}
