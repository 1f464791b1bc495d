//! Finding the reply in what a program printed.

use std::collections::BTreeMap;

use serde_json::Value;

use super::events;
use crate::agents::json_lines::json_in;
use crate::agents::reply_field::without_empty_wrapping;
use crate::base::failure::Outcome;
use crate::base::text::quote;
use crate::data::config::{EventRule, ReplyPlace};
use crate::data::trace::{Ending, Trace};
use crate::os::process::Output;
use crate::target::Site;

pub(super) struct Reader {
    pub(super) place: Option<ReplyPlace>,
    pub(super) rules: Vec<EventRule>,
}

impl Reader {
    pub(super) fn has_reply_rule(&self) -> bool {
        self.rules.iter().any(|rule| rule.reply.is_some() || rule.reply_piece.is_some())
    }

    /// The files that the rules name. They are removed, so that no later run is read from them.
    pub(super) fn take_files(&self, site: &Site) -> Outcome<BTreeMap<&str, String>> {
        let mut files = BTreeMap::new();
        for path in self.rules.iter().filter_map(|rule| rule.file.as_deref()) {
            files.extend(site.files()?.take_home_file(path)?.map(|text| (path, text)));
        }
        Ok(files)
    }

    /// Such as `Retrying... {"type":"error"}`, which may be an event or a log of one.
    fn ends_in_an_event(&self, line: &str) -> bool {
        let json = line
            .find("{\"")
            .filter(|_| !line.trim_start().starts_with('{'))
            .and_then(|at| line[at..].parse::<Value>().ok());
        let mut choosy = self.rules.iter().filter(|rule| rule.file.is_none() && !rule.when.holds(&Value::Null));
        json.is_some_and(|json| choosy.any(|rule| rule.when.holds(&json)))
    }

