//! The Veil runtime as a target. Whatever is particular to it is in this folder.

mod chat;
mod client;
mod files;
mod names;
mod server;
mod task;

use std::path::PathBuf;
use std::sync::Arc;

pub(crate) use self::client::{Client, Request, Secret};
use self::server::Server;
use super::Program;
use crate::base::failure::{Failure, Outcome};
use crate::data::model::{Api, ModelRequest, PORTABLE_TOOLS};
use crate::data::trace::Trace;
use crate::target::{Capability, Job, JobKind, Profile, Route, Site, Target};

/// The model of an agent that has none of its own. Every other agent's model is its own name.
const DEFAULT_MODEL: &str = "default";

/// A runtime that keeps the Veil contract, as a [`Target`].
///
/// ```
/// use veil_spec::{App, Veil};
///
/// fn setup(app: App) -> App {
///     app.target("nightly", Veil::command(["node", "/opt/veil/cli.js"]))
/// }
/// ```
#[must_use]
pub struct Veil {
    launch: Launch,
    profile: Profile,
}

#[derive(Clone)]
enum Launch {
    /// `project` is the folder whose `.veil` has the user's keys.
    Start {
        program: Program,
        project: Option<PathBuf>,
    },
    Attach {
        url: String,
        secret: Option<String>,
    },
}

impl Veil {
    /// A runtime that is started anew for each spec. `start`, `stop` and so on are appended to
    /// the command, after `--fault NAME` when the run has a fault.
    pub fn command(words: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self::new(Launch::Start { program: Program::new(words), project: None })
    }

    /// Changes what the target declares, such as its faults.
    pub fn with_profile(self, change: impl FnOnce(Profile) -> Profile) -> Self {
        Self { profile: change(self.profile), ..self }
    }

    pub(super) fn in_project(program: Program, project: PathBuf) -> Self {
        Self::new(Launch::Start { program, project: Some(project) })
    }

    pub(super) fn attached(url: &str, secret: Option<String>) -> Self {
        Self::new(Launch::Attach { url: url.trim_end_matches('/').to_owned(), secret })
    }

    fn new(launch: Launch) -> Self {
        use Capability as C;
        let mut profile = Profile::new().api(Api::OpenAiChat).tools(PORTABLE_TOOLS.map(|(name, _)| name));
        profile = profile.can([C::Veil, C::Stream, C::Resume, C::Reset, C::Memory, C::TurnLimit]);
        profile = profile.can([C::ToolEvents, C::Denials, C::ExactEvents, C::ExactHistory, C::Usage, C::Cost]);
        profile.names = Arc::new(names::assumed());
        match launch {
            Launch::Start { .. } => profile = profile.can([C::Control, C::Instructions, C::AllowList, C::DenyList]),
            Launch::Attach { .. } => drop(profile.capabilities.remove(&C::Workspace)),
        }
        Self { launch, profile }
    }
}

impl Target for Veil {
    fn profile(&self) -> Profile {
        self.profile.clone()
    }

    async fn version(&self, site: &Site) -> Outcome<Option<String>> {
        match &self.launch {
            Launch::Start { program, .. } => program.version(site).await,
            Launch::Attach { .. } => {
                self.start(site).await?;
                Client::of(site)?.confirm_attached().await.map(|()| None)
            }
        }
    }

    async fn start(&self, site: &Site) -> Outcome {
        Server::set_up(site, &self.launch).await
    }

    async fn run(&self, site: &Site, job: &Job) -> Outcome<Trace> {
        let client = Client::of(site)?;
        let agent = job.agent.as_deref().ok_or_else(|| {
            Failure::error("this step names no agent, and the target has no default")
                .with("hint", "name one in the step, or set `agent` on the target in veil-spec.toml")
        })?;
        let originals = client.apply_settings(agent, job).await?;
        let trace = match job.kind {
            JobKind::Chat => client.chat(agent, job).await,
            JobKind::Task => client.task(agent, job).await,
        }?;
        if !job.in_background {
            client.restore(agent, originals).await?;
        }
        Ok(trace)
    }

    async fn reset(&self, site: &Site, session_id: &str) -> Outcome {
        Client::of(site)?.ask(Request::post(format!("/sessions/{}/reset", client::segment(session_id)))).await.map(drop)
    }

    async fn stop(&self, site: &Site) {
        if let (Launch::Start { .. }, Ok(client)) = (&self.launch, Client::of(site)) {
            // Whatever is left is killed with the spec's other processes.
            let _ = client.end_server().await;
        }
    }

    fn route(&self, request: &ModelRequest) -> Route {
        match request.model().rsplit('/').next() {
            None | Some("" | DEFAULT_MODEL) => Route::Main,
            Some(agent) => Route::Agent(agent.to_owned()),
        }
    }
}

pub(crate) use self::files::{configure_agent, memory_path};
