//! An ACP session, opened and used with only what the agent announces.

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::ConnectionTo;
use agent_client_protocol::v1::schema::{
    AgentCapabilities, AuthMethod, AuthenticateRequest, CancelNotification, ContentBlock, ForkSessionRequest,
    ImageContent, Implementation, InitializeRequest, LoadSessionRequest, McpServer, McpServerHttp, McpServerStdio,
    NewSessionRequest, PromptRequest, ResourceLink, ResumeSessionRequest, SessionId, SetSessionConfigOptionRequest,
    SetSessionModeRequest, StopReason, SystemPrompt, TextContent,
};
use agent_client_protocol::{Agent, Error, ErrorCode};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::agents::{SUPPLY_SERVER, is_scripted};
use crate::api::{items, string};
use crate::base::failure::{Failure, Outcome};
use crate::base::shared::Signal;
use crate::base::text;
use crate::data::model::Attachment;
use crate::data::trace::{Ending, Trace};
use crate::target::{Capability, Job, Session, Site};

/// What to select in the session before the prompt.
pub(super) struct Choices {
    pub(super) mode: Option<String>,
    pub(super) model: Option<String>,
    /// Sent where the agent announces that it takes them.
    pub(super) instructions: Option<String>,
}

impl Choices {
    pub(super) fn of(job: &Job) -> Self {
        Self { mode: job.permission_mode.clone(), model: job.model.clone(), instructions: job.instructions.clone() }
    }
}

/// What a job's settings mean for a session of this agent.
pub(super) type Choose<'a> = &'a (dyn Fn(&Job) -> Choices + Sync);

pub(super) enum Unanswered {
    /// The agent answered with an error, or went away.
    Refused(Error),
    /// It could not be asked at all.
    Unable(Failure),
}

impl From<Error> for Unanswered {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

impl From<Failure> for Unanswered {
    fn from(failure: Failure) -> Self {
        Self::Unable(failure)
    }
}

pub(super) struct OpenSession {
    agent: ConnectionTo<Agent>,
    pub(super) id: SessionId,
    /// The agent's answer when the session was opened, which lists its modes and its options.
    offers: Value,
    can: AgentCapabilities,
}

impl OpenSession {
    /// Raises `greeted` once the agent has answered `initialize`.
    pub(super) async fn open(
        agent: ConnectionTo<Agent>,
        site: &Site,
        job: &Job,
        choices: &Choices,
        greeted: &Signal,
    ) -> Result<Self, Unanswered> {
        let us = Implementation::new("veil-spec", env!("CARGO_PKG_VERSION"));
        let greeting =
            agent.send_request(InitializeRequest::new(ProtocolVersion::V1).client_info(us)).block_task().await?;
        greeted.raise();
        let can = &greeting.agent_capabilities;
        require(can.prompt_capabilities.image || !job.attachments.iter().any(is_image), "images")?;
        let mut logins = unattended(&greeting.auth_methods).into_iter();
        let session = loop {
            match Self::set_up(&agent, site, job, choices, can).await {
                Err(Unanswered::Refused(error)) if wants_login(&error) => {
                    log_in(&agent, site, &mut logins).await.map_err(|cause| {
                        let methods: Vec<_> = greeting.auth_methods.iter().map(|way| way.id().to_string()).collect();
                        no_login(&error).with("it offers", methods.join(", ")).with("`authenticate`", cause)
                    })?;
                }
                // An id that it does not know is for a spec to judge.
                Err(Unanswered::Refused(error)) if job.session == Session::New => {
                    return Err(Failure::error(format!("the agent opened no session: {error}")).into());
                }
                opened => break opened?,
            }
        };
        session.choose(site, choices).await?;
        Ok(session)
    }

    /// Opens the same session again, with this job's supplied tools.
    pub(super) async fn reopen(&mut self, site: &Site, job: &Job, choices: &Choices) -> Result<(), Unanswered> {
        *self = Self::set_up(&self.agent, site, job, choices, &self.can).await?;
        Ok(self.choose(site, choices).await?)
    }

    pub(super) async fn choose(&self, site: &Site, choices: &Choices) -> Outcome {
        if let Some(mode) = &choices.mode {
            self.choose_mode(mode).await?;
        }
        match &choices.model {
            Some(model) => self.choose_model(site, model).await,
            None => Ok(()),
        }
    }

