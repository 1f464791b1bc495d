//! Claude Code in one process, steered through the control messages of its stream.

use std::collections::{HashSet, VecDeque};

use futures::StreamExt;
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::process::{ChildStdin, ChildStdout, Command};
use tokio_util::codec::{FramedRead, LinesCodec};
use uuid::Uuid;

use super::{events, message, requests, servers};
use crate::agents::json_lines::Totals;
use crate::api::{items, string};
use crate::base::failure::{Failure, Outcome};
use crate::base::{limits, text};
use crate::data::trace::{Ending, Trace};
use crate::os::process::Process;
use crate::target::{Job, Session, Site, Steer, Steering};

pub(super) async fn converse(site: &Site, job: &Job, command: Command, steering: &mut Steering) -> Outcome {
    let mut process = site.spawn_piped(command)?;
    let (input, output) =
        process.take_pipes().ok_or_else(|| Failure::error("the agent has no standard input or output"))?;
    let mut link = Link {
        site,
        steering,
        job: job.clone(),
        process,
        input: Some(input),
        output: FramedRead::new(output, LinesCodec::new_with_max_length(limits::EVENT)),
        turn: Turn::default(),
        unacknowledged: HashSet::new(),
        unfinished: HashSet::new(),
        added: HashSet::new(),
        requests: VecDeque::new(),
        is_idle: false,
        has_more_to_say: true,
    };
    match link.talk().await {
        Ok(()) => link.close().await,
        Err(Stop::Gone) => link.report_exit().await,
        Err(Stop::Unable(failure)) => Err(failure),
    }
}

struct Link<'a> {
    site: &'a Site,
    steering: &'a mut Steering,
    /// The settings that it has been given.
    job: Job,
    process: Process,
    input: Option<ChildStdin>,
    output: FramedRead<ChildStdout, LinesCodec>,
    turn: Turn,
    /// The ids of our messages and control requests that it has not yet answered.
    unacknowledged: HashSet<String>,
    /// The ids of our messages that no turn has dealt with.
    unfinished: HashSet<String>,
    /// The ids of the messages that start no turn.
    added: HashSet<String>,
    /// Its control requests that wait for the spec, oldest first.
    requests: VecDeque<Value>,
    is_idle: bool,
    /// A message follows the control request that is under way, so being idle is no rest.
    has_more_to_say: bool,
}

/// The events since the last result.
#[derive(Default)]
struct Turn {
    events: Vec<Value>,
    bytes: usize,
    cut: Option<String>,
}

enum Stop {
    /// The process has ended.
    Gone,
    Unable(Failure),
}

