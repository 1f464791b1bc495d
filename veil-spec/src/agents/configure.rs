//! From `[targets.NAME]` to a target and its profile.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use toml::Spanned;

use super::claude::Claude;
use super::codex::Codex;
use super::command::AnyCommand;
use super::{Program, Veil};
use crate::base::text;
use crate::data::config::{Config, TargetConfig, TargetKind, check_url};
use crate::data::model::PORTABLE_TOOLS;
use crate::os::workspace::{Fixture, relative};
use crate::target::{AnyTarget, Capability, Profile, erase};
use crate::witness::check::standing;

/// The targets that need no configuration. Each is found on `PATH` under its own name.
pub(crate) const BUILT_IN: [(&str, TargetKind); 4] = [
    ("veil", TargetKind::Veil),
    ("claude", TargetKind::Claude),
    ("codex", TargetKind::Codex),
    ("opencode", TargetKind::Opencode),
];

/// Makes the target of this name, which is in the configuration, built in, or both.
pub(crate) fn build(name: &str, config: &Config) -> Result<Arc<dyn AnyTarget>, String> {
    let unset = Spanned::new(0..0, TargetConfig::default());
    let table = config.targets.get(name).unwrap_or(&unset);
    let settings = table.get_ref();
    let refuse = |cause: &str| config.problem(table.span(), format!("[targets.{name}] {cause}"));
    let built_in = BUILT_IN.iter().find(|(known, _)| *known == name).map(|(_, kind)| *kind);
    let kind = settings
        .kind
        .or(built_in)
        .ok_or_else(|| refuse("needs a `kind`: command, http, veil, claude, codex, acp or opencode"))?;
    if kind == TargetKind::Http {
        let words = settings.command.as_ref().map(|command| anchored(command.get_ref(), &config.folder()));
        return super::http::configured(name, table, words, config).map(erase);
    }
    if let Some(url) = &settings.url {
        if kind != TargetKind::Veil || settings.command.is_some() {
            return Err(config.problem(
                url.span(),
                "`url` attaches to a running server: use it with the kind `http` or `veil`, and no `command`",
            ));
        }
        check_url(url.get_ref()).map_err(|cause| config.problem(url.span(), format!("`url` {cause}")))?;
        let secret = settings
            .secret_env
            .as_ref()
            .map(|variable| config.secret(variable.get_ref(), "`secret_env`", variable.span()));
        return Ok(erase(Veil::attached(url.get_ref(), secret.transpose()?)));
    }
    let words = match (&settings.command, BUILT_IN.iter().find(|(_, known)| *known == kind)) {
        (Some(command), _) if command.get_ref().first().is_none_or(String::is_empty) => {
            return Err(config.problem(command.span(), "`command` needs at least a program"));
        }
        (Some(command), _) => anchored(command.get_ref(), &config.folder()),
        (None, Some((program, _))) => vec![(*program).to_owned()],
        (None, None) => return Err(refuse("needs a `command`, such as [\"python3\", \"agent.py\", \"{prompt}\"]")),
    };
    let program = Program::new(&words);
    Ok(match kind {
        TargetKind::Claude => erase(Claude(program)),
        TargetKind::Codex => erase(Codex(program)),
        #[cfg(feature = "acp")]
        TargetKind::Acp => erase(super::acp::Acp(program)),
        #[cfg(feature = "acp")]
        TargetKind::Opencode => erase(super::acp::Opencode(program)),
        #[cfg(not(feature = "acp"))]
        TargetKind::Acp | TargetKind::Opencode => {
            return Err(format!("the target {name} needs the `acp` feature of veil-spec, which this build leaves out"));
        }
        TargetKind::Http => unreachable!("made above"),
        TargetKind::Command => erase(AnyCommand::new(words)),
        TargetKind::Veil => erase(Veil::in_project(program, config.folder())),
    })
}

/// The program runs in a workspace, so a word that names a file beside the configuration is made
/// absolute. A bare word with no dot, such as a subcommand, is left alone.
fn anchored(words: &[String], folder: &Path) -> Vec<String> {
    let anchor = |(index, word): (usize, &String)| {
        let looks_like_path = word.contains('/') || (index > 0 && word.contains('.'));
        let path = folder.join(word);
        if looks_like_path && path.is_file() { path.to_string_lossy().into_owned() } else { word.clone() }
    };
    words.iter().enumerate().map(anchor).collect()
}

/// Lays `[targets.NAME]` over what a target declares.
pub(crate) fn apply_settings(name: &str, mut profile: Profile, config: &Config) -> Result<Profile, String> {
    Arc::make_mut(&mut profile.names).table = format!("targets.{name}.names");
    let Some(table) = config.targets.get(name) else { return Ok(profile) };
    let settings = table.get_ref();
    super::http::refuse_stray_keys(table, config)?;
    for (portable, own) in &settings.tools {
        if PORTABLE_TOOLS.iter().all(|(known, _)| known != portable)
            && PORTABLE_TOOLS.iter().any(|(known, _)| known == own)
        {
            return Err(config.problem(
                table.span(),
                format!("`tools` goes from the portable name to the agent's own: write {own} = \"{portable}\""),
            ));
        }
        profile = profile.tool(portable, own);
    }
    for (tool, arguments) in &settings.arguments {
        profile = arguments.iter().fold(profile, |profile, (portable, own)| profile.argument(tool, portable, own));
    }
    let spellings = &mut Arc::make_mut(&mut profile.names).spellings;
    for (key, spelling) in &settings.names {
        if spellings.insert(key.get_ref().clone(), spelling.clone()).is_none() {
            spellings.remove(key.get_ref());
            return Err(config.problem(
                key.span(),
                text::unknown("assumed name", key.get_ref(), spellings.keys().map(String::as_str)),
            ));
        }
    }
    for fixture in &settings.fixtures {
        let path = fixture.get_ref();
        let refuse = |cause| config.problem(fixture.span(), cause);
        let from = config.folder().join(relative(path).map_err(refuse)?);
        if !from.exists() {
            return Err(refuse(format!("the fixture {} does not exist", from.display())));
        }
        profile.fixtures.push(Fixture::Copy { path: path.clone(), from });
    }
    if let Some(file) = &settings.memory_file {
        profile = profile.memory_file(file);
    }
    for capability in &settings.without {
        let unknown =
            || text::unknown("capability", capability.get_ref(), Capability::ALL.iter().map(|known| known.name()));
        profile.capabilities.remove(
            &Capability::named(capability.get_ref()).ok_or_else(|| config.problem(capability.span(), unknown()))?,
        );
    }
    for name in &settings.without_checks {
        standing::ensure_known(name.get_ref()).map_err(|unknown| config.problem(name.span(), unknown))?;
        profile = profile.without_check(name.get_ref());
    }
    profile.without_result.extend(settings.without_result.clone());
    profile.optional_routes.extend(settings.optional_routes.clone());
    profile.api = settings.api.or(profile.api);
    profile.default_agent = settings.agent.clone().or(profile.default_agent);
    profile.start_timeout =
        settings.start_timeout.map_or(profile.start_timeout, |seconds| Duration::from_secs(seconds.get().into()));
    profile.env.extend(settings.env.clone());
    profile.pass_env.extend(settings.pass_env.clone());
    Ok(profile)
}
