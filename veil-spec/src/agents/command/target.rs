//! Starting a program for each prompt.
//!
//! It uses only the public API, as a target outside this crate would. A test compiles it there.

use uuid::Uuid;
use veil_spec::{Ending, Job, Outcome, Output, Profile, Program, Session, Site, Target, Trace};

/// Adds to a trace what the program printed.
type Read = Box<dyn Fn(&Site, &Job, &Output, &mut Trace) -> Outcome + Send + Sync>;

pub(super) struct AnyCommand {
    pub(super) program: Program,
    pub(super) profile: Profile,
    /// If not, the prompt goes to standard input.
    pub(super) takes_prompt: bool,
    /// It is told the id of a new conversation.
    pub(super) takes_session: bool,
    pub(super) read: Read,
}

impl Target for AnyCommand {
    fn profile(&self) -> Profile {
        self.profile.clone()
    }

    /// It is not asked for a version, since it might take `--version` for a prompt.
    async fn version(&self, _: &Site) -> Outcome<Option<String>> {
        self.program.ensure_installed().map(|()| None)
    }

    async fn run(&self, site: &Site, job: &Job) -> Outcome<Trace> {
        let resumed = if let Session::Resume(id) = &job.session { Some(id.clone()) } else { None };
        let session_id = resumed.clone().unwrap_or_else(|| Uuid::new_v4().to_string());
        let command = self.program.command_for(site, job, &session_id)?;
        let mut process = site.spawn(command, if self.takes_prompt { "" } else { &job.prompt })?;
        let was_canceled = tokio::select! {
            () = process.ended() => false,
            () = job.canceled() => true,
        };
        if was_canceled {
            process.interrupt_group().await;
        }
        let output = process.finish().await?;
        let mut trace = Trace::of_program(&output, "");
        trace.session_id = resumed.or(self.takes_session.then_some(session_id));
        if was_canceled {
            trace.ending = Ending::Canceled;
        }
        (self.read)(site, job, &output, &mut trace)?;
        Ok(trace)
    }
}
