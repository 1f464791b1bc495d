//! The judge: a separate model that is asked whether the evidence meets a criterion.

mod answer;
pub(crate) mod calibration;
mod client;
mod cut_input;
mod prompt;
mod reading;
mod scores;
mod seal;
mod verdict;

use std::sync::Arc;

pub(crate) use self::prompt::evidence_text;
use self::seal::Seal;
use crate::base::failure::{Failure, Outcome};
use crate::base::redact::Redactor;
use crate::base::shared::Shared;
use crate::data::budget::{Meter, Spend};
use crate::data::config::Endpoint;
use crate::data::model::ModelReply;
use crate::data::results::Judgement;
use crate::witness::check::Question;
use crate::witness::recording::{Player, Verdict};

const NO_VERDICT: &str = "the judge gave no usable verdict";

/// One spec's way to its verdicts.
#[derive(Clone, Default)]
pub(crate) struct Judge {
    pub(crate) source: Source,
    pub(crate) meter: Meter,
    pub(crate) run_meter: Meter,
    pub(crate) redactor: Redactor,
    /// Every question and its answer, for a recording.
    pub(crate) verdicts: Shared<Vec<Verdict>>,
    /// The same for a reader, with the calls that failed.
    pub(crate) transcript: Shared<String>,
    /// Calls that have begun and not ended.
    pub(crate) open_calls: Shared<usize>,
}

#[derive(Clone, Default)]
pub(crate) enum Source {
    #[default]
    Absent,
    Live(Arc<Endpoint>),
    Replay(Arc<Player>),
}

impl Judge {
    /// `Ok` is a verdict either way. Anything that is not clearly a verdict is an error.
    pub(crate) async fn decide(&self, question: &Question, evidence: &str) -> Outcome<Judgement> {
        if matches!(self.source, Source::Absent) {
            return Err(Failure::skipped("no judge"));
        }
        if evidence.trim().is_empty() {
            return Err(Failure::failed("there is nothing to judge: the evidence is empty"));
        }
        let original = evidence;
        let evidence = self.redactor.text(original);
        let seal = Seal::fresh();
        let mut prompt = prompt::write(question, &evidence, &seal)?;
        if evidence != original {
            prompt.tell_of_redaction();
        }
        *self.open_calls.lock() += 1;
        let answer = self.ask(question, &prompt).await;
        *self.open_calls.lock() -= 1;
        let said = answer.as_ref().map_or_else(ToString::to_string, |(reply, _)| reply.text.clone());
        *self.transcript.lock() +=
            &format!("=== instructions\n{}\n=== question\n{}\n=== answer\n{said}\n\n", prompt.system, prompt.user);
        let (mut reply, spend) = answer?;
        let is_live = matches!(self.source, Source::Live(_));
        if !is_live {
            reply.text = seal.restore(&reply.text);
        }
        self.meter.add(spend);
        let unclear = |why: String| {
            Failure::error(format!("{NO_VERDICT}: {why}"))
                .with("it said", crate::base::text::quote_up_to(&reply.text, 600))
        };
        if !reply.is_complete() {
            return Err(unclear("its answer was cut off".to_owned()));
        }
        if !reply.calls.is_empty() {
            return Err(unclear("it stopped to call a tool".to_owned()));
        }
        if is_live && let Some(why) = reply.usage.and_then(|usage| cut_input::detect(&prompt, usage.input)) {
            return Err(unclear(why));
        }
        let judgement = reading::read(question, &reply.text, &evidence, &seal);
        let judgement = Judgement { spend, ..judgement.map_err(unclear)? };
        reply.text = seal.hide(&reply.text);
        self.verdicts.lock().push(Verdict { question: prompt.user, answer: reply });
        Ok(judgement)
    }

    pub(crate) fn is_being_asked(&self) -> bool {
        *self.open_calls.lock() > 0
    }

    async fn ask(&self, question: &Question, prompt: &prompt::Prompt) -> Outcome<(ModelReply, Spend)> {
        match &self.source {
            Source::Absent => Err(Failure::skipped("no judge")),
            Source::Replay(player) => {
                let reply = player
                    .verdict_on(&prompt.user)
                    .unwrap_or_else(|| Err(Failure::skipped("recorded without a judge")))?;
                let spend = Spend::new(Some(reply.usage.unwrap_or_default()), Some(0.0));
                Ok((reply, spend))
            }
            Source::Live(endpoint) => {
                self.meter.verify()?;
                self.run_meter.admit()?;
                let model = if let Question::Rubric(rubric) = question { rubric.model.as_deref() } else { None };
                let asked = client::ask(endpoint, model.unwrap_or(&endpoint.name), prompt).await;
                asked.map_err(|failure| Failure {
                    message: format!("the judge could not be asked: {}", failure.message),
                    ..failure
                })
            }
        }
    }
}

/// One tiny request, which shows that a model answers and what it says of its cost.
pub(crate) async fn greet(endpoint: &Endpoint) -> Outcome<Spend> {
    let prompt = prompt::Prompt { system: "Answer with one word.".to_owned(), user: "Say OK.".to_owned() };
    client::ask(endpoint, &endpoint.name, &prompt).await.map(|(_, spend)| spend)
}

#[cfg(any(test, fuzzing))]
mod fuzz;
#[cfg(any(test, fuzzing))]
pub(crate) use self::fuzz::fuzz;
