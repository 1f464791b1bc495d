//! Any agent that speaks the Agent Client Protocol on its standard input and output.

mod client;
mod opencode;
pub(super) mod updates;

pub(super) use self::opencode::Opencode;
use super::Program;
use crate::base::failure::Outcome;
use crate::data::trace::Trace;
use crate::target::{Capability, Job, Profile, Site, Target};

pub(super) struct Acp(pub(super) Program);

impl Target for Acp {
    /// The protocol gives a call a title and no name, so tool calls are rebuilt from the tap.
    fn profile(&self) -> Profile {
        use Capability as C;
        Profile::new().can([C::Attachments, C::Resume, C::Cancel, C::PermissionMode, C::SuppliedTools])
    }

    async fn version(&self, _: &Site) -> Outcome<Option<String>> {
        self.0.ensure_installed().map(|()| None)
    }

    async fn run(&self, site: &Site, job: &Job) -> Outcome<Trace> {
        super::refuse_agent(job, "an ACP agent")?;
        let mut command = self.0.command(site, None::<&str>)?;
        site.point_to_tap(&mut command);
        client::run(site, job, command, &client::Choices { mode: job.permission_mode.clone(), model: None }).await
    }
}
