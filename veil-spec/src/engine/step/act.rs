//! Doing what a step says, and gathering what it saw.

use std::sync::Arc;

use serde_json::json;

use super::{Action, Memory, ServerAction, StepData, run};
use crate::agents::veil::{self, Client};
use crate::base::failure::{Failure, Outcome};
use crate::base::shared::Backoff;
use crate::base::text::count;
use crate::engine::context::Context;
use crate::target::Capability;
use crate::witness::check::Evidence;
use crate::witness::tap::{Claim, Script, Unused};

#[derive(Default)]
pub(super) struct Acted {
    pub(super) evidence: Evidence,
    pub(super) unused: Option<Unused>,
}

/// A step that is repeated gives its scripts to the tap only the first time.
pub(super) async fn act(context: Arc<Context>, step: Arc<StepData>, is_first: bool) -> Outcome<Acted> {
    let (context, site) = (&*context, &context.site);
    for (agent, script) in step.other_scripts.iter().filter(|_| is_first) {
        let script = playable(context, script.clone())?;
        if let Some(tap) = context.tap()? {
            tap.claim(Claim { agent: agent.clone(), script, ..Claim::default() });
        }
    }
    if let Action::SeedMemory { of, content } | Action::PutMemory { of, content } = &step.action {
        context.seeded.lock().insert(owner(context, of).map(str::to_owned), content.clone());
    }
    let mut evidence = Evidence::default();
    match &step.action {
        Action::Prompt(run) => return run::run(context, run, &step.place).await,
        Action::FollowTask(id) => return run::follow(context, &server(context).await?, id).await,
        Action::ResetSession(id) => {
            site.require(Capability::Reset)?;
            context.start_target().await?;
            context.target().adapter.reset(site, id).await?;
        }
        Action::Http(request) => evidence.response = Some(server(context).await?.send(request).await?),
        Action::Cli { arguments, input } => {
            evidence.output = Some(server(context).await?.cli(arguments, input).await?.whole()?)
        }
        Action::Tasks { agent, parent } => {
            let mut tasks = server(context).await?.tasks().await?;
            tasks.retain(|task| {
                agent.as_ref().is_none_or(|agent| task.agent == *agent) && (parent.is_none() || task.parent == *parent)
            });
            evidence.tasks = Some(tasks);
        }
        Action::Server(action) => evidence.value = Some(control(&server(context).await?, *action).await?),
        Action::WriteFile { path, content } => site.files()?.write(path, content)?,
        Action::ReadFile(path) => evidence.value = Some(site.files()?.read(path)?.into()),
        Action::ConfigureAgent { agent, changes } => {
            site.require(Capability::Veil)?;
            context.tap()?;
            veil::configure_agent(site, agent, changes)?;
        }
        Action::SeedMemory { of, content } if context.site.profile().has(Capability::Workspace) => {
            site.files()?.write(&memory_file(context, of)?, format!("{}\n", content.trim_end_matches('\n')))?;
        }
        Action::SeedMemory { of, content } | Action::PutMemory { of, content } => {
            server(context).await?.put_memory(owner(context, of), content).await?
        }
        Action::ReadMemory(of) if context.site.profile().has(Capability::Veil) => {
            evidence.value = Some(server(context).await?.memory(owner(context, of)).await?.into());
        }
        Action::ReadMemory(of) => evidence.value = Some(site.files()?.read(&memory_file(context, of)?)?.into()),
        Action::ModelRequests(agent) => {
            evidence.exchanges = context.tap()?.map(|tap| tap.exchanges_from(0));
            evidence
                .exchanges
                .iter_mut()
                .for_each(|all| all.retain(|exchange| agent.as_ref().is_none_or(|agent| exchange.agent == *agent)));
        }
        Action::HeldAt { gate, count: wanted } => {
            let began = std::time::Instant::now();
            let mut backoff = Backoff::new();
            while gate.holding() < *wanted {
                if began.elapsed() > context.patience()
                    || context.tap_if_started().is_some_and(|tap| tap.problem().is_some())
                {
                    return Err(Failure::received(format!(
                        "{} held at once, after {:.0?}",
                        count(gate.holding(), "request"),
                        began.elapsed()
                    )));
                }
                backoff.pause().await;
            }
        }
        Action::ServePage(page) => context.servers.lock().push(page.serve(context.overflow.clone())?),
        Action::Value { value, .. } => evidence.value = Some(value.clone()),
    }
    evidence.workspace = site.files_if_made();
    Ok(Acted { evidence, unused: None })
}

/// The script if this run plays scripts. A spec that cannot do without its script is skipped.
pub(super) fn playable(context: &Context, script: Script) -> Outcome<Option<Script>> {
    match script.turns.iter().any(|turn| turn.needs_script()) {
        _ if context.setup.plays_scripts(context.target()) => Ok(Some(script)),
        true => Err(Failure::skipped("it only makes sense with a script, which holds or breaks the model's reply")),
        false => Ok(None),
    }
}

async fn server(context: &Context) -> Outcome<Client<'_>> {
    context.site.require(Capability::Veil)?;
    context.start_target().await?;
    Client::of(&context.site)
}

async fn control(client: &Client<'_>, action: ServerAction) -> Outcome<serde_json::Value> {
    if action == ServerAction::Restart {
        client.stop_server().await?;
    }
    if action != ServerAction::Look && !client.is_healthy().await {
        client.start_server().await?;
    }
    let (port, pid) = client.whereabouts();
    Ok(json!({ "up": client.is_healthy().await, "port": port, "pid": pid }))
}

/// Whose memory it is; `None` for the global one.
fn owner<'a>(context: &'a Context, of: &'a Memory) -> Option<&'a str> {
    match of {
        Memory::Global => None,
        Memory::Agent(agent) => Some(agent),
        Memory::DefaultAgent => context.site.profile().default_agent.as_deref(),
    }
}

fn memory_file(context: &Context, of: &Memory) -> Outcome<String> {
    let profile = context.site.profile();
    let owner = owner(context, of);
    context.site.require(if matches!(of, Memory::Global) { Capability::Veil } else { Capability::Memory })?;
    match &profile.memory_file {
        _ if profile.has(Capability::Veil) => Ok(veil::memory_path(owner)),
        Some(file) => Ok(file.replace("{agent}", owner.unwrap_or_default())),
        None => Err(Failure::error("the target declares `memory`, and no memory file")),
    }
}
