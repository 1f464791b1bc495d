//! `review`: the questions, on a terminal or a pipe. Each answer is saved before the next is asked for.

use std::path::{Path, PathBuf};

use clap::{Args, value_parser};

use super::ask;
use crate::analysis::review::{self, Agreement, Review, Sample};
use crate::base::text::{count, printable};
use crate::data::results::{REPORT_FORMAT, RunResult, TROUBLE};
use crate::os::stored;
use crate::report::console::{self, LABEL, QUIET, paint};

const EXTENTS: [&str; 3] = ["yes", "partly", "no"];

#[derive(Args)]
pub(super) struct ReviewArgs {
    /// The run, as --json wrote it
    #[arg(value_name = "REPORT")]
    report: PathBuf,
    /// How many replies to look at
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = value_parser!(u16).range(1..))]
    sample: u16,
    /// Look only at this agent's replies
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Where the answers go, and are taken up from [default: beside the report, named after the run]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub(super) fn review(args: &ReviewArgs) -> Result<u8, String> {
    let run: RunResult = stored::read(&args.report, "report of a run", REPORT_FORMAT)?;
    let agent = args.agent.as_deref();
    let path = args.out.clone().unwrap_or_else(|| args.report.with_file_name(review::file_name(&run, agent)));
    let mut review = Review::open(&path, &run)?;
    if !review.draw(&run, agent, args.sample.into()) {
        let whose = agent.map(|agent| format!(" by {agent}")).unwrap_or_default();
        return Err(format!("{} has no reply{whose} to review", args.report.display()));
    }
    stored::check_writable(&path)?;
    let is_finished = interview(&mut review, &path)?;
    if let Some(mean) = review.mean_score() {
        console::print(&format!("\nYour mean score is {mean:.1} of 5.\n"));
    }
    let Agreement { agreed, judge_too_kind, judge_too_strict } = review.agreement;
    console::print(&match agreed + judge_too_kind + judge_too_strict {
        0 => "\nNo judge had seen the replies that you answered for.\n".to_owned(),
        both => format!(
            "\nThe judge agreed with you on {agreed} of {both}: it passed {judge_too_kind} that you did not find accurate, \
             and failed {judge_too_strict} that you did.\n"
        ),
    });
    let next = if is_finished { "The review is" } else { "Run the same command to go on. Any answers so far are" };
    console::print(&format!("{next} in {}\n", printable(&path.display().to_string())));
    Ok(if is_finished { 0 } else { TROUBLE })
}

/// Says whether the person stayed to the end. The judge's verdicts are not shown, so as not to sway them.
fn interview(review: &mut Review, path: &Path) -> Result<bool, String> {
    let total = review.samples.len();
    console::print(&format!("{} to review. Type q to stop; each answer is saved at once.\n", count(total, "output")));
    for index in 0..total {
        if !review.samples[index].is_finished() {
            show(&review.samples[index], index, total);
        }
        while !review.samples[index].is_finished() {
            if ask_next(&mut review.samples[index]).is_none() {
                return Ok(false);
            }
            review.save(path)?;
        }
    }
    if review.recommendation.is_none() {
        review.recommendation =
            ask::choose("\nWhat do you recommend overall?", &["ship", "tune", "rework"]).map(str::to_owned);
        review.save(path)?;
    }
    Ok(review.recommendation.is_some())
}

/// Asks the first question that is still open. `None` when the person stops.
fn ask_next(sample: &mut Sample) -> Option<()> {
    if sample.score.is_none() && sample.accurate.is_none() {
        // Answers that a program pipes in may have no score, and begin with the next question's.
        let choices = [&["1", "2", "3", "4", "5"][..], &EXTENTS].concat();
        let answer = ask::choose_with_hint("How good is it?", "1 is worst, 5 is best", &choices)?;
        match answer.parse() {
            Ok(score) => sample.score = Some(score),
            Err(_) => sample.accurate = Some(answer.to_owned()),
        }
    } else if sample.accurate.is_none() {
        sample.accurate = Some(ask::choose("Is it accurate?", &EXTENTS)?.to_owned());
    } else if sample.severities_right.is_none() {
        sample.severities_right = Some(ask::choose("Are its severities right?", &EXTENTS)?.to_owned());
    } else if sample.missing.is_none() {
        sample.missing = Some(ask::text("What is missing?")?);
    } else if sample.wrong.is_none() {
        sample.wrong = Some(ask::text("What is wrong?")?);
    } else {
        sample.notes = Some(ask::text("Any notes?")?);
    }
    Some(())
}

fn show(sample: &Sample, index: usize, total: usize) {
    let quoted = |text: &str| -> String {
        text.lines().map(|line| format!("{} {}\n", paint(QUIET, "│"), printable(&line.replace('\t', "    ")))).collect()
    };
    let title = paint(LABEL, format!("{} of {total}: {}", index + 1, sample.spec));
    console::print(&format!("\n{title}\nThe prompt:\n{}The reply:\n{}", quoted(&sample.prompt), quoted(&sample.reply)));
}