    async fn set_up(
        agent: &ConnectionTo<Agent>,
        site: &Site,
        job: &Job,
        choices: &Choices,
        can: &AgentCapabilities,
    ) -> Result<Self, Unanswered> {
        let folder = site.workspace()?;
        let servers = Vec::from_iter(supply_server(job, can)?);
        let sessions = &can.session_capabilities;
        require(choices.instructions.is_none() || sessions.system_prompt.is_some(), Capability::Instructions)?;
        let instructions = choices.instructions.clone().map(|text| SystemPrompt::new(vec![text_block(text)]));
        let offers = match job.session.clone() {
            Session::New => {
                let request = NewSessionRequest::new(folder).mcp_servers(servers).system_prompt(instructions);
                json!(agent.send_request(request).block_task().await?)
            }
            Session::Resume(id) if can.load_session => {
                let request = LoadSessionRequest::new(id, folder).mcp_servers(servers).system_prompt(instructions);
                json!(agent.send_request(request).block_task().await?)
            }
            Session::Resume(id) => {
                require(sessions.resume.is_some(), Capability::Resume)?;
                let request = ResumeSessionRequest::new(id, folder).mcp_servers(servers).system_prompt(instructions);
                json!(agent.send_request(request).block_task().await?)
            }
            Session::Fork(id) => {
                require(sessions.fork.is_some(), Capability::Fork)?;
                let request = ForkSessionRequest::new(id, folder).mcp_servers(servers).system_prompt(instructions);
                json!(agent.send_request(request).block_task().await?)
            }
        };
        let id = if let Session::Resume(id) = &job.session { id.clone() } else { string(&offers["sessionId"]) };
        Ok(Self { agent: agent.clone(), id: id.into(), offers, can: can.clone() })
    }

    /// Its modes are an option of the session, or else a list of their own.
    async fn choose_mode(&self, mode: &str) -> Outcome {
        let option = self.option("mode");
        let listed = items(&self.offers["modes"]["availableModes"]).iter().filter_map(|mode| mode["id"].as_str());
        let known = option.map_or_else(|| listed.collect(), values_of);
        require(!known.is_empty(), Capability::PermissionMode)?;
        if !known.contains(&mode) {
            return Err(Failure::error(text::unknown("mode", mode, known)));
        }
        match option {
            Some(option) => self.set(option, mode).await,
            None => {
                let request = SetSessionModeRequest::new(self.id.clone(), mode.to_owned());
                self.agent.send_request(request).block_task().await.map(drop).map_err(|error| not_set(mode, &error))
            }
        }
    }

    async fn choose_model(&self, site: &Site, model: &str) -> Outcome {
        let option = self.option("model").ok_or_else(|| lacks(Capability::ModelSwitch))?;
        match values_of(option) {
            known if known.contains(&model) => self.set(option, model).await,
            // A script takes any name, so a spec may well have made this one up.
            _ if is_scripted(site) => Err(lacks(format_args!("the model {model}"))),
            known => Err(Failure::error(text::unknown("model", model, known))),
        }
    }

    fn option(&self, category: &str) -> Option<&Value> {
        let by = |key: &str| items(&self.offers["configOptions"]).iter().find(|option| option[key] == category);
        by("category").or_else(|| by("id"))
    }

    async fn set(&self, option: &Value, value: &str) -> Outcome {
        let request = SetSessionConfigOptionRequest::new(self.id.clone(), string(&option["id"]), value);
        self.agent.send_request(request).block_task().await.map(drop).map_err(|error| not_set(value, &error))
    }

    /// It is sent at once, and the future gives the answer.
    pub(super) fn send_prompt(&self, job: &Job) -> impl Future<Output = Result<StopReason, Unanswered>> + use<> {
        let mut prompt = vec![text_block(job.prompt.clone())];
        prompt.extend(job.attachments.iter().map(block_of));
        let sent = self.agent.send_request(PromptRequest::new(self.id.clone(), prompt));
        async { Ok(sent.block_task().await?.stop_reason) }
    }

