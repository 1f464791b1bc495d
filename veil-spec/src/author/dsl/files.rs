//! What an agent finds around it: files, and a web page.

use super::Step;
use super::kind::{Plain, Served, Text};
use crate::data::matcher::Matcher;
use crate::engine::step::{Action, Page};
use crate::witness::check::value;

/// Writes a file in the workspace, with the folders that it needs.
///
/// ```no_run
/// # use veil_spec::prelude::*;
/// # async fn spec() -> Outcome {
/// write_file("notes/today.txt", marker("NOTE")).await?;
/// # Ok(()) }
/// ```
#[track_caller]
pub fn write_file(path: impl Into<String>, content: impl Into<String>) -> Step<Plain> {
    Step::new(Action::WriteFile { path: path.into(), content: content.into() })
}

/// Reads a file in the workspace.
///
/// ```no_run
/// # use veil_spec::prelude::*;
/// # async fn spec() -> Outcome {
/// let report = file("report.txt").expect(starts_with("Summary")).await?;
/// # Ok(()) }
/// ```
#[track_caller]
pub fn file(path: impl Into<String>) -> Step<Text> {
    Step::new(Action::ReadFile(path.into()))
}

/// Serves a web page on loopback until the spec ends.
///
/// ```no_run
/// # use veil_spec::prelude::*;
/// # async fn spec() -> Outcome {
/// let page = serve_page("<p>Open until six.</p>").await?;
/// task().prompt(format!("When does {} say they close?", page.url())).expect_tool("web_fetch").await?;
/// # Ok(()) }
/// ```
#[track_caller]
pub fn serve_page(html: impl Into<String>) -> Step<Served> {
    Step::new(Action::ServePage(Page::new(html.into())))
}

impl Step<Text> {
    /// It exists, and its text matches (level 4).
    #[track_caller]
    pub fn expect(self, wanted: impl Into<Matcher>) -> Self {
        self.with(value::matches("it", 4, "no such file", wanted.into()))
    }

    /// It does not exist (level 4).
    #[track_caller]
    pub fn expect_absent(self) -> Self {
        self.with(value::absent("it does not exist", 4))
    }
}
