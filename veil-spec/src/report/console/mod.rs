//! The console: progress on a terminal, and plain lines in a pipe.

mod changes;
mod spec;
mod summary;

use std::cell::RefCell;
use std::fmt::Display;
use std::io::{IsTerminal, Write};
use std::sync::OnceLock;
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressStyle};

pub(crate) use self::changes::render as render_changes;
pub(super) use self::spec::label;
pub(crate) use self::spec::render as render_spec;
pub(super) use self::summary::{counts, opening};
use crate::base::text::{printable, without_colour};
use crate::data::event::RunEvent;
use crate::data::results::{RunInfo, RunResult, SpecResult};

/// Colours by their role.
pub(crate) const GOOD: Style = AnsiColor::Green.on_default().bold();
pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(crate) const UNSURE: Style = AnsiColor::Yellow.on_default().bold();
pub(crate) const LABEL: Style = AnsiColor::Cyan.on_default();
pub(crate) const QUIET: Style = Style::new().dimmed();

/// Styles one line of text. Whatever is in it stays text.
pub(crate) fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{}{style:#}", printable(&text.to_string()))
}

static LOST_OUTPUT: OnceLock<String> = OnceLock::new();

/// Writes to standard output. A reader that has gone is no problem, and no problem here stops the run.
pub(crate) fn print(text: &str) {
    let written = anstream::stdout().lock().write_all(text.as_bytes());
    if let Some(error) = written.err().filter(|error| error.kind() != std::io::ErrorKind::BrokenPipe) {
        LOST_OUTPUT.get_or_init(|| format!("cannot write to standard output: {error}"));
    }
}

/// Why some of what was printed did not arrive.
pub(crate) fn lost_output() -> Option<&'static str> {
    LOST_OUTPUT.get().map(String::as_str)
}

pub(crate) fn warning(text: &str) -> String {
    format!("{} {}", paint(UNSURE, "warning:"), printable(text))
}

/// Writes a problem with the run itself to standard error.
pub(crate) fn complain(problem: &str) {
    let lines: Vec<_> = problem.lines().map(printable).collect();
    let _ = writeln!(anstream::stderr(), "{} {}", paint(BAD, "error:"), lines.join("\n"));
}

/// `None` unless both outputs are a terminal.
pub(super) fn progress_bar(length: Option<usize>) -> Option<ProgressBar> {
    (std::io::stdout().is_terminal() && std::io::stderr().is_terminal()).then(|| {
        let template = if length.is_some() {
            "{spinner} {pos}/{len} {elapsed} {wide_msg}"
        } else {
            "{spinner} {pos} {elapsed} {wide_msg}"
        };
        let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = ProgressBar::new(length.unwrap_or(0) as u64).with_style(style);
        bar.enable_steady_tick(Duration::from_millis(100));
        bar
    })
}

/// The command that runs one spec again, given its id and its target.
pub(crate) type Rerun<'a> = &'a dyn Fn(&str, &str) -> String;

pub(crate) struct Console<'a> {
    info: &'a RunInfo,
    rerun: Rerun<'a>,
    /// Leaves out the specs that passed or were skipped.
    quiet: bool,
    progress: Option<ProgressBar>,
    running: RefCell<Vec<String>>,
}

impl<'a> Console<'a> {
    pub(crate) fn start(info: &'a RunInfo, specs: usize, rerun: Rerun<'a>, quiet: bool) -> Self {
        print(&summary::opening(info, specs));
        let progress = progress_bar(Some(specs));
        Self { info, rerun, quiet, progress, running: RefCell::default() }
    }

    pub(crate) fn show(&self, event: RunEvent<'_>) {
        let mut running = self.running.borrow_mut();
        match event {
            RunEvent::Started { id } => running.extend(self.progress.is_some().then(|| id.to_owned())),
            RunEvent::Finished(result) => {
                let is_shown = !result.not_run && (!self.quiet || result.is_notable());
                let block = if is_shown { spec::render(result, self.info, self.rerun) } else { String::new() };
                let Some(bar) = &self.progress else { return print(&block) };
                bar.suspend(|| print(&block));
                bar.inc(1);
                if let Some(position) = running.iter().position(|id| *id == result.id) {
                    running.remove(position);
                }
            }
        }
        self.progress.iter().for_each(|bar| bar.set_message(printable(&running.join(", ")).into_owned()));
    }

    pub(crate) fn finish(self, run: &RunResult) {
        self.progress.iter().for_each(ProgressBar::finish_and_clear);
        print(&summary::closing(run));
    }
}

/// What the console says of a spec, without its colours.
pub(super) fn plain(result: &SpecResult, info: &RunInfo) -> String {
    let block = spec::render(result, info, &|_, _| result.rerun.clone().unwrap_or_default());
    without_colour(block.trim())
}

pub(super) fn seconds(milliseconds: u64) -> String {
    format!("{:.2}s", milliseconds as f64 / 1000.0)
}
