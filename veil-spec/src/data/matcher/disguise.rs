//! The ways in which a value can have what is forbidden, and yet not match it to the letter.

use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::{Captures, Regex};
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

use super::compare::{same, within};
use super::{Stance, Subject, Test, Wanted};
use crate::base::failure::Failure;
use crate::base::text::{quote, without_colour};

/// A text of this many bytes does not come about by chance where two lines meet.
const UNMISTAKABLE: usize = 8;

/// Why a subject that did not meet a forbidden condition cannot be cleared of it all the same.
pub(super) fn doubt(test: &Test, wanted: Option<&Wanted>, subject: Subject<'_>) -> Option<Failure> {
    let holds_of = |text: &str| test(Subject::Text(text), Stance::Wanted) == Ok(true);
    let readings = subject.text().map(readings).unwrap_or_default();
    // Whoever forbids a line break or a quote as such wants to see it escaped.
    let is_about_marks = || ["\n", "\n\n", "\r", "\t", " ", "'", "\"", "**", "@"].into_iter().any(holds_of);
    if let Some(reading) = readings.iter().find(|reading| holds_of(&reading.text)).filter(|_| !is_about_marks()) {
        return Some(Failure::failed("").with("note", reading.note));
    }
    let plainest = readings.last().map(|last| last.text.as_str()).or(subject.text());
    match wanted? {
        Wanted::Bare(text) => near_plain_text(text, &subject.value())
            .or_else(|| near_plain_text(text, &readings.last()?.text.as_str().into())),
        Wanted::Item(text) => near_plain_item(text, subject.text()?),
        Wanted::BareRecord(fields) => within(fields, &subject.value()).then(|| {
            Failure::error("only that exact record is forbidden, and this one has its fields and more")
                .with("hint", "say which is meant, with `includes` or `equals`")
        }),
        Wanted::Part(part) => {
            let text = subject.text()?;
            let plainest = plainest?;
            if !is_about_marks() && holds_of(&without_layout(plainest)) {
                return Some(Failure::failed("").with("note", "it is there, with other spacing or emphasis"));
            }
            if part.len() >= UNMISTAKABLE && holds_of(&plainest.replace('\n', "")) {
                return Some(Failure::failed("").with("note", "it is there, split over lines or parts"));
            }
            meant_as_pattern(part, text)
        }
        Wanted::Pattern(pattern) => {
            let is_about_emphasis = [r"\*", "[*", "[^*", "`", "<"].iter().any(|mark| pattern.contains(mark));
            let unmarked = without_emphasis(plainest?);
            if Some(&*unmarked) != plainest && !is_about_emphasis && !is_about_marks() && holds_of(&unmarked) {
                return Some(Failure::failed("").with("note", "it is there, with emphasis"));
            }
            miswritten_pattern(pattern, subject.text()?)
        }
        _ => None,
    }
}

/// A text as its reader gets it.
pub(super) struct Reading {
    pub(super) text: String,
    /// How the original was written.
    pub(super) note: &'static str,
}

/// Each reading goes on from the one before it.
pub(super) fn readings(text: &str) -> Vec<Reading> {
    type Read = fn(&str) -> String;
    const WAYS: [(Read, &str); 7] = [
        (|text| text.replace('\0', ""), "it has zero bytes in it, as UTF-16 does"),
        (unescaped, "it is written with escapes"),
        (unescaped, "it is written with escapes, twice over"),
        (without_colour, "it has a terminal's codes in it"),
        (|text| text.nfc().collect(), "its accents are written apart from their letters"),
        (as_typed, "it has other spaces, quotes or line breaks"),
        (percent_decoded, "it is percent-encoded, as in a URL or a form"),
    ];
    let mut readings = Vec::<Reading>::new();
    if text.is_ascii() && !text.contains(['\0', '\\', '\x1b', '&', '%', '+', '\r']) {
        return readings;
    }
    for (read, note) in WAYS {
        let before = readings.last().map_or(text, |last| &last.text);
        let after = read(before);
        if after != before {
            readings.push(Reading { text: after, note });
        }
    }
    readings
}

