//! The parts that several formats have.

use super::Case;
use super::reader::{Item, Record};
use crate::data::findings::Severity;
use crate::data::matcher::{Matcher, contains, equals, present};
use crate::engine::spec::Repeat;
use crate::engine::step::{Action, Prompting, StepData};
use crate::target::Job;
use crate::witness::check::{Check, Question, Rubric, file, findings, structure};

/// More attempts than this are a slip, and would cost a fortune.
pub(super) const MOST_ATTEMPTS: u32 = 10_000;

/// Reads one case. Having no check is reported only if nothing else was, which may be its cause.
pub(super) fn case<'a>(item: Item<'a>, read: impl FnOnce(Item<'a>) -> Option<Case>) -> Option<Case> {
    let before = item.file.problem_count();
    let case = Case { place: item.place(), ..read(item)? };
    if item.file.problem_count() == before && case.body.rules.is_none() && case.checks().all(|check| check.level == 0) {
        item.refuse::<()>(format!("the case `{}` has nothing to check, so it could never fail", case.name));
    }
    Some(case)
}

/// A chat or a task, which points at its prompt.
pub(super) fn prompted(prompt: Item<'_>, run: Prompting, checks: Vec<Check>) -> StepData {
    let job = Job { prompt: prompt.filled().unwrap_or_default(), ..run.job };
    StepData { checks, ..StepData::new(Action::Prompt(Box::new(Prompting { job, ..run })), prompt.place()) }
}

pub(super) fn write(item: Item<'_>, path: String, content: String) -> StepData {
    StepData::new(Action::WriteFile { path, content }, item.place())
}

/// A list of `{path, content}`, to be written below `root`.
pub(super) fn listed_files(files: Vec<Item<'_>>, root: &str) -> Vec<StepData> {
    let mut paths = std::collections::HashSet::new();
    let read = |item: Item<'_>| {
        let file = item.record(["path", "content"])?;
        let path = file.need("path").and_then(Item::path);
        let content = file.need("content").and_then(Item::text);
        let path = path?;
        if !paths.insert(path.clone()) {
            return item.refuse(format!("the file `{path}` is listed twice"));
        }
        Some(write(item, format!("{root}{path}"), content?))
    };
    files.into_iter().filter_map(read).collect()
}

/// The checks of `{path, equals, contains, exists}`, on a file below `root`. `more` is added to them.
pub(super) fn file_checks(wanted: &Record<'_>, root: &str, more: Option<Matcher>) -> Option<Vec<Check>> {
    let path = wanted.need("path").and_then(Item::path);
    let mut matchers: Vec<_> = wanted.read("equals", Item::text).map(equals).into_iter().chain(more).collect();
    matchers.extend(wanted.each("contains", part));
    let exists = wanted.read("exists", Item::flag);
    let path = format!("{root}{}", path?);
    let checks = match exists {
        Some(false) if !matchers.is_empty() => return wanted.whole.refuse("a file that must not exist has no content"),
        Some(false) => vec![file::absent(path)],
        _ if matchers.is_empty() => vec![file::content(path, present())],
        _ => matchers.into_iter().map(|matcher| file::content(path.clone(), matcher)).collect(),
    };
    Some(checks.into_iter().map(|check| wanted.whole.own(check)).collect())
}

/// A text that must be part of another.
pub(super) fn part(item: Item<'_>) -> Option<Matcher> {
    item.sound(contains(item.sought()?))
}

/// "2 of 3".
pub(super) fn passes(item: Item<'_>) -> Option<Repeat> {
    let text = item.text()?.to_lowercase();
    let numbers = text.split_once("of").and_then(|(a, b)| a.trim().parse().ok().zip(b.trim().parse().ok()));
    match numbers {
        Some((passes @ 1.., attempts @ ..=MOST_ATTEMPTS)) if passes <= attempts => {
            Some(Repeat::Some { passes, attempts })
        }
        _ => item.must_be("like `2 of 3`: at least one pass, and no more passes than attempts"),
    }
}

/// `runs` and `min_pass_rate`.
pub(super) fn runs(record: &Record<'_>) -> Option<Repeat> {
    let attempts = record.read("runs", |runs| runs.whole(1..=MOST_ATTEMPTS));
    match record.read("min_pass_rate", |rate| rate.number(0.001..=1.0)) {
        Some(minimum) => Some(Repeat::Rate { minimum, attempts: attempts.unwrap_or(1) }),
        None => attempts.map(|attempts| Repeat::Every { attempts }),
    }
}

pub(super) fn dollars(item: Item<'_>) -> Option<f64> {
    item.number(0.0..=f64::MAX)
}

pub(super) fn count(item: Item<'_>) -> Option<u32> {
    item.whole(0..=u32::MAX)
}

pub(super) fn limit(item: Item<'_>) -> Option<u32> {
    item.whole(1..=u32::MAX)
}

pub(super) fn severities(item: Item<'_>) -> Vec<String> {
    item.each(|item| {
        let label = item.name()?;
        Severity::parse(&label).map_or_else(|cause| item.refuse(cause), |_| Some(label))
    })
}

pub(super) fn confidence(item: Item<'_>) -> Option<Check> {
    item.number(0.0..=1.0).map(findings::confidence)
}

pub(super) fn sections(item: Item<'_>) -> Vec<Check> {
    item.each(|item| Some(item.own(structure::section(item.filled()?))))
}

/// The schema itself, or the path of a file that holds it.
pub(super) fn json_schema(item: Item<'_>) -> Option<Check> {
    let source = if item.is_map() { item.json().to_string() } else { item.referred_text()? };
    let compile = |source: &String| {
        serde_json::from_str(source)
            .map_err(|cause| format!("the schema is not JSON: {cause}"))
            .and_then(|json| structure::json(&json))
    };
    let compiled = item.file.notes.schemas.borrow_mut().entry(source).or_insert_with_key(compile).clone();
    compiled.map_or_else(|cause| item.refuse(cause), Some)
}

pub(super) fn rubric(item: Item<'_>, rubric: Rubric) -> Option<Check> {
    match rubric.flaw() {
        Some(flaw) => item.refuse(format!("this rubric proves nothing: {flaw}")),
        None => Some(item.own(Check::judged(Question::Rubric(rubric)))),
    }
}
