//! Everything that one attempt at a spec has: its site, its tap, its judge and its ledger.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures::FutureExt;
use regex::Regex;
use tokio::runtime::Handle;
use tokio::sync::OnceCell;

use crate::base::failure::{Failure, Outcome, panic_message};
use crate::base::place::Place;
use crate::base::redact::Redactor;
use crate::base::shared::{Background, Shared};
use crate::data::budget::{Budget, Meter};
use crate::data::config::{Endpoint, Mode};
use crate::data::model::ToolMap;
use crate::engine::ledger::Ledger;
use crate::engine::shelf::Shelf;
use crate::engine::stubs::Stubs;
use crate::os::loopback::Listener;
use crate::target::Capability;
use crate::target::service::Client;
use crate::target::{ConfiguredTarget, Conversations, Site, SiteParts};
use crate::witness::judge::{self, Judge};
use crate::witness::recording::{Ignored, Player, Recording, Volatile};
use crate::witness::tap::Script;
use crate::witness::tap::{Backend, TapServer, TapSettings};

/// What all the specs of a run share.
#[derive(Clone)]
pub(crate) struct RunSetup {
    pub(crate) mode: Mode,
    pub(crate) model: Option<Arc<Endpoint>>,
    pub(crate) judge: Option<Arc<Endpoint>>,
    /// Recorded verdicts are left out too.
    pub(crate) without_judge: bool,
    /// It is part of an ordinary test, so there is no report, and a failure must tell everything.
    pub(crate) is_in_a_test: bool,
    pub(crate) redactor: Redactor,
    pub(crate) meter: Meter,
    pub(crate) max_requests: usize,
    /// How long an agent may take over a prompt that is no spec's.
    pub(crate) probe_timeout: Duration,
    pub(crate) volatile: Vec<Regex>,
    pub(crate) replay_ignores: Ignored,
    pub(crate) hidden_variables: Arc<[String]>,
    /// Runs the taps, the clients and the children.
    pub(crate) runtime: Handle,
}

impl RunSetup {
    /// Whether the agent's model is the tap.
    pub(crate) fn taps(&self, target: &ConfiguredTarget) -> bool {
        target.is_tapped(self.mode, self.model.is_some())
    }

    pub(crate) fn plays_scripts(&self, target: &ConfiguredTarget) -> bool {
        self.mode == Mode::Scripted && self.taps(target)
    }
}

pub(crate) struct Context {
    pub(crate) setup: Arc<RunSetup>,
    pub(crate) site: Site,
    pub(crate) ledger: Shared<Ledger>,
    pub(crate) judge: Judge,
    pub(crate) meter: Meter,
    pub(crate) volatile: Volatile,
    pub(crate) shelf: OnceLock<Shelf>,
    pub(crate) player: Option<Arc<Player>>,
    /// The tap's claim of each task that a step left unfinished.
    pub(crate) open_tasks: Shared<HashMap<String, usize>>,
    /// What steps put in each agent's memory, or with no name in the shared one.
    pub(crate) seeded: Shared<BTreeMap<Option<String>, String>>,
    /// Servers that steps started, which last until the spec ends.
    pub(crate) servers: Shared<Vec<Listener>>,
    /// Set when one of those servers had more requests than it can list.
    pub(crate) overflow: Shared<Option<Failure>>,
    pub(crate) warnings: Shared<Vec<String>>,
    tap: Shared<Option<Arc<TapServer>>>,
    started: OnceCell<Outcome>,
    is_starting: AtomicBool,
}

thread_local! {
    static CURRENT: RefCell<Option<Arc<Context>>> = const { RefCell::new(None) };
}