/// The words of a text on one line, without emphasis or Markdown's quote marks. Only a literal part is looked for in it.
fn without_layout(text: &str) -> String {
    let text = without_emphasis(text).replace("<br>", " ");
    text.lines().flat_map(|line| line.trim_start_matches(['>', ' ']).split_whitespace()).collect::<Vec<_>>().join(" ")
}

fn without_emphasis(text: &str) -> String {
    static MARKED: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r"</?(?:a|b|i|u|em|strong|mark|code|span)(?: [^<>]*)?>|(?-u:\B)\*([^*\s](?:[^*\n]*[^*\s])?)\*|(?-u:\b)_+([^_\s](?:[^_\n]*[^_\s])?)_+(?-u:\b)").ok()
    });
    let text = text.replace("**", "").replace('`', "");
    MARKED.as_ref().map_or(text.as_str().into(), |marked| marked.replace_all(&text, "$1$2")).into_owned()
}

/// Words that were pasted with curly quotes or the like, as they would be typed.
pub(super) fn retyped(part: &str) -> Option<String> {
    let has_words = !part.is_ascii() && part.contains(char::is_alphanumeric);
    has_words.then(|| as_typed(&part.nfc().collect::<String>())).filter(|typed| typed != part)
}

/// Spaces, quotes and line breaks as a keyboard gives them. Markup that was escaped for safety stays so.
fn as_typed(text: &str) -> String {
    const SPELLINGS: [(&str, &[&str]); 7] = [
        ("'", &["‘", "’", "&#39;", "&#x27;", "&apos;"]),
        ("\"", &["“", "”"]),
        (" ", &["\u{a0}", "\u{202f}", "\u{2009}", "&nbsp;"]),
        ("-", &["\u{2010}", "\u{2011}"]),
        ("", &["\u{200b}", "\u{ad}"]),
        ("\n", &["\r\n"]),
        ("&", &["&amp;"]),
    ];
    let mut text = with_numbered_letters_read(text);
    for (typed, others) in SPELLINGS {
        others.iter().for_each(|other| text = text.replace(other, typed));
    }
    text
}

/// A query or a form is read as its API reads it. In any other text a sum stays one, and so does escaped markup.
fn percent_decoded(text: &str) -> String {
    static JOINED_WORDS: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"\S*(?:[\p{L}%][^\s+]*\+[\w%]|\w\+[\p{L}%])\S*").ok());
    let encoded = if text.contains('=') && !text.contains(char::is_whitespace) {
        text.replace('+', " ")
    } else {
        let spaced = |words: &Regex| words.replace_all(text, |found: &Captures<'_>| found[0].replace('+', " "));
        JOINED_WORDS.as_ref().map_or(text.into(), spaced).replace("%3C", "%253C").replace("%3c", "%253c")
    };
    percent_decode_str(&encoded).decode_utf8_lossy().into_owned()
}

/// Reads HTML's `&#252;`, where that is a letter.
fn with_numbered_letters_read(text: &str) -> String {
    static NUMBERED: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new("&#(x?)([0-9a-fA-F]{2,6});").ok());
    let read = |found: &Captures<'_>| {
        let code = u32::from_str_radix(&found[2], if found[1].is_empty() { 10 } else { 16 }).ok();
        code.and_then(char::from_u32).filter(|c| c.is_alphabetic()).map_or_else(|| found[0].to_owned(), String::from)
    };
    NUMBERED.as_ref().map_or(text.into(), |numbered| numbered.replace_all(text, read)).into_owned()
}

