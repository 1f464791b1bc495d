//! Checks on the findings in a reply.

use super::{Check, Evidence, listed, proves_nothing, require};
use crate::base::failure::{Failure, Outcome};
use crate::base::text::quote_up_to;
use crate::data::findings::{self, Finding, Severity};
use crate::data::matcher::{Matcher, Subject};
use crate::data::trace::Ending;

#[track_caller]
pub(crate) fn count(wanted: Matcher) -> Check {
    Check::matching("the number of findings", 2, wanted, |evidence, wanted| {
        hold(evidence, |found| wanted.accepts(found.len()))?;
        // Nobody knows how many were missed, so only "at least so many" is safe.
        if wanted.accepts(of(evidence)?.len() + 1) && wanted.accepts(u32::MAX) {
            return Ok(());
        }
        none_unread(evidence, |_| true)
    })
}

/// Some finding has one of these severities; or, when they are not wanted, none has any.
#[track_caller]
pub(crate) fn severity(labels: Vec<String>, is_wanted: bool) -> Check {
    let name = format!("{} finding is {}", if is_wanted { "some" } else { "no" }, labels.join(" or "));
    Check::new(name, 2, move |evidence| {
        let named = labels.iter().map(|label| Severity::parse(label)).collect::<Result<Vec<_>, _>>();
        let named = named.map_err(|why| proves_nothing(&why))?;
        if named.is_empty() {
            return Err(proves_nothing("it lists no severity"));
        }
        // A finding that says HIGH, or nothing, may be just what must not be there.
        let counts = |severity| named.contains(&severity) || (!is_wanted && severity == Severity::Other);
        hold(evidence, |found| found.iter().any(|finding| counts(finding.severity)) == is_wanted)?;
        if is_wanted { Ok(()) } else { none_unread(evidence, counts) }
    })
}

#[track_caller]
pub(crate) fn confidence(least: f64) -> Check {
    Check::new(format!("there are findings, and each states a confidence of at least {least}"), 2, move |evidence| {
        if !(0.0..=1.0).contains(&least) {
            return Err(proves_nothing("a confidence is from 0 to 1"));
        }
        hold(evidence, |found| !found.is_empty())?;
        let mut doubted = of(evidence)?;
        doubted.retain(|finding| finding.confidence.is_none_or(|stated| stated < least));
        let show = |finding: &Finding| match finding.confidence {
            Some(stated) => format!("{stated} for {finding}"),
            None => format!("no confidence for {finding}"),
        };
        require(doubted.is_empty(), || listed(doubted.iter().map(show), "\n", ""))
    })
}

#[track_caller]
pub(crate) fn text(wanted: Matcher) -> Check {
    Check::matching("the text of the findings", 2, wanted, |evidence, wanted| {
        hold(evidence, |found| {
            wanted.holds(Subject::Text(&found.iter().map(|finding| &*finding.text).collect::<Vec<_>>().join("\n")))
        })?;
        if wanted.has_negation() { none_unread(evidence, |_| true) } else { Ok(()) }
    })
}

/// A run that failed or said nothing has not found that all is well.
fn of(evidence: &Evidence) -> Outcome<Vec<Finding>> {
    let trace = &evidence.run()?.trace;
    require(trace.ending == Ending::Finished, || format!("a run that is {}", trace.ending))?;
    findings::read(&trace.reply).map_err(Failure::received)
}

/// A finding in a form that we cannot read is not absent.
fn none_unread(evidence: &Evidence, matters: impl Fn(Severity) -> bool) -> Outcome {
    let (reply, found) = (&evidence.run()?.trace.reply, of(evidence)?);
    let strays = findings::strays(reply, &found);
    let is_unrated = found.is_empty() && strays.is_empty();
    let (why, line) = if let Some(stray) = strays.iter().find(|stray| matters(stray.severity)) {
        ("the reply gives a severity in a form that cannot be read as a finding", stray.line.as_str())
    } else if let Some(line) = findings::unlisted_trouble(reply).filter(|_| is_unrated) {
        ("the reply tells of trouble, lists no finding, and does not say that there is none", line)
    } else {
        return Ok(());
    };
    let hint =
        "ask the agent for a JSON `findings` list, or for lines such as `- CRITICAL: what is wrong` or `No findings`";
    Err(Failure::error(why).with("it says", quote_up_to(line, 300)).with("hint", hint))
}

fn hold(evidence: &Evidence, holds: impl FnOnce(&[Finding]) -> bool) -> Outcome {
    let found = of(evidence)?;
    let reply = &evidence.run()?.trace.reply;
    require(holds(&found), || listed(&found, "\n", &format!("no finding in {}", quote_up_to(reply, 300))))
}
