//! One prompt over ACP: start the agent, open the session, and collect its updates.

use std::io;
use std::time::Duration;

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::ConnectionTo;
use agent_client_protocol::v1::schema::{
    CancelNotification, ContentBlock, ForkSessionRequest, ImageContent, InitializeRequest, LoadSessionRequest,
    McpServer, McpServerHttp, NewSessionRequest, PermissionOptionKind, PromptRequest, RequestPermissionOutcome,
    RequestPermissionRequest, RequestPermissionResponse, ResourceLink, SelectedPermissionOutcome, SessionId,
    SetSessionConfigOptionRequest, SetSessionModeRequest, StopReason, TextContent,
};
use agent_client_protocol::{Agent, Client, Error, Lines, UntypedMessage};
use base64::prelude::{BASE64_STANDARD, Engine};
use futures::{SinkExt, TryStreamExt};
use tokio::process::Command;
use tokio_util::codec::{FramedRead, FramedWrite, LinesCodec};

use super::updates::Updates;
use crate::agents::SUPPLY_SERVER;
use crate::base::failure::{Failure, Outcome};
use crate::base::limits;
use crate::base::shared::{Shared, Signal};
use crate::data::model::Attachment;
use crate::data::trace::{Ending, Trace};
use crate::target::{Capability, Job, Session, Site};

/// What to select in the session before the prompt.
pub(super) struct Choices {
    pub(super) mode: Option<String>,
    pub(super) model: Option<String>,
}

pub(super) async fn run(site: &Site, job: &Job, command: Command, choices: &Choices) -> Outcome<Trace> {
    let mut process = site.spawn_piped(command)?;
    let (stdin, stdout) =
        process.take_pipes().ok_or_else(|| Failure::error("the agent has no standard input or output"))?;
    let log = process.stdout.clone();
    let incoming = FramedRead::new(stdout, LinesCodec::new_with_max_length(limits::EVENT))
        .inspect_ok(move |line| log.push(format!("{line}\n").as_bytes(), limits::LOG))
        .map_err(io::Error::other);
    let outgoing = SinkExt::<String>::sink_map_err(FramedWrite::new(stdin, LinesCodec::new()), io::Error::other);
    let updates = Shared::<Updates>::default();
    let noted = updates.clone();
    let prompter = Prompter { site, job, choices, updates: &updates, greeted: Signal::default() };
    let talk = Client
        .v1()
        .on_receive_notification(
            // Untyped, so that an update which is newer than the SDK loses nothing.
            async move |message: UntypedMessage, _| {
                noted.lock().note(&message.params);
                Ok(())
            },
            agent_client_protocol::on_receive_notification!(),
        )
        .on_receive_request(
            async |request: RequestPermissionRequest, responder, _| responder.respond(approve(&request)),
            agent_client_protocol::on_receive_request!(),
        )
        .connect_with(Lines::new(outgoing, incoming), async |agent: ConnectionTo<Agent>| {
            Ok(prompter.take(&agent).await)
        });
    let ended = talk.await.unwrap_or_else(|error| Err(Unanswered::Refused(error)));
    // The end of its input tells it to go. The rest of its group is left, for a spec to find.
    if tokio::time::timeout(Duration::from_secs(3), process.ended()).await.is_err() {
        process.kill();
    }
    let output = process.finish().await?;
    let trace = std::mem::take(&mut *updates.lock()).into_trace();
    let failed = |why: String| Ok(Trace { ending: Ending::Failed, error: Some(why), ..trace.clone() });
    match ended {
        Ok(StopReason::EndTurn) => Ok(trace),
        Ok(StopReason::Cancelled) => Ok(Trace { ending: Ending::Canceled, ..trace }),
        Ok(reason) => failed(format!("it stopped with the reason {}", serde_json::json!(reason))),
        Err(Unanswered::Refused(error)) if prompter.greeted.is_raised() => failed(error.to_string()),
        Err(Unanswered::Refused(error)) => {
            Err(Failure::error(format!("the agent did not answer ACP's `initialize`: {error}"))
                .with("its last output", output.summary()))
        }
        Err(Unanswered::Unable(failure)) => Err(failure.with("its last output", output.summary())),
    }
}

