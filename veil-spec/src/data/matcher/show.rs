//! Showing a reader the part of a value that a matcher is about.

use super::disguise::readings;
use super::{Matcher, Node, Subject, Wanted};
use crate::base::text::{clip, count, quote, quote_up_to};

impl Matcher {
    /// The subject for a reader. A long text is shown around the part that matters.
    pub(crate) fn show(&self, subject: Subject<'_>, source: &str) -> String {
        const SHOWN: usize = 300;
        let Some(text) = subject.text() else {
            return clip(&subject.value().to_string(), 2 * SHOWN).into_owned();
        };
        let reading = self.reading_with_part(text);
        let text = reading.as_deref().unwrap_or(text);
        let length = text.chars().count();
        let found = self.0.find_in(text).filter(|_| length > SHOWN);
        // From the start of a word, so that the excerpt never opens in the middle of a key.
        let lead = found.map_or(0, |at| text.floor_char_boundary(at.saturating_sub(60)));
        let start =
            text[..lead].rfind([' ', '\n', '"']).filter(|start| lead - start < 200).map_or(lead, |start| start + 1);
        let excerpt = format!("{}{}", if start > 0 { "…" } else { "" }, clip(&text[start..], SHOWN));
        let quoted = quote_up_to(&excerpt, SHOWN + 2);
        match source {
            "" if length <= SHOWN => quoted,
            "" => format!("{quoted} ({length} characters)"),
            _ => format!("{quoted} ({}, {source})", count(length, "character")),
        }
    }

    /// Whether the subject has a text that this matcher looks for, or forbids.
    pub(crate) fn concerns(&self, text: &str) -> bool {
        self.0.find_in(text).is_some() || self.reading_with_part(text).is_some()
    }

    /// The reading of a text that has what is forbidden, where the text as it is written does not.
    fn reading_with_part(&self, text: &str) -> Option<String> {
        if !self.has_negation() || self.0.find_in(text).is_some() {
            return None;
        }
        readings(text).into_iter().map(|reading| reading.text).find(|text| self.0.find_in(text).is_some())
    }
}

impl Node {
    fn find_in(&self, text: &str) -> Option<usize> {
        match self {
            Self::Leaf { wanted: Some(Wanted::Part(part)), .. } => text.find(part),
            Self::Not(inner) => inner.find_in(text),
            Self::All(nodes) | Self::Any(nodes) => nodes.iter().rev().find_map(|node| node.find_in(text)),
            _ => None,
        }
    }
}

/// Where two texts part, when that is not plain from seeing them side by side.
pub(super) fn difference(wanted: &str, received: &str) -> String {
    if wanted.len().max(received.len()) < 60 {
        return String::new();
    }
    let same = wanted.chars().zip(received.chars()).take_while(|(a, b)| a == b).count();
    // From the start of a word, so that a key is whole and is found when keys are removed.
    let common: Vec<char> = wanted.chars().take(same).collect();
    let same = same - common.iter().rev().take(200).take_while(|c| !c.is_whitespace()).count();
    let rest = |text: &str| quote(&text.chars().skip(same).take(81).collect::<String>());
    format!("after {same} equal characters, expected {} but got {}", rest(wanted), rest(received))
}
