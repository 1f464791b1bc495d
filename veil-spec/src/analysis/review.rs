//! A person's review of the replies in a stored run.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::base::text;
use crate::data::results::{Attempt, RunResult, SpecResult};
use crate::os::stored;

const FORMAT: u32 = 1;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Review {
    pub(crate) format: u32,
    /// When the run started.
    pub(crate) run: String,
    pub(crate) samples: Vec<Sample>,
    pub(crate) recommendation: Option<String>,
    /// How often the judge and the person agreed.
    pub(crate) agreement: Agreement,
}

/// One reply, and the answers so far. `None` is a question that is still to be asked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Sample {
    pub(crate) spec: String,
    pub(crate) target: String,
    pub(crate) agent: String,
    pub(crate) prompt: String,
    pub(crate) reply: String,
    /// `None` when no judge saw it.
    pub(crate) judge_passed: Option<bool>,
    /// From 1 to 5. A reply may be reviewed without one, and then has no notes.
    #[serde(default)]
    pub(crate) score: Option<u8>,
    pub(crate) accurate: Option<String>,
    pub(crate) severities_right: Option<String>,
    pub(crate) missing: Option<String>,
    pub(crate) wrong: Option<String>,
    #[serde(default)]
    pub(crate) notes: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Agreement {
    pub(crate) agreed: usize,
    /// The judge passed a reply that the person did not find accurate.
    pub(crate) judge_too_kind: usize,
    pub(crate) judge_too_strict: usize,
}

/// The name of a review's file, unless the person gives one.
pub(crate) fn file_name(run: &RunResult, agent: Option<&str>) -> String {
    let started: String = run.info.started.chars().filter(char::is_ascii_alphanumeric).collect();
    let of_agent = agent.map(|agent| format!("-{}", text::file_name(agent))).unwrap_or_default();
    format!("review-{started}{of_agent}.json")
}

impl Review {
    /// The review that was begun in this file, else a new one.
    pub(crate) fn open(path: &Path, run: &RunResult) -> Result<Self, String> {
        if !path.exists() {
            return Ok(Self { format: FORMAT, run: run.info.started.clone(), ..Self::default() });
        }
        let review: Self = stored::read(path, "review", FORMAT)?;
        let replies = replies(run);
        let is_in_run = |sample: &Sample| replies.iter().any(|reply| sample.is_of(reply));
        if review.run != run.info.started || !review.samples.iter().all(is_in_run) {
            return Err(format!("{} is the review of another run; name a new file with --out", path.display()));
        }
        Ok(review)
    }

    pub(crate) fn save(&mut self, path: &Path) -> Result<(), String> {
        self.count_agreement();
        stored::write(path, self)
    }

    pub(crate) fn mean_score(&self) -> Option<f64> {
        let scores: Vec<_> = self.samples.iter().filter_map(|sample| sample.score).map(f64::from).collect();
        (!scores.is_empty()).then(|| scores.iter().sum::<f64>() / scores.len() as f64)
    }

    /// A reply is accurate only if the person said yes.
    fn count_agreement(&mut self) {
        self.agreement = Agreement::default();
        for sample in &self.samples {
            match sample.judge_passed.zip(sample.accurate.as_deref().map(|answer| answer == "yes")) {
                Some((true, false)) => self.agreement.judge_too_kind += 1,
                Some((false, true)) => self.agreement.judge_too_strict += 1,
                Some(_) => self.agreement.agreed += 1,
                None => {}
            }
        }
    }

    /// Draws from the replies until there are `size` samples. Those that are there stay.
    /// Says whether there was any reply to draw from.
    pub(crate) fn draw(&mut self, run: &RunResult, agent: Option<&str>, size: usize) -> bool {
        let mut replies = replies(run);
        replies.retain(|reply| agent.is_none_or(|agent| reply.agent == agent));
        let has_replies = !replies.is_empty();
        let seed = self.run.bytes().fold(0_u64, |seed, byte| seed.wrapping_mul(31).wrapping_add(byte.into()));
        fastrand::Rng::with_seed(seed).shuffle(&mut replies);
        for reply in replies {
            if self.samples.len() < size && !self.samples.iter().any(|sample| sample.is_of(&reply)) {
                self.samples.push(reply);
            }
        }
        has_replies
    }
}

impl Sample {
    pub(crate) fn is_finished(&self) -> bool {
        let answers = [&self.accurate, &self.severities_right, &self.missing, &self.wrong];
        answers.iter().all(|answer| answer.is_some()) && (self.score.is_none() || self.notes.is_some())
    }

    fn is_of(&self, other: &Self) -> bool {
        (&self.spec, &self.target, &self.prompt, &self.reply)
            == (&other.spec, &other.target, &other.prompt, &other.reply)
    }
}

/// Every reply of every attempt.
fn replies(run: &RunResult) -> Vec<Sample> {
    let of_spec = |spec: &SpecResult| {
        let attempts = if spec.attempts.is_empty() { std::slice::from_ref(&spec.outcome) } else { &spec.attempts };
        attempts.iter().flat_map(|attempt| of_attempt(spec, attempt)).collect::<Vec<_>>()
    };
    run.specs.iter().flat_map(of_spec).collect()
}

fn of_attempt<'a>(spec: &'a SpecResult, attempt: &'a Attempt) -> impl Iterator<Item = Sample> + 'a {
    attempt.steps.iter().filter_map(|step| {
        let run = step.run.as_ref().filter(|run| !run.reply.trim().is_empty())?;
        let verdicts = step.checks.iter().filter_map(|check| Some(check.judgement.as_ref()?.passed));
        Some(Sample {
            spec: spec.id.clone(),
            target: spec.target.clone(),
            agent: run.agent.clone(),
            prompt: run.prompt.clone(),
            reply: run.reply.clone(),
            judge_passed: verdicts.reduce(|a, b| a && b),
            ..Sample::default()
        })
    })
}
