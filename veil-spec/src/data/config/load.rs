//! Reading `veil-spec.toml` and `.env`, with errors that give the file, the line and the cause.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::keys::read_dotenv;
use super::{Config, FailingStep, ModelConfig};
use crate::base::text;
use crate::os::disk;

pub(crate) const FILE_NAME: &str = "veil-spec.toml";

/// Where a configuration came from.
#[derive(Clone, Default)]
pub(crate) struct Source {
    pub(crate) path: Option<PathBuf>,
    pub(crate) text: String,
    /// Read from `.env`, and never put into our own environment, which children may inherit.
    pub(super) dotenv: BTreeMap<String, String>,
    /// A `.env` that cannot be read matters only when something is looked up in it.
    pub(super) dotenv_problem: Option<String>,
}

impl std::fmt::Debug for Source {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.path.fmt(f)
    }
}

impl Config {
    /// Reads the given file, else the one in the working directory if it is there.
    pub(crate) fn load(given: Option<&Path>) -> Result<Self, String> {
        let path = given.or_else(|| Some(Path::new(FILE_NAME)).filter(|path| path.symlink_metadata().is_ok()));
        let mut config = match path {
            Some(path) => Self::parse(path, disk::read_text(path)?)?,
            None => Self::default(),
        };
        for path in [PathBuf::from(".env"), config.folder().join(".env")].iter().filter(|path| path.is_file()) {
            if let Err(problem) = read_dotenv(path, &mut config.source.dotenv) {
                config.source.dotenv_problem = Some(problem);
            }
        }
        Ok(config)
    }

    pub(crate) fn parse(path: &Path, text: String) -> Result<Self, String> {
        let parsed = toml::from_str::<Self>(&text);
        let source = Source { path: Some(path.to_owned()), text, ..Source::default() };
        let config = match parsed {
            Ok(config) => Self { source, ..config },
            Err(error) => {
                return Err(
                    Self { source, ..Self::default() }.problem(error.span().unwrap_or(0..0), explain(error.message()))
                );
            }
        };
        for (table, model) in [("model", &config.model), ("judge", &config.judge)] {
            if let Some(model) = model {
                check_model(table, model.get_ref())
                    .map_err(|(key, cause)| config.problem(config.key_in(model.span(), key), cause))?;
            }
        }
        if let Some(budget) = &config.budget {
            let amounts = [("run_usd", budget.get_ref().run_usd), ("spec_usd", budget.get_ref().spec_usd)];
            if let Some((key, _)) = amounts.into_iter().find(|(_, amount)| amount.is_some_and(|usd| !is_amount(usd))) {
                return Err(config.problem(
                    config.key_in(budget.span(), key),
                    format!("`{key}` must be a number of dollars, 0 or more"),
                ));
            }
        }
        for known in config.known_failures.values().flat_map(BTreeMap::values) {
            if known.get_ref().reason.trim().is_empty() {
                return Err(config.problem(known.span(), "a known failure needs a reason"));
            }
            if matches!(&known.get_ref().step, Some(FailingStep::Name(name)) if name.trim().is_empty()) {
                return Err(config.problem(known.span(), "`step` is blank, and would fit every failure"));
            }
        }
        Ok(config)
    }

    /// A message that points at a part of the file.
    pub(crate) fn problem(&self, span: Range<usize>, cause: impl std::fmt::Display) -> String {
        let path = self.source.path.as_deref().unwrap_or(Path::new(FILE_NAME));
        format!("{}:{}: {cause}", path.display(), disk::line_at(self.source.text.as_bytes(), span.start))
    }

    /// Where a key is set in the table that starts at `table`, else the table itself.
    pub(super) fn key_in(&self, table: Range<usize>, key: &str) -> Range<usize> {
        let mut start = table.start;
        for (index, line) in self.source.text.get(start..).unwrap_or_default().split_inclusive('\n').enumerate() {
            if index > 0 && line.trim_start().starts_with('[') {
                break;
            }
            if line.trim_start().starts_with(key) {
                return start..start;
            }
            start += line.len();
        }
        table
    }

    /// The folder that the file's relative paths start from.
    pub(crate) fn folder(&self) -> PathBuf {
        let parent = self.source.path.as_deref().and_then(Path::parent).filter(|parent| !parent.as_os_str().is_empty());
        std::path::absolute(parent.unwrap_or(Path::new("."))).unwrap_or_default()
    }
}

