//! What a project adds to its runner.

use std::any::Any;
use std::ffi::OsString;
use std::process::ExitCode;
use std::sync::Arc;

use crate::agents::{HttpTarget, Veil};
use crate::target::{AnyTarget, Profile, Target, erase, erase_blocking};

/// A program inside the runner, which is given its arguments.
type Subprogram = fn(Vec<OsString>) -> ExitCode;

/// The runner that [`main!`](crate::main) makes, for a project to add its own targets to.
///
/// ```no_run
/// use veil_spec::{App, Veil};
///
/// fn setup(app: App) -> App {
///     app.target("mine", Veil::command(["my-runtime"])).default_target("mine")
/// }
///
/// veil_spec::main!(setup = setup);
/// # // Keeps rustdoc from wrapping the above in a `main` of its own.
/// # #[cfg(any())] fn main() {}
/// ```
#[must_use]
pub struct App {
    pub(crate) build: Build,
    pub(crate) targets: Vec<(String, Arc<dyn AnyTarget>)>,
    pub(crate) default_target: Option<String>,
    pub(crate) veil_profile: Option<fn(Profile) -> Profile>,
    pub(crate) subprograms: Vec<(&'static str, Subprogram)>,
}

/// How this binary was built, filled in by `main!`.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct Build {
    pub package: Option<&'static str>,
    pub crate_name: &'static str,
    pub is_test: bool,
    pub is_bin: bool,
    pub packs: &'static [&'static str],
}

impl App {
    pub(crate) fn new(build: Build) -> Self {
        Self { build, targets: Vec::new(), default_target: None, veil_profile: None, subprograms: Vec::new() }
    }

    /// Adds a target, which `--target` and `[targets.NAME]` then know by this name.
    pub fn target(mut self, name: impl Into<String>, target: impl Target) -> Self {
        let is_ours = (&target as &dyn Any).is::<Veil>() || (&target as &dyn Any).is::<HttpTarget>();
        self.targets.push((name.into(), if is_ours { erase(target) } else { erase_blocking(target) }));
        self
    }

    /// The target of a run that names none, on the command line or in its configuration.
    pub fn default_target(mut self, name: impl Into<String>) -> Self {
        self.default_target = Some(name.into());
        self
    }

    /// Changes the profile of every Veil target, so that a suite's fixtures reach them all.
    pub fn for_veil_targets(mut self, change: fn(Profile) -> Profile) -> Self {
        self.veil_profile = Some(change);
        self
    }

    /// When this is the first word, the binary is another program, which gets the other words.
    /// A target can then start a server that is linked into the runner.
    pub fn hidden_subcommand(mut self, word: &'static str, program: fn(Vec<OsString>) -> ExitCode) -> Self {
        self.subprograms.push((word, program));
        self
    }
}
