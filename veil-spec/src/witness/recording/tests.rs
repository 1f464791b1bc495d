use std::sync::Arc;

use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::api::{CODECS, Envelope, data_of};
use crate::data::model::{Answer, Message, ModelCall, ModelRequest, Payload, Role, Store, Wire};
use crate::data::script::CallOrder;

const A: &str = "11111111-2222-4333-8444-555555555555";
const B: &str = "aaaaaaaa-bbbb-4ccc-8ddd-eeeeeeeeeeee";

fn request_of(mut body: Value) -> ModelRequest {
    let entries = body.as_object_mut().unwrap().remove("messages").unwrap();
    let entries = Store::default().entries(entries.as_array().unwrap().iter().map(Value::to_string));
    let wire = Wire { entries_key: Some("messages"), entries, ..Wire::default() };
    ModelRequest { wire, settings: body.into(), ..ModelRequest::default() }
}

fn request(texts: &[&str]) -> ModelRequest {
    request_of(
        json!({ "messages": Value::from_iter(texts.iter().map(|text| json!({ "role": "user", "content": text }))) }),
    )
}

fn exchange(request: ModelRequest, payload: Payload) -> Exchange {
    Exchange { answer: Some(Arc::new(Answer::new(200, payload))), ..Exchange::new(request) }
}

fn said(texts: &[&str], answer: &str) -> Exchange {
    exchange(request(texts), Payload::Whole(answer.to_owned()))
}

fn volatile(marker: &str) -> Volatile {
    let volatile = Volatile::default();
    volatile.add("marker", marker);
    volatile
}

fn record(exchanges: &[Exchange]) -> Unsaved {
    let volatile = &volatile("OLD_1");
    let taped = Taped {
        spec: "g::s",
        model: "m",
        exchanges,
        side_exchanges: &[],
        verdicts: &[],
        lacks_verdicts: false,
        volatile,
    };
    Unsaved::new(&taped).unwrap()
}

fn player(recording: Recording, ignored: &[&str]) -> Player {
    let mut parts = Ignored::default();
    ignored.iter().for_each(|part| parts.add(part).unwrap());
    Player::new("r.json".into(), recording, volatile("NEW_2"), parts)
}

/// Saves under one marker, and opens the file under another.
fn replay_of(exchanges: &[Exchange], changed_ids: &[&str], ignored: &[&str]) -> Player {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("r.json");
    record(exchanges)
        .save(&path, &changed_ids.iter().map(|id| (*id).to_owned()).collect(), &Redactor::default())
        .unwrap();
    player(Recording::load(&path).unwrap(), ignored)
}

fn answer(player: &Player, texts: &[&str]) -> Result<String, String> {
    match player.play("", &request(texts)).map_err(|failure| failure.to_string())? {
        Played::Answer(Answer { payload: Payload::Whole(body), .. }) => Ok(body),
        other => panic!("{other:?}"),
    }
}

#[test]
fn an_answer_gets_this_runs_markers_and_ids() {
    let player = replay_of(&[said(&[&format!("OLD_1 {A}")], &format!("{A} OLD_1 1999-01-01"))], &[A], &[]);
    assert_eq!(answer(&player, &[&format!("NEW_2 {B}")]), Ok(format!("{B} NEW_2 1999-01-01")));
    assert_eq!(player.finish(), Ok(()));
}

#[test]
fn only_the_ids_that_a_rehearsal_saw_change_are_masked() {
    let exchanges = [said(&[&format!("order {A}"), "session 0123456789abcdef01"], "ok")];
    let rehearsal = player(record(&exchanges).rehearsal().unwrap(), &[]);
    answer(&rehearsal, &[&format!("order {A}"), "session fedcba987654321001"]).unwrap();
    assert_eq!(rehearsal.changed_ids(), HashSet::from(["0123456789abcdef01".to_owned()]));
    let player = replay_of(&exchanges, &["0123456789abcdef01"], &[]);
    let shown = answer(&player, &[&format!("order {B}"), "session 00000000000000aa11"]).unwrap_err();
    assert!(shown.contains(&format!("- order {A}\n+ order {B}")) && !shown.contains("+ session"), "{shown}");
    assert!(answer(&player, &[&format!("order {A}"), "session 00000000000000aa11"]).is_ok());
    assert!(record(&[said(&["Hi"], A), said(&["Hi", A], "ok")]).rehearsal().is_none());
}

