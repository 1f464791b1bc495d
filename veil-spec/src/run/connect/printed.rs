//! What a program printed for a greeting shows: where its reply is, and its usage.

use std::collections::BTreeMap;

use serde_json::Value;
use toml::{Table, toml};

use super::Setting;
use super::probe::{GREETING, PROMPT, Probe, USAGE};
use crate::agents::json_in;
use crate::base::text::{quote, without_colour};
use crate::target::{Capability, ConfiguredTarget};

/// The fields by which a line of JSON usually says what kind it is.
const KIND_FIELDS: [&str; 5] = ["type", "role", "event", "kind", "subtype"];

/// `None` when the reply is the model's answer already, or the answer is nowhere in it.
pub(super) fn reply(hello: &Probe, target: &ConfiguredTarget) -> Option<Setting> {
    let said = hello.main()?.reply.as_ref()?;
    let in_call = said.calls.first().and_then(|call| call.arguments.as_object()?.values().next()?.as_str());
    let answer = in_call
        .map_or(said.text.as_str(), |text| text.find(GREETING).map_or(text, |at| text[at..].trim_end_matches('\'')));
    let printed = hello.reply();
    if !target.profile.replies_with_all_output || printed == answer || answer.is_empty() {
        return None;
    }
    const WHY: &str = "It prints more than its reply.";
    match &json_in(printed).0[..] {
        [whole] if let Some((path, _)) = leaves(whole).into_iter().rfind(|(_, leaf)| *leaf == answer) => {
            Some(Setting::needed("reply", toml! { json = path }, WHY))
        }
        lines if let Some(rule) = reply_rule(lines, answer) => Some(Setting::needed("events", vec![rule], WHY)),
        _ => {
            // The last line break was taken off, and a pattern sees it.
            let (before, after) = printed.rsplit_once(answer)?;
            let why = format!("It prints {} before its reply, and {} after it.", quote(before), quote(after));
            // A pattern would describe a corrupted reply away, and no spec could then find the bug.
            let is_joined = without_colour(before).ends_with(char::is_alphanumeric)
                || without_colour(after).starts_with(char::is_alphanumeric);
            if is_joined || before.contains(answer) {
                return Some(Setting::remark(
                    format!("{why} That looks like a bug. If it is meant, set `reply`."),
                    true,
                ));
            }
            let pattern = format!("(?s){}(.*?){}", lead_in(before), lead_out(after));
            Some(Setting::needed("reply", toml! { pattern = pattern }, why))
        }
    }
}

/// A pattern for all that comes before the reply, by the last words of it.
fn lead_in(before: &str) -> String {
    let words = before.trim_end();
    let last_line = words.rsplit('\n').next().unwrap_or_default();
    let gap = literal(&before[words.len()..]);
    let fixed = fixed_start(last_line);
    match before.matches(fixed).count() {
        _ if words.is_empty() => format!("^{gap}"),
        // On the reply's own line, a wildcard would take a part of the reply.
        _ if !before[words.len()..].contains('\n') && fixed != last_line => {
            let digits_vary: Vec<_> = last_line.split(|c: char| c.is_ascii_digit()).map(literal).collect();
            format!("^.*?{}{gap}", digits_vary.join(r"\d*"))
        }
        _ if fixed.is_empty() => format!(r"^(?:[^\n]*\n){{{}}}[^\n]*?{gap}", words.matches('\n').count()),
        count => {
            let rest = if fixed == last_line { "" } else { r"[^\n]*" };
            format!("^.*{}{}{rest}{gap}", if count == 1 { "?" } else { "" }, literal(fixed))
        }
    }
}

/// A pattern for all that comes after the reply, by the first words of it.
fn lead_out(after: &str) -> String {
    let words = after.trim_start();
    let gap = literal(&after[..after.len() - words.len()]);
    let first_line = words.lines().next().unwrap_or_default();
    match fixed_start(first_line) {
        _ if words.is_empty() => format!(r"{gap}\r?\n?$"),
        "" => format!(r"{gap}(?:[^\n]*\n){{{}}}$", words.matches('\n').count() + 1),
        fixed => format!(r"{gap}{}(?:[^\n]*\n?){{{}}}$", literal(fixed), words.matches('\n').count() + 1),
    }
}

/// The start of a line, up to the first thing that may be another next time.
fn fixed_start(line: &str) -> &str {
    let varying = line.find(|c: char| c.is_ascii_digit() || c == '/').into_iter().chain(line.find(PROMPT));
    &line[..line.floor_char_boundary(varying.min().unwrap_or(line.len()).min(30))]
}

fn literal(text: &str) -> String {
    regex::escape(text).replace('\n', r"\n").replace('\r', r"\r").replace('\x1b', r"\x1b")
}

