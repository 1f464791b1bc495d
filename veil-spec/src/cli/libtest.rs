//! One spec as an ordinary test, in a binary that has Rust's own harness in place of our runner.

use std::io::Write;
use std::pin::Pin;
use std::process::{ExitCode, Termination};
use std::sync::LazyLock;
use std::task::{Context, Poll};

use clap::{Args, FromArgMatches};

use super::args::RunArgs;
use super::ci::is_under_nextest;
use crate::base::text::shell_word;
use crate::data::results::Status;
use crate::os::process;
use crate::report::console;
use crate::run::app::{App, Build};
use crate::run::draft::Draft;
use crate::run::prepare::Prepared;
use crate::run::runner::Keeper;
use crate::run::{registry, runtimes};

/// The `setup` of a `main!`, which such a binary never calls by itself.
#[doc(hidden)]
pub struct Setup {
    pub module: &'static str,
    pub setup: fn(App) -> App,
}

inventory::collect!(Setup);

/// What a spec's test function returns. The harness runs the spec by asking for its exit code, and another spec
/// that calls the function awaits it.
#[doc(hidden)]
#[must_use = "a spec does nothing until it is awaited"]
pub struct Test<F> {
    build: Build,
    name: &'static str,
    body: Pin<Box<F>>,
}

impl<F> Test<F> {
    pub fn new(build: Build, name: &'static str, body: F) -> Self {
        Self { build, name, body: Box::pin(body) }
    }
}

impl<F: Future> Future for Test<F> {
    type Output = F::Output;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        self.body.as_mut().poll(context)
    }
}

impl<F> Termination for Test<F> {
    fn report(self) -> ExitCode {
        if let Some(code) = super::serve_in_another_role() {
            return code;
        }
        let test = registry::test_name(self.build.crate_name, self.name);
        // Whichever test this binary is started with becomes the watchdog, in the lines above.
        process::arm_watchdog(&[&test, "--exact", "--include-ignored"]);
        run(self.build, &test).map_or_else(
            |problem| {
                show(&format!("error: {problem}\n"));
                ExitCode::FAILURE
            },
            ExitCode::from,
        )
    }
}

fn run(build: Build, test: &str) -> Result<u8, String> {
    /// The tests of one process keep their evidence together.
    static RUN_NAME: LazyLock<String> = LazyLock::new(Keeper::fresh_name);
    let app = app(build);
    let mut settings = flags_from_environment().map_err(|error| error.to_string())?.settings(&app);
    settings.test = Some(test.to_owned());
    settings.runs_ignored = true;
    settings.run_name = Some(RUN_NAME.clone());
    let draft = Draft::read(&app, settings)?;
    let package = build.package.map(|package| format!(" -p {package}")).unwrap_or_default();
    let rerun = |_: &str, _: &str| format!("cargo test{package} -- {} --exact --include-ignored", shell_word(test));
    runtimes::drive_as_guest(async |runtime, stopper| {
        let prepared = Prepared::new(&draft, runtime, stopper).await?;
        prepared.info.warnings.iter().for_each(|warning| show(&format!("{}\n", console::warning(warning))));
        let results = prepared.run(&|_| {}).await;
        let text: String = results.iter().map(|result| console::render_spec(result, &prepared.info, &rerun)).collect();
        // nextest would hide the line that says so, and show a pass.
        let is_excused_skip = results.iter().all(|result| result.status() == Status::Skipped) && !is_under_nextest();
        let code = if is_excused_skip { 0 } else { prepared.exit_code(&results) };
        if code == 0 && results.iter().any(|result| result.is_notable() || result.status() == Status::Skipped) {
            // The harness is about to say `ok`, and drops what a passing test printed in the usual way.
            let _ = anstream::stderr().write_all(text.as_bytes());
        } else {
            show(&text);
        }
        Ok(code)
    })
}

/// Uses the `setup` of the `main!` in the spec's module, or else in the nearest one around it.
fn app(build: Build) -> App {
    let own_module = format!("{}::", build.crate_name);
    let around =
        inventory::iter::<Setup>.into_iter().filter(|main| own_module.starts_with(&format!("{}::", main.module)));
    match around.max_by_key(|main| main.module.len()) {
        Some(main) => (main.setup)(App::new(build)),
        None => App::new(build),
    }
}

/// The command line belongs to the harness, so only the flags that have a variable can be set.
fn flags_from_environment() -> Result<RunArgs, clap::Error> {
    RunArgs::from_arg_matches(&RunArgs::augment_args(clap::Command::new("test")).try_get_matches_from(["test"])?)
}

/// Only `print!` is captured by the harness, and shown with the test that it belongs to.
fn show(text: &str) {
    print!("{}", anstream::adapter::strip_str(text));
}

#[cfg(test)]
mod tests {
    use veil_spec::prelude::*;

    #[veil_spec]
    async fn in_a_library() -> Outcome {
        verify("it", 1, 1).await
    }

    #[test]
    fn a_spec_in_a_library_is_ignored_with_the_reason_and_needs_a_target_to_run() {
        let project = testkit::Project::new(std::env::current_exe().unwrap());
        project.run(&["tests::in_a_library"]).exits(0).says("ignored, a spec outside tests/ has no target");
        project.run(&["tests::in_a_library", "--ignored"]).exits(101).says("no target is set");
        let project = project.config("default_target = 'a'\n[targets.a]\nkind = 'command'\ncommand = ['cargo']");
        project.run(&["tests::in_a_library", "--ignored"]).exits(0).says("1 passed");
    }
}
