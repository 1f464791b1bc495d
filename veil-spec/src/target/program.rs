//! A program that a target runs.

use std::ffi::OsString;
use std::time::Duration;

use serde_json::Value;
use tokio::process::Command;

use super::{Job, Site, values};
use crate::base::failure::{Doing, Failure, Outcome};
use crate::base::placeholders::{Placeholders, names_in};
use crate::base::text::{clip, inside_quotes};
use crate::os::process::find_program;

/// A program, and the arguments that always come first.
///
/// ```
/// use veil_spec::{Job, Outcome, Profile, Program, Site, Target, Trace};
///
/// struct Script(Program);
///
/// impl Target for Script {
///     fn profile(&self) -> Profile {
///         Profile::new()
///     }
///
///     async fn run(&self, site: &Site, job: &Job) -> Outcome<Trace> {
///         let mut command = self.0.command(site, ["--quiet"])?;
///         command.envs(site.model().iter().flat_map(|model| model.variables()));
///         let output = site.spawn(command, &job.prompt)?.finish().await?;
///         Ok(Trace::of_program(&output, output.stdout.trim()))
///     }
/// }
///
/// let target = Script(Program::new(["my-agent", "run"]));
/// ```
#[derive(Clone, Debug)]
pub struct Program {
    name: String,
    arguments: Vec<Argument>,
}

#[derive(Clone, Debug)]
enum Argument {
    Plain(String),
    /// Words with placeholders, which go or stay together.
    Template(Vec<String>),
}

impl Program {
    /// The first word is the program: a name on `PATH`, or a path.
    pub fn new(words: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let mut words = words.into_iter().map(Into::into);
        Self { name: words.next().unwrap_or_default(), arguments: words.map(Argument::Plain).collect() }
    }

    /// Adds arguments that always come first.
    #[must_use]
    pub fn with(mut self, arguments: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.arguments.extend(arguments.into_iter().map(|word| Argument::Plain(word.into())));
        self
    }

    /// Adds arguments with placeholders such as `{instructions}`. If one has no value, all of them are left out.
    #[must_use]
    pub fn with_template(mut self, words: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.arguments.push(Argument::Template(words.into_iter().map(Into::into).collect()));
        self
    }

    /// Fails, and says how to mend it, unless the program is installed.
    pub fn ensure_installed(&self) -> Outcome {
        find_program(&self.name).map(drop)
    }

