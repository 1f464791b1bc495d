//! Any agent that speaks the Agent Client Protocol on its standard input and output.

mod client;
mod conversation;
mod opencode;
mod permission;
mod session;
pub(super) mod updates;

pub(super) use self::opencode::Opencode;
use super::Program;
use crate::base::failure::Outcome;
use crate::data::trace::Trace;
use crate::target::{Capability, Job, Profile, Site, Steering, Target};

pub(super) struct Acp(pub(super) Program);

impl Target for Acp {
    /// All that the protocol allows. A step that uses what this agent does not announce is skipped.
    /// A call need not have a name, so tool calls are rebuilt from the tap.
    fn profile(&self) -> Profile {
        use Capability as C;
        let of_a_session = [C::Resume, C::Fork, C::Instructions, C::PermissionMode, C::ModelSwitch, C::SuppliedTools];
        Profile::new().can(of_a_session).can([C::Attachments, C::Cancel, C::Approvals])
    }

    async fn version(&self, _: &Site) -> Outcome<Option<String>> {
        self.0.ensure_installed().map(|()| None)
    }

    async fn run(&self, site: &Site, job: &Job) -> Outcome<Trace> {
        client::run(site, job, self.command(site, job)?, &session::Choices::of).await
    }

    async fn converse(&self, site: &Site, job: &Job, steering: &mut Steering) -> Outcome {
        client::converse(site, job, self.command(site, job)?, &session::Choices::of, steering).await
    }
}

impl Acp {
    fn command(&self, site: &Site, job: &Job) -> Outcome<tokio::process::Command> {
        super::refuse_agent(job, "an ACP agent")?;
        let mut command = self.0.command(site, None::<&str>)?;
        site.point_to_tap(&mut command);
        Ok(command)
    }
}
