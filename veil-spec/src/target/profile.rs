//! What a target declares about itself.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::Capability;
use crate::data::config::{Aside, FinalTool};
use crate::data::model::{Api, ToolMap};
use crate::os::workspace::Fixture;

/// What a [`Target`](super::Target) can do, and what its trace shows.
///
/// A spec that needs more is skipped. What the trace does not show is rebuilt from the tap.
///
/// ```
/// use veil_spec::{Api, Capability, Profile};
///
/// let profile = Profile::new()
///     .api(Api::OpenAiChat)
///     .can([Capability::ToolEvents, Capability::Usage])
///     .tool("bash", "run_shell")
///     .fixture("README.md", "A project to work on.");
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Profile {
    pub(crate) capabilities: BTreeSet<Capability>,
    pub(crate) api: Option<Api>,
    pub(crate) has_own_model: bool,
    pub(crate) tool_map: ToolMap,
    /// The portable tools that it has; `None` when a probe must find out.
    pub(crate) tools: Option<Arc<BTreeSet<String>>>,
    pub(crate) default_agent: Option<String>,
    pub(crate) default_user: Option<String>,
    /// `{agent}` stands for the agent's name.
    pub(crate) memory_file: Option<String>,
    /// The file of the memory that all of its agents share.
    pub(crate) shared_memory_file: Option<String>,
    pub(crate) state_folders: Vec<String>,
    /// The ends of the paths at which it serves a history, which is deeper evidence than another body.
    pub(crate) history_routes: Vec<&'static str>,
    /// What people call its command line, where that is not the target's name.
    pub(crate) command_name: Option<&'static str>,
    pub(crate) fixtures: Vec<Fixture>,
    /// Names and descriptions.
    pub(crate) faults: Vec<(String, String)>,
    /// Requests with the same value in the first of these headers that they have are one conversation.
    pub(crate) conversation_headers: Vec<&'static str>,
    pub(crate) env: BTreeMap<String, String>,
    pub(crate) pass_env: Vec<String>,
    /// The files of its throwaway home, by their paths there. They and `env` may have placeholders.
    pub(crate) home_files: BTreeMap<String, String>,
    /// What `{cache}` stands for: a folder of its own that outlasts specs and runs.
    pub(crate) cache: Option<std::path::PathBuf>,
    /// What `{model}` stands for when neither the step nor the run names a model.
    pub(crate) usual_model: Option<String>,
    /// The tool through which it takes the model's answer.
    pub(crate) final_tool: Option<FinalTool>,
    /// It sends a tool's result back in a user's message, and not as the API's own kind of message.
    pub(crate) has_results_as_text: bool,
    /// The requests that it makes beside a conversation.
    pub(crate) asides: Vec<Aside>,
    /// How it spells each assumed name.
    pub(crate) names: std::sync::Arc<crate::base::field::Names>,
    pub(crate) start_timeout: std::time::Duration,
    /// Patterns for the parts of its requests that differ between a recording and its replay.
    pub(crate) volatile: Vec<&'static str>,
    /// Some of its tools leave no event, so their calls are taken from the tap.
    pub(crate) has_silent_tools: bool,
    /// The checks that every run gets, and its own do not.
    pub(crate) without_checks: Vec<String>,
    /// Paths that it tries at the tap, and can do without.
    pub(crate) optional_routes: Vec<String>,
    /// The tools whose calls rightly get no result.
    pub(crate) without_result: Vec<String>,
    pub(crate) has_one_agent: bool,
    /// Nobody has said where its reply is, so all that it prints is taken for that.
    pub(crate) replies_with_all_output: bool,
    /// For a service that outlives a spec and finds the tap at a fixed port: held by the spec that uses it.
    pub(crate) turns: Option<Turns>,
}

/// A lock that holds no data, so no panic can leave it broken. Saying so keeps a [`Profile`] unwind safe.
#[derive(Clone, Debug, Default)]
pub(crate) struct Turns(pub(crate) std::sync::Arc<tokio::sync::Mutex<()>>);

impl std::panic::UnwindSafe for Turns {}
impl std::panic::RefUnwindSafe for Turns {}

impl Default for Profile {
    fn default() -> Self {
        Self::new()
    }
}

impl Profile {
    /// An agent that works in the spec's workspace, and reports its reply and nothing more.
    pub fn new() -> Self {
        Self {
            capabilities: [Capability::Workspace].into(),
            api: None,
            has_own_model: true,
            tool_map: ToolMap::default(),
            tools: None,
            default_agent: None,
            default_user: None,
            memory_file: None,
            shared_memory_file: None,
            state_folders: Vec::new(),
            history_routes: Vec::new(),
            command_name: None,
            fixtures: Vec::new(),
            faults: Vec::new(),
            conversation_headers: Vec::new(),
            env: BTreeMap::new(),
            pass_env: Vec::new(),
            home_files: BTreeMap::new(),
            cache: None,
            usual_model: None,
            final_tool: None,
            has_results_as_text: false,
            asides: Vec::new(),
            names: std::sync::Arc::default(),
            start_timeout: std::time::Duration::from_secs(15),
            volatile: Vec::new(),
            has_silent_tools: false,
            without_checks: Vec::new(),
            optional_routes: Vec::new(),
            without_result: Vec::new(),
            has_one_agent: false,
            replies_with_all_output: false,
            turns: None,
        }
    }

