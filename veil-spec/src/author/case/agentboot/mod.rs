//! AgentBoot's three kinds of file. A persona is a named agent, and its prompt is a chat.

pub(super) mod eval;
pub(super) mod simple;
pub(super) mod test;

use regex::{Captures, Regex};

use super::Case;
use super::reader::{Item, Record};
use crate::engine::step::Prompting;
use crate::target::Job;

const QUOTED: &str = r#"(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*')"#;

/// What the cases of one persona share.
fn for_persona(record: &Record<'_>, key: &str) -> Case {
    let agent = record.read(key, Item::name);
    Case { group: agent.clone().unwrap_or_else(|| record.whole.file.stem()), agent, ..Case::default() }
}

fn chat(case: &Case) -> Prompting {
    Prompting { job: Job { agent: case.agent.clone(), ..Job::default() }, ..Prompting::default() }
}

/// Turns each `"A" or "B"` under `output_contains`, which is not YAML, into `{any_of: ["A", "B"]}`.
/// Every line keeps its number. `None` when there is nothing of the kind.
pub(super) fn mend(text: &str) -> Option<String> {
    if !text.contains("output_contains") {
        return None;
    }
    let (quoted, choice) =
        Regex::new(QUOTED).ok().zip(Regex::new(&format!(r"{QUOTED}(\s+(?i:or)\s+{QUOTED})*")).ok())?;
    let as_map = |found: &Captures<'_>| match found.get(1) {
        Some(_) => {
            let options: Vec<_> = quoted.find_iter(&found[0]).map(|option| option.as_str()).collect();
            format!("{{any_of: [{}]}}", options.join(", "))
        }
        None => found[0].to_owned(),
    };
    let mut mended = String::new();
    // The column of the `output_contains` whose value the lines belong to.
    let mut within = None;
    for line in text.split_inclusive('\n') {
        let content = line.trim();
        let indent = line.len() - line.trim_start().len();
        let goes_on = |column: &usize| {
            content.is_empty()
                || content.starts_with('#')
                || indent > *column
                || (indent == *column && content.starts_with('-'))
        };
        within = within.filter(goes_on).or_else(|| line.find("output_contains"));
        mended += &if within.is_some() { choice.replace_all(line, as_map) } else { line.into() };
    }
    (mended != text).then_some(mended)
}
