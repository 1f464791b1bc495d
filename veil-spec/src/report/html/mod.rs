//! The HTML report: one file that loads nothing. The markup is in `templates/report`.

mod overview;
mod timeline;

use askama::Template;

use self::overview::{Facet, Tally, Tone};
use super::baseline::{Comparison, Shift};
use super::{console, gist, level, skipped_checks};
use crate::base::text::{self, printable};
use crate::data::results::{RunResult, SpecResult, Status};

/// More open specs than this would hide the list.
const OPEN_AT_FIRST: usize = 3;

#[derive(Template)]
#[template(path = "report/page.html")]
struct Document<'a> {
    run: &'a RunResult,
    comparison: Option<&'a Comparison>,
    total: Tally,
    facets: Vec<Facet>,
    groups: Vec<Group<'a>>,
    /// The page's policy runs no script but the one that carries this.
    nonce: String,
}

struct Group<'a> {
    name: &'a str,
    rows: Vec<Row<'a>>,
}

struct Row<'a> {
    spec: &'a SpecResult,
    /// Its position in the run.
    index: usize,
    tone: Tone,
    is_open: bool,
}

pub(crate) fn render(run: &RunResult, comparison: Option<&Comparison>) -> Result<Vec<u8>, String> {
    let total = Tally::of(&run.specs);
    let facets = overview::facets(&run.specs);
    let page = Document { run, comparison, total, facets, groups: groups(&run.specs), nonce: text::random(24) };
    let page = page.render().map_err(|error| error.to_string())?;
    // The templates escape markup. Control characters are written out here, so no field can be forgotten.
    let mut shown = String::with_capacity(page.len());
    for line in page.lines() {
        shown += &line.split('\t').map(printable).collect::<Vec<_>>().join("\t");
        shown.push('\n');
    }
    Ok(shown.into_bytes())
}

/// The groups with something wrong come first, and a spec's targets stand together.
fn groups(specs: &[SpecResult]) -> Vec<Group<'_>> {
    let row = |(index, spec)| Row { spec, index, tone: Tone::of(spec), is_open: false };
    let mut rows: Vec<_> = specs.iter().enumerate().map(row).collect();
    rows.sort_by_key(|row| (&row.spec.group, &row.spec.place, &row.spec.id));
    let mut groups: Vec<Group<'_>> = Vec::new();
    for row in rows {
        match groups.last_mut().filter(|group| group.name == row.spec.group) {
            Some(group) => group.rows.push(row),
            None => groups.push(Group { name: &row.spec.group, rows: vec![row] }),
        }
    }
    groups.sort_by_key(|group| !group.rows.iter().any(|row| row.tone.blocks()));
    let blocking = groups.iter_mut().flat_map(|group| &mut group.rows).filter(|row| row.tone.blocks());
    blocking.take(OPEN_AT_FIRST).for_each(|row| row.is_open = true);
    groups
}

