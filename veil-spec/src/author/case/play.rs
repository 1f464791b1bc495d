//! Running a case's steps on the target that it meets.

use std::collections::HashMap;
use std::sync::Arc;

use super::{CaseBody, conversation};
use crate::base::failure::{Failure, Outcome};
use crate::base::text::inside_quotes;
use crate::data::matcher::at_most;
use crate::data::trace::{Ending, Trace};
use crate::engine::context::Context;
use crate::engine::step::{Action, StepData, execute};
use crate::os::http::segment;
use crate::target::service::HttpRequest;
use crate::target::{Capability, JobKind, Session, SuppliedTool};
use crate::witness::check::{Check, model};

pub(super) async fn play(body: Arc<CaseBody>, context: Arc<Context>) -> Outcome {
    match &body.rules {
        Some(rules) => rules.hold(&context, play_steps(&body, &context)).await,
        None => play_steps(&body, &context).await,
    }
}

async fn play_steps(body: &CaseBody, context: &Arc<Context>) -> Outcome {
    let profile = context.site.profile();
    let steps = body.steps_with_roots.as_ref().filter(|_| profile.has(Capability::FileRoots)).unwrap_or(&body.steps);
    let mut sessions_of_users: HashMap<Option<String>, Option<String>> = HashMap::new();
    let mut chats = Vec::<Trace>::new();
    let mut has_failed = false;
    let mut attempt = conversation::Attempt::default();
    refuse_two_names_for_one_user(steps, profile.default_user.as_ref())?;
    for (position, step) in steps.iter().enumerate() {
        let mut step = step.clone();
        attempt.bind(&mut step)?;
        let mut user_of_chat = None;
        if let Action::Http(request) = &mut step.action {
            fill_in_session(request, chats.last().and_then(|chat| chat.session_id.as_deref()))?;
        }
        if let Action::Prompt(run) = &mut step.action {
            run.job.supplied = run.job.supplied.iter().map(SuppliedTool::anew).collect();
            user_of_chat = (run.job.kind == JobKind::Chat).then(|| run.job.user.clone());
            if let Session::Resume(id) = &mut run.job.session {
                let session = sessions_of_users.remove(&run.job.user).flatten();
                if session.is_none() && body.rules.is_some() && has_failed {
                    // A run that fails owes nobody a session.
                    let has_checks_left = steps[position..].iter().any(|step| !step.checks.is_empty());
                    let why = "the chat before failed and gave no session, so the checks from here on cannot be made";
                    return if has_checks_left { Err(Failure::error(why)) } else { Ok(()) };
                }

                *id = session.ok_or_else(|| Failure::failed("the runtime gave no session id to go on with"))?;
            }
            if let Some(earlier) =
                run.job.fork_point.as_ref().and_then(|chat| chats.get(chat.parse::<usize>().ok()? - 1))
            {
                run.job.fork_after(earlier);
            }
            if profile.has(Capability::ModelSwitch) && run.job.model.is_none() {
                run.job.model.clone_from(&body.preferred_model);
            }
            // With no tap to enforce the limit, the agent is told of it, or the report says that nobody was.
            match run.max_requests.filter(|_| !context.setup.taps(context.target())) {
                Some(limit) if profile.has(Capability::TurnLimit) => drop(run.job.max_turns.get_or_insert(limit)),
                Some(limit) => {
                    step.checks.push(Check { level: 0, place: step.place.clone(), ..model::requests(at_most(limit)) })
                }
                None => {}
            }
        }
        let evidence = execute(context, step, None).await?;
        if let Some(user) = user_of_chat {
            let Trace { session_id, message_id, ending, .. } = evidence.run.map(|run| run.trace).unwrap_or_default();
            sessions_of_users.insert(user, session_id.clone());
            has_failed = ending != Ending::Finished;
            chats.push(Trace { session_id, message_id, ..Trace::default() });
        }
    }
    Ok(())
}

/// Which chat goes on from which is settled when the file is read, and the file does not know the default user.
fn refuse_two_names_for_one_user(steps: &[StepData], default_user: Option<&String>) -> Outcome {
    let has_chat_of = |user: Option<&String>| {
        steps.iter().any(|step| {
            matches!(&step.action, Action::Prompt(run) if run.job.kind == JobKind::Chat && run.job.user.as_ref() == user)
        })
    };
    match default_user.filter(|_| has_chat_of(default_user) && has_chat_of(None)) {
        Some(user) => {
            Err(Failure::error(format!("{user} is the default user, so name that user in every chat or in none")))
        }
        None => Ok(()),
    }
}

fn fill_in_session(request: &mut HttpRequest, session: Option<&str>) -> Outcome {
    let fill = |text: &str, written: fn(&str) -> String| match session {
        _ if !text.contains("{session}") => Ok(text.to_owned()),
        Some(id) => Ok(text.replace("{session}", &written(id))),
        None => Err(Failure::error("no chat before this has given a `{session}`")),
    };
    request.path = fill(&request.path, |id| segment(id).to_string())?;
    for (_, value) in &mut request.headers {
        *value = fill(value, str::to_owned)?;
    }
    if let Some(body) = &mut request.body {
        *body = serde_json::from_str(&fill(&body.to_string(), inside_quotes)?)?;
    }
    if let Some(text) = request.raw_body.as_deref().and_then(|raw| std::str::from_utf8(raw).ok()) {
        request.raw_body = Some(fill(text, str::to_owned)?.into_bytes());
    }
    Ok(())
}