/// Accepts a URL that is safe to show in reports.
pub(crate) fn check_url(url: &str) -> Result<(), &'static str> {
    let parsed = reqwest::Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let parsed = parsed.ok_or("must be a URL that starts with http:// or https://")?;
    // Azure needs this one.
    let has_query = parsed.query_pairs().any(|(name, _)| name != "api-version");
    let has_secrets = parsed.password().is_some() || !parsed.username().is_empty() || has_query;
    if has_secrets {
        Err("cannot have a login or a query in it, other than `api-version`; a key goes in an environment variable")
    } else {
        Ok(())
    }
}

fn check_model(table: &str, model: &ModelConfig) -> Result<(), (&'static str, String)> {
    let refuse = |key, cause: &str| Err((key, format!("`{key}` under [{table}] {cause}")));
    if let Err(cause) = check_url(&model.base_url) {
        return refuse("base_url", cause);
    }
    for (key, price, other) in [
        ("input_price", model.input_price, model.output_price),
        ("output_price", model.output_price, model.input_price),
        ("cached_price", model.cached_price, model.input_price),
    ] {
        match price {
            Some(price) if !is_amount(price) => return refuse(key, "must be a number of dollars, 0 or more"),
            Some(_) if other.is_none() => {
                return refuse(key, "needs the other prices too: set both `input_price` and `output_price`");
            }
            _ => {}
        }
    }
    if model.timeout.is_some_and(|seconds| !(seconds > 0.0 && seconds <= 86_400.0)) {
        return refuse("timeout", "must be a number of seconds, above 0 and at most a day");
    }
    if model.calibrate && table != "judge" {
        return refuse("calibrate", "belongs under [judge]");
    }
    Ok(())
}

fn is_amount(dollars: f64) -> bool {
    dollars.is_finite() && dollars >= 0.0
}

/// Turns serde's list of every field or variant into a suggestion.
fn explain(message: &str) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    match (message.split(" `").next(), quoted.next()) {
        (Some("unknown field"), Some(given)) => text::unknown("key", given, quoted),
        (Some("unknown variant"), Some(given)) => text::unknown("value", given, quoted),
        // The text may be a key that was pasted in the wrong place.
        _ => {
            match message.split_once('"').zip(message.rsplit_once('"')).filter(|_| message.starts_with("invalid type"))
            {
                Some(((before, _), (_, after))) => format!("{}{}", before.trim_end(), after.trim_end()),
                None => message.trim().to_owned(),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_mistake_gives_the_file_the_line_and_the_cause() {
        let cases = [
            ("\n[targets.a]\ncomand = []", "v.toml:3: unknown key `comand`; did you mean `command`?"),
            ("[targets.a]\nkind = \"Veil\"", "v.toml:2: unknown value `Veil`; did you mean `veil`?"),
            ("[judge]\nname = \"j\"\nbase_url = \"localhost\"", "v.toml:3: `base_url` under [judge] must be a URL"),
            (
                "[model]\nbase_url = \"http://a/?key=1\"",
                "v.toml:2: `base_url` under [model] cannot have a login or a query",
            ),
            (
                "[model]\nbase_url = \"http://a\"\ninput_price = 1",
                "v.toml:3: `input_price` under [model] needs the other",
            ),
            ("[model]\nbase_url = \"http://a\"\ntimeout = nan", "v.toml:3: `timeout` under [model] must be"),
            ("[targets.a]\nenv = \"KEY=sk-1\"", "v.toml:2: invalid type: string, expected a map"),
            ("[budget]\nrun_usd = -1", "v.toml:2: `run_usd` must be"),
            ("[known_failures.a]\n\"g::s\" = \" \"", "v.toml:2: a known failure needs a reason"),
            ("[known_failures.a]\ns = { reason = \"r\", stp = \"x\" }", "v.toml:2: a known failure is a reason, or"),
            ("[known_failures.a]\ns = { reason = \"r\", step = \"\" }", "v.toml:2: `step` is blank"),
            ("\n\ndefault_target = ", "v.toml:3: "),
        ];
        for (text, start) in cases {
            let problem = Config::parse(Path::new("v.toml"), text.into()).unwrap_err();
            assert!(problem.starts_with(start), "{problem}");
        }
    }
}
