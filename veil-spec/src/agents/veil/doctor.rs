//! What `doctor` must know of a Veil runtime. On any other target, these change and find nothing.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::json;

use super::files::agent_file;
use crate::base::failure::{Doing, Failure, Outcome};
use crate::os::workspace::Fixture;
use crate::target::{Capability, ConfiguredTarget, Job, JobKind, Site};

const PLAIN_AGENT: &str = "veil-spec-doctor";

/// Whether the target is known to work with none of the user's files.
pub(crate) fn runs_bare(target: &ConfiguredTarget) -> bool {
    target.profile.has(Capability::Veil)
}

/// A Veil runtime has no agent of its own, and a runner may bring none. This gives it one, as its default.
pub(crate) fn with_plain_agent(mut target: ConfiguredTarget) -> ConfiguredTarget {
    if target.profile.has(Capability::Veil) && target.profile.has(Capability::Workspace) {
        let settings = json!({ "name": PLAIN_AGENT, "modes": { "chat": { "enabled": true, "tools": ["read_file"] } } });
        target.profile = (target.profile.default_agent(PLAIN_AGENT))
            .fixture(settings_path(PLAIN_AGENT), settings.to_string())
            .fixture(agent_file(PLAIN_AGENT, "AGENT.md"), "Answer briefly.\n");
    }
    target
}

/// The agents in the user's fixtures, and the default agent unless the runner brought it.
pub(crate) fn own_agents(target: &ConfiguredTarget) -> BTreeSet<String> {
    if !target.profile.has(Capability::Veil) {
        return BTreeSet::new();
    }
    let mut agents = BTreeSet::new();
    let mut default = target.profile.default_agent.clone();
    for fixture in &target.profile.fixtures {
        match fixture {
            Fixture::Copy { from, .. } => agents.extend(agents_in(from)),
            Fixture::Text { path, .. } => default = default.filter(|agent| settings_path(agent) != *path),
        }
    }
    agents.extend(default);
    agents
}

/// A job in a mode that the agent has switched on. One with neither chat nor task is only parsed.
pub(crate) fn job_for(site: &Site, agent: &str) -> Outcome<Option<Job>> {
    let path = settings_path(agent);
    let settings = site.files()?.read(&path)?.ok_or_else(|| Failure::error(format!("no fixture has {path}")))?;
    let settings: serde_json::Value =
        serde_json::from_str(settings.trim_start_matches('\u{feff}')).doing(format_args!("read {path}"))?;
    let kinds = [("chat", JobKind::Chat), ("task", JobKind::Task)];
    let enabled = kinds.into_iter().find(|(mode, _)| settings["modes"][mode]["enabled"] == true);
    Ok(enabled.map(|(_, kind)| Job { agent: Some(agent.to_owned()), kind, ..Job::default() }))
}

fn settings_path(agent: &str) -> String {
    agent_file(agent, "agent.json")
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
