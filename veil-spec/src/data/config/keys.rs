//! Finding the keys that a configuration names, in the environment or in `.env`.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use toml::Spanned;

use super::{Config, Endpoint, ModelConfig};
use crate::os::disk;

impl Config {
    /// A variable from the environment, else from `.env`.
    pub(crate) fn variable(&self, name: &str) -> Option<String> {
        let filled = |value: &String| !value.trim().is_empty();
        let value =
            std::env::var(name).ok().filter(filled).or_else(|| self.source.dotenv.get(name).cloned().filter(filled));
        value.map(|value| value.trim().to_owned())
    }

    /// The value of the variable that `setting` names, or an error that says how to supply it.
    pub(crate) fn secret(&self, name: &str, setting: &str, span: Range<usize>) -> Result<String, String> {
        // The setting may hold the key itself by mistake, and then must not be shown.
        if name.is_empty() || name.len() > 48 || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
            return Err(
                self.problem(span, format!("{setting} must name an environment variable, not hold the key itself"))
            );
        }
        match (self.variable(name), &self.source.dotenv_problem) {
            (Some(value), _) if value.chars().all(|c| c.is_ascii_graphic() || c == ' ') => Ok(value),
            (Some(_), _) => {
                Err(self.problem(span, format!("{name} holds a character that cannot be sent in a header")))
            }
            (None, Some(problem)) => Err(problem.clone()),
            (None, None) if name.len() > 20 && name.contains(|c: char| c.is_ascii_lowercase()) => Err(self
                .problem(span, format!("{setting} names no variable that is set, and must not hold the key itself"))),
            (None, None) => {
                Err(self
                    .problem(span, format!("{setting} names {name}, which is not set; export it, or put it in .env")))
            }
        }
    }

    /// Resolves `[model]` or `[judge]`. `name` takes the place of the table's own.
    pub(crate) fn endpoint(
        &self,
        table: &str,
        model: &Spanned<ModelConfig>,
        name: Option<&str>,
    ) -> Result<Endpoint, String> {
        let span = model.span();
        let model = model.get_ref();
        let Some(name) = name.or(model.name.as_deref()).filter(|name| !name.trim().is_empty()) else {
            let flag = if table == "model" { ", or pass --model" } else { "" };
            return Err(self.problem(span, format!("[{table}] has no model name; set `name` there{flag}")));
        };
        if !cfg!(feature = "tls") && model.base_url.starts_with("https") {
            return Err(
                self.problem(span, crate::base::feature::missing(&format!("HTTPS, which [{table}] uses,"), "tls"))
            );
        }
        let setting = format!("`api_key_env` under [{table}]");
        let key = model
            .api_key_env
            .as_deref()
            .map(|variable| self.secret(variable, &setting, self.key_in(span, "api_key_env")));
        Ok(Endpoint {
            api: model.api,
            base_url: model.base_url.trim_end_matches('/').to_owned(),
            name: name.to_owned(),
            key: key.transpose()?,
            prices: model.input_price.zip(model.output_price),
            cached_price: model.cached_price,
            timeout: Duration::from_secs_f64(model.timeout.unwrap_or(120.0)),
        })
    }

    /// The variables that hold keys.
    pub(crate) fn key_variables(&self) -> Vec<&str> {
        let models =
            [&self.model, &self.judge].into_iter().flatten().filter_map(|model| model.get_ref().api_key_env.as_deref());
        let targets =
            self.targets.values().filter_map(|target| Some(target.get_ref().secret_env.as_ref()?.get_ref().as_str()));
        models.chain(targets).collect()
    }
}

/// Reads every variable that it can. The error is about the first line that it could not read.
pub(super) fn read_dotenv(path: &Path, variables: &mut BTreeMap<String, String>) -> Result<(), String> {
    let text = disk::read_text(path)?;
    // Other programs' lines share the file, and one stray quote there would swallow the lines after it.
    variables.extend(text.lines().flat_map(|line| dotenvy::from_read_iter(line.as_bytes())).flatten());
    // Only as a whole can a value span lines, or use an earlier variable.
    let mut first_error = None;
    for entry in dotenvy::from_read_iter(text.as_bytes()) {
        match entry {
            Ok((name, value)) => drop(variables.insert(name, value)),
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    let Some(error) = first_error else { return Ok(()) };
    // The parser's own message quotes the line, which may hold a key.
    let offset = if let dotenvy::Error::LineParse(line, _) = &error { text.find(line.trim_end()) } else { None };
    let line = disk::line_at(text.as_bytes(), offset.unwrap_or(0));
    Err(format!(
        "{}:{line}: this line is not NAME=value; a value with a space or a quote in it needs quotes",
        path.display()
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_program_s_line_hides_no_key() {
        for other in ["TITLE=Two words", "OWNER=Ann's", "just words", "PATH_HERE=C:\\dir", "NOTE=\"open"] {
            let file = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(&file, format!("{other}\nKEY='sk-$1'\n{other}\n")).unwrap();
            let mut variables = BTreeMap::new();
            let _ = read_dotenv(file.path(), &mut variables);
            assert_eq!(variables["KEY"], "sk-$1", "{other}");
        }
    }

    #[test]
    fn a_key_pasted_in_place_of_its_variable_is_not_shown() {
        let problem = Config::default().secret("sk-live-12345", "`api_key_env`", 0..0).unwrap_err();
        assert!(problem.contains("not hold the key itself") && !problem.contains("12345"));
    }
}
