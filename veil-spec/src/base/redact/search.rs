//! Finding a secret in a text: whole or in part, plain or escaped.

use std::ops::Range;

use super::escapes::Unescaped;

/// Anything shorter is a placeholder such as "x", and masking it would shred ordinary text.
pub(super) const SHORTEST: usize = 6;
/// A part of a key that is this long is masked wherever it stands. Public prefixes are shorter.
const TELLING_PART: usize = 16;
/// A provider's escapes may be quoted in a message, and that in JSON.
const MOST_LAYERS: usize = 4;
const ELLIPSES: [&[u8]; 2] = ["…".as_bytes(), b"..."];
/// Such as `\u003d`.
const LONGEST_ESCAPE: usize = 6;

/// Where the secrets are. The places may overlap.
pub(super) fn places(text: &[u8], secrets: &[String]) -> Vec<Range<usize>> {
    if secrets.is_empty() || text.len() < SHORTEST { Vec::new() } else { under_escapes(text, secrets, MOST_LAYERS) }
}

fn under_escapes(text: &[u8], secrets: &[String], layers: usize) -> Vec<Range<usize>> {
    let mut places: Vec<_> = secrets.iter().flat_map(|secret| plain(text, secret)).collect();
    if layers > 0
        && let Some(unescaped) = Unescaped::of(text)
    {
        let inner = under_escapes(&unescaped.text, secrets, layers - 1);
        places.extend(inner.into_iter().map(|place| unescaped.in_source(place.start)..unescaped.in_source(place.end)));
    }
    places
}

fn plain(text: &[u8], secret: &str) -> Vec<Range<usize>> {
    // A path, a URL or a phrase has long parts in common with ordinary text.
    let is_random = !secret.starts_with('/') && !secret.contains("://") && !secret.contains(' ');
    let secret = secret.as_bytes();
    let last = secret.len() - SHORTEST;
    let mut places = Vec::new();
    // Whatever is to be masked has one of these short pieces in it, and is found by growing that.
    for offset in (0..last).step_by(TELLING_PART - SHORTEST).chain([last]) {
        for at in memchr::memmem::find_iter(text, &secret[offset..offset + SHORTEST]) {
            let back = text[..at].iter().rev().zip(secret[..offset].iter().rev()).take_while(|(a, b)| a == b).count();
            let on = text[at..].iter().zip(&secret[offset..]).take_while(|(a, b)| a == b).count();
            let part = at - back..at + on;
            let cut_before = if back == offset { Some(0) } else { ellipsis_before(&text[..part.start]) };
            let cut_after = if offset + on == secret.len() { Some(0) } else { ellipsis_after(&text[part.end..]) };
            if (cut_before.is_some() && cut_after.is_some()) || (is_random && part.len() >= TELLING_PART) {
                places.push(part.start - cut_before.unwrap_or(0)..part.end + cut_after.unwrap_or(0));
            }
        }
    }
    places
}

/// The length of the ellipsis that a text ends with.
fn ellipsis_before(text: &[u8]) -> Option<usize> {
    ELLIPSES.iter().find(|ellipsis| text.ends_with(ellipsis)).map(|ellipsis| ellipsis.len())
}

/// The length of the ellipsis that a text begins with, and of any escape that it cut in two.
fn ellipsis_after(text: &[u8]) -> Option<usize> {
    let reach = if text.first().is_some_and(|byte| b"\\%&".contains(byte)) { LONGEST_ESCAPE } else { 0 };
    (0..=reach.min(text.len())).find_map(|skipped| {
        ELLIPSES.iter().find(|ellipsis| text[skipped..].starts_with(ellipsis)).map(|ellipsis| skipped + ellipsis.len())
    })
}
