//! Specs as a `harness = false` test, as a user's project has them. `dev/run nextest` looks at
//! how `cargo test` and cargo-nextest treat each.

use std::io::Write;

use veil_spec::prelude::*;
use veil_spec::{App, Job, Profile, Site, Target, Trace};

veil_spec::main!(setup = setup);

fn setup(app: App) -> App {
    app.target("echo", Echo).default_target("echo")
}

/// Calls no model, so it has no tools.
struct Echo;

impl Target for Echo {
    fn profile(&self) -> Profile {
        Profile::new()
    }

    async fn run(&self, _: &Site, job: &Job) -> Outcome<Trace> {
        Ok(Trace::finished(&job.prompt))
    }
}

/// Notes in the file that `HARNESS_LOG` names that this spec ran.
async fn echoes(name: &str) -> Outcome {
    if let Some(log) = std::env::var_os("HARNESS_LOG") {
        std::fs::File::options().create(true).append(true).open(log)?.write_all(format!("{name}\n").as_bytes())?;
    }
    chat().prompt(name).expect_reply(equals(name)).await?;
    Ok(())
}

#[veil_spec(group = "first", level = 2)]
async fn echo() -> Outcome {
    echoes("first::echo").await
}

/// Its id starts with another's.
#[veil_spec(group = "first", level = 2)]
async fn echo_again() -> Outcome {
    // A spec is still a function that others can call.
    drop(echo());
    echoes("first::echo_again").await
}

#[veil_spec(group = "second-group", level = 2)]
async fn echo_there() -> Outcome {
    echoes("second-group::echo_there").await
}

#[veil_spec(group = "second-group", level = 2)]
async fn echo_last() -> Outcome {
    echoes("second-group::echo_last").await
}

/// Whether this is skipped is known only once the agent has been asked for its tools.
#[veil_spec(group = "skipped", level = 2, needs = "tool:bash")]
async fn for_want_of_a_tool() -> Outcome {
    echoes("skipped::for_want_of_a_tool").await
}

#[veil_spec(group = "skipped", level = 2, needs = "env:HARNESS_FAIL")]
async fn or_else_fails() -> Outcome {
    chat().prompt("this").expect_reply(equals("that")).await?;
    Ok(())
}
