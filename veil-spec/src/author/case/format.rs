//! Telling a file's format from its content.

use super::reader::File;
use super::yaml::{self, Node};
use super::{Case, agentboot, lightspeed, native};

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Native,
    AgentBootTest,
    AgentBootEval,
    AgentBootSimple,
    Lightspeed,
}

/// The documents of a file; none, with the cause noted, if it cannot be parsed.
pub(super) fn documents(file: &File<'_>, text: &str) -> Vec<Node> {
    match yaml::parse(text).or_else(|problem| agentboot::mend(text).map_or(Err(problem), |text| yaml::parse(&text))) {
        Ok(documents) if !documents.is_empty() => return documents,
        Ok(_) => file.note((1, 1), "the file is empty"),
        Err((at, cause)) => file.note(at, cause),
    }
    Vec::new()
}

/// The cases of one document.
pub(super) fn read(file: &File<'_>, document: &Node) -> Vec<Case> {
    let root = file.root(document);
    match recognise(document) {
        Some(Format::Native) => native::read(root),
        Some(Format::AgentBootTest) => agentboot::test::read(root),
        Some(Format::AgentBootEval) => agentboot::eval::read(root),
        Some(Format::AgentBootSimple) => Some(agentboot::simple::read(root).into_iter().collect()),
        Some(Format::Lightspeed) => Some(lightspeed::read(root).into_iter().collect()),
        None => root.refuse(
            "this is not a case file: it needs `cases` with a list under it, or one case's `prompt` at the top",
        ),
    }
    .unwrap_or_default()
}

/// A JSON Schema, or a report, recording or snapshot of ours, which may lie among the case files.
pub(super) fn is_other_data(document: &Node) -> bool {
    let has = |key| document.get(key).is_some();
    let is_ours = document.get("format").and_then(Node::bare).is_some_and(|format| format.parse::<u32>().is_ok());
    let names_our_schema =
        document.get("$schema").and_then(Node::scalar).is_some_and(|it| it.ends_with("case.schema.json"));
    (has("$schema") || is_ours) && !has_case_key(document) && !names_our_schema
}

/// Whether a file has cases in it, although its name says that it is something else.
pub(super) fn has_cases(text: &str) -> bool {
    let is_case_file = |document: &Node| has_case_key(document) && recognise(document).is_some();
    // Scripts stand under the names of their cases, which may be any word.
    let is_script = |document: &Node| {
        let is_turn = |node: &Node| ["say", "call"].iter().any(|key| node.get(key).is_some());
        document.pairs().iter().all(|[_, turns]| turns.items().iter().any(is_turn))
    };
    match yaml::parse(text) {
        Ok(documents) => documents.iter().any(|document| is_case_file(document) && !is_script(document)),
        Err(_) => text.trim_start_matches('\u{feff}').lines().any(|line| line.starts_with("cases:")),
    }
}

/// A key at the top that only a case file has, or a slip for one.
fn has_case_key(document: &Node) -> bool {
    const KEYS: [&str; 7] = ["cases", "group", "prompt", "expect", "assertions", "persona", "persona_under_test"];
    let is_near = |key: &str| KEYS.iter().any(|known| strsim::damerau_levenshtein(known, &key.to_lowercase()) <= 1);
    document.pairs().iter().filter_map(|[key, _]| key.scalar()).any(is_near)
}

/// The format that knows most of the keys, so that a misspelt key is reported as just that.
fn recognise(document: &Node) -> Option<Format> {
    let first_case = document.get("cases").and_then(|cases| cases.items().first());
    let known = |node: Option<&Node>, keys: &[&str]| {
        keys.iter().filter(|key| node.is_some_and(|node| node.get(key).is_some())).count()
    };
    let fit = |top: &[&str], case: &[&str]| known(Some(document), top) + known(first_case, case);
    let native = |table: &native::Table| table.names().filter(|key| *key != "$schema").collect::<Vec<_>>();
    // Of equals, the last wins.
    let fits = [
        (Format::AgentBootEval, fit(&agentboot::eval::FILE, &agentboot::eval::CASE)),
        (Format::AgentBootSimple, fit(&agentboot::simple::CASE, &[])),
        (Format::Lightspeed, fit(&lightspeed::CASE, &[])),
        (Format::AgentBootTest, fit(&agentboot::test::FILE, &agentboot::test::CASE)),
        (Format::Native, fit(&native(&native::FILE), &native(&native::CASE))),
    ];
    let has_list = document.get("cases").is_some();
    let is_possible = |format| !has_list || !matches!(format, Format::AgentBootSimple | Format::Lightspeed);
    let best = fits.into_iter().filter(|(format, fit)| *fit > 0 && is_possible(*format)).max_by_key(|(_, fit)| *fit);
    best.map(|(format, _)| format)
}
