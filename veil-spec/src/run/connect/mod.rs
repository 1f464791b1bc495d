//! Watching an unknown agent, to work out the configuration that it needs.

mod printed;
mod probe;
mod tools;
mod traffic;
mod trial;

pub(crate) use self::probe::Probe;
use crate::base::failure::{Failure, Outcome};
use crate::engine::context::RunSetup;
use crate::target::ConfiguredTarget;

/// One line of a target's table, and why it is there.
#[derive(Clone)]
pub(crate) struct Setting {
    /// Empty when we saw the need, and cannot tell the setting.
    pub(crate) line: String,
    pub(crate) why: String,
    /// Without it, specs fail for no fault of the agent. Without any other, they are only skipped.
    pub(crate) is_needed: bool,
}

impl Setting {
    fn needed(key: &str, value: impl Into<toml::Value>, why: impl Into<String>) -> Self {
        Self { line: format!("{key} = {}", value.into()), why: why.into(), is_needed: true }
    }

    fn useful(key: &str, value: impl Into<toml::Value>, why: impl Into<String>) -> Self {
        Self { is_needed: false, ..Self::needed(key, value, why) }
    }

    fn remark(why: impl Into<String>, is_needed: bool) -> Self {
        Self { line: String::new(), why: why.into(), is_needed }
    }
}

/// As lines for a target's table. What an agent said stays inside its comment.
pub(crate) fn as_toml(settings: &[Setting]) -> String {
    let comment =
        |why: &str| if why.is_empty() { String::new() } else { format!("# {}\n", why.replace(char::is_control, " ")) };
    let line = |line: &str| if line.is_empty() { String::new() } else { format!("{line}\n") };
    settings.iter().map(|setting| comment(&setting.why) + &line(&setting.line)).collect()
}

/// What would fail nearly every spec, as far as one greeting shows it.
pub(crate) fn mismatches(hello: &Probe, target: &ConfiguredTarget) -> Vec<Setting> {
    let in_traffic = traffic::mismatches(hello, target);
    if in_traffic.is_empty() { Vec::from_iter(printed::reply(hello, target)) } else { in_traffic }
}

/// Probes the agent until it fits. `rebuilt` gives the target with more lines in its table.
pub(crate) async fn advise(
    run: &RunSetup,
    rebuilt: impl Fn(&str) -> Result<ConfiguredTarget, String>,
) -> Outcome<Vec<Setting>> {
    let with = |settings: &[Setting]| rebuilt(&as_toml(settings)).map_err(Failure::error);
    let mut settings: Vec<Setting> = Vec::new();
    let mut target = with(&settings)?;
    let mut hello = Probe::hello(run, &target).await?;
    if hello.exchanges.is_empty() {
        return Err(Failure::error("the agent never called the model that it was given"));
    }
    let mut spending = printed::usage(&hello, &target);
    // Each setting can bring the next mismatch to light.
    for _ in 0..4 {
        let found = mismatches(&hello, &target);
        let is_stuck = found.iter().all(|new| new.line.is_empty() || settings.iter().any(|old| old.line == new.line));
        let key = |setting: &Setting| setting.line.split(' ').next().map(str::to_owned);
        settings.retain(|old| found.iter().all(|new| key(new) != key(old)));
        let is_done = found.is_empty();
        settings.extend(found);
        if is_done {
            break;
        } else if is_stuck {
            return Ok(settings);
        }
        target = with(&settings)?;
        hello = Probe::hello(run, &target).await?;
        spending = spending.or_else(|| printed::usage(&hello, &target));
    }
    if let Some(api) = hello.api().filter(|api| target.profile.api != Some(*api)) {
        settings.insert(0, Setting::useful("api", api.to_string(), ""));
    }
    if let Some(rule) = spending {
        printed::add_usage(&mut settings, rule);
    }
    trial::try_out(run, &hello, settings, with).await
}
