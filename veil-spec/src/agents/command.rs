//! `kind = "command"`: any program, with no adapter of its own.
//!
//! It uses only the public API, as a target outside this crate would. A test compiles it there.

use veil_spec::{Capability, Failure, Job, Outcome, Profile, Program, Site, Target, Trace};

pub(super) struct AnyCommand {
    program: Program,
    /// With their placeholders.
    arguments: Vec<String>,
}

impl AnyCommand {
    pub(super) fn new(words: Vec<String>) -> Self {
        let mut words = words.into_iter();
        Self { program: Program::new(words.next()), arguments: words.collect() }
    }

    fn uses(&self, placeholder: &str) -> bool {
        self.arguments.iter().any(|argument| argument.contains(placeholder))
    }
}

impl Target for AnyCommand {
    fn profile(&self) -> Profile {
        let declared = SETTINGS.into_iter().filter(|(placeholder, _)| self.uses(placeholder));
        let profile = Profile::new().can(declared.map(|(_, capability)| capability));
        if self.uses("{agent}") { profile } else { profile.with_one_agent() }
    }

    /// It is not asked for a version, since it might take `--version` for a prompt.
    async fn version(&self, _: &Site) -> Outcome<Option<String>> {
        self.program.ensure_installed().map(|()| None)
    }

    async fn run(&self, site: &Site, job: &Job) -> Outcome<Trace> {
        let mut filled = Vec::new();
        for argument in &self.arguments {
            // An argument with `{attachment}` is given once for each.
            let paths = job.attachments.iter().map(|attachment| attachment.reference.as_deref());
            for path in if argument.contains("{attachment}") { paths.collect() } else { vec![None] } {
                filled.push(fill(argument, job, path)?);
            }
        }
        let mut command = self.program.command(site, filled.into_iter().flatten())?;
        command.envs(site.model().iter().flat_map(|model| model.variables()));
        let input = if self.uses("{prompt}") { "" } else { &job.prompt };
        let output = site.spawn(command, input)?.finish().await?;
        let printed = output.stdout.as_str();
        let reply = printed.strip_suffix("\r\n").or(printed.strip_suffix('\n')).unwrap_or(printed);
        Ok(Trace::of_program(&output, reply))
    }
}

/// Placeholders for a step's settings. A command that has one declares its capability.
const SETTINGS: [(&str, Capability); 4] = [
    ("{attachment}", Capability::Attachments),
    ("{instructions}", Capability::Instructions),
    ("{max_turns}", Capability::TurnLimit),
    ("{model}", Capability::ModelSwitch),
];

/// One pass, so that a prompt which has `{agent}` in it stays as it is. An argument with a setting
/// that the step does not make is left out.
pub(super) fn fill(argument: &str, job: &Job, attachment: Option<&str>) -> Outcome<Option<String>> {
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
            "{attachment}" => attachment.map(str::to_owned),
            "{model}" => job.model.clone(),
            other => Some(other.to_owned()),
        };
        let Some(value) = value else { return Ok(None) };
        filled.extend([before, &value]);
    }
    Ok(Some(filled))
}
