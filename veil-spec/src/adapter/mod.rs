//! The built-in targets, and the making of one from its configuration.

mod command;
mod configure;
pub(crate) mod veil;

pub(crate) use self::configure::{BUILT_IN, apply_settings, build};
pub use self::veil::Veil;

use std::ffi::OsString;
use std::time::Duration;

use crate::failure::Outcome;
use crate::process::find_program;
use crate::target::Site;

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
        let mut process = site.spawn(self.command(site, ["--version"])?, "", "target.log")?;
        let output = tokio::time::timeout(Duration::from_secs(10), process.finish()).await.ok().transpose()?;
        let stdout = output.filter(|output| output.succeeded()).map(|output| output.stdout);
        Ok(stdout.and_then(|stdout| Some(crate::text::clip(stdout.lines().next()?.trim(), 80).into_owned())))
    }
}
