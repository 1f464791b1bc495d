//! `mutate --agent`: change one part of an agent's instructions at a time, and see whether a case notices.

use serde_json::json;

use super::{FORMAT, MutateArgs, begin, line};
use crate::analysis::experiment::{Detection, Pace, Trial};
use crate::analysis::instructions::{self, Instructions};
use crate::analysis::mutation::{self, Mutation};
use crate::base::text::{count, printable, quote_up_to};
use crate::cli::reports;
use crate::data::config::Mode;
use crate::data::results::TROUBLE;
use crate::os::stored;
use crate::report::console;
use crate::run::draft::Draft;
use crate::run::plan::Variation;
use crate::run::runtimes;

pub(super) fn mutate(draft: &Draft<'_>, args: &MutateArgs, agent: &str) -> Result<u8, String> {
    let Instructions { path, text } = instructions::find(&draft.targets[0], agent, args.instructions.as_deref())?;
    let mutations = mutation::all(&text);
    if mutations.is_empty() {
        return Err(format!("{path} has no instruction to remove or weaken"));
    } else if args.run.list {
        mutations.iter().for_each(|mutation| console::print(&format!("{}\n", describe(&path, mutation))));
        return Ok(0);
    } else if draft.settings.mode != Mode::Live {
        return Err(
            "`mutate --agent` needs --mode live: a script notices no change in the instructions, a replay notices \
                    every one, and a recording would be overwritten"
                .to_owned(),
        );
    }
    args.run.json.iter().try_for_each(|path| reports::check_file("json", path, draft))?;
    runtimes::drive(async |runtime, stopper| {
        let experiment = begin(draft, runtime, stopper).await?;
        let cases = count(experiment.plan.len(), "case");
        let total = count(mutations.len(), "mutation");
        console::print(&format!("{cases} passed with the instructions as they are; trying {total}\n"));

        let description = |trial: &Trial| describe(&path, &mutations[trial.index]);
        let variations =
            mutations.iter().map(|mutation| Variation::File { path: path.clone(), content: mutation.apply(&text) });
        let show = |trial: &Trial| console::print(&line(trial, &description(trial)));
        let trials = experiment.try_each(variations, Pace::OneByOne, show).await;

        let with = |detection| trials.iter().filter(move |trial| trial.detection() == detection);
        let caught = with(Detection::Caught).count();
        let stopped = experiment.stopped();
        let score = stopped.is_none().then(|| caught as f64 / trials.len() as f64);
        let shown = score.map(|score| format!("; score {:.0}%", (score * 100.0).floor())).unwrap_or_default();
        let missed: String = with(Detection::Survived).map(|trial| format!("\n  {}", description(trial))).collect();
        console::print(&format!(
            "\n{caught} of {} caught{shown}\nmutations that no case noticed:{}\n",
            count(trials.len(), "mutation"),
            if missed.is_empty() { " none" } else { &missed }
        ));
        let entry = |trial: &Trial| {
            let mutation = &mutations[trial.index];
            json!({
                "line": mutation.line, "before": mutation.before, "after": mutation.after,
                "verdict": trial.detection().word(), "caught_by": trial.caught_by, "errors": trial.errors,
            })
        };
        let report = json!({
            "format": FORMAT, "agent": agent, "file": path, "score": score, "not_tried": mutations.len() - trials.len(),
            "spend": experiment.spent(), "mutations": trials.iter().map(entry).collect::<Vec<_>>(),
        });
        args.run.json.iter().try_for_each(|path| stored::write(path, &report))?;
        match stopped {
            Some(reason) => Err(format!("the measurement is incomplete, after {} of {total}: {reason}", trials.len())),
            None if with(Detection::Survived).next().is_some() => Ok(1),
            None if with(Detection::Unclear).next().is_some() => Ok(TROUBLE),
            None => Ok(0),
        }
    })
}

fn describe(path: &str, Mutation { line, before, after, .. }: &Mutation) -> String {
    let change = match after.as_str() {
        "" => format!("remove {}", quote_up_to(before, 120)),
        after => format!("weaken to {}", quote_up_to(after, 120)),
    };
    format!("{}:{line}  {change}", printable(path))
}
