//! Giving an agent one scripted prompt, and keeping all that it does, right or wrong.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::base::failure::{Failure, Outcome};
use crate::base::place::Place;
use crate::data::model::{Api, Exchange, ModelRequest, Usage};
use crate::data::script::{Turn, say_with};
use crate::data::trace::{Ending, Trace};
use crate::engine::context::RunSetup;
use crate::engine::step;
use crate::run::runner::preflight;
use crate::target::{Capability, ConfiguredTarget, Job, Profile};
use crate::witness::tap::{Claim, Script};

pub(super) const PROMPT: &str = "Say hello.";
/// How each answer to it begins.
pub(super) const GREETING: &str = "Hello there";
/// Figures that an agent would not print by chance.
pub(super) const USAGE: Usage = Usage { input: 7919, output: 613, cached: 2083 };
/// An agent that takes no text for an answer would go on for ever.
const MOST_REQUESTS: u32 = 12;

pub(crate) struct Probe {
    /// `Err` when the agent could not be asked, or had to be stopped.
    pub(super) trace: Outcome<Trace>,
    /// Without those that are known to be beside the conversation.
    pub(super) exchanges: Vec<Exchange>,
    /// The files that were asked about, as they are afterwards.
    pub(super) files: BTreeMap<String, String>,
}

impl Probe {
    /// Answers each request with a greeting of its own. Fails if the agent fails before it asks its model.
    pub(crate) async fn hello(run: &RunSetup, target: &ConfiguredTarget) -> Outcome<Self> {
        let count = AtomicUsize::new(0);
        let greeting = say_with(move |_| format!("{GREETING}, visitor V{}x.", count.fetch_add(1, Ordering::Relaxed)));
        let probe = Self::of(run, target, vec![greeting.usage(USAGE).optional().repeating()], BTreeMap::new()).await?;
        // A bug that shows after the first request is for the specs to report.
        match &probe.trace {
            _ if !probe.exchanges.is_empty() => Ok(probe),
            Err(failure) => Err(failure.clone()),
            Ok(trace) if trace.ending == Ending::Finished => Ok(probe),
            Ok(trace) => Err(Failure::error(format!("the run ended as {}", trace.ending))
                .with("its error", trace.error.clone().unwrap_or_default())),
        }
    }

    /// `files` are written to the workspace first, but for the empty ones.
    pub(super) async fn of(
        run: &RunSetup,
        target: &ConfiguredTarget,
        turns: Vec<Turn>,
        mut files: BTreeMap<String, String>,
    ) -> Outcome<Self> {
        preflight::scripted(run, target, |context| async move {
            let site = &context.site;
            if !site.profile().has(Capability::Workspace) {
                files.clear();
            }
            for (path, content) in files.iter().filter(|(_, content)| !content.is_empty()) {
                site.files()?.write(path, content)?;
            }
            site.wait_for_turn().await;
            context.start_target().await?;
            let job = Job { prompt: PROMPT.to_owned(), agent: site.profile().default_agent.clone(), ..Job::default() };
            let Some(tap) = context.tap()? else {
                return Ok(Self {
                    trace: context.target().adapter.run(site, &job).await,
                    exchanges: Vec::new(),
                    files,
                });
            };
            tap.claim(Claim {
                agent: job.agent.clone().unwrap_or_default(),
                prompt: Some(job.prompt.clone()),
                script: Some(Script { turns, place: Place::default() }),
                max_requests: Some(MOST_REQUESTS),
                is_lenient: true,
                ..Claim::default()
            });
            let mut trace = tokio::select! {
                trace = context.target().adapter.run(site, &job) => trace,
                failure = step::halted(Some(&tap)) => Err(failure),
            };
            if let Some(problem) = tap.problem() {
                trace = Err(problem);
            }
            for (path, content) in &mut files {
                *content = site.files()?.read(path)?.unwrap_or_default();
            }
            let mut exchanges = tap.exchanges_from(0);
            exchanges.retain(|exchange| !exchange.aside);
            Ok(Self {
                trace: trace.map_err(|failure| Failure::error(site.redactor().text(&failure.to_string()))),
                exchanges,
                files,
            })
        })
        .await
    }

    /// Adds the API and the tools, where the profile does not know them.
    pub(crate) fn fill_in(&self, profile: &mut Profile) {
        profile.api = profile.api.or(self.api());
        profile.tools.get_or_insert_with(|| self.tools().into());
    }

    pub(crate) fn api(&self) -> Option<Api> {
        self.main().map(|main| main.request.api)
    }

    /// By their portable names. An agent that never calls a model has none.
    pub(crate) fn tools(&self) -> BTreeSet<String> {
        self.requests().flat_map(ModelRequest::tool_names).map(str::to_owned).collect()
    }

    pub(super) fn requests(&self) -> impl DoubleEndedIterator<Item = &ModelRequest> {
        self.exchanges.iter().map(|exchange| &exchange.request)
    }

    pub(super) fn reply(&self) -> &str {
        self.trace.as_ref().map_or("", |trace| &trace.reply)
    }

    /// The request that opens the conversation: the one with the most tools, or else whose answer is the reply.
    pub(super) fn main(&self) -> Option<&Exchange> {
        let answered = format!("{GREETING}, visitor");
        let rank = |exchange: &&Exchange| {
            let request = &exchange.request;
            let is_replied = exchange.reply.as_ref().is_some_and(|said| self.reply().contains(&said.text));
            let is_opening = request.messages().iter().all(|message| !message.text.contains(&answered));
            (request.has_user_text(PROMPT), is_opening, request.tools.len(), is_replied)
        };
        // Of equals, the first.
        self.exchanges.iter().rev().max_by_key(rank)
    }
}
