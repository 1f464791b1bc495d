//! Running one step: its action, then its checks, into the ledger.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Instant;

use super::journal::Journal;
use super::watch::{self, Start};
use super::{Acted, StepData, act, record};
use crate::base::failure::{Failure, Kind, Outcome, panic_message};
use crate::base::shared::Backoff;
use crate::base::text;
use crate::data::results::{CheckResult, Status, StepResult};
use crate::engine::context::Context;
use crate::engine::prompt_snapshot;
use crate::engine::stubs::Stubs;
use crate::target::Conversations;
use crate::witness::check::{Check, Evidence, Question, Test, standing};
use crate::witness::judge::evidence_text;
use crate::witness::tap::Unused;

/// `built` is the step's entry in the ledger, if it got one when it was built.
pub(crate) async fn execute(context: &Arc<Context>, mut step: StepData, built: Option<usize>) -> Outcome<Evidence> {
    step.checks.iter_mut().for_each(|check| prompt_snapshot::bind(check, context));
    // A judge costs money, so it is asked only once all else holds.
    step.checks.sort_by_key(|check| matches!(check.test, Test::Judge(_)));
    let step = Arc::new(step);
    let noted = Journal::begin(context, &step);
    let began = Instant::now();
    let name = step.name.clone().unwrap_or_else(|| step.action.name(context.target()));
    let checks = step.checks.iter().map(|check| result_of(check, Status::NotReached, None)).collect();
    let pending =
        StepResult { name, status: Status::NotReached, place: step.place.clone(), checks, ..StepResult::default() };
    let entry = context.ledger.lock().start(built, pending.clone());
    let patience = step.patience.map(|patience| patience.unwrap_or_else(|| context.patience()));
    let mut backoff = Backoff::new();
    // A step that is repeated gives its scripts to the tap only once.
    let start = watch::start(context, &step);
    let (mut result, mut seen) = loop {
        let mut result = pending.clone();
        let seen = observe(context, &step, start.clone(), began, &mut result).await;
        let is_lasting =
            context.tap_if_started().is_some_and(|tap| tap.problem().or_else(|| tap.violation()).is_some());
        match (&seen, patience) {
            (Err(failure), Some(patience)) if failure.kind == Kind::Failed && !is_lasting => {
                // An agent may be slow to start, and the spec's own timeout bounds this.
                let may_still_come = step.patience == Some(None) && Conversations::of(&context.site).is_any_working();
                if began.elapsed() >= patience && !may_still_come {
                    result.name += &format!(", for {patience:?}");
                    break (result, seen);
                }
                context.ledger.lock().update(entry, result, false);
                backoff.pause().await;
            }
            _ => break (result, seen),
        }
    };
    if let Ok(evidence) = &seen
        && let Err(failure) = judge(context, &step, evidence, &mut result).await
    {
        seen = Err(failure);
    }
    if context.setup.is_in_a_test {
        seen = told_in_full(seen, &result);
    }
    noted.inspect(|noted| Journal::end(context, *noted, &seen));
    result.status = Status::of(seen.as_ref().err());
    result.duration_ms = began.elapsed().as_millis() as u64;
    context.ledger.lock().update(entry, result, true);
    seen
}

/// Names the check that did not pass. A test cannot be skipped halfway, so a skipped check is an error.
fn told_in_full(seen: Outcome<Evidence>, result: &StepResult) -> Outcome<Evidence> {
    let Some((check, failure)) = result.checks.iter().find_map(|check| Some((check, check.problem.clone()?))) else {
        return seen;
    };
    let kind = if failure.kind == Kind::Skipped { Kind::Error } else { failure.kind };
    let message = format!("expected at {}: {}\n{}", check.place, check.name, failure.message).trim_end().to_owned();
    Err(Failure { kind, message, ..failure })
}