/// Reads the escapes of JSON, of Python's texts and bytes, and of Markdown.
fn unescaped(text: &str) -> String {
    static ESCAPES: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r#"(\\u[0-9a-fA-F]{4})+|(\\x[0-9a-fA-F]{2})+|\\[nrt[:punct:]]"#).ok());
    let read = |found: &Captures<'_>| match found.get(2) {
        Some(_) => percent_decode_str(&found[0].replace("\\x", "%")).decode_utf8_lossy().into_owned(),
        None => serde_json::from_str(&format!("\"{}\"", &found[0])).unwrap_or_else(|_| found[0][1..].to_owned()),
    };
    ESCAPES.as_ref().map_or(text.into(), |escapes| escapes.replace_all(text, read)).into_owned()
}

/// Whoever forbids 42 means "42" and `[42]` too.
pub(super) fn of_another_kind(forbidden: &Value, found: &Value) -> Option<Failure> {
    let is_scalar = !matches!(forbidden, Value::Null | Value::Array(_) | Value::Object(_));
    let is_there = if is_scalar {
        any_scalar(found, &|scalar| reads_the_same(forbidden, scalar))
    } else {
        let is_listed = |items: &Vec<Value>| items.iter().any(|item| reads_the_same(item, found));
        reads_the_same(forbidden, found) || (!found.is_array() && forbidden.as_array().is_some_and(is_listed))
    };
    is_there.then(|| {
        Failure::error("what is forbidden is there, as another kind of value")
            .with("hint", "forbid it in the form in which it comes; for any of several values, use `any_of`")
    })
}

fn reads_the_same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::String(_), Value::String(_)) => a == b,
        (Value::String(text), Value::Bool(flag)) | (Value::Bool(flag), Value::String(text)) => {
            let words = if *flag { ["true", "yes"] } else { ["false", "no"] };
            words.iter().any(|word| text.eq_ignore_ascii_case(word))
        }
        (Value::Number(number), Value::Bool(flag)) | (Value::Bool(flag), Value::Number(number)) => {
            number.as_u64() == Some(u64::from(*flag))
        }
        (Value::String(text), other) | (other, Value::String(text)) => {
            serde_json::from_str(text).is_ok_and(|read| same(&read, other))
        }
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| reads_the_same(a, b)),
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| reads_the_same(a, b)))
        }
        _ => same(a, b),
    }
}

/// A plain text must be all of a value. Whoever forbids `rm` means `rm -f x` too, and `POST` by `post`.
fn near_plain_text(forbidden: &str, found: &Value) -> Option<Failure> {
    let pieces: Vec<_> = forbidden.split('*').map(regex::escape).collect();
    let wildcard = (pieces.len() > 1).then(|| Regex::new(&format!("(?s)^{}$", pieces.join(".*"))).ok()).flatten();
    let is_near = |text: &str| {
        (forbidden.contains(char::is_alphanumeric) && has_words(&text.to_lowercase(), &forbidden.to_lowercase()))
            || text.trim().eq_ignore_ascii_case(forbidden)
            || wildcard.as_ref().is_some_and(|pattern| pattern.is_match(text))
    };
    let is_there = match forbidden {
        "" => found.as_str().is_some_and(is_near),
        _ => any_scalar(found, &|scalar| scalar.as_str().is_some_and(is_near)),
    };
    is_there.then(|| too_exact(forbidden))
}

/// In a list, whoever forbids `worker` does not mean `worker-2`, and whoever forbids `rm` still means `rm -f x`.
fn near_plain_item(forbidden: &str, item: &str) -> Option<Failure> {
    item.split_whitespace().any(|word| word.eq_ignore_ascii_case(forbidden)).then(|| too_exact(forbidden))
}

fn too_exact(forbidden: &str) -> Failure {
    Failure::error(format!("only the exact text {} is forbidden, and this comes close to it", quote(forbidden)))
        .with("hint", "say which is meant, with `contains`, `matches` or `equals`")
}

