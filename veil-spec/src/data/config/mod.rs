//! `veil-spec.toml`, as plain values.

mod http;
mod keys;
mod known_failure;
mod layer;
mod load;
mod program;

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use toml::Spanned;

pub(crate) use self::http::{ChatConfig, RouteConfig, RouteName};
pub(crate) use self::known_failure::{FailingStep, KnownFailure};
pub(crate) use self::load::{FILE_NAME, check_url};
pub(crate) use self::program::{Aside, EventRule, FieldPath, FinalTool, ReplyPlace, Word};
use crate::data::budget::Spend;
use crate::data::model::{Api, Bill, ModelReply};

/// Where the model's answers come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Mode {
    /// Each spec's own script: no key and no cost
    #[default]
    Scripted,
    /// A real model
    Live,
    /// A real model, whose answers are saved
    Record,
    /// The saved answers
    Replay,
}

impl Mode {
    pub(crate) fn is_live(self) -> bool {
        matches!(self, Self::Live | Self::Record)
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Config {
    pub(crate) default_target: Option<Spanned<String>>,
    #[serde(default)]
    pub(crate) targets: BTreeMap<String, Spanned<TargetConfig>>,
    pub(crate) model: Option<Spanned<ModelConfig>>,
    pub(crate) judge: Option<Spanned<ModelConfig>>,
    /// Tests the judge before a run.
    #[serde(default)]
    pub(crate) calibrate: bool,
    pub(crate) budget: Option<Spanned<BudgetConfig>>,
    /// By target, then by spec id.
    #[serde(default)]
    pub(crate) known_failures: BTreeMap<Spanned<String>, BTreeMap<String, Spanned<KnownFailure>>>,
    pub(crate) recordings: Option<PathBuf>,
    /// Patterns for text that differs between a recording and its replay.
    #[serde(default)]
    pub(crate) volatile: Vec<Spanned<String>>,
    /// The parts of a request that a replay does not compare.
    #[serde(default)]
    pub(crate) replay_ignores: Vec<Spanned<String>>,
    pub(crate) max_requests: Option<usize>,
    #[serde(skip)]
    pub(crate) source: load::Source,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum TargetKind {
    Command,
    Http,
    Veil,
    Claude,
    Codex,
    Acp,
    Opencode,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum VeilProvider {
    ClaudeCli,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct TargetConfig {
    /// Left out to add settings to a built-in target of the same name.
    pub(crate) kind: Option<TargetKind>,
    /// The preset that this table is laid over.
    pub(crate) preset: Option<Spanned<String>>,
    pub(crate) command: Option<Spanned<Vec<Word>>>,
    pub(crate) url: Option<Spanned<String>>,
    /// Holds the secret of the server at `url`.
    pub(crate) secret_env: Option<Spanned<String>>,
    /// For a Veil runtime, in place of a model API.
    pub(crate) provider: Option<Spanned<VeilProvider>>,
    /// The agent of a step that names none.
    pub(crate) agent: Option<String>,
    pub(crate) api: Option<Api>,
    #[serde(default)]
    pub(crate) fixtures: Vec<Spanned<String>>,
    #[serde(default)]
    pub(crate) tools: BTreeMap<String, String>,
    /// Tool, then portable argument, then the target's own.
    #[serde(default)]
    pub(crate) arguments: BTreeMap<String, BTreeMap<String, String>>,
    /// For each tool, its own arguments, with the portable ones as placeholders.
    #[serde(default)]
    pub(crate) templates: BTreeMap<Spanned<String>, serde_json::Map<String, serde_json::Value>>,
    /// What it puts before the name of a tool that it got over MCP.
    pub(crate) mcp_prefix: Option<String>,
    /// It sends a tool's result back in a user's message.
    #[serde(default)]
    pub(crate) results_as_text: bool,
    pub(crate) final_tool: Option<Spanned<FinalTool>>,
    #[serde(default)]
    pub(crate) asides: Vec<Spanned<Aside>>,
    #[serde(default)]
    pub(crate) home_files: BTreeMap<Spanned<String>, String>,
    /// Names at the top of the workspace under which it keeps its own state.
    #[serde(default)]
    pub(crate) state_files: Vec<String>,
    /// `false` when it has no model or login but the tap.
    pub(crate) own_model: Option<bool>,
    /// This and the next three are for the kind `command`. What `{model}` is when nothing else names one.
    pub(crate) model: Option<String>,
    pub(crate) reply: Option<ReplyPlace>,
    #[serde(default)]
    pub(crate) events: Vec<EventRule>,
    /// Ctrl-C cancels its turn.
    #[serde(default)]
    pub(crate) interruptible: bool,
    #[serde(default)]
    pub(crate) names: BTreeMap<Spanned<String>, String>,
    #[serde(default)]
    pub(crate) env: BTreeMap<String, String>,
    /// Variables that reach the agent although its environment is cleared.
    #[serde(default)]
    pub(crate) pass_env: Vec<String>,
    /// The file that the agent reads its standing notes from.
    pub(crate) memory_file: Option<String>,
    /// Seconds that a server may take to become healthy.
    pub(crate) start_timeout: Option<std::num::NonZeroU32>,
    /// Capabilities that the target does not have after all.
    #[serde(default)]
    pub(crate) without: Vec<Spanned<String>>,
    /// Checks that every run gets, and this target's do not.
    #[serde(default)]
    pub(crate) without_checks: Vec<Spanned<String>>,
    /// Paths that the agent tries at the tap, and can do without.
    #[serde(default)]
    pub(crate) optional_routes: Vec<String>,
    /// The tools whose calls rightly get no result.
    #[serde(default)]
    pub(crate) without_result: Vec<String>,
    /// This and the rest are for the kind `http`.
    pub(crate) health: Option<String>,
    #[serde(default)]
    pub(crate) headers: BTreeMap<String, String>,
    /// Each user's headers.
    #[serde(default)]
    pub(crate) users: BTreeMap<String, BTreeMap<String, String>>,
    pub(crate) default_user: Option<String>,
    pub(crate) tap_port: Option<u16>,
    #[serde(default)]
    pub(crate) shared: bool,
    pub(crate) chat: Option<ChatConfig>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ModelConfig {
    #[serde(default)]
    pub(crate) api: Api,
    pub(crate) base_url: String,
    pub(crate) name: Option<String>,
    pub(crate) api_key_env: Option<String>,
    /// US dollars per million tokens.
    pub(crate) input_price: Option<f64>,
    pub(crate) output_price: Option<f64>,
    pub(crate) cached_price: Option<f64>,
    /// Seconds that the provider may stay silent.
    pub(crate) timeout: Option<f64>,
    /// For `[judge]`: the same as the top-level key.
    #[serde(default)]
    pub(crate) calibrate: bool,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct BudgetConfig {
    pub(crate) run_usd: Option<f64>,
    pub(crate) run_tokens: Option<u64>,
    pub(crate) spec_usd: Option<f64>,
    pub(crate) spec_tokens: Option<u64>,
}

/// A model that is ready to be called.
#[derive(Clone)]
pub(crate) struct Endpoint {
    pub(crate) api: Api,
    pub(crate) base_url: String,
    pub(crate) name: String,
    pub(crate) key: Option<String>,
    pub(crate) prices: Option<(f64, f64)>,
    pub(crate) cached_price: Option<f64>,
    pub(crate) timeout: std::time::Duration,
}

impl Endpoint {
    /// What the provider says that a reply cost, else what the configured prices make it. With no price of its
    /// own, a cached token costs `cache_read_share` of the input's.
    pub(crate) fn spend(&self, reply: &ModelReply, cache_read_share: f64) -> Spend {
        let at_prices = || {
            let usage = reply.usage?;
            let (input_price, output_price) = self.prices?;
            let Bill { cache_writes, long_cache_writes, .. } = reply.bill;
            let amounts = [
                (usage.input.saturating_sub(usage.cached).saturating_sub(cache_writes), input_price),
                (usage.cached, self.cached_price.unwrap_or(input_price * cache_read_share)),
                (cache_writes.saturating_sub(long_cache_writes), input_price * 1.25),
                (long_cache_writes, input_price * 2.0),
                (usage.output, output_price),
            ];
            Some(amounts.into_iter().map(|(tokens, price)| tokens as f64 * price / 1e6).sum())
        };
        let fee = reply.bill.fee.max(0.0);
        let price = reply.cost.filter(|cost| *cost >= 0.0).or_else(at_prices);
        Spend { fee, ..Spend::new(reply.usage, price.map(|price| price + fee)) }
    }
}

#[cfg(any(test, fuzzing))]
mod fuzz;
#[cfg(any(test, fuzzing))]
pub(crate) use self::fuzz::fuzz;
