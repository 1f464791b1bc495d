//! Draining a pipe while keeping a bounded part of it.

use std::collections::VecDeque;

use tokio::io::{AsyncRead, AsyncReadExt};

use crate::base::limits;
use crate::base::shared::{Background, Shared};

/// Kept from the end of an output that passed the limit, since that is where errors are.
const TAIL: usize = 16 * 1024;

/// The start and the end of a stream. Clones see the same bytes.
#[derive(Clone, Debug, Default)]
pub(crate) struct Capture(Shared<Kept>);

#[derive(Debug, Default)]
struct Kept {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    total: u64,
}

impl Capture {
    pub(crate) fn drain(&self, mut pipe: impl AsyncRead + Unpin + Send + 'static) -> Background {
        let capture = self.clone();
        Background(tokio::spawn(async move {
            let mut buffer = vec![0; 64 * 1024];
            while let Ok(read @ 1..) = pipe.read(&mut buffer).await {
                capture.push(&buffer[..read], limits::OUTPUT);
            }
        }))
    }

    /// Appends bytes, of which the first `limit` in all are kept.
    pub(crate) fn push(&self, bytes: &[u8], limit: usize) {
        let mut kept = self.0.lock();
        kept.total += bytes.len() as u64;
        let (head, rest) = bytes.split_at(bytes.len().min(limit.saturating_sub(kept.head.len())));
        kept.head.extend_from_slice(head);
        kept.tail.extend(&rest[rest.len().saturating_sub(TAIL)..]);
        let excess = kept.tail.len().saturating_sub(TAIL);
        kept.tail.drain(..excess);
    }

    pub(crate) fn is_cut(&self) -> bool {
        !self.0.lock().tail.is_empty()
    }

    pub(crate) fn text(&self) -> String {
        let mut kept = self.0.lock();
        let mut text = String::from_utf8_lossy(&kept.head).into_owned();
        if !kept.tail.is_empty() {
            text += &format!("…\n[cut here; there were {} bytes in all]\n…", kept.total);
            text += &String::from_utf8_lossy(kept.tail.make_contiguous());
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn past_the_limit_the_start_and_the_end_are_kept() {
        let capture = Capture::default();
        capture.push(b"start", 5);
        assert!(!capture.is_cut());
        capture.push(&vec![b'.'; 10 * TAIL], 5);
        capture.push(b"end", 5);
        let text = capture.text();
        assert!(capture.is_cut() && text.starts_with("start…") && text.ends_with("end") && text.len() < 2 * TAIL);
    }
}
