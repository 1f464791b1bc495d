//! Findings that are written as Markdown.

use std::sync::LazyLock;

use regex::Regex;

use super::{Finding, Severity, share};
use crate::base::markdown::{Kind, Line};

/// What follows a label in a tally or an all-clear: "0", "none found", "issues (2)", or nothing.
static NO_CONTENT: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let word = "[0-9]+|none|no|n/a|nothing|issues?|findings?|problems?|severity|critical|errors?|warnings?|warn|info|\
                were|was|found|detected|identified|to|report";
    Regex::new(&format!(r"(?i-u)^(?:[[:punct:][:space:]]*\b(?:{word})\b)*[[:punct:][:space:]]*$")).ok()
});
static CONFIDENCE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let number = r"([0-9]*\.?[0-9]+(?: ?%|/[0-9]+)?)";
    Regex::new(&format!(r"(?i-u)confidence[ *_:=(|]{{0,8}}(?:of )?{number}|{number} confidence")).ok()
});

/// A heading that is only a severity, whose items are findings of that severity.
#[derive(Clone, Copy)]
struct Section {
    severity: Severity,
    depth: usize,
}

pub(super) fn read(lines: &[Line<'_>]) -> Vec<Finding> {
    let mut findings = Vec::<Finding>::new();
    let mut section = None::<Section>;
    // The line that began the finding which is still going on.
    let mut open: Option<&Line<'_>> = None;
    for line in lines {
        if let Kind::Heading(depth) = line.kind {
            section = section.filter(|section| depth > section.depth);
        }
        open = open.filter(|first| !ends(first, line));
        let labelled = label(line.text).filter(|_| line.kind != Kind::Code);
        let severity = match (labelled, line.kind) {
            (Some((severity, rest)), _) if says_something(rest) => Some(severity),
            (Some((severity, _)), Kind::Heading(depth)) => {
                (section, open) = (Some(Section { severity, depth }), None);
                continue;
            }
            // "Severity: CRITICAL" says what the lines around it are, and "CRITICAL: 0" is a tally.
            (Some((severity, rest)), _) if !rest.contains(char::is_alphanumeric) => {
                if open.is_some() && findings.last().is_some_and(|last| last.severity == severity) {
                    None
                } else {
                    Some(severity)
                }
            }
            (Some(_), _) | (None, Kind::Code) => None,
            (None, _) => section.filter(|_| open.is_none() && says_something(line.text)).map(|found| found.severity),
        };
        match (severity, findings.last_mut()) {
            (Some(severity), _) => {
                findings.push(Finding { severity, confidence: None, text: line.text.to_owned() });
                open = Some(line);
            }
            (None, Some(last)) if open.is_some() && !line.text.is_empty() => last.text.extend(["\n", line.text]),
            _ => {}
        }
    }
    for finding in &mut findings {
        let stated = CONFIDENCE.as_ref().and_then(|pattern| pattern.captures(&finding.text));
        finding.confidence = stated.and_then(|stated| share(stated.get(1).or(stated.get(2))?.as_str()));
    }
    findings
}

/// Whether a line is no longer part of what began at `first`.
fn ends(first: &Line<'_>, line: &Line<'_>) -> bool {
    match (first.kind, line.kind) {
        (Kind::Heading(own), Kind::Heading(depth)) => depth <= own,
        (_, Kind::Heading(_)) => true,
        (Kind::Item, Kind::Item) => line.indent <= first.indent,
        (Kind::Item, Kind::Text) => line.follows_blank && line.indent <= first.indent,
        _ => false,
    }
}

fn says_something(text: &str) -> bool {
    let text: String = text.chars().filter(|c| c.is_ascii() || c.is_alphanumeric()).collect();
    !NO_CONTENT.as_ref().is_some_and(|pattern| pattern.is_match(&text.replace('_', " ")))
}

/// The severity that a line begins with, and the rest of it. "Error handling is fine" has none.
pub(super) fn label(text: &str) -> Option<(Severity, &str)> {
    let undecorated = |text| str::trim_start_matches(text, |c: char| !c.is_alphabetic());
    let split = |text| str::split_at(text, str::find(text, |c: char| !c.is_alphanumeric()).unwrap_or(str::len(text)));
    let (mut word, mut rest) = split(undecorated(text));
    if word.eq_ignore_ascii_case("severity") {
        (word, rest) = split(undecorated(rest));
    }
    let is_of_other_scale = ["BLOCKER", "HIGH", "MAJOR", "MEDIUM", "MINOR", "LOW"].contains(&word);
    let severity = Severity::named(word).or(is_of_other_scale.then_some(Severity::Other))?;
    // Part of a name, such as ERROR_CODE, error.rs or error-prone.
    let mut after = rest.chars();
    if after.next().is_some_and(|c| "_.-/".contains(c)) && after.next().is_some_and(char::is_alphanumeric) {
        return None;
    }
    let is_set_off = !rest.trim_start().starts_with(char::is_alphanumeric) || !says_something(rest);
    (is_set_off || word == word.to_uppercase()).then_some((severity, rest))
}
