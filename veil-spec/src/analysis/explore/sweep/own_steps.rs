//! What a spec's steps and turns did, in the keys of a case file.

use std::any::Any;

use serde_json::{Value, json};

use crate::analysis::explore::render::without_nulls;
use crate::data::script::{Breakage, FileState};
use crate::engine::step::environment::{PlaceFile, ServeStub, SetVariable};
use crate::engine::step::journal::Entry;
use crate::engine::step::{Action, Memory, Prompting, ServerAction, StepData, What};
use crate::engine::stubs::{Content, Rule};
use crate::target::service::HttpRequest;
use crate::target::{JobKind, Session};
use crate::witness::tap::Played;

pub(super) fn unfit<T>(what: &str) -> Result<T, String> {
    Err(format!("it {what}, which a sweep cannot do again"))
}

/// The keys of a step that prepares a prompt. A step that only looks has none.
pub(super) fn preparation(entry: &Entry) -> Result<Value, String> {
    Ok(match &entry.step.action {
        Action::WriteFile { path, content } => json!({ "files": { path: content } }),
        Action::SeedMemory { of: Memory::Global, .. } | Action::PutMemory { of: Memory::Global, .. } => json!({}),
        Action::SeedMemory { content, .. } | Action::PutMemory { content, .. } => json!({ "memory": content }),
        Action::Server(ServerAction::Restart) => json!({ "restart_server": true }),
        Action::Converse(made) if matches!(made.what, What::Open(_)) => return unfit("has a live conversation"),
        Action::HeldAt { .. } | Action::OpenGate(_) => return unfit("holds a reply at a gate"),
        Action::ResetSession(_) => return unfit("resets a session"),
        Action::ServePage(_) => return unfit("serves a page"),
        Action::Own(own) => {
            let own: &dyn Any = &**own;
            if let Some(variable) = own.downcast_ref::<SetVariable>() {
                json!({ "env": { &variable.name: variable.value } })
            } else if let Some(stub) = own.downcast_ref::<ServeStub>() {
                json!({ "stubs": { &stub.variable: [] } })
            } else if let Some(file) = own.downcast_ref::<PlaceFile>() {
                json!({ "files": { &file.path: file_state(&file.state) } })
            } else {
                let written = entry.files.iter().map(|(path, bytes)| (path.as_str(), content(bytes)));
                if entry.files.is_empty() { json!({}) } else { json!({ "files": written.collect::<Value>() }) }
            }
        }
        _ => json!({}),
    })
}

pub(super) fn content(bytes: &[u8]) -> Value {
    std::str::from_utf8(bytes).map_or_else(|_| json!({ "latin1": latin1(bytes) }), Value::from)
}

fn latin1(bytes: &[u8]) -> String {
    bytes.iter().copied().map(char::from).collect()
}

fn file_state(state: &FileState) -> Value {
    match (&state.links_to, &state.bytes) {
        (Some(target), _) => json!({ "link_to": target }),
        (None, bytes) => {
            json!({ "latin1": latin1(bytes.as_deref().unwrap_or_default()), "executable": state.is_executable })
        }
    }
}

/// A key that is null is left out later.
pub(super) fn prompt(run: &Prompting, step: &StepData) -> Result<Value, String> {
    let job = &run.job;
    let unwritable = [
        (job.in_background || run.cancel_on_file.is_some(), "stops or leaves its own run"),
        (matches!(job.session, Session::Fork(_)), "forks a session"),
        (!run.attachments.is_empty(), "has an attachment"),
        (
            job.blocked_command.is_some() || job.max_cost.is_some() || job.through_cli,
            "has a setting that a case file lacks",
        ),
        (job.waits_when_exhausted.is_some() || job.working_directory.is_some(), "has a setting that a case file lacks"),
    ];
    if let Some((_, what)) = unwritable.iter().find(|(is_so, _)| *is_so) {
        return unfit(what);
    }
    let supplied = job.supplied.iter().map(|tool| {
        let mut answers: Vec<_> = tool.answers_given().into_iter().map(|result| json!({ "result": result })).collect();
        answers.extend(answers.is_empty().then(|| json!({ "returns": "Done." })));
        (tool.name.as_str(), json!({ "description": tool.description, "schema": tool.schema, "answers": answers }))
    });
    let mut keys = json!({
        if job.kind == JobKind::Task { "task" } else { "chat" }: job.prompt,
        "agent": job.agent,
        "user": job.user,
        "instructions": job.instructions,
        "allowed_tools": job.allowed_tools,
        "denied_tools": Some(&job.denied_tools).filter(|tools| !tools.is_empty()),
        "model": job.model,
        "permission_mode": job.permission_mode,
        "max_turns": job.max_turns,
        "streamed": job.streamed.then_some(true),
        "supply": (!job.supplied.is_empty()).then(|| supplied.collect::<Value>()),
    });
    add_tap_settings(&mut keys, step);
    Ok(keys)
}