/// Nobody is there to ask, so each call is approved once.
fn approve(request: &RequestPermissionRequest) -> RequestPermissionResponse {
    let of_kind = |kind| request.options.iter().find(|option| option.kind == kind);
    let option = of_kind(PermissionOptionKind::AllowOnce).or_else(|| of_kind(PermissionOptionKind::AllowAlways));
    RequestPermissionResponse::new(option.map_or(RequestPermissionOutcome::Cancelled, |option| {
        RequestPermissionOutcome::Selected(SelectedPermissionOutcome::new(option.option_id.clone()))
    }))
}

enum Unanswered {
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

struct Prompter<'a> {
    site: &'a Site,
    job: &'a Job,
    choices: &'a Choices,
    updates: &'a Shared<Updates>,
    /// The agent has answered `initialize`.
    greeted: Signal,
}

impl Prompter<'_> {
    async fn take(&self, agent: &ConnectionTo<Agent>) -> Result<StopReason, Unanswered> {
        let session = self.open(agent).await?;
        if let Some(mode) = self.choices.mode.clone() {
            agent.send_request(SetSessionModeRequest::new(session.clone(), mode)).block_task().await?;
        }
        if let Some(model) = self.choices.model.as_deref() {
            agent
                .send_request(SetSessionConfigOptionRequest::new(session.clone(), "model", model))
                .block_task()
                .await?;
        }
        self.updates.lock().begin(session.to_string());
        let mut prompt = vec![ContentBlock::Text(TextContent::new(self.job.prompt.clone()))];
        prompt.extend(self.job.attachments.iter().map(block_of));
        let mut answer = std::pin::pin!(agent.send_request(PromptRequest::new(session.clone(), prompt)).block_task());
        tokio::select! {
            answer = &mut answer => return Ok(answer?.stop_reason),
            () = self.job.canceled() => agent.send_notification(CancelNotification::new(session))?,
        }
        Ok(answer.await?.stop_reason)
    }

    async fn open(&self, agent: &ConnectionTo<Agent>) -> Result<SessionId, Unanswered> {
        let can =
            agent.send_request(InitializeRequest::new(ProtocolVersion::V1)).block_task().await?.agent_capabilities;
        self.greeted.raise();
        let folder = self.site.workspace().map_err(Unanswered::Unable)?;
        let server = self.job.mcp_url().map(|url| McpServer::Http(McpServerHttp::new(SUPPLY_SERVER, url)));
        require(server.is_none() || can.mcp_capabilities.http, Capability::SuppliedTools)?;
        require(can.prompt_capabilities.image || !self.job.attachments.iter().any(is_image), Capability::Attachments)?;
        let servers = Vec::from_iter(server);
        Ok(match self.job.session.clone() {
            Session::New => {
                agent.send_request(NewSessionRequest::new(folder).mcp_servers(servers)).block_task().await?.session_id
            }
            Session::Resume(id) => {
                require(can.load_session, Capability::Resume)?;
                agent
                    .send_request(LoadSessionRequest::new(id.clone(), folder).mcp_servers(servers))
                    .block_task()
                    .await?;
                id.into()
            }
            Session::Fork(id) => {
                let request = ForkSessionRequest::new(id, folder).mcp_servers(servers);
                agent.send_request(request).block_task().await?.session_id
            }
        })
    }
}

fn is_image(file: &Attachment) -> bool {
    file.media_type.starts_with("image/")
}

/// Every agent must take a link to a file.
fn block_of(file: &Attachment) -> ContentBlock {
    if is_image(file) {
        return ContentBlock::Image(ImageContent::new(BASE64_STANDARD.encode(&file.bytes), file.media_type.clone()));
    }
    let path = file.reference.as_deref().unwrap_or_default();
    let link = ResourceLink::new(path.rsplit('/').next().unwrap_or(path), format!("file://{path}"));
    ContentBlock::ResourceLink(link.mime_type(file.media_type.clone()))
}

fn require(is_there: bool, capability: Capability) -> Result<(), Unanswered> {
    let lacks = Failure::error(format!("this step needs `{capability}`, which the agent does not announce"))
        .with("hint", format!("set `without = [\"{capability}\"]` on the target in veil-spec.toml"));
    if is_there { Ok(()) } else { Err(Unanswered::Unable(lacks)) }
}
