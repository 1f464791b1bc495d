//! Lightspeed's format: one JSON case to a file, with two domains of files.
//!
//! On a target with named file roots, the domains are its folders `vfs` and `env`. Anywhere else a
//! case may use only one, which is then the workspace.

use std::collections::BTreeSet;

use super::reader::{Item, Record};
use super::{Case, CaseBody, common};
use crate::base::text;
use crate::data::matcher::{Matcher, matcher};
use crate::engine::step::{Prompting, StepData};
use crate::target::{Capability, Job};
use crate::witness::check::{Check, require, run, tool, tool_match};

pub(super) const CASE: [&str; 8] = ["id", "description", "prompt", "providers", "setup", "expect", "eval", "run"];
const SETUP: [&str; 3] = ["files", "environment_files", "environment_cwd"];
const EXPECT: [&str; 5] = ["tool_called", "assistant_contains", "tool_output_contains", "files", "environment_files"];
const RUN: [&str; 4] = ["max_tokens", "max_turns", "max_tool_rounds", "allowed_tools"];
/// Each domain's root, and the key of its files.
const DOMAINS: [(&str, &str); 2] = [("vfs", "files"), ("env", "environment_files")];

pub(super) fn read(root: Item<'_>) -> Option<Case> {
    common::case(root, |root| {
        let fields = root.record(CASE)?.without_nulls();
        let [setup, expect, limits] =
            [("setup", &SETUP[..]), ("expect", &EXPECT), ("run", &RUN)].map(|(key, known)| {
                let part = fields.read(key, |part| part.record(known.iter().copied()));
                part.map_or(Record { whole: root, fields: Vec::new() }, Record::without_nulls)
            });
        let parts = Parts { prompt: fields.need("prompt"), setup, expect, limits };
        let repeat = fields.read("eval", |eval| common::runs(&eval.record(["runs", "min_pass_rate"])?.without_nulls()));
        Some(Case {
            group: "lightspeed".to_owned(),
            name: fields.need("id").and_then(Item::name).unwrap_or_default(),
            description: fields.read("description", Item::text).unwrap_or_default(),
            needs: fields.read("providers", providers).into_iter().chain(parts.needs()).collect(),
            repeat: repeat.unwrap_or_default(),
            body: CaseBody {
                steps: parts.steps(false),
                steps_with_roots: Some(parts.steps(true)),
                ..CaseBody::default()
            },
            ..Case::default()
        })
    })
}

/// A tool's id with no `vfs.` or `env.` before it.
pub(crate) fn without_root(tool: &str) -> &str {
    DOMAINS.iter().find_map(|(root, _)| tool.strip_prefix(root)?.strip_prefix('.')).unwrap_or(tool)
}

fn providers(list: Item<'_>) -> Option<String> {
    let apis = |item: Item<'_>| match item.choice(&["openai", "anthropic"])? {
        "openai" => Some("openai-chat|openai-responses"),
        other => Some(other),
    };
    let apis: Vec<_> = list.list().into_iter().filter_map(apis).collect();
    (!apis.is_empty()).then(|| format!("api:{}", apis.join("|")))
}

struct Parts<'a> {
    prompt: Option<Item<'a>>,
    setup: Record<'a>,
    expect: Record<'a>,
    limits: Record<'a>,
}

impl Parts<'_> {
    fn needs(&self) -> Vec<String> {
        let named = [self.expect.list("tool_called"), self.limits.list("allowed_tools")].concat();
        let tools: BTreeSet<_> = named.into_iter().filter_map(Item::name).collect();
        let is_used = |(root, key): &(&str, &str)| {
            [&self.setup, &self.expect].iter().any(|part| !part.list(key).is_empty())
                || tools.iter().any(|tool| tool.split_once('.').is_some_and(|(prefix, _)| prefix == *root))
        };
        let needs_roots = DOMAINS.iter().all(is_used) || self.setup.get("environment_cwd").is_some();
        let roots = needs_roots.then(|| Capability::FileRoots.to_string());
        roots.into_iter().chain(tools.iter().map(|tool| format!("tool:{tool}"))).collect()
    }

    fn steps(&self, has_roots: bool) -> Vec<StepData> {
        let tool_name =
            |item: Item<'_>| item.name().map(|id| if has_roots { id } else { without_root(&id).to_owned() });
        let called = |item| Some(Item::own(item, tool::called(tool_match::tool(tool_name(item)?).any_outcome())));
        let said = |item| Some(Item::own(item, run::reply(part(item)?)));
        let returned = |item| Some(Item::own(item, tool_output(part(item)?)));
        let mut steps = Vec::new();
        let mut checks = Vec::new();
        checks.extend(self.expect.list("tool_called").into_iter().filter_map(called));
        checks.extend(self.expect.list("assistant_contains").into_iter().filter_map(said));
        checks.extend(self.expect.list("tool_output_contains").into_iter().filter_map(returned));
        for (root, key) in DOMAINS {
            let root = if has_roots { format!("{root}/") } else { String::new() };
            steps.extend(common::listed_files(self.setup.list(key), &root));
            let wanted = self.expect.list(key).into_iter();
            let wanted = wanted.filter_map(|file| file.record(["path", "equals", "contains", "exists"]));
            checks.extend(wanted.filter_map(|file| common::file_checks(&file.without_nulls(), &root, None)).flatten());
        }
        // Each round of tool calls is followed by one more request, which carries its results.
        let rounds = self.limits.read("max_tool_rounds", common::count).map(|rounds| rounds.saturating_add(1));
        let run = Prompting {
            job: Job {
                allowed_tools: self.limits.get("allowed_tools").map(|tools| tools.each(tool_name)),
                working_directory: self.setup.read("environment_cwd", working_directory),
                ..Job::default()
            },
            max_reply_tokens: self.limits.read("max_tokens", common::limit).map(u64::from),
            max_requests: self.limits.read("max_turns", common::limit).into_iter().chain(rounds).min(),
            ..Prompting::default()
        };
        steps.extend(self.prompt.map(|prompt| common::prompted(prompt, run, checks)));
        steps
    }
}

/// It is written from the root of the machine's domain.
fn working_directory(item: Item<'_>) -> Option<String> {
    match item.text()?.strip_prefix('/').map(|path| path.trim_matches('/')) {
        None => item.must_be("an absolute path within the environment's root, such as /project"),
        Some("") => None,
        Some(path) => item.confine(path),
    }
}

/// A substring, in which only ASCII letters may differ in case.
fn part(item: Item<'_>) -> Option<Matcher> {
    item.filled()?;
    let part = item.sought()?;
    let says = format!("contains, in any ASCII case, {}", text::quote(&part));
    let part = part.to_ascii_lowercase();
    Some(matcher(says, move |text| text.as_str().is_some_and(|text| text.to_ascii_lowercase().contains(&part))))
}

fn tool_output(wanted: Matcher) -> Check {
    Check::matching("some tool's result", 3, wanted, |evidence, wanted| {
        let calls = evidence.tool_calls()?;
        let held = calls.iter().filter_map(|call| call.result.as_deref()).any(|result| wanted.accepts(result));
        require(held, || crate::witness::check::listed(&calls, "\n", "no tool call"))
    })
}
