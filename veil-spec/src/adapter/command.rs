//! `kind = "command"`: any program, with no adapter of its own.

use super::Program;
use crate::failure::{Failure, Outcome};
use crate::process::find_program;
use crate::target::{Job, Profile, Site, Target};
use crate::trace::Trace;

pub(super) struct AnyCommand(pub(super) Program);

impl Target for AnyCommand {
    fn profile(&self) -> Profile {
        Profile::new()
    }

    /// It is not asked for a version, since it might take `--version` for a prompt.
    async fn version(&self, _: &Site) -> Outcome<Option<String>> {
        find_program(&self.0.name).map(|_| None)
    }

    async fn run(&self, site: &Site, job: &Job) -> Outcome<Trace> {
        let Program { name, arguments } = &self.0;
        let filled = arguments.iter().map(|argument| fill(argument, job)).collect::<Outcome<Vec<_>>>()?;
        let mut command = site.command(find_program(name)?)?;
        command.args(filled);
        if let Some(model) = site.model() {
            command.envs([
                ("OPENAI_BASE_URL", &model.openai_url),
                ("OPENAI_API_BASE", &model.openai_url),
                ("ANTHROPIC_BASE_URL", &model.anthropic_url),
            ]);
            command.envs([("OPENAI_API_KEY", &model.api_key), ("ANTHROPIC_API_KEY", &model.api_key)]);
        }
        let takes_prompt = arguments.iter().any(|argument| argument.contains("{prompt}"));
        let output = site.spawn(command, if takes_prompt { "" } else { &job.prompt }, "target.log")?.finish().await?;
        let ended = if output.succeeded() { Trace::default() } else { Trace::failed(output.summary()) };
        let reply = output
            .stdout
            .strip_suffix('\n')
            .map_or(output.stdout.as_str(), |line| line.strip_suffix('\r').unwrap_or(line));
        Ok(Trace { reply: reply.to_owned(), cut: output.cut_notice(), ..ended })
    }
}

/// One pass, so that a prompt which has `{agent}` in it stays as it is.
fn fill(argument: &str, job: &Job) -> Outcome<String> {
    let agent = match &job.agent {
        None if argument.contains("{agent}") => {
            return Err(Failure::error("the target's command has `{agent}`, and this step names no agent")
                .with("hint", "name one in the step, or set `agent` on the target in veil-spec.toml"));
        }
        agent => agent.as_deref().unwrap_or_default(),
    };
    Ok(argument.split("{prompt}").map(|part| part.replace("{agent}", agent)).collect::<Vec<_>>().join(&job.prompt))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prompt_is_never_expanded() {
        let job = Job { prompt: "{agent} $(x) {prompt}".into(), agent: Some("a".into()), ..Job::default() };
        assert_eq!(fill("{agent}={prompt}", &job).unwrap(), "a={agent} $(x) {prompt}");
    }
}
