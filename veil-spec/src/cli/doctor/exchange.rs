//! The scripted exchanges that an agent is put through.

use std::sync::Arc;

use serde_json::json;

use crate::base::failure::{Failure, Outcome};
use crate::base::place::Place;
use crate::base::text::{quote_up_to, random};
use crate::data::model::{Api, ModelRequest};
use crate::data::script::{Turn, call, relay_tool_result, say};
use crate::engine::context::{Context, RunSetup};
use crate::engine::step::{self, Action, Prompting, StepData};
use crate::run::runner::preflight;
use crate::target::{ConfiguredTarget, Job};
use crate::witness::tap::Script;

/// One plain exchange, and one with a tool if the agent can read a file.
pub(super) async fn exercise(run: &RunSetup, target: &ConfiguredTarget) -> Outcome<(Api, &'static str)> {
    preflight::scripted(run, target, |context| async move {
        let first = echo(&context, Job::default()).await?;
        if !first.tool_names().into_iter().any(|tool| tool == "read_file") {
            return Ok((first.api, "a prompt and a reply get through; it has no read_file tool to try"));
        }
        let word = format!("FILE_{}", random(6));
        context.site.files()?.write("doctor.txt", &word)?;
        let turns = vec![call("read_file", json!({ "file_path": "doctor.txt" })), relay_tool_result().repeating()];
        let job = Job { prompt: "Read doctor.txt.".to_owned(), ..Job::default() };
        let (_, requests) = converse(&context, job, turns).await?;
        let results: Vec<_> = requests.iter().flat_map(|request| request.tool_results()).collect();
        if !results.iter().any(|result| result.contains(&word)) {
            return Err(Failure::failed("the model called read_file, and was not sent the file's content")
                .with("it was sent", quote_up_to(&results.concat(), 300)));
        }
        Ok((first.api, "a prompt, a reply and a tool's result get through"))
    })
    .await
}

/// Checks that a prompt reaches the model and its answer comes back. Gives the request.
pub(super) async fn echo(context: &Arc<Context>, job: Job) -> Outcome<ModelRequest> {
    let prompt = format!("Say hello to {}.", random(6));
    let answer = format!("Hello, {}.", random(6));
    let job = Job { prompt: prompt.clone(), ..job };
    let (reply, requests) = converse(context, job, vec![say(&answer).optional().repeating()]).await?;
    let refuse = |why: &str| Failure::failed(why).with("its reply", quote_up_to(&reply, 300));
    if requests.is_empty() {
        return Err(refuse("the agent never called the model that it was given"));
    }
    let request = requests.into_iter().find(|request| request.has_user_text(&prompt));
    let request = request.ok_or_else(|| refuse("the prompt did not reach the model"))?;
    if reply.contains(&answer) { Ok(request) } else { Err(refuse("the model's answer is not in the agent's reply")) }
}

/// Gives the reply, and what the model was sent.
pub(super) async fn converse(
    context: &Arc<Context>,
    job: Job,
    turns: Vec<Turn>,
) -> Outcome<(String, Vec<ModelRequest>)> {
    let run = Prompting { job, script: Some(Script { turns, place: Place::default() }), ..Prompting::default() };
    let evidence = step::execute(context, StepData::new(Action::Prompt(Box::new(run)), Place::default()), None).await?;
    let requests = evidence.exchanges.iter().flatten().map(|exchange| ModelRequest::clone(&exchange.request)).collect();
    Ok((evidence.run.map(|run| run.trace.reply).unwrap_or_default(), requests))
}
