//! Running a case's steps on the target that it meets.

use std::collections::HashMap;
use std::sync::Arc;

use super::{CaseBody, conversation};
use crate::base::failure::{Failure, Outcome};
use crate::data::matcher::at_most;
use crate::data::trace::{Ending, Trace};
use crate::engine::context::Context;
use crate::engine::step::{Action, execute};
use crate::os::http::segment;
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
    for step in steps {
        let mut step = step.clone();
        attempt.bind(&mut step)?;
        let mut user_of_chat = None;
        if let Action::Http(request) = &mut step.action
            && request.path.contains("{session}")
        {
            let session = chats.last().and_then(|chat| chat.session_id.as_ref());
            let id = session.ok_or_else(|| Failure::error("no chat before this has given a `{session}`"))?;
            request.path = request.path.replace("{session}", &segment(id));
        }
        if let Action::Prompt(run) = &mut step.action {
            run.job.supplied = run.job.supplied.iter().map(SuppliedTool::anew).collect();
            user_of_chat = (run.job.kind == JobKind::Chat).then(|| run.job.user.clone());
            if let Session::Resume(id) = &mut run.job.session {
                let session = sessions_of_users.remove(&run.job.user).flatten();
                if session.is_none() && body.rules.is_some() && has_failed {
                    // A run that fails owes nobody a session.
                    return Ok(());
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
