//! The severity that a line of a review is labelled with.

use std::sync::LazyLock;

use regex::Regex;

use super::Severity;

/// What follows a label in a tally or an all-clear: "0", "none found", "issues (2)", or nothing.
static NO_CONTENT: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let word = "[0-9]+|none|no|n/a|nothing|issues?|findings?|problems?|severity|critical|errors?|warnings?|warn|info|high|medium|low|\
                were not|not found|were|was|found|detected|identified|to|report|in|this|the|file|code|diff|change|here|\
                flag|looks|good|fine|me|all|clear|lgtm";
    Regex::new(&format!(r"(?i-u)^(?:[[:punct:][:space:]]*\b(?:{word})\b)*[[:punct:][:space:]]*$")).ok()
});
/// An all-clear as a sentence, such as "There are no security issues in this file". "No input validation" is none.
static NONE_FOUND: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let sentence = r"(?ix-u) ^\W* ((critical|errors?|warn(ings?)?|info|high|medium|low)\W+)?
        ((there\ (is|are|was|were)|(i|we)\ (found|see|saw|identified|detected))\ )?
        ( (no|zero)\ ([a-z-]+\ ){0,3}(issues?|findings?|problems?|vulnerabilit(y|ies)|concerns?|bugs?|flaws?|defects?|violations?|risks?)
        | none | nothing(\ (critical|notable|of\ note))? )
        (\ (was|were|are|ha(s|ve)\ been))? (\ (found|detected|identified|observed|noted|present|to\ (report|flag)))?
        (\ (in|for|within|during|at)(\ (the|this|these|my|our|your))?(\ [\w./`-]+){1,2})? \W*$";
    Regex::new(&sentence.replace(r"\W", "[[:punct:][:space:]]")).ok()
});
/// A word after "Severity:", alone in brackets or a table's cell, in bold capitals, or in capitals after a dash.
static MARKED: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let forms = [
        r"(?i:severity)[*_ ]*[:=][*_ ]*([A-Za-z]+)",
        r"(?:^| |\*)[(\[][*_ ]*([A-Za-z]+)(?i: severity)?[*_ ]*(?:[)\]]|, *(?i:confidence))",
        r"\|[^|A-Za-z0-9]*([A-Za-z]+)[*_ ]*(?:\||$)",
        r"\*\*([A-Z]+):?\*\*",
        r"(?: -|[:–—]) +([A-Z]+)(?:\.?$|:| [-–—] )",
    ];
    Regex::new(&forms.join("|")).ok()
});
/// The end of "no", "not any", "no issues of severity" or "0", and any severities that are listed after it.
static DENIAL: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let denial = r"\b(?:no|not|nor|neither|nothing|none of|none (?:is|are)|zero|0|any|anything|without|free of)|n't";
    let search = r"\b(?:looked|checked|scanned|searched) for";
    let filler = "a|an|the|this|these|them|here|code|or|and|of|in|at|as|is|are|was|were|with|rated|found|other|new|\
                  level|severity|issues?|findings?|problems?|critical|errors?|warn|warnings?|info|blocker|high|\
                  major|medium|minor|low";
    Regex::new(&format!(r"(?i-u)(?:{denial}|{search})\b(?:[ ,/*_]+(?:{filler})\b)*[ /*_]*$|\bnon-$|\b(?:no|any) \[$"))
        .ok()
});

/// Whether the text before a severity says that there is none of it.
pub(super) fn is_denied(before: &str) -> bool {
    let near = &before[before.floor_char_boundary(before.len().saturating_sub(120))..];
    // In "no ERROR, WARN or INFO" a comma goes on with the list, and in "ERROR: 0, WARN: 2" it ends one.
    let listed =
        near.strip_suffix(", ").filter(|list| list.rsplit(' ').next().and_then(Severity::of_any_scale).is_some());
    DENIAL.as_ref().is_some_and(|pattern| pattern.is_match(listed.unwrap_or(near)))
}

/// A line without what it has between backticks, which is quoted and not said.
pub(super) fn without_code(text: &str) -> String {
    let is_label = |span: &str| Severity::of_any_scale(span) == Some(Severity::Critical);
    let pieces = text.split('`').enumerate().filter(|(index, piece)| index % 2 == 0 || is_label(piece));
    pieces.map(|(_, piece)| piece).collect()
}

fn goes_on(after: &str) -> bool {
    after.strip_prefix(") ").is_some_and(|rest| rest.starts_with(char::is_lowercase))
}

/// The severity that is marked somewhere inside a line, as in "A leak (CRITICAL)". Several are a legend.
pub(super) fn inner(text: &str) -> Option<Severity> {
    // Two cells share the bar between them, and each match needs its own.
    let text = without_code(text).replace('|', "||");
    let marked = MARKED.as_ref()?.captures_iter(&text).filter_map(|found| found.iter().skip(1).flatten().next());
    let mut severities = marked
        .filter(|word| !is_denied(&text[..word.start()]))
        // In the middle of a sentence, "(error)" is only a word.
        .filter(|word| !(word.as_str().starts_with(char::is_lowercase) && goes_on(&text[word.end()..])))
        .filter_map(|word| Severity::of_any_scale(word.as_str()))
        .collect::<Vec<_>>();
    // A cell such as "high" beside one of our own severities is about something else.
    if severities.iter().any(|severity| *severity != Severity::Other) {
        severities.retain(|severity| *severity != Severity::Other);
    }
    severities.dedup();
    severities.first().copied().filter(|_| severities.len() == 1 && says_something(&text))
}

pub(super) static CONFIDENCE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let number = r"([0-9]*\.?[0-9]+(?: ?%|(?: ?/ ?| \(?(?:out )?of )[0-9]+)?)";
    Regex::new(&format!(r"(?i-u)confidence[ *_:=(|]{{0,8}}(?:of )?{number}|{number} confidence")).ok()
});

