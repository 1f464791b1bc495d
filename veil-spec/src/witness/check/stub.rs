//! Checks on what the agent asked of a stubbed API.

use serde_json::Value;

use super::evidence::StubEvidence;
use super::{Check, Need, listed, proves_nothing};
use crate::base::failure::{Failure, Outcome};
use crate::base::text;
use crate::data::matcher::{Matcher, Sought, Subject};

const PARTS: [&str; 5] = ["method", "path", "query", "headers", "body"];

/// Every HTTP client adds these, so they say nothing about the agent.
pub(crate) const ROUTINE_HEADERS: [&str; 8] = [
    "accept",
    "accept-encoding",
    "accept-language",
    "connection",
    "content-length",
    "content-type",
    "host",
    "user-agent",
];

#[track_caller]
pub(crate) fn requests(variable: String, wanted: Matcher) -> Check {
    Check::matching(&format!("the list of requests to {variable}"), 4, wanted, move |evidence, wanted| {
        wanted.sought().iter().try_for_each(refuse_impossible)?;
        let has_seen_it_all = match &evidence.settled()?.run {
            Some(run) => !run.is_followed,
            None => evidence.response.is_some() || evidence.value.is_some(),
        };
        if !has_seen_it_all {
            return Err(Failure::error("this step did not start the agent's work, so it may have missed a request")
                .with("hint", "check the step that did, or every request with `stub_requests(variable)`"));
        }
        let requests = Value::from(of(&evidence.stubs, &variable)?);
        let received = || {
            let each = requests.as_array().into_iter().flatten();
            listed(each.map(|request| text::clip(&request.to_string(), 400).into_owned()), "\n", "no request")
        };
        wanted.verify_among(&[Subject::Json(&requests)], received)
    })
    .needing([Need::SignOfLife])
}

/// What no request could have would always be absent.
fn refuse_impossible(sought: &Sought) -> Outcome {
    let why = match Vec::from_iter(sought.keys.iter().map(String::as_str))[..] {
        [part, ..] if !PARTS.contains(&part) => text::unknown("part of a request", part, PARTS),
        ["headers", name] if ROUTINE_HEADERS.contains(&name.to_lowercase().as_str()) => {
            format!("every client sends `{name}`, so it is not kept")
        }
        ["path"] if ["/*", "/{", "/:"].iter().any(|wildcard| sought.text.contains(wildcard)) => {
            "a `path` is compared letter for letter, with no wildcard; use `starts_with` or `matches`".to_owned()
        }
        [] if !sought.text.is_empty() => {
            "a request is no text; name its `method`, `path`, `query`, `headers` or `body`".to_owned()
        }
        ["method"] if sought.text.contains(char::is_lowercase) => "a `method` is written in capitals".to_owned(),
        ["path"] if sought.text.contains("://") => "a `path` has no host before it".to_owned(),
        ["path"] if sought.text.contains('?') => "a `path` ends before the `?`, and the rest is its `query`".to_owned(),
        _ => return Ok(()),
    };
    Err(proves_nothing(&why))
}

pub(crate) fn of(stubs: &StubEvidence, variable: &str) -> Outcome<Vec<Value>> {
    let unknown = || Failure::error(text::unknown("stub", variable, stubs.keys().map(String::as_str)));
    stubs.get(variable).ok_or_else(unknown)?.clone()
}
