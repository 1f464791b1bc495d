//! A program that a target runs.

use std::ffi::OsString;
use std::time::Duration;

use tokio::process::Command;

use super::Site;
use crate::base::failure::Outcome;
use crate::base::text::clip;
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
    arguments: Vec<String>,
}

impl Program {
    /// The first word is the program: a name on `PATH`, or a path.
    pub fn new(words: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let mut words = words.into_iter().map(Into::into);
        Self { name: words.next().unwrap_or_default(), arguments: words.collect() }
    }

    /// Adds arguments that always come first.
    #[must_use]
    pub fn with(mut self, arguments: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.arguments.extend(arguments.into_iter().map(Into::into));
        self
    }

    /// Fails, and says how to mend it, unless the program is installed.
    pub fn ensure_installed(&self) -> Outcome {
        find_program(&self.name).map(drop)
    }

    /// The program with its own arguments and these, for [`Site::spawn`]. It runs in the workspace, with a
    /// cleared environment and a throwaway home unless the run uses the agent's own login.
    pub fn command(&self, site: &Site, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Outcome<Command> {
        let mut command = site.command(find_program(&self.name)?)?;
        command.args(&self.arguments).args(arguments.into_iter().map(Into::into));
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