    pub(super) fn cancel(&self) -> Result<(), Error> {
        self.agent.send_notification(CancelNotification::new(self.id.clone()))
    }
}

/// Gives a turn's trace its ending.
pub(super) fn conclude(trace: Trace, ended: Result<StopReason, Unanswered>) -> Outcome<Trace> {
    let failed = |why: String| Trace { ending: Ending::Failed, error: Some(why), ..trace.clone() };
    match ended {
        Ok(StopReason::EndTurn) => Ok(trace),
        Ok(StopReason::Cancelled) => Ok(Trace { ending: Ending::Canceled, ..trace }),
        Ok(reason) => Ok(failed(format!("it stopped with the reason {}", json!(reason)))),
        Err(Unanswered::Refused(error)) if wants_login(&error) => {
            Ok(Trace { if_model_unasked: Some(no_login(&error)), ..failed(error.to_string()) })
        }
        Err(Unanswered::Refused(error)) => Ok(failed(error.to_string())),
        Err(Unanswered::Unable(failure)) => Err(failure),
    }
}

fn wants_login(error: &Error) -> bool {
    error.code == ErrorCode::AUTH_REQUIRED
}

fn no_login(error: &Error) -> Failure {
    Failure::error(format!("the agent wants a login: {error}"))
        .with("hint", "give it its key and its provider under the target's `env`")
}

/// The ways to log in that are worth trying with nobody there: those by a key, or else the only one.
fn unattended(methods: &[AuthMethod]) -> Vec<&AuthMethod> {
    let own: Vec<_> = methods.iter().filter(|method| matches!(method, AuthMethod::Agent(_))).collect();
    let takes_a_key =
        |method: &&AuthMethod| format!("{} {}", method.id(), method.name()).to_lowercase().contains("key");
    if own.len() == 1 { own } else { own.into_iter().filter(takes_a_key).collect() }
}

/// Goes on through the methods until the agent accepts one. The error has its last objection.
async fn log_in<'a>(
    agent: &ConnectionTo<Agent>,
    site: &Site,
    methods: &mut impl Iterator<Item = &'a AuthMethod>,
) -> Result<(), String> {
    let patience = site.profile().start_timeout;
    let mut objection = String::new();
    for method in methods {
        let answer = agent.send_request(AuthenticateRequest::new(method.id().clone())).block_task();
        objection = match tokio::time::timeout(patience, answer).await {
            Ok(Ok(_)) => return Ok(()),
            Ok(Err(error)) => format!("{}: {error}", method.id()),
            Err(_) => format!("{}: no answer within {patience:?}", method.id()),
        };
    }
    Err(objection)
}

/// Every agent must take a server on standard input and output.
fn supply_server(job: &Job, can: &AgentCapabilities) -> Outcome<Option<McpServer>> {
    Ok(match (job.mcp_url(), job.mcp_command()) {
        (None, _) => None,
        (Some(url), _) if can.mcp_capabilities.http => Some(McpServer::Http(McpServerHttp::new(SUPPLY_SERVER, url))),
        (_, Some([program, arguments @ ..])) => {
            Some(McpServer::Stdio(McpServerStdio::new(SUPPLY_SERVER, program).args(arguments.to_vec())))
        }
        _ => return Err(lacks("MCP over HTTP")),
    })
}

/// The values of an option, which may come in groups.
fn values_of(option: &Value) -> Vec<&str> {
    let entries = items(&option["options"]).iter();
    entries.flat_map(|entry| entry["value"].as_str().map_or_else(|| values_of(entry), |value| vec![value])).collect()
}

fn not_set(value: &str, error: &Error) -> Failure {
    Failure::failed(format!("the agent offers {}, and refused to choose it: {error}", text::quote(value)))
}

fn is_image(file: &Attachment) -> bool {
    file.media_type.starts_with("image/")
}

fn text_block(text: String) -> ContentBlock {
    ContentBlock::Text(TextContent::new(text))
}

/// Every agent must take a link to a file.
fn block_of(file: &Attachment) -> ContentBlock {
    if is_image(file) {
        return ContentBlock::Image(ImageContent::new(BASE64_STANDARD.encode(&file.bytes), file.media_type.clone()));
    }
    let path = file.reference.as_deref().unwrap_or_default();
    let uri = reqwest::Url::from_file_path(path).map_or_else(|()| path.to_owned(), String::from);
    let link = ResourceLink::new(path.rsplit('/').next().unwrap_or(path), uri);
    ContentBlock::ResourceLink(link.mime_type(file.media_type.clone()))
}

fn require(is_there: bool, what: impl std::fmt::Display) -> Outcome {
    if is_there { Ok(()) } else { Err(lacks(what)) }
}

fn lacks(what: impl std::fmt::Display) -> Failure {
    Failure::skipped(format!("needs {what}, which the agent does not announce"))
}
