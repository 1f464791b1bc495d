//! An ACP agent's process: starting it, the messages that it sends unasked, and its end.

use std::io;
use std::time::Duration;

use agent_client_protocol::v1::ConnectionTo;
use agent_client_protocol::{Agent, Client, Error, Lines, UntypedMessage};
use futures::{SinkExt, TryStreamExt};
use tokio::process::Command;
use tokio_util::codec::{FramedRead, FramedWrite, LinesCodec};

use super::permission::{self, Verdict};
use super::session::{self, Choices, OpenSession, Unanswered};
use super::updates::Updates;
use crate::base::failure::{Failure, Outcome};
use crate::base::limits;
use crate::base::shared::{Shared, Signal};
use crate::data::trace::Trace;
use crate::target::{Job, Site};

/// How long an agent has to go once its input has ended.
const PARTING: Duration = Duration::from_secs(3);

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
    let cancel = job.cancel.clone();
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
                    // Nobody is there to ask, so each call is approved once.
                    let is_canceled = cancel.as_ref().is_some_and(Signal::is_raised);
                    let verdict = if is_canceled { Verdict::Canceled } else { Verdict::Approved };
                    responder.respond(permission::response(&request.params, verdict))
                }
                _ => responder.respond_with_error(Error::method_not_found()),
            },
            agent_client_protocol::on_receive_request!(),
        )
        .connect_with(Lines::new(outgoing, incoming), async |agent: ConnectionTo<Agent>| {
            let work = async {
                let session = OpenSession::open(agent, site, job, choices, &greeted).await?;
                itself = Some(process.with_descendants());
                updates.lock().begin(session.id.to_string());
                session.prompt(job).await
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
