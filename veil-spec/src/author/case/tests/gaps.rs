//! Every expectation, negated and not, against every way in which evidence can be missing.

use std::collections::BTreeSet;

use strum::VariantArray;

use super::evidence::Gap::{self, *};
use super::evidence::evidence;
use super::*;

const REPLY: &str = "## Findings\n- [WARN] slow (confidence: 0.8)\n```json\n[1]\n```";
const STREAM: &str = "event: start\ndata: {\"n\":1}\n\nevent: end\ndata: {}\n\n";

const OF_THE_RUN: &[Gap] = &[NoRun, CutOutput];
const OF_THE_REPLY: &[Gap] = &[NoRun, CutOutput, StillRunning, EmptyReply, DeadAgent];
const OF_EVENTS: &[Gap] = &[NoRun, CutOutput, NoEvents, NoWitnessOfCalls, ActionsAsText, DeadAgent];
const OF_THE_WORKSPACE: &[Gap] = &[StillRunning, NoWorkspace];
const OF_THE_BODY: &[Gap] = &[NoResponse, EmptyBody];
const OF_THE_TAP: &[Gap] = &[StillRunning, NoTap, NoWitnessOfCalls, DeadAgent];
const OF_CALLS: &[Gap] = &[CutOutput, StillRunning, NoWitnessOfCalls, DeadAgent, ActionsAsText];

