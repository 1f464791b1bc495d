//! The command line: it parses flags, calls the layers below, and prints.

mod args;
mod ask;
mod ci;
mod doctor;
mod explore;
mod init;
pub(crate) mod libtest;
mod list;
mod mutate;
mod reports;
mod rerun;
mod review;
mod run;
mod snapshot;
mod start;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{ColorChoice, CommandFactory, FromArgMatches, Parser, Subcommand};

use self::args::RunArgs;
use crate::author::case;
use crate::data::results::TROUBLE;
use crate::os::process;
use crate::report::console;
use crate::run::app::{App, Build};

/// Runs specs on an AI agent.
///
/// Exits 0 when something ran and all that counts passed, 1 when a spec failed, and 2 for anything else.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true, disable_help_subcommand = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    run: RunArgs,
    #[command(flatten)]
    reports: reports::ReportArgs,
}

#[derive(Subcommand)]
enum Command {
    /// Write a starter project that runs at once
    Init(init::InitArgs),
    /// Find out whose bug it is, by adding one layer at a time
    Doctor(doctor::DoctorArgs),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Make everything go wrong at every point, and hold the agent to rules that are always true
    Explore(Box<explore::ExploreArgs>),
    /// Measure what the specs catch, with each of the target's faults, or each change to an agent's instructions
    Mutate(Box<mutate::MutateArgs>),
    /// Run, and compare the structure of each run with its snapshot
    Snapshot(Box<snapshot::SnapshotArgs>),
    /// Go through a sample of a stored run's replies, and save what you think of them
    Review(review::ReviewArgs),
    /// Print the JSON Schema of a case file
    Schema,
}

/// What `main!` expands to.
#[doc(hidden)]
pub fn main(build: Build, setup: fn(App) -> App) -> ExitCode {
    if let Some(code) = serve_in_another_role() {
        return code;
    }
    let app = setup(App::new(build));
    let words: Vec<OsString> = std::env::args_os().collect();
    if let Some((_, program)) = app.subprograms.iter().find(|(word, _)| words.get(1).is_some_and(|first| first == word))
    {
        return program(words[2..].to_vec());
    }
    process::arm_watchdog(&[]);
    let outcome = match parse(&app, words) {
        Ok(Cli { command: None, run, reports }) => run::run(&app, &run, &reports),
        Ok(Cli { command: Some(command), .. }) => dispatch(&app, command),
        Err(usage) => {
            let _ = usage.print();
            Ok(if usage.use_stderr() { TROUBLE } else { 0 })
        }
    };
    let code = outcome.unwrap_or_else(|problem| {
        console::complain(&problem);
        TROUBLE
    });
    let lost_output = console::lost_output().inspect(|problem| console::complain(problem));
    ExitCode::from(if code == 0 && lost_output.is_some() { TROUBLE } else { code })
}

/// A runner starts its own binary again, as its watchdog or as a bridge. `None` when this process is neither.
fn serve_in_another_role() -> Option<ExitCode> {
    if process::serve_as_watchdog() { Some(ExitCode::SUCCESS) } else { process::serve_as_bridge() }
}

fn dispatch(app: &App, command: Command) -> Result<u8, String> {
    match command {
        Command::Init(args) => init::init(app, &args),
        Command::Doctor(args) => doctor::doctor(app, &args),
        Command::Completions { shell } => Ok(completions(app, shell)),
        Command::Explore(args) => explore::explore(app, &args),
        Command::Mutate(args) => mutate::mutate(app, &args),
        Command::Snapshot(args) => snapshot::snapshot(app, &args),
        Command::Review(args) => review::review(&args),
        Command::Schema => {
            console::print(&format!("{:#}\n", case::schema()));
            Ok(0)
        }
    }
}

fn parse(app: &App, words: Vec<OsString>) -> Result<Cli, clap::Error> {
    let has_faults = app.targets.iter().any(|(_, target)| !target.profile().faults.is_empty());
    let matches = Cli::command()
        .name(app.build.crate_name.replace('_', "-"))
        .mut_arg("fault", |fault| fault.hide(!has_faults))
        .try_get_matches_from(words)?;
    match matches.subcommand().map_or(&matches, |(_, inner)| inner).try_get_one("color") {
        Ok(Some(ColorChoice::Always)) => anstream::ColorChoice::Always.write_global(),
        Ok(Some(ColorChoice::Never)) => anstream::ColorChoice::Never.write_global(),
        _ => {}
    }
    Cli::from_arg_matches(&matches)
}

fn completions(app: &App, shell: clap_complete::Shell) -> u8 {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), app.build.crate_name.replace('_', "-"), &mut script);
    console::print(&String::from_utf8_lossy(&script));
    0
}
