//! An ACP agent's process: starting it, the messages that it sends unasked, and its end.

use std::io;
use std::time::Duration;

use agent_client_protocol::v1::ConnectionTo;
use agent_client_protocol::v1::schema::StopReason;
use agent_client_protocol::{Agent, Client, Error, Lines, UntypedMessage};
use futures::{SinkExt, TryStreamExt};
use tokio::process::Command;
use tokio::sync::mpsc::{self, UnboundedReceiver};
use tokio_util::codec::{FramedRead, FramedWrite, LinesCodec};

use super::conversation::Conversation;
use super::permission::{self, Request, Verdict};
use super::session::{self, Choose, OpenSession, Unanswered};
use super::updates::Updates;
use crate::base::failure::{Failure, Outcome};
use crate::base::limits;
use crate::base::shared::{Shared, Signal};
use crate::data::trace::Trace;
use crate::target::{Job, Site, Steering};

/// How long an agent has to go once its input has ended.
const PARTING: Duration = Duration::from_secs(3);

pub(super) async fn run(site: &Site, job: &Job, command: Command, choose: Choose<'_>) -> Outcome<Trace> {
    connect(site, job, command, choose, None).await
}

pub(super) async fn converse(
    site: &Site,
    job: &Job,
    command: Command,
    choose: Choose<'_>,
    steering: &mut Steering,
) -> Outcome {
    let unreported = connect(site, job, command, choose, Some(steering)).await?;
    if unreported.error.is_some() {
        steering.turn_ended(unreported);
    }
    Ok(())
}

/// With `steering` each turn is reported there, and the trace says only whether the connection failed.
async fn connect(
    site: &Site,
    job: &Job,
    command: Command,
    choose: Choose<'_>,
    steering: Option<&mut Steering>,
) -> Outcome<Trace> {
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
    let (asked, mut requests) = mpsc::unbounded_channel();
    let greeted = Signal::default();
    // What runs before the first prompt is the agent itself, such as the child of a launcher.
    let mut itself = None;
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
            async move |request: UntypedMessage, responder, _| match request.method.as_str() {
                permission::METHOD => {
                    let _ = asked.send(Request { params: request.params, responder });
                    Ok(())
                }
                _ => responder.respond_with_error(Error::method_not_found()),
            },
            agent_client_protocol::on_receive_request!(),
        )
        .connect_with(Lines::new(outgoing, incoming), async |agent: ConnectionTo<Agent>| {
            let work = async {
                let session = OpenSession::open(agent, site, job, &choose(job), &greeted).await?;
                itself = Some(process.with_descendants());
                let requests = &mut requests;
                let Some(steering) = steering else { return one_prompt(&session, job, &updates, requests).await };
                Conversation { site, session, updates: &updates, requests, steering, job: job.clone(), choose }
                    .hold()
                    .await?;
                Ok(StopReason::EndTurn)
            };
            Ok(work.await)
        });
    let ended = talk.await.unwrap_or_else(|error| Err(Unanswered::Refused(error)));
    // The end of its input tells it to go. The commands that it started are left, for a spec to find.
    let itself = itself.unwrap_or_else(|| process.with_descendants());
    let _ = tokio::time::timeout(PARTING, async { tokio::join!(process.ended(), itself.ended()) }).await;
    process.kill();
    itself.kill();
    let output = process.finish().await?;
    let trace = std::mem::take(&mut *updates.lock()).into_trace();
    match ended {
        Err(Unanswered::Refused(error)) if !greeted.is_raised() => {
            Err(Failure::error(format!("the agent did not answer ACP's `initialize`: {error}")))
        }
        ended => session::conclude(trace, ended),
    }
    .map_err(|failure| if failure.is_skipped() { failure } else { failure.with("its last output", output.summary()) })
}

/// Nobody is there to ask, so each call is approved once.
async fn one_prompt(
    session: &OpenSession,
    job: &Job,
    updates: &Shared<Updates>,
    requests: &mut UnboundedReceiver<Request>,
) -> Result<StopReason, Unanswered> {
    updates.lock().begin(session.id.to_string());
    let mut answer = std::pin::pin!(session.send_prompt(job));
    let mut is_canceled = false;
    loop {
        tokio::select! {
            biased;
            ended = &mut answer => return ended,
            () = job.canceled(), if !is_canceled => {
                is_canceled = true;
                session.cancel()?;
            }
            Some(request) = requests.recv() => request.answer(if is_canceled { Verdict::Canceled } else { Verdict::Approved }),
        }
    }
}
