//! A live conversation: its agent runs beside the spec, whose steps steer it and wait for it.

mod agent;
mod decision;
mod stretch;

use std::sync::Arc;

use tokio::sync::{Mutex, mpsc, watch};

use self::stretch::Stretch;
use super::watch::{Start, claim_of};
use super::{Acted, Prompting, StepData, run};
use crate::base::failure::{Failure, Outcome};
use crate::base::text::quote_up_to;
use crate::engine::context::Context;
use crate::engine::supply::Supply;
use crate::target::{Capability, Conversations, Job, Progress, Steer, SuppliedTool};
use crate::witness::tap::{Claim, Script};

/// One conversation. Clones are the same one.
#[derive(Clone, Default)]
pub(crate) struct Live {
    progress: watch::Sender<Progress>,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    /// The settings as they are now.
    job: Job,
    /// What the opening step set for all of its requests.
    claim: Claim,
    /// Earlier ones stay, since a call may still be on its way to one.
    supplies: Vec<Supply>,
    supplied_names: Vec<String>,
    /// `None` after a kill or a close.
    steers: Option<mpsc::UnboundedSender<Steer>>,
    /// How many steers the agent was given since it was started.
    sent: usize,
    stretch: Option<Stretch>,
}

/// One step of a conversation.
#[derive(Clone)]
pub(crate) struct Move {
    pub(crate) conversation: Live,
    pub(crate) what: What,
    /// Turns for the model, after those that earlier steps gave it.
    pub(crate) script: Option<Script>,
}

#[derive(Clone)]
pub(crate) enum What {
    Open(Box<Prompting>),
    /// Arguments have their portable names here.
    Steer(Steer),
    SetModel(String),
    SetPermissionMode(String),
    SetTools(Vec<SuppliedTool>),
    Kill,
    Close,
    Wait,
}

impl What {
    pub(super) fn name(&self) -> String {
        let quoted = |verb: &str, text: &str| format!("{verb} {}", quote_up_to(text, 40));
        match self {
            Self::Open(_) => "start a conversation".to_owned(),
            Self::Steer(Steer::Send(text)) => quoted("send", text),
            Self::Steer(Steer::Add(text)) => quoted("add", text),
            Self::Steer(Steer::Interrupt) => "interrupt".to_owned(),
            Self::Steer(Steer::InterruptWith(text)) => quoted("interrupt with", text),
            Self::Steer(Steer::Approve(None)) => "approve".to_owned(),
            Self::Steer(Steer::Approve(Some(_))) => "approve with other arguments".to_owned(),
            Self::Steer(Steer::Refuse(_)) => "refuse".to_owned(),
            Self::Steer(Steer::Answer(text)) => quoted("answer", text),
            Self::SetModel(name) => quoted("change the model to", name),
            Self::SetPermissionMode(mode) => quoted("change the permission mode to", mode),
            Self::SetTools(_) | Self::Steer(Steer::Change(_)) => "change the supplied tools".to_owned(),
            Self::Kill => "kill the agent".to_owned(),
            Self::Close => "close the conversation".to_owned(),
            Self::Wait => "wait for the agent".to_owned(),
        }
    }

    /// What it needs wherever the conversation stands.
    pub(crate) fn needs(&self) -> Vec<Capability> {
        match self {
            Self::Open(run) => run.job.needs(),
            Self::Steer(Steer::Add(_)) => vec![Capability::AddMessage],
            Self::Steer(Steer::Interrupt | Steer::InterruptWith(_)) => vec![Capability::Cancel],
            Self::Steer(Steer::Approve(Some(_))) => vec![Capability::ChangedCalls],
            Self::SetModel(_) => vec![Capability::ModelSwitch],
            Self::SetPermissionMode(_) => vec![Capability::PermissionMode],
            Self::SetTools(_) => vec![Capability::SuppliedTools],
            _ => Vec::new(),
        }
    }

    fn message(&self) -> Option<&str> {
        match self {
            Self::Open(run) => Some(&run.job.prompt),
            Self::Steer(Steer::Send(text) | Steer::Add(text) | Steer::InterruptWith(text)) => Some(text),
            _ => None,
        }
    }
}

