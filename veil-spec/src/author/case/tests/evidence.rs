//! The whole evidence of a good run, and every way in which part of it can be missing.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use crate::data::model::{
    Attachment, Exchange, Message, ModelCall, ModelReply, ModelRequest, OfferedTool, Role, Store, Usage,
};
use crate::data::response::Response;
use crate::data::trace::{Ending, Trace};
use crate::os::workspace::Workspace;
use crate::target::Capability;
use crate::witness::check::{Evidence, RunEvidence};

pub const ATTACHED: &[u8] = include_bytes!("../../../../Cargo.toml");

#[derive(Clone, Copy, Debug, PartialEq, strum::VariantArray)]
pub enum Gap {
    NoRun,
    CutOutput,
    StillRunning,
    EmptyReply,
    /// No reply, no event, no request and no change.
    DeadAgent,
    NoEvents,
    NoUsage,
    NotWatchedFromStart,
    NoWorkspace,
    UnlistedFiles,
    UnwatchedProcesses,
    NoResponse,
    EmptyBody,
    NoStub,
    NoTap,
    /// No event either, so nothing shows a call.
    NoWitnessOfCalls,
    UnreadRequest,
    UnreadReply,
    Image,
    UnseenSubAgent,
    ActionsAsText,
    ToolUnderAnotherName,
}

/// The agent reads a file, and answers with this reply and this body. It has a shell, which it does not use.
pub fn evidence(reply: &str, body: &str, gap: Option<Gap>) -> Evidence {
    let has = |gaps: &[Gap]| gap.is_some_and(|gap| gaps.contains(&gap));
    let workspace = Workspace::create("gaps", &[]).unwrap();
    workspace.write("a.txt", "alpha").unwrap();
    let body = if has(&[Gap::EmptyBody]) { "" } else { body };
    let mut response =
        Response { status: 200, body: body.into(), json: serde_json::from_str(body).ok(), ..Response::default() };
    response.headers.insert(
        "content-type",
        if response.json.is_some() { "application/json" } else { "text/event-stream" }.parse().unwrap(),
    );
    Evidence {
        run: (!has(&[Gap::NoRun])).then(|| run(reply, &has)),
        response: (!has(&[Gap::NoResponse])).then_some(response),
        exchanges: (!has(&[Gap::NoTap, Gap::NoWitnessOfCalls])).then(|| exchanges(&has)),
        workspace: (!has(&[Gap::NoWorkspace])).then(|| Arc::new(workspace)),
        stubs: (!has(&[Gap::NoStub])).then(|| ("PAY".to_owned(), Ok(Vec::new()))).into_iter().collect(),
        ..Evidence::default()
    }
}

fn run(reply: &str, has: &dyn Fn(&[Gap]) -> bool) -> RunEvidence {
    let reply = if has(&[Gap::EmptyReply, Gap::DeadAgent]) { "" } else { reply };
    let mut trace = Trace { session_id: Some("s1".into()), error: Some("a warning".into()), ..Trace::finished(reply) };
    let mut shows = Capability::ALL.to_vec();
    if has(&[Gap::NoEvents, Gap::NoWitnessOfCalls, Gap::ActionsAsText, Gap::DeadAgent]) {
        shows.retain(|shown| ![Capability::ToolEvents, Capability::Denials].contains(shown));
    } else {
        trace.status_changed("pending", "finished");
        trace.logged("begun");
        trace.tool_denied("grep");
        trace.tool_started("c1", if has(&[Gap::UnseenSubAgent]) { "agent_spawn" } else { "read_file" }, json!({}));
        trace.tool_ended("c1", "alpha", false);
    }
    if has(&[Gap::NoUsage]) {
        shows.retain(|shown| ![Capability::Usage, Capability::Cost].contains(shown));
    } else {
        trace.usage = Some(Usage::new(10, 5));
        trace.cost = Some(0.1);
    }
    trace.chunk_received(reply);
    trace.cut = has(&[Gap::CutOutput]).then(|| "it was cut".to_owned());
    trace.ending = if has(&[Gap::StillRunning]) { Ending::Running } else { Ending::Finished };
    RunEvidence {
        trace,
        shows: shows.into_iter().collect(),
        is_followed: has(&[Gap::NotWatchedFromStart]),
        unlisted: has(&[Gap::UnlistedFiles]).then(|| "there are too many".to_owned()),
        left_running: (!has(&[Gap::UnwatchedProcesses])).then(Vec::new),
        ..RunEvidence::default()
    }
}

fn exchanges(has: &dyn Fn(&[Gap]) -> bool) -> Vec<Exchange> {
    if has(&[Gap::DeadAgent]) {
        return Vec::new();
    }
    let shell = if has(&[Gap::ToolUnderAnotherName]) { "run_shell" } else { "bash" };
    let offered = |name: &str| OfferedTool {
        name: name.into(),
        parameters: json!({ "type": "object" }),
        ..OfferedTool::default()
    };
    let mut tools = vec![offered("read_file"), offered(shell)];
    let mut calls =
        vec![ModelCall { id: "c1".into(), name: "read_file".into(), arguments: json!({}), ..ModelCall::default() }];
    if has(&[Gap::ActionsAsText]) {
        tools.clear();
        calls.clear();
    }
    let media_type = if has(&[Gap::Image]) { "image/png" } else { "text/plain" };
    let attachments = vec![Attachment { media_type: media_type.into(), bytes: ATTACHED.into(), reference: None }];
    let messages = [
        Message::new(Role::System, "Rules"),
        Message { attachments, ..Message::new(Role::User, "Go") },
        Message { calls: calls.clone(), reasoning: "Hm.".into(), ..Message::new(Role::Assistant, "") },
        Message { call_id: Some("c1".into()), ..Message::new(Role::Tool, "alpha") },
    ];
    let mut store = Store::default();
    let unread = |gap| Vec::from_iter(has(&[gap]).then(|| "a part of a new kind".to_owned()));
    let mut exchange = |length: usize, calls| {
        let request = ModelRequest {
            history: store.history(messages[..length].to_vec()),
            tools: store.tools(tools.clone()),
            settings: Arc::<Value>::new(json!({ "model": "m" })),
            unread: unread(Gap::UnreadRequest),
            ..ModelRequest::default()
        };
        let reply = ModelReply { calls, unread: unread(Gap::UnreadReply), ..ModelReply::default() };
        let exchange = Exchange::new(request);
        Exchange { reply: Some(Arc::new(reply)), at: exchange.at + Duration::from_secs(length as u64), ..exchange }
    };
    vec![exchange(2, calls), exchange(4, Vec::new())]
}
