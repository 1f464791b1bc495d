//! Case files: three formats that load into one [`Case`], which is made of the same steps as a spec.

mod agentboot;
mod common;
mod conversation;
mod find;
mod format;
mod lightspeed;
mod load;
mod native;
mod play;
mod reader;
mod referred;
mod scripts;
mod write;
mod yaml;

use std::sync::Arc;
use std::time::Duration;

pub(crate) use self::lightspeed::without_root;
pub(crate) use self::load::{as_json, from_text, load};
pub(crate) use self::native::schema;
pub(crate) use self::write::as_yaml;
use crate::base::place::Place;
use crate::data::budget::Budget;
use crate::engine::spec::{Body, CaseInfo, Repeat, Spec};
use crate::engine::step::{Action, Rules, StepData};
use crate::witness::check::{Check, Test};

#[derive(Clone, Default)]
struct Case {
    group: String,
    name: String,
    description: String,
    place: Place,
    agent: Option<String>,
    tags: Vec<String>,
    ignored: Option<String>,
    /// Beyond those that its steps imply.
    needs: Vec<String>,
    timeout: Option<Duration>,
    non_blocking: bool,
    side_by_side: bool,
    repeat: Repeat,
    budget: Budget,
    body: CaseBody,
}

/// What a case does once it runs.
#[derive(Clone, Default)]
struct CaseBody {
    /// `Session::Resume` stands here for the conversation of the chat before.
    steps: Vec<StepData>,
    /// The steps for a target with named file roots, where those differ.
    steps_with_roots: Option<Vec<StepData>>,
    /// Asked for only on a target that can switch models.
    preferred_model: Option<String>,
    rules: Option<Rules>,
}

impl Case {
    fn checks(&self) -> impl Iterator<Item = &Check> {
        self.body.steps.iter().flat_map(|step| &step.checks)
    }

    fn into_spec(mut self) -> Spec {
        let of_rules = self.body.rules.iter().flat_map(Rules::checks).map(|check| check.level);
        let level = self.checks().map(|check| check.level).chain(of_rules).max().unwrap_or(1);
        // An agent that hangs is for the rules to report.
        self.timeout = self.timeout.or(self.body.rules.as_ref().map(|rules| rules.longest(self.body.steps.len())));
        let is_only_judged =
            self.body.rules.is_none() && self.checks().all(|check| matches!(check.test, Test::Judge(_)));
        for step in &self.body.steps {
            match &step.action {
                Action::Converse(made) => {
                    self.needs.extend(made.what.needs().iter().chain(&step.needs).map(ToString::to_string));
                }
                Action::Prompt(run) => self.needs.extend(run.job.needs().iter().map(ToString::to_string)),
                Action::WriteFile { .. } => self.needs.push("workspace".to_owned()),
                Action::Http(_) => self.needs.push("http-service".to_owned()),
                Action::Server(_) => self.needs.push("control".to_owned()),
                _ => {}
            }
        }
        self.needs.dedup();
        self.body.steps.iter_mut().for_each(|step| step.checks.shrink_to_fit());
        self.body.steps.shrink_to_fit();
        let body = Arc::new(self.body);
        Spec {
            group: self.group,
            name: self.name,
            level: Some(level),
            tags: self.tags,
            ignored: self.ignored,
            test_name: None,
            description: self.description,
            place: self.place,
            source_folder: None,
            needs: self.needs,
            timeout: self.timeout,
            non_blocking: self.non_blocking,
            side_by_side: self.side_by_side,
            is_portable: false,
            repeat: self.repeat,
            budget: self.budget,
            case: Some(CaseInfo { agent: self.agent, is_only_judged }),
            body: Body::Steps(Arc::new(move |context| Box::pin(play::play(body.clone(), context)))),
        }
    }
}

#[cfg(any(test, fuzzing))]
mod fuzz;
#[cfg(any(test, fuzzing))]
pub(crate) use self::fuzz::fuzz;
#[cfg(test)]
mod tests;
