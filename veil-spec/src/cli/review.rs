//! `review`: the questions, on a terminal or a pipe. Each answer is saved before the next is asked for.

use std::io::{BufRead, Write};
use std::path::{Path, PathBuf};

use clap::{Args, value_parser};

use crate::analysis::review::{self, Agreement, Review, Sample};
use crate::base::text::{count, printable};
use crate::data::results::{REPORT_FORMAT, RunResult, TROUBLE};
use crate::os::stored;
use crate::report::console::{self, LABEL, QUIET, paint};

/// Where an answer goes, the question, and its choices if it has any.
type Query = (fn(&mut Sample) -> &mut Option<String>, &'static str, &'static [&'static str]);

const QUESTIONS: [Query; 4] = [
    (|sample| &mut sample.accurate, "Is it accurate?", &["yes", "partly", "no"]),
    (|sample| &mut sample.severities_right, "Are its severities right?", &["yes", "partly", "no"]),
    (|sample| &mut sample.missing, "What is missing?", &[]),
    (|sample| &mut sample.wrong, "What is wrong?", &[]),
];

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
        let mut open: Vec<_> = QUESTIONS.into();
        open.retain(|(slot, ..)| slot(&mut review.samples[index]).is_none());
        if !open.is_empty() {
            show(&review.samples[index], index, total);
        }
        for (slot, question, choices) in open {
            let Some(answer) = ask(question, choices) else { return Ok(false) };
            *slot(&mut review.samples[index]) = Some(answer);
            review.save(path)?;
        }
    }
    if review.recommendation.is_none() {
        review.recommendation = ask("\nWhat do you recommend overall?", &["ship", "tune", "rework"]);
        review.save(path)?;
    }
    Ok(review.recommendation.is_some())
}

fn show(sample: &Sample, index: usize, total: usize) {
    let quoted = |text: &str| -> String {
        text.lines().map(|line| format!("{} {}\n", paint(QUIET, "│"), printable(&line.replace('\t', "    ")))).collect()
    };
    let title = paint(LABEL, format!("{} of {total}: {}", index + 1, sample.spec));
    console::print(&format!("\n{title}\nThe prompt:\n{}The reply:\n{}", quoted(&sample.prompt), quoted(&sample.reply)));
}

/// `None` when the person stops, or the input ends. A choice may be shortened to its first letters.
fn ask(question: &str, choices: &[&str]) -> Option<String> {
    let hint = if choices.is_empty() { "Enter for nothing".to_owned() } else { choices.join(", ") };
    loop {
        console::print(&format!("{question} {} ", paint(QUIET, format!("[{hint}]"))));
        let mut line = Vec::new();
        let _ = std::io::stdout().flush();
        std::io::stdin().lock().read_until(b'\n', &mut line).ok().filter(|length| *length > 0)?;
        let answer = String::from_utf8_lossy(&line).trim().to_owned();
        match answer.to_lowercase().as_str() {
            "q" | "quit" => return None,
            _ if choices.is_empty() => return Some(answer),
            "" => {}
            start => {
                if let Some(choice) = choices.iter().find(|choice| choice.starts_with(start)) {
                    return Some((*choice).to_owned());
                }
            }
        }
    }
}
