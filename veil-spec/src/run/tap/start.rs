//! Starting a tap that belongs to no spec.

use std::sync::{Arc, LazyLock};

use futures::future::{Ready, ready};
use tokio::runtime::{Builder, Runtime};

use super::Tap;
use crate::base::failure::{Failure, Outcome};
use crate::base::limits;
use crate::base::place::Place;
use crate::data::config::Mode;
use crate::data::script::{Asker, Turn};
use crate::data::trace::Trace;
use crate::engine::context::{Context, RunSetup};
use crate::target::{ConfiguredTarget, Job, Profile, Site, Target, erase};
use crate::witness::check::standing;
use crate::witness::tap::{Claim, Script, Whose};

/// The settings of a [`Tap`]. Awaiting them starts it.
#[must_use = "a tap does not start until it is awaited: add `.await?`"]
pub struct TapStart {
    claims: Vec<Claim>,
    profile: Profile,
    context_window: Option<u64>,
}

impl TapStart {
    #[track_caller]
    pub(super) fn new(turns: impl IntoIterator<Item = Turn>) -> Self {
        Self { claims: Vec::new(), profile: Profile::new(), context_window: None }.with(
            Whose::Anyone,
            String::new(),
            turns,
        )
    }

    /// What the model does for the agent that sends such requests. See [`Asker`].
    #[track_caller]
    pub fn script_when(self, asker: Asker, turns: impl IntoIterator<Item = Turn>) -> Self {
        let agent = asker.to_string();
        self.with(Whose::Described(asker), agent, turns)
    }

    /// Refuses any request of more tokens, as the agent's API would.
    pub fn context_window(self, tokens: u64) -> Self {
        Self { context_window: Some(tokens), ..self }
    }

    /// A call of this tool rightly gets no result, as a structured answer does.
    pub fn without_result(self, tool: impl Into<String>) -> Self {
        Self { profile: self.profile.without_result(tool), ..self }
    }

    /// Turns off `valid-request` or `tool-results`.
    pub fn without_check(self, name: impl Into<String>) -> Self {
        Self { profile: self.profile.without_check(name), ..self }
    }

    #[track_caller]
    fn with(mut self, whose: Whose, agent: String, turns: impl IntoIterator<Item = Turn>) -> Self {
        let script = Script { turns: turns.into_iter().collect(), place: Place::caller() };
        self.claims.push(Claim { agent, whose, script: Some(script), ..Claim::default() });
        self
    }

    fn start(self) -> Outcome<Tap> {
        self.profile.without_checks.iter().try_for_each(|name| standing::ensure_known(name)).map_err(Failure::error)?;
        let context = context_of(self.profile)?;
        let server = context.tap()?.ok_or_else(|| Failure::error("the tap did not start"))?;
        for claim in self.claims {
            let script = claim.script.clone().map(|script| context.playable(script)).transpose()?.flatten();
            server.claim(Claim { script, context_window: self.context_window, ..claim });
        }
        Ok(Tap { context, server, is_finished: false })
    }
}

impl IntoFuture for TapStart {
    type Output = Outcome<Tap>;
    type IntoFuture = Ready<Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        ready(self.start())
    }
}

fn context_of(profile: Profile) -> Outcome<Arc<Context>> {
    // The test's own runtime may have one thread, which a blocking client would hold.
    static RUNTIME: LazyLock<std::io::Result<Runtime>> =
        LazyLock::new(|| Builder::new_multi_thread().worker_threads(2).thread_stack_size(8 << 20).enable_all().build());
    let runtime =
        RUNTIME.as_ref().map_err(|error| Failure::error(format!("cannot start the tap's runtime: {error}")))?;
    let setup = RunSetup {
        probe_timeout: std::time::Duration::ZERO,
        mode: Mode::Scripted,
        model: None,
        judge: None,
        without_judge: true,
        is_in_a_test: true,
        redactor: Default::default(),
        meter: Default::default(),
        max_requests: limits::REQUESTS,
        volatile: Vec::new(),
        replay_ignores: Default::default(),
        hidden_variables: Arc::default(),
        runtime: runtime.handle().clone(),
    };
    let name = "this test".to_owned();
    let target = ConfiguredTarget {
        name,
        adapter: erase(TheTest),
        profile,
        version: None,
        shows_version: false,
        fault: None,
        slips: Vec::new(),
    };
    Ok(Context::new(Arc::new(setup), Arc::new(target), Default::default(), None))
}

/// The test runs its agent itself.
struct TheTest;

impl Target for TheTest {
    fn profile(&self) -> Profile {
        Profile::new()
    }

    async fn run(&self, _: &Site, _: &Job) -> Outcome<Trace> {
        Err(Failure::error("a tap by itself has no agent to prompt"))
    }
}
