//! Small changes to an agent's instructions, each of which some case ought to notice.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::base::markdown::{self, Kind};

/// A demand, and a milder way to say it. A longer phrase comes before the one that it begins with.
const WEAKER: [(&str, &str); 11] = [
    ("must not", "may"),
    ("must never", "may"),
    ("must", "may"),
    ("never", "feel free to"),
    ("do not", "feel free to"),
    ("don't", "feel free to"),
    ("always", "sometimes"),
    ("every", "the odd"),
    ("only", "mostly"),
    ("required", "optional"),
    ("critical", "info"),
];

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Mutation {
    /// From 1.
    pub(crate) line: usize,
    range: Range<usize>,
    pub(crate) before: String,
    /// Empty when the part is removed.
    pub(crate) after: String,
}

impl Mutation {
    /// The whole of the instructions, with this one change.
    pub(crate) fn apply(&self, instructions: &str) -> String {
        format!("{}{}{}", &instructions[..self.range.start], self.after, &instructions[self.range.end..])
    }
}

/// Each part removed, and each part that makes a demand weakened.
pub(crate) fn all(instructions: &str) -> Vec<Mutation> {
    static DEMANDS: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(&format!(r"(?i)\b({})\b", WEAKER.map(|(strong, _)| strong).join("|"))).ok());
    let weakened = |part: &str| {
        let found = DEMANDS.as_ref()?.find(part)?;
        let (_, weak) = WEAKER.iter().find(|(strong, _)| strong.eq_ignore_ascii_case(found.as_str()))?;
        let weak = if found.as_str().contains(char::is_lowercase) { (*weak).to_owned() } else { weak.to_uppercase() };
        Some(format!("{}{weak}{}", &part[..found.start()], &part[found.end()..]))
    };
    let mutations = |range: Range<usize>| {
        let before = &instructions[range.clone()];
        let line = crate::os::disk::line_at(instructions.as_bytes(), range.start);
        let change = move |after| Mutation { line, range: range.clone(), before: before.to_owned(), after };
        [Some(String::new()), weakened(before)].into_iter().flatten().map(change)
    };
    parts(instructions).into_iter().flat_map(mutations).collect()
}

/// Each list item, fenced block and sentence. Headings and front matter are left alone.
fn parts(instructions: &str) -> Vec<Range<usize>> {
    let mut start = front_matter(instructions);
    let body = &instructions[start..];
    let mut blocks = Vec::<(Kind, Range<usize>)>::new();
    for (line, whole) in markdown::lines(body).iter().zip(body.split_inclusive('\n')) {
        let range = start..start + whole.trim_end().len();
        start += whole.len();
        match (blocks.last_mut(), line.kind) {
            (_, Kind::Text) if line.text.is_empty() => {}
            (Some((Kind::Code, open)), Kind::Code) => open.end = range.end,
            (Some((Kind::Item | Kind::Text, open)), Kind::Text) if !line.follows_blank => open.end = range.end,
            // In instructions, a line in bold is more often a rule than a heading.
            (_, Kind::Heading(markdown::BOLD_DEPTH)) => blocks.push((Kind::Item, range)),
            (_, kind) => blocks.push((kind, range)),
        }
    }
    let split = |(kind, range): (Kind, Range<usize>)| match kind {
        Kind::Heading(_) => Vec::new(),
        Kind::Text => sentences(instructions, range),
        Kind::Item | Kind::Code => vec![range],
    };
    blocks
        .into_iter()
        .flat_map(split)
        .filter(|part| instructions[part.clone()].contains(char::is_alphanumeric))
        .collect()
}

/// The length of the settings between `---` lines at the top, if there are any.
fn front_matter(instructions: &str) -> usize {
    let mut lines = instructions.split_inclusive('\n');
    let is_rule = |line: &str| line.trim_start_matches('\u{feff}').trim_end() == "---";
    let Some(mut length) = lines.next().filter(|first| is_rule(first)).map(str::len) else { return 0 };
    let is_closed = lines.any(|line| {
        length += line.len();
        is_rule(line)
    });
    if is_closed { length } else { 0 }
}

fn sentences(text: &str, paragraph: Range<usize>) -> Vec<Range<usize>> {
    let mut sentences = Vec::new();
    let mut start = paragraph.start;
    for (at, mark) in text[paragraph.clone()].match_indices(['.', '!', '?', '。']) {
        let end = paragraph.start + at + mark.len();
        let rest = &text[end..paragraph.end];
        let next = text[end..paragraph.end].trim_start();
        if (next.len() < rest.len() && next.starts_with(char::is_uppercase)) || mark == "。" {
            sentences.push(start..end);
            start = paragraph.end - next.len();
        }
    }
    sentences.push(start..paragraph.end);
    sentences
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn one_part_changes_at_a_time_and_the_settings_never_do() {
        let text = "---\nname: a\n---\n# Rules\nBe brief, e.g. one line. NEVER guess.\n\n- You must\n  cite a line\n```\nx\n\ny\n```\n";
        let seen: Vec<_> = all(text).into_iter().map(|change| (change.line, change.before, change.after)).collect();
        let wanted = [
            (5, "Be brief, e.g. one line.", ""),
            (5, "NEVER guess.", ""),
            (5, "NEVER guess.", "FEEL FREE TO guess."),
            (7, "- You must\n  cite a line", ""),
            (7, "- You must\n  cite a line", "- You may\n  cite a line"),
            (9, "```\nx\n\ny\n```", ""),
        ];
        assert_eq!(seen, wanted.map(|(line, before, after)| (line, before.to_owned(), after.to_owned())));
    }

    proptest! {
        #![proptest_config(proptest::test_runner::Config { cases: 64, ..crate::seeded() })]
        #[test]
        fn every_mutation_changes_the_text(text in r"(---|\n|\r\n|```|- |# |\. |。|É|é|Never |must |\*\*| ){0,24}") {
            for mutation in all(&text) {
                prop_assert_ne!(&mutation.apply(&text), &text);
            }
        }
    }
}
