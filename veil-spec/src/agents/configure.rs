//! From `[targets.NAME]` to a target.

use std::path::Path;
use std::sync::Arc;

use toml::Spanned;

use super::claude::Claude;
use super::codex::Codex;
use super::settings::{checked_url, secret_of};
use super::{Program, Veil};
use crate::data::config::{Config, TargetConfig, TargetKind, Word};
use crate::target::{AnyTarget, erase};

/// The targets that have an adapter and need no configuration. Each is found on `PATH` under its own name.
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
        return Ok(erase(Veil::attached(checked_url(url, config)?, secret_of(settings, config)?)));
    }
    let words = match (&settings.command, BUILT_IN.iter().find(|(_, known)| *known == kind)) {
        (Some(command), _) if !matches!(command.get_ref().first(), Some(Word::One(name)) if !name.is_empty()) => {
            return Err(config.problem(command.span(), "`command` needs at least a program"));
        }
        (Some(command), _) => anchored(command.get_ref(), &config.folder()),
        (None, Some((program, _))) => vec![vec![(*program).to_owned()]],
        (None, None) => return Err(refuse("needs a `command`, such as [\"python3\", \"agent.py\", \"{prompt}\"]")),
    };
    let program = words[1..].iter().fold(Program::new(&words[0]), Program::with_template);
    Ok(match kind {
        TargetKind::Claude => erase(Claude(program)),
        TargetKind::Codex => erase(Codex(program)),
        #[cfg(feature = "acp")]
        TargetKind::Acp => erase(super::acp::Acp(program)),
        #[cfg(feature = "acp")]
        TargetKind::Opencode => erase(super::acp::Opencode(program)),
        #[cfg(not(feature = "acp"))]
        TargetKind::Acp | TargetKind::Opencode => {
            return Err(crate::base::feature::missing(&format!("the target {name}"), "acp"));
        }
        TargetKind::Http => unreachable!("made above"),
        TargetKind::Command => erase(super::command::described(program, settings)),
        TargetKind::Veil => erase(Veil::in_project(program, config.folder())),
    })
}

/// The program runs in a workspace, so a word that names a file beside the configuration is made
/// absolute. A bare word with no dot, such as a subcommand, is left alone.
fn anchored(command: &[Word], folder: &Path) -> Vec<Vec<String>> {
    let anchor = |word: &String, is_program: bool| {
        let looks_like_path = word.contains('/') || (!is_program && word.contains('.'));
        let path = folder.join(word);
        if looks_like_path && path.is_file() { path.to_string_lossy().into_owned() } else { word.clone() }
    };
    let together = |(index, item): (usize, &Word)| item.words().iter().map(|word| anchor(word, index == 0)).collect();
    command.iter().enumerate().map(together).collect()
}
