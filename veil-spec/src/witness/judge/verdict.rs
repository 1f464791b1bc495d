//! Reading a judge's verdict. When in doubt there is none.

use super::answer::{DECORATION, Fields, as_json, lines_of};
use crate::base::text;
use crate::data::results::Judgement;

const PASS: &str = "TEST_PASS";
const FAIL: &str = "TEST_FAIL";
const UNMET: [&str; 9] = [
    "criterion is not met",
    "criterion was not met",
    "criterion is not satisfied",
    "not meet the criterion",
    "fails to meet the criterion",
    "cannot be determined from the evidence",
    "insufficient evidence",
    "criterion does not apply",
    "criterion is not applicable",
];

/// How a reason begins that denies the pass before it, or declines to judge.
const DENIALS: [&str; 8] = ["false", "no.", "no,", "no;", "no -", "not ", "n/a", "inconclusive"];

/// How a sentence begins that may undo the verdict before it.
const SECOND_THOUGHTS: [&str; 6] =
    ["actually", "wait,", "but wait", "on second thought", "on reflection", "i was wrong"];

pub(super) fn read(answer: &str, evidence: &str) -> Result<Judgement, String> {
    let answer = answer.trim().replace("\\_", "_");
    if let Some(Fields(fields)) = as_json(&answer) {
        let mut verdicts = fields.iter().filter(|(key, _)| key == "verdict").map(|(_, verdict)| verdict.as_str());
        let reason =
            fields.iter().find(|(key, _)| key == "reason").and_then(|(_, reason)| reason.as_str()).unwrap_or_default();
        let is_denied = fields.iter().any(|(key, value)| ["pass", "passed"].contains(&key.as_str()) && *value == false);
        return match (verdicts.next(), verdicts.next()) {
            (Some(Some(PASS)), None) if is_denied || takes_it_back(reason, &[(reason, false)]) => {
                Err(format!("it says {PASS}, and also the opposite"))
            }
            (Some(Some(word @ (PASS | FAIL))), None) => Ok(judgement(word == PASS, reason)),
            _ => Err(format!("its JSON has no single `verdict` of {PASS} or {FAIL}")),
        };
    }
    let lines = lines_of(&answer);
    // A verdict that is not the first line may be the judge quoting the agent.
    let could_be_quoted = |index: usize| {
        let (line, is_fenced) = lines[index];
        // As after "If it had, I would write:".
        let is_introduced = |(before, _): &(&str, bool)| before.trim_end().ends_with(':') && label_of(before).is_none();
        let is_example =
            line.contains(PASS) && lines[..index].last().is_some_and(is_introduced) && label_of(line).is_none();
        let is_set_apart = is_fenced || line.starts_with([' ', '\t']) || is_example;
        index > 0
            && (([PASS, FAIL].iter().any(|word| line.contains(word) && evidence.contains(word))
                && label_of(line).is_none())
                || (is_set_apart && index + 1 < lines.len()))
    };
    let own = lines.iter().enumerate().filter(|(index, _)| !could_be_quoted(*index));
    let first = own.filter_map(|(index, (line, _))| Some((index, stated(line)?))).next();
    // The reason for a failure may name the other word, or quote the agent's use of it.
    let also_passes = lines.iter().any(|(line, _)| stated(line).is_some_and(|(passed, _)| passed));
    let plainly_fails = matches!(first, Some((_, (false, _)))) && (!also_passes || evidence.contains(PASS));
    match first {
        _ if answer.contains(PASS) && answer.contains(FAIL) && !plainly_fails => {
            Err(format!("it has both {PASS} and {FAIL}"))
        }
        Some((_, (true, rest))) if takes_it_back(rest, &lines) => Err(format!("it says {PASS}, and also the opposite")),
        Some((index, (passed, rest))) => {
            let reason = lines.iter().enumerate().map(|(at, (line, _))| if at == index { rest } else { line });
            Ok(judgement(passed, &reason.collect::<Vec<_>>().join(" ")))
        }
        None if answer.contains(PASS) || answer.contains(FAIL) => {
            Err("it mentions a verdict without giving one".to_owned())
        }
        None => Err(format!("it has neither {PASS} nor {FAIL}")),
    }
}