impl Document<'_> {
    fn headline(&self) -> String {
        let total = &self.total;
        let specs = text::count(self.run.specs.len(), "spec");
        match (total.count(Tone::Failed), total.count(Tone::Error), &self.run.stopped) {
            (failed @ 1.., _, _) => format!("{failed} of {specs} failed"),
            (_, errors @ 1.., _) => format!("{errors} of {specs} ended in error"),
            (_, _, Some(_)) => "The run was stopped".to_owned(),
            _ if self.run.exit_code != 0 && self.run.specs.iter().any(|spec| spec.status() == Status::Failed) => {
                "No spec passed".to_owned()
            }
            _ if self.run.exit_code != 0 => "Nothing ran, so nothing passed".to_owned(),
            _ => format!(
                "{} of {specs} passed",
                self.run.specs.iter().filter(|spec| spec.status() == Status::Passed).count()
            ),
        }
    }

    /// What is needed to compare this run with another.
    fn facts(&self) -> Vec<(&'static str, String)> {
        let run = self.run;
        let info = &self.run.info;
        let targets = info.targets.iter().map(|target| {
            let extras = [
                target.version.as_ref().map(|version| format!(" ({version})")),
                target.fault.as_ref().map(|fault| format!(" with the fault {fault}")),
                (!target.tapped).then(|| " with its own model".to_owned()),
            ];
            ("Target", extras.into_iter().flatten().fold(target.name.clone(), |name, extra| name + &extra))
        });
        let skipped = skipped_checks(&run.specs);
        let others = [
            ("Mode", Some(info.mode.to_string())),
            ("Model", info.model.as_ref().map(|model| model.name.clone())),
            ("Judge", info.judge.as_ref().map(|judge| judge.name.clone())),
            ("Checks skipped", (skipped > 0).then(|| skipped.to_string())),
            ("Time", Some(console::seconds(run.duration_ms))),
            ("Spent", Some(run.spend.to_string())),
            ("Revision", info.git_revision.as_ref().map(|revision| revision.chars().take(10).collect())),
        ];
        targets.chain(others.into_iter().filter_map(|(name, value)| Some((name, value?)))).collect()
    }
}

impl Row<'_> {
    fn label(&self) -> &'static str {
        if self.spec.not_run { "not run" } else { console::label(self.spec).1 }
    }

    fn name(&self) -> &str {
        self.spec.id.strip_prefix(&format!("{}::", self.spec.group)).unwrap_or(&self.spec.id)
    }

    fn subtitle(&self) -> String {
        Some(gist(self.spec)).filter(|gist| !gist.is_empty()).unwrap_or_else(|| self.spec.description.clone())
    }

    fn level(&self) -> String {
        level(self.spec)
    }

    fn rate(&self) -> Option<String> {
        let rate = self.spec.rate.as_ref()?;
        let [low, high] = rate.interval.map(|bound| bound * 100.0);
        let all = rate.pass_k.last().map(|chance| format!(", pass^{} {chance:.2}", rate.attempts)).unwrap_or_default();
        Some(format!("{} of {} passed (95% Wilson interval {low:.0}% to {high:.0}%){all}", rate.passes, rate.attempts))
    }

    /// Which attempt is shown first.
    fn explaining_attempt(&self) -> usize {
        self.spec.attempts.iter().position(|attempt| attempt.status.is_bad()).unwrap_or(0)
    }
}

fn shift_tone(shift: &Shift) -> Tone {
    match shift {
        Shift::NewlyFails => Tone::Failed,
        Shift::NewlyPasses => Tone::Passed,
        Shift::NoLongerRuns | Shift::CostsMore => Tone::Flaky,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::samples::{awkward_text, filled_with, run, spec};
    use super::*;

    fn page(run: &RunResult) -> String {
        String::from_utf8(render(run, None).unwrap()).unwrap()
    }

    #[test]
    fn the_headline_never_reads_as_a_pass_unless_the_run_was_one() {
        for (status, headline) in [
            (Status::Passed, "1 of 2 specs passed"),
            (Status::Failed, "1 of 2 specs failed"),
            (Status::Error, "1 of 2 specs ended in error"),
            (Status::Skipped, "Nothing ran, so nothing passed"),
        ] {
            let page = page(&run(vec![spec("g::a", status), spec("g::b", Status::Skipped)]));
            assert!(page.contains(&format!("{headline}</h1>")), "{headline}");
        }
    }

    proptest! {
        #![proptest_config(proptest::test_runner::Config { cases: 64, ..crate::seeded() })]
        #[test]
        fn no_text_adds_markup_or_a_control_character(text in awkward_text()) {
            let awkward = page(&filled_with(&format!("x{text}")));
            let tame = page(&filled_with("x"));
            let markup = |page: &str| page.matches(['<', '>', '"', '\'']).collect::<String>();
            prop_assert!(markup(&awkward) == markup(&tame));
            prop_assert!(!awkward.contains(|c: char| c.is_control() && c != '\n' && c != '\t'));
        }
    }
}