impl Context {
    /// `recording` is the one to replay, with its path.
    pub(crate) fn new(
        setup: Arc<RunSetup>,
        target: Arc<ConfiguredTarget>,
        budget: Budget,
        recording: Option<(std::path::PathBuf, Recording)>,
    ) -> Arc<Self> {
        let redactor = setup.redactor.fork();
        let own_patterns = target.profile.volatile.iter().filter(|_| matches!(setup.mode, Mode::Record | Mode::Replay));
        let patterns =
            own_patterns.filter_map(|pattern| Regex::new(pattern).ok()).chain(setup.volatile.iter().cloned());
        let volatile = Volatile::new(patterns.collect(), redactor.clone());
        let player = recording.map(|(path, recording)| {
            Arc::new(Player::new(path, recording, volatile.clone(), setup.replay_ignores.clone()))
        });
        let meter = setup.meter.child(budget);
        let source = match (&player, &setup.judge) {
            _ if setup.without_judge => judge::Source::Absent,
            (Some(player), _) => judge::Source::Replay(player.clone()),
            (None, Some(endpoint)) => judge::Source::Live(endpoint.clone()),
            (None, None) => judge::Source::Absent,
        };
        let judge = Judge {
            source,
            meter: meter.clone(),
            run_meter: setup.meter.clone(),
            redactor: redactor.clone(),
            ..Judge::default()
        };
        let isolated = setup.taps(&target);
        let site =
            Site::new(SiteParts { target, redactor, isolated, hidden_variables: setup.hidden_variables.clone() });
        Arc::new(Self {
            setup,
            site,
            ledger: Shared::default(),
            judge,
            meter,
            volatile,
            shelf: OnceLock::new(),
            player,
            open_tasks: Shared::default(),
            seeded: Shared::default(),
            servers: Shared::default(),
            overflow: Shared::default(),
            warnings: Shared::default(),
            tap: Shared::default(),
            started: OnceCell::new(),
            is_starting: AtomicBool::new(false),
        })
    }

    /// The spec that this thread runs. A thread's context, unlike a task's, survives `tokio::spawn`.
    pub(crate) fn current() -> Option<Arc<Self>> {
        CURRENT.try_with(|current| current.try_borrow().ok()?.clone()).ok().flatten()
    }

    pub(crate) fn make_current(self: Arc<Self>) {
        CURRENT.set(Some(self));
    }

    pub(crate) fn target(&self) -> &Arc<ConfiguredTarget> {
        &self.site.parts.target
    }

    /// Says that part of the spec was not honoured. Every report shows it, and `--strict` makes it an error.
    pub(crate) fn warn(&self, text: impl Into<String>) {
        let text = text.into();
        let mut warnings = self.warnings.lock();
        if !warnings.contains(&text) {
            warnings.push(text);
        }
    }

    /// How long a step waits for something that should happen soon.
    pub(crate) fn patience(&self) -> Duration {
        Duration::from_secs(if self.setup.taps(self.target()) && !self.setup.mode.is_live() { 10 } else { 120 })
    }

