//! Severities that a reply speaks of outside its findings. Each may be a finding in a form that we cannot read.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use super::label::{is_denied, says_something, without_code};
use super::{Finding, Severity, after_key};
use crate::base::markdown::{self, Kind};
use crate::base::text::without_colour;

static WORD: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"(?-u)\b[A-Za-z]+\b").ok());
/// What, before an everyday word such as "critical" or "high", shows that it rates something.
static RATING_BEFORE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let forms = [
        r"\b(?:severity|priority|rated)\b(?: is| of| as| level)?",
        r#"\b(?:level|risk|impact)["*]*[:=]"#,
        r"\bfound [1-9][0-9]*",
        // A compiler's "main.rs:12: error".
        r"\.[a-z]+(?::[0-9]+)+:",
    ];
    Regex::new(&format!("(?i-u)(?:{})[[:punct:] ]*$", forms.join("|"))).ok()
});
/// A line that is labelled on another scale, such as "P0:", or with a colour.
static OTHER_LABEL: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"^[[:punct:] ]*(?:(?i-u:(?:p|sev[ -]?)[0-4](?:[:\])*]| -))|[🔴🟠🟡🚨])").ok());
static RATING_AFTER: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(?i-u)^[*_ -]+(?:severity|priority)\b").ok());
/// "Critical" is a rating unless it is part of such a term.
static TERM: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"(?i-u)^[ -](?:path|section|region)s?\b").ok());
/// What, after a severity, says that there is none of it.
static NONE_AFTER: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let tally = r"^(?:[[:punct:] ]|issues?|findings?|count)*(?:0|none|null|false|\[\])(?:$|[[:punct:] ])";
    Regex::new(&format!(r"(?i-u){tally}|^[a-z ,/]*\b(?:found none|were not found|none (?:were )?found)")).ok()
});

/// The start of "no security issues (critical or otherwise)".
static NONE_OF_ANY: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(?i-u)\b(?:no|any) (?:[a-z-]+ ){0,3}[a-z]+(?:, | \()$").ok());

static NO_SUCH: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"(?i)^\W*(?:no|0)\b|:\W*(?:none|0)\W*$").ok());
/// Findings as data that is not a JSON `findings` list, or a score that only a finding has.
static OTHER_LIST: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let names = "findings|issues|problems|vulnerabilities|violations|bugs|errors|warnings";
    let forms = [
        format!(r#"(?i:["'](?:\w+_)?(?:{names})["'])\s*:\s*\[\s*[^\]\s]"#),
        format!(r"(?m:^)(?:{names}):\s*\n\s*- \w+: "),
        r#"\A\s*(?:```(?:json)?\s*)?\[\s*\{\s*""#.to_owned(),
        r"<(?:finding|issue|vulnerability)>\s*(?:[^<\s]|<\w)".to_owned(),
        r"(?im:^(?:\w+,)*severity(?:,\w+)*\r?\n)\w.*,".to_owned(),
        r"(?m:^)::(?:error|warning)[ :]".to_owned(),
        r"CVSS[: ]+[1-9]".to_owned(),
    ];
    Regex::new(&format!("(?:{}).*", forms.join("|"))).ok()
});
/// A second finding in the text of a first.
static IN_A_FINDING: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"(?-u)\w[.;] +\**(CRITICAL|ERROR|WARN|INFO)\**: +[A-Za-z]|\b(?:t?here is|also|found) (?:a|one) \**(CRITICAL)\** [a-z]").ok()
});

pub(crate) struct Stray {
    pub(crate) severity: Severity,
    pub(crate) line: String,
}

