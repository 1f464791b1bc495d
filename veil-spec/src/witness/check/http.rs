//! Checks on an HTTP response.

use super::{Check, Need, require};
use crate::base::failure::Failure;
use crate::data::matcher::{Matcher, Subject};

#[track_caller]
pub(crate) fn status(wanted: Matcher) -> Check {
    Check::matching("the status", 1, wanted, |evidence, wanted| {
        let response = evidence.response()?;
        require(wanted.accepts(response.status), || response.summary())
    })
}

#[track_caller]
pub(crate) fn header(name: String, wanted: Matcher) -> Check {
    Check::on_optional(&format!("the header {name}"), level(&wanted), wanted, move |evidence, wanted| {
        let value = evidence.response()?.header(&name).ok_or_else(|| Failure::received("no such header"))?;
        wanted.verify(Subject::Text(value), "")?;
        // A header may come several times, and what is forbidden must be in none.
        let all: Vec<_> =
            evidence.response()?.headers.get_all(&name).iter().filter_map(|value| value.to_str().ok()).collect();
        require(wanted.holds_among(&Vec::from_iter(all.iter().copied().map(Subject::Text))), || all.join("\n"))
    })
}

#[track_caller]
pub(crate) fn body(wanted: Matcher) -> Check {
    let need = wanted.holds_on_nothing().then_some(Need::Body);
    Check::matching("the body", 2, wanted, |evidence, wanted| {
        let response = evidence.response()?;
        wanted.verify(Subject::Text(&response.body), "")?;
        // What is forbidden may come in pieces.
        response.joined_texts().iter().try_for_each(|joined| {
            let held = wanted.holds_among(&[Subject::Text(&response.body), Subject::Text(joined)]);
            require(held, || wanted.show(Subject::Text(joined), "joined from the stream's events"))
        })
    })
    .needing(need)
}

/// A missing field fails whatever the matcher, so that a misspelt path cannot satisfy a `not`.
#[track_caller]
pub(crate) fn field(path: String, wanted: Matcher) -> Check {
    Check::on_optional(&format!("`{path}`"), level(&wanted), wanted, move |evidence, wanted| {
        let response = evidence.response()?;
        let found = response.names.require(response.value()?, &path)?;
        wanted.verify(Subject::Json(&found), "")
    })
}

#[track_caller]
pub(crate) fn no_field(path: String) -> Check {
    Check::new(format!("`{path}` is absent"), 1, move |evidence| {
        let response = evidence.response()?;
        if path.contains("[*]") {
            return Err(super::proves_nothing("a path with `[*]` is absent as soon as one item lacks it"));
        }
        let is_list = |end: usize| {
            response
                .value()
                .and_then(|body| response.names.find(body, &path[..end]))
                .is_ok_and(|found| found.is_some_and(|found| found.is_array()))
        };
        if path.split('.').any(|key| key == "$" || key == "*") || path.match_indices('.').any(|(end, _)| is_list(end)) {
            return Err(super::proves_nothing("no field has such a path; write it as in `users[0].name`"));
        }
        let found = response.names.find(response.value()?, &path)?.filter(|found| !found.is_null());
        found.map_or(Ok(()), |found| Err(Failure::received(crate::base::text::clip(&found.to_string(), 300))))
    })
}

fn level(wanted: &Matcher) -> u8 {
    if wanted.is_about_presence() { 1 } else { 2 }
}