pub(super) async fn perform(context: &Arc<Context>, made: &Move, step: &StepData, start: Start) -> Outcome<Acted> {
    let Move { conversation, what, script } = made;
    what.needs().into_iter().try_for_each(|capability| context.site.require(capability))?;
    if matches!(what, What::Wait) {
        if script.is_some() {
            return Err(Failure::error(
                "a script comes too late on a wait; give it to the step that sets the agent going",
            ));
        }
        return conversation.wait(context, step).await;
    }
    if !step.checks.is_empty() {
        return Err(Failure::error("this step does not wait for the agent; give its expectations to a `wait`"));
    }
    if what.message().is_some_and(str::is_empty) {
        return Err(Failure::error("this step has no message"));
    }
    let script = if let What::Open(run) = what { &run.script } else { script };
    let script = context.playable(script.clone().unwrap_or(Script { turns: Vec::new(), place: step.place.clone() }))?;
    let state = &mut *conversation.state.lock().await;
    if let What::Open(run) = what {
        conversation.set_up(context, state, run, step)?;
    }
    context.start_target().await?;
    state.extend_stretch(context, what.message(), script, start)?;
    match what {
        What::Open(_) => {
            let job = state.job.clone();
            conversation.start(context, state, job).await
        }
        What::Steer(steer) => conversation.steer(context, state, steer.clone()).await,
        What::SetModel(name) => {
            state.job.model = Some(name.clone());
            conversation.pass_on_settings(context, state).await
        }
        What::SetPermissionMode(mode) => {
            state.job.permission_mode = Some(mode.clone());
            conversation.pass_on_settings(context, state).await
        }
        What::SetTools(tools) => {
            state.job.supplied.clone_from(tools);
            state.serve_tools()?;
            conversation.pass_on_settings(context, state).await
        }
        What::Kill => conversation.kill(context, state).await,
        What::Close => conversation.close(context, state).await,
        What::Wait => Ok(()),
    }?;
    Ok(Acted::default())
}

impl Live {
    fn set_up(&self, context: &Context, state: &mut State, run: &Prompting, step: &StepData) -> Outcome {
        if run.cancel_on_file.is_some() {
            return Err(Failure::error(
                "a conversation is not cancelled by a file; wait for the file, and `interrupt`",
            ));
        }
        state.job = run::job_for(context, run)?;
        state.serve_tools()?;
        state.claim = Claim { max_requests: run.max_requests, ..claim_of(step) };
        Conversations::of(&context.site).add(self.progress.clone());
        Ok(())
    }

    async fn steer(&self, context: &Arc<Context>, state: &mut State, steer: Steer) -> Outcome {
        if !self.is_running(state) {
            return match steer {
                Steer::Send(prompt) | Steer::InterruptWith(prompt) => self.resume(context, state, prompt).await,
                _ => Err(Failure::failed("the agent is not running")
                    .with("its last output", context.site.last_output())
                    .with("hint", "after a kill or a close, `send` starts it again")),
            };
        }
        match steer {
            Steer::Send(_) if self.is_in_a_turn() => {
                let hint = "to send it after the running turn, `wait` first";
                context.site.require(Capability::Queue).map_err(|lack| lack.with("hint", hint))?;
                self.deliver(context, state, steer).await
            }
            // A turn that it wrongly starts must not be hidden by the next message.
            Steer::Add(_) if !self.is_in_a_turn() => {
                self.deliver(context, state, steer).await?;
                self.until(context, |progress| !progress.is_working).await
            }
            Steer::Interrupt | Steer::InterruptWith(_) => self.interrupt(context, state, steer).await,
            Steer::Approve(_) | Steer::Refuse(_) | Steer::Answer(_) => self.decide(context, state, steer).await,
            _ => self.deliver(context, state, steer).await,
        }
    }

    /// An agent that is not running gets them when it is started again.
    async fn pass_on_settings(&self, context: &Context, state: &mut State) -> Outcome {
        let change = Steer::Change(Box::new(state.job.clone()));
        if self.is_running(state) { self.deliver(context, state, change).await } else { Ok(()) }
    }
}

impl State {
    fn serve_tools(&mut self) -> Outcome {
        self.job.supply_url = None;
        self.job.supply_command = None;
        self.supplied_names.extend(self.job.supplied_tools().map(str::to_owned));
        if let Some(supply) = Supply::start(&self.job.supplied)? {
            supply.offer_to(&mut self.job);
            self.supplies.push(supply);
        }
        Ok(())
    }
}