impl Link<'_> {
    async fn talk(&mut self) -> Result<(), Stop> {
        self.control(json!({ "subtype": "initialize", "hooks": requests::hooks(&self.job) })).await?;
        if self.job.mcp_url().is_some() {
            self.set_servers().await?;
        }
        self.say(message(&self.job)).await?;
        loop {
            tokio::select! {
                steer = self.steering.next() => match steer {
                    Some(steer) => self.follow(steer).await?,
                    None => return Ok(()),
                },
                line = self.output.next() => self.read(line).await?,
            }
        }
    }

    async fn follow(&mut self, steer: Steer) -> Result<(), Stop> {
        let plain = |prompt| message(&Job { prompt, ..Job::default() });
        match steer {
            Steer::Send(prompt) => self.say(plain(prompt)).await,
            Steer::Add(prompt) => {
                let mut message = plain(prompt);
                message["shouldQuery"] = false.into();
                self.say(message).await
            }
            // A message of the priority `now` waits for a tool or an approval, and Escape does not.
            Steer::InterruptWith(prompt) => {
                self.has_more_to_say = true;
                self.interrupt().await?;
                self.say(plain(prompt)).await
            }
            Steer::Interrupt => self.interrupt().await,
            Steer::Change(job) => self.change(*job).await,
            decision => {
                let Some(request) = self.requests.pop_front() else { return Ok(()) };
                let response = requests::response(&request["request"], &decision);
                self.respond(
                    json!({ "subtype": "success", "request_id": request["request_id"], "response": response }),
                )
                .await;
                self.show_request();
                Ok(())
            }
        }
    }

    async fn interrupt(&mut self) -> Result<(), Stop> {
        self.requests.clear();
        self.control(json!({ "subtype": "interrupt" })).await
    }

    async fn change(&mut self, job: Job) -> Result<(), Stop> {
        let before = std::mem::replace(&mut self.job, job);
        self.job.session = before.session.clone();
        if self.job.model != before.model {
            self.control(json!({ "subtype": "set_model", "model": self.job.model })).await?;
        }
        if self.job.permission_mode != before.permission_mode {
            self.control(json!({ "subtype": "set_permission_mode", "mode": self.job.permission_mode })).await?;
        }
        if self.job.mcp_url() == before.mcp_url() { Ok(()) } else { self.set_servers().await }
    }

    async fn set_servers(&mut self) -> Result<(), Stop> {
        self.control(json!({ "subtype": "mcp_set_servers", "servers": servers(&self.job) })).await
    }

    async fn say(&mut self, mut message: Value) -> Result<(), Stop> {
        let id = Uuid::new_v4().to_string();
        message["uuid"] = id.as_str().into();
        self.unfinished.insert(id.clone());
        self.has_more_to_say = false;
        self.added.extend((message["shouldQuery"] == false).then(|| id.clone()));
        self.write_until_acknowledged(id, &message).await
    }

    async fn control(&mut self, request: Value) -> Result<(), Stop> {
        let id = Uuid::new_v4().to_string();
        let message = json!({ "type": "control_request", "request_id": id, "request": request });
        self.write_until_acknowledged(id, &message).await
    }

    async fn write_until_acknowledged(&mut self, id: String, message: &Value) -> Result<(), Stop> {
        self.unacknowledged.insert(id);
        self.write(message).await;
        while !self.unacknowledged.is_empty() {
            let line = self.output.next().await;
            self.read(line).await?;
        }
        Ok(())
    }

    async fn respond(&mut self, response: Value) {
        self.write(&json!({ "type": "control_response", "response": response })).await;
    }

    /// If it has gone, its output ends too, after its last words.
    async fn write(&mut self, message: &Value) {
        if let Some(input) = &mut self.input {
            let _ = input.write_all(format!("{message}\n").as_bytes()).await;
        }
    }

    async fn read(&mut self, line: Option<Result<String, impl std::error::Error>>) -> Result<(), Stop> {
        let unreadable = |error| Stop::Unable(Failure::error(format!("cannot read the agent's output: {error}")));
        let line = line.ok_or(Stop::Gone)?.map_err(unreadable)?;
        self.process.stdout.push(format!("{line}\n").as_bytes(), limits::LOG);
        let Some(event) = self.turn.parse(&line) else { return Ok(()) };
        match event["type"].as_str().unwrap_or_default() {
            "control_response" => self.note_response(&event["response"])?,
            "control_request" if requests::pending(&event["request"]).is_some() => {
                self.requests.push_back(event);
                self.show_request();
            }
            "control_request" => {
                let error = "this host does not serve that";
                self.respond(json!({ "subtype": "error", "request_id": event["request_id"], "error": error })).await;
            }
            "control_cancel_request" => {
                self.requests.retain(|request| request["request_id"] != event["request_id"]);
                self.show_request();
            }
            "command_lifecycle" => {
                let id = string(&event["command_uuid"]);
                self.unacknowledged.remove(&id);
                if event["state"] != "queued" && event["state"] != "started" {
                    self.unfinished.remove(&id);
                }
            }
            "system" if event["subtype"] == "session_state_changed" => self.is_idle = event["state"] == "idle",
            "result" => self.end_turn(event),
            _ => {
                if event["subtype"] == "init" {
                    self.steering.session_began(string(&event["session_id"]));
                }
                self.turn.keep(event, line.len());
            }
        }
        if self.is_idle && !self.has_more_to_say && self.unfinished.is_empty() && self.unacknowledged.is_empty() {
            self.steering.rests();
        }
        Ok(())
    }

    fn note_response(&mut self, response: &Value) -> Result<(), Stop> {
        self.unacknowledged.remove(&string(&response["request_id"]));
        let of_servers = response["response"]["errors"].as_object().into_iter().flat_map(|errors| errors.values());
        match response.get("error").into_iter().chain(of_servers).next() {
            Some(error) => {
                Err(Stop::Unable(Failure::error(format!("the agent turned down a control request: {error}"))))
            }
            None => Ok(()),
        }
    }

    fn show_request(&self) {
        if let Some(pending) = self.requests.front().and_then(|request| requests::pending(&request["request"])) {
            self.steering.waits_for(pending, self.turn.trace());
        }
    }

    fn end_turn(&mut self, result: Value) {
        let mut turn = std::mem::take(&mut self.turn);
        let messages = items(&result["user_message_uuids"]);
        let is_added = |id: &Value| self.added.contains(&string(id));
        if result["num_turns"] == 0 && !messages.is_empty() && messages.iter().all(is_added) {
            return;
        }
        let was_interrupted = string(&result["terminal_reason"]).starts_with("aborted");
        turn.events.push(result);
        let mut trace = turn.trace();
        if was_interrupted {
            trace = Trace { ending: Ending::Canceled, error: None, ..trace };
        }
        self.site.state::<Totals>().leave_out_the_past(&self.job.session, &mut trace);
        if let Some(id) = &trace.session_id {
            self.job.session = Session::Resume(id.clone());
        }
        self.requests.clear();
        self.steering.turn_ended(trace);
    }

    /// The end of its input tells it to go.
    async fn close(&mut self) -> Outcome {
        self.input = None;
        while self.output.next().await.is_some() {}
        self.process.finish().await.map(drop)
    }

    async fn report_exit(&mut self) -> Outcome {
        self.input = None;
        let mut trace = self.turn.trace();
        trace.fail_with(&self.process.finish().await?);
        self.steering.turn_ended(trace);
        Ok(())
    }
}

impl Turn {
    /// Other lines, such as a wrapper's notices, are passed over. A broken event is missing evidence.
    fn parse(&mut self, line: &str) -> Option<Value> {
        let parsed = serde_json::from_str(line.starts_with('{').then_some(line)?);
        let note = |error: &_| self.cut = Some(format!("the agent printed {}: {error}", text::quote(line)));
        parsed.inspect_err(note).ok()
    }

    fn keep(&mut self, event: Value, size: usize) {
        self.bytes += size;
        if self.bytes > limits::TRAFFIC {
            self.cut = Some(format!("the agent printed more than {} in one turn", limits::size(limits::TRAFFIC)));
        } else {
            self.events.push(event);
        }
    }

    fn trace(&self) -> Trace {
        Trace { cut: self.cut.clone(), ..events::read(&self.events) }
    }
}
