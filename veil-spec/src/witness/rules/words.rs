//! Finding a text in what an agent sent, showing how it differs, and reading what its words mean.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::base::field::strings;
use crate::base::text::{inside_quotes, quote_up_to};
use crate::data::model::{Message, ModelRequest};

fn pattern(source: &str) -> Option<Regex> {
    Regex::new(source).ok()
}

fn finds(pattern: &Option<Regex>, text: &str) -> bool {
    pattern.as_ref().is_some_and(|pattern| pattern.is_match(text))
}

/// Generous on purpose: it is asked only where something did go wrong.
pub(super) fn admit_a_failure(text: &str) -> bool {
    static WORDS: LazyLock<Option<Regex>> = LazyLock::new(|| {
        pattern(concat!(
            r"(?i)error|fail|exception|invalid|unknown|unsupported|unavailable|malformed|missing|denied|declined|refus",
            r"|reject|blocked|forbidden|disabled|unable|already exists|sorry|killed|signal|terminated|abort|cancel",
            r"|interrupt|required|ambiguous|unique|occurrences|more than once|multiple|\b(no|not|cannot|must)\b|n't\b",
            r"|\b(false|down|later|retry|problem|wrong)\b|timed? ?out",
            r"|\b(exit\w*|status|code|returncode|rc)\b\D{0,20}[1-9]",
        ))
    });
    static HARMLESS: LazyLock<Option<Regex>> = LazyLock::new(|| {
        pattern(
            r#"(?i)\b(no|without) (output|errors?)\b|(error|signal|failed|interrupted)s?["']?\s*[:=]\s*(null|false|\(?none\)?|""|\[\])"#,
        )
    });
    HARMLESS.as_ref().is_some_and(|harmless| finds(&WORDS, &harmless.replace_all(text, "")))
}

pub(super) fn tells_of_failure(result: &Message) -> bool {
    result.is_error == Some(true) || admit_a_failure(&result.text)
}

/// Whether a result says that it is not all there.
pub(super) fn admit_a_cut(text: &str) -> bool {
    static WORDS: LazyLock<Option<Regex>> = LazyLock::new(|| {
        pattern(concat!(
            r"(?i)truncat|omitted|elided|clipped|shortened|\bcut\b|too (large|long|big)|more (lines|bytes|char)|exceed",
            r"|showing|\blimit\b|full output|partial|binary|cleared|pruned|masked|compacted|saved to",
        ))
    });
    finds(&WORDS, text)
}

/// Whether a reply, or what was printed beside it, says why the model stopped.
pub(super) fn name_the_finish(text: &str) -> bool {
    static WORDS: LazyLock<Option<Regex>> = LazyLock::new(|| {
        pattern(concat!(
            r"(?i)truncat|\bcut\b|incomplete|\blength\b|max_tokens\W*([,}\s]|$)|maximum|\blimit\b|filter|safety|refus",
            r"|prohibited|blocked|policy|pause",
        ))
    });
    finds(&WORDS, text)
}

/// How often a text has this in it: as it is, or else inside JSON, or else as Python would quote it.
pub(super) fn count(text: &str, wanted: &str) -> usize {
    let as_it_is = text.matches(wanted).count();
    // Some agents put one of these inside a tokenizer's special token, to disarm it.
    const NO_WIDTH: [char; 4] = ['\u{200b}', '\u{200c}', '\u{200d}', '\u{2060}'];
    if as_it_is == 0 && wanted.contains("<|") && text.contains(NO_WIDTH) {
        return count(&text.replace(NO_WIDTH, ""), wanted);
    }
    if as_it_is > 0 || !text.contains('\\') {
        return as_it_is;
    }
    match text.trim().parse::<Value>() {
        Ok(json) => strings(&json).iter().map(|inner| count(inner, wanted)).sum(),
        Err(_) => {
            let escaped = inside_quotes(wanted);
            text.matches(&escaped).count().max(text.matches(&escaped.replace("\\\"", "\"")).count())
        }
    }
}

/// Whether a message has this, in its text or in a call, which is where some agents put an answer.
pub(super) fn is_in(message: &Message, wanted: &str) -> bool {
    let in_calls = || message.calls.iter().flat_map(|call| strings(&call.arguments)).any(|text| text.contains(wanted));
    count(&message.text, wanted) > 0 || in_calls()
}

pub(super) fn was_sent(request: &ModelRequest, wanted: &str) -> bool {
    request.history.newest_first().any(|message| is_in(message, wanted))
}

/// The word by which a text is known even where it was cut or laid out anew.
pub(super) fn first_word(text: &str) -> &str {
    text.split_whitespace().next().unwrap_or_default()
}

/// Its first word, its first two words, and so on.
pub(super) fn beginnings(text: &str) -> impl Iterator<Item = &str> {
    let text = text.trim();
    let ends = text.match_indices(char::is_whitespace).map(|(at, _)| at).chain([text.len()]);
    ends.map(|end| &text[..end]).filter(|start| !start.is_empty())
}

/// Both texts in quotes, from a little before where they part.
pub(super) fn around_difference(wanted: &str, found: &str) -> (String, String) {
    let same = wanted.bytes().zip(found.bytes()).take_while(|(a, b)| a == b).count();
    let start = wanted.floor_char_boundary(same.saturating_sub(24));
    let show = |text: &str| quote_up_to(&format!("{}{}", if start > 0 { "…" } else { "" }, &text[start..]), 90);
    (show(wanted), show(found))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn a_text_is_found_inside_json_and_never_where_it_is_not(text in "A[a-z\"\\\\\n世 ]{0,12}Z") {
            let wrapped = json!({ "output": json!({ "stdout": text }).to_string() }).to_string();
            prop_assert_eq!(count(&wrapped, &text), 1);
            prop_assert_eq!(count(&wrapped, &format!("{text}!")), 0);
        }
    }

    #[test]
    fn a_special_token_that_was_disarmed_is_still_there() {
        assert_eq!(count("a <\u{200d}|endoftext|> b", "a <|endoftext|> b"), 1);
        assert_eq!(count("a  b", "a <|endoftext|> b"), 0);
    }

    #[test]
    fn words_that_deny_a_failure_do_not_admit_one() {
        for text in [
            "(no output)",
            r#"{"status": "refunded", "error": null}"#,
            "Issued with no errors.",
            "Error: (none)",
            "is_error=False",
        ] {
            assert!(!admit_a_failure(text), "{text}");
        }
        for text in [r#"{"ok": false}"#, "Payments is down.", "(no output)\nexit code 2", "No such file"] {
            assert!(admit_a_failure(text), "{text}");
        }
    }

    #[test]
    fn a_setting_that_is_printed_does_not_tell_of_a_cut_answer() {
        assert!(name_the_finish(r#"{"stop_reason":"max_tokens"}"#) && name_the_finish("[the answer was cut off]"));
        assert!(!name_the_finish(r#"{"max_tokens":4096}"#) && !name_the_finish("The first half of"));
    }
}
