//! Reading a program's lines of JSON by the rules in `events`.

use serde_json::{Value, json};

use crate::agents::reply_field::without_empty_wrapping;
use crate::base::text::clip;
use crate::data::config::{EventRule, FieldPath};
use crate::data::model::{ModelCall, Usage};
use crate::data::trace::{Ending, Trace};
use crate::target::Capability;

/// What a trace shows, given these rules.
pub(super) fn capabilities(rules: &[EventRule]) -> impl Iterator<Item = Capability> + use<> {
    let any = |has: fn(&EventRule) -> bool| rules.iter().any(has);
    let shown = [
        (Capability::ToolEvents, any(|rule| rule.tool_started.is_some()) && any(|rule| rule.tool_ended.is_some())),
        (Capability::Denials, any(|rule| rule.denied.is_some())),
        (Capability::Usage, any(|rule| rule.usage.is_some())),
        (Capability::CachedUsage, any(|rule| rule.usage.as_ref().is_some_and(|usage| usage.cached.is_some()))),
        (Capability::TotalUsage, any(|rule| rule.usage.as_ref().is_some_and(|usage| usage.with_sub_agents))),
        (Capability::Cost, any(|rule| rule.cost.is_some())),
    ];
    shown.into_iter().filter_map(|(capability, is_shown)| is_shown.then_some(capability))
}

/// Adds what the lines say to the trace, and gives the reply if they have one.
/// Each line comes with the file that it is from, if it was not printed.
pub(super) fn read<'a>(
    rules: &[EventRule],
    lines: impl Iterator<Item = (Option<&'a str>, &'a Value)>,
    trace: &mut Trace,
) -> Option<String> {
    let mut reading = Reading { trace, reply: None, error: None };
    for (file, line) in lines {
        for rule in rules.iter().filter(|rule| rule.file.as_deref() == file) {
            let list = rule.each.as_ref().map(|path| path.find(line).unwrap_or_default());
            let items = match &list {
                None => vec![line],
                Some(Value::Array(items)) => items.iter().collect(),
                Some(Value::Object(fields)) => fields.values().collect(),
                Some(_) => Vec::new(),
            };
            items.into_iter().filter(|item| rule.when.holds(item)).for_each(|item| reading.apply(rule, item));
        }
    }
    if let Some(error) = reading.error.filter(|_| reading.trace.ending != Ending::Canceled) {
        reading.trace.ending = Ending::Failed;
        reading.trace.error = Some(error);
    }
    reading.reply
}

struct Reading<'a> {
    trace: &'a mut Trace,
    reply: Option<String>,
    /// A later reply shows that the program got past it.
    error: Option<String>,
}