    /// The program with its own arguments and these, for [`Site::spawn`]. It runs in the workspace, with a
    /// cleared environment and a throwaway home unless the run uses the agent's own login.
    pub fn command(&self, site: &Site, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Outcome<Command> {
        let mut command = self.filled(site, [])?;
        command.args(arguments.into_iter().map(Into::into));
        Ok(command)
    }

    /// Like [`command`](Self::command), for a program that is started for each prompt: the job's placeholders are
    /// filled in too, and the usual variables point to the tap. `session_id` is what `{session}` stands for.
    pub fn command_for(&self, site: &Site, job: &Job, session_id: &str) -> Outcome<Command> {
        if job.agent.is_none() && self.uses(site, "agent") {
            return Err(Failure::error("the target's command has `{agent}`, and this step names no agent")
                .with("hint", "name one in the step, or set `agent` on the target in veil-spec.toml"));
        }
        if job.allowed_tools.as_ref().is_some_and(Vec::is_empty) && self.uses(site, "allowed_tool") {
            return Err(Failure::error("this step allows no tool, and `{allowed_tool}` has no way to say so"));
        }
        let mut command = self.filled(site, values::of_job(site, job, session_id))?;
        site.point_to_tap(&mut command);
        Ok(command)
    }

    /// Its arguments that can have placeholders.
    pub(crate) fn templates(&self) -> impl Iterator<Item = &String> {
        self.arguments.iter().flat_map(|argument| match argument {
            Argument::Plain(_) => &[][..],
            Argument::Template(words) => words,
        })
    }

    fn uses(&self, site: &Site, placeholder: &str) -> bool {
        let profile = site.profile();
        let templates = self.templates().chain(profile.env.values()).chain(profile.home_files.values());
        templates.flat_map(|template| names_in(template)).any(|name| name == placeholder)
    }

    fn filled(&self, site: &Site, of_job: impl IntoIterator<Item = (&'static str, Value)>) -> Outcome<Command> {
        let program = find_program(&self.name)?;
        if self.uses(site, "port") {
            site.own_port()?;
        }
        if let Some(cache) = site.profile().cache.as_ref().filter(|_| self.uses(site, "cache")) {
            std::fs::create_dir_all(cache).doing(format_args!("make {}", cache.display()))?;
        }
        let mut placeholders = site.placeholders(site.model())?;
        placeholders.0.extend(of_job);
        let profile = site.profile();
        for (path, template) in &profile.home_files {
            let is_quoted = is_json(template) || path.ends_with(".json") || path.ends_with(".toml");
            let content = placeholders.escaped_text(template, if is_quoted { inside_quotes } else { str::to_owned });
            site.files()?.set_home_file(path, content.as_deref())?;
        }
        let env = profile.env.iter().filter_map(|(name, value)| Some((name.as_str(), fill(&placeholders, value)?)));
        let mut command = site.command(program, &env.collect())?;
        command.args(self.arguments.iter().flat_map(|argument| argument.words(&placeholders)));
        Ok(command)
    }

    /// Fails if the program is missing. One that does not answer `--version` just has none.
    pub async fn version(&self, site: &Site) -> Outcome<Option<String>> {
        if !site.parts.target.shows_version {
            return self.ensure_installed().map(|()| None);
        }
        let mut process = site.spawn(self.command(site, ["--version"])?, "")?;
        let output = tokio::time::timeout(Duration::from_secs(10), process.finish()).await.ok().transpose()?;
        let stdout = output.filter(|output| output.succeeded()).map(|output| output.stdout);
        Ok(stdout.and_then(|stdout| Some(clip(stdout.lines().next()?.trim(), 80).into_owned())))
    }
}

impl Argument {
    fn words(&self, placeholders: &Placeholders<'_>) -> Vec<String> {
        let words = match self {
            Self::Plain(word) => return vec![word.clone()],
            Self::Template(words) => words,
        };
        let once = |placeholders: &Placeholders<'_>| {
            words.iter().map(|word| fill(placeholders, word)).collect::<Option<Vec<_>>>().unwrap_or_default()
        };
        let mut used =
            words.iter().flat_map(|word| names_in(word)).filter_map(|name| placeholders.0.get_key_value(name));
        let Some((name, items)) = used.find_map(|(name, value)| Some((*name, value.as_array()?))) else {
            return once(placeholders);
        };
        let for_item = |item: &Value| {
            let mut placeholders = placeholders.clone();
            placeholders.0.insert(name, item.clone());
            once(&placeholders)
        };
        items.iter().flat_map(for_item).collect()
    }
}

/// In JSON, a value stays one text whatever quotes it has.
fn fill(placeholders: &Placeholders<'_>, template: &str) -> Option<String> {
    placeholders.escaped_text(template, if is_json(template) { inside_quotes } else { str::to_owned })
}

fn is_json(template: &str) -> bool {
    template.parse::<Value>().is_ok_and(|json| json.is_object() || json.is_array())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn words(template: &[&str], values: &Value) -> Vec<String> {
        let values = values.as_object().unwrap().iter().map(|(name, value)| (name.as_str(), value.clone()));
        Argument::Template(template.iter().map(|word| word.to_string()).collect())
            .words(&Placeholders(values.collect()))
    }

    #[test]
    fn words_go_or_stay_together_and_repeat_for_a_list() {
        let values = json!({ "turns": 3, "model": null, "file": ["a", "b"], "none": [] });
        assert_eq!(words(&["--turns", "{turns}"], &values), ["--turns", "3"]);
        assert_eq!(words(&["--model", "{model}"], &values), [""; 0]);
        assert_eq!(words(&["-f", "{file}"], &values), ["-f", "a", "-f", "b"]);
        assert_eq!(words(&["-f", "{none}"], &values), [""; 0]);
        assert_eq!(words(&["${turns} {other} {}"], &values), ["${turns} {other} {}"]);
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn a_prompt_stays_text(prompt in r#"(\{agent\}|\{prompt\}|["\\\n]|.){0,8}"#, around in "[{}é ]{0,4}") {
            let values = json!({ "prompt": prompt, "agent": "a" });
            let filled = words(&[&format!("{around}{{agent}}={{prompt}}{around}"), r#"{"ask": "{prompt}"}"#], &values);
            prop_assert_eq!(&filled[0], &format!("{around}a={prompt}{around}"));
            prop_assert_eq!(filled[1].parse::<Value>().unwrap(), json!({ "ask": prompt }));
        }
    }
}
