//! The tap: a loopback server that stands where the model's API would, and sees every request.

mod claims;
mod deliver;
mod intake;
mod live;
mod scripted;
mod serve;
mod transcript;

use std::sync::Arc;

use self::claims::Claims;
pub(crate) use self::claims::{Claim, Script, Unused};
pub(crate) use self::transcript::transcript;
use crate::base::failure::{Failure, Outcome};
use crate::base::redact::Redactor;
use crate::base::shared::{Shared, Signal};
use crate::data::budget::Meter;
use crate::data::config::Endpoint;
use crate::data::model::{Exchange, Store, ToolMap};
use crate::os::loopback::{self, Listener};
use crate::target::{ConfiguredTarget, ModelAccess};
use crate::witness::recording::Player;

/// Where the tap's answers come from.
#[derive(Clone)]
pub(crate) enum Backend {
    Scripted,
    Live(Arc<Endpoint>),
    Replay(Arc<Player>),
}

pub(crate) struct TapSettings {
    pub(crate) backend: Backend,
    pub(crate) target: Arc<ConfiguredTarget>,
    pub(crate) max_requests: usize,
    pub(crate) meter: Meter,
    /// Once the run's budget is gone, nothing more is sent to a live model.
    pub(crate) run_meter: Meter,
    pub(crate) redactor: Redactor,
}

/// One spec's tap. It stops serving when dropped.
pub(crate) struct Tap {
    core: Arc<Core>,
    pub(crate) access: ModelAccess,
    _listener: Listener,
}

struct Core {
    settings: TapSettings,
    state: Shared<State>,
    listed: Shared<Vec<String>>,
    /// Raised with the first problem.
    halted: Signal,
    closed: Signal,
}

#[derive(Default)]
struct State {
    store: Store,
    tool_map: ToolMap,
    claims: Claims,
    exchanges: Vec<Exchange>,
    /// Why the spec cannot go on.
    problem: Option<Failure>,
    /// By conversation: the provider failed, and has not answered since.
    outages: Vec<(u64, Failure)>,
    /// The instruction and the agent of each sub-agent that the model asked for.
    spawned: Vec<(String, String)>,
    /// Replies by their id, for a Responses request that continues one.
    continuable: Vec<(String, usize)>,
}

impl Tap {
    pub(crate) fn start(settings: TapSettings) -> Outcome<Self> {
        let name = match &settings.backend {
            Backend::Scripted => None,
            Backend::Live(endpoint) => Some(endpoint.name.clone()),
            Backend::Replay(player) => Some(player.model().to_owned()),
        };
        let state = Shared::new(State { tool_map: settings.target.profile.tool_map.clone(), ..State::default() });
        let listed = Shared::new(vec!["default".to_owned()]);
        let core = Arc::new(Core {
            settings,
            state,
            listed: listed.clone(),
            halted: Signal::default(),
            closed: Signal::default(),
        });
        let (url, server) = loopback::serve(serve::router(core.clone()))?;
        let access = ModelAccess {
            openai_url: format!("{url}/v1"),
            anthropic_url: url,
            api_key: "veil-spec-dummy-key".to_owned(),
            name,
            listed,
        };
        Ok(Self { core, access, _listener: server })
    }

    /// Says that an agent is about to ask, and gives the number by which its requests are known.
    pub(crate) fn claim(&self, claim: Claim) -> usize {
        self.core.state.lock().claims.add(claim)
    }

    /// The step has ended: no later request belongs to it. Gives the turns that it left unused.
    pub(crate) fn release(&self, claim: usize) -> Option<Unused> {
        self.core.state.lock().claims.release(claim)
    }

    /// The first script, of those still open, with a turn that had to be used and was not.
    pub(crate) fn unused(&self) -> Option<Unused> {
        self.core.state.lock().claims.unused()
    }

    pub(crate) fn request_count(&self) -> usize {
        self.core.state.lock().exchanges.len()
    }

    pub(crate) fn exchanges_from(&self, first: usize) -> Vec<Exchange> {
        self.core.state.lock().exchanges.get(first..).unwrap_or_default().to_vec()
    }

    /// The target's spellings, with those learned from the tools that it offered.
    pub(crate) fn tool_map(&self) -> ToolMap {
        self.core.state.lock().tool_map.clone()
    }

    /// What the tap saw go wrong: a request with no turn, a divergence, a limit or an outage.
    pub(crate) fn problem(&self) -> Option<Failure> {
        let state = self.core.state.lock();
        state.problem.clone().or_else(|| state.outages.first().map(|(_, outage)| outage.clone()))
    }

    /// Completes when the tap has a problem that no retry can mend.
    pub(crate) async fn halted(&self) {
        self.core.halted.raised().await;
    }

    /// Whether a live model still owes an answer.
    pub(crate) fn awaits_provider(&self) -> bool {
        let is_open = |exchange: &Exchange| exchange.reply.is_none() && exchange.breakage.is_none();
        matches!(self.core.settings.backend, Backend::Live(_)) && self.core.state.lock().exchanges.iter().any(is_open)
    }

    /// Ends the requests that are still held or streaming.
    pub(crate) fn close(&self) {
        self.core.closed.raise();
    }
}

impl Core {
    /// Records why the spec cannot go on, and gives the words to answer the agent with.
    fn halt(&self, problem: Failure) -> String {
        let message = format!("veil-spec: {}", problem.message);
        if !self.closed.is_raised() {
            self.state.lock().problem.get_or_insert(problem);
            self.halted.raise();
        }
        message
    }
}
