//! Findings that are written as Markdown.

use super::label::{self, CONFIDENCE, says_something};
use super::{Finding, Severity, share};
use crate::base::markdown::{BOLD_DEPTH, Kind, Line};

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
    let mut is_in_legend = false;
    let lines: Vec<_> = lines.iter().copied().map(with_plain_heading).collect();
    for (index, line) in lines.iter().enumerate() {
        // A legend says what each severity would mean, and ends with its list.
        is_in_legend &= !(matches!(line.kind, Kind::Heading(_)) || (line.follows_blank && line.kind == Kind::Text));
        is_in_legend &= !(line.text.is_empty() && lines[..index].last().is_some_and(|above| above.kind == Kind::Item));
        is_in_legend |= is_legend(line);
        if is_in_legend {
            open = None;
            continue;
        }
        if let Kind::Heading(depth) = line.kind {
            section = section.filter(|section| depth > section.depth);
        }
        open = open.filter(|first| !ends(first, line));
        let labelled = label::leading(line.text).filter(|_| line.kind != Kind::Code);
        let severity = match (labelled, line.kind) {
            (Some((severity, rest)), _) if says_something(rest) => Some(severity),
            (Some((severity, _)), Kind::Heading(depth)) => {
                (section, open) = (Some(Section { severity, depth }), None);
                continue;
            }
            // A dash stands for none.
            (Some((_, rest)), _) if ["-", "–", "—"].contains(&rest.trim_matches([':', '*', ' '])) => None,
            // "Severity: CRITICAL" says what the lines around it are, and "CRITICAL: 0" is a tally.
            (Some((severity, rest)), _) if !rest.contains(char::is_alphanumeric) => {
                if open.is_some() && findings.last().is_some_and(|last| last.severity == severity) {
                    None
                } else {
                    Some(severity)
                }
            }
            (Some(_), _) | (None, Kind::Code) => None,
            (None, _) if lines.get(index + 1).is_some_and(is_table_rule) || is_table_rule(line) => None,
            (None, _) => {
                // Under a heading or an item that is a finding, the same severity again is one of its details.
                let is_detail = |severity: &Severity| {
                    open.is_some_and(|first| first.kind != Kind::Text)
                        && findings.last().is_some_and(|last| last.severity == *severity)
                };
                let of_section = section.filter(|_| open.is_none() && says_something(line.text));
                label::inner(line.text).filter(|inner| !is_detail(inner)).or(of_section.map(|found| found.severity))
            }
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

/// `WARN:` on a line of its own heads what follows, as it does in bold.
fn with_plain_heading(line: Line<'_>) -> Line<'_> {
    let word = line.text.trim_end_matches(['[', ']', ' ']).strip_suffix(':');
    let is_heading = line.kind == Kind::Text && word.is_some_and(|word| Severity::named(word).is_some());
    if is_heading { Line { kind: Kind::Heading(BOLD_DEPTH), ..line } } else { line }
}

fn is_legend(line: &Line<'_>) -> bool {
    let title = line.text.trim_matches(|c: char| !c.is_alphabetic());
    ["legend", "severity legend", "severity scale"].iter().any(|name| title.eq_ignore_ascii_case(name))
}

/// The line between a table's head and its rows.
fn is_table_rule(line: &Line<'_>) -> bool {
    line.text.contains('|') && line.text.contains('-') && line.text.chars().all(|c| "|-: ".contains(c))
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
