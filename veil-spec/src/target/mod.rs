//! The [`Target`] trait: how a spec reaches an agent.

mod by_turns;
mod capability;
mod erased;
mod job;
mod model_access;
mod profile;
mod program;
pub(crate) mod service;
mod site;
mod steering;
mod supplied;
pub(crate) mod values;
mod variables;

pub use self::capability::Capability;
pub(crate) use self::erased::{AnyTarget, erase, erase_blocking};
pub(crate) use self::job::JobKind;
pub use self::job::{Job, Session};
pub use self::model_access::ModelAccess;
pub use self::profile::Profile;
pub use self::program::Program;
pub use self::site::Site;
pub(crate) use self::site::{SiteParts, bypasses_tap};
pub(crate) use self::steering::{Conversations, Progress};
pub use self::steering::{Steer, Steering};
pub use self::supplied::SuppliedTool;
use crate::base::failure::{Failure, Outcome};
use crate::data::config::Mode;
use crate::data::model::ModelRequest;
use crate::data::trace::Trace;

/// An agent that specs can run on.
///
/// Two methods are required. One value serves every spec, and all that belongs to a single spec is
/// in its [`Site`]. Register it with [`App::target`](crate::App::target).
///
/// ```
/// use veil_spec::{Job, Outcome, Profile, Site, Target, Trace};
///
/// struct Parrot;
///
/// impl Target for Parrot {
///     fn profile(&self) -> Profile {
///         Profile::new()
///     }
///
///     async fn run(&self, _site: &Site, job: &Job) -> Outcome<Trace> {
///         Ok(Trace::finished(&job.prompt))
///     }
/// }
/// ```
pub trait Target: Send + Sync + 'static {
    /// What the agent can do, and what its trace shows.
    fn profile(&self) -> Profile;

    /// Gives the agent one prompt, and reports what it did.
    ///
    /// An agent that goes wrong is [`Trace::failed`]. `Err` is for when it could not be asked.
    /// It may block its thread: the tap and the other specs go on.
    fn run(&self, site: &Site, job: &Job) -> impl Future<Output = Outcome<Trace>> + Send;

    /// Holds a live conversation: gives the agent the job's prompt, then does what [`Steering::next`] says and
    /// reports back, until that gives `None` or the agent is gone. At a kill it is dropped.
    ///
    /// By default each turn is one [`run`](Self::run), which is enough to send, interrupt, change settings between
    /// turns, kill and resume. Implement it for `queue`, `add-message`, `approvals`, `questions` or `tool-hooks`.
    fn converse(&self, site: &Site, job: &Job, steering: &mut Steering) -> impl Future<Output = Outcome> + Send {
        by_turns::converse(self, site, job, steering)
    }

    /// Called once, before any spec: fails if the agent is not installed, and gives its version.
    fn version(&self, site: &Site) -> impl Future<Output = Outcome<Option<String>>> + Send {
        let _ = site;
        async { Ok(None) }
    }

    /// Called once per spec, before the first step that needs the agent.
    fn start(&self, site: &Site) -> impl Future<Output = Outcome> + Send {
        let _ = site;
        async { Ok(()) }
    }

    /// Called when a spec ends, if [`start`](Self::start) was.
    fn stop(&self, site: &Site) -> impl Future<Output = ()> + Send {
        let _ = site;
        async {}
    }

    /// Empties a conversation, for a target with [`Capability::Reset`].
    fn reset(&self, site: &Site, session_id: &str) -> impl Future<Output = Outcome> + Send {
        let _ = (site, session_id);
        async { Err(Failure::error("the target declares `reset`, and does not implement it")) }
    }

    /// Reads an agent's memory, or with `None` the one that all agents share. By default that is the
    /// file which [`Profile::memory_file`] names.
    fn read_memory(&self, site: &Site, agent: Option<&str>) -> impl Future<Output = Outcome<Option<String>>> + Send {
        async move { site.files()?.read(&site.memory_file(agent)?) }
    }

    /// Replaces a memory through the running agent, for a target whose files are out of reach.
    fn write_memory(&self, site: &Site, agent: Option<&str>, content: &str) -> impl Future<Output = Outcome> + Send {
        let _ = (site, agent, content);
        async { Err(Failure::error("the target has no way to be given a memory but its files")) }
    }

    /// Says whose request this is, so that the tap answers it from the right script.
    fn route(&self, request: &ModelRequest) -> Route {
        let _ = request;
        Route::Main
    }
}

/// Whose request the tap has received.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Route {
    /// The agent that the step asked, unless the request begins with a sub-agent's instruction.
    Main,
    /// The agent of this name.
    Agent(String),
    /// A sub-agent whose name the request does not give.
    SubAgent,
    /// Beside the conversation, such as a request for a title. It uses up no turn.
    Aside,
}

/// A target as one run uses it: named, and with the configuration's settings in its profile.
#[derive(Clone)]
pub(crate) struct ConfiguredTarget {
    pub(crate) name: String,
    pub(crate) adapter: std::sync::Arc<dyn AnyTarget>,
    pub(crate) profile: Profile,
    pub(crate) version: Option<String>,
    /// Whether any output shows the version, since asking a program for it can take a second.
    pub(crate) shows_version: bool,
    /// The fault that it was asked to switch on.
    pub(crate) fault: Option<String>,
    /// What its configuration says, and will not happen.
    pub(crate) slips: Vec<String>,
}

impl ConfiguredTarget {
    /// Whether the agent's model is the tap. It is not for a server that somebody else started and
    /// pointed elsewhere, or in a live run with no model of ours.
    pub(crate) fn is_tapped(&self, mode: Mode, has_model: bool) -> bool {
        (self.profile.has(Capability::Workspace) || self.profile.turns.is_some()) && (mode != Mode::Live || has_model)
    }
}
