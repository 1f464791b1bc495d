//! The Veil runtime as a target. Whatever is particular to it is in this folder.

mod chat;
pub(super) mod claude_cli;
pub(crate) mod doctor;
mod files;
mod names;
mod routes;
pub(crate) mod steps;
mod task;

use std::path::PathBuf;
use std::sync::Arc;

use reqwest::Method;
use serde_json::json;

pub use self::task::TaskInfo;
use crate::base::failure::{Failure, Outcome};
use crate::base::text;
use crate::data::model::{Api, ModelRequest, PORTABLE_TOOLS};
use crate::data::trace::Trace;
use crate::os::http::segment;
use crate::target::Program;
use crate::target::service::{Client, HttpRequest, Service};
use crate::target::{Capability, Job, JobKind, Profile, Route, Site, Target};

/// The model of an agent that has none of its own. Every other agent's model is its own name.
const DEFAULT_MODEL: &str = "default";

const SECRET_HEADER: &str = "X-Veil-Secret";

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

    /// Makes Claude Code the runtime's provider, with the tap behind it. That is the `claude` on `PATH`.
    ///
    /// ```
    /// use veil_spec::{App, Veil};
    ///
    /// fn setup(app: App) -> App {
    ///     app.target("on-claude", Veil::command(["veil"]).on_claude_cli())
    /// }
    /// ```
    pub fn on_claude_cli(self) -> Self {
        self.with_profile(claude_cli::profile)
    }

    pub(super) fn in_project(program: Program, project: PathBuf) -> Self {
        Self::new(Launch::Start { program, project: Some(project) })
    }

    pub(super) fn attached(url: &str, secret: Option<String>) -> Self {
        Self::new(Launch::Attach { url: url.trim_end_matches('/').to_owned(), secret })
    }

    fn new(launch: Launch) -> Self {
        use Capability as C;
        let mut profile = Profile::new()
            .api(Api::OpenAiChat)
            .tools(PORTABLE_TOOLS.map(|(name, _)| name))
            .memory_file(".veil/memory/agents/{agent}/MEMORY.md")
            .state_folder(".veil")
            .can([C::Veil, C::OwnLoop, C::HttpService, C::Stream, C::Resume, C::Reset, C::TurnLimit, C::StatusEvents])
            .can([C::ToolEvents, C::Denials, C::ExactEvents, C::ExactHistory, C::Usage, C::Cost]);
        profile.names = Arc::new(names::assumed());
        profile.shared_memory_file = Some(".veil/memory/MEMORY.md".to_owned());
        profile.history_routes = vec!["/messages", "/events"];
        profile.command_name = Some("veil");
        let profile = match launch {
            Launch::Start { .. } => profile.can([C::Control, C::Instructions, C::AllowList, C::DenyList]),
            Launch::Attach { .. } => profile.cannot([C::Workspace]),
        };
        Self { launch, profile }
    }
}

impl Target for Veil {
    fn profile(&self) -> Profile {
        self.profile.clone()
    }

    async fn version(&self, site: &Site) -> Outcome<Option<String>> {
        match &self.launch {
            Launch::Start { program, .. } => {
                claude_cli::ensure_installed(site)?;
                program.version(site).await
            }
            Launch::Attach { .. } => {
                self.start(site).await?;
                Client::of(site)?.confirm_attached().await.map(|()| None)
            }
        }
    }

    async fn start(&self, site: &Site) -> Outcome {
        let service = match &self.launch {
            Launch::Attach { url, secret: None } => Service::attached(url),
            Launch::Attach { url, secret: Some(secret) } => Service::attached(url).secret(SECRET_HEADER, secret),
            Launch::Start { program, project } => {
                let port = site.reserve_port()?;
                let secret = text::random(32);
                files::write_settings(site, port, &secret, project.as_deref())?;
                let fault = site.fault().into_iter().flat_map(|fault| ["--fault", fault]);
                Service::managed(program.clone().with(fault), port)
                    .start_with(["start"])
                    .stop_with(["stop"])
                    .secret(SECRET_HEADER, secret)
                    .pid_file(".veil/runtime.pid")
            }
        };
        service.open(site).await
    }

    async fn run(&self, site: &Site, job: &Job) -> Outcome<Trace> {
        let client = Client::of(site)?;
        let agent = job.agent.as_deref().ok_or_else(|| {
            Failure::error("this step names no agent, and the target has no default")
                .with("hint", "name one in the step, or set `agent` on the target in veil-spec.toml")
        })?;
        let originals = files::apply_settings(&client, agent, job).await?;
        let trace = match job.kind {
            JobKind::Chat => chat::chat(&client, agent, job).await,
            JobKind::Task => task::task(&client, agent, job).await,
        }?;
        match trace.task_id.clone().filter(|_| job.in_background) {
            Some(id) => drop(site.state::<files::Borrowed>().0.lock().insert(id, (agent.to_owned(), originals))),
            None => files::restore(&client, agent, originals).await?,
        }
        Ok(trace)
    }

    async fn reset(&self, site: &Site, session_id: &str) -> Outcome {
        Client::of(site)?.ask(HttpRequest::post(format!("/sessions/{}/reset", segment(session_id)))).await.map(drop)
    }

    async fn read_memory(&self, site: &Site, agent: Option<&str>) -> Outcome<Option<String>> {
        Client::of(site)?.ask(HttpRequest::get(memory_route(agent))).await?.field("@memory_content").map(Some)
    }

    async fn write_memory(&self, site: &Site, agent: Option<&str>, content: &str) -> Outcome {
        let request = HttpRequest::new(Method::PUT, memory_route(agent)).json(json!({ "@memory_content": content }));
        Client::of(site)?.ask(request).await.map(drop)
    }

    fn route(&self, request: &ModelRequest) -> Route {
        match request.model().rsplit('/').next() {
            None | Some("" | DEFAULT_MODEL) => Route::Main,
            Some(agent) => Route::Agent(agent.to_owned()),
        }
    }
}

fn memory_route(agent: Option<&str>) -> String {
    format!("{}/memory/@memory_file", agent.map(|agent| format!("/agents/{}", segment(agent))).unwrap_or_default())
}