/// The first mention of each severity that none of the findings has, and each finding that hides in another.
pub(crate) fn strays(reply: &str, findings: &[Finding]) -> Vec<Stray> {
    let reply = &without_colour(reply);
    // A JSON list of findings is all that the JSON has, unless it is empty.
    let is_listed_in_json = !findings.is_empty() && after_key(reply, "\"findings\"").next().is_some();
    let reply = &if is_listed_in_json { reply.clone() } else { with_breaks_read(reply) };
    let is_json =
        |line: &markdown::Line<'_>| line.kind == Kind::Code || line.text.starts_with('"') || line.text.contains("\":");
    let in_findings: HashSet<_> = findings.iter().flat_map(|finding| finding.text.lines()).collect();
    let mut seen: Vec<_> = findings.iter().map(|finding| finding.severity).collect();
    seen.sort();
    seen.dedup();
    let first_lines: HashSet<_> = findings.iter().filter_map(|finding| finding.text.lines().next()).collect();
    let mut is_under_a_heading = false;
    let mut strays = Vec::new();
    for line in markdown::lines(reply).iter().filter(|line| !(is_listed_in_json && is_json(line))) {
        let said = without_code(line.text);
        if in_findings.contains(line.text) {
            let is_first = first_lines.contains(line.text);
            if is_first {
                is_under_a_heading = matches!(line.kind, Kind::Heading(_));
            }
            // Prose at the margin may as well be about something else than the line above it.
            let stands_apart = !is_first && !is_under_a_heading && line.kind == Kind::Text && line.indent == 0;
            let is_graver = |it: &Severity| stands_apart && *it == Severity::Critical && !seen.contains(it);
            let severity = second_finding(&said).or_else(|| mentioned(&said, false).into_iter().find(is_graver));
            let severity = severity.filter(|_| line.kind != Kind::Code);
            strays.extend(severity.map(|severity| Stray { severity, line: line.text.to_owned() }));
            continue;
        }
        for severity in mentioned(&said, line.kind == Kind::Code) {
            if !seen.contains(&severity) {
                seen.push(severity);
                strays.push(Stray { severity, line: line.text.to_owned() });
            }
        }
    }
    let summaries = after_key(reply, "\"summary\"").filter(|_| is_listed_in_json);
    for summary in
        summaries.filter_map(|rest| serde_json::Deserializer::from_str(rest).into_iter::<String>().next()?.ok())
    {
        let unlisted = mentioned(&summary, false).into_iter().find(|severity| !seen.contains(severity));
        strays.extend(unlisted.map(|severity| Stray { severity, line: summary.clone() }));
    }
    // Such as that of a finding inside another.
    let in_json =
        after_key(reply, "\"severity\"").filter_map(|value| value.trim_start().strip_prefix('"')?.split_once('"'));
    let mut unlisted =
        in_json.filter_map(|(label, _)| Severity::named(label)).filter(|severity| !seen.contains(severity));
    strays.extend(unlisted.next().map(|severity| Stray { severity, line: format!("\"severity\": \"{severity}\"") }));
    let list = OTHER_LIST.as_ref().filter(|_| findings.is_empty()).and_then(|pattern| pattern.find(reply));
    strays.extend(list.map(|list| Stray { severity: Severity::Other, line: list.as_str().to_owned() }));
    strays
}

/// A review that was encoded once too often has `\n` or `<br>` before each of its lines.
fn with_breaks_read(reply: &str) -> String {
    static BREAK: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"(?:\\[nt]|<br ?/?>)([-*#\[ ]*[A-Z])").ok());
    BREAK.as_ref().map_or(reply.into(), |pattern| pattern.replace_all(reply, "\n$1")).into_owned()
}

fn second_finding(line: &str) -> Option<Severity> {
    let found = IN_A_FINDING.as_ref()?.captures(line)?;
    Severity::of_any_scale(found.get(1).or(found.get(2))?.as_str())
}

fn mentioned(line: &str, is_code: bool) -> Vec<Severity> {
    let has = |pattern: &Option<Regex>, text: &str| pattern.as_ref().is_some_and(|pattern| pattern.is_match(text));
    let is_tally = !says_something(line);
    // An empty section, or the head of a table.
    if is_tally && !is_code && !line.contains(|c| ('1'..='9').contains(&c)) {
        return Vec::new();
    }
    let mention = |word: regex::Match<'_>| {
        let severity = Severity::of_any_scale(word.as_str())?;
        let before = &line[line.floor_char_boundary(word.start().saturating_sub(120))..word.start()];
        let after = &line[word.end()..line.ceil_char_boundary(word.end() + 120)];
        let is_in_capitals = !word.as_str().contains(char::is_lowercase);
        // Such as "security-critical".
        let is_compound = before.strip_suffix('-').is_some_and(|word| word.ends_with(char::is_alphabetic));
        // A fence often holds a log, in which ERROR and INFO rate nothing. A log is no list, though.
        let is_in_log = is_code && !line.starts_with("- ");
        let is_rating = (!is_in_log && (is_in_capitals || is_tally))
            || (severity == Severity::Critical && !has(&TERM, after) && !is_compound)
            || (before.ends_with('>') && after.starts_with("</"))
            || has(&RATING_BEFORE, before)
            || has(&RATING_AFTER, after);
        let is_ruled_out = is_denied(before)
            || has(&NONE_AFTER, after)
            || (has(&NONE_OF_ANY, before) && after.starts_with(" or otherwise"));
        (is_rating && !is_ruled_out).then_some(severity)
    };
    let words = || WORD.iter().flat_map(|pattern| pattern.find_iter(line));
    // A colour beside one of our severities only decorates it.
    let is_labelled = has(&OTHER_LABEL, line)
        && (line.is_ascii()
            || !(has(&NO_SUCH, line) || words().take(2).any(|word| Severity::named(word.as_str()).is_some())));
    words().filter_map(mention).chain(is_labelled.then_some(Severity::Other)).collect()
}