    /// Runs work on the shared runtime. It ends when the returned future is dropped.
    pub(crate) async fn on_runtime<T: Send + 'static>(
        &self,
        work: impl Future<Output = Outcome<T>> + Send + 'static,
    ) -> Outcome<T> {
        let mut task = Background(self.setup.runtime.spawn(work));
        (&mut task.0).await.unwrap_or_else(|error| match error.try_into_panic() {
            Ok(panic) => Err(Failure::failed(format!("it panicked: {}", panic_message(&*panic)))),
            Err(error) => Err(error.into()),
        })
    }

    /// The tap, started when first needed; `None` in a run that has none.
    pub(crate) fn tap(&self) -> Outcome<Option<Arc<TapServer>>> {
        let mut slot = self.tap.lock();
        let run = &self.setup;
        if slot.is_none() && run.taps(self.target()) {
            let backend = match (&self.player, &run.model) {
                (Some(player), _) => Backend::Replay(player.clone()),
                (None, Some(endpoint)) if run.mode.is_live() => Backend::Live(endpoint.clone()),
                (None, _) => Backend::Scripted,
            };
            let target = self.target().clone();
            let mut tool_map = target.profile.tool_map.clone();
            if tool_map.aliases.values().any(|alias| alias.uses_workspace()) {
                tool_map.workspace = self.site.workspace()?.to_string_lossy().into_owned();
            }
            let settings = TapSettings {
                backend,
                target,
                tool_map,
                max_requests: run.max_requests,
                meter: self.meter.clone(),
                run_meter: run.meter.clone(),
            };
            // A spec's own thread may block, and the tap must go on answering.
            let _on_the_shared_runtime = run.runtime.enter();
            let tap = TapServer::start(settings)?;
            self.site.redactor().add(&tap.access.api_key);
            let _ = self.site.model.set(tap.access.clone());
            *slot = Some(Arc::new(tap));
        }
        Ok(slot.clone())
    }

    pub(crate) fn tap_if_started(&self) -> Option<Arc<TapServer>> {
        self.tap.lock().clone()
    }

    /// The target's spellings of tools, with any that the tap has learned.
    pub(crate) fn tool_map(&self) -> ToolMap {
        self.tap_if_started().map_or_else(|| self.site.profile().tool_map.clone(), |tap| tap.tool_map())
    }

    /// Starts the target, once.
    pub(crate) async fn start_target(&self) -> Outcome {
        let start = || async {
            self.is_starting.store(true, Ordering::Relaxed);
            if self.tap()?.is_some() && self.site.profile().has(Capability::Workspace) {
                let scratch = self.site.files()?.scratch().to_string_lossy().into_owned();
                // An agent may make a file name out of its folder's path.
                self.volatile.add("folder", &scratch);
                self.volatile.add("folder", &scratch.replace(|c: char| !c.is_ascii_alphanumeric(), "-"));
            }
            self.target().adapter.start(&self.site).await
        };
        self.started.get_or_init(start).await.clone()
    }

    /// The script if this run plays scripts. A spec that cannot do without its script is skipped.
    pub(crate) fn playable(&self, script: Script) -> Outcome<Option<Script>> {
        script.turns.iter().filter_map(|turn| turn.slip()).for_each(|slip| self.warn(format!("in a script, {slip}")));
        match script.turns.iter().any(|turn| turn.needs_script()) {
            _ if self.setup.plays_scripts(self.target()) => Ok(Some(script)),
            true => Err(Failure::skipped("it only makes sense with a script, which holds or breaks the model's reply")),
            false => Ok(None),
        }
    }

    /// The target's HTTP service, started when first needed.
    pub(crate) async fn service(&self) -> Outcome<Client<'_>> {
        self.site.require(Capability::HttpService)?;
        self.start_target().await?;
        Client::of(&self.site)
    }

    /// What is wrong at the spec's end, although no step saw it.
    pub(crate) fn loose_end(&self) -> Option<(Failure, Option<Place>)> {
        let tap = self.tap_if_started();
        for agent in tap.iter().flat_map(|tap| tap.never_asked()) {
            self.warn(format!("nobody asked for the script of {agent}"));
        }
        let at_spec = tap
            .as_ref()
            .and_then(|tap| tap.violation().or_else(|| tap.problem()))
            .or_else(|| self.overflow.lock().take())
            .or_else(|| Stubs::of(&self.site).problem())
            .or_else(|| Conversations::of(&self.site).problem())
            .or_else(|| Conversations::of(&self.site).unchecked())
            .or_else(|| self.site.confirm_all_delivered().err())
            .or_else(|| self.meter.verify().err())
            .or_else(|| self.player.as_ref()?.finish().err());
        at_spec
            .map(|failure| (failure, None))
            .or_else(|| tap?.unused().map(|unused| (unused.failure, Some(unused.place))))
    }

    pub(crate) fn is_stuck_starting(&self) -> bool {
        self.is_starting.load(Ordering::Relaxed) && !self.started.initialized()
    }

    /// Stops the target and everything else that the spec started. The workspace stays.
    pub(crate) async fn shut_down(self: &Arc<Self>) {
        self.tap_if_started().inspect(|tap| tap.close());
        Conversations::of(&self.site).end();
        if self.is_starting.load(Ordering::Relaxed) {
            let context = self.clone();
            let mut stop = Box::pin(async move {
                context.target().adapter.stop(&context.site).await;
                // Whatever this leaves is killed with the spec's other processes.
                Client::of(&context.site)?.end().await
            });
            // Most stops are over at once, and handing one to another thread would take longer than it does.
            let is_over = !self.target().adapter.may_block() && {
                let _on_the_shared_runtime = self.setup.runtime.enter();
                stop.as_mut().now_or_never().is_some()
            };
            if !is_over {
                let _ = tokio::time::timeout(Duration::from_secs(5), self.on_runtime(stop)).await;
            }
        }
        self.site.family.end().await;
        self.servers.lock().clear();
    }

    /// Frees all that is left, even if a stuck spec still holds this context.
    pub(crate) fn release(&self) {
        self.tap.lock().take();
        self.site.release();
    }
}
