//! Specs in an ordinary test file, with Rust's own harness. The plain tests start this same binary again, to see
//! how it treats the specs that must not pass.
#![cfg(unix)]

use testkit::Project;
use veil_spec::prelude::*;
use veil_spec::{App, Capability, Job, Profile, Program, Site, Target, Trace};

veil_spec::main!(setup = |app: App| app.target("echo", Echo).default_target("echo"));

struct Echo;

impl Target for Echo {
    fn profile(&self) -> Profile {
        Profile::new().can([Capability::SuppliedTools])
    }

    /// Where tools are supplied, the prompt goes to their server.
    async fn run(&self, site: &Site, job: &Job) -> Outcome<Trace> {
        let Some(server) = job.mcp_command() else { return Ok(Trace::finished(&job.prompt)) };
        let command = Program::new(server).command(site, None::<&str>)?;
        Ok(Trace::finished(site.spawn(command, &job.prompt)?.finish().await?.stdout))
    }
}

mod refunds {
    use veil_spec::prelude::*;

    #[veil_spec]
    pub async fn echoes() -> Outcome {
        chat().prompt("Hi").expect_reply("Hi").await?;
        Ok(())
    }

    #[veil_spec(cases = [("a", "a"), ("b", "c")])]
    #[ignore = "its second row must fail"]
    async fn rows(prompt: &str, reply: &str) -> anyhow::Result<()> {
        chat().prompt(prompt).expect_reply(reply).await?;
        Ok(())
    }
}

use refunds::echoes;

#[veil_spec]
async fn calls_another_spec() -> Outcome {
    echoes().await
}

/// The harness prints too, and none of that may reach an MCP client.
#[cfg(feature = "mcp")]
#[veil_spec]
async fn serves_mcp_on_its_standard_streams() -> Outcome {
    let client =
        json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "a", "version": "1" } });
    chat()
        .prompt(format!("{}\n", json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client })))
        .supply(&supplied_tool("count", "Counts.").returns("17"))
        .expect_reply(matches(r#"\A\{.*"tools".*\}\n\z"#))
        .await?;
    Ok(())
}

#[veil_spec(needs = "env:NEVER_SET")]
#[ignore = "nextest fails a skip"]
async fn is_skipped() -> Outcome {
    verify("it", 1, 2).await
}

fn this_binary() -> Project {
    Project::new(std::env::current_exe().unwrap())
}

fn shell_target(script: &str) -> String {
    format!("default_target = 'mine'\n[targets.mine]\nkind = 'command'\ncommand = ['sh', '-c', '{script}']")
}

#[test]
fn a_spec_runs_under_the_name_that_an_editor_gives_it() {
    this_binary().run(&["refunds::echoes", "--exact", "--nocapture"]).exits(0).says("PASS").says("1 passed");
}

#[test]
fn the_default_target_of_the_configuration_is_the_one_tested() {
    this_binary().config(shell_target("cat")).run(&["refunds::echoes", "--exact"]).exits(0).says("1 passed");
    let ran = this_binary().config(shell_target("echo Bye")).run(&["refunds::echoes", "--exact"]).exits(101);
    ran.says("FAIL  refunds::echoes").says("Bye").says("-- refunds::echoes --exact");
}

#[test]
fn a_run_that_cannot_start_fails_the_test() {
    let project = this_binary().env("VEIL_SPEC_TARGET", "ecoh");
    project.run(&["refunds::echoes", "--exact"]).exits(101).says("did you mean `echo`?");
}

#[test]
fn each_row_is_a_test_and_ignored_ones_wait_to_be_asked_for() {
    this_binary().run(&["refunds::rows"]).exits(0).says("ignored, its second row must fail").says("2 ignored");
    let ran = this_binary().run(&["refunds::rows", "--ignored"]).exits(101);
    ran.says("refunds::rows::case_1 ... ok").says("refunds::rows::case_2 ... FAILED");
}

#[test]
fn a_skip_is_shown_and_is_no_pass_where_it_would_be_hidden() {
    let flags = ["is_skipped", "--exact", "--ignored"];
    this_binary().run(&flags).exits(0).says("SKIP  ordinary::is_skipped").says("NEVER_SET");
    this_binary().env("NEXTEST_RUN_ID", "1").run(&flags).exits(101).says("SKIP");
}

#[test]
fn an_agent_does_not_outlive_a_test_that_is_killed() {
    use std::io::Read;

    let project = this_binary();
    let pipe = project.path("pipe");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    project.write("veil-spec.toml", shell_target(&format!("exec 3>{}; sleep 30; echo alive >&3", pipe.display())));
    let mut test =
        project.command(&["refunds::echoes", "--exact"]).stdout(std::process::Stdio::null()).spawn().unwrap();
    // This waits until the agent has opened the other end.
    let mut pipe = std::fs::File::open(pipe).unwrap();
    test.kill().unwrap();
    test.wait().unwrap();
    let mut said = String::new();
    pipe.read_to_string(&mut said).unwrap();
    assert_eq!(said, "");
}
