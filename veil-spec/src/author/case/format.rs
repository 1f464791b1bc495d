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
    (has("$schema") || is_ours)
        && recognise(document).is_none_or(|_| !["cases", "group", "prompt"].into_iter().any(has))
}

/// The format that knows most of the keys, so that a misspelt key is reported as just that.
fn recognise(document: &Node) -> Option<Format> {
    let first_case = document.get("cases").and_then(|cases| cases.items().first());
    let known = |node: Option<&Node>, keys: &[&str]| {
        keys.iter().filter(|key| node.is_some_and(|node| node.get(key).is_some())).count()
    };
    let fit = |top: &[&str], case: &[&str]| known(Some(document), top) + known(first_case, case);
    let native = |table: &native::Table| table.names().collect::<Vec<_>>();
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
