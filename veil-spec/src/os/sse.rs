//! Server-sent events, with a limit on the size of one.

use serde_json::Value;

use crate::base::limits;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Event {
    pub(crate) name: String,
    pub(crate) data: String,
}

/// One event on the wire. An empty name is left out.
pub(crate) fn frame(name: &str, data: &Value) -> String {
    if name.is_empty() { format!("data: {data}\n\n") } else { format!("event: {name}\ndata: {data}\n\n") }
}

/// Turns bytes, however they are split, into events. An unfinished last event is never given.
#[derive(Default)]
pub(crate) struct Decoder {
    line: Vec<u8>,
    event: Event,
    after_cr: bool,
    past_first_line: bool,
}

impl Decoder {
    pub(crate) fn feed(&mut self, bytes: &[u8]) -> Result<Vec<Event>, String> {
        let mut events = Vec::new();
        for part in bytes.split_inclusive(|byte| matches!(byte, b'\r' | b'\n')) {
            if std::mem::replace(&mut self.after_cr, part.ends_with(b"\r")) && part == b"\n" {
                continue;
            }
            self.line.extend_from_slice(part);
            if self.line.len() + self.event.data.len() > limits::EVENT {
                return Err(format!("a stream event is larger than {}", limits::size(limits::EVENT)));
            }
            if self.line.pop_if(|last| matches!(last, b'\r' | b'\n')).is_some() {
                events.extend(self.end_line());
            }
        }
        Ok(events)
    }

    fn end_line(&mut self) -> Option<Event> {
        let bytes = std::mem::take(&mut self.line);
        let text = String::from_utf8_lossy(&bytes);
        let is_first = !std::mem::replace(&mut self.past_first_line, true);
        let line = text.strip_prefix('\u{feff}').filter(|_| is_first).unwrap_or(&text);
        if line.is_empty() {
            let mut event = std::mem::take(&mut self.event);
            return event.data.pop().map(|_| event);
        }
        let (field, value) = line.split_once(':').unwrap_or((line, ""));
        let value = value.strip_prefix(' ').unwrap_or(value);
        match field {
            "event" => value.clone_into(&mut self.event.name),
            "data" => self.event.data.extend([value, "\n"]),
            _ => {}
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn the_format_is_read_as_specified() {
        let stream =
            "\u{feff}event: a\r\n: comment\rdata: 1\ndata:2\r\n\r\nevent: no data\n\ndata: é\n\ndata: unfinished\n";
        let events = Decoder::default().feed(stream.as_bytes()).unwrap();
        let event = |name: &str, data: &str| Event { name: name.into(), data: data.into() };
        assert_eq!(events, [event("a", "1\n2"), event("", "é")]);
    }

    #[test]
    fn an_endless_event_is_refused() {
        let mut decoder = Decoder::default();
        let megabyte = format!("data: {}\n", "x".repeat(1 << 20));
        assert!((0..20).any(|_| decoder.feed(megabyte.as_bytes()).is_err()));
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn any_split_gives_the_same_events(stream in "(data: |event: |:|\r|\n|\n\n|日|x|\u{feff}){0,30}", size in 1..8_usize) {
            let whole = Decoder::default().feed(stream.as_bytes()).unwrap();
            let mut decoder = Decoder::default();
            let split: Vec<_> = stream.as_bytes().chunks(size).flat_map(|chunk| decoder.feed(chunk).unwrap()).collect();
            prop_assert_eq!(split, whole);
        }
    }
}