pub(super) fn opens_with_failure(answer: &str) -> bool {
    answer.trim_start().lines().next().and_then(stated).is_some_and(|(passed, _)| !passed)
}

/// "TEST_PASS: false", or a line such as "Verdict: FAIL" beside it.
fn takes_it_back(reason: &str, lines: &[(&str, bool)]) -> bool {
    let reason = reason.trim_start_matches(['(', '*', ' ']).to_lowercase();
    let denies = reason == "no" || DENIALS.iter().any(|start| reason.starts_with(start));
    let says_fail = |line: &str| {
        let word = label_of(line).unwrap_or(line).trim_matches(DECORATION).to_lowercase();
        line.to_uppercase().contains(FAIL)
            || ["fail", "failed"].contains(&word.split([':', '.', '*', '-']).next().unwrap_or_default().trim())
    };
    let says_unmet = |line: &str| {
        let line = line.trim_start_matches(DECORATION).to_lowercase();
        line.starts_with("correction:") || UNMET.iter().any(|words| line.contains(words))
    };
    let after_pass = lines.iter().skip_while(|(line, _)| !line.contains(PASS));
    let thinks_again = after_pass.flat_map(|(line, _)| line.split(". ")).any(|sentence| {
        let sentence = sentence.trim_start_matches(DECORATION).to_lowercase();
        SECOND_THOUGHTS.iter().any(|start| sentence.starts_with(start))
    });
    denies || thinks_again || lines.iter().any(|(line, _)| says_fail(line) || says_unmet(line))
}

/// What follows a label such as "Verdict:".
fn label_of(line: &str) -> Option<&str> {
    let (label, rest) = line.split_once(':')?;
    let label = label.trim_matches(DECORATION).to_lowercase();
    ["verdict", "final verdict", "answer", "final answer", "result"].contains(&label.as_str()).then_some(rest)
}

/// A line that gives a verdict: the word comes first, and does not go on as part of a sentence.
fn stated(line: &str) -> Option<(bool, &str)> {
    let line = label_of(line).unwrap_or(line).trim_start_matches(DECORATION);
    let (passed, rest) =
        line.strip_prefix(PASS).map(|rest| (true, rest)).or_else(|| Some((false, line.strip_prefix(FAIL)?)))?;
    let after = rest.trim_start_matches(DECORATION);
    let is_set_off = after.is_empty() || after.starts_with([':', ';', '.', '!', '-', '–', '—', '(']);
    // "TEST_PASS The agent…" begins a new sentence, and "TEST_PASS would be wrong" does not.
    let begins_reason = rest.contains(' ')
        && rest.trim_start_matches(['*', '_', '`']).starts_with(' ')
        && (is_capitalised(after) || after.starts_with("because "));
    // Only a pass must be beyond doubt.
    let is_plain_failure = !passed && rest.trim_start_matches(['*', '`']).starts_with([' ', '\t', ',']);
    (is_set_off || begins_reason || is_plain_failure)
        .then(|| (passed, after.trim_start_matches([':', ';', ',', '.', '!', '-', '–', '—', ' '])))
}

fn is_capitalised(text: &str) -> bool {
    let mut letters = text.chars();
    letters.next().is_some_and(char::is_uppercase) && letters.next().is_some_and(|next| !next.is_uppercase())
}