impl Reading<'_> {
    fn apply(&mut self, rule: &EventRule, event: &Value) {
        let find = |path: &Option<FieldPath>| path.as_ref()?.find(event);
        let words =
            |path: &Option<FieldPath>| path.as_ref()?.find_in_some(event).map(without_empty_wrapping).map(as_text);
        let (reply, piece) = (words(&rule.reply), words(&rule.reply_piece));
        if reply.iter().chain(&piece).any(|text| !text.trim().is_empty()) {
            self.error = None;
        }
        self.reply = reply.or(self.reply.take());
        if let Some(piece) = piece {
            self.reply.get_or_insert_default().push_str(&piece);
        }
        self.error = rule.error.as_ref().and_then(|path| error_at(path, event)).map(as_text).or(self.error.take());
        self.trace.session_id = find(&rule.session).map(as_text).or(self.trace.session_id.take());
        if let Some(started) = &rule.tool_started {
            let arguments = started.arguments.find(event).unwrap_or_default();
            let arguments = arguments.as_str().map(ModelCall::parse_arguments).unwrap_or(arguments);
            let id = self.required(&started.id, event);
            let name = self.required(&started.name, event);
            self.trace.tool_started(id, name, arguments);
            self.reply.iter_mut().for_each(String::clear);
        }
        if let Some(ended) = &rule.tool_ended {
            let id = self.required(&ended.id, event);
            let has_failed = ended.failed.holds(event);
            let result = match ended.result.find_in_some(event) {
                Some(result) => as_text(result),
                // It may have failed in a way that the rule does not know.
                None if !has_failed && !event["error"].is_null() && event["error"] != false => {
                    self.required(&ended.result, event)
                }
                None => String::new(),
            };
            self.trace.tool_ended(id, result, has_failed);
        }
        if let Some(path) = &rule.denied {
            let name = self.required(path, event);
            self.trace.tool_denied(name);
        }
        if let Some(paths) = &rule.usage
            && let Some(input) = self.number(paths.input.find(event))
        {
            let cached = self.number(find(&paths.cached)).unwrap_or(0.0) as u64;
            let output = self.number(paths.output.find(event)).unwrap_or(0.0) as u64;
            let input = input as u64;
            let input = if paths.cached_apart { input.saturating_add(cached) } else { input };
            *self.trace.usage.get_or_insert_default() += Usage::new(input, output).cached(cached);
        }
        if let Some(cost) = self.number(find(&rule.cost)) {
            *self.trace.cost.get_or_insert(0.0) += cost;
        }
    }

    /// Decimals often come as texts. What is no number must not count as nothing.
    fn number(&mut self, value: Option<Value>) -> Option<f64> {
        let value = value?;
        let number = value.as_f64().or_else(|| value.as_str()?.parse().ok()).filter(|number| *number >= 0.0);
        if number.is_none() {
            self.trace
                .cut
                .get_or_insert(format!("an event has {} for its usage or cost", clip(&value.to_string(), 100)));
        }
        number
    }

    /// Without it the event would be lost, and a check that no tool ran would hold.
    fn required(&mut self, path: &FieldPath, event: &Value) -> String {
        path.find(event).map(as_text).unwrap_or_else(|| {
            let why = format!("an event has no field `{}`: {}", path.text, clip(&event.to_string(), 300));
            self.trace.cut.get_or_insert(why);
            String::new()
        })
    }
}

/// Where `error.message` leads nowhere, an `error` of another form is an error still. So is an event of that type.
fn error_at(path: &FieldPath, event: &Value) -> Option<Value> {
    let is_named_so =
        ["type", "event"].iter().any(|key| event[key].as_str().is_some_and(|name| name.ends_with("error")));
    let in_other_form = || {
        let (holder, _) = path.text.rsplit_once('.').filter(|(holder, _)| holder.to_lowercase().ends_with("error"))?;
        let found = FieldPath::try_from(holder.to_owned()).ok()?.find(event)?;
        (![json!(false), json!(""), json!({})].contains(&found)).then_some(found)
    };
    path.find(event).or_else(in_other_form).or_else(|| is_named_so.then(|| event.clone()))
}

/// A list of texts, as a path with `[*]` gives, is joined.
pub(super) fn as_text(value: Value) -> String {
    match value {
        Value::String(text) => text,
        Value::Array(items) if items.iter().all(Value::is_string) => items.into_iter().map(as_text).collect(),
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_of_any_form_stands_until_more_is_said() {
        let rules: Vec<EventRule> =
            serde_json::from_value(json!([{ "reply_piece": "text" }, { "error": "error.message" }])).unwrap();
        let ending = |error: Value, later: &str| {
            let (lines, mut trace) = ([json!({ "error": error }), json!({ "text": later })], Trace::default());
            read(&rules, lines.iter().map(|line| (None, line)), &mut trace);
            trace.ending
        };
        for error in [json!("boom"), json!({ "message": "boom" }), json!({ "code": 7 })] {
            assert_eq!([ending(error.clone(), ""), ending(error, "More.")], [Ending::Failed, Ending::Finished]);
        }
        assert_eq!(ending(Value::Null, ""), Ending::Finished);
        let mut trace = Trace::default();
        read(&rules, [(None, &json!({ "type": "error", "why": "boom" }))].into_iter(), &mut trace);
        assert_eq!(trace.ending, Ending::Failed);
    }
}
