//! Showing text that came from anywhere.

use std::borrow::Cow;
use std::fmt::Write;

/// The first `max` characters, with an ellipsis when there were more.
pub(crate) fn clip(text: &str, max: usize) -> Cow<'_, str> {
    match text.char_indices().nth(max) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}

/// Text in quotes, short enough for a step's name.
pub(crate) fn quote(text: &str) -> String {
    quote_up_to(text, 80)
}

/// Text in quotes, on one line.
pub(crate) fn quote_up_to(text: &str, max: usize) -> String {
    let clipped = clip(text, max).replace('\\', "\\\\").replace('"', "\\\"");
    format!("\"{}\"", printable(&clipped))
}

/// Writes out control characters, so that they cannot drive a terminal or reorder a line.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    let hidden = |c: char| {
        c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    if !text.contains(hidden) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if hidden(c) {
            let _ = write!(shown, "{}", c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown.into()
}

/// The last `count` lines that are not blank, each of a readable length.
pub(crate) fn last_lines(text: &str, count: usize) -> String {
    let filled = text.lines().rev().filter(|line| !line.trim().is_empty());
    let mut lines: Vec<_> = filled.take(count).map(|line| clip(line, 400)).collect();
    lines.reverse();
    lines.join("\n")
}

/// "1 turn", "2 turns".
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The known name that `given` is most likely a slip for.
pub(crate) fn nearest<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let given = clip(given, 200).to_lowercase();
    known
        .into_iter()
        .map(|name| (strsim::jaro_winkler(&given, &name.to_lowercase()), name))
        .filter(|(likeness, _)| *likeness > 0.7)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| name)
}

/// The message for a name that is not among the known ones.
pub(crate) fn unknown<'a>(kind: &str, given: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<_> = known.into_iter().collect();
    let hint = match nearest(given, known.iter().copied()) {
        Some(name) => format!("did you mean `{name}`?"),
        None if known.is_empty() => "there are none".to_owned(),
        None => format!("choose from {}", known.join(", ")),
    };
    format!("unknown {kind} `{}`; {hint}", clip(given, 80))
}

/// A name that is safe as one component of a path.
pub(crate) fn file_name(name: &str) -> String {
    let plain = |c: char| if c.is_alphanumeric() || "-_".contains(c) { c } else { '_' };
    let safe: String = name.chars().take(50).map(plain).collect();
    if safe == name && !safe.is_empty() {
        return safe;
    }
    // Two names that differ only in what was replaced must not share a file. FNV-1a never changes.
    let hash = name.bytes().fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    format!("{safe}-{hash:08x}")
}

/// One word of a shell command.
pub(crate) fn shell_word(word: &str) -> String {
    let plain = |c: char| c.is_ascii_alphanumeric() || "-_./:=,@+".contains(c);
    if !word.is_empty() && word.chars().all(plain) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

/// Random lower-case letters and digits.
pub(crate) fn random(length: usize) -> String {
    const ALPHABET: &[u8; 32] = b"abcdefghijkmnpqrstuvwxyz23456789";
    let mut bytes = vec![0; length];
    if getrandom::fill(&mut bytes).is_err() {
        bytes.fill_with(|| fastrand::u8(..));
    }
    bytes.iter().map(|byte| char::from(ALPHABET[usize::from(byte % 32)])).collect()
}

/// The text without a terminal's codes for colour and the like.
pub(crate) fn without_colour(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

/// The JSON that a text is, or else the text as a JSON string.
pub(crate) fn json_or_text(text: &str) -> serde_json::Value {
    serde_json::from_str(text).unwrap_or_else(|_| text.into())
}

/// A JSON string as its text, and any other value as JSON.
pub(crate) fn text_or_json(value: &serde_json::Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// As it is written between the double quotes of JSON or TOML.
pub(crate) fn inside_quotes(text: &str) -> String {
    let quoted = serde_json::Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_stay_text() {
        assert_eq!(printable("a\x1b[2J\r\n\u{202e}é"), r"a\u{1b}[2J\r\n\u{202e}é");
    }

    #[test]
    fn clipping_counts_characters() {
        assert_eq!(clip("日本語です", 3), "日本語…");
        assert_eq!(clip("日本語", 3), "日本語");
    }

    #[test]
    fn a_slip_gets_the_nearest_name() {
        assert_eq!(unknown("group", "memroy", ["flows", "memory"]), "unknown group `memroy`; did you mean `memory`?");
        assert_eq!(unknown("group", "zzz", ["flows", "memory"]), "unknown group `zzz`; choose from flows, memory");
    }

    #[test]
    fn file_names_stay_in_their_folder_and_apart() {
        assert_eq!(file_name("plain_name-1"), "plain_name-1");
        assert!(!file_name("../up").contains(['.', '/']));
        assert_ne!(file_name("a b"), file_name("a/b"));
    }

    #[test]
    fn shell_words_are_quoted_when_they_must_be() {
        assert_eq!(shell_word("memory::note"), "memory::note");
        assert_eq!(shell_word("it's $HOME"), r"'it'\''s $HOME'");
    }
}
