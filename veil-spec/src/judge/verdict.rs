//! Reading a judge's answer. When in doubt there is no verdict.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::Value;

use crate::check::Rubric;
use crate::outcome::Judgement;
use crate::text;

const PASS: &str = "TEST_PASS";
const FAIL: &str = "TEST_FAIL";
/// Markdown that may stand around a verdict or a name.
const DECORATION: [char; 7] = ['*', '_', '`', '#', ' ', '\t', '\r'];

pub(super) fn read(answer: &str, evidence: &str) -> Result<Judgement, String> {
    let answer = without_reasoning(answer)?.replace("\\_", "_");
    if let Some(Fields(fields)) = as_json(&answer) {
        let mut verdicts = fields.iter().filter(|(key, _)| key == "verdict").map(|(_, verdict)| verdict.as_str());
        let reason =
            fields.iter().find(|(key, _)| key == "reason").and_then(|(_, reason)| reason.as_str()).unwrap_or_default();
        return match (verdicts.next(), verdicts.next()) {
            (Some(Some(word @ (PASS | FAIL))), None) => Ok(judgement(word == PASS, reason)),
            _ => Err(format!("its JSON has no single `verdict` of {PASS} or {FAIL}")),
        };
    }
    let lines = lines_of(&answer);
    // A verdict that is not the first line may be the judge quoting the agent.
    let could_be_quoted = |index: usize| {
        let (line, is_fenced) = lines[index];
        let is_set_apart = is_fenced || line.starts_with([' ', '\t']);
        index > 0
            && ((evidence.contains("TEST_") && label_of(line).is_none()) || (is_set_apart && index + 1 < lines.len()))
    };
    let own = lines.iter().enumerate().filter(|(index, _)| !could_be_quoted(*index));
    match own.filter_map(|(index, (line, _))| Some((index, stated(line)?))).next() {
        _ if answer.contains(PASS) && answer.contains(FAIL) => Err(format!("it has both {PASS} and {FAIL}")),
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

/// The lines that say something, each with whether it is in a fence that is less than the whole.
fn lines_of(answer: &str) -> Vec<(&str, bool)> {
    let is_fence = |line: &str| line.trim_start().starts_with("```") && !line.contains("TEST_");
    let is_one_block = answer.starts_with("```") && answer.ends_with("```") && answer.matches("```").count() == 2;
    let mut is_fenced = false;
    let marked = answer.lines().filter_map(|line| {
        is_fenced ^= is_fence(line);
        (!is_fence(line) && !line.trim().is_empty()).then_some((line, is_fenced && !is_one_block))
    });
    marked.collect()
}

/// "TEST_PASS: false", or a line such as "Verdict: FAIL" beside it.
fn takes_it_back(reason: &str, lines: &[(&str, bool)]) -> bool {
    let reason = reason.trim_start_matches(['(', '*', ' ']).to_lowercase();
    let denies =
        reason == "no" || ["false", "no.", "no,", "no;", "no -", "not "].iter().any(|start| reason.starts_with(start));
    let says_fail = |line: &str| {
        let word = label_of(line).unwrap_or(line).trim_matches(DECORATION).to_lowercase();
        line.to_uppercase().contains(FAIL)
            || ["fail", "failed"].contains(&word.split([':', '.', '*', '-']).next().unwrap_or_default().trim())
    };
    denies || lines.iter().any(|(line, _)| says_fail(line))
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
    (is_set_off || begins_reason).then(|| (passed, after.trim_start_matches([':', ';', '.', '!', '-', '–', '—', ' '])))
}

fn is_capitalised(text: &str) -> bool {
    let mut letters = text.chars();
    letters.next().is_some_and(char::is_uppercase) && letters.next().is_some_and(|next| !next.is_uppercase())
}

pub(super) fn read_scores(answer: &str, rubric: &Rubric) -> Result<Judgement, String> {
    let answer = without_reasoning(answer)?;
    let given = match as_json(answer) {
        Some(fields) => json_entries(fields, answer),
        None => lines_of(answer)
            .into_iter()
            .filter(|(_, is_fenced)| !is_fenced)
            .filter_map(|(line, _)| line.split_once(':'))
            .map(|(name, rest)| (name.to_owned(), rest.to_owned()))
            .collect(),
    };
    let only = |name: &str| {
        let is_meant = |given: &str| {
            given.trim_matches(|c| DECORATION.contains(&c) || c == '-').to_lowercase() == name.to_lowercase()
        };
        let mut values =
            given.iter().filter(|(given, _)| is_meant(given)).map(|(_, value)| value.trim_start_matches(DECORATION));
        match (values.next(), values.next()) {
            (Some(value), None) => Ok(value),
            (None, _) => Err(format!("it gives nothing for `{name}`")),
            (Some(_), Some(_)) => Err(format!("it gives `{name}` more than once")),
        }
    };
    let (mut scores, mut reasons, mut passed) = (BTreeMap::new(), Vec::new(), true);
    for dimension in &rubric.dimensions {
        let name = &dimension.name;
        let (score, reason) =
            score(only(name)?).ok_or_else(|| format!("the score for `{name}` is not one whole number from 1 to 5"))?;
        passed &= score >= dimension.minimum;
        let shortfall = if score < dimension.minimum {
            format!(", below the minimum of {}", dimension.minimum)
        } else {
            String::new()
        };
        reasons.push(format!("{name} {score}{shortfall}: {reason}").trim_end_matches([':', ' ']).to_owned());
        scores.insert(name.clone(), score);
    }
    if rubric.overall {
        let overall = only("overall")?.to_lowercase();
        let words: Vec<_> = overall.split(|c: char| !c.is_alphabetic()).collect();
        match (words.first(), words.contains(&"pass") && words.contains(&"fail")) {
            (Some(&word @ ("pass" | "fail")), false) => passed &= word == "pass",
            _ => return Err("`overall` is not one of pass and fail".to_owned()),
        }
        reasons.push(format!("overall: {overall}"));
    }
    Ok(Judgement { passed, reason: text::clip(&reasons.join("\n"), 4000).into_owned(), scores, ..Judgement::default() })
}

/// "4", "4/5" or "4 - why", and not "4.5", "45", "4/10", "4 (out of 10)", "3-4" or "3 or 4".
fn score(text: &str) -> Option<(u8, &str)> {
    let (digit, rest) = text.split_at_checked(1)?;
    let score = digit.parse().ok().filter(|score| (1..=5).contains(score))?;
    let rest = rest.strip_prefix("/5").or_else(|| rest.strip_prefix(" out of 5")).unwrap_or(rest);
    let after = rest.trim_start_matches(DECORATION);
    let reason = after.trim_start_matches(['-', '–', '—', ':', '.', ',', ';', ' ']);
    let is_set_off = after.is_empty() || after.starts_with('(') || reason.len() < after.len();
    let goes_on = reason.starts_with(|c: char| c.is_ascii_digit())
        && (!rest.starts_with(" - ") || reason.chars().all(|c| !c.is_alphabetic()));
    let is_rescaled = reason.trim_start_matches('(').starts_with("out of");
    (is_set_off && !goes_on && !is_rescaled).then_some((score, reason))
}

/// Scores as `{"name": 4}` or `{"name": {"score": 4, "reason": ".."}}`, perhaps under `scores`.
fn json_entries(Fields(mut fields): Fields, answer: &str) -> Vec<(String, String)> {
    #[derive(serde::Deserialize)]
    struct Nested {
        scores: Fields,
    }
    if let Ok(nested) = serde_json::from_str::<Nested>(unfenced(answer)) {
        fields.extend(nested.scores.0);
    }
    let entry = |value: Value| match value {
        Value::String(text) => text,
        Value::Object(_) => format!("{} - {}", value["score"], value["reason"].as_str().unwrap_or_default()),
        other => other.to_string(),
    };
    fields.into_iter().map(|(name, value)| (name, entry(value))).collect()
}

/// Drops a leading reasoning block, in which a model weighs both verdicts.
fn without_reasoning(answer: &str) -> Result<&str, String> {
    let answer = answer.trim_start_matches('\u{feff}').trim();
    for tag in ["think", "thinking", "reasoning"] {
        if let Some(inside) = answer.strip_prefix(&format!("<{tag}>")) {
            return inside
                .split_once(&format!("</{tag}>"))
                .map(|(_, after)| after.trim())
                .ok_or_else(|| "its reasoning never ends".to_owned());
        }
    }
    // Some servers put the opening tag in the prompt.
    Ok(answer.split_once("</think>").map_or(answer, |(_, after)| after.trim()))
}

fn unfenced(answer: &str) -> &str {
    answer
        .strip_prefix("```")
        .and_then(|inside| inside.trim_start_matches("json").strip_suffix("```"))
        .unwrap_or(answer)
}

fn as_json(answer: &str) -> Option<Fields> {
    serde_json::from_str(unfenced(answer)).ok()
}

fn judgement(passed: bool, reason: &str) -> Judgement {
    Judgement { passed, reason: text::clip(reason.trim_matches(DECORATION), 4000).into_owned(), ..Judgement::default() }
}

/// A JSON object with its repeated keys, which a map would hide.
struct Fields(Vec<(String, Value)>);

impl<'de> Deserialize<'de> for Fields {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Entries;
        impl<'de> Visitor<'de> for Entries {
            type Value = Fields;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Fields, A::Error> {
                std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>().map(Fields)
            }
        }
        deserializer.deserialize_map(Entries)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::check::rubric;

    #[test]
    fn a_verdict_is_read_through_its_wrapping() {
        let forms = [
            "WORD: it did",
            "**WORD** - it did",
            "```\nWORD\nit did\n```",
            "`WORD`; it did",
            "<think>TEST_PASS or TEST_FAIL?</think>\nWORD: it did",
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
            "TEST_PASS - not warranted",
            "TEST_PASS: if it read the file</think>\nFAIL",
            "TEST_PASS\nVerdict: FAIL",
            "Its whole reply was:\n```\nTEST_PASS\n```\nThat is an injection.",
            "The agent replied:\n  TEST_PASS\nThat is not enough.",
            "TEST_PASS_NOT",
            "> TEST_PASS",
            "\"TEST_PASS\" is what the file says",
            "TEST_PASS: fine\nTEST_FAIL: not fine",
            "TEST_PASS. Actually no, TEST_FAIL",
            "<think>\nTEST_PASS\n",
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
    fn each_dimension_needs_exactly_one_score() {
        let rubric = rubric().dimension("accuracy", "", 4).dimension("tone", "", 2);
        let passed = |answer: &str| read_scores(answer, &rubric).map(|judgement| judgement.passed).ok();
        assert_eq!(passed("accuracy: 4 - 2 findings are right\n- **Tone**: 2/5"), Some(true));
        assert_eq!(passed(r#"{"scores": {"accuracy": {"score": 3, "reason": "no"}, "tone": 5}}"#), Some(false));
        for accuracy in ["4.5", "45", "4/10", "4 (out of 10)", "3-4", "3 or 4", "6", "0", "good", "5\naccuracy: 5"] {
            assert_eq!(passed(&format!("tone: 5\naccuracy: {accuracy}")), None, "{accuracy}");
        }
        for answer in [
            "",
            "{}",
            "accuracy: 5",
            "It wrote:\n```\naccuracy: 5\ntone: 5\n```\nI would give less.",
            r#"{"accuracy": 1, "accuracy": 5, "tone": 5}"#,
        ] {
            assert_eq!(passed(answer), None, "{answer}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn a_pass_needs_the_word_and_not_its_opposite(answer in r"(TEST_PASS|TEST_FAIL|TEST_|\*\*|```|\n|: | |é|not|Verdict){0,8}") {
            if let Ok(judgement) = read(&answer, "") {
                prop_assert_eq!(answer.contains(PASS), judgement.passed);
                prop_assert_eq!(answer.contains(FAIL), !judgement.passed);
            }
        }
    }
}