#[test]
fn an_id_is_known_with_a_prefix_too() {
    let player = player(record(&[said(&[&format!("msg_{A}")], "ok")]).rehearsal().unwrap(), &[]);
    assert!(answer(&player, &[&format!("msg_{B}")]).is_ok());
}

#[test]
fn the_nil_uuid_is_no_fresh_id() {
    let nil = "00000000-0000-0000-0000-000000000000";
    assert!(answer(&replay_of(&[said(&[A], "ok")], &[A], &[]), &[nil]).is_err());
    assert!(answer(&replay_of(&[said(&[A], "ok")], &[A], &[]), &[&nil.replace('-', "")]).is_err());
    assert!(answer(&player(record(&[said(&[nil], "ok")]).rehearsal().unwrap(), &[]), &[nil]).is_ok());
}

#[test]
fn two_ids_may_neither_swap_nor_become_one() {
    let player = replay_of(&[said(&[&format!("{A} {B} {A}")], "ok")], &[A, B], &[]);
    assert!(answer(&player, &[&format!("{B} {A} {A}")]).is_err());
    assert!(answer(&player, &[&format!("{A} {A} {A}")]).is_err());
    assert!(answer(&player, &[&format!("{B} {A} {B}")]).is_ok());
}

#[test]
fn today_is_masked_and_any_other_date_is_compared() {
    let today = chrono::Utc::now().format("%Y-%m-%d").to_string();
    let json = record(&[said(&[&format!("On {today}, due 2001-02-03")], &format!("As of {today}"))]).json;
    let old = || player(Recording::parse(&json.replace(&today, "2020-05-06")).unwrap(), &[]);
    assert_eq!(answer(&old(), &[&format!("On {today}, due 2001-02-03")]), Ok(format!("As of {today}")));
    assert!(answer(&old(), &[&format!("On {today}, due 2001-02-04")]).is_err());
    assert!(answer(&old(), &[&format!("On {}, due 2001-02-03", chrono::Utc::now().timestamp())]).is_err());
    assert!(answer(&old(), &["On 2020-05-07, due 2001-02-03"]).is_err());
}

#[test]
fn requests_may_come_in_any_order_but_all_must_come() {
    let player = replay_of(&[said(&["left"], "L"), said(&["right"], "R"), said(&["left", "more"], "M")], &[], &[]);
    assert_eq!(answer(&player, &["right"]).unwrap(), "R");
    assert_eq!(answer(&player, &["left", "more"]).unwrap(), "M");
    assert!(player.finish().unwrap_err().to_string().contains("- left"));
}

#[test]
fn each_part_is_compared_unless_it_is_named() {
    let body = json!({ "model": "m", "temperature": 0, "user": "u1", "tools": [{ "function": { "name": "t", "description": "Reads." } }], "messages": [
        { "role": "system", "content": "Rules" },
        { "role": "user", "content": [{ "type": "image_url", "image_url": { "url": "data:image/png;base64,AAEC" } }] },
        { "role": "assistant", "content": "So", "reasoning_content": "Hm." },
    ] });
    let exchanges = [exchange(request_of(body.clone()), Payload::Whole("ok".into()))];
    let plays = |pointer: &str, value: &str, ignored: &[&str]| {
        let mut changed = body.clone();
        *changed.pointer_mut(pointer).unwrap() = value.into();
        replay_of(&exchanges, &[], ignored).play("", &request_of(changed)).is_ok()
    };
    assert!(plays("/user", "u2", &[]));
    let changes = [
        ("model", "/model", "n"),
        ("settings.temperature", "/temperature", "1"),
        ("settings", "/temperature", "1"),
        ("tools", "/tools/0/function/name", "u"),
        ("tool-descriptions", "/tools/0/function/description", "Writes."),
        ("system", "/messages/0/content", "None"),
        ("attachments", "/messages/1/content/0/image_url/url", "data:image/png;base64,AAED"),
        ("reasoning", "/messages/2/reasoning_content", "Oh."),
    ];
    for (part, pointer, value) in changes {
        assert!(!plays(pointer, value, &["settings.seed"]) && plays(pointer, value, &[part]), "{part}");
        assert!(!plays("/messages/2/content", "Other", &[part]), "{part}");
    }
}

