//! Doing what a step says, and gathering what it saw.

use std::sync::Arc;

use serde_json::json;

use super::watch::{self, Start};
use super::{Acted, Action, Memory, ServerAction, StepData, conversation, run, slips};
use crate::base::failure::{Failure, Outcome};
use crate::base::shared::Backoff;
use crate::base::text::count;
use crate::engine::context::Context;
use crate::target::service::Client;
use crate::target::{Capability, Conversations};
use crate::witness::check::Evidence;

pub(super) async fn act(context: Arc<Context>, step: Arc<StepData>, start: Start) -> Outcome<Acted> {
    step.needs.iter().try_for_each(|capability| context.site.require(*capability))?;
    let mut acted = perform(&context, &step, start).await?;
    // A conversation's wait looks further back than to its own start.
    if !matches!(step.action, Action::Converse(_)) {
        watch::gather(&context, &step, start, &mut acted.evidence);
    }
    slips::warn(&context, &step, &acted.evidence);
    Ok(acted)
}

async fn perform(context: &Arc<Context>, step: &StepData, start: Start) -> Outcome<Acted> {
    let site = &context.site;
    if let Action::SeedMemory { of, content } | Action::PutMemory { of, content } = &step.action {
        context.seeded.lock().insert(owner(context, of).map(str::to_owned), content.clone());
    }
    let mut evidence = Evidence::default();
    match &step.action {
        Action::Prompt(run) => return run::run(context, run, step).await,
        Action::Converse(made) => return conversation::perform(context, made, step, start).await,
        Action::OpenGate(gate) => gate.open(),
        Action::Own(own) => return own.perform(context).await,
        Action::ResetSession(id) => {
            site.require(Capability::Reset)?;
            context.start_target().await?;
            context.target().adapter.reset(site, id).await?;
        }
        Action::Http(request) => evidence.response = Some(context.service().await?.send(request).await?),
        Action::Cli { arguments, input } => {
            evidence.output = Some(context.service().await?.cli(arguments, input).await?.whole()?)
        }
        Action::Server(action) => evidence.value = Some(control(&context.service().await?, *action).await?),
        Action::WriteFile { path, content } => site.files()?.write(path, content)?,
        Action::ReadFile(path) => evidence.value = Some(site.files()?.read(path)?.into()),
        Action::SeedMemory { of, content } if site.profile().has(Capability::Workspace) => {
            let content = format!("{}\n", content.trim_end_matches('\n'));
            site.files()?.write(&site.memory_file(owner(context, of))?, content)?;
        }
        Action::SeedMemory { of, content } | Action::PutMemory { of, content } => {
            context.start_target().await?;
            context.target().adapter.write_memory(site, owner(context, of), content).await?;
        }
        Action::ReadMemory(of) => {
            context.start_target().await?;
            evidence.value = Some(context.target().adapter.read_memory(site, owner(context, of)).await?.into());
        }
        Action::ModelRequests(_) => drop(context.tap()?),
        Action::HeldAt { gate, count: wanted } => {
            let began = std::time::Instant::now();
            let mut backoff = Backoff::new();
            while gate.holding() < *wanted {
                if (began.elapsed() > context.patience() && !Conversations::of(site).is_any_working())
                    || Conversations::of(site).problem().is_some()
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

async fn control(client: &Client<'_>, action: ServerAction) -> Outcome<serde_json::Value> {
    if action == ServerAction::Restart {
        client.stop().await?;
    }
    if action != ServerAction::Look && !client.is_healthy().await {
        client.start().await?;
    }
    Ok(json!({ "up": client.is_healthy().await, "port": client.port(), "pid": client.pid() }))
}

/// Whose memory it is; `None` for the global one.
fn owner<'a>(context: &'a Context, of: &'a Memory) -> Option<&'a str> {
    match of {
        Memory::Global => None,
        Memory::Agent(agent) => Some(agent),
        Memory::DefaultAgent => context.site.profile().default_agent.as_deref(),
    }
}