/// The rule for the last kind of line whose field holds the answer, whole or else in pieces.
fn reply_rule(lines: &[Value], answer: &str) -> Option<Table> {
    let mut pieces: BTreeMap<_, String> = BTreeMap::new();
    let mut whole = None;
    let mut in_pieces = None;
    for line in lines {
        for (path, text) in leaves(line).into_iter().filter_map(|(path, leaf)| Some((path, leaf.as_str()?))) {
            let when = kind_of(line);
            let so_far = pieces.entry((when.to_string(), path.clone())).or_default();
            so_far.push_str(text);
            // A greeting can fit in one piece.
            let is_piece = ["delta", "chunk", "piece"].iter().any(|word| format!("{when}{path}").contains(word));
            if text == answer && !is_piece {
                whole = Some(toml! { when = when reply = path });
            } else if so_far == answer {
                in_pieces = Some(toml! { when = when reply_piece = path });
            }
        }
    }
    whole.or(in_pieces)
}

/// The rule for the last line that has the figures which were served.
pub(super) fn usage(hello: &Probe, target: &ConfiguredTarget) -> Option<Table> {
    if !target.profile.replies_with_all_output || target.profile.has(Capability::Usage) {
        return None;
    }
    json_in(hello.reply()).0.iter().rev().find_map(|line| {
        let leaves = leaves(line);
        let path_of = |figure: u64| leaves.iter().find(|(_, leaf)| **leaf == figure).map(|(path, _)| path.clone());
        let output = path_of(USAGE.output)?;
        let input = path_of(USAGE.input).or_else(|| path_of(USAGE.input - USAGE.cached))?;
        let mut usage = toml! { input = input output = output };
        usage.extend(path_of(USAGE.cached).map(|cached| ("cached".to_owned(), cached.into())));
        usage.extend(path_of(USAGE.input).is_none().then(|| ("cached_apart".to_owned(), true.into())));
        let when = kind_of(line);
        Some(toml! { when = when usage = usage })
    })
}

/// A table has one `events`, so the rule joins that for the reply if there is one.
pub(super) fn add_usage(settings: &mut Vec<Setting>, rule: Table) {
    let rule = toml::Value::from(rule);
    match settings.iter_mut().find(|setting| setting.line.starts_with("events = ")) {
        Some(events) => events.line.insert_str(events.line.len() - 1, &format!(", {rule}")),
        None => settings.push(Setting::useful("events", vec![rule], "It reports its tokens.")),
    }
}

fn kind_of(line: &Value) -> Table {
    let is_kind = |path: &str| {
        !path.contains('[')
            && path.matches('.').count() < 2
            && KIND_FIELDS.contains(&path.rsplit('.').next().unwrap_or_default())
    };
    leaves(line)
        .into_iter()
        .filter(|(path, _)| is_kind(path))
        .filter_map(|(path, leaf)| Some((path, leaf.as_str()?.into())))
        .collect()
}

/// Each plain value with its path. The last item of a list is counted from the end, since lists grow.
fn leaves(json: &Value) -> Vec<(String, &Value)> {
    let children: Vec<_> = match json {
        Value::Object(fields) => {
            let step = |key: &String| if key.contains(['.', '[']) { format!("[\"{key}\"]") } else { format!(".{key}") };
            fields.iter().map(|(key, value)| (step(key), value)).collect()
        }
        Value::Array(items) => {
            let step = |index: usize| if index + 1 == items.len() { "[-1]".to_owned() } else { format!("[{index}]") };
            items.iter().enumerate().map(|(index, item)| (step(index), item)).collect()
        }
        _ => return vec![(String::new(), json)],
    };
    let joined = |step: &str, rest: &str| {
        let dot = if rest.is_empty() || rest.starts_with('[') { "" } else { "." };
        format!("{}{dot}{rest}", step.trim_start_matches('.'))
    };
    children
        .into_iter()
        .flat_map(|(step, child)| leaves(child).into_iter().map(move |(rest, leaf)| (joined(&step, &rest), leaf)))
        .collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn a_pattern_finds_another_reply_between_other_figures(
            before in prop::sample::select(&["", "\n", "Answer: ", "Agent v#\n\n", "#\n", "> Agent\nIn /tmp/#\n", "\x1b[2mok\x1b[0m\n", "\x1b[32mAgent #:\x1b[0m "][..]),
            after in prop::sample::select(&["", "\n", " <<", "\n\nTokens: # sent\nBye", "\n# tokens"][..]),
            reply in r"[a-z][a-z\n .*]{0,12}[a-z]",
        ) {
            let pattern = format!("(?s){}(.*?){}", lead_in(&before.replace('#', "1")), lead_out(&after.replace('#', "1")));
            let printed = format!("{before}{reply}{after}\n").replace('#', "234");
            let found = regex::Regex::new(&pattern).unwrap().captures(&printed).map(|found| found[1].to_owned());
            prop_assert_eq!(found, Some(reply), "{}", pattern);
        }
    }
}
