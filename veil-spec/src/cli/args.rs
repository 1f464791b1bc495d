//! The flags.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::BoolishValueParser;
use clap::{Args, ColorChoice, value_parser};

use crate::data::config::Mode;
use crate::run::app::App;
use crate::run::plan::Selection;
use crate::run::settings::Settings;

/// The flags of a run, which most subcommands share.
#[derive(Args, Clone, Debug, Default)]
pub(super) struct RunArgs {
    /// Run the specs whose id has this in it; a whole id selects that spec alone
    #[arg(value_name = "FILTER")]
    pub(super) filters: Vec<String>,
    /// Run this group; may be repeated
    #[arg(long = "group", value_name = "G", help_heading = "Selection")]
    pub(super) groups: Vec<String>,
    /// Run the specs that have this tag; may be repeated
    #[arg(long = "tag", value_name = "TAG", help_heading = "Selection")]
    pub(super) tags: Vec<String>,
    /// Run the specs of exactly this level
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..=5), help_heading = "Selection")]
    pub(super) level: Option<u8>,
    /// Run the specs of this level and below
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..=5), help_heading = "Selection")]
    pub(super) max_level: Option<u8>,
    /// Leave out the specs whose id has this in it
    #[arg(long = "skip", value_name = "FILTER", help_heading = "Selection")]
    pub(super) skips: Vec<String>,
    /// Run the cases in this file or folder, in place of the Rust specs; may be repeated
    #[arg(long = "cases", value_name = "PATH", help_heading = "Selection")]
    pub(super) case_paths: Vec<PathBuf>,
    /// Run the cases of this agent; with `mutate`, mutate its instructions
    #[arg(long, value_name = "NAME", requires = "case_paths", help_heading = "Selection")]
    pub(super) agent: Option<String>,
    /// Skip an agent's judged cases when its other cases passed
    #[arg(long, conflicts_with_all = ["strict", "no_judge"], help_heading = "Target and model")]
    pub(super) judge_if_needed: bool,
    /// Print the plan, and start nothing
    #[arg(long, help_heading = "Selection")]
    pub(super) list: bool,

    /// The agent to test; repeat it for one table of specs against targets
    #[arg(
        long = "target",
        value_name = "NAME",
        env = "VEIL_SPEC_TARGET",
        value_delimiter = ',',
        help_heading = "Target and model"
    )]
    pub(super) targets: Vec<String>,
    /// Read this file in place of veil-spec.toml
    #[arg(long, value_name = "FILE", env = "VEIL_SPEC_CONFIG", help_heading = "Target and model")]
    pub(super) config: Option<PathBuf>,
    /// Where the model's answers come from
    #[arg(
        long,
        value_enum,
        default_value_t,
        ignore_case = true,
        env = "VEIL_SPEC_MODE",
        help_heading = "Target and model"
    )]
    pub(super) mode: Mode,
    /// The live model, in place of the name in the configuration
    #[arg(long, value_name = "NAME", help_heading = "Target and model")]
    pub(super) model: Option<String>,
    /// Skip the judge's checks
    #[arg(long, help_heading = "Target and model")]
    pub(super) no_judge: bool,
    /// Switch on one of the target's own bugs, to see which specs catch it
    #[arg(long, value_name = "NAME", help_heading = "Target and model")]
    pub(super) fault: Option<String>,

    /// How many specs run at once [default: 8, or twice the cores]
    #[arg(long, short, alias = "test-threads", value_name = "N", value_parser = value_parser!(u16).range(1..), help_heading = "Running")]
    pub(super) jobs: Option<u16>,
    /// Each spec's time limit, in place of its own
    #[arg(long, value_name = "SECS", value_parser = seconds, help_heading = "Running")]
    pub(super) timeout: Option<Duration>,
    /// Each spec's number of attempts, in place of its own
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..), help_heading = "Running")]
    pub(super) runs: Option<u32>,
    /// Start no more work once this much is spent, the judge included
    #[arg(long, value_name = "USD", value_parser = dollars, help_heading = "Running")]
    pub(super) max_budget: Option<f64>,
    /// Treat every skip and every warning as an error
    #[arg(long, help_heading = "Running")]
    pub(super) strict: bool,
    /// Start no more specs after the first that does not pass
    #[arg(long, help_heading = "Running")]
    pub(super) fail_fast: bool,
    /// Write each prompt snapshot that is missing or differs
    #[arg(long, env = "VEIL_SPEC_UPDATE_PROMPTS", value_parser = BoolishValueParser::new(), help_heading = "Running")]
    pub(super) update_prompts: bool,

    /// Keep the evidence of the specs that pass, too
    #[arg(long, help_heading = "Reports")]
    pub(super) keep: bool,
    /// Write a JSON report
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    pub(super) json: Option<PathBuf>,
    /// Print only what went wrong, and the summary
    #[arg(long, short, help_heading = "Reports")]
    pub(super) quiet: bool,
    /// When to use colour
    #[arg(long, value_enum, value_name = "WHEN", default_value_t, help_heading = "Reports")]
    pub(super) color: ColorChoice,

    #[command(flatten)]
    pub(super) harness: HarnessArgs,
}

impl RunArgs {
    pub(super) fn settings(&self, app: &App) -> Settings {
        let selection = Selection {
            filters: self.filters.clone(),
            exact: self.harness.exact,
            skips: self.skips.clone(),
            groups: self.groups.clone(),
            tags: self.tags.clone(),
            level: self.level,
            max_level: self.max_level,
            may_be_empty: app.build.is_test,
        };
        Settings {
            selection,
            case_paths: self.case_paths.clone(),
            agent: self.agent.clone(),
            targets: self.targets.clone(),
            config_file: self.config.clone(),
            mode: self.mode,
            model: self.model.clone(),
            no_judge: self.no_judge,
            judge_if_needed: self.judge_if_needed,
            fault: self.fault.clone(),
            jobs: self.jobs.map(usize::from),
            timeout: self.timeout,
            runs: self.runs,
            max_budget: self.max_budget,
            strict: self.strict,
            fail_fast: self.fail_fast,
            keeps_passed: self.keep,
            // nextest lists with `--ignored` to learn which specs those are.
            runs_ignored: self.harness.include_ignored || (self.harness.ignored && !self.list),
            updates_prompts: self.update_prompts,
            run_name: None,
            test: None,
        }
    }
}

/// What `cargo test` and cargo-nextest send.
#[derive(Args, Clone, Debug, Default)]
pub(super) struct HarnessArgs {
    #[arg(long, hide = true)]
    pub(super) exact: bool,
    #[arg(long, hide = true, value_parser = ["pretty", "terse"])]
    pub(super) format: Option<String>,
    /// Only the specs that are skipped.
    #[arg(long, hide = true)]
    pub(super) ignored: bool,
    /// Run the specs that are marked as ignored, too
    #[arg(long, help_heading = "Selection")]
    include_ignored: bool,
    #[arg(long, hide = true, alias = "no-capture")]
    nocapture: bool,
    #[arg(long, hide = true)]
    show_output: bool,
}

pub(super) fn seconds(text: &str) -> Result<Duration, &'static str> {
    text.parse()
        .ok()
        .filter(|seconds| (0.001..1e9).contains(seconds))
        .map(Duration::from_secs_f64)
        .ok_or("give a number of seconds above 0")
}

fn dollars(text: &str) -> Result<f64, &'static str> {
    text.trim_start_matches('$')
        .parse()
        .ok()
        .filter(|amount: &f64| amount.is_finite() && *amount >= 0.0)
        .ok_or("give a number of US dollars, 0 or more")
}