    pub(super) fn read(&self, output: &Output, files: &BTreeMap<&str, String>, trace: &mut Trace) {
        let printed = output.stdout.as_str();
        let is_json = !self.rules.is_empty() || matches!(self.place, Some(ReplyPlace::Json(_)));
        let (lines, unreadable) = if is_json { json_in(printed) } else { Default::default() };
        let has_reply_rule = self.has_reply_rule();
        // Where the reply is printed as it is, a line of it may well begin with a brace, but seldom as an event does.
        let is_broken_event = |line: &str| line.starts_with("{\"") && json_in(line).0.is_empty();
        let has_printed_events = self.rules.iter().any(|rule| rule.file.is_none());
        let matters = has_reply_rule
            || matches!(self.place, Some(ReplyPlace::Json(_)))
            || (has_printed_events && printed.lines().any(is_broken_event));
        let in_files: Vec<_> = files.iter().map(|(path, text)| (*path, json_in(text))).collect();
        let glued = printed.lines().filter(|_| matters).find(|line| self.ends_in_an_event(line));
        let glued = glued.map(|line| format!("an event comes after other text in its line: {}", quote(line)));
        let in_a_file = in_files.iter().find_map(|(path, (_, why))| Some(format!("in {path}, {}", why.as_ref()?)));
        if trace.ending != Ending::Canceled {
            trace.cut = trace.cut.take().or(unreadable.filter(|_| matters)).or(glued).or(in_a_file);
        }
        let in_files = in_files.iter().flat_map(|(path, (lines, _))| lines.iter().map(|line| (Some(*path), line)));
        let in_events = events::read(&self.rules, lines.iter().map(|line| (None, line)).chain(in_files), trace);
        let reply = match &self.place {
            None if has_reply_rule => {
                in_events.ok_or_else(|| "no line fits a rule of `events` for the reply".to_owned())
            }
            None => Ok(printed.strip_suffix("\r\n").or(printed.strip_suffix('\n')).unwrap_or(printed).to_owned()),
            Some(ReplyPlace::Pattern(pattern)) => {
                let found = pattern
                    .0
                    .captures(printed)
                    .and_then(|found| found.iter().skip(1).flatten().next().or(found.get(0)));
                found
                    .map(|found| found.as_str().to_owned())
                    .ok_or_else(|| format!("nothing fits the pattern {}", pattern.0))
            }
            Some(ReplyPlace::Json(path)) => {
                let found = lines.iter().rev().find_map(|line| path.find(line));
                found
                    .map(without_empty_wrapping)
                    .map(events::as_text)
                    .ok_or_else(|| format!("no JSON has the field `{}`", path.text))
            }
        };
        match reply {
            Ok(reply) => trace.reply = reply,
            Err(why) if trace.ending == Ending::Finished => {
                trace.cut.get_or_insert(format!("the reply was not found in what the program printed: {why}"));
            }
            Err(_) => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::config::TargetConfig;
    use crate::data::model::Usage;

    fn read(settings: &str, stdout: &str) -> Trace {
        let settings: TargetConfig = toml::from_str(settings).unwrap();
        let output = Output { code: Some(0), stdout: stdout.into(), ..Output::default() };
        let mut trace = Trace::default();
        let files = [("spent.json", "{\n\"usd\": 1\n}".to_owned())].into();
        Reader { place: settings.reply, rules: settings.events }.read(&output, &files, &mut trace);
        trace
    }

    #[test]
    fn the_reply_is_where_the_description_says() {
        let in_json = "reply = { json = 'result.text' }";
        for (settings, stdout) in [
            ("", "a\nb\r\n"),
            (r"reply = { pattern = '(?s)Answer: (.*)\n' }", "Banner\nAnswer: a\nb\n"),
            (in_json, "Banner\n{\n \"result\": {\"text\": \"a\\nb\"}\n}\n"),
            (in_json, "{\"result\":{\"text\":\"old\"}}\nnotice\n{\"result\":{\"text\":\"a\\nb\"}}\n{}\n"),
        ] {
            let trace = read(settings, stdout);
            assert_eq!((trace.reply.as_str(), trace.cut), ("a\nb", None), "{stdout}");
        }
    }

    #[test]
    fn a_reply_that_is_not_found_is_missing_evidence() {
        for settings in ["reply = { pattern = 'Answer' }", "reply = { json = 'a' }", "events = [{ reply = 'a' }]"] {
            assert!(read(settings, "{}\n").cut.unwrap().starts_with("the reply was not found"), "{settings}");
        }
    }

    const RULES: &str = r#"events = [
        { when = { type = "text" }, reply_piece = "text" },
        { each = "parts", when = { is.call = true }, tool_started = { id = "id", name = "name", arguments = "input" } },
        { when = { type = "result" }, tool_ended = { id = "id", result = "out[*].text", failed = { ok = false } } },
        { when = { type = "refused" }, denied = "tool" },
        { when = { type = "spent" }, usage = { input = "in", output = "out", cached = "hit", cached_apart = true }, cost = "usd" },
        { file = "spent.json", cost = "usd" },
        { when = { type = "error" }, error = "why" },
    ]"#;

    #[test]
    fn events_are_read_by_their_field_paths() {
        let lines = [
            r#"{"type":"text","text":"Looking."}"#,
            r#"{"parts":[{"is":{"call":false}},{"is":{"call":true},"id":7,"name":"ls","input":"{\"a\":1}"}]}"#,
            r#"{"type":"result","id":7,"out":[{"text":"No "},{"text":"luck"}],"ok":false}"#,
            r#"{"type":"refused","tool":"rm"}"#,
            r#"{"type":"spent","in":10,"out":2,"hit":5,"usd":0.5}"#,
            r#"{"type":"spent","in":1,"out":1,"usd":0.25}"#,
            r#"{"type":"error","why":"Trying again"}"#,
            r#"{"type":"text","text":"Do"}"#,
            r#"{"type":"text","text":"ne."}"#,
        ];
        let trace = read(RULES, &lines.join("\n"));
        assert_eq!((trace.reply.as_str(), trace.ending, &trace.cut), ("Done.", Ending::Finished, &None));
        assert_eq!(trace.tool_calls()[0].to_string(), r#"ls({"a":1}) failed with "No luck""#);
        assert_eq!((trace.usage, trace.cost, trace.events.len()), (Some(Usage::new(16, 3).cached(5)), Some(1.75), 3));
        assert_eq!(read(RULES, &lines[..7].join("\n")).error.as_deref(), Some("Trying again"));
    }

    #[test]
    fn a_broken_event_is_missing_evidence_beside_a_plain_reply_and_in_a_file() {
        let rules = "events = [{ when = { type = 'refused' }, denied = 'tool' }]";
        assert!(read(rules, "{\"type\":\"refused\",\nDone.").cut.is_some());
        assert!(read(rules, "fn main()\n{\n}\nDone.").cut.is_none());
        let mut trace = Trace::default();
        let files = [("log.json", "{\"type\":".to_owned())].into();
        Reader { place: None, rules: Vec::new() }.read(&Output::default(), &files, &mut trace);
        assert!(trace.cut.unwrap().starts_with("in log.json, line 1 "));
    }

    #[test]
    fn an_event_in_an_unforeseen_form_is_read_or_is_missing_evidence() {
        let with = |line: &str| read(RULES, &format!("{line}\n{}", r#"{"type":"text","text":"Done."}"#));
        for unread in [
            r#"Retrying... {"type":"error","why":"boom"}"#,
            r#"{"type":"spent","in":1,"usd":"much"}"#,
            r#"{"type":"result","id":7,"error":"denied"}"#,
        ] {
            assert!(with(unread).cut.is_some(), "{unread}");
        }
        let trace = with(r#"{"type":"spent","in":9.0,"out":"1","usd":"0.5"}"#);
        assert_eq!((trace.usage, trace.cost, trace.cut), (Some(Usage::new(9, 1)), Some(1.5), None));
        assert_eq!(with(r#"The log has {"level":"info"}"#).cut, None);
        let mixed = r#"{"parts":[{"text":"a"},{"call":"ls"},{"text":"b"}]}"#;
        assert_eq!(read("events = [{ reply = 'parts[*].text' }]", mixed).reply, "ab");
    }

    #[test]
    fn an_event_without_its_field_is_missing_evidence() {
        let trace = read(RULES, "{\"type\":\"refused\"}\n{\"type\":\"text\",\"text\":\"a\"}");
        assert!(trace.cut.unwrap().contains("`tool`"));
    }
}
