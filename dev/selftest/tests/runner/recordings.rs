//! `--mode record` and `--mode replay`.

use testkit::{Project, Server};

use crate::stand_in::{obedient, saying};
use crate::{project, veil_suite};

const PLAIN: &str = "recordings/reference/models/plain.json";

fn recorded(spec: &str) -> Project {
    let model = Server::start(obedient);
    let project = project().config(model.table("model"));
    project.run(&[spec, "--mode", "record", "--no-judge"]).exits(0);
    project
}

#[test]
fn the_nine_groups_record_and_then_replay_with_no_model_and_no_key() {
    let (model, judge) = (Server::start(obedient), saying("TEST_PASS: fine"));
    let config =
        format!("{}api_key_env = \"KEY\"\n{}api_key_env = \"KEY\"", model.table("model"), judge.table("judge"));
    let project = project().config(config).file(".env", "KEY=sk-only-while-recording");
    let passed = |mode| {
        let ran = project
            .report(&veil_suite(&["--mode", mode]))
            .exits(0)
            .never_says("FAIL")
            .never_says("ERROR")
            .never_says("check skipped");
        ran.specs()
            .iter()
            .filter(|spec| spec["status"] == "passed")
            .map(|spec| (spec["id"].clone(), spec["level_reached"].clone()))
            .collect::<Vec<_>>()
    };
    let when_recorded = passed("record");
    assert!(when_recorded.len() >= 48 && when_recorded.iter().any(|(_, level)| level == 5));
    assert_eq!(project.files("recordings").len(), when_recorded.len());

    drop((model, judge));
    project.write(".env", "");
    for _ in 0..3 {
        assert_eq!(passed("replay"), when_recorded);
    }
}

#[test]
fn a_real_divergence_fails_with_a_diff() {
    let project = recorded("seeded_note_reaches_next_session");
    project
        .run(&["seeded_note_reaches_next_session", "--mode", "replay", "--fault", "forget-memory"])
        .exits(1)
        .says("- My code word is {{marker:1}}.");
}

#[test]
fn a_missing_or_damaged_recording_is_named() {
    let project = recorded("models::plain");
    project
        .run(&["models::streamed", "--mode", "replay"])
        .exits(2)
        .says("there is no recording at")
        .says("models/streamed.json");
    let good = project.read(PLAIN);
    project.write(PLAIN, format!("\u{feff}{}", good.replace('\n', "\r\n")));
    project.run(&["models::plain", "--mode", "replay"]).exits(0);
    project.write(PLAIN, &good[..good.len() / 2]);
    project.run(&["models::plain", "--mode", "replay"]).exits(2).says("plain.json:").says("or is damaged");
}

#[test]
fn a_failed_or_interrupted_recording_leaves_the_good_one() {
    let project = recorded("models::plain");
    let (good, wrong) = (project.read(PLAIN), saying("no"));
    project.write("veil-spec.toml", wrong.table("model"));
    project.run(&["models::plain", "--mode", "record"]).exits(1);

    let slow = Server::start(|request| obedient(request).after(std::time::Duration::from_secs(600)));
    project.write("veil-spec.toml", slow.table("model"));
    let runner = crate::robustness::start(&project, &["models::plain", "--mode", "record"]);
    crate::robustness::until(|| !slow.requests().is_empty());
    crate::robustness::signal(runner, "INT").exits(130);
    assert_eq!((project.read(PLAIN), project.files("recordings").len()), (good, 1));
}

/// Whatever a released version wrote must open in every later one.
#[test]
fn format_1_still_replays() {
    let stored = include_str!("stored/recording-1.json");
    project()
        .file("recordings/reference/models/judged.json", stored)
        .run(&["models::judged", "--mode", "replay", "--strict"])
        .exits(0);
}

#[test]
fn verdicts_are_not_lost_to_a_recording_with_no_judge_and_a_replay_has_no_rate() {
    let (model, stored) = (Server::start(obedient), include_str!("stored/recording-1.json"));
    let project = project().config(model.table("model")).file("recordings/reference/models/judged.json", stored);
    project.run(&["models::judged", "--mode", "record", "--no-judge"]).exits(2).says("has verdicts");
    project.run(&["models::judged", "--mode", "replay", "--strict", "--runs", "2"]).exits(0).never_says("rate:");
}
