//! Steps as data, and their one executor. The DSL and the case files both only make these.

mod act;
mod conversation;
pub(crate) mod environment;
mod execute;
pub(crate) mod journal;
mod page;
mod record;
mod rules;
mod run;
mod slips;
mod story;
mod watch;
mod watched;

use std::any::Any;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use serde_json::Value;

pub(crate) use self::conversation::{Live, Move, What};
pub(crate) use self::execute::execute;
pub use self::page::Page;
pub(crate) use self::rules::Rules;
pub(crate) use self::watched::{Followed, follow, halted};
use super::context::Context;
use crate::base::failure::Outcome;
use crate::base::place::Place;
use crate::base::text::quote;
use crate::data::matcher::{at_least, at_most};
use crate::data::script::{Asker, Gate};
use crate::data::trace::Ending;
use crate::target::service::HttpRequest;
use crate::target::{Capability, ConfiguredTarget, Job, JobKind, Session};
use crate::witness::check::{self, Check, Evidence};
use crate::witness::tap::{Script, Unused};

#[derive(Clone)]
pub(crate) struct StepData {
    pub(crate) action: Action,
    pub(crate) place: Place,
    /// In place of the name that the action gives itself.
    pub(crate) name: Option<String>,
    pub(crate) checks: Vec<Check>,
    /// What the target must have, beside what the action itself needs.
    pub(crate) needs: Vec<Capability>,
    /// The step says itself how the action must end, so success is not assumed.
    pub(crate) expects_ending: bool,
    /// Scripts for agents other than the step's own. They last until the spec ends.
    pub(crate) other_scripts: Vec<(Agent, Script)>,
    /// What the model does during a step that is no chat or task.
    pub(crate) script: Option<Script>,
    /// The tap refuses a request with more tokens.
    pub(crate) context_window: Option<u64>,
    /// What a scripted model answers when it is asked to sum the conversation up.
    pub(crate) summary: Option<String>,
    /// The tools whose calls rightly get no result.
    pub(crate) without_result: Vec<String>,
    pub(crate) ignores_attachments: bool,
    /// A look at the model's requests goes back only to the latest prompt.
    pub(crate) is_of_one_turn: bool,
    /// The standing checks that are turned off, by name.
    pub(crate) turned_off: Vec<String>,
    /// Repeats the action until the checks hold. `Some(None)` waits for the usual time.
    pub(crate) patience: Option<Option<Duration>>,
}

#[derive(Clone)]
pub(crate) enum Action {
    Prompt(Box<Prompting>),
    Converse(Box<Move>),
    ResetSession(String),
    Http(HttpRequest),
    Cli {
        arguments: Vec<String>,
        input: String,
    },
    Server(ServerAction),
    WriteFile {
        path: String,
        content: String,
    },
    ReadFile(String),
    SeedMemory {
        of: Memory,
        content: String,
    },
    PutMemory {
        of: Memory,
        content: String,
    },
    ReadMemory(Memory),
    /// Of one agent, or of all.
    ModelRequests(Option<Agent>),
    HeldAt {
        gate: Gate,
        count: usize,
    },
    OpenGate(Gate),
    ServePage(Page),
    Value {
        label: String,
        value: Value,
    },
    Own(Arc<dyn OwnAction>),
}

/// What doing a step's action gives.
#[derive(Default)]
pub(crate) struct Acted {
    pub(crate) evidence: Evidence,
    /// A turn of the step's script that nobody asked for.
    pub(crate) unused: Option<Unused>,
}

/// An action that brings its own code, such as one that only one kind of agent has.
pub(crate) trait OwnAction: Any + Send + Sync {
    /// How a report names the step.
    fn name(&self) -> String;

    /// What must hold although nobody asked.
    fn assumed(&self) -> Option<Check> {
        None
    }

    /// The file of the workspace that it writes, by which a case can do the same.
    fn written_file(&self) -> Option<String> {
        None
    }

    fn perform<'a>(&'a self, context: &'a Context) -> BoxFuture<'a, Outcome<Acted>>;
}

/// One of the target's agents.
#[derive(Clone)]
pub(crate) enum Agent {
    Named(String),
    Described(Asker),
}

impl fmt::Display for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named(name) => f.write_str(name),
            Self::Described(asker) => asker.fmt(f),
        }
    }
}

/// A chat or a task. Tools have their portable names here.
#[derive(Clone, Default)]
pub(crate) struct Prompting {
    pub(crate) job: Job,
    pub(crate) script: Option<Script>,
    pub(crate) max_reply_tokens: Option<u64>,
    /// The tap refuses any further request, and the step fails.
    pub(crate) max_requests: Option<u32>,
    /// Cancels the run once this file exists in the workspace.
    pub(crate) cancel_on_file: Option<String>,
    pub(crate) looks_for_processes: bool,
    /// Each file's name and content.
    pub(crate) attachments: Vec<(String, Arc<[u8]>)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ServerAction {
    Look,
    Start,
    Restart,
}

#[derive(Clone)]
pub(crate) enum Memory {
    Global,
    Agent(String),
    DefaultAgent,
}

impl StepData {
    pub(crate) fn new(action: Action, place: Place) -> Self {
        Self {
            action,
            place,
            name: None,
            checks: Vec::new(),
            needs: Vec::new(),
            expects_ending: false,
            other_scripts: Vec::new(),
            script: None,
            context_window: None,
            summary: None,
            without_result: Vec::new(),
            ignores_attachments: false,
            is_of_one_turn: false,
            turned_off: Vec::new(),
            patience: None,
        }
    }

