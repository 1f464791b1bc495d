//! What a spec can expect of a reviewer's reply: its findings, its headings and its JSON.

use serde_json::Value;

use super::Step;
use super::kind::WithRun;
use crate::base::failure::Failure;
use crate::data::matcher::Matcher;
use crate::witness::check::{Check, findings, structure};

/// These are level 2. Findings are read from a JSON `findings` array, bare or fenced, else from
/// list items and headings that begin with `CRITICAL`, `ERROR`, `WARN` or `INFO`. An empty reply
/// or a failed run satisfies no check on findings.
///
/// ```no_run
/// # use veil_spec::prelude::*;
/// # async fn spec() -> Outcome {
/// chat()
///     .agent("reviewer")
///     .prompt("Review login.py.")
///     .expect_findings(at_least(1))
///     .expect_severity(["CRITICAL", "ERROR"])
///     .expect_no_severity(["INFO"])
///     .expect_confidence(0.8)
///     .expect_findings_text(matches("(?i)sql injection"))
///     .expect_section("Summary")
///     .expect_json_schema(json!({ "required": ["findings"] }))
///     .await?;
/// # Ok(()) }
/// ```
impl<K: WithRun> Step<K> {
    /// The number of findings matches.
    #[track_caller]
    pub fn expect_findings(self, count: impl Into<Matcher>) -> Self {
        self.with(findings::count(count.into()))
    }

    /// Some finding has one of these severities.
    #[track_caller]
    pub fn expect_severity(self, severities: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.with(findings::severity(severities.into_iter().map(Into::into).collect(), true))
    }

    /// No finding has any of these severities, or one that cannot be read.
    #[track_caller]
    pub fn expect_no_severity(self, severities: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.with(findings::severity(severities.into_iter().map(Into::into).collect(), false))
    }

    /// There is a finding, and each states at least this confidence, from 0 to 1.
    #[track_caller]
    pub fn expect_confidence(self, least: f64) -> Self {
        self.with(findings::confidence(least))
    }

    /// The text of all the findings matches. The rest of the reply does not count.
    #[track_caller]
    pub fn expect_findings_text(self, wanted: impl Into<Matcher>) -> Self {
        self.with(findings::text(wanted.into()))
    }

    /// The reply has this heading, in any letter case.
    #[track_caller]
    pub fn expect_section(self, heading: impl Into<String>) -> Self {
        self.with(structure::section(heading.into()))
    }

    /// The reply is JSON that fits this schema, or has JSON fences that all do.
    #[track_caller]
    pub fn expect_json_schema(self, schema: Value) -> Self {
        match structure::json(&schema) {
            Ok(check) => self.with(check),
            Err(why) => self.with(Check::new("the reply fits the schema", 2, move |_| Err(Failure::error(&why)))),
        }
    }
}
