//! `mutate --agent`: change one part of an agent's instructions at a time, and see whether a case notices.

use std::sync::Arc;

use serde_json::json;

use crate::analysis::mutation::{self, Mutation};
use crate::base::text::{count, printable, quote_up_to};
use crate::cli::args::RunArgs;
use crate::cli::mutate::{Notice, baseline, rerun_on};
use crate::cli::prepare::Request;
use crate::cli::{App, TROUBLE, engine};
use crate::data::config::Mode;
use crate::os::stored;
use crate::os::workspace::{Fixture, Workspace};
use crate::report::console::{self, BAD, GOOD, QUIET, UNSURE, paint};
use crate::target::{Capability, ConfiguredTarget};
use crate::witness::check::listed;

const FORMAT: u32 = 1;
/// Where runtimes keep an agent's instructions.
const PLACES: [&str; 6] = [
    ".veil/agents/{agent}/AGENT.md",
    ".claude/agents/{agent}.md",
    ".opencode/agents/{agent}.md",
    ".opencode/agent/{agent}.md",
    "agents/{agent}.md",
    "{agent}.md",
];

pub(in crate::cli) fn mutate(app: &App, args: &RunArgs, agent: &str, file: Option<&str>) -> Result<u8, String> {
    let request = Request::read(app, args)?;
    let [target] = &request.targets[..] else {
        return Err("`mutate` works on exactly one target; name it with --target".to_owned());
    };
    let (path, text) = instructions(target, agent, file)?;
    let mutations = mutation::all(&text);
    if mutations.is_empty() {
        return Err(format!("{path} has no instruction to remove or weaken"));
    } else if args.list {
        mutations.iter().for_each(|mutation| console::print(&format!("{}\n", describe(&path, mutation))));
        return Ok(0);
    } else if args.mode != Mode::Live {
        return Err(
            "`mutate --agent` needs --mode live: a script notices no change in the instructions, a replay notices \
                    every one, and a recording would be overwritten"
                .to_owned(),
        );
    }
    args.json.iter().try_for_each(|path| stored::check_writable(path))?;
    engine::drive(async |runtime, stopper| {
        let mut prepared = request.prepare(runtime, stopper).await?;
        let plan = baseline(&request, &prepared).await?;
        let cases = count(plan.len(), "case");
        let total = count(mutations.len(), "mutation");
        console::print(&format!("{cases} passed with the instructions as they are; trying {total}\n"));
        prepared.runner.options.keeper = None;
        let mut tried = Vec::new();
        for mutation in &mutations {
            let mut mutant = ConfiguredTarget::clone(&plan[0].target);
            mutant.profile.fixtures.push(Fixture::Text { path: path.clone(), content: mutation.apply(&text).into() });
            let notice = rerun_on(&prepared.runner, &plan, Arc::new(mutant)).await;
            // A case that was stopped halfway has not overlooked anything.
            if prepared.runner.stopper.reason().is_some() {
                break;
            }
            console::print(&line(&describe(&path, mutation), &notice));
            tried.push((mutation, notice));
        }
        let with = |word| tried.iter().filter(move |(_, notice)| verdict(notice) == word);
        let caught = with("CAUGHT").count();
        let survived = with("SURVIVED").count();
        let unclear = with("UNCLEAR").count();
        let stopped = prepared.runner.stopper.reason();
        let score = stopped.is_none().then(|| caught as f64 / tried.len() as f64);
        let shown = score.map(|score| format!("; score {:.0}%", (score * 100.0).floor())).unwrap_or_default();
        let missed: String =
            with("SURVIVED").map(|(mutation, _)| format!("\n  {}", describe(&path, mutation))).collect();
        console::print(&format!(
            "\n{caught} of {} caught{shown}\nmutations that no case noticed:{}\n",
            count(tried.len(), "mutation"),
            if missed.is_empty() { " none" } else { &missed }
        ));
        let entry = |(mutation, notice): &(&Mutation, Notice)| {
            json!({
                "line": mutation.line, "before": mutation.before, "after": mutation.after,
                "verdict": verdict(notice), "caught_by": notice.caught_by, "errors": notice.errors,
            })
        };
        let report = json!({
            "format": FORMAT, "agent": agent, "file": path, "score": score, "not_tried": mutations.len() - tried.len(),
            "spend": prepared.runner.setup.meter.spent(), "mutations": tried.iter().map(entry).collect::<Vec<_>>(),
        });
        args.json.iter().try_for_each(|path| stored::write(path, &report))?;
        match stopped {
            Some(reason) => Err(format!("the measurement is incomplete, after {} of {total}: {reason}", tried.len())),
            None if survived > 0 => Ok(1),
            None => Ok(if unclear > 0 { TROUBLE } else { 0 }),
        }
    })
}

/// The path of the agent's instructions in a workspace, and their text.
fn instructions(target: &ConfiguredTarget, agent: &str, file: Option<&str>) -> Result<(String, String), String> {
    if !target.profile.has(Capability::Workspace) {
        return Err(format!("the target {} has no workspace, so its instructions cannot be changed", target.name));
    }
    let workspace = Workspace::create("veil-spec", &target.profile.fixtures).map_err(|failure| failure.to_string())?;
    let paths =
        file.map_or_else(|| PLACES.map(|place| place.replace("{agent}", agent)).into(), |file| vec![file.to_owned()]);
    let mut found = Vec::new();
    for path in &paths {
        found.extend(workspace.read(path).map_err(|failure| failure.to_string())?.map(|text| (path.clone(), text)));
    }
    match found.len() {
        1 => Ok(found.remove(0)),
        0 => Err(format!(
            "the `fixtures` of {} have no instructions for {agent} at {}; add them, or name their file with --instructions",
            target.name,
            paths.join(", ")
        )),
        _ => Err(format!(
            "{agent} has instructions in {}; say with --instructions which of them {} reads",
            listed(found.iter().map(|(path, _)| path), " and ", ""),
            target.name
        )),
    }
}

fn verdict(notice: &Notice) -> &'static str {
    match (notice.caught_by.is_empty(), notice.errors.is_empty()) {
        (false, _) => "CAUGHT",
        (true, true) => "SURVIVED",
        (true, false) => "UNCLEAR",
    }
}

fn describe(path: &str, Mutation { line, before, after, .. }: &Mutation) -> String {
    let change = match after.as_str() {
        "" => format!("remove {}", quote_up_to(before, 120)),
        after => format!("weaken to {}", quote_up_to(after, 120)),
    };
    format!("{}:{line}  {change}", printable(path))
}

fn line(description: &str, notice: &Notice) -> String {
    let (style, note) = match verdict(notice) {
        "CAUGHT" => (GOOD, format!("  by {}", listed(&notice.caught_by, ", ", ""))),
        "UNCLEAR" => (UNSURE, format!("  errors in {}", listed(&notice.errors, ", ", ""))),
        _ => (BAD, String::new()),
    };
    format!("{} {description}{}\n", paint(style, format!("{:8}", verdict(notice))), paint(QUIET, note))
}