    /// Adds turns to the script of the step's own agent.
    pub(crate) fn add_turns(&mut self, more: Script) {
        let script = own_script(&mut self.action, &mut self.script);
        script.get_or_insert(Script { turns: Vec::new(), place: more.place }).turns.extend(more.turns);
    }

    /// Its own script, and those that it gives other agents.
    pub(crate) fn scripts(&mut self) -> impl Iterator<Item = &mut Script> {
        let own = own_script(&mut self.action, &mut self.script);
        own.iter_mut().chain(self.other_scripts.iter_mut().map(|(_, script)| script))
    }

    /// What must hold although nobody asked: a step that says nothing else expects success.
    fn assumed(&self) -> Option<Check> {
        let check = match &self.action {
            _ if self.expects_ending => return None,
            Action::Prompt(run) if run.job.in_background => check::run::ending(vec![Ending::Running]),
            Action::Prompt(run) if run.cancel_on_file.is_some() => check::run::ending(vec![Ending::Canceled]),
            Action::Own(own) => own.assumed()?,
            Action::Prompt(_) => check::run::ending(vec![Ending::Finished]),
            Action::Converse(made) if matches!(made.what, What::Wait) => check::run::ending(vec![Ending::Finished]),
            Action::Http(_) => Check {
                name: "the status is a success".to_owned(),
                ..check::http::status(at_least(200).and(at_most(299)))
            },
            Action::Cli { .. } => check::command::exit_code(0.into()),
            _ => return None,
        };
        Some(Check { level: 0, place: self.place.clone(), ..check })
    }
}

/// `otherwise` is that of a step which is no prompt.
fn own_script<'a>(action: &'a mut Action, otherwise: &'a mut Option<Script>) -> &'a mut Option<Script> {
    match action {
        Action::Prompt(run) => &mut run.script,
        Action::Converse(made) => match &mut made.what {
            What::Open(run) => &mut run.script,
            _ => &mut made.script,
        },
        _ => otherwise,
    }
}

impl Action {
    pub(crate) fn own(action: impl OwnAction) -> Self {
        Self::Own(Arc::new(action))
    }

    /// The settings of a chat, a task or a conversation's first message.
    pub(crate) fn prompting(&mut self) -> Option<&mut Prompting> {
        match self {
            Self::Prompt(run) => Some(run),
            Self::Converse(made) => {
                if let What::Open(run) = &mut made.what {
                    Some(run)
                } else {
                    None
                }
            }
            _ => None,
        }
    }

    fn name(&self, target: &ConfiguredTarget) -> String {
        let default_agent = target.profile.default_agent.as_deref();
        let memory = |of: &Memory| match of {
            Memory::Global => "the global memory".to_owned(),
            Memory::Agent(agent) => format!("the memory of {agent}"),
            Memory::DefaultAgent => "the agent's memory".to_owned(),
        };
        match self {
            Self::Prompt(run) => {
                let agent = run.job.agent.as_deref().or(default_agent).unwrap_or("the agent");
                match (run.job.kind, &run.job.session) {
                    (JobKind::Task, _) if run.job.in_background => format!("start a task for {agent}"),
                    (JobKind::Task, _) => format!("task for {agent}"),
                    (_, Session::Resume(_)) => format!("resume the chat with {agent}"),
                    (_, Session::Fork(_)) => format!("fork the chat with {agent}"),
                    _ if run.job.streamed => format!("streamed chat with {agent}"),
                    _ => format!("chat with {agent}"),
                }
            }
            Self::Converse(made) => made.what.name(),
            Self::OpenGate(_) => "release the held reply".to_owned(),
            Self::Own(own) => own.name(),
            Self::ResetSession(_) => "reset the session".to_owned(),
            Self::Http(request) => {
                let user = request.user.as_ref().map(|user| format!(" as {user}")).unwrap_or_default();
                format!("{} {}{user}", request.method, request.path)
            }
            Self::Cli { arguments, .. } => {
                format!("{} {}", target.profile.command_name.unwrap_or(&target.name), arguments.join(" "))
            }
            Self::Server(ServerAction::Look) => "look at the server".to_owned(),
            Self::Server(ServerAction::Start) => "start the server".to_owned(),
            Self::Server(ServerAction::Restart) => "restart the server".to_owned(),
            Self::WriteFile { path, .. } => format!("write {path}"),
            Self::ReadFile(path) => format!("read {path}"),
            Self::SeedMemory { of, .. } => format!("seed {}", memory(of)),
            Self::PutMemory { of, .. } => format!("put {} through the API", memory(of)),
            Self::ReadMemory(of) => format!("read {}", memory(of)),
            Self::ModelRequests(agent) => {
                format!(
                    "the model requests of {}",
                    agent.as_ref().map_or_else(|| "every agent".to_owned(), Agent::to_string)
                )
            }
            Self::HeldAt { count, .. } => {
                format!("wait for {} to be held", crate::base::text::count(*count, "request"))
            }
            Self::ServePage(page) => format!("serve the page {}", quote(&crate::base::text::clip(&page.html, 30))),
            Self::Value { label, .. } => format!("verify {label}"),
        }
    }
}
