//! The built-in targets, and the making of one from its configuration.

#[cfg(feature = "acp")]
mod acp;
mod claude;
mod codex;
mod command;
mod configure;
mod json_lines;
pub(crate) mod veil;

pub(crate) use self::configure::{BUILT_IN, apply_settings, build};
pub use self::veil::Veil;

use std::ffi::OsString;
use std::time::Duration;

use crate::base::failure::{Failure, Outcome};
use crate::os::process::find_program;
use crate::target::{Job, Site};

/// The name under which an agent knows the MCP server with the supplied tools.
const SUPPLY_SERVER: &str = "spec";

/// The sub-agent that a portable script asks for. Under a script, an adapter sees to it that there is one.
const WORKER: &str = "worker";

fn is_scripted(site: &Site) -> bool {
    site.model().is_some_and(|model| model.name.is_none())
}

/// Sets the variables that the OpenAI and Anthropic clients read.
fn point_at_tap(command: &mut tokio::process::Command, site: &Site) {
    if let Some(model) = site.model() {
        command.envs([("OPENAI_BASE_URL", &model.openai_url), ("OPENAI_API_BASE", &model.openai_url)]);
        command.env("ANTHROPIC_BASE_URL", &model.anthropic_url);
        command.envs([("OPENAI_API_KEY", &model.api_key), ("ANTHROPIC_API_KEY", &model.api_key)]);
    }
}

/// Running another agent than the one named could pass a spec that was never about it.
fn refuse_agent(job: &Job, program: &str) -> Outcome {
    job.agent.as_ref().map_or(Ok(()), |agent| {
        Err(Failure::error(format!("this step names the agent `{agent}`, and {program} has no named agents")))
    })
}

/// A program and the arguments that always come first.
#[derive(Clone, Debug)]
pub(crate) struct Program {
    name: String,
    arguments: Vec<String>,
}

impl Program {
    pub(crate) fn new(words: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let mut words = words.into_iter().map(Into::into);
        Self { name: words.next().unwrap_or_default(), arguments: words.collect() }
    }

    /// The program with its own arguments and these, ready to run in the site's workspace.
    fn command(
        &self,
        site: &Site,
        arguments: impl IntoIterator<Item = impl Into<OsString>>,
    ) -> Outcome<tokio::process::Command> {
        let mut command = site.command(find_program(&self.name)?)?;
        command.args(&self.arguments).args(arguments.into_iter().map(Into::into));
        Ok(command)
    }

    /// Fails if the program is missing. One that does not answer `--version` just has none.
    async fn version(&self, site: &Site) -> Outcome<Option<String>> {
        if !site.parts.target.shows_version {
            return find_program(&self.name).map(|_| None);
        }
        let mut process = site.spawn(self.command(site, ["--version"])?, "", "target.log")?;
        let output = tokio::time::timeout(Duration::from_secs(10), process.finish()).await.ok().transpose()?;
        let stdout = output.filter(|output| output.succeeded()).map(|output| output.stdout);
        Ok(stdout.and_then(|stdout| Some(crate::base::text::clip(stdout.lines().next()?.trim(), 80).into_owned())))
    }
}

#[cfg(all(test, unix))]
mod tests;

#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
