//! What a spec `needs`, against what a run offers.

use std::sync::Arc;

use crate::author::case::without_root;
use crate::base::text;
use crate::data::config::{Config, Mode};
use crate::engine::spec::Spec;
use crate::target::{Capability, ConfiguredTarget};

/// What a run has for the specs on one target.
pub(crate) struct Offer<'a> {
    pub(crate) target: &'a Arc<ConfiguredTarget>,
    pub(crate) config: &'a Config,
    pub(crate) mode: Mode,
    pub(crate) has_tap: bool,
    pub(crate) has_judge: bool,
}

/// Whether it needs something that shows only once the agent asks its model: a tool, or an API.
pub(crate) fn needs_tools(spec: &Spec) -> bool {
    spec.needs.iter().any(|need| need.starts_with("tool:") || need.starts_with("api:"))
}

/// `apis` has `|` between its choices. A target whose API is unknown is given the benefit of the doubt.
pub(super) fn speaks(target: &ConfiguredTarget, apis: &str) -> bool {
    target.profile.api.is_none_or(|own| apis.split('|').any(|api| api == own.to_string()))
}

impl Offer<'_> {
    /// Why a spec with this need is skipped, if it is.
    pub(super) fn lacks(&self, need: &str) -> Option<String> {
        let name = &self.target.name;
        let profile = &self.target.profile;
        let (is_there, why) = match (need.split_once(':'), Capability::named(need)) {
            (_, Some(capability)) => (profile.has(capability), format!("`{need}`, which {name} lacks")),
            (Some(("tool", tool)), _) => {
                let tool = if profile.has(Capability::FileRoots) { tool } else { without_root(tool) };
                let is_offered = profile.tools.as_ref().is_none_or(|tools| tools.contains(tool));
                (is_offered, format!("the tool {tool}, which {name} lacks"))
            }
            (Some(("env", variable)), _) => {
                (self.config.variable(variable).is_some(), format!("the environment variable {variable}"))
            }
            (Some(("api", apis)), _) => (
                speaks(self.target, apis),
                format!("an agent that speaks {}, which {name} does not", apis.replace('|', " or ")),
            ),
            _ if need == "script" && self.mode != Mode::Scripted => {
                (false, format!("a script, and only makes sense with one; this run is in {} mode", self.mode))
            }
            _ if need == "script" || need == "tap" => {
                (self.has_tap, format!("`{need}`, and {name} uses its own model in this run"))
            }
            _ if need == "model" => (
                self.mode != Mode::Scripted || !self.has_tap,
                "a live or recorded model; use --mode live or --mode replay".to_owned(),
            ),
            _ if need == "judge" => (self.has_judge, "a judge; configure [judge] in veil-spec.toml".to_owned()),
            _ => {
                let slip = text::nearest(need, Capability::ALL.iter().map(|known| known.name()))
                    .filter(|name| strsim::damerau_levenshtein(name, need) <= 2 && need.len() > 4);
                let hint = slip.map(|name| format!(" (or did you mean the capability `{name}`?)")).unwrap_or_default();
                (which::which(need).is_ok(), format!("the program `{need}`, which is not on PATH{hint}"))
            }
        };
        (!is_there).then(|| format!("needs {why}"))
    }
}
