//! What a target's table says, and will not happen.

use std::collections::BTreeSet;

use super::http;
use crate::base::field::strings;
use crate::base::placeholders::{names_in, pieces};
use crate::base::text;
use crate::data::config::{Config, TargetConfig, TargetKind, Word};
use crate::target::{bypasses_tap, values};

pub(crate) fn slips(name: &str, config: &Config) -> Vec<String> {
    let Some(table) = config.targets.get(name) else { return Vec::new() };
    let placed = |slip| config.problem(table.span(), format!("[targets.{name}] {slip}"));
    slips_in(table.get_ref()).into_iter().map(placed).collect()
}

fn slips_in(settings: &TargetConfig) -> Vec<String> {
    let mut slips = of_program(settings);
    slips.extend(of_chat(settings));
    if matches!(settings.kind, Some(TargetKind::Command | TargetKind::Acp)) {
        let bypassing = settings.env.iter().filter(|(variable, value)| bypasses_tap(variable, value));
        slips.extend(bypassing.map(|(variable, _)| format!("the tap's URL takes the place of {variable} in `env`")));
    }
    let idle = settings.events.iter().enumerate().filter(|(_, rule)| rule.takes_nothing());
    slips.extend(idle.map(|(index, _)| format!("rule {} of `events` names no field to take", index + 1)));
    slips
}

fn of_program(settings: &TargetConfig) -> Vec<String> {
    let of_job = values::OF_JOB.iter().map(|(name, _)| *name).filter(|_| settings.kind == Some(TargetKind::Command));
    let known: Vec<_> = of_job.chain(values::OF_SITE).collect();
    let words = settings.command.iter().flat_map(|command| command.get_ref()).flat_map(Word::words);
    let templates = words.chain(settings.env.values()).chain(settings.home_files.values());
    unknown_placeholders(templates.map(String::as_str), &known)
}

fn of_chat(settings: &TargetConfig) -> Vec<String> {
    let mut templates: Vec<_> = settings.headers.values().map(String::as_str).collect();
    if let Some(chat) = &settings.chat {
        templates.extend(chat.path.iter().chain(chat.routes.values().map(|route| &route.path)).map(String::as_str));
        let bodies = chat.body.iter().chain(chat.routes.values().filter_map(|route| route.body.as_ref()));
        // Inside a longer text, such as a GraphQL query, a word in braces may be meant as it is.
        templates.extend(bodies.flat_map(strings).filter(|text| pieces(text).all(|(plain, _)| plain.is_empty())));
    }
    unknown_placeholders(templates, &http::PLACEHOLDER_NAMES)
}

fn unknown_placeholders<'a>(templates: impl IntoIterator<Item = &'a str>, known: &[&str]) -> Vec<String> {
    let words: BTreeSet<_> = templates.into_iter().flat_map(names_in).collect();
    let slip =
        |word| format!("`{{{word}}}` stays as it is: {}", text::unknown("placeholder", word, known.iter().copied()));
    words.into_iter().filter(|word| !known.contains(word)).map(slip).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_will_not_happen_is_named() {
        for (settings, wanted) in [
            ("command = ['agent', '{promt}']", "`{promt}` stays as it is"),
            ("chat.path = '/threads/{thread}'", "`{thread}` stays as it is"),
            ("chat.body = { input = [{ text = '{message}' }] }", "`{message}` stays as it is"),
            ("chat.routes.approve = { path = '/{sesion}' }", "did you mean `session`"),
            ("headers = { x-user = 'u-{usr}' }", "`{usr}` stays as it is"),
            ("events = [{ reply = 'a' }, { when = { type = 'a' } }]", "rule 2 of `events`"),
        ] {
            let slips = slips_in(&toml::from_str(settings).unwrap());
            assert!(matches!(&slips[..], [only] if only.contains(wanted)), "{settings}: {slips:?}");
        }
        let right = "headers.key = '{secret}'\nchat.body = { query = 'query {id}', text = '{prompt}' }";
        assert_eq!(slips_in(&toml::from_str(right).unwrap()), [""; 0]);
    }
}
