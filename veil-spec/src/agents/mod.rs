//! The built-in targets, and the making of one from its configuration.

#[cfg(feature = "acp")]
mod acp;
mod claude;
mod codex;
mod command;
mod configure;
mod http;
mod json_lines;
pub(crate) mod presets;
mod reply_field;
mod settings;
mod slips;
pub(crate) mod veil;

pub(crate) use self::configure::{BUILT_IN, build};
pub use self::http::HttpTarget;
pub(crate) use self::json_lines::json_in;
pub(crate) use self::settings::apply_settings;
pub(crate) use self::slips::slips;
pub use self::veil::Veil;

use crate::base::failure::{Failure, Outcome};
use crate::data::response::Response;
use crate::data::trace::Trace;
use crate::target::{Job, Program, Site};

/// The name under which an agent knows the MCP server with the supplied tools.
const SUPPLY_SERVER: &str = "spec";

/// The sub-agent that a portable script asks for. Under a script, an adapter sees to it that there is one.
const WORKER: &str = "worker";

fn is_scripted(site: &Site) -> bool {
    site.model().is_some_and(|model| model.name.is_none())
}

/// Running another agent than the one named could pass a spec that was never about it.
fn refuse_agent(job: &Job, program: &str) -> Outcome {
    job.agent.as_ref().map_or(Ok(()), |agent| {
        Err(Failure::error(format!("this step names the agent `{agent}`, and {program} has no named agents")))
    })
}

/// The failed run that an answer with an error's status stands for.
fn failed_with(response: Response) -> Trace {
    let whole_error = Some(Ok(format!("{} {}", response.status, response.body.trim())));
    let failed = Trace::failed(response.summary());
    Trace { whole_error, response: Some(response), ..failed }
}

#[cfg(all(test, unix))]
mod tests;

#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
