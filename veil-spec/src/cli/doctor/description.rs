//! The layer that holds the target's description against what the agent really does.

use super::{Broken, Examined, Health};
use crate::data::config::Config;
use crate::engine::context::RunSetup;
use crate::run::app::App;
use crate::run::connect::{self, as_toml};
use crate::run::targets;
use crate::target::{Capability, ConfiguredTarget};

pub(super) async fn fits(app: &App, config: &Config, run: &RunSetup, target: &ConfiguredTarget) -> Examined {
    if !run.taps(target) || target.profile.has(Capability::Veil) || target.profile.tools.is_some() {
        return Ok(Health::Skipped("its adapter describes it"));
    }
    let name = &target.name;
    let Ok(settings) = connect::advise(run, |lines| targets::build(app, name, config, lines)).await else {
        return Ok(Health::Skipped("a probe did not get through; the next layers say why"));
    };
    let table = run.redactor.text(&format!("[targets.{name}]\n{}", as_toml(&settings)));
    if settings.iter().any(|setting| setting.is_needed) {
        return Err(Broken {
            cause: "it lacks settings that this agent needs",
            evidence: table,
            fix: "add the lines above to the target's table in veil-spec.toml, in place of any with the same key. A comment with no line under it needs a look of your own",
        });
    }
    Ok(match &settings[..] {
        [] => Health::Sound("it fits the agent".to_owned()),
        _ if settings.iter().all(|setting| setting.line.is_empty()) => Health::Improvable { seen: "it fits", table },
        _ => Health::Improvable { seen: "it fits, and these lines would let more specs run", table },
    })
}
