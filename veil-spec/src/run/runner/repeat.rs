//! Several attempts at one spec, and the verdict on them all.

use super::Runner;
use crate::base::failure::Failure;
use crate::data::budget::Spend;
use crate::data::config::Mode;
use crate::data::results::{Attempt, Rate, SpecResult, Status};
use crate::engine::spec::Repeat;
use crate::run::plan::Entry;

/// How many attempts to make, and how many of them must pass.
#[derive(Debug, PartialEq)]
struct Quota {
    attempts: u32,
    needed: u32,
    may_stop_early: bool,
}

impl Quota {
    /// `runs` changes the number of attempts, and keeps the share that must pass.
    fn new(repeat: Repeat, runs: Option<u32>) -> Self {
        let (own, share) = match repeat {
            Repeat::Every { attempts } => (attempts, 1.0),
            Repeat::Some { passes, attempts } => (attempts, f64::from(passes) / f64::from(attempts)),
            Repeat::Rate { minimum, attempts } => (attempts, minimum),
        };
        let attempts = runs.unwrap_or(own).max(1);
        // The margin keeps 0.7 of 10 at 7, where rounding would make it 8.
        let needed = ((share * f64::from(attempts) - 1e-9).ceil() as u32).clamp(1, attempts);
        Self { attempts, needed, may_stop_early: runs.is_none() && matches!(repeat, Repeat::Some { .. }) }
    }

    fn is_decided(&self, made: &[Attempt]) -> bool {
        let passes = tally(made, Status::Passed);
        self.may_stop_early && (passes >= self.needed || passes + (self.attempts - made.len() as u32) < self.needed)
    }

    /// It failed only if its failures alone put the quota out of reach.
    fn verdict(&self, made: &[Attempt]) -> Status {
        if tally(made, Status::Passed) >= self.needed {
            Status::Passed
        } else if self.attempts - tally(made, Status::Failed) < self.needed {
            Status::Failed
        } else {
            Status::Error
        }
    }
}

impl Runner {
    pub(super) async fn repeat(&self, entry: &Entry, result: &mut SpecResult) {
        // A recording has one attempt, and playing it again would only feign a rate.
        let is_replay = self.setup.mode == Mode::Replay;
        let quota = Quota::new(if is_replay { Repeat::default() } else { entry.spec.repeat }, self.options.runs);
        let mut made = Vec::new();
        let mut recording = None;
        while made.is_empty()
            || ((made.len() as u32) < quota.attempts && !quota.is_decided(&made) && self.reason_to_stop().is_none())
        {
            let (attempt, recorded) = self.attempt(entry).await;
            if attempt.status == Status::Skipped {
                // A skip does not take back what went wrong before it.
                if made.iter().any(|earlier| earlier.status.is_bad()) {
                    break;
                }
                result.outcome = attempt;
                return;
            }
            recording = recording.or(recorded);
            made.push(attempt);
        }
        if quota.attempts == 1 {
            result.outcome = made.swap_remove(0);
        } else {
            summarise(made, &quota, result);
            result.rate.take_if(|_| is_replay);
        }
        if let Some(recording) = recording.filter(|_| result.status() == Status::Passed) {
            self.save_recording(entry, &recording, &mut result.outcome).await;
        }
    }
}

fn summarise(made: Vec<Attempt>, quota: &Quota, result: &mut SpecResult) {
    let status = quota.verdict(&made);
    let passes = tally(&made, Status::Passed);
    let count = made.len() as u32;
    let unfinished = || {
        Attempt::unstarted(Failure::error(format!(
            "the run stopped after {count} of this spec's {} attempts",
            quota.attempts
        )))
    };
    result.outcome = Attempt {
        duration_ms: made.iter().map(|attempt| attempt.duration_ms).sum(),
        spend: made.iter().map(|attempt| attempt.spend).fold(Spend::default(), Spend::plus),
        ..made.iter().find(|attempt| attempt.status == status).cloned().unwrap_or_else(unfinished)
    };
    result.flaky = passes > 0 && tally(&made, Status::Failed) > 0;
    // Stopping when the outcome is known biases the rate, so then there is none.
    result.rate = (!quota.may_stop_early && count == quota.attempts).then(|| Box::new(rate(passes, count)));
    result.attempts = made;
}

fn tally(attempts: &[Attempt], status: Status) -> u32 {
    attempts.iter().filter(|attempt| attempt.status == status).count() as u32
}

fn rate(passes: u32, attempts: u32) -> Rate {
    const Z: f64 = 1.959_963_984_540_054;
    let n = f64::from(attempts);
    let share = f64::from(passes) / f64::from(attempts);
    let centre = share + Z * Z / (2.0 * n);
    let spread = Z * (share * (1.0 - share) / n + Z * Z / (4.0 * n * n)).sqrt();
    let interval = [centre - spread, centre + spread].map(|bound| (bound / (1.0 + Z * Z / n)).clamp(0.0, 1.0));
    // The chance that k attempts, drawn from these without replacement, all pass.
    let pass_k = (0..attempts).scan(1.0, |chance, drawn| {
        *chance *= f64::from(passes.saturating_sub(drawn)) / f64::from(attempts - drawn);
        Some(*chance)
    });
    Rate { passes, attempts, rate: share, interval, pass_k: pass_k.collect() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn attempts(letters: &str) -> Vec<Attempt> {
        let status = |letter| [Status::Passed, Status::Failed, Status::Error]["pfe".find(letter).unwrap()];
        letters.chars().map(|letter| Attempt { status: status(letter), ..Attempt::default() }).collect()
    }

    #[test]
    fn the_interval_and_pass_k_have_their_known_values() {
        let rate = rate(8, 10);
        assert_eq!(rate.interval.map(|bound| format!("{bound:.4}")), ["0.4902", "0.9433"]);
        assert_eq!([1, 2, 8].map(|index| format!("{:.4}", rate.pass_k[index])), ["0.6222", "0.4667", "0.0000"]);
    }

    #[test]
    fn an_error_is_no_pass_and_no_failure() {
        let two_of_three = Quota::new(Repeat::Some { passes: 2, attempts: 3 }, None);
        let verdicts = ["pfp", "pfe", "ff", "pee", "p"].map(|letters| two_of_three.verdict(&attempts(letters)));
        assert_eq!(verdicts, [Status::Passed, Status::Error, Status::Failed, Status::Error, Status::Error]);
        assert_eq!(
            ["p", "pp", "pf", "ff"].map(|letters| two_of_three.is_decided(&attempts(letters))),
            [false, true, false, true]
        );
    }

    #[test]
    fn more_runs_keep_the_share_and_never_stop_early() {
        let quota = |repeat, runs| Quota::new(repeat, Some(runs));
        assert_eq!(
            quota(Repeat::Some { passes: 2, attempts: 3 }, 10),
            Quota { attempts: 10, needed: 7, may_stop_early: false }
        );
        assert_eq!(quota(Repeat::Rate { minimum: 0.7, attempts: 3 }, 10).needed, 7);
        assert_eq!(quota(Repeat::default(), 5).needed, 5);
    }
}