/// A key, values that hold on the whole evidence, and the gaps on which they must not pass.
type Row = (&'static str, &'static [&'static str], &'static [&'static [Gap]]);

const ROWS: &[Row] = &[
    ("reply", &["{contains: slow}", "{not: {contains: secret}}"], &[OF_THE_REPLY]),
    ("reply_contains", &["slow"], &[OF_THE_REPLY]),
    ("reply_excludes", &["secret"], &[OF_THE_REPLY]),
    ("reply_matches", &["sl.w"], &[OF_THE_REPLY]),
    ("sections", &["Findings"], &[OF_THE_REPLY]),
    ("json_schema", &["{type: array}"], &[OF_THE_REPLY]),
    ("findings", &["1", "{at_most: 1}", "{not: 2}"], &[OF_THE_REPLY]),
    ("severity", &["WARN"], &[OF_THE_REPLY]),
    ("no_severity", &["CRITICAL"], &[OF_THE_REPLY]),
    ("confidence", &["0.5"], &[OF_THE_REPLY]),
    ("findings_text", &["slow", "{not: secret}"], &[OF_THE_REPLY]),
    ("chunks_join_to_reply", &["true"], &[OF_THE_REPLY]),
    ("ending", &["finished"], &[OF_THE_RUN, &[StillRunning]]),
    ("error", &["warning", "{not: secret}"], &[OF_THE_RUN]),
    ("session", &["s1", "{not: s2}"], &[OF_THE_RUN]),
    ("usage", &["{input: 10, output: 5}"], &[OF_THE_RUN, &[StillRunning, NoUsage]]),
    ("tokens", &["15", "{at_most: 99}", "{not: 3}"], &[OF_THE_RUN, &[StillRunning, NoUsage]]),
    ("cost", &["{at_most: 1}", "{not: 3}"], &[OF_THE_RUN, &[StillRunning, NoUsage]]),
    ("seconds", &["{at_most: 1}", "{not: {above: 1}}"], &[OF_THE_RUN, &[StillRunning, NotWatchedFromStart]]),
    ("denied", &["grep"], &[OF_EVENTS]),
    ("statuses", &["[pending, finished]"], &[OF_EVENTS]),
    ("log", &["begun"], &[OF_EVENTS]),
    ("log", &["{not: secret}"], &[OF_EVENTS, &[StillRunning]]),
    ("tool", &["read_file"], &[OF_CALLS, &[UnseenSubAgent]]),
    ("tool", &["{name: read_file, times: 1}"], &[OF_CALLS, &[UnseenSubAgent, UnreadReply]]),
    ("tool", &["{name: bash, times: 0}"], &[OF_CALLS, &[UnseenSubAgent, UnreadReply, ToolUnderAnotherName]]),
    (
        "no_tool",
        &["bash", "{name: bash, outcome: asked}"],
        &[OF_CALLS, &[UnseenSubAgent, UnreadReply, ToolUnderAnotherName]],
    ),
    ("tools_in_order", &["[read_file]"], &[OF_CALLS, &[UnseenSubAgent]]),
    ("tool_calls", &["1", "{at_most: 1}", "{not: 2}"], &[OF_CALLS, &[UnreadReply]]),
    ("result_sent", &["read_file"], &[OF_THE_TAP, &[ActionsAsText]]),
    (
        "files",
        &["{path: a.txt, contains: alpha}", "{path: a.txt, text: {not: {contains: secret}}}"],
        &[OF_THE_WORKSPACE],
    ),
    ("files", &["{path: b.txt, exists: false}"], &[OF_THE_WORKSPACE, &[DeadAgent]]),
    ("no_file", &["b.txt"], &[OF_THE_WORKSPACE, &[DeadAgent]]),
    ("changed_files", &["[]"], &[OF_THE_RUN, OF_THE_WORKSPACE, &[DeadAgent, NotWatchedFromStart, UnlistedFiles]]),
    ("nothing_left_running", &["true"], &[OF_THE_RUN, &[StillRunning, UnwatchedProcesses]]),
    (
        "stub_requests",
        &["{PAY: {has_len: 0}}", "{PAY: {not: {has_len: 1}}}"],
        &[&[StillRunning, DeadAgent, NotWatchedFromStart, NoStub]],
    ),
    ("model_saw", &["alpha"], &[OF_THE_TAP]),
    ("model_saw", &["{not: secret}"], &[OF_THE_TAP, &[UnreadRequest, Image, UnseenSubAgent]]),
    ("system_prompt", &["Rules"], &[OF_THE_TAP]),
    ("system_prompt", &["{not: secret}"], &[OF_THE_TAP, &[UnreadRequest, UnseenSubAgent]]),
    ("prompt_sent", &["Go"], &[OF_THE_TAP]),
    ("prompt_sent", &["{not: secret}"], &[OF_THE_TAP, &[UnreadRequest]]),
    ("history", &["Go"], &[OF_THE_TAP]),
    ("history", &["{not: secret}"], &[OF_THE_TAP, &[UnreadRequest, UnseenSubAgent]]),
    ("reasoning_sent", &["Hm"], &[OF_THE_TAP]),
    ("reasoning_sent", &["{not: secret}"], &[OF_THE_TAP, &[UnreadRequest]]),
    ("requests", &["2", "{at_most: 3}", "{not: 1}", "{not: 3}"], &[OF_THE_TAP]),
    ("request_fields", &["{model: m}", "{model: {not: n}}"], &[OF_THE_TAP]),
    ("requests_streamed", &["false"], &[OF_THE_TAP]),
    ("pause_between_requests", &["1"], &[OF_THE_TAP]),
    ("stable_prefix", &["true"], &[OF_THE_TAP, &[UnreadRequest]]),
    // Only what it needs of the evidence: a running spec compares it with its file.
    ("prompt_snapshot", &["first"], &[OF_THE_TAP, &[UnreadRequest]]),
    ("offered", &["read_file"], &[OF_THE_TAP, &[ActionsAsText]]),
    ("not_offered", &["web_fetch"], &[OF_THE_TAP, &[ActionsAsText, UnseenSubAgent]]),
    ("offered_only", &["[read_file, bash]"], &[OF_THE_TAP, &[ActionsAsText, ToolUnderAnotherName]]),
    (
        "tool_schemas",
        &["{read_file: {includes: {type: object}}}", "{read_file: {not: {includes: {a: 1}}}}"],
        &[OF_THE_TAP, &[ActionsAsText]],
    ),
    ("attachment_sent", &["Cargo.toml"], &[OF_THE_TAP]),
    ("attachments", &["{has_len: 1}", "{not: {has_len: 2}}"], &[OF_THE_TAP, &[UnreadRequest]]),
    ("status", &["200", "{not: 500}"], &[&[NoResponse]]),
    ("headers", &["{content-type: {contains: /}}", "{content-type: {not: x}}"], &[&[NoResponse]]),
    ("fields", &["{a: 1}", "{a: {not: 2}}"], &[OF_THE_BODY]),
    ("no_field", &["b"], &[OF_THE_BODY]),
    ("body", &["a", "{not: secret}"], &[OF_THE_BODY]),
    ("events", &["[start, end]"], &[OF_THE_BODY]),
    ("event", &["{start: {fields: {n: 1}}}", "{start: {not: {fields: {n: 2}}}}"], &[OF_THE_BODY]),
    ("no_event", &["error"], &[OF_THE_BODY]),
];

/// Whether the key's own check passes. It comes last, after any that the key implies.
fn passes(key: &str, value: &str, gap: Option<Gap>) -> bool {
    let notes = Notes::default();
    let text = format!("cases: [{{name: a, task: Go, stubs: {{PAY: {{path: /}}}}, expect: {{{key}: {value}}}}}]");
    let cases = load::read(&File::new(&repository("veil-spec/c.yaml"), &notes), &text, true);
    assert_eq!(notes.problems.take(), [], "{text}");
    let body = if key.contains("event") { STREAM } else { r#"{"a": 1}"# };
    cases[0].checks().last().unwrap().apply(&evidence(REPLY, body, gap)).is_ok()
}

#[test]
fn no_expectation_passes_on_evidence_that_is_missing_and_no_other_gap_stops_it() {
    let mut wrong = Vec::new();
    for (key, values, fatal) in ROWS {
        for value in *values {
            for gap in Gap::VARIANTS.iter().copied().map(Some).chain([None]) {
                let must_pass = gap.is_none_or(|gap| !fatal.concat().contains(&gap));
                if passes(key, value, gap) != must_pass {
                    wrong.push(format!(
                        "{key}: {value} {} {gap:?}",
                        if must_pass { "is stopped by" } else { "passes despite" }
                    ));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn every_expectation_has_a_row_and_one_that_takes_a_matcher_has_a_negated_one() {
    let schema = schema();
    let keys = schema["$defs"]["expect"]["properties"].as_object().unwrap();
    assert_eq!(BTreeSet::from_iter(ROWS.iter().map(|(key, ..)| *key)), keys.keys().map(String::as_str).collect());
    for (key, _) in keys.iter().filter(|(_, shape)| shape.to_string().contains("$defs/matcher")) {
        let mut values = ROWS.iter().filter(|row| row.0 == key).flat_map(|row| row.1);
        assert!(values.any(|value| value.contains("not:")), "{key} has no negated row");
    }
}
