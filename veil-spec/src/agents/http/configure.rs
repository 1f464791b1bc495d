//! From `[targets.NAME]` to an [`HttpTarget`].

use toml::Spanned;

use super::HttpTarget;
use crate::data::config::{Config, TargetConfig, TargetKind, check_url};

/// `words` is the table's `command`, with its paths made absolute.
pub(in crate::agents) fn configured(
    name: &str,
    table: &Spanned<TargetConfig>,
    words: Option<Vec<String>>,
    config: &Config,
) -> Result<HttpTarget, String> {
    let settings = table.get_ref();
    let refuse = |cause: &str| config.problem(table.span(), format!("[targets.{name}]: {cause}"));
    let mut target = match (words, &settings.url) {
        (Some(words), None) if words.first().is_some_and(|program| !program.is_empty()) => HttpTarget::command(words),
        (None, Some(url)) => {
            check_url(url.get_ref()).map_err(|cause| config.problem(url.span(), format!("`url` {cause}")))?;
            HttpTarget::attached(url.get_ref())
        }
        _ => return Err(refuse("give either a `command` that starts the service, or the `url` of one that runs")),
    };
    let secret =
        settings.secret_env.as_ref().map(|variable| config.secret(variable.get_ref(), "`secret_env`", variable.span()));
    let secret = secret.transpose()?;
    if secret.is_some() != settings.headers.values().any(|value| value.contains("{secret}")) {
        return Err(refuse("`secret_env` names the variable for `{secret}` in `headers`; give both or neither"));
    }
    for (header, value) in &settings.headers {
        target = target.header(header, value.replace("{secret}", secret.as_deref().unwrap_or_default()));
    }
    target.launcher.headers.users.clone_from(&settings.users);
    target.launcher.headers.default_user.clone_from(&settings.default_user);
    target.launcher.health.clone_from(&settings.health);
    target.chat = settings.chat.clone().unwrap_or_default();
    if let Some(port) = settings.tap_port {
        target = target.tap_port(port);
    }
    if settings.shared {
        target = target.shared();
    }
    target.flaw().map_or(Ok(target), |flaw| Err(refuse(&flaw)))
}

/// Any other target would ignore these keys.
pub(in crate::agents) fn refuse_stray_keys(table: &Spanned<TargetConfig>, config: &Config) -> Result<(), String> {
    let settings = table.get_ref();
    let keys = [
        ("health", settings.health.is_some()),
        ("headers", !settings.headers.is_empty()),
        ("users", !settings.users.is_empty()),
        ("default_user", settings.default_user.is_some()),
        ("tap_port", settings.tap_port.is_some()),
        ("shared", settings.shared),
        ("chat", settings.chat.is_some()),
    ];
    match keys.into_iter().find(|(_, is_set)| *is_set && settings.kind != Some(TargetKind::Http)) {
        Some((key, _)) => Err(config.problem(table.span(), format!("`{key}` goes with `kind = \"http\"`"))),
        None => Ok(()),
    }
}
