//! All that belongs to one spec's run of a target.

use std::any::Any;
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use tokio::process::Command;
use tokio::sync::{OnceCell, OwnedMutexGuard};

use super::{ConfiguredTarget, ModelAccess};
use crate::api::CODECS;
use crate::base::failure::{Failure, Outcome};
use crate::base::limits;
use crate::base::placeholders::names_in;
use crate::base::redact::Redactor;
use crate::base::shared::Shared;
use crate::os::home;
use crate::os::process::{Capture, Family, Port, Process, run_tag};
use crate::os::workspace::Workspace;

/// What stays of a cleared environment. The last three are for Windows.
const KEPT_VARIABLES: [&str; 6] = ["PATH", "LANG", "LC_ALL", "SYSTEMROOT", "PATHEXT", "COMSPEC"];

/// One spec's workspace, its way to the model, and whatever a target keeps between its steps.
pub struct Site {
    pub(crate) parts: SiteParts,
    pub(crate) family: Family,
    pub(crate) model: OnceLock<ModelAccess>,
    workspace: Shared<Option<Arc<Workspace>>>,
    logs: Shared<BTreeMap<&'static str, Log>>,
    state: Shared<Vec<Arc<dyn Any + Send + Sync>>>,
}

/// Our own notes, then the output of each child that belongs in the same file.
#[derive(Default)]
struct Log {
    notes: Capture,
    children: Vec<Capture>,
}

#[derive(Clone)]
pub(crate) struct SiteParts {
    pub(crate) target: Arc<ConfiguredTarget>,
    pub(crate) redactor: Redactor,
    /// The agent gets a cleared environment and a throwaway home. Only a live run on the target's
    /// own model and login goes without.
    pub(crate) isolated: bool,
    /// Variables with our own keys, which no agent inherits.
    pub(crate) hidden_variables: Arc<[String]>,
}

impl Site {
    pub(crate) fn new(parts: SiteParts) -> Self {
        Self {
            parts,
            family: Family::default(),
            model: OnceLock::new(),
            workspace: Shared::default(),
            logs: Shared::default(),
            state: Shared::default(),
        }
    }

    /// The folder that the agent must work in.
    pub fn workspace(&self) -> Outcome<std::path::PathBuf> {
        Ok(self.files()?.root().to_owned())
    }

    /// The folder of the file root `vfs` or `env`, for a target with
    /// [`Capability::FileRoots`](super::Capability::FileRoots). Each is a folder of the workspace,
    /// and its tools have portable names such as `vfs.read_file`.
    pub fn file_root(&self, name: &str) -> Outcome<std::path::PathBuf> {
        let root = self.files()?.resolve(name)?;
        std::fs::create_dir_all(&root)?;
        Ok(root)
    }

    /// The tap, which the agent must use as its model. `None` means its own model and login.
    pub fn model(&self) -> Option<&ModelAccess> {
        self.model.get()
    }

    /// The fault that this run switches on, one of those in the target's profile.
    pub fn fault(&self) -> Option<&str> {
        self.parts.target.fault.as_deref()
    }

