use std::sync::Arc;
use std::time::Instant;

use proptest::prelude::*;

use super::*;
use crate::data::model::{Role, Store};

fn request(texts: &[&str]) -> ModelRequest {
    let messages = texts.iter().map(|text| Message::new(Role::User, *text)).collect();
    ModelRequest { history: Store::default().history(messages), ..ModelRequest::default() }
}

fn volatile(marker: &str) -> Volatile {
    let volatile = Volatile::default();
    volatile.add("marker", marker);
    volatile
}

/// Records these requests and replies under one marker, and opens the file under another.
fn replay_of(turns: &[(&[&str], &str)]) -> Player {
    let exchange = |(texts, reply): &(&[&str], &str)| Exchange {
        agent: "a".into(),
        conversation: 0,
        owner: None,
        aside: false,
        request: request(texts),
        reply: Some(Arc::new(ModelReply { text: (*reply).into(), ..ModelReply::default() })),
        breakage: None,
        at: Instant::now(),
    };
    let exchanges: Vec<_> = turns.iter().map(exchange).collect();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("r.json");
    Recording::new("g::s", "m", &exchanges, &[], &volatile("OLD_1")).save(&path, &Redactor::default(), false).unwrap();
    Player::open(path, volatile("NEW_2")).unwrap()
}

const A: &str = "11111111-2222-4333-8444-555555555555";
const B: &str = "aaaaaaaa-bbbb-4ccc-8ddd-eeeeeeeeeeee";

#[test]
fn a_reply_gets_this_runs_markers_ids_and_dates() {
    let player = replay_of(&[(
        &[&format!("OLD_1 {A} on Fri Dec 25 2026 at 2026-12-25T06:00:01Z")],
        &format!("{A} OLD_1 2026-12-25T06:00:01Z 1999-01-01"),
    )]);
    let reply =
        player.reply_to("a", &request(&[&format!("NEW_2 {B} on Mon Jan 4 2027 at 2027-01-04T09:10:11Z")])).unwrap();
    assert_eq!(reply.text, format!("{B} NEW_2 2027-01-04T09:10:11Z 1999-01-01"));
    assert_eq!(player.finish(), Ok(()));
}

#[test]
fn requests_may_come_in_any_order_but_all_must_come() {
    let player = replay_of(&[(&["left"], "L"), (&["right"], "R"), (&["left", "more"], "M")]);
    assert_eq!(player.reply_to("a", &request(&["right"])).unwrap().text, "R");
    assert_eq!(player.reply_to("a", &request(&["left", "more"])).unwrap().text, "M");
    assert!(player.finish().unwrap_err().to_string().contains("- left"));
}

#[test]
fn a_real_difference_is_shown_as_a_diff() {
    let player = replay_of(&[(&[&format!("{A} then {A}"), "total 41"], "ok")]);
    let shown = player.reply_to("a", &request(&[&format!("{A} then {A}"), "total 42"])).unwrap_err().to_string();
    assert!(shown.contains("- total 41\n+ total 42"), "{shown}");
    assert!(player.reply_to("a", &request(&[&format!("{A} then {B}"), "total 41"])).is_err());
}

#[test]
fn a_damaged_file_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("r.json");
    let loops =
        r#"{"format":1,"spec":"s","model":"m","exchanges":[{"agent":"","continues":0,"messages":[],"reply":{}}]}"#;
    for (content, cause) in [
        ("{\n\"format\": 1,\n", ":3: this is not a recording, or is damaged"),
        (r#"{"format":9}"#, "has format 9"),
        (loops, "not before it"),
    ] {
        std::fs::write(&path, content).unwrap();
        let problem = Recording::load(&path).unwrap_err();
        assert!(problem.contains("r.json") && problem.contains(cause), "{problem}");
    }
}

proptest! {
    #![proptest_config(crate::seeded())]
    #[test]
    fn hiding_and_filling_give_a_reply_back(text in "(OLD_1|2026-01-02|12:00:00|0123456789abcdef01|é| |x){0,12}") {
        let mut names = volatile("OLD_1").placeholders();
        names.hide(&text);
        let reply = ModelReply { text, ..ModelReply::default() };
        let hidden = names.hide_in_reply(&reply);
        prop_assert!(!hidden.text.contains("OLD_1"));
        prop_assert_eq!(names.fill(&hidden), reply);
    }
}

#[test]
fn a_number_is_data_unless_it_is_the_time() {
    let now = jiff::Timestamp::now().as_second();
    let hidden = volatile("OLD_1").placeholders().hide(&format!("Pay 1500000000 from 4111111111111111 at {now}"));
    assert_eq!(hidden, "Pay 1500000000 from 4111111111111111 at {{date}}");
}

#[test]
fn a_listing_of_many_ids_is_hidden_and_filled() {
    let reply = ModelReply {
        text: (0..50_000).map(|number| format!("{{a{number:020x}}} ")).collect(),
        ..ModelReply::default()
    };
    let mut names = Volatile::default().placeholders();
    assert!(names.hide(&reply.text).ends_with("{{{id:50000}}} "));
    let hidden = names.hide_in_reply(&reply);
    assert!(names.fill(&hidden) == reply);
}
