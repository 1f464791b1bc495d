//! From `[targets.NAME]` to a target's profile.

use std::sync::Arc;
use std::time::Duration;

use toml::Spanned;

use crate::base::text;
use crate::data::config::{Config, TargetConfig, TargetKind, check_url};
use crate::data::model::{PORTABLE_TOOLS, portable_arguments};
use crate::os::workspace::{Fixture, relative};
use crate::target::{Capability, Profile};
use crate::witness::check::standing;

/// Lays `[targets.NAME]` over what a target declares.
pub(crate) fn apply_settings(name: &str, mut profile: Profile, config: &Config) -> Result<Profile, String> {
    Arc::make_mut(&mut profile.names).table = format!("targets.{name}.names");
    let Some(table) = config.targets.get(name) else { return Ok(profile) };
    let settings = table.get_ref();
    refuse_stray_keys(table, config)?;
    if let Some(provider) = &settings.provider {
        if !profile.has(Capability::Veil) {
            return Err(config.problem(provider.span(), "`provider` goes with `kind = \"veil\"`"));
        }
        profile = super::veil::claude_cli::profile(profile);
    }
    profile = with_tools(profile, table, config)?;
    profile = with_model_traffic(profile, settings, config)?;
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
    for (path, content) in &settings.home_files {
        relative(path.get_ref()).map_err(|cause| config.problem(path.span(), cause))?;
        profile.home_files.insert(path.get_ref().clone(), content.clone());
    }
    profile.state_folders.extend(settings.state_files.clone());
    profile.has_own_model = settings.own_model.unwrap_or(profile.has_own_model);
    profile.env.extend(settings.env.clone());
    profile.pass_env.extend(settings.pass_env.clone());
    Ok(profile)
}

/// A target's `url`, if it is safe to show in reports.
pub(super) fn checked_url<'a>(url: &'a Spanned<String>, config: &Config) -> Result<&'a str, String> {
    check_url(url.get_ref()).map_err(|cause| config.problem(url.span(), format!("`url` {cause}")))?;
    Ok(url.get_ref().as_str())
}

/// The value of the variable that `secret_env` names.
pub(super) fn secret_of(settings: &TargetConfig, config: &Config) -> Result<Option<String>, String> {
    let variable = settings.secret_env.as_ref();
    variable.map(|variable| config.secret(variable.get_ref(), "`secret_env`", variable.span())).transpose()
}

fn with_tools(mut profile: Profile, table: &Spanned<TargetConfig>, config: &Config) -> Result<Profile, String> {
    let settings = table.get_ref();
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
    for (tool, template) in &settings.templates {
        let refuse = |cause| Err(config.problem(tool.span(), cause));
        let tool = tool.get_ref();
        if let Some((portable, _)) = settings.tools.iter().find(|(portable, own)| *own == tool && *portable != tool) {
            return refuse(format!("`templates` goes by the portable name: write `templates.{portable}`"));
        }
        let meant = text::nearest(tool, PORTABLE_TOOLS.map(|(name, _)| name));
        if let Some(meant) = meant.filter(|meant| strsim::damerau_levenshtein(meant, tool) == 1) {
            return refuse(format!("there is no portable tool `{tool}`; did you mean `{meant}`?"));
        }
        let alias = profile.tool_map.alias(tool);
        template.iter().for_each(|(own, value)| alias.set(own, value.clone()));
        let Some(known) = portable_arguments(tool) else { continue };
        let is_renamed = |name: &str| settings.arguments.get(tool).is_some_and(|renamed| renamed.contains_key(name));
        if let Some(unknown) = alias.mapped().find(|name| !known.contains(name) && !is_renamed(name)) {
            return refuse(text::unknown(&format!("argument of {tool}"), unknown, known.iter().copied()));
        }
    }
    Ok(settings.mcp_prefix.iter().fold(profile, Profile::mcp_prefix))
}

/// How results go back, the side requests, and the tool that takes the answer.
fn with_model_traffic(mut profile: Profile, settings: &TargetConfig, config: &Config) -> Result<Profile, String> {
    profile.has_results_as_text |= settings.results_as_text;
    for aside in &settings.asides {
        if aside.get_ref().when.0.is_match("") {
            return Err(config.problem(aside.span(), "this `when` fits every request"));
        }
        profile.asides.push(aside.get_ref().clone());
    }
    let Some(tool) = &settings.final_tool else { return Ok(profile) };
    if tool.get_ref().name.is_empty() || tool.get_ref().argument.is_empty() {
        return Err(config.problem(tool.span(), "`final_tool` needs a `name` and an `argument`"));
    }
    match &tool.get_ref().command {
        Some(command) if !command.contains("{reply}") => {
            return Err(config.problem(tool.span(), "the `command` of `final_tool` needs `{reply}` in it"));
        }
        // The shell's other calls do need their results.
        Some(_) => {}
        None => profile.without_result.push(tool.get_ref().name.clone()),
    }
    Ok(Profile { final_tool: Some(tool.get_ref().clone()), ..profile })
}

/// Any other kind of target would ignore these keys.
fn refuse_stray_keys(table: &Spanned<TargetConfig>, config: &Config) -> Result<(), String> {
    let settings = table.get_ref();
    let for_http = [
        ("health", settings.health.is_some()),
        ("headers", !settings.headers.is_empty()),
        ("users", !settings.users.is_empty()),
        ("default_user", settings.default_user.is_some()),
        ("tap_port", settings.tap_port.is_some()),
        ("shared", settings.shared),
        ("chat", settings.chat.is_some()),
    ];
    let for_command = [
        ("model", settings.model.is_some()),
        ("reply", settings.reply.is_some()),
        ("events", !settings.events.is_empty()),
        ("interruptible", settings.interruptible),
    ];
    for (kind, name, keys) in
        [(TargetKind::Http, "http", &for_http[..]), (TargetKind::Command, "command", &for_command)]
    {
        if let Some((key, _)) = keys.iter().find(|(_, is_set)| *is_set && settings.kind != Some(kind)) {
            return Err(config.problem(table.span(), format!("`{key}` goes with `kind = \"{name}\"`")));
        }
    }
    Ok(())
}