    /// Adds capabilities.
    pub fn can(mut self, capabilities: impl IntoIterator<Item = Capability>) -> Self {
        for capability in capabilities {
            self.capabilities.insert(capability);
            self.capabilities.extend((capability == Capability::Resume).then_some(Capability::KnownSessions));
        }
        self
    }

    /// The API that the agent speaks, so that a live model which speaks another is refused early.
    pub fn api(mut self, api: Api) -> Self {
        self.api = Some(api);
        self
    }

    /// The agent has no model or login of its own, so a live run with no `[model]` is refused early.
    pub fn without_own_model(mut self) -> Self {
        self.has_own_model = false;
        self
    }

    /// The agent calls a portable tool by a name of its own.
    pub fn tool(mut self, portable: &str, own: impl Into<String>) -> Self {
        self.tool_map.alias(portable).own = own.into();
        self
    }

    /// The agent spells an argument of a portable tool in its own way.
    pub fn argument(mut self, tool: &str, portable: impl Into<String>, own: impl Into<String>) -> Self {
        self.tool_map.alias(tool).rename(portable.into(), own.into());
        self
    }

    /// All the tools that the agent has, by portable name. Without this, a probe finds them.
    pub fn tools(mut self, portable: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.tools = Some(Arc::new(portable.into_iter().map(Into::into).collect()));
        self
    }

    /// The agent of a step that names none.
    pub fn default_agent(mut self, name: impl Into<String>) -> Self {
        self.default_agent = Some(name.into());
        self
    }

    /// Where in the workspace the agent reads its standing notes; `{agent}` stands for its name.
    pub fn memory_file(mut self, path: impl Into<String>) -> Self {
        self.memory_file = Some(path.into());
        self.can([Capability::Memory])
    }

    /// A file that every workspace starts with.
    pub fn fixture(mut self, path: impl Into<String>, content: impl Into<Cow<'static, str>>) -> Self {
        self.fixtures.push(Fixture::Text { path: path.into(), content: content.into() });
        self
    }

    /// A bug that the agent can switch on, when [`Site::fault`](super::Site::fault) names it.
    /// This gives the runner `--fault`, and `mutate`, which measures what the specs catch.
    pub fn fault(mut self, name: impl Into<String>, description: impl Into<String>) -> Self {
        self.faults.push((name.into(), description.into()));
        self
    }

    /// All the tools that the agent has, each by its portable name and its own.
    pub(crate) fn own_tools(self, tools: &[(&str, &str)]) -> Self {
        let profile = self.tools(tools.iter().map(|(portable, _)| *portable));
        tools.iter().fold(profile, |profile, (portable, own)| profile.tool(portable, *own))
    }

    /// An argument that the agent requires, and that a portable script does not give.
    pub fn default_argument(mut self, tool: &str, name: &str, value: impl Into<serde_json::Value>) -> Self {
        self.tool_map.alias(tool).constants.insert(name.to_owned(), value.into());
        self
    }

    /// Takes capabilities away.
    pub fn cannot(mut self, capabilities: impl IntoIterator<Item = Capability>) -> Self {
        for capability in capabilities {
            self.capabilities.remove(&capability);
        }
        self
    }

    /// What the agent puts before the name of a tool that it got over MCP, beside `mcp__SERVER__`.
    pub fn mcp_prefix(mut self, prefix: impl Into<String>) -> Self {
        self.tool_map.prefixes.push(prefix.into());
        self
    }

    /// A header whose value is the same for all the requests of one conversation. Of several, the first
    /// that a request has counts.
    pub fn conversation_header(mut self, name: &'static str) -> Self {
        self.conversation_headers.push(name);
        self
    }

    /// A regular expression for a part of its requests that differs between a recording and its replay.
    pub fn volatile(mut self, pattern: &'static str) -> Self {
        self.volatile.push(pattern);
        self
    }

    /// Some of its tools leave no event, so their calls are taken from the tap.
    pub fn with_silent_tools(mut self) -> Self {
        self.has_silent_tools = true;
        self
    }

    /// A folder at the top of the workspace that holds the runtime's own state, so no change in it counts.
    pub fn state_folder(mut self, name: impl Into<String>) -> Self {
        self.state_folders.push(name.into());
        self
    }

    /// Turns off one of the checks that every run gets, such as `valid-request` for an agent that is made for
    /// a lenient server.
    pub fn without_check(mut self, name: impl Into<String>) -> Self {
        self.without_checks.push(name.into());
        self
    }

    /// A path that the agent tries at the tap and can do without, so that a 404 for it is no error.
    pub fn optional_route(mut self, path: impl Into<String>) -> Self {
        self.optional_routes.push(path.into());
        self
    }

    /// A call of this tool rightly gets no result, as a structured answer does.
    pub fn without_result(mut self, tool: impl Into<String>) -> Self {
        self.without_result.push(tool.into());
        self
    }

    /// It cannot choose among agents, so a step that names one gets a warning.
    pub fn with_one_agent(self) -> Self {
        Self { has_one_agent: true, ..self }
    }

    /// A shared service has no spec's workspace, and is ours all the same.
    pub(crate) fn is_started_by_us(&self) -> bool {
        self.has(Capability::Workspace) || self.has(Capability::Control)
    }

    pub(crate) fn has(&self, capability: Capability) -> bool {
        self.capabilities.contains(&capability)
    }
}
