//! The tap: a loopback server that stands where the model's API would, and sees every request.

mod aside;
mod body;
mod claims;
mod deliver;
mod incoming;
mod intake;
mod live;
mod notes;
mod scripted;
mod serve;
mod summary;
mod text_results;
mod tokens;
mod transcript;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use self::claims::Claims;
pub(crate) use self::claims::{Claim, Script, Unused, Whose};
pub(crate) use self::scripted::Played;
pub(crate) use self::transcript::transcript;
use crate::api::past::Past;
use crate::base::failure::{Failure, Outcome};
use crate::base::shared::{Backoff, Shared, Signal};
use crate::data::budget::Meter;
use crate::data::config::Endpoint;
use crate::data::model::{Exchange, SideExchange, Store, ToolMap};
use crate::os::loopback::{self, Listener};
use crate::target::{ConfiguredTarget, ModelAccess};
use crate::witness::recording::Player;

/// The name by which a step or a target turns off the provider's rules.
pub(crate) const VALID_REQUEST: &str = "valid-request";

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
    /// The target's spellings of tools.
    pub(crate) tool_map: ToolMap,
    pub(crate) max_requests: usize,
    pub(crate) meter: Meter,
    /// Once the run's budget is gone, nothing more is sent to a live model.
    pub(crate) run_meter: Meter,
}

/// One spec's tap. It stops serving when dropped.
pub(crate) struct TapServer {
    core: Arc<Core>,
    pub(crate) access: ModelAccess,
    _listener: Listener,
}

struct Core {
    settings: TapSettings,
    state: Shared<State>,
    /// The names that the target has added to the list of models.
    listed: Shared<Vec<String>>,
    /// Raised with the first problem.
    halted: Signal,
    closed: Signal,
}

#[derive(Default)]
struct State {
    store: Store,
    toolsets: body::Toolsets,
    past: Past,
    tool_map: ToolMap,
    claims: Claims,
    exchanges: Vec<Exchange>,
    side_exchanges: Vec<SideExchange>,
    /// By the position of the request.
    played: HashMap<usize, Arc<Played>>,
    /// Why the spec cannot go on.
    problem: Option<Failure>,
    /// The first request that broke a rule of its API.
    violation: Option<Failure>,
    /// What the provider refused or failed at, and has not answered since.
    outages: Vec<(Retry, Failure)>,
    /// The instruction and the agent of each sub-agent that the model asked for.
    spawned: Vec<(String, String)>,
    /// The ids of the calls that a script made as a structured reply.
    structured: Vec<String>,
}

/// The requests whose answer shows that the agent got past an outage.
#[derive(Clone, Debug, PartialEq)]
enum Retry {
    InConversation(u64),
    /// After an overflow, an agent may go on in what looks like another conversation.
    Anywhere,
    OnRoute(String),
}

impl TapServer {
    pub(crate) fn start(settings: TapSettings) -> Outcome<Self> {
        let name = settings.backend.model_name().map(str::to_owned);
        let state = Shared::new(State { tool_map: settings.tool_map.clone(), ..State::default() });
        let listed = Shared::<Vec<String>>::default();
        let core = Arc::new(Core {
            settings,
            state,
            listed: listed.clone(),
            halted: Signal::default(),
            closed: Signal::default(),
        });
        let (origin, listener) = loopback::serve(serve::router(core.clone()))?;
        Ok(Self { core, access: ModelAccess::new(&origin, name, listed), _listener: listener })
    }

    /// Says that an agent is about to ask, and gives the number by which its requests are known.
    pub(crate) fn claim(&self, claim: Claim) -> usize {
        self.core.state.lock().claims.add(claim)
    }

    /// Adds turns to the end of a claim's script.
    pub(crate) fn extend(&self, claim: usize, more: Script) {
        self.core.state.lock().claims.extend(claim, more);
    }

