//! The layers that add the target, then a script, then the user's own agents and fixtures.

use std::path::Path;
use std::sync::Arc;

use serde_json::json;

use super::exchange::{echo, exercise};
use super::{Examined, Finding, broken};
use crate::base::failure::{Doing, Failure, Outcome};
use crate::base::text::count;
use crate::engine::context::{Context, RunSetup};
use crate::os::workspace::Fixture;
use crate::run::runner::preflight;
use crate::target::{Capability, ConfiguredTarget, Job, JobKind};

/// A Veil runtime has no agent of its own, and a runner may bring none.
const VEIL_AGENT: &str = "veil-spec-doctor";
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
    Ok(Finding::Sound(target.version.clone().unwrap_or_else(|| "found; it states no version".to_owned())))
}

/// Learns the agent's API on the way.
pub(super) async fn with_script(run: &RunSetup, target: &mut ConfiguredTarget) -> Examined {
    if !run.taps(target) {
        return Ok(Finding::Skipped(NO_TAP));
    }
    let (api, finding) = match exercise(run, &bare(target)).await {
        Ok((api, seen)) => (api, Finding::Sound(seen.to_owned())),
        Err(failure) => {
            // A plain program may be unable to do without its files.
            let may_need_files = !target.profile.has(Capability::Veil) && own_fixtures(target).count() > 0;
            let with_files = if may_need_files { exercise(run, target).await.ok() } else { None };
            let (api, _) = with_files.ok_or(failure).map_err(broken(
                "it fails a scripted exchange",
                "the bug is in the target or its settings. It must find its model through the base URL that it is given, send back each tool's result, and give the model's answer as its reply. It runs in a fresh folder with a cleared environment, so list what it needs in `fixtures` and `pass_env`",
            ))?;
            (api, Finding::Skipped("it works only with your fixtures"))
        }
    };
    target.profile.api = Some(api);
    Ok(finding)
}

pub(super) async fn with_own_fixtures(run: &RunSetup, target: &ConfiguredTarget) -> Examined {
    let fixtures = own_fixtures(target).count();
    let is_veil = target.profile.has(Capability::Veil);
    let mut agents: Vec<_> = own_fixtures(target).flat_map(agents_in).filter(|_| is_veil).collect();
    let is_base = |agent: &str| {
        let has_it = |fixture: &Fixture| matches!(fixture, Fixture::Text { path, .. } if *path == settings_path(agent));
        target.profile.fixtures.iter().any(has_it)
    };
    agents.extend(target.profile.default_agent.clone().filter(|agent| is_veil && !is_base(agent)));
    agents.sort();
    agents.dedup();
    if !run.taps(target) {
        return Ok(Finding::Skipped(NO_TAP));
    } else if fixtures == 0 && agents.is_empty() {
        return Ok(Finding::Skipped("the target has no `fixtures`"));
    }
    let seen = format!("{}, {}", count(fixtures, "fixture"), count(agents.len().max(1), "agent"));
    let work = |context: Arc<Context>| async move {
        for agent in &agents {
            answers(&context, agent).await.map_err(|failure| failure.with("the agent", agent))?;
        }
        if agents.is_empty() { echo(&context, Job::default()).await.map(drop) } else { Ok(()) }
    };
    let own = if is_veil { with_veil_agent(target.clone()) } else { target.clone() };
    preflight::scripted(run, &own, work).await.map_err(broken(
        "the target works, but not with them",
        "the bug is in your own files: check `agent` and what `fixtures` names in veil-spec.toml, or take them out one at a time",
    ))?;
    Ok(Finding::Sound(seen))
}

/// The target without anything of the user's.
fn bare(target: &ConfiguredTarget) -> ConfiguredTarget {
    let mut bare = target.clone();
    bare.profile.fixtures.retain(|fixture| matches!(fixture, Fixture::Text { .. }));
    with_veil_agent(bare)
}

pub(super) fn with_veil_agent(mut target: ConfiguredTarget) -> ConfiguredTarget {
    if target.profile.has(Capability::Veil) && target.profile.has(Capability::Workspace) {
        let settings = json!({ "name": VEIL_AGENT, "modes": { "chat": { "enabled": true, "tools": ["read_file"] } } });
        target.profile = (target.profile.default_agent(VEIL_AGENT))
            .fixture(settings_path(VEIL_AGENT), settings.to_string())
            .fixture(format!(".veil/agents/{VEIL_AGENT}/AGENT.md"), "Answer briefly.\n");
    }
    target
}

fn settings_path(agent: &str) -> String {
    format!(".veil/agents/{agent}/agent.json")
}

fn own_fixtures(target: &ConfiguredTarget) -> impl Iterator<Item = &Path> {
    target.profile.fixtures.iter().filter_map(|fixture| match fixture {
        Fixture::Copy { from, .. } => Some(from.as_path()),
        Fixture::Text { .. } => None,
    })
}

/// The Veil agents that a fixture holds.
fn agents_in(fixture: &Path) -> Vec<String> {
    let files = walkdir::WalkDir::new(fixture).into_iter().flatten().filter(|entry| entry.file_name() == "agent.json");
    let name = |entry: walkdir::DirEntry| {
        let folder = entry.path().parent()?;
        folder.parent()?.ends_with(".veil/agents").then_some(folder.file_name()?.to_string_lossy().into_owned())
    };
    files.filter_map(name).collect()
}

/// A Veil agent answers in a mode that it has switched on. One with neither chat nor task is only parsed.
async fn answers(context: &Arc<Context>, agent: &str) -> Outcome {
    let path = settings_path(agent);
    let settings =
        context.site.files()?.read(&path)?.ok_or_else(|| Failure::error(format!("no fixture has {path}")))?;
    let settings: serde_json::Value =
        serde_json::from_str(settings.trim_start_matches('\u{feff}')).doing(format_args!("read {path}"))?;
    let kinds = [("chat", JobKind::Chat), ("task", JobKind::Task)];
    let Some((_, kind)) = kinds.into_iter().find(|(mode, _)| settings["modes"][mode]["enabled"] == true) else {
        return Ok(());
    };
    echo(context, Job { agent: Some(agent.to_owned()), kind, ..Job::default() }).await.map(drop)
}