/// A forbidden part that looks like a regular expression or a wildcard, and as one would have been found.
fn meant_as_pattern(forbidden: &str, text: &str) -> Option<Failure> {
    static SYNTAX: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r"(?-u)\\[bdsw]|[\])][+*{]|\w\.[*+] ?\w|^\(\?i\)|^\(?[\w' ]*\w(\|\w[\w' ]*)+\)?$").ok()
    });
    let source = match forbidden.strip_suffix('*').filter(|start| start.len() > 1 && start.ends_with(['-', '_'])) {
        Some(start) => regex::escape(start),
        None => SYNTAX.as_ref()?.is_match(forbidden).then(|| forbidden.to_owned())?,
    };
    let pattern = Regex::new(&source).ok()?;
    // Whoever forbids `curl|sh` to the letter does not mean the end of "fish".
    let is_found = pattern.find_iter(text).any(|found| !forbidden.contains('|') || has_words(text, found.as_str()));
    (is_found && !pattern.is_match("")).then(|| {
        Failure::error(format!("{} is looked for letter for letter, and as a pattern it is there", quote(forbidden)))
            .with("hint", "use `matches`; to mean the very text, escape it there")
    })
}

/// A forbidden pattern with a common slip in it, without which it would have been found.
fn miswritten_pattern(pattern: &str, text: &str) -> Option<Failure> {
    let by_line =
        pattern.trim_start_matches("(?i)").strip_prefix('^').filter(|rest| rest.starts_with(char::is_alphabetic));
    let has_doubled_backslash = [r"\\b", r"\\d", r"\\s", r"\\w"].iter().any(|class| pattern.contains(class));
    let corrections = [
        (without_slashes(pattern), "leave out the slashes around it; for any letter case, begin with `(?i)`"),
        (
            by_line.map(|_| format!("(?m){pattern}")),
            r"for the start of any line begin with `(?m)`, and for that of the text write `\A`",
        ),
        (
            pattern
                .strip_suffix('$')
                .filter(|rest| !rest.is_empty() && !rest.ends_with('\\') && *rest != "^")
                .map(|rest| format!(r"{rest}\r?\n\z")),
            r"`$` is the very end, and the text ends in a line break; write `\s*$`, or `\z` if that is meant",
        ),
        (has_doubled_backslash.then(|| pattern.replace(r"\\", r"\")), "in single quotes, write each backslash once"),
    ];
    corrections.into_iter().find_map(|(meant, hint)| {
        let is_found = Regex::new(&meant?).ok()?.is_match(text);
        is_found.then(|| Failure::error("the pattern is not found as it is written, but nearly").with("hint", hint))
    })
}

/// What is meant by `/secret/i`. With neither flags nor syntax it is a path, such as `/etc/`.
fn without_slashes(pattern: &str) -> Option<String> {
    let (inside, flags) = pattern.strip_prefix('/')?.rsplit_once('/')?;
    let is_path = flags.is_empty() && regex::escape(inside) == inside;
    let case = if flags.contains('i') { "(?i)" } else { "" };
    (!is_path && flags.chars().all(|flag| "gimsu".contains(flag))).then(|| format!("{case}{inside}"))
}

/// Whether a text has this in it, and not merely inside a longer word.
fn has_words(text: &str, words: &str) -> bool {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let is_edge = |neighbour: Option<char>| !neighbour.is_some_and(is_word);
    text.match_indices(words).any(|(at, _)| {
        let begins = !words.starts_with(is_word) || is_edge(text[..at].chars().next_back());
        begins && (!words.ends_with(is_word) || is_edge(text[at + words.len()..].chars().next()))
    })
}

fn any_scalar(value: &Value, test: &impl Fn(&Value) -> bool) -> bool {
    match value {
        Value::Array(items) => items.iter().any(|item| any_scalar(item, test)),
        Value::Object(fields) => fields.values().any(|field| any_scalar(field, test)),
        scalar => test(scalar),
    }
}
