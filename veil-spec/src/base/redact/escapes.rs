//! Undoing one layer of JSON, URL and HTML escapes, without losing track of where each byte came from.

pub(super) struct Unescaped {
    pub(super) text: Vec<u8>,
    /// Where each escape ends, in `text` and in the source.
    ends: Vec<(usize, usize)>,
}

/// What an escape stands for, and how long it is.
struct Escape {
    byte: u8,
    length: usize,
}

impl Unescaped {
    /// `None` when the source has no escape.
    pub(super) fn of(source: &[u8]) -> Option<Self> {
        let mut text = Vec::new();
        let mut ends = Vec::new();
        let mut done = 0;
        for at in memchr::memchr3_iter(b'\\', b'%', b'&', source) {
            if at >= done
                && let Some(Escape { byte, length }) = escape(&source[at..])
            {
                text.extend(&source[done..at]);
                text.push(byte);
                done = at + length;
                ends.push((text.len(), done));
            }
        }
        if ends.is_empty() {
            return None;
        }
        text.extend(&source[done..]);
        Some(Self { text, ends })
    }

    pub(super) fn in_source(&self, position: usize) -> usize {
        let before = self.ends.partition_point(|(end, _)| *end <= position);
        let (end, end_in_source) = self.ends[..before].last().copied().unwrap_or_default();
        end_in_source + position - end
    }
}

/// Keys are ASCII, so an escape of anything else is left as it is.
fn escape(text: &[u8]) -> Option<Escape> {
    let number = |digits: &[u8], radix| u8::from_str_radix(str::from_utf8(digits).ok()?, radix).ok();
    let (byte, length) = match text {
        [b'%', high, low, ..] => (number(&[*high, *low], 16)?, 3),
        [b'\\', b'u', b'0', b'0', high, low, ..] => (number(&[*high, *low], 16)?, 6),
        [b'\\', b'x', high, low, ..] => (number(&[*high, *low], 16)?, 4),
        [b'\\', byte, ..] if byte.is_ascii_punctuation() => (*byte, 2),
        [b'&', rest @ ..] => {
            let name = &rest[..rest.iter().take(8).position(|byte| *byte == b';')?];
            let byte = match name {
                [b'#', b'x' | b'X', digits @ ..] => number(digits, 16)?,
                [b'#', digits @ ..] => number(digits, 10)?,
                b"amp" => b'&',
                b"lt" => b'<',
                b"gt" => b'>',
                b"quot" => b'"',
                _ => return None,
            };
            (byte, name.len() + 2)
        }
        _ => return None,
    };
    Some(Escape { byte, length })
}
