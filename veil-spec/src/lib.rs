//! Specs for AI agents, which catch what passing tests miss.
//!
//! A runtime can answer 200 and still have lost a tool's result or left memory out of the prompt.
//! So a spec questions three witnesses: what the runtime says, what the model was sent, and what
//! happened on disk. The model is played by the *tap*, a loopback server that follows a script,
//! passes requests to a live model, or replays a recording.
//!
//! ```no_run
//! use veil_spec::prelude::*;
//!
//! /// The shell's output, not its command line, comes back to the model.
//! #[veil_spec(group = "tools", level = 3)]
//! async fn bash_output_reaches_the_model() -> Outcome {
//!     let command = "echo BASH_$((6*7))";
//!     task()
//!         .prompt(format!("Run `{command}` and report the output."))
//!         .script([call("bash", json!({ "command": command })), relay_tool_result()])
//!         .expect_tool("bash")
//!         .expect_model_saw(contains("BASH_42"))
//!         .await?;
//!     Ok(())
//! }
//!
//! veil_spec::main!();
//! # #[cfg(any())] fn main() {}
//! ```
//!
//! [`prelude`] has all that a spec needs, and [`Step`] lists every expectation. To test an agent
//! that runs in your own process, implement [`Target`].
//!
//! To score a model's answers over a large data set, an evaluation framework fits better. This
//! crate is for the plumbing around the model.

#![forbid(unsafe_code)]

// For the `command` target and the portable suite, which are written as if they were outside.
extern crate self as veil_spec;

// The layers. docs/architecture.md has their order.
mod agents;
mod analysis;
mod api;
mod author;
mod base;
mod cli;
mod data;
mod engine;
mod os;
mod report;
mod run;
// Under `test` each spec would also be a unit test of the library.
#[cfg(all(feature = "suite", not(test)))]
mod suite;
mod target;
mod witness;

#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzz;

/// Makes an async function a spec. Its doc comment is the spec's description.
///
/// It returns [`Outcome`], `anyhow::Result<()>` or a result with a boxed error. In a file under `tests/` it is
/// also an ordinary test, which runs on the default target. `#[ignore]` works as on any test.
///
/// ```
/// use veil_spec::prelude::*;
///
/// /// The agent can look at a file.
/// #[veil_spec(group = "files", level = 3, needs = "tool:read_file", timeout = 30, passes = "2 of 3")]
/// async fn reads_a_file() -> Outcome {
///     task().prompt("What is in README.md?").expect_tool("read_file").await?;
///     Ok(())
/// }
/// ```
///
/// | option | meaning |
/// |---|---|
/// | `group = "memory"` | The spec's id is `group::function`. By default, the name of its module. |
/// | `level = 3` | 1 to 5. The spec fails unless it has a check this deep. By default, its deepest check. |
/// | `tags = ["slow"]` | Names to select the spec by, with `--tag`. |
/// | `cases = [(1, "a"), (2, "b")]` | One spec for each row, which gives the function's arguments: `group::function::case_1`, and so on. |
/// | `needs = ".."` or `[..]` | Skips the spec where this is absent: a [`Capability`], `tool:NAME`, `env:NAME`, `api:NAME`, `script`, `tap`, `model`, `judge`, or a program on `PATH`. |
/// | `timeout = 30` | Seconds, or a time such as `"500ms"` or `"2m"`. The default is 60 seconds, or 300 where a real model is called. |
/// | `non_blocking` | The spec is reported, and does not change the exit code. |
/// | `runs = 5` | The number of attempts, all of which must pass. |
/// | `min_pass_rate = 0.8` | With `runs`: the share that must pass. |
/// | `passes = "2 of 3"` | Stops as soon as the outcome is known. |
/// | `max_tokens = 20000`, `max_cost = 0.05` | The budget of each attempt, the judge included. |
/// | `crate = path` | Where this crate is, if it was renamed or re-exported. |
pub use veil_spec_macros::veil_spec;

pub use crate::agents::HttpTarget;
pub use crate::agents::veil::{TaskInfo, Veil};
pub use crate::author::dsl::{Conversation, Run, ServerInfo, Step};
pub use crate::base::failure::{Failure, Outcome};
pub use crate::base::foreign_error::OrError;
pub use crate::data::matcher::Matcher;
pub use crate::data::model::{Api, Attachment, Finish, Message, ModelCall, ModelRequest, Role, Usage};
pub use crate::data::pending::Pending;
pub use crate::data::response::Response;
pub use crate::data::script::{Asker, Gate, Quirk, Spot, Turn};
pub use crate::data::trace::{CallState, Ending, ToolCall, Trace};
pub use crate::engine::step::Page;
pub use crate::os::process::{Output, Process};
pub use crate::run::app::App;
pub use crate::run::tap::{Tap, TapStart};
pub use crate::target::Program;
pub use crate::target::service::Service;
pub use crate::target::{Capability, Job, ModelAccess, Profile, Route, Session, Site, SuppliedTool, Target};
pub use crate::target::{Steer, Steering};
pub use crate::witness::check::Rubric;
pub use crate::witness::check::ToolMatch;

/// The kinds of [`Step`]. They keep `file(..).expect_tool(..)` from compiling.
pub mod kind {
    pub use crate::agents::veil::steps::Tasks;
    pub use crate::author::dsl::Opening;
    pub use crate::author::dsl::kind::*;
}

/// All that a spec needs: `use veil_spec::prelude::*;`.
pub mod prelude {
    pub use serde_json::{Value, json};