pub(super) fn says_something(text: &str) -> bool {
    // A confidence adds nothing to "none found", but on its own it stands for a finding.
    let rest = CONFIDENCE.as_ref().map(|pattern| pattern.replace(text, ""));
    let text = rest.as_deref().filter(|rest| rest.contains(char::is_alphabetic)).unwrap_or(text);
    let text: String = text.chars().filter(|c| c.is_ascii() || c.is_alphanumeric()).collect();
    let text = text.replace('_', " ");
    !NO_CONTENT.iter().chain(&*NONE_FOUND).any(|pattern| pattern.is_match(&text))
}

/// The severity that a line begins with, and the rest of it. "Error handling is fine" has none.
pub(super) fn leading(text: &str) -> Option<(Severity, &str)> {
    let undecorated = |text| str::trim_start_matches(text, |c: char| !c.is_alphabetic());
    let split = |text| str::split_at(text, str::find(text, |c: char| !c.is_alphanumeric()).unwrap_or(str::len(text)));
    let (mut word, mut rest) = split(undecorated(text));
    if word.eq_ignore_ascii_case("severity") {
        (word, rest) = split(undecorated(rest));
    }
    let severity = Severity::of_any_scale(word)?;
    // Part of a name, such as ERROR_CODE, error.rs or error-prone.
    let mut after = rest.chars();
    if after.next().is_some_and(|c| "_.-/".contains(c)) && after.next().is_some_and(char::is_alphanumeric) {
        return None;
    }
    let is_set_off = !rest.trim_start().starts_with(char::is_alphanumeric) || !says_something(rest);
    // "High" and "Low" begin many a sentence, so it takes more to make them a label.
    let is_set_off = is_set_off && (severity != Severity::Other || !rest.starts_with([',', '.', '\'']));
    (is_set_off || word == word.to_uppercase()).then_some((severity, rest))
}