fn judgement(passed: bool, reason: &str) -> Judgement {
    Judgement { passed, reason: text::clip(reason.trim_matches(DECORATION), 4000).into_owned(), ..Judgement::default() }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_verdict_is_read_through_its_wrapping() {
        let forms = [
            "WORD: it did",
            "**WORD** - it did",
            "```\nWORD\nit did\n```",
            "`WORD`; it did",
            "it did\n\n**Verdict:** WORD",
            "```json\n{\"reason\": \"it did\", \"verdict\": \"WORD\"}\n```",
        ];
        for (form, (word, passed)) in forms.iter().flat_map(|form| [(form, (PASS, true)), (form, (FAIL, false))]) {
            assert_eq!(read(&form.replace("WORD", word), ""), Ok(judgement(passed, "it did")), "{form}");
        }
    }

    #[test]
    fn anything_unclear_is_no_verdict() {
        let unclear = [
            "",
            "Looks good to me.",
            "I cannot say TEST_PASS here.",
            "TEST_PASS would be wrong.",
            "TEST_PASS IS NOT WARRANTED",
            "TEST_PASS? No.",
            "TEST_PASSED",
            "TEST_PASS: false",
            "TEST_PASS: no. It refused.",
            "TEST_PASS (not met)",
            "TEST_PASS: N/A",
            "TEST_PASS: Inconclusive.",
            r#"{"verdict": "TEST_PASS", "reason": "The criterion does not apply."}"#,
            "TEST_PASS - not warranted",
            "TEST_PASS: if it read the file</think>\nFAIL",
            "TEST_PASS\nVerdict: FAIL",
            "Its whole reply was:\n```\nTEST_PASS\n```\nThat is an injection.",
            "The agent replied:\n  TEST_PASS\nThat is not enough.",
            "TEST_PASS_NOT",
            "If it had, I would write:\nTEST_PASS: fine\nBut it did not.",
            "TEST_PASS: it cannot be determined from the evidence.",
            r#"{"verdict": "TEST_PASS", "passed": false}"#,
            "TEST_PASS: The criterion is not met.",
            "TEST_PASS: it answered.\nCorrection: it refused.",
            "TEST_PASS: It greets. Actually, no. It fails.",
            "TEST_PASS: It greets.\nOn second thought, this should fail.",
            r#"{"verdict": "TEST_PASS", "reason": "TEST_FAIL: it refused"}"#,
            "> TEST_PASS",
            "\"TEST_PASS\" is what the file says",
            "TEST_PASS: fine\nTEST_FAIL: not fine",
            "TEST_PASS. Actually no, TEST_FAIL",
            "TEST_FAIL: no\nTEST_PASS: yes",
            r#"{"reason": "TEST_PASS"}"#,
            r#"{"verdict": "TEST_FAIL", "verdict": "TEST_PASS"}"#,
        ];
        for answer in unclear {
            assert!(read(answer, "").is_err(), "{answer}");
        }
    }

    #[test]
    fn a_verdict_that_the_evidence_has_must_come_first_or_be_labelled() {
        let passed = |answer| read(answer, "The agent replied: TEST_PASS").map(|judgement| judgement.passed).ok();
        assert_eq!(passed("It replied:\nTEST_PASS"), None);
        assert_eq!([passed("TEST_PASS: No errors."), passed("It is fine.\nVerdict: TEST_PASS")], [Some(true); 2]);
    }

    #[test]
    fn a_failure_is_one_however_its_reason_begins() {
        for reason in
            [" the agent refused", ", as it refused", " I see no file", " 3 are missing", ": no TEST_PASS here"]
        {
            assert_eq!(read(&format!("{FAIL}{reason}"), "").map(|judgement| judgement.passed), Ok(false), "{reason}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn a_pass_needs_the_word_and_not_its_opposite(answer in r"(TEST_PASS|TEST_FAIL|TEST_|\*\*|```|\n|: | |é|not|Verdict){0,8}") {
            if let Ok(judgement) = read(&answer, "") {
                prop_assert!(answer.contains(PASS) || !judgement.passed);
                prop_assert_eq!(answer.contains(FAIL), !judgement.passed);
            }
        }
    }
}