    pub use crate::agents::veil::steps::{
        configure_agent, follow_task, global_memory, messages, put_global_memory, put_memory, seed_global_memory, tasks,
    };
    pub use crate::author::dsl::{
        all_model_requests, chat, cli, delete, eventually, file, get, held_at, marker, memory, model_requests,
        model_requests_of, post, put, reset_session, restart_server, seed_default_memory, seed_memory, serve_page,
        server, skip, start_server, supplied_tool, task, verify, write_file,
    };
    pub use crate::author::dsl::{conversation, patch, set_env, stub, stub_requests, workspace};
    pub use crate::data::matcher::{
        about, above, all_of, any_of, at_least, at_most, contains, contains_ignoring_case, each, ends_with, equals,
        has_field, has_item, has_len, includes, matcher, matches, non_empty, not, once_in_order, present, starts_with,
    };
    pub use crate::data::script::{
        call, call_with, context_overflow, http_error, offering, quote_earlier_line, quote_system_line, relay_prompt,
        relay_tool_result, say, say_json, say_with, system_prompt,
    };
    pub use crate::witness::check::rubric;
    pub use crate::witness::check::tool_match::tool;
    #[doc(no_inline)]
    pub use crate::{Ending, Failure, Finish, Gate, Matcher, OrError, Outcome, Run, Step, Turn, Usage, kind};
    #[doc(no_inline)]
    pub use veil_spec_macros::veil_spec;
}

/// Makes the `main` function of a runner, for a binary or a test with `harness = false`.
///
/// It runs every spec in the binary. Name each library crate whose specs it should run too, and
/// give `setup` a function that adds targets to the [`App`]:
///
/// ```no_run
/// fn setup(app: veil_spec::App) -> veil_spec::App {
///     app.default_target("claude")
/// }
///
/// // With libraries: `veil_spec::main!(specs, more_specs; setup = setup);`
/// veil_spec::main!(setup = setup);
/// # #[cfg(any())] fn main() {}
/// ```
#[macro_export]
macro_rules! main {
    (setup = $setup:expr $(,)?) => {
        $crate::main!(; setup = $setup);
    };
    ($($pack:ident),* $(,)?) => {
        $crate::main!($($pack),*; setup = ::core::convert::identity);
    };
    ($($pack:ident),*; setup = $setup:expr $(,)?) => {
        // A library that nothing names is not linked, and its specs would be dropped silently.
        $(use $pack as _;)*

        $(
            // Only Rust's own harness keeps this test, and it would leave the library's specs out.
            #[$crate::__private::only_under_tests]
            #[::core::prelude::v1::test]
            fn $pack() {
                ::core::panic!("the specs of `{}` run only in a test with `harness = false`", ::core::stringify!($pack));
            }
        )*

        #[cfg(test)]
        $crate::__private::inventory::submit! {
            $crate::__private::Setup { module: ::core::module_path!(), setup: |app| $crate::__private::set_up(app, $setup) }
        }

        fn main() -> ::std::process::ExitCode {
            $crate::__private::main($crate::__build!($($pack),*), $setup)
        }
    };
}

/// Adds the portable suite to each runner that links this crate. No runner has it otherwise.
///
/// ```
/// veil_spec::portable_suite!();
/// ```
#[cfg(feature = "suite")]
#[macro_export]
macro_rules! portable_suite {
    () => {
        $crate::__private::inventory::submit!($crate::__private::WantsPortableSuite);
    };
}

/// Lets this crate's specs of these groups run at the same time. A group's specs otherwise run in order.
///
/// Each spec has its own workspace and tap, so this is safe unless they share something else.
///
/// ```
/// veil_spec::side_by_side!("refunds", "search");
/// ```
#[macro_export]
macro_rules! side_by_side {
    ($($group:literal),+ $(,)?) => {
        $crate::__private::inventory::submit! {
            $crate::__private::SideBySide {
                groups: &[$($group),+],
                module: ::core::module_path!(),
                place: (::core::file!(), ::core::line!()),
            }
        }
    };
}

/// How the crate that this is expanded in was built.
#[doc(hidden)]
#[macro_export]
macro_rules! __build {
    ($($pack:ident),*) => {
        $crate::__private::Build {
            package: ::core::option_env!("CARGO_PKG_NAME"),
            crate_name: ::core::module_path!(),
            is_test: ::core::cfg!(test),
            is_bin: ::core::option_env!("CARGO_BIN_NAME").is_some(),
            packs: &[$(::core::stringify!($pack)),*],
        }
    };
}

/// What the macros expand to. None of this is a promise.
#[doc(hidden)]
pub mod __private {
    pub use inventory;
    pub use veil_spec_macros::only_under_tests;

    pub use crate::cli::libtest::{Setup, Test};
    pub use crate::cli::main;
    pub use crate::run::app::Build;
    pub use crate::run::registry::{Registration, SideBySide, WantsPortableSuite, reached};

    /// Lets a `setup` be any expression, and not only a constant one.
    pub fn set_up(app: crate::App, setup: fn(crate::App) -> crate::App) -> crate::App {
        setup(app)
    }

    pub fn boxed<E: std::fmt::Display + 'static>(
        body: impl Future<Output = Result<(), E>> + 'static,
    ) -> futures::future::LocalBoxFuture<'static, crate::Outcome> {
        Box::pin(async { crate::OrError::or_error(body.await) })
    }
}

/// Property tests run the same cases every time.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(0x5eed);
    proptest::test_runner::Config { rng_seed, failure_persistence: None, ..Default::default() }
}
