//! Checks on an HTTP response.

use super::whole::refuse_negation_on_blank;
use super::{Check, Need, require};
use crate::base::failure::Failure;
use crate::data::matcher::{Matcher, Subject, has_field, not, present};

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
        let values = evidence.response()?.headers.get_all(&name);
        let all: Vec<_> = values.iter().map(|value| String::from_utf8_lossy(value.as_bytes())).collect();
        wanted.verify_among(&Vec::from_iter(all.iter().map(|value| Subject::Text(value))), || all.join("\n"))
    })
}

#[track_caller]
pub(crate) fn body(wanted: Matcher) -> Check {
    let need = wanted.holds_on_nothing().then_some(Need::Body);
    Check::matching("the body", 2, wanted, |evidence, wanted| {
        let response = evidence.response()?;
        wanted.verify(Subject::Text(&response.body), "")?;
        // What is forbidden may come in pieces.
        let mut texts = response.joined_texts();
        // In one JSON document the pieces may as well be ids, which together would fit many a pattern.
        texts.retain(|joined| !response.is_one_document() || wanted.concerns(joined));
        texts.iter().try_for_each(|joined| {
            let subjects = [Subject::Text(&response.body), Subject::Text(joined)];
            wanted.verify_among(&subjects, || wanted.show(Subject::Text(joined), "joined from its pieces"))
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
        wanted.verify(Subject::Json(&found), "")?;
        found.as_str().map_or(Ok(()), |text| refuse_negation_on_blank("the field", text, wanted))
    })
}

#[track_caller]
pub(crate) fn no_field(path: String) -> Check {
    Check::new(format!("`{path}` is absent"), 1, move |evidence| {
        let response = evidence.response()?;
        if path.contains("[*]") {
            return Err(super::proves_nothing("a path with `[*]` is absent as soon as one item lacks it"));
        }
        if path.split('.').any(|key| key == "$" || key == "*") {
            return Err(super::proves_nothing("no field has such a path; write it as in `users[0].name`"));
        }
        let body = response.value()?;
        let shown = response.names.find(body, &path)?.unwrap_or_else(|| body.clone());
        not(has_field(&response.names.spell(&path)?, present()))
            .verify_among(&[Subject::Json(body)], || crate::base::text::clip(&shown.to_string(), 300).into_owned())
    })
}

fn level(wanted: &Matcher) -> u8 {
    if wanted.is_about_presence() { 1 } else { 2 }
}