    /// A value of this type that lasts as long as the spec, made when it is first asked for.
    pub fn state<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        let mut states = self.state.lock();
        states.iter().find_map(|state| state.clone().downcast().ok()).unwrap_or_else(|| {
            let state = Arc::<T>::default();
            states.push(state.clone());
            state
        })
    }

    pub(crate) fn profile(&self) -> &super::Profile {
        &self.parts.target.profile
    }

    pub(crate) fn redactor(&self) -> &Redactor {
        &self.parts.redactor
    }

    /// Appends to `target.log`, which is kept when the spec fails.
    pub fn log(&self, text: &str) {
        self.log_to("target.log", text);
    }

    pub(crate) fn log_to(&self, file: &'static str, text: &str) {
        let log = self.logs.lock().entry(file).or_default().notes.clone();
        log.push(text.as_bytes(), limits::LOG);
        if !text.ends_with('\n') {
            log.push(b"\n", limits::LOG);
        }
    }

    /// Starts a program whose output goes to a log, so that it is there even after a time-out.
    /// It is given `input`, and whatever it leaves running is ended with the spec.
    pub fn spawn(&self, mut command: Command, input: &str) -> Outcome<Process> {
        command.envs(self.deliver_variables());
        self.spawn_logged(command, input, "target.log")
    }

    /// Like [`spawn`](Self::spawn), for a program that is talked to through [`Process::take_pipes`].
    pub fn spawn_piped(&self, mut command: Command) -> Outcome<Process> {
        command.envs(self.deliver_variables());
        let process = Process::spawn_piped(command, &self.family)?;
        self.log_output("target.log", &process);
        Ok(process)
    }

    /// A free port on loopback, which nothing else of ours takes until the spec ends.
    pub fn reserve_port(&self) -> Outcome<u16> {
        let port = Port::reserve()?;
        let number = port.number;
        self.state::<Shared<Vec<Port>>>().lock().push(port);
        Ok(number)
    }

    /// Where specs take turns, waits until the target is this one's, which it then stays until the spec ends.
    pub(crate) async fn wait_for_turn(&self) {
        if let Some(turns) = &self.profile().turns {
            self.state::<OnceCell<OwnedMutexGuard<()>>>().get_or_init(|| turns.0.clone().lock_owned()).await;
        }
    }

    /// Keeps a key out of every report and log.
    pub fn keep_secret(&self, secret: &str) {
        self.redactor().add(secret);
    }

    /// Where an agent's memory is in the workspace, or with `None` the one that all agents share.
    pub(crate) fn memory_file(&self, agent: Option<&str>) -> Outcome<String> {
        self.require(super::Capability::Memory)?;
        let profile = self.profile();
        let shared = profile.shared_memory_file.as_ref().filter(|_| agent.is_none());
        let file = shared.or(profile.memory_file.as_ref());
        let file = file.ok_or_else(|| Failure::error("the target declares `memory`, and no memory file"))?;
        Ok(file.replace("{agent}", agent.unwrap_or_default()))
    }

    pub(super) fn spawn_logged(&self, command: Command, input: &str, log: &'static str) -> Outcome<Process> {
        let process = Process::spawn(command, input, &self.family)?;
        self.log_output(log, &process);
        Ok(process)
    }

    fn log_output(&self, file: &'static str, process: &Process) {
        let mut logs = self.logs.lock();
        let children = &mut logs.entry(file).or_default().children;
        // The latest four programs, so that a spec which starts thousands stays small.
        children.drain(..children.len().saturating_sub(6));
        children.extend([process.stdout.clone(), process.stderr.clone()]);
    }

    pub(crate) fn logs(&self) -> Vec<(&'static str, String)> {
        let text = |log: &Log| std::iter::once(&log.notes).chain(&log.children).map(Capture::text).collect();
        self.logs.lock().iter().map(|(file, log)| (*file, text(log))).collect()
    }

    /// The last lines that the target printed.
    pub(crate) fn last_output(&self) -> String {
        let printed = self.logs().into_iter().filter(|(file, _)| ["server.log", "target.log"].contains(file));
        crate::base::text::last_lines(&printed.map(|(_, text)| text).collect::<String>(), 12)
    }

    /// The workspace, made when first needed.
    pub(crate) fn files(&self) -> Outcome<Arc<Workspace>> {
        let target = &self.parts.target;
        if !target.profile.has(super::Capability::Workspace) {
            return Err(lacks(&target.name, "workspace"));
        }
        let mut slot = self.workspace.lock();
        match &*slot {
            Some(workspace) => Ok(workspace.clone()),
            None => Ok(slot.insert(Arc::new(Workspace::create(run_tag(), &target.profile.fixtures)?)).clone()),
        }
    }

    pub(crate) fn files_if_made(&self) -> Option<Arc<Workspace>> {
        self.workspace.lock().clone()
    }

    /// Lets go of the workspace and the target's state, even if a stuck spec still holds the site.
    pub(crate) fn release(&self) {
        self.state.lock().clear();
        self.workspace.lock().take();
    }

    /// Fails unless the target has this.
    pub(crate) fn require(&self, capability: super::Capability) -> Outcome {
        let target = &self.parts.target;
        if target.profile.has(capability) { Ok(()) } else { Err(lacks(&target.name, capability.name())) }
    }

    /// A command that runs in the workspace, with the environment that this run allows an agent.
    pub(super) fn command(&self, program: impl AsRef<OsStr>, env: &BTreeMap<&str, String>) -> Outcome<Command> {
        let workspace = self.files()?;
        let profile = &self.parts.target.profile;
        let mut command = Command::new(program);
        if self.parts.isolated {
            let kept = KEPT_VARIABLES.into_iter().chain(profile.pass_env.iter().map(String::as_str));
            let shell = ["/bin/bash", "/bin/sh"].into_iter().find(|shell| Path::new(shell).exists());
            command
                .env_clear()
                .envs(home::variables(&workspace.home(), &workspace.temp(), cfg!(windows)))
                .envs(shell.map(|shell| ("SHELL", shell)));
            command.envs(kept.filter_map(|name| Some((name, std::env::var_os(name)?))));
        } else {
            for name in self.parts.hidden_variables.iter().filter(|name| !profile.pass_env.contains(name)) {
                command.env_remove(name);
            }
        }
        // A proxy that the agent needs for its tools must not get its requests to the tap.
        let given = |name: &str| {
            let is_passed = !self.parts.isolated || profile.pass_env.iter().any(|passed| passed == name);
            env.get(name).cloned().or_else(|| std::env::var(name).ok().filter(|_| is_passed))
        };
        let has_proxy = ["http_proxy", "HTTP_PROXY", "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"]
            .map(given)
            .iter()
            .any(Option::is_some);
        command.current_dir(workspace.root()).env("PWD", workspace.root()).envs(env);
        if has_proxy && self.parts.isolated {
            let exempt = given("no_proxy").or_else(|| given("NO_PROXY")).into_iter().chain(["127.0.0.1".to_owned()]);
            let exempt = exempt.collect::<Vec<_>>().join(",");
            command.env("no_proxy", &exempt).env("NO_PROXY", &exempt);
        }
        Ok(command)
    }

    /// Sets the usual variables. A URL in the target's `env` stays only if it is the tap's, since the agent
    /// would otherwise reach a real provider unseen.
    pub(crate) fn point_to_tap(&self, command: &mut Command) {
        let variables = self.model().into_iter().flat_map(ModelAccess::variables);
        let is_kept = |name: &str| self.profile().env.get(name).is_some_and(|value| !bypasses_tap(name, value));
        command.envs(variables.filter(|(name, _)| !is_kept(name)));
    }

    /// Sets those of these variables that the target's `env` does not.
    pub fn default_variables<'a>(
        &self,
        command: &mut Command,
        variables: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) {
        command.envs(variables.into_iter().filter(|(name, _)| !self.parts.target.profile.env.contains_key(*name)));
    }
}

fn lacks(target: &str, capability: &str) -> Failure {
    Failure::error(format!("this step needs `{capability}`, which the target {target} lacks"))
        .with("hint", format!("add `needs = \"{capability}\"` to the spec, so that it is skipped on such a target"))
}

/// Whether this setting of a variable would lead a provider's client away from the tap.
pub(crate) fn bypasses_tap(name: &str, template: &str) -> bool {
    CODECS.iter().any(|codec| codec.about().url_variables.0.contains(&name))
        && !names_in(template).any(|placeholder| placeholder.ends_with("_url"))
}
