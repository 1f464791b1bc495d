//! Holding all of a case to the rules, as its last step.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::future::BoxFuture;
use serde_json::{Value, json};

use super::journal::Journal;
use super::{Acted, Action, OwnAction, StepData, execute, story, watched};
use crate::base::failure::{Failure, Outcome};
use crate::base::place::Place;
use crate::data::script::Breakage;
use crate::engine::context::Context;
use crate::engine::stubs::Stubs;
use crate::target::{Capability, Conversations};
use crate::witness::check::Check;
use crate::witness::rules::{self, Rule, Story};

/// Most agents wait minutes on a silent stream, which is their right, so we do not.
const PATIENCE_WITH_A_STALL: Duration = Duration::from_secs(5);
/// How many times the patience one step may take, however busy its agent is.
const LONGEST_STEP: u32 = 3;

#[derive(Clone)]
pub(crate) struct Rules {
    pub(crate) held: Vec<Rule>,
    /// The case lists them one by one, so each must have had something to look at.
    pub(crate) are_named: bool,
    /// How long the agent may go without ending or asking its model.
    pub(crate) patience: Duration,
    pub(crate) place: Place,
}

impl Rules {
    pub(crate) fn checks(&self) -> Vec<Check> {
        let are_named = self.are_named;
        let check = |&rule: &Rule| {
            let check = Check::new(format!("{rule}: {}", rule.says()), 3, move |evidence| {
                let noted = |key: &str| evidence.value.as_ref().and_then(|notes| notes[key][rule.name()].as_str());
                match (noted("broken"), noted("blind")) {
                    (Some(how), _) => Err(Failure::failed(how)),
                    (None, Some(lack)) if are_named => Err(Failure::error(format!("there is no telling: {lack}"))),
                    (None, _) => Ok(()),
                }
            });
            Check { place: self.place.clone(), ..check }
        };
        self.held.iter().map(check).collect()
    }

    /// How long a case of this many steps can take.
    pub(crate) fn longest(&self, steps: usize) -> Duration {
        self.patience.saturating_mul(LONGEST_STEP).saturating_mul(steps as u32 + 1) + Duration::from_secs(60)
    }

    /// Runs the case's steps, for as long as the agent is worth waiting for, and then the rules.
    pub(crate) async fn hold(&self, context: &Arc<Context>, steps: impl Future<Output = Outcome>) -> Outcome {
        if !context.setup.plays_scripts(context.target()) {
            return Err(Failure::skipped("`rules` need a script, and the tap as the agent's model"));
        }
        let journal = Journal::keep(context);
        let played = tokio::select! {
            played = steps => played,
            overrun = self.overrun(context) => {
                journal.lock().overrun = Some(overrun);
                context.ledger.lock().give_up();
                Conversations::of(&context.site).end();
                Ok(())
            }
        };
        let last = StepData { checks: self.checks(), ..StepData::new(Action::own(Hold), self.place.clone()) };
        played.and(execute(context, last, None).await.map(drop))
    }

    /// Gives whether the agent was silent, and for how many seconds it was waited for.
    async fn overrun(&self, context: &Context) -> (bool, u64) {
        let journal = Journal::keep(context);
        let (mut step, mut request) = ((0, Instant::now()), (0, Instant::now()));
        loop {
            tokio::time::sleep(Duration::from_millis(100)).await;
            let tap = context.tap_if_started();
            let requests = tap.as_ref().map_or(0, |tap| tap.request_count());
            for (seen, now) in [(&mut step, journal.lock().entries.len()), (&mut request, requests)] {
                if seen.0 != now {
                    *seen = (now, Instant::now());
                }
            }
            let last = tap.and_then(|tap| tap.played(requests.checked_sub(1)?));
            let is_stalled = last.is_some_and(|last| last.turn.delivery.breakage == Some(Breakage::Stall));
            let patience = if is_stalled { self.patience.min(PATIENCE_WITH_A_STALL) } else { self.patience };
            if step.1.max(request.1).elapsed() > patience {
                return (true, patience.as_secs());
            } else if step.1.elapsed() > self.patience * LONGEST_STEP {
                return (false, (self.patience * LONGEST_STEP).as_secs());
            }
        }
    }
}

struct Hold;

impl OwnAction for Hold {
    fn name(&self) -> String {
        "the rules".to_owned()
    }

    fn perform<'a>(&'a self, context: &'a Context) -> BoxFuture<'a, Outcome<Acted>> {
        Box::pin(async move {
            let journal = Journal::keep(context);
            let profile = context.site.profile();
            let (mut story, is_live, has_overrun) = {
                let mut journal = journal.lock();
                journal.tap = context.tap_if_started();
                let is_live = journal.entries.iter().any(|entry| matches!(entry.step.action, Action::Converse(_)));
                (story::of(&journal), is_live, journal.overrun.is_some())
            };
            story.workspace = context.site.files_if_made();
            story.stub_changes = Stubs::of(&context.site).changes();
            story.resent_blindly = Stubs::of(&context.site).resent_blindly();
            story.without_checks.clone_from(&profile.without_checks);
            story.is_service = profile.has(Capability::HttpService);
            story.replies_with_all_output = profile.replies_with_all_output;
            if !has_overrun {
                story.left_running = left_running(context, &story, is_live || story.is_service).await;
            }
            let breaches = rules::breaches(&story);
            let mut acted = Acted::default();
            let broken: Value = breaches.iter().map(|it| (it.rule.name(), it.how.as_str())).collect();
            // A rule has seen little of a run that crashed or hung.
            let early_end = breaches.iter().find(|it| [Rule::EndsInTime, Rule::EndsAsUndisturbed].contains(&it.rule));
            let lack = |rule| rules::blind_spot(rule, &story).or(early_end.map(|end| end.how.as_str()));
            let blind: Value = Rule::ALL.iter().map(|rule| (rule.name(), lack(*rule))).collect();
            acted.evidence.value = Some(json!({ "broken": broken, "blind": blind }));
            let is_unclear = story::waited_in_vain(&journal.lock()) && !breaches.iter().any(|it| it.rule.is_defect());
            journal.lock().breaches = Some(breaches);
            if is_unclear {
                Err(Failure::error("the conversation never came to what it waited for"))
            } else {
                Ok(acted)
            }
        })
    }
}

/// Of an agent that lives on, only the model's own commands count. One that was put in the background may stay.
async fn left_running(context: &Context, story: &Story, lives_on: bool) -> Option<Vec<String>> {
    let calls =
        story.requests.iter().filter_map(|request| request.played.as_ref()).flat_map(|played| &played.reply.calls);
    let commands: Vec<_> = calls.filter_map(|call| call.arguments["command"].as_str()).collect();
    let is_in_background = |command: &&str| command.split_whitespace().any(|word| word.trim_end_matches(')') == "&");
    if commands.iter().any(is_in_background) || (lives_on && commands.is_empty()) {
        return None;
    }
    let is_scripted = |line: &str| {
        line.contains(' ') && commands.iter().any(|it| it.contains(line) || (it.len() > 20 && line.contains(it)))
    };
    watched::left_running(context, |line| !lives_on || is_scripted(line)).await
}
