//! Server-sent events, with a limit on the size of one.

use std::fmt;

use crate::base::limits;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Event {
    pub(crate) name: String,
    pub(crate) data: String,
}

/// As it is on the wire. An empty name is left out.
impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.name.is_empty() {
            writeln!(f, "event: {}", self.name)?;
        }
        self.data.split('\n').try_for_each(|line| writeln!(f, "data: {line}"))?;
        writeln!(f)
    }
}

/// Turns bytes, however they are split, into events. An unfinished last event is never given.
#[derive(Default)]
pub(crate) struct Decoder {
    line: Vec<u8>,
    event: Event,
    after_cr: bool,
    past_first_line: bool,
    other_lines: String,
    /// The lines with a name that no event got: it came with no data, or another name came after it.
    lost_names: String,
}

/// The lines of a whole stream that a client drops, other than comments and the fields that need no reading.
pub(crate) fn dropped_lines(stream: &str) -> Vec<String> {
    let mut decoder = Decoder::default();
    // An event that is too large is refused where the events are read.
    let _ = decoder.feed(stream.as_bytes()).and_then(|_| decoder.feed(b"\n\n"));
    let is_known = |line: &&str| [":", "id:", "retry:"].iter().any(|start| line.starts_with(start));
    decoder
        .other_lines
        .lines()
        .filter(|line| !is_known(line))
        .chain(decoder.lost_names.lines())
        .map(str::to_owned)
        .collect()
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

    /// The lines so far that are no part of an event's name or data, such as comments that keep a connection alive.
    pub(crate) fn take_other_lines(&mut self) -> String {
        std::mem::take(&mut self.other_lines)
    }

    /// What has come since the last whole event, as it was on the wire.
    pub(crate) fn unfinished(&self) -> String {
        let name = Some(&self.event.name).filter(|name| !name.is_empty()).map(|name| format!("event: {name}\n"));
        let data = self.event.data.lines().map(|line| format!("data: {line}\n"));
        name.into_iter().chain(data).collect::<String>() + &String::from_utf8_lossy(&self.line)
    }

    fn end_line(&mut self) -> Option<Event> {
        let bytes = std::mem::take(&mut self.line);
        let text = String::from_utf8_lossy(&bytes);
        let is_first = !std::mem::replace(&mut self.past_first_line, true);
        let line = text.strip_prefix('\u{feff}').filter(|_| is_first).unwrap_or(&text);
        if line.is_empty() {
            if self.event.data.is_empty() {
                self.lose_name();
            }
            let mut event = std::mem::take(&mut self.event);
            return event.data.pop().map(|_| event);
        }
        let (field, value) = line.split_once(':').unwrap_or((line, ""));
        let value = value.strip_prefix(' ').unwrap_or(value);
        match field {
            "event" => {
                self.lose_name();
                value.clone_into(&mut self.event.name);
            }
            "data" => self.event.data.extend([value, "\n"]),
            _ if self.other_lines.len() < limits::EVENT => self.other_lines.extend([line, "\n"]),
            _ => {}
        }
        None
    }

    fn lose_name(&mut self) {
        if !self.event.name.is_empty() && self.lost_names.len() < limits::EVENT {
            self.lost_names.extend(["event: ", &self.event.name, "\n"]);
        }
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
