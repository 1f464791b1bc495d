//! The rules that the readers of a judge's answer keep on any input.

use super::seal::Seal;
use super::{answer, reading, scores};
use crate::witness::check::{Question, Rubric, rubric};

pub(crate) fn fuzz(text: &str) {
    for evidence in ["", "TEST_PASS"] {
        if reading::read(&Question::Criterion(String::new()), text, evidence, &Seal::fresh())
            .is_ok_and(|judgement| judgement.passed)
        {
            let said = answer::without_reasoning(text, evidence).unwrap().replace("\\_", "_");
            assert!(answer::as_json(&said).is_some() || (said.contains("TEST_PASS") && !said.contains("TEST_FAIL")));
        }
    }
    let rubric = rubric().dimension("accuracy", "", 4).dimension("tone", "", 2);
    for rubric in [Rubric { overall: true, ..rubric.clone() }, rubric] {
        if let Ok(judgement) = scores::read_scores(text, &rubric) {
            let accuracy = judgement.scores["accuracy"];
            let tone = judgement.scores["tone"];
            assert!([accuracy, tone].iter().all(|score| (1..=5).contains(score)));
            assert!(!judgement.passed || (accuracy >= 4 && tone >= 2));
        }
    }
}
