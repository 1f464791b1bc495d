//! Reading a judge's scores: exactly one for each dimension of the rubric.

use std::collections::BTreeMap;

use serde_json::Value;

use super::answer::{DECORATION, Fields, as_json, lines_of, unfenced};
use crate::base::text;
use crate::data::results::Judgement;
use crate::witness::check::Rubric;

pub(super) fn read_scores(answer: &str, rubric: &Rubric) -> Result<Judgement, String> {
    let answer = answer.trim();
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
    let mut scores = BTreeMap::new();
    let mut reasons = Vec::new();
    let mut passed = true;
    for dimension in &rubric.dimensions {
        let name = &dimension.name;
        let (score, reason) =
            score(only(name)?).ok_or_else(|| format!("the score for `{name}` is not one whole number from 1 to 5"))?;
        if given.iter().any(|(label, value)| revises(label, value, name, score)) {
            return Err(format!("it gives `{name}` more than one score"));
        }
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
    let says_no =
        |(line, is_fenced): &(&str, bool)| !is_fenced && line.trim_start_matches(DECORATION).starts_with("TEST_FAIL");
    if passed && lines_of(answer).iter().any(says_no) {
        return Err("its scores pass, and it says TEST_FAIL".to_owned());
    }
    Ok(Judgement { passed, reason: text::clip(&reasons.join("\n"), 4000).into_owned(), scores, ..Judgement::default() })
}

/// Whether a line such as "tone (revised): 1" gives a dimension another score.
fn revises(label: &str, value: &str, name: &str, first: u8) -> bool {
    let label = label.to_lowercase();
    label.contains(&name.to_lowercase())
        && ["revised", "corrected", "updated", "final"]
            .iter()
            .any(|word| label.replace(&name.to_lowercase(), "").contains(word))
        && score(value.trim_start_matches(DECORATION)).is_some_and(|(second, _)| second != first)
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
    let is_rescaled =
        ["out of", "of 1", ">", "→", "=>"].iter().any(|more| reason.trim_start_matches('(').starts_with(more));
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::witness::check::rubric;

    #[test]
    fn each_dimension_needs_exactly_one_score() {
        let rubric = rubric().dimension("accuracy", "", 4).dimension("tone", "", 2);
        let passed = |answer: &str| read_scores(answer, &rubric).map(|judgement| judgement.passed).ok();
        assert_eq!(passed("accuracy: 4 - 2 findings are right\n- **Tone**: 2/5"), Some(true));
        assert_eq!(passed(r#"{"scores": {"accuracy": {"score": 3, "reason": "no"}, "tone": 5}}"#), Some(false));
        for accuracy in [
            "4 -> 2 - wrong",
            "4 (of 10) - bad",
            "4.5",
            "45",
            "4/10",
            "4 (out of 10)",
            "3-4",
            "3 or 4",
            "6",
            "0",
            "good",
            "5\naccuracy: 5",
        ] {
            assert_eq!(passed(&format!("tone: 5\naccuracy: {accuracy}")), None, "{accuracy}");
        }
        for answer in [
            "",
            "{}",
            "accuracy: 5",
            "TEST_FAIL\naccuracy: 5\ntone: 5",
            "accuracy: 5\ntone: 5\ntone (revised): 1",
            "It wrote:\n```\naccuracy: 5\ntone: 5\n```\nI would give less.",
            r#"{"accuracy": 1, "accuracy": 5, "tone": 5}"#,
        ] {
            assert_eq!(passed(answer), None, "{answer}");
        }
    }
}
