//! `kind = "command"`: any program, with no adapter of its own.

use super::{Program, point_at_tap};
use crate::base::failure::{Failure, Outcome};
use crate::data::trace::Trace;
use crate::os::process::find_program;
use crate::target::{Capability, Job, Profile, Site, Target};

pub(super) struct AnyCommand(pub(super) Program);

impl Target for AnyCommand {
    fn profile(&self) -> Profile {
        let is_used = |placeholder| self.0.arguments.iter().any(|argument| argument.contains(placeholder));
        Profile::new().can(SETTINGS.into_iter().filter_map(|(placeholder, can)| is_used(placeholder).then_some(can)))
    }

    /// It is not asked for a version, since it might take `--version` for a prompt.
    async fn version(&self, _: &Site) -> Outcome<Option<String>> {
        find_program(&self.0.name).map(|_| None)
    }

    async fn run(&self, site: &Site, job: &Job) -> Outcome<Trace> {
        let Program { name, arguments } = &self.0;
        let filled = arguments.iter().map(|argument| fill(argument, job)).collect::<Outcome<Vec<_>>>()?;
        let mut command = site.command(find_program(name)?)?;
        command.args(filled.into_iter().flatten());
        point_at_tap(&mut command, site);
        let takes_prompt = arguments.iter().any(|argument| argument.contains("{prompt}"));
        let output = site.spawn(command, if takes_prompt { "" } else { &job.prompt }, "target.log")?.finish().await?;
        let ended = if output.succeeded() {
            Trace::default()
        } else {
            Trace { whole_error: Some(output.whole_error()), ..Trace::failed(output.summary()) }
        };
        let reply = output
            .stdout
            .strip_suffix('\n')
            .map_or(output.stdout.as_str(), |line| line.strip_suffix('\r').unwrap_or(line));
        Ok(Trace { reply: reply.to_owned(), cut: output.cut_notice(), ..ended })
    }
}

/// Placeholders for a step's settings. A command that has one declares its capability.
const SETTINGS: [(&str, Capability); 3] = [
    ("{instructions}", Capability::Instructions),
    ("{max_turns}", Capability::TurnLimit),
    ("{model}", Capability::ModelSwitch),
];

/// One pass, so that a prompt which has `{agent}` in it stays as it is. An argument with a setting
/// that the step does not make is left out.
fn fill(argument: &str, job: &Job) -> Outcome<Option<String>> {
    let mut filled = String::new();
    for piece in argument.split_inclusive('}') {
        let (before, placeholder) = piece.split_at(piece.rfind('{').unwrap_or(0));
        let value = match placeholder {
            "{prompt}" => Some(job.prompt.clone()),
            "{agent}" => Some(job.agent.clone().ok_or_else(|| {
                Failure::error("the target's command has `{agent}`, and this step names no agent")
                    .with("hint", "name one in the step, or set `agent` on the target in veil-spec.toml")
            })?),
            "{instructions}" => job.instructions.clone(),
            "{max_turns}" => job.max_turns.map(|turns| turns.to_string()),
            "{model}" => job.model.clone(),
            other => Some(other.to_owned()),
        };
        let Some(value) = value else { return Ok(None) };
        filled.extend([before, &value]);
    }
    Ok(Some(filled))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn an_argument_goes_with_its_setting() {
        let job = Job { max_turns: Some(3), ..Job::default() };
        assert_eq!(fill("--turns={max_turns}", &job).unwrap().unwrap(), "--turns=3");
        assert_eq!(fill("--model={model}", &job).unwrap(), None);
        assert!(fill("{agent}", &job).is_err());
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn a_prompt_is_never_expanded(prompt in r"(\{agent\}|\{prompt\}|\$\(x\)|.){0,8}", around in "[{}é ]{0,4}") {
            let job = Job { prompt: prompt.clone(), agent: Some("a".into()), ..Job::default() };
            let filled = fill(&format!("{around}{{agent}}={{prompt}}{around}"), &job).unwrap();
            prop_assert_eq!(filled, Some(format!("{around}a={prompt}{around}")));
        }
    }
}
