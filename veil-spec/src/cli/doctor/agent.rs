//! The layers that add the target, then a script, then the user's own agents and fixtures.

use std::path::Path;
use std::sync::Arc;

use super::exchange::{echo, exercise};
use super::{Examined, Health, broken, narrow};
use crate::agents::veil::doctor as veil;
use crate::base::failure::Outcome;
use crate::base::text::count;
use crate::engine::context::{Context, RunSetup};
use crate::os::workspace::Fixture;
use crate::run::runner::preflight;
use crate::target::{ConfiguredTarget, Job};

const NO_TAP: &str = "an attached server has its own model and files";

pub(super) async fn starts(run: &RunSetup, target: &mut ConfiguredTarget) -> Examined {
    let bare = bare(target);
    target.version = preflight::version(run, &bare).await.map_err(broken(
        "it was not found",
        "install it, or correct `command` or `url` on the target in veil-spec.toml",
    ))?;
    preflight::scripted(run, &bare, |context| async move { context.start_target().await }).await.map_err(broken(
        "it does not start",
        "the bug is in the target or its `command`: start it by hand. If it is only slow, raise `start_timeout`",
    ))?;
    Ok(Health::Sound(target.version.clone().unwrap_or_else(|| "found; it states no version".to_owned())))
}

/// Learns the agent's API on the way.
pub(super) async fn with_script(run: &RunSetup, target: &mut ConfiguredTarget) -> Examined {
    if !run.taps(target) {
        return Ok(Health::Skipped(NO_TAP));
    }
    let (api, finding) = match exercise(run, &bare(target)).await {
        Ok((api, seen)) => (api, Health::Sound(seen.to_owned())),
        Err(failure) => {
            // A plain program may be unable to do without its files.
            let may_need_files = !veil::runs_bare(target) && own_fixtures(target).count() > 0;
            let with_files = if may_need_files { exercise(run, target).await.ok() } else { None };
            // If it works once a fixture is left out, the next layer names that one.
            if may_need_files && with_files.is_none() && !culprits(run, target).await.is_empty() {
                return Ok(Health::Skipped("it works only with some of your fixtures"));
            }
            let (api, _) = with_files.ok_or(failure).map_err(broken(
                "it fails a scripted exchange",
                "the bug is in the target or its settings. It must find its model through the base URL that it is given, in the usual variables or by `{openai_url}` in `command`, `env` or `home_files`. It must send back each tool's result, and give the model's answer as its reply. It runs in a fresh folder with a cleared environment, so list what it needs in `fixtures` and `pass_env`",
            ))?;
            (api, Health::Skipped("it works only with your fixtures"))
        }
    };
    target.profile.api = Some(api);
    Ok(finding)
}

pub(super) async fn with_own_fixtures(run: &RunSetup, target: &ConfiguredTarget) -> Examined {
    let fixtures = own_fixtures(target).count();
    let agents = veil::own_agents(target);
    if !run.taps(target) {
        return Ok(Health::Skipped(NO_TAP));
    } else if fixtures == 0 && agents.is_empty() {
        return Ok(Health::Skipped("the target has no `fixtures`"));
    }
    let seen = format!("{}, {}", count(fixtures, "fixture"), count(agents.len().max(1), "agent"));
    let Err(failure) = every_agent_answers(run, target).await else { return Ok(Health::Sound(seen)) };
    let evidence = match culprits(run, target).await.join(", ") {
        paths if paths.is_empty() => failure.to_string(),
        paths => format!("the fixture that causes it: {paths}\n{failure}"),
    };
    Err(broken(
        "the target works, but not with them",
        "the bug is in your own files: correct the fixture that is named above, or else check `agent` and `fixtures` in veil-spec.toml",
    )(evidence))
}

async fn every_agent_answers(run: &RunSetup, target: &ConfiguredTarget) -> Outcome {
    let agents = veil::own_agents(target);
    let work = |context: Arc<Context>| async move {
        for agent in &agents {
            answers(&context, agent).await.map_err(|failure| failure.with("the agent", agent))?;
        }
        if agents.is_empty() { echo(&context, Job::default()).await.map(drop) } else { Ok(()) }
    };
    preflight::scripted(run, &veil::with_plain_agent(target.clone()), work).await
}

async fn culprits(run: &RunSetup, target: &ConfiguredTarget) -> Vec<String> {
    // The user's default agent would be missed as soon as its files were left out.
    let target = veil::with_plain_agent(target.clone());
    let works = async |target: &ConfiguredTarget| every_agent_answers(run, target).await.is_ok();
    if works(&target).await { Vec::new() } else { narrow::culprits(&target, works).await }
}

/// The target without anything of the user's.
fn bare(target: &ConfiguredTarget) -> ConfiguredTarget {
    let mut bare = target.clone();
    bare.profile.fixtures.retain(|fixture| matches!(fixture, Fixture::Text { .. }));
    veil::with_plain_agent(bare)
}

fn own_fixtures(target: &ConfiguredTarget) -> impl Iterator<Item = &Path> {
    target.profile.fixtures.iter().filter_map(|fixture| match fixture {
        Fixture::Copy { from, .. } => Some(from.as_path()),
        Fixture::Text { .. } => None,
    })
}

async fn answers(context: &Arc<Context>, agent: &str) -> Outcome {
    match veil::job_for(&context.site, agent)? {
        Some(job) => echo(context, job).await.map(drop),
        None => Ok(()),
    }
}
