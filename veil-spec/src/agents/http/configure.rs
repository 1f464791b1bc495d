//! From `[targets.NAME]` to an [`HttpTarget`].

use toml::Spanned;

use super::HttpTarget;
use super::launch::Launch;
use crate::agents::settings::{checked_url, secret_of};
use crate::data::config::{Config, TargetConfig};

/// `words` is the table's `command`, with its paths made absolute.
pub(in crate::agents) fn configured(
    name: &str,
    table: &Spanned<TargetConfig>,
    words: Option<Vec<Vec<String>>>,
    config: &Config,
) -> Result<HttpTarget, String> {
    let settings = table.get_ref();
    let refuse = |cause: &str| config.problem(table.span(), format!("[targets.{name}]: {cause}"));
    let mut target = match (words, &settings.url) {
        (Some(words), None) if words.concat().first().is_some_and(|program| !program.is_empty()) => {
            HttpTarget::new(Launch::Command(words))
        }
        (None, Some(url)) => HttpTarget::attached(checked_url(url, config)?),
        _ => return Err(refuse("give either a `command` that starts the service, or the `url` of one that runs")),
    };
    let secret = secret_of(settings, config)?;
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
    if settings.shared && !settings.home_files.is_empty() {
        return Err(refuse("a `shared` service cannot have `home_files`; give it its settings through `env`"));
    }
    if settings.shared {
        target = target.shared();
    }
    target.flaw().map_or(Ok(target), |flaw| Err(refuse(&flaw)))
}