    /// The step has ended: no later request belongs to it. Gives the turns that it left unused.
    pub(crate) fn release(&self, claim: usize) -> Option<Unused> {
        self.core.state.lock().claims.release(claim)
    }

    /// Releases a claim whose script is used up, and leaves any other open for work in the background.
    pub(crate) fn release_if_used(&self, claim: usize) -> bool {
        self.core.state.lock().claims.release_if_used(claim)
    }

    /// The first script, of those still open, with a turn that had to be used and was not.
    pub(crate) fn unused(&self) -> Option<Unused> {
        self.core.state.lock().claims.unused()
    }

    /// The agents whose scripts nobody has asked for a single turn.
    pub(crate) fn never_asked(&self) -> Vec<String> {
        self.core.state.lock().claims.never_asked()
    }

    pub(crate) fn request_count(&self) -> usize {
        self.core.state.lock().exchanges.len()
    }

    pub(crate) fn exchanges_from(&self, first: usize) -> Vec<Exchange> {
        self.core.state.lock().exchanges.get(first..).unwrap_or_default().to_vec()
    }

    /// The turn that answered the request at this position.
    pub(crate) fn played(&self, position: usize) -> Option<Arc<Played>> {
        self.core.state.lock().played.get(&position).cloned()
    }

    pub(crate) fn side_request_count(&self) -> usize {
        self.core.state.lock().side_exchanges.len()
    }

    pub(crate) fn side_exchanges(&self) -> Vec<SideExchange> {
        self.side_exchanges_from(0)
    }

    pub(crate) fn side_exchanges_from(&self, first: usize) -> Vec<SideExchange> {
        self.core.state.lock().side_exchanges.get(first..).unwrap_or_default().to_vec()
    }

    /// The target's spellings, with those learned from the tools that it offered.
    pub(crate) fn tool_map(&self) -> ToolMap {
        self.core.state.lock().tool_map.clone()
    }

    /// The ids of the calls that are a script's structured replies, and so need no result.
    pub(crate) fn structured_calls(&self) -> Vec<String> {
        self.core.state.lock().structured.clone()
    }

    /// What the tap saw go wrong: a request with no turn, a divergence, a limit or an outage.
    pub(crate) fn problem(&self) -> Option<Failure> {
        let state = self.core.state.lock();
        state.problem.clone().or_else(|| state.outages.first().map(|(_, outage)| outage.clone()))
    }

    /// The first request that a provider would have refused.
    pub(crate) fn violation(&self) -> Option<Failure> {
        self.core.state.lock().violation.clone()
    }

    /// Completes when the tap has a problem that no retry can mend.
    pub(crate) async fn halted(&self) {
        self.core.halted.raised().await;
    }

    /// Whether a live model still owes an answer.
    pub(crate) fn awaits_provider(&self) -> bool {
        self.awaits_provider_for(|_| true)
    }

    /// An agent that has ended may have left a live reply unread, which the tap learns a moment later.
    pub(crate) async fn settled(&self, claim: usize) {
        let began = Instant::now();
        let mut backoff = Backoff::new();
        while self.awaits_provider_for(|exchange| exchange.owner == Some(claim))
            && began.elapsed() < Duration::from_secs(1)
        {
            backoff.pause().await;
        }
    }

    fn awaits_provider_for(&self, is_meant: impl Fn(&Exchange) -> bool) -> bool {
        let is_open =
            |exchange: &Exchange| exchange.reply.is_none() && exchange.breakage.is_none() && is_meant(exchange);
        matches!(self.core.settings.backend, Backend::Live(_)) && self.core.state.lock().exchanges.iter().any(is_open)
    }

    /// Ends the requests that are still held or streaming.
    pub(crate) fn close(&self) {
        self.core.closed.raise();
    }
}

impl Backend {
    /// `None` under a script, where any name will do.
    fn model_name(&self) -> Option<&str> {
        match self {
            Self::Scripted => None,
            Self::Live(endpoint) => Some(&endpoint.name),
            Self::Replay(player) => Some(player.model()),
        }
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