/// `session` is the id that the chat before gave.
pub(super) fn request(request: &HttpRequest, step: &StepData, session: Option<&str>) -> Value {
    let path = session.map_or_else(|| request.path.clone(), |id| request.path.replace(id, "{session}"));
    let headers: Value = request.headers.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect();
    let mut keys = json!({
        request.method.as_str().to_lowercase(): path,
        "json": request.body,
        "body": request.raw_body.as_deref().map(String::from_utf8_lossy),
        "headers": (!request.headers.is_empty()).then_some(headers),
        "user": request.user,
    });
    add_tap_settings(&mut keys, step);
    keys
}

fn add_tap_settings(keys: &mut Value, step: &StepData) {
    keys["context_window"] = step.context_window.into();
    keys["summary"] = step.summary.clone().into();
    if step.turned_off.iter().any(|name| name == crate::witness::tap::VALID_REQUEST) {
        keys["without_checks"] = json!([crate::witness::tap::VALID_REQUEST]);
    }
}

/// Without the promises of its calls.
pub(super) fn turn(played: &Played) -> Value {
    let (reply, delivery) = (&played.reply, &played.turn.delivery);
    let calls: Vec<_> = reply.calls.iter().map(|call| json!({ "call": call.name, "args": call.arguments })).collect();
    let mut turn = match delivery.breakage {
        Some(Breakage::Status(status)) => {
            json!({ "http_error": status, "retry_after": delivery.retry_after.map(|_| 0) })
        }
        Some(Breakage::Overflow) => json!({ "overflow": true }),
        _ if played.turn.is_structured => json!({ "json": crate::base::text::json_or_text(&reply.text) }),
        _ => json!({
            "say": (!reply.text.is_empty() || calls.is_empty()).then_some(&reply.text),
            "calls": (!calls.is_empty()).then_some(calls),
            "thinking": reply.reasoning,
            "finish": reply.finish.map(|finish| finish.to_string()),
        }),
    };
    turn["fault"] = match delivery.breakage {
        Some(Breakage::Reset) => "connection_reset".into(),
        Some(Breakage::EndEarly) => "ends_early".into(),
        Some(Breakage::ErrorInside) => "error_inside".into(),
        Some(Breakage::Stall) => "stall".into(),
        _ => delivery.cut_arguments.then_some("cut_arguments").into(),
    };
    turn["at"] = delivery.spot.map(|spot| spot.to_string()).into();
    turn["code"] = delivery.code.clone().into();
    turn["message"] = delivery.message.clone().into();
    turn["quirks"] = (!delivery.quirks.is_empty())
        .then(|| delivery.quirks.iter().map(ToString::to_string).collect::<Value>())
        .into();
    without_nulls(turn)
}

/// `rule` has the one answer that was given.
pub(super) fn stub_answer(rule: &Rule) -> Value {
    let mut keys = match rule.answers.first().map(|answer| &answer.content) {
        Some(Content::Json(status, json)) => json!({ "status": status, "json": json }),
        Some(Content::Text(status, text)) => json!({ "status": status, "body": text }),
        _ => json!({ "fault": "connection_reset" }),
    };
    keys["method"] = rule.pattern.method.clone().into();
    keys["path"] = rule.pattern.path.clone().into();
    let headers =
        rule.answers.iter().flat_map(|answer| &answer.headers).map(|(name, value)| (name.as_str(), value.as_str()));
    keys["headers"] = headers.clone().next().map(|_| headers.collect::<Value>()).into();
    without_nulls(keys)
}
