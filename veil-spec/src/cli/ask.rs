//! Asking the person at the terminal, or whatever is piped in.

use std::io::{BufRead, Write};

use crate::report::console::{self, QUIET, paint};

/// `None` when the person stops, or the input ends. A choice may be shortened to its first letters.
pub(super) fn choose<'a>(question: &str, choices: &[&'a str]) -> Option<&'a str> {
    choose_with_hint(question, &choices.join(", "), choices)
}

pub(super) fn choose_with_hint<'a>(question: &str, hint: &str, choices: &[&'a str]) -> Option<&'a str> {
    loop {
        let start = line(question, hint)?.to_lowercase();
        if let Some(choice) = choices.iter().find(|choice| !start.is_empty() && choice.starts_with(&start)) {
            return Some(choice);
        }
    }
}

pub(super) fn text(question: &str) -> Option<String> {
    line(question, "Enter for nothing")
}

fn line(question: &str, hint: &str) -> Option<String> {
    console::print(&format!("{question} {} ", paint(QUIET, format!("[{hint}]"))));
    let _ = std::io::stdout().flush();
    let mut line = Vec::new();
    std::io::stdin().lock().read_until(b'\n', &mut line).ok().filter(|length| *length > 0)?;
    let answer = String::from_utf8_lossy(&line).trim().to_owned();
    (!["q", "quit"].contains(&answer.to_lowercase().as_str())).then_some(answer)
}
