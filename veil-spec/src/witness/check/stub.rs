//! Checks on what the agent asked of a stubbed API.

use serde_json::Value;

use super::evidence::StubEvidence;
use super::{Check, Need, listed, require};
use crate::base::failure::{Failure, Outcome};
use crate::base::text;
use crate::data::matcher::{Matcher, Subject};

#[track_caller]
pub(crate) fn requests(variable: String, wanted: Matcher) -> Check {
    Check::matching(&format!("the list of requests to {variable}"), 4, wanted, move |evidence, wanted| {
        if wanted.has_negation() && wanted.to_string().contains("/*") {
            return Err(super::proves_nothing("`*` is a wildcard only in a stub's own path; here, use `starts_with`"));
        }
        let has_seen_it_all = match &evidence.settled()?.run {
            Some(run) => !run.is_followed,
            None => evidence.response.is_some() || evidence.value.is_some(),
        };
        if !has_seen_it_all {
            return Err(Failure::error("this step did not start the agent's work, so it may have missed a request")
                .with("hint", "check the step that did, or every request with `stub_requests(variable)`"));
        }
        let requests = Value::from(of(&evidence.stubs, &variable)?);
        // A method that is forbidden in lower case is forbidden.
        let mut lowered = requests.clone();
        for method in lowered.as_array_mut().into_iter().flatten().map(|request| &mut request["method"]) {
            *method = method.as_str().map(str::to_lowercase).into();
        }
        let subjects = [Subject::Json(&requests), Subject::Json(&lowered)];
        require(wanted.holds(subjects[0]) && wanted.holds_among(&subjects), || {
            let each = requests.as_array().into_iter().flatten();
            listed(each.map(|request| text::clip(&request.to_string(), 400).into_owned()), "\n", "no request")
        })
    })
    .needing([Need::SignOfLife])
}

pub(crate) fn of(stubs: &StubEvidence, variable: &str) -> Outcome<Vec<Value>> {
    let unknown = || Failure::error(text::unknown("stub", variable, stubs.keys().map(String::as_str)));
    stubs.get(variable).ok_or_else(unknown)?.clone()
}
