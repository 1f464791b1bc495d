//! Finding an agent's instructions among a target's fixtures.

use crate::os::workspace::Workspace;
use crate::target::{Capability, ConfiguredTarget};
use crate::witness::check::listed;

/// Where runtimes keep an agent's instructions.
const PLACES: [&str; 6] = [
    ".veil/agents/{agent}/AGENT.md",
    ".claude/agents/{agent}.md",
    ".opencode/agents/{agent}.md",
    ".opencode/agent/{agent}.md",
    "agents/{agent}.md",
    "{agent}.md",
];

pub(crate) struct Instructions {
    /// In the workspace.
    pub(crate) path: String,
    pub(crate) text: String,
}

/// Looks in `file` if that is given, else in the usual places.
pub(crate) fn find(target: &ConfiguredTarget, agent: &str, file: Option<&str>) -> Result<Instructions, String> {
    if !target.profile.has(Capability::Workspace) {
        return Err(format!("the target {} has no workspace, so its instructions cannot be changed", target.name));
    }
    let workspace = Workspace::create("veil-spec", &target.profile.fixtures).map_err(|failure| failure.to_string())?;
    let paths =
        file.map_or_else(|| PLACES.map(|place| place.replace("{agent}", agent)).into(), |file| vec![file.to_owned()]);
    let mut found = Vec::new();
    for path in &paths {
        found.extend(
            workspace
                .read(path)
                .map_err(|failure| failure.to_string())?
                .map(|text| Instructions { path: path.clone(), text }),
        );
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
            listed(found.iter().map(|found| &found.path), " and ", ""),
            target.name
        )),
    }
}