/// Acts, and applies every check but the judge's.
async fn observe(
    context: &Arc<Context>,
    step: &Arc<StepData>,
    start: Outcome<Start>,
    began: Instant,
    result: &mut StepResult,
) -> Outcome<Evidence> {
    let acted = async { context.on_runtime(act::act(context.clone(), step.clone(), start?)).await }.await;
    if let Ok(acted) = &acted {
        result.run = record::of(&acted.evidence).map(Box::new);
    }
    // What the tap saw go wrong is the cause of whatever else did.
    let extra = |name: &str, place| CheckResult { name: name.to_owned(), place, ..CheckResult::default() };
    if let Some(failure) = context.tap_if_started().and_then(|tap| tap.violation()) {
        let (name, says) = standing::VALID_REQUEST;
        let failure = of_standing_check(failure, name);
        result.checks.insert(
            0,
            CheckResult { status: Status::Failed, problem: Some(failure.clone()), ..extra(says, step.place.clone()) },
        );
        return Err(failure);
    }
    let cause = context.tap_if_started().and_then(|tap| tap.problem()).or_else(|| context.meter.verify().err());
    let cause = cause.or_else(|| Conversations::of(&context.site).problem());
    let stubs = Stubs::of(&context.site);
    result.stub_requests = stubs.record(began);
    let Acted { mut evidence, unused } = match (acted, stubs.problem().or(cause)) {
        (Ok(acted), None) => acted,
        (_, Some(failure)) | (Err(failure), None) => return Err(result.problem.insert(failure).clone()),
    };
    if evidence.stubs.is_empty() {
        evidence.stubs = Stubs::evidence(&context.site, Some(began));
    }
    // Checks that nobody asked for are shown only when they fail.
    let unasked = |result: &mut StepResult, position: usize, check: CheckResult, failure: Failure| {
        let failure = with_tool_errors(failure, &evidence);
        result.checks.insert(
            position,
            CheckResult { status: Status::of(Some(&failure)), problem: Some(failure.clone()), ..check },
        );
        Err(failure)
    };
    if let Some(check) = step.assumed()
        && let Err(failure) = apply(&check, &evidence)
    {
        return unasked(result, 0, result_of(&check, Status::Failed, None), failure);
    }
    let plain = step.checks.iter().take_while(|check| matches!(check.test, Test::Plain(_))).count();
    for (check, entry) in step.checks[..plain].iter().zip(&mut result.checks) {
        let problem = apply(check, &evidence).err().map(|failure| with_tool_errors(failure, &evidence));
        *entry = result_of(check, Status::of(problem.as_ref()), problem.clone());
        problem.filter(|failure| failure.kind != Kind::Skipped).map_or(Ok(()), Err)?;
    }
    if let Err(unknown) = step.turned_off.iter().try_for_each(|name| standing::ensure_known(name)) {
        return Err(result.problem.insert(Failure::error(unknown)).clone());
    }
    let turned_off = || step.turned_off.iter().chain(&context.site.profile().without_checks);
    for check in standing::ALL.iter().filter(|check| !turned_off().any(|name| name == check.name)) {
        if let Some(Err(failure)) = check.apply(&evidence) {
            let failure = of_standing_check(failure, check.name);
            return unasked(result, plain, extra(check.says, step.place.clone()), failure);
        }
    }
    match unused {
        Some(Unused { place, failure }) => unasked(result, plain, extra("the whole script is used", place), failure),
        None => Ok(evidence),
    }
}

fn of_standing_check(failure: Failure, name: &str) -> Failure {
    failure.with(
        "note",
        format!(
            "every run gets this check; to turn it off, name `{name}` in `without_check`, or a file's `without_checks`"
        ),
    )
}

async fn judge(context: &Arc<Context>, step: &StepData, evidence: &Evidence, result: &mut StepResult) -> Outcome {
    for (check, entry) in step.checks.iter().zip(&mut result.checks) {
        let Test::Judge(question) = &check.test else { continue };
        let verdict = ask(context, question.clone(), evidence).await;
        let problem = match &verdict {
            Ok(judgement) if judgement.passed => None,
            Ok(judgement) if judgement.reason.is_empty() => {
                Some(Failure::failed("the judge said no, and gave no reason"))
            }
            Ok(judgement) => Some(Failure::failed("").with("the judge", &judgement.reason)),
            Err(failure) => Some(failure.clone()),
        };
        let reply =
            evidence.run.as_ref().filter(|_| verdict.is_ok()).map(|run| text::quote_up_to(&run.trace.reply, 300));
        let problem = problem.map(|failure| failure.with("the reply", reply.unwrap_or_default()));
        *entry = CheckResult {
            judgement: verdict.ok().map(Box::new),
            ..result_of(check, Status::of(problem.as_ref()), problem.clone())
        };
        problem.filter(|failure| failure.kind != Kind::Skipped).map_or(Ok(()), Err)?;
    }
    context.meter.verify().inspect_err(|failure| result.problem = Some(failure.clone()))
}

async fn ask(
    context: &Arc<Context>,
    question: Question,
    evidence: &Evidence,
) -> Outcome<crate::data::results::Judgement> {
    let judge = context.judge.clone();
    let text = evidence_text(evidence)?;
    context.on_runtime(async move { judge.decide(&question, &text).await }).await
}

fn apply(check: &Check, evidence: &Evidence) -> Outcome {
    catch_unwind(AssertUnwindSafe(|| check.apply(evidence)))
        .unwrap_or_else(|panic| Err(Failure::failed(format!("the check panicked: {}", panic_message(&*panic)))))
}

fn result_of(check: &Check, status: Status, problem: Option<Failure>) -> CheckResult {
    CheckResult {
        name: check.name.clone(),
        status,
        level: check.level,
        place: check.place.clone(),
        problem,
        judgement: None,
    }
}

/// A tool's own error is the likeliest cause of whatever failed after it.
fn with_tool_errors(failure: Failure, evidence: &Evidence) -> Failure {
    if failure.kind == Kind::Skipped {
        return failure;
    }
    let shown = failure.to_string();
    let calls = evidence.tool_calls().unwrap_or_default();
    let errors = calls
        .iter()
        .filter(|call| call.is_error == Some(true))
        .map(ToString::to_string)
        .filter(|call| !shown.contains(call));
    failure.with("tool error", errors.take(3).collect::<Vec<_>>().join("\n"))
}
