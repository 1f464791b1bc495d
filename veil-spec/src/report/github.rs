//! GitHub Actions: annotations in the log, and a summary on the job's page.

use std::fmt::Write;
use std::path::Path;

use super::baseline::Comparison;
use super::{console, explaining, gist, source, title};
use crate::base::text::{clip, count, printable};
use crate::data::results::{RunInfo, RunResult, SpecResult, Status};

/// GitHub drops a step's whole summary when it is over 1 MiB, and a step may hold several runs.
const SECTION_BYTES: usize = 100_000;

/// One workflow command for each spec that needs a look. `root` is the checkout.
pub(crate) fn annotations(run: &RunResult, root: Option<&Path>) -> String {
    let mut text = String::new();
    for result in notable(run) {
        let level = if result.blocks() { "error" } else { "warning" };
        // A check in a helper's file would put the note far from the spec.
        let of_problem = explaining(result).and_then(|attempt| attempt.first_problem()?.1);
        let place = of_problem.filter(|place| place.file == result.place.file).unwrap_or(&result.place);
        let _ = writeln!(
            text,
            "::{level} file={},line={},col={},title={}::{}",
            property(&source::in_repository(place, result.source_folder, root)),
            place.line,
            place.column,
            property(&title(result, &run.info)),
            message(&clip(&console::plain(result, &run.info), 4000))
        );
    }
    for warning in &run.info.warnings {
        let _ = writeln!(text, "::warning title=veil-spec::{}", message(warning));
    }
    text + &run.stopped.as_ref().map(|reason| trouble(&reason.to_string())).unwrap_or_default()
}

/// The annotation for a problem with the run itself.
pub(crate) fn trouble(problem: &str) -> String {
    format!("::error title=veil-spec::{}\n", message(&clip(problem, 4000)))
}

pub(crate) fn summary(run: &RunResult, comparison: Option<&Comparison>) -> String {
    let mut text = format!(
        "## {} veil-spec: {}\n\n{} in {}; {}\n\n",
        if run.exit_code == 0 { "✅" } else { "❌" },
        console::counts(&run.specs),
        code(console::opening(&run.info, run.specs.len()).trim_start_matches("running ").trim_end()),
        console::seconds(run.duration_ms),
        code(&run.spend.to_string())
    );
    if let Some(reason) = &run.stopped {
        let _ = writeln!(text, "**Stopped:** {}\n", code(&reason.to_string()));
    }
    text += "| group | target | result |\n|---|---|---|\n";
    let row = |group: &[SpecResult]| {
        let mark = match () {
            () if group.iter().any(SpecResult::blocks) => "❌",
            () if group.iter().any(|result| result.status() == Status::Passed) => "✅",
            () => "➖",
        };
        format!("| {} | {} | {mark} {} |\n", code(&group[0].group), code(&group[0].target), console::counts(group))
    };
    text += &section(run.specs.chunk_by(|a, b| a.group == b.group && a.target == b.target).map(row));
    if let Some(Comparison { changes, notes }) = comparison {
        let _ = writeln!(text, "### {} since the baseline\n", count(changes.len(), "change"));
        let changes = changes
            .iter()
            .map(|change| format!("- **{}** {} {}\n", change.shift.words(), code(&change.title), code(&change.detail)));
        text += &section(changes.chain(notes.iter().map(|note| format!("- {}\n", code(note)))));
    }
    text + &problems(run)
}

/// The evidence of each spec that needs a look, folded.
pub(crate) fn problems(run: &RunResult) -> String {
    section(notable(run).into_iter().map(|result| folded(result, &run.info)))
}

fn folded(result: &SpecResult, info: &RunInfo) -> String {
    // A blank line would end the HTML block, and Markdown would read what follows.
    let evidence: Vec<_> = clip(&console::plain(result, info), 8000).lines().map(escape).collect();
    format!(
        "<details><summary><b>{}</b> {}: {}</summary><pre>{}</pre></details>\n\n",
        console::label(result).1,
        code(&title(result, info)),
        code(&clip(&gist(result), 160)),
        evidence.join("&#10;")
    )
}

/// GitHub shows only the first few annotations, so those that fail the run come first.
fn notable(run: &RunResult) -> Vec<&SpecResult> {
    let needs_a_look = |result: &&SpecResult| result.blocks() || result.is_notable();
    let mut notable: Vec<_> = run.specs.iter().filter(needs_a_look).collect();
    notable.sort_by_key(|result| !result.blocks());
    notable
}

fn section(mut items: impl Iterator<Item = String>) -> String {
    let mut text = String::new();
    while text.len() < SECTION_BYTES {
        let Some(item) = items.next() else { break };
        text += &item;
    }
    match items.count() {
        0 if text.is_empty() => text,
        0 => text + "\n",
        more => format!("{text}\n… and {more} more, in the log.\n\n"),
    }
}

/// Inside `code`, GitHub makes no links, mentions or emoji.
fn code(text: &str) -> String {
    format!("<code>{}</code>", escape(&clip(text, 400)))
}

/// A character reference is text to both Markdown and HTML.
fn escape(text: &str) -> String {
    let plain = |c: char| !c.is_ascii_punctuation() || ",.:;/-=()'\"".contains(c);
    printable(text).chars().map(|c| if plain(c) { c.to_string() } else { format!("&#{};", u32::from(c)) }).collect()
}

fn message(text: &str) -> String {
    text.lines().map(|line| printable(line).replace('%', "%25")).collect::<Vec<_>>().join("%0A")
}

fn property(text: &str) -> String {
    message(text).replace(':', "%3A").replace(',', "%2C")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::samples::{awkward_text, filled_with, run, spec};
    use super::*;

    #[test]
    fn only_what_fails_the_run_is_an_error_and_it_comes_first() {
        let excused = SpecResult { non_blocking: true, ..spec("g::a", Status::Failed) };
        let text = annotations(&run(vec![excused, spec("g::b", Status::Passed), spec("g::c", Status::Error)]), None);
        let heads: Vec<_> = text.lines().filter_map(|line| line.split("::").nth(1)).collect();
        assert_eq!(heads, ["error file=,line=0,col=0,title=g%3A%3Ac", "warning file=,line=0,col=0,title=g%3A%3Aa"]);
    }

    #[test]
    fn a_huge_run_has_a_summary_that_fits() {
        let text = summary(&run(vec![spec("g::a", Status::Failed); 5000]), None);
        assert!(text.len() < 3 * SECTION_BYTES && text.contains(" more, in the log."));
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn no_text_starts_a_command_or_adds_markup(text in awkward_text()) {
            let awkward = filled_with(&format!("x{text}"));
            let tame = filled_with("x");
            let commands = annotations(&awkward, None);
            prop_assert_eq!(commands.matches(char::is_control).count(), 1);
            let markup = |run| summary(run, None).matches(['<', '>', '|', '`', '*', '[', '\n']).collect::<String>();
            prop_assert_eq!(markup(&awkward), markup(&tame));
        }
    }
}
