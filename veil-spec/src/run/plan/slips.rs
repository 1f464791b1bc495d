//! Misspelt names, which would otherwise skip a spec for ever, or excuse none.

use std::collections::HashSet;
use std::sync::Arc;

use crate::author::case::without_root;
use crate::base::text;
use crate::data::config::Config;
use crate::data::model::{Api, PORTABLE_TOOLS};
use crate::engine::spec::Spec;
use crate::target::{Capability, ConfiguredTarget};

const PREFIXES: [&str; 3] = ["tool", "env", "api"];
const NEEDS_OF_THE_RUN: [&str; 4] = ["script", "tap", "model", "judge"];
/// Each is compared with every spec, so their number bounds the work.
const MOST_UNKNOWN_IDS: usize = 100;

/// A tool's name can be checked only once the targets have shown their tools.
pub(crate) fn refuse_in_needs(specs: &[Arc<Spec>], targets: &[ConfiguredTarget]) -> Result<(), String> {
    let mut seen = HashSet::new();
    for spec in specs {
        for need in spec.needs.iter().filter(|need| seen.insert(*need)) {
            if let Some(slip) = slip_in(need, targets) {
                return Err(format!("{}: {} needs `{need}`: {slip}", spec.place, spec.id()));
            }
        }
    }
    Ok(())
}

fn slip_in(need: &str, targets: &[ConfiguredTarget]) -> Option<String> {
    let words = || Capability::ALL.iter().map(|known| known.name()).chain(NEEDS_OF_THE_RUN);
    match need.split_once(':') {
        Some((_, name)) if name.is_empty() || name.trim() != name => {
            Some("a name must follow the colon, with no space".to_owned())
        }
        Some(("env", _)) => None,
        Some(("api", apis)) => apis.split('|').find_map(|api| {
            let refusal = serde_json::from_value::<Api>(api.into()).err()?;
            Some(refusal.to_string().replace("variant", "API"))
        }),
        Some(("tool", tool)) => slip_in_tool(without_root(tool), targets),
        _ if words().any(|word| word == need) || which::which(need).is_ok() => None,
        // One letter before a colon is a drive.
        Some((prefix, _)) if prefix.len() > 1 => Some(text::unknown("kind of need", prefix, PREFIXES)),
        _ if PORTABLE_TOOLS.iter().any(|(tool, _)| *tool == need && need.contains('_')) => {
            Some(format!("there is no such program; did you mean `tool:{need}`?"))
        }
        _ => words().find(|word| is_slip_for(need, word)).map(|word| format!("did you mean `{word}`?")),
    }
}

fn slip_in_tool(tool: &str, targets: &[ConfiguredTarget]) -> Option<String> {
    let mut known: Vec<&str> = PORTABLE_TOOLS.iter().map(|(name, _)| *name).collect();
    for target in targets {
        known.extend(target.profile.tools.as_ref()?.iter().map(|name| without_root(name)));
    }
    let meant = known.iter().find(|name| is_slip_for(tool, name)).filter(|_| !known.contains(&tool))?;
    Some(format!("no target has that tool; did you mean `{meant}`?"))
}

/// Short names are too alike for a changed letter to mean much: `host` is a program, and no slip for `cost`.
fn is_slip_for(given: &str, known: &str) -> bool {
    let letters = |name: &str| name.to_lowercase().replace(['_', '-', ' '], "");
    let sorted = |name: &str| {
        let mut letters: Vec<_> = name.chars().collect();
        letters.sort_unstable();
        letters
    };
    let given = letters(given);
    let known = letters(known);
    match strsim::damerau_levenshtein(&given, &known) {
        0 => true,
        1 => given.len().max(known.len()) > 4 || sorted(&given) == sorted(&known),
        2 => known.len() > 9,
        _ => false,
    }
}

/// A warning for each known failure of these targets that names no spec, and seems meant for one of these.
/// Other runners and other case files share the configuration, so not every unknown id is a slip.
/// `has_whole_groups` says that no spec of these groups is elsewhere.
pub(crate) fn in_known_failures(
    config: &Config,
    targets: &[ConfiguredTarget],
    specs: &[Spec],
    has_whole_groups: bool,
) -> Vec<String> {
    let is_chosen = |name: &str| targets.iter().any(|target| target.name == name);
    let tables = config.known_failures.iter().filter(|(name, _)| is_chosen(name.get_ref()));
    let listed: Vec<_> = tables.flat_map(|(_, table)| table).collect();
    if listed.is_empty() {
        return Vec::new();
    }
    let ids: HashSet<_> = specs.iter().map(Spec::id).collect();
    let groups: HashSet<_> = specs.iter().map(|spec| spec.group.as_str()).collect();
    let without_digits = |id: &str| id.replace(char::is_numeric, "");
    let mut warnings = Vec::new();
    for (id, known) in listed.into_iter().filter(|(id, _)| !ids.contains(*id)).take(MOST_UNKNOWN_IDS) {
        // `case-2` is no slip for `case-1`.
        let is_near = |own: &&String| {
            own.len().abs_diff(id.len()) <= 2
                && strsim::osa_distance(own, id) <= 2
                && without_digits(own) != without_digits(id)
        };
        let meant = ids.iter().filter(is_near).min();
        let is_for_these = id.split_once("::").is_none_or(|(group, _)| has_whole_groups && groups.contains(group));
        if meant.is_some() || is_for_these {
            let hint = meant.map(|meant| format!("; did you mean `{meant}`?")).unwrap_or_default();
            warnings.push(config.problem(known.span(), format!("the known failure `{id}` names no spec{hint}")));
        }
    }
    warnings
}