#[test]
fn format_1_still_replays_and_still_finds_a_difference() {
    let file = r#"{"format":1,"spec":"s","model":"m","exchanges":[{"agent":"",
        "messages":[{"role":"user","text":"{{marker:1}} {{id:1}} on {{date}}"}],"reply":{"text":"{{id:1}} {{marker:1}} {{date:1}}"}}]}"#;
    let play = |text: &str| {
        let history = Store::default().history(vec![Message::new(Role::User, text)]);
        player(Recording::parse(file).unwrap(), &[]).play("", &ModelRequest { history, ..ModelRequest::default() })
    };
    let Ok(Played::Reply(reply)) = play(&format!("NEW_2 {B} on Mon Jan 4 2027")) else { panic!() };
    assert_eq!(reply.text, format!("{B} NEW_2 Mon Jan 4 2027"));
    assert!(play("Other").unwrap_err().to_string().contains("+ Other"));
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
    #![proptest_config(ProptestConfig { cases: 48, ..crate::seeded() })]
    #[test]
    fn a_stream_is_replayed_event_for_event_with_this_runs_marker(text in "(OLD_1|2026-01-02|0123456789abcdef01|é|\"| |x){0,12}") {
        for codec in CODECS {
            let events_with = |marker: &str| {
                let text = text.replace("OLD_1", marker);
                let call = ModelCall { id: "c".into(), name: "t".into(), arguments: json!({ "x": text }), ..ModelCall::default() };
                let reply = ModelReply { reasoning: Some(text.clone()), text, calls: vec![call], ..ModelReply::default() };
                let envelope = Envelope { id: "1".into(), settings: &Value::Null, order: CallOrder::Interleaved };
                let frames = codec.write_stream(&codec.write_reply(&reply, &envelope).unwrap(), &envelope);
                [frames.content, frames.ending].concat()
            };
            let request = ModelRequest { api: codec.about().api, ..request(&["Hi"]) };
            let recorded = events_with("OLD_1");
            let played = replay_of(&[exchange(request.clone(), Payload::Events(recorded.clone()))], &[], &[]).play("", &request);
            let Ok(Played::Answer(Answer { payload: Payload::Events(events), .. })) = played else { panic!() };
            let view = |events: &[crate::os::sse::Event]| codec.read_reply(&codec.assemble(&Vec::from_iter(events.iter().map(data_of))).whole);
            prop_assert_eq!(view(&events), view(&events_with("NEW_2")));
            prop_assert_eq!(events.len(), recorded.len());
            prop_assert!(text.contains("OLD_1") || events.iter().map(data_of).eq(recorded.iter().map(data_of)));
        }
    }
}

#[test]
fn a_listing_of_many_ids_is_masked_and_filled() {
    let listing = |first: u32| (first..first + 5_000).map(|number| format!("a{number:020x} ")).collect::<String>();
    let player = player(record(&[said(&[&listing(0)], &listing(0))]).rehearsal().unwrap(), &[]);
    assert!(answer(&player, &[&listing(9_000)]) == Ok(listing(9_000)));
}
